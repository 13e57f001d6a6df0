//! Tells the tests which of the optional data sets are at hand.
//!
//! A test that needs a missing one is then reported as ignored, with the reason, and never as passed.

fn main() {
    set_cfg_from_variable("has_corpus", "ADOM_CORPUS");
    set_cfg_from_variable("has_aps_openapi", "ADOM_APS_OPENAPI");
}

fn set_cfg_from_variable(cfg: &str, variable: &str) {
    println!("cargo::rustc-check-cfg=cfg({cfg})");
    println!("cargo::rerun-if-env-changed={variable}");
    if std::env::var_os(variable).is_some() {
        println!("cargo::rustc-cfg={cfg}");
    }
}
