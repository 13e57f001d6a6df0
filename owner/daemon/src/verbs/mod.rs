//! The verbs that are about the daemon itself.

mod access;
mod app;
mod batch;
mod bridges;
mod calls;
mod embedded;
mod for_bridges;
mod notify;
mod runtimes;
mod servers;
mod status;
mod tunnel;
mod update;

use crate::Verb;

pub fn all() -> Vec<Verb> {
    [
        status::verbs(),
        access::verbs(),
        calls::verbs(),
        servers::verbs(),
        notify::verbs(),
        app::verbs(),
        embedded::verbs(),
        update::verbs(),
        bridges::verbs(),
        runtimes::verbs(),
        for_bridges::verbs(),
        vec![batch::verb(), tunnel::verb()],
    ]
    .into_iter()
    .flatten()
    .collect()
}
