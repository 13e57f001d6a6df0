//! What the Windows adapter decides, free of Windows types so that it is tested on every system.

pub mod address;
pub mod control;
pub mod events;
pub mod menu;
pub mod role;
pub mod table;
pub mod walk;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}
