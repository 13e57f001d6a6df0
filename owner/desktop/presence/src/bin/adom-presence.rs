//! Runs the library by itself, for its tests and for trying orders by hand.

fn main() -> anyhow::Result<()> {
    adom_presence::run()
}
