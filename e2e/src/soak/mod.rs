//! Twenty agents work while the link, the relay, the daemon and a bridge are broken in a seeded order.

mod work;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::json;

use self::work::Workplace;
use crate::{
    Agent, Desktop, Rig, data_kb, descriptors, names_in, read, signal, tree, wait_for, wait_until,
    write,
};

const AGENTS: u64 = 20;
/// A call that its caller left is kept for two minutes, in case they return.
const TO_SETTLE: Duration = Duration::from_secs(150);
/// What the allocator and the journal's cache may keep.
const SLACK_KB: u64 = 16_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Cut,
    Stall,
    Slow,
    KillBridge,
    KillRelay,
    KillDaemon,
}

/// Those that leave the relay and the daemon alive come first.
const FAULTS: [Fault; 6] =
    [Fault::Cut, Fault::Stall, Fault::Slow, Fault::KillBridge, Fault::KillRelay, Fault::KillDaemon];

/// Of the daemon, and of the relay.
#[derive(Debug)]
struct Level {
    data_kb: [u64; 2],
    descriptors: [usize; 2],
    /// On the desktop, whoever their parent is now.
    processes: usize,
}

impl Level {
    fn of(rig: &Rig) -> Self {
        let (pids, home) = (
            [rig.desktop.pid(), rig.agent.relay_pid()],
            format!("HOME={}\0", rig.desktop.path("").display()),
        );
        let processes = names_in("/proc")
            .iter()
            .filter(|pid| read(format!("/proc/{pid}/environ")).contains(&home))
            .count();
        Self {
            data_kb: pids.map(data_kb),
            descriptors: pids.map(descriptors),
            processes,
        }
    }

    fn is_back_to(&self, first: &Self) -> bool {
        let fits = |which: usize| {
            self.data_kb[which] <= first.data_kb[which] + SLACK_KB
                && self.descriptors[which] <= first.descriptors[which]
        };
        fits(0) && fits(1) && self.processes <= first.processes
    }
}

fn bridge_pid(agent: &Agent) -> u32 {
    let pid = wait_for("the bridge", || {
        let reply = agent.run(&["un_whoami"]);
        // So many kills look like a crash loop, whose pauses would grow to a minute.
        if reply["retryAfterSeconds"].is_u64() {
            agent.call("bridge_kill", json!({ "name": "unruly" }));
        }
        reply["pid"].as_u64()
    });
    pid as u32
}

fn inflict(fault: Fault, rig: &mut Rig, workplace: &Workplace, lasting: Duration) {
    match fault {
        Fault::Cut => rig.proxy.cut(),
        Fault::Stall | Fault::Slow => {
            rig.proxy.delay(if fault == Fault::Stall {
                lasting * 2
            } else {
                Duration::from_millis(20)
            });
            std::thread::sleep(lasting);
            rig.proxy.delay(Duration::ZERO);
        }
        Fault::KillBridge => signal(bridge_pid(&rig.agent), "KILL"),
        Fault::KillRelay => {
            rig.agent.kill_relay();
            std::thread::sleep(lasting / 4);
            rig.agent.start_relay();
        }
        Fault::KillDaemon => {
            rig.desktop.kill();
            rig.desktop.start(&[]);
            workplace.open_tunnel(&rig.agent);
        }
    }
}

fn install_bridge(agent: &Agent, desktop: &Desktop) {
    let manifest = json!({
        "name": "unruly", "version": "1.0.0", "verbPrefixes": ["un_"], "verbs": ["un_whoami", "un_append"],
        "spawn": { "kind": "python", "entrypoint": "unruly.py" },
    });
    desktop.write("Downloads/unruly/bridge.json", manifest.to_string());
    write(desktop.path("Downloads/unruly/unruly.py"), include_str!("../../fixtures/unruly.py"));
    agent
        .call("bridge_install", json!({ "path": "~/Downloads/unruly" }))
        .ok();
}

/// Panics at any breach, and otherwise says what it did.
pub fn soak(seed: u64, faults: usize) -> String {
    let (mut rig, started) = (Rig::granting("execute,private,app:unruly"), Instant::now());
    install_bridge(&rig.agent, &rig.desktop);
    let workplace = Workplace::new(&rig);
    let mut random = fastrand::Rng::with_seed(seed);
    // Some descriptors are opened at their first use, and kept.
    (0..20).for_each(|turn| workplace.act(&format!("first-{turn}"), &mut random));
    let first = Level::of(&rig);
    let (is_over, mut inflicted) = (AtomicBool::new(false), BTreeMap::<_, usize>::new());

    std::thread::scope(|scope| {
        let _ending = SetOnDrop(&is_over);
        let (workplace, is_over) = (&workplace, &is_over);
        let agents: Vec<_> = (0..AGENTS)
            .map(|number| {
                let mut random = random.fork();
                scope.spawn(move || {
                    for turn in (0..).take_while(|_| !is_over.load(Ordering::Relaxed)) {
                        workplace.act(&format!("{number}-{turn}"), &mut random);
                        std::thread::sleep(Duration::from_millis(random.u64(..200)));
                    }
                })
            })
            .collect();
        for index in (0..faults).take_while(|_| !agents.iter().any(|agent| agent.is_finished())) {
            // The last third kills neither, so that what they leak has time to show.
            let kinds = if index < faults * 2 / 3 {
                &FAULTS[..]
            } else {
                &FAULTS[..4]
            };
            let fault = *FAULTS.get(index).unwrap_or(&kinds[random.usize(..kinds.len())]);
            std::thread::sleep(Duration::from_millis(random.u64(..300)));
            inflict(fault, &mut rig, workplace, Duration::from_millis(random.u64(50..600)));
            *inflicted.entry(fault).or_default() += 1;
            // One in four is followed by the next before anything has recovered.
            if random.u8(..4) > 0 {
                wait_until("the desktop to answer", || rig.agent.run(&["ping"])["success"] == true);
            }
        }
    });

    bridge_pid(&rig.agent);
    let ended = Instant::now();
    let last = loop {
        let level = Level::of(&rig);
        if level.is_back_to(&first) {
            break level;
        }
        assert!(
            ended.elapsed() < TO_SETTLE,
            "it was {first:?}, and stays {level:?}, with {:?} open",
            tree(format!("/proc/{}/fd", rig.desktop.pid())).values()
        );
        std::thread::sleep(Duration::from_millis(200));
    };
    let outcomes = workplace.audit();
    format!(
        "Seed {seed}, {:.0?}.\nFaults: {inflicted:?}\nOutcomes: {outcomes:#?}\nBefore: {first:?}\nAfter: {last:?}",
        started.elapsed()
    )
}

/// Lets the agents stop even when the faults' thread has panicked.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
