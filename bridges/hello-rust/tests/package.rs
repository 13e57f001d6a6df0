#![cfg(test)]

use adom_protocol::bridge::Manifest;

#[test]
fn the_package_declares_classes_and_path_arguments() {
    let folder = tempfile::tempdir().unwrap();
    assert!(
        std::process::Command::new(env!("CARGO_BIN_EXE_hello-rust"))
            .arg("--package")
            .arg(folder.path())
            .status()
            .unwrap()
            .success()
    );
    let manifest =
        Manifest::parse(&std::fs::read_to_string(folder.path().join("bridge.json")).unwrap())
            .unwrap();
    assert!(folder.path().join(&manifest.spawn.entrypoint).is_file());
    let shout = manifest.specs().unwrap().pop().unwrap();
    assert_eq!(
        (shout.class.to_string().as_str(), shout.args[0].schema["path"].as_str()),
        ("app:hello-rust", Some("read"))
    );
}
