//! Installing, running and updating bridges, which are separate programs that add verbs.
//!
//! Most tests use the bridge in `fixtures/unruly.py`, which misbehaves on request.

mod callbacks;
mod installing;
mod pausing;
mod runtimes;
mod samples;
mod supervision;
mod unruly;
