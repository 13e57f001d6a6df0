//! Moving bytes: files and tunnels.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use adom_e2e::{Sshd, free_port, write, write_large};
use serde_json::json;

use crate::stage::{Stage, medians, timed, verdict};

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Pull,
    Send,
}

impl Way {
    /// Where the source is, and the folder that its copy goes to.
    pub fn places(self, stage: &Stage, name: &str) -> (PathBuf, PathBuf) {
        match self {
            Self::Pull => (stage.desktop.path("Downloads").join(name), stage.agent.path("out")),
            Self::Send => (stage.agent.path(name), stage.desktop.path("Downloads/out")),
        }
    }

    pub fn ours(self, stage: &Stage, source: &Path, folder: &Path) -> Duration {
        let (verb, args) = match self {
            Self::Pull => ("pull_file", json!({ "path": source, "saveTo": folder })),
            Self::Send => ("send_files", json!({ "path": source, "dest": folder })),
        };
        timed(&mut stage.agent.cli(&[verb, &args.to_string()]))
    }

    /// The two operands of `scp` or `rsync`.
    pub fn operands(self, source: &Path, folder: &Path) -> [String; 2] {
        let operand = |path: &Path, way| {
            format!(
                "{}{}",
                if self == way {
                    format!("{}:", Sshd::HOST)
                } else {
                    String::new()
                },
                path.display()
            )
        };
        [operand(source, Self::Pull), operand(folder, Self::Send)]
    }
}

/// Times a copy into an empty folder, with no earlier writes still on their way to the disk.
fn into_empty(folder: &Path, copy: impl FnOnce() -> Duration) -> Duration {
    std::fs::create_dir_all(folder).unwrap();
    timed(Command::new("sync").arg("-f").arg(folder));
    let took = copy();
    std::fs::remove_dir_all(folder).unwrap();
    took
}

pub fn large(stage: &Stage, way: Way) -> (Duration, Duration) {
    let (source, folder) = way.places(stage, "large");
    write_large(&source, 1024);
    let hash = |file: &Path| timed(Command::new("openssl").args(["dgst", "-sha256"]).arg(file));
    let theirs = || {
        timed(stage.over_ssh("scp").args(way.operands(&source, &folder)))
            + hash(&source)
            + hash(&folder.join("large"))
    };
    let times = medians(
        5,
        || into_empty(&folder, || way.ours(stage, &source, &folder)),
        || into_empty(&folder, theirs),
    );
    std::fs::remove_file(source).unwrap();
    times
}

fn write_small(folder: &Path, count: u32) {
    let (mut content, mut random) = ([0; 4096], fastrand::Rng::with_seed(1));
    for index in 0..count {
        random.fill(&mut content);
        write(folder.join(format!("{}/{index}", index / 100)), content);
    }
}

pub fn small(stage: &Stage, way: Way) -> (Duration, Duration) {
    let (source, folder) = way.places(stage, "small");
    write_small(&source, 5000);
    let ssh = stage.over_ssh("ssh");
    let ssh = format!(
        "ssh {}",
        ssh.get_args()
            .map(|arg| arg.to_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    );
    let theirs = || {
        timed(
            Command::new("rsync")
                .args(["-a", "-e", &ssh])
                .args(way.operands(&source, &folder)),
        )
    };
    medians(
        9,
        || into_empty(&folder, || way.ours(stage, &source, &folder)),
        || into_empty(&folder, theirs),
    )
}

/// A server that sends each connection this many mebibytes.
fn fountain(mebibytes: usize) -> String {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut connection in server.incoming().flatten() {
            let block = vec![1; BLOCK];
            let _ = (0..(mebibytes << 20) / BLOCK).try_for_each(|_| connection.write_all(&block));
        }
    });
    address.to_string()
}

const BLOCK: usize = 256 << 10;

fn download(port: u16, mebibytes: usize) -> Duration {
    let (started, mut block, mut total) = (Instant::now(), vec![0; BLOCK], 0);
    let mut connection = TcpStream::connect(("127.0.0.1", port)).unwrap();
    while let count @ 1.. = connection.read(&mut block).unwrap() {
        total += count;
    }
    assert_eq!(total, mebibytes << 20);
    started.elapsed()
}

fn our_tunnel(stage: &Stage, to: &str) -> u16 {
    stage.agent.call("tunnel", json!({ "to": to })).ok()["localPort"]
        .as_u64()
        .unwrap() as u16
}

pub fn tunnel(stage: &Stage) -> (Duration, Duration) {
    let to = fountain(1024);
    let (ours, theirs) = (our_tunnel(stage, &to), free_port());
    timed(stage.over_ssh("ssh").args([
        "-O",
        "forward",
        "-R",
        &format!("127.0.0.1:{theirs}:{to}"),
        Sshd::HOST,
    ]));
    medians(7, || download(ours, 1024), || download(theirs, 1024))
}

/// Ten times the work, beside the work.
pub fn report_growth(stage: &Stage) {
    println!("| Work | Time | Ten times as much | Ratio | Target |\n|---|---|---|---|---|");
    let row = |name: String, (one, ten): (Duration, Duration)| {
        let ratio = ten.div_duration_f64(one);
        println!(
            "| {name} | {one:.2?} | {ten:.2?} | {ratio:.1} | about 10, {} |",
            verdict(ratio < 12.0)
        );
    };
    type Make = fn(&Path, u32);
    let kinds: [(_, Make); 2] = [
        ("100 MiB", |path, times| drop(write_large(path, 100 * times))),
        ("5,000 files", |path, times| write_small(path, 5000 * times)),
    ];
    for (way, verb) in [(Way::Pull, "pull"), (Way::Send, "send")] {
        for (name, make) in kinds {
            let [one, ten] = [1, 10].map(|times| {
                let (source, folder) = way.places(stage, &format!("{times} of {name}"));
                make(&source, times);
                move || into_empty(&folder, || way.ours(stage, &source, &folder))
            });
            row(format!("{verb} {name}"), medians(3, one, ten));
        }
    }
    let [one, ten] = [100, 1000].map(|mebibytes| {
        let port = our_tunnel(stage, &fountain(mebibytes));
        move || download(port, mebibytes)
    });
    row("100 MiB through a tunnel".into(), medians(3, one, ten));
}
