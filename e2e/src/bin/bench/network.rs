//! Calls and transfers over a slow, distant link with a deep buffer, beside ssh over the same.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use adom_e2e::{Sshd, write_large};

use crate::files::Way;
use crate::stage::{Stage, medians, timed, verdict};

const ROUND_TRIP: Duration = Duration::from_millis(80);
const BYTES_PER_SECOND: f64 = 20e6 / 8.0;
const PACKET: usize = 4096;
/// Over three seconds of the link.
const BUFFER: usize = 8 << 20;
const FILE_MIB: u32 = 48;

/// A port that leads to `upstream` over such a link.
fn shaped(upstream: u16) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let far = TcpStream::connect(("127.0.0.1", upstream)).unwrap();
            for (from, to) in [(&near, &far), (&far, &near)] {
                carry(from.try_clone().unwrap(), to.try_clone().unwrap());
            }
        }
    });
    port
}

fn carry(mut from: TcpStream, mut to: TcpStream) {
    to.set_nodelay(true).unwrap();
    let (queue, queued) = mpsc::sync_channel(BUFFER / PACKET);
    std::thread::spawn(move || {
        let (mut free_at, mut packet) = (Instant::now(), [0; PACKET]);
        while let Ok(count @ 1..) = from.read(&mut packet) {
            free_at = free_at.max(Instant::now()) + on_the_wire(count as u64);
            let _ = queue.send((free_at + ROUND_TRIP / 2, packet[..count].to_vec()));
        }
    });
    std::thread::spawn(move || {
        for (arrival, packet) in queued {
            std::thread::sleep(Instant::duration_since(&arrival, Instant::now()));
            let _ = to.write_all(&packet);
        }
        to.shutdown(Shutdown::Write)
    });
}

fn on_the_wire(bytes: u64) -> Duration {
    Duration::from_secs_f64(bytes as f64 / BYTES_PER_SECOND)
}

/// The percentage of the link that `transfer` fills, and the 99th percentile of the probes made meanwhile.
fn under_load(
    transfer: impl FnOnce() -> Duration + Send,
    probe: impl Fn() -> Command,
) -> (f64, Duration) {
    std::thread::scope(|scope| {
        let (transfer, mut times) = (scope.spawn(transfer), Vec::new());
        while !transfer.is_finished() {
            times.push(timed(&mut probe()));
        }
        times.sort();
        let share =
            on_the_wire(u64::from(FILE_MIB) << 20).div_duration_f64(transfer.join().unwrap());
        (100.0 * share, times[(times.len() * 99).div_ceil(100) - 1])
    })
}

pub fn report() {
    let stage = Stage::through(shaped);
    let ssh_true = || {
        let mut ssh = stage.over_ssh("ssh");
        ssh.args([Sshd::HOST, "true"]);
        ssh
    };
    let trips = |time: Duration| {
        format!("{time:.0?}, {:.1} round trips", time.div_duration_f64(ROUND_TRIP))
    };
    println!("| Work | Ours | ssh | Target |\n|---|---|---|---|");

    let (ours, theirs) = medians(
        21,
        || timed(&mut stage.agent.cli(&["shell_execute", r#"{"command":"true"}"#])),
        || timed(&mut ssh_true()),
    );
    println!(
        "| a command | {} | {} | one round trip, {} |",
        trips(ours),
        trips(theirs),
        verdict(ours < ROUND_TRIP * 3 / 2)
    );

    let _application = stage.open_widget_factory();
    let shot = stage.agent.run(&["desktop_screenshot_screen"]).ok();
    let bytes = ["localFullPath", "localSafePath"]
        .map(|file| std::fs::metadata(shot.text(file)).unwrap().len())
        .iter()
        .sum();
    let mut scrot = stage.on_screen("scrot", &["--overwrite", "shot.png"]);
    let variables = scrot
        .get_envs()
        .filter_map(|(name, value)| Some(format!("{}='{}' ", name.display(), value?.display())));
    let remote = format!("{}scrot -", variables.collect::<String>());
    timed(&mut scrot);
    let (ours, theirs) = medians(
        11,
        || timed(&mut stage.agent.cli(&["desktop_screenshot_screen"])),
        || timed(stage.over_ssh("ssh").args([Sshd::HOST, &remote])),
    );
    let rest = ours.saturating_sub(on_the_wire(bytes));
    println!(
        "| a screenshot of {} KB | {ours:.0?}; less its bytes, {} | {theirs:.0?}, with scrot | one round trip plus its bytes, {} |",
        bytes / 1000,
        trips(rest),
        verdict(rest < ROUND_TRIP * 3 / 2)
    );

    for (way, name) in [(Way::Pull, "pull"), (Way::Send, "send")] {
        let (source, folder) = way.places(&stage, "large");
        write_large(&source, FILE_MIB);
        std::fs::create_dir_all(&folder).unwrap();
        let ours = under_load(|| way.ours(&stage, &source, &folder), || stage.agent.cli(&["ping"]));
        let theirs = under_load(
            || timed(stage.over_ssh("scp").args(way.operands(&source, &folder))),
            ssh_true,
        );
        println!(
            "| {name} {FILE_MIB} MiB: share of the link | {:.0}% | {:.0}% | 90%, {} |",
            ours.0,
            theirs.0,
            verdict(ours.0 >= 90.0)
        );
        let is_met = ours.1 < Duration::from_millis(250);
        println!(
            "| p99 of a ping meanwhile | {:.0?} | {:.0?} | 250ms, {} |",
            ours.1,
            theirs.1,
            verdict(is_met)
        );
    }
}
