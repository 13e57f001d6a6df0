//! Installing, running and updating bridges.

mod host;
