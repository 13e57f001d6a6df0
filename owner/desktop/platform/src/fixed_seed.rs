//! The configuration that makes property tests try the same cases in every run.

use proptest::test_runner::{Config, RngSeed};

pub fn fixed_seed() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), ..Config::default() }
}
