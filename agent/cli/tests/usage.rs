//! Having a test here also makes `cargo test` build the executable that the end-to-end tests run.
#![cfg(test)]

use std::process::Command;

#[test]
fn it_says_what_it_is_and_where_to_start() {
    let said = |args: &[&str]| {
        String::from_utf8(
            Command::new(env!("CARGO_BIN_EXE_adom-desktop"))
                .args(args)
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap()
    };
    let version = said(&["--version"]);
    assert!(
        version.starts_with(concat!("adom-desktop ", env!("CARGO_PKG_VERSION"), " ("))
            && version.contains(", built "),
        "{version}"
    );
    assert!(
        said(&[]).contains("setup_desktop") && said(&["serve", "--help"]).contains("--supervise")
    );
}
