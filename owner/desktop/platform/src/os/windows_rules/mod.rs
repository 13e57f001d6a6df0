//! What the Windows adapter decides, free of Windows types so that it is tested on every system.

pub mod clip;
pub mod coordinates;
pub mod dib;
pub mod keys;
pub mod windows;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}
