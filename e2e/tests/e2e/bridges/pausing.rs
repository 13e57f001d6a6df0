//! Pausing and stopping a bridge, by the agent and by the owner.
//!
//! The tests use the bridge in `fixtures/unruly.py`, whose verbs start with `un_`.
//! Its `led`, or status light, is yellow while it runs and gray while it is stopped.

use adom_e2e::{Agent, Reply, Rig, is_alive, wait_until};
use serde_json::json;

use super::unruly;

#[test]
fn a_bridge_is_paused_and_stopped_and_the_owners_pause_outranks_the_agents() {
    let rig = unruly::start_rig();

    a_paused_bridge_refuses_calls_and_keeps_its_process(&rig.agent);
    a_killed_bridge_loses_its_children_and_is_restarted(&rig.agent);
    a_stopped_bridge_stays_stopped(&rig.agent);
    pausing_the_daemon_ends_a_busy_bridge(&rig);
    an_agent_cannot_resume_a_bridge_that_the_owner_paused(&rig);
}

fn a_paused_bridge_refuses_calls_and_keeps_its_process(agent: &Agent) {
    let pid = unruly::ensure_running(agent);

    manage_bridge(agent, "bridge_pause").ok();

    agent.run(&["un_whoami"]).fails("bridge_paused");
    let listed = agent.run(&["bridge_list"]).ok();
    let bridges = listed["bridges"].as_array().unwrap();
    let entry = bridges.iter().find(|bridge| bridge["name"] == "unruly").unwrap();
    assert_eq!(entry["paused"], true);
    let detail = manage_bridge(agent, "bridge_detail").ok();
    assert_eq!(detail["spawn"]["pid"], pid);

    manage_bridge(agent, "bridge_resume").ok();
    assert_eq!(unruly::ensure_running(agent), pid);
}

fn a_killed_bridge_loses_its_children_and_is_restarted(agent: &Agent) {
    let child = unruly::spawn_child(agent);

    let killed = manage_bridge(agent, "bridge_kill");

    assert_eq!(killed["killed"], true);
    wait_until("the bridge's child to end", || !is_alive(child));
    // The manifest marks this bridge as `persistent`, so the daemon starts it again by itself.
    wait_until("the persistent bridge to restart", || unruly::info(agent)["led"] == "yellow");
}

fn a_stopped_bridge_stays_stopped(agent: &Agent) {
    let stopped = agent.run(&["bridge_stop_all"]);

    assert_eq!(stopped["stopped"], json!(["unruly"]));
    assert_eq!(unruly::info(agent)["led"], "gray");
}

/// This bridge goes on working when its caller hangs up, so only ending its process stops the work.
fn pausing_the_daemon_ends_a_busy_bridge(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;
    let pid = unruly::ensure_running(agent);
    let sleeping = agent.begin("un_sleep", json!({ "timeoutSeconds": 60 }));
    wait_until("the verb to start", || agent.run(&["un_status"])["sleeping"] == true);

    desktop.owner(&["pause"]);

    sleeping.finish().fails("paused");
    assert!(!is_alive(pid));
    desktop.owner(&["resume"]);
}

fn an_agent_cannot_resume_a_bridge_that_the_owner_paused(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;
    let owner_token = format!("Bearer {}", desktop.read(".adom/owner-token"));
    let pause = json!({ "command": "bridge_pause", "args": { "name": "unruly" } });
    desktop.post(&[("Authorization", &owner_token)], pause);

    // The agent pauses the bridge too, but the pause still counts as the owner's.
    manage_bridge(agent, "bridge_pause").ok();

    manage_bridge(agent, "bridge_resume").fails("human_only");
}

/// Calls one of the daemon's `bridge_*` verbs on the unruly bridge.
#[track_caller]
fn manage_bridge(agent: &Agent, verb: &str) -> Reply {
    agent.call(verb, json!({ "name": "unruly" }))
}
