//! A transfer of a file that is far larger than the memory that any process may use for it.

use adom_e2e::{Rig, peak_data_mb, sha256, write_large};
use serde_json::json;

use crate::support::{MIB, STREAMING_MEMORY_LIMIT_MB};

#[test]
fn a_gibibyte_cut_in_the_middle_resumes_and_verifies_in_little_memory() {
    let Rig { agent, desktop, proxy } = &Rig::start();
    let size_mib = 1024;
    let hash = write_large(&desktop.path("Downloads/large"), size_mib);
    let copy = agent.path("out/large");

    proxy.hold_after(500 * MIB);
    let call = agent.begin("pull_file", json!({ "path": "~/Downloads/large", "saveTo": "out" }));
    proxy.wait_until_held();
    assert!(!copy.exists());
    proxy.cut();
    let reply = call.finish().ok();

    assert_eq!(reply["files"][0]["sha256"], hash);
    assert_eq!(sha256(&copy), hash);
    // A resumed transfer carries little more than the 1024 MiB. A restarted one would add 500.
    let carried = proxy.total_bytes();
    assert!(carried < 1060 * MIB, "the transfer started again: {carried} bytes");

    for (process, peak_mb) in [
        ("CLI", reply.peak_memory_mb),
        ("daemon", peak_data_mb(desktop.pid()).unwrap()),
        ("relay", peak_data_mb(agent.relay_pid()).unwrap()),
    ] {
        // A peak of zero would mean that nothing was measured.
        let allowed = 1..STREAMING_MEMORY_LIMIT_MB;
        assert!(allowed.contains(&peak_mb), "the {process} used {peak_mb} MB");
    }
}
