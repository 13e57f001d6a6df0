//! The libFuzzer executable, which runs the target that the variable `ADOM_FUZZ` names.
//!
//! `cargo xtask fuzz` builds it with coverage instrumentation, and runs it for each target.
#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let name = std::env::var("ADOM_FUZZ").unwrap();
    adom_fuzz::parser(&name)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
