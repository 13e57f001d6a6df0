//! The verbs that record the screen or a window as a video.
//!
//! Nothing is recorded unless an indicator window is on the owner's screen. `recorder` keeps that
//! rule and the state that the verbs share, and `video` feeds frames to ffmpeg.

mod open;
mod recorder;
mod start;
mod status;
mod stop;
mod video;

use adom_daemon::Verb;

/// Returns the verbs of this folder, in the order in which `help` lists them.
pub fn verbs() -> Vec<Verb> {
    let families = [open::verbs(), start::verbs(), stop::verbs(), status::verbs()];
    families.into_iter().flatten().collect()
}
