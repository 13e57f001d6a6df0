//! Tests the folder that `--package` writes.

#![cfg(test)]

use std::process::Command;

use adom_protocol::bridge::Manifest;

#[test]
fn the_package_declares_classes_and_path_arguments() {
    let folder = tempfile::tempdir().unwrap();

    let mut command = Command::new(env!("CARGO_BIN_EXE_hello-rust"));
    let status = command.arg("--package").arg(folder.path()).status().unwrap();
    assert!(status.success());

    let text = std::fs::read_to_string(folder.path().join("bridge.json")).unwrap();
    let manifest = Manifest::parse(&text).unwrap();
    assert!(folder.path().join(&manifest.spawn.entrypoint).is_file());

    let specs = manifest.specs().unwrap();
    let shout = specs.iter().find(|spec| spec.name == "hellors_shout").unwrap();
    assert_eq!(shout.class.to_string(), "app:hello-rust");
    // The first argument is a `ReadPath`, which its schema marks with `"path": "read"`.
    assert_eq!(shout.args[0].schema["path"], "read");
}
