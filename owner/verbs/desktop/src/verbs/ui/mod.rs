//! The verbs that read and operate other applications' controls, without moving the pointer.
//!
//! `target` holds the arguments and the result that are shared by all verbs that operate a control.
//! `event_queue` is the buffer behind `watch`.

mod capabilities;
mod click;
mod event_queue;
mod expand;
mod find;
mod focus;
mod from_point;
mod grid;
mod menu;
mod navigate;
mod read;
mod scroll;
mod select;
mod set_range;
mod set_text;
mod snapshot;
mod target;
mod toggle;
mod tree;
mod wait_for;
mod watch;

use adom_daemon::Verb;
use adom_protocol::args::Nothing;

/// Returns the verbs of this folder, in the order in which `help` lists them.
pub fn verbs() -> Vec<Verb> {
    // This verb reports on all the verbs of this folder, so it is given `verbs` itself to call.
    let capabilities_verb =
        Verb::new(capabilities::spec(), |cx, _: Nothing| capabilities::report(cx, verbs));
    let families = [
        snapshot::verbs(),
        wait_for::verbs(),
        menu::verbs(),
        find::verbs(),
        tree::verbs(),
        from_point::verbs(),
        read::verbs(),
        grid::verbs(),
        vec![capabilities_verb],
        click::verbs(),
        set_text::verbs(),
        toggle::verbs(),
        expand::verbs(),
        select::verbs(),
        scroll::verbs(),
        set_range::verbs(),
        focus::verbs(),
        navigate::verbs(),
        watch::verbs(),
    ];
    families.into_iter().flatten().collect()
}
