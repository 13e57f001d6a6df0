//! The portable logic of input, which makes it reach the window that it is aimed at or not happen.
//!
//! `keyboard` presses chords, and `typing` types text. `pointer` clicks and scrolls, and `drag`
//! drags. All of them release what they have pressed, even after a failure.

pub(crate) mod drag;
pub(crate) mod keyboard;
pub(crate) mod pointer;
pub(crate) mod typing;
