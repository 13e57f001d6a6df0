//! One run of the soak test, from its warm-up to its final checks.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::bridge::{install_bridge, wait_for_bridge};
use super::faults::Fault;
use super::resources::Usage;
use super::workload::Workload;
use crate::rig::Rig;
use crate::wait::wait_until;

const AGENT_COUNT: usize = 20;
const WARM_UP_OPERATIONS: usize = 20;

/// Runs the soak test with `fault_count` faults, and returns a report of what happened.
///
/// It panics if the product breaks any of its promises.
pub fn soak(seed: u64, fault_count: usize) -> String {
    let mut rig = Rig::granting("execute,private,app:unruly");
    let started = Instant::now();
    install_bridge(&rig);
    let workload = Workload::new(&rig);
    let mut random = Rng::with_seed(seed);

    // Some file descriptors are opened at their first use and kept, which is not a leak. So the
    // usage is measured only after a warm-up.
    for turn in 0..WARM_UP_OPERATIONS {
        workload.run_operation(&format!("first-{turn}"), &mut random);
    }
    let usage_before = Usage::measure(&rig);

    let faults = inject_faults_under_load(&mut rig, &workload, fault_count, &mut random);

    // A fault may have killed the bridge, and it has to come back.
    wait_for_bridge(&rig.agent);
    let usage_after = Usage::wait_for_return_to(&usage_before, &rig);
    let outcomes = workload.audit();

    let elapsed = started.elapsed();
    format!(
        "Seed {seed}, {elapsed:.0?}.\n\
         Faults: {faults:?}\n\
         Outcomes: {outcomes:#?}\n\
         Before: {usage_before:?}\n\
         After: {usage_after:?}"
    )
}

/// Injects the faults while the agents work, and returns how many there were of each kind.
fn inject_faults_under_load(
    rig: &mut Rig,
    workload: &Workload,
    fault_count: usize,
    random: &mut Rng,
) -> BTreeMap<Fault, usize> {
    let should_stop = &AtomicBool::new(false);
    let mut counts = BTreeMap::new();

    std::thread::scope(|scope| {
        // The agents must stop even if this thread panics, or the scope would never end.
        let _stop_agents = SetOnDrop(should_stop);

        let mut agents = Vec::new();
        for agent_index in 0..AGENT_COUNT {
            let agent_random = random.fork();
            let work = move || run_agent(agent_index, workload, agent_random, should_stop);
            agents.push(scope.spawn(work));
        }

        for index in 0..fault_count {
            // Until `should_stop` is set, an agent's thread ends only by panicking.
            let has_an_agent_failed = agents.iter().any(|agent| agent.is_finished());
            if has_an_agent_failed {
                break;
            }
            let fault = Fault::choose(index, fault_count, random);
            inject_with_random_timing(fault, rig, workload, random);
            *counts.entry(fault).or_default() += 1;
        }
    });
    counts
}

/// Runs random operations, with short pauses between them, until `should_stop` is set.
fn run_agent(agent_index: usize, workload: &Workload, mut random: Rng, should_stop: &AtomicBool) {
    let mut turn = 0;
    while !should_stop.load(Ordering::Relaxed) {
        workload.run_operation(&format!("{agent_index}-{turn}"), &mut random);
        let pause = Duration::from_millis(random.u64(..200));
        std::thread::sleep(pause);
        turn += 1;
    }
}

fn inject_with_random_timing(fault: Fault, rig: &mut Rig, workload: &Workload, random: &mut Rng) {
    let pause = Duration::from_millis(random.u64(..300));
    std::thread::sleep(pause);

    let duration = Duration::from_millis(random.u64(50..600));
    fault.inject(rig, workload, duration);

    // After one fault in four, the next fault comes without waiting for a recovery.
    let waits_for_recovery = random.u8(..4) > 0;
    if waits_for_recovery {
        wait_until("the desktop to answer", || rig.agent.run(&["ping"])["success"] == true);
    }
}

/// A guard that sets a flag when it is dropped.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
