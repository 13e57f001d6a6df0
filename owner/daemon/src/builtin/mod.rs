//! The verbs that are about the daemon itself. Each module declares the verbs of one subject.
//!
//! These sit above every part of the daemon. A handler that needs a part names it in its signature,
//! and the `declare` module hands that part over. A verb that is declared as `quiet` stays out of
//! the activity log, and works even while the owner has paused all agents. An `unlogged` verb
//! only stays out of the log.

mod activity;
mod app;
mod batch;
mod bridge_callbacks;
mod bridge_install;
mod bridges;
mod credentials;
mod declare;
mod earlier_calls;
mod embedded;
mod notify;
mod permissions;
mod runtimes;
mod servers;
mod status;
mod tunnel;
mod update;
mod window;

use std::sync::Weak;

use self::declare::PartsHandle;
use crate::parts::Parts;
use crate::verb::Verb;

/// Declares every built-in verb, in the order in which they are listed to agents.
pub fn verbs(parts: Weak<Parts>) -> Vec<Verb> {
    let parts = PartsHandle::new(parts);
    let mut verbs = status::verbs(&parts);
    verbs.extend(permissions::verbs());
    verbs.extend(earlier_calls::verbs());
    verbs.push(activity::verb());
    verbs.extend(credentials::verbs());
    verbs.extend(servers::verbs(&parts));
    verbs.extend(notify::verbs());
    verbs.extend(window::verbs(&parts));
    verbs.extend(app::verbs(&parts));
    verbs.extend(embedded::verbs(&parts));
    verbs.extend(update::verbs(&parts));
    verbs.extend(bridges::listing_verbs(&parts));
    verbs.extend(bridge_install::install_verbs(&parts));
    verbs.extend(bridges::control_verbs(&parts));
    verbs.extend(bridge_install::update_verbs(&parts));
    verbs.push(bridges::sync_skills_verb(&parts));
    verbs.extend(runtimes::verbs());
    verbs.extend(bridge_callbacks::verbs(&parts));
    verbs.push(batch::verb(&parts));
    verbs.push(tunnel::verb(&parts));
    verbs
}
