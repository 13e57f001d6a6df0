//! Times the product and a peer in turn, as whole processes, and prints the ratio of their medians.

mod browser;
mod files;
mod fleet;
mod network;
mod stage;

use std::time::Duration;

use adom_e2e::{Sshd, peak_memory_mb};
use serde_json::json;

use self::files::Way;
use self::stage::{Stage, WIDGET_FACTORY, medians, timed, verdict};

struct Benchmark {
    name: &'static str,
    peer: &'static str,
    target: f64,
    measure: fn(&Stage) -> (Duration, Duration),
}

const CHECKED_SCP: &str = "scp, and openssl dgst at both ends";
const BENCHMARKS: &[Benchmark] = &[
    Benchmark {
        name: "shell_execute of true",
        peer: "ssh with a ControlMaster",
        target: 0.6,
        measure: shell,
    },
    Benchmark {
        name: "pull 1 GiB",
        peer: CHECKED_SCP,
        target: 0.9,
        measure: |stage| files::large(stage, Way::Pull),
    },
    Benchmark {
        name: "send 1 GiB",
        peer: CHECKED_SCP,
        target: 0.9,
        measure: |stage| files::large(stage, Way::Send),
    },
    Benchmark {
        name: "pull 5,000 files of 4 KiB",
        peer: "rsync over ssh",
        target: 1.0,
        measure: |stage| files::small(stage, Way::Pull),
    },
    Benchmark {
        name: "send 5,000 files of 4 KiB",
        peer: "rsync over ssh",
        target: 1.0,
        measure: |stage| files::small(stage, Way::Send),
    },
    Benchmark {
        name: "1 GiB through a tunnel",
        peer: "ssh -R",
        target: 1.0,
        measure: files::tunnel,
    },
    Benchmark {
        name: "1080p screenshot",
        peer: "local scrot",
        target: 0.5,
        measure: screenshot,
    },
    Benchmark {
        name: "accessibility tree",
        peer: "a pyatspi script",
        target: 0.4,
        measure: accessibility_tree,
    },
    Benchmark {
        name: "browser snapshot",
        peer: "agent-browser",
        target: 0.7,
        measure: browser::snapshot,
    },
    Benchmark {
        name: "browser eval",
        peer: "agent-browser",
        target: 1.25,
        measure: browser::eval,
    },
    Benchmark {
        name: "browser click",
        peer: "agent-browser",
        target: 1.0,
        measure: browser::click,
    },
    Benchmark {
        name: "browser screenshot",
        peer: "agent-browser",
        target: 1.0,
        measure: browser::screenshot,
    },
];

fn main() {
    let filter = std::env::args().nth(1).unwrap_or_default();
    let chosen: Vec<_> = BENCHMARKS
        .iter()
        .filter(|benchmark| filter == "peers" || benchmark.name.contains(&filter))
        .collect();
    if !chosen.is_empty() {
        on_loopback(|stage| beside_peers(stage, &chosen));
    }
    let reports: [(_, fn()); 3] = [
        ("growth", || on_loopback(files::report_growth)),
        ("network", network::report),
        ("fleet", fleet::report),
    ];
    for (_, report) in reports
        .iter()
        .filter(|(name, _)| filter.is_empty() || filter == *name)
    {
        println!();
        report();
    }
}

fn on_loopback(work: impl FnOnce(&Stage)) {
    let stage = Stage::through(|port| port);
    work(&stage);
    let [daemon, relay] =
        [stage.desktop.pid(), stage.agent.relay_pid()].map(|pid| peak_memory_mb(pid).unwrap());
    println!("\nPeak memory: daemon {daemon} MB, relay {relay} MB.");
}

fn beside_peers(stage: &Stage, benchmarks: &[&Benchmark]) {
    println!(
        "| Work | Ours | Beside | Theirs | Ours over theirs | Target |\n|---|---|---|---|---|---|"
    );
    for Benchmark { name, peer, target, measure } in benchmarks {
        let (ours, theirs) = measure(stage);
        let ratio = ours.div_duration_f64(theirs);
        println!(
            "| {name} | {ours:.2?} | {peer} | {theirs:.2?} | {ratio:.2} | {target:?}, {} |",
            verdict(ratio <= *target)
        );
    }
}

fn shell(stage: &Stage) -> (Duration, Duration) {
    medians(
        301,
        || timed(&mut stage.agent.cli(&["shell_execute", r#"{"command":"true"}"#])),
        || timed(stage.over_ssh("ssh").args([Sshd::HOST, "true"])),
    )
}

fn screenshot(stage: &Stage) -> (Duration, Duration) {
    let _application = stage.open_widget_factory();
    let mut scrot = stage.on_screen("scrot", &["--overwrite", "shot.png"]);
    medians(
        51,
        || timed(&mut stage.agent.cli(&["desktop_screenshot_screen"])),
        || timed(&mut scrot),
    )
}

fn accessibility_tree(stage: &Stage) -> (Duration, Duration) {
    let _application = stage.open_widget_factory();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/pyatspi_tree.py");
    let mut pyatspi = stage.on_screen("/usr/bin/python3", &[script, WIDGET_FACTORY]);
    let args = json!({ "window": WIDGET_FACTORY, "maxNodes": 10_000 }).to_string();
    medians(31, || timed(&mut stage.agent.cli(&["desktop_ui_tree", &args])), || timed(&mut pyatspi))
}
