//! Downloading the runtime that a bridge needs, on a computer that lacks it.

use std::path::{Path, PathBuf};
use std::process::Command;

use adom_e2e::{Rig, Site, sha256, stdout_of, write, write_script};
use serde_json::{Value, json};

use super::unruly;

/// A `node` that reports a version and otherwise runs Python, so that it can run the unruly bridge.
const FAKE_NODE: &str = r#"[ $1 = --version ] && echo v24.1.0 || exec /usr/bin/python3 "$@""#;

#[test]
fn a_missing_runtime_is_named_downloaded_verified_and_used() {
    let site = Site::start();
    let rig = Rig::with(&[], |desktop| {
        // The daemon must find no `node` on its `PATH`, and must download one from `site`.
        desktop.env.push(("PATH", "/nowhere".into()));
        desktop.env.push(("ADOM_NODE_CHECKSUMS", site.url("SHASUMS256.txt")));
        desktop.owner(&["grant", "app:unruly"]);
    });
    let Rig { agent, desktop, .. } = &rig;
    let spawn = json!({ "kind": "node", "entrypoint": "unruly.py" });
    unruly::write_bridge(&desktop.path("Downloads/b"), json!({ "spawn": spawn }));
    let install_bridge = || agent.call("bridge_install", json!({ "path": "~/Downloads/b" }));
    let install_node = || agent.run(&["desktop_install_node"]);

    assert_eq!(agent.run(&["runtimes"]).ok()["node"], Value::Null);
    // Without a grant of `execute`, installing a runtime has to ask the owner.
    install_node().fails("reason_required");
    desktop.owner(&["grant", "execute"]);
    install_bridge()
        .fails("node_not_found")
        .error_contains("desktop_install_node");

    // An archive that is damaged after its checksum was published is refused.
    let archive = publish_node(&site);
    let intact_content = std::fs::read(&archive).unwrap();
    write(&archive, "bad");
    install_node().fails("checksum_mismatch");

    write(&archive, intact_content);
    let installed = install_node().ok();
    assert_eq!(installed["node"]["version"], "24.1.0");

    let repeated = install_node().ok();
    assert_eq!(repeated["installed"], false);
    assert_eq!(repeated["source"], "managed-portable");
    assert!(Path::new(&repeated.text("nodePath")).is_file());

    install_bridge().ok();
    unruly::ensure_running(agent);
}

/// Puts a release and its checksum on `site`, laid out as Node's are. Returns the archive's path.
fn publish_node(site: &Site) -> PathBuf {
    let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let release = format!("node-v24.1.0-linux-{architecture}");
    write_script(site.path(&release).join("bin/node"), FAKE_NODE);

    let archive_name = format!("{release}.tar.gz");
    let mut tar = Command::new("tar");
    tar.args(["czf", &archive_name, &release]);
    stdout_of(tar.current_dir(site.path("")));

    let archive = site.path(&archive_name);
    let checksum = sha256(&archive);
    write(site.path("SHASUMS256.txt"), format!("{checksum}  {archive_name}\n"));
    archive
}
