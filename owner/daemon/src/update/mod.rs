//! Finding and staging the daemon's next version.
//!
//! A release is downloaded and unpacked beside the installed executables while the daemon runs. The
//! executable's `main` then puts it in place, after the daemon has ended, by way of a [`Handover`].
//!
//! | Module | Job |
//! |---|---|
//! | `feed` | reads the feed of releases, and checks their signatures |
//! | `updater` | checks for a release and stages it, and keeps the state of that |
//! | `schedule` | checks unasked, and offers or installs what it finds |
//! | `installation` | the installed executables, and their exchange for a release's |
//! | `handover` | what the ended daemon leaves for `main` |

mod feed;
mod handover;
mod installation;
mod schedule;
mod updater;

pub use handover::Handover;
pub(crate) use handover::copy_state;
pub use installation::Installation;
pub(crate) use schedule::keep_daemon_current;
pub(crate) use updater::{UpdateStage, Updater};
