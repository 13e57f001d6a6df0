//! The browser bridge, which lets an agent drive Chrome and its relatives on the owner's computer.
//!
//! It speaks the Chrome DevTools Protocol (CDP) to one of two kinds of browser. An *isolated*
//! browser is one that the bridge launches, with a profile of its own and a guarded network. The
//! *owner's* browser is their everyday one, reached through its debugging port or an extension.
//!
//! The modules are layers, and each uses only those listed before it:
//!
//! - `signal` is a one-time event that tasks can wait for.
//! - `cdp` is the protocol: a client, its transports, and typed commands and events.
//! - `network` is the proxy that decides what an isolated browser may reach.
//! - `page` is one tab: its state, its accessibility tree, its elements and its input.
//! - `secrets` keeps passwords from the page that they are for, and out of replies.
//! - `browser` is one running browser: its tabs and its downloads.
//! - `install` finds the browsers on the computer, and can download one.
//! - `launch` starts an isolated browser, or connects to the owner's.
//! - `session` gives each agent its own named set of tabs.
//! - `call` is one call's work on one tab: its permissions, and the report of what it led to.
//! - `verbs` declares the verbs and handles them.

mod browser;
mod call;
mod cdp;
mod install;
mod launch;
mod network;
mod page;
mod secrets;
mod session;
mod signal;
mod verbs;

use adom_bridge_sdk::{Bridge, Health, Host};

use crate::session::Sessions;

/// Describes the browser bridge, for the daemon to list and to run.
pub fn bridge() -> Bridge {
    Bridge {
        name: verbs::BRIDGE_NAME,
        display_name: "Browser",
        description: env!("CARGO_PKG_DESCRIPTION"),
        version: env!("CARGO_PKG_VERSION"),
        // The `nbrowser_` verbs ("native browser") work in the owner's own browser.
        prefixes: &["browser_", "nbrowser_"],
        verbs: verbs::all(),
        skill: include_str!("../SKILL.md"),
        health,
        check: |call| Box::pin(session::check_call(call)),
        on_stop: |host| Box::pin(close_browsers(host)),
        ..Bridge::default()
    }
}

fn health(host: &Host) -> Health {
    let session_count = host.state::<Sessions>().all().len();
    Health {
        summary: format!("Sessions open: {session_count}"),
        ..Health::default()
    }
}

async fn close_browsers(host: Host) {
    host.state::<Sessions>().close_isolated_browsers().await;
}
