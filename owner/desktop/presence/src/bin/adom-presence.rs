//! Runs the presence library as a program, for its tests and for trying it by hand.
//!
//! It reads the daemon's messages (`adom_protocol::presence::Order`) from standard input, as one
//! line of JSON each.

fn main() -> anyhow::Result<()> {
    adom_presence::run()
}
