//! Reading, writing, moving, synchronizing and undoing files.

mod arrivals;
mod basics;
mod charsets;
mod conflicts;
mod nothing_is_lost;
mod paths;
mod sync;
mod transfer;
mod undo;
mod writes;
