//! Both sides of the product, connected. Most tests start here.

use serde_json::{Value, json};

use crate::agent::Agent;
use crate::desktop::Desktop;
use crate::programs::{executable, run_to_success};
use crate::proxy::Proxy;
use crate::wait::wait_until;

/// The name by which the agent knows a rig's desktop.
pub(crate) const DESKTOP_NAME: &str = "laptop";

/// An agent with a relay, and a desktop called `laptop` that is connected to it.
pub struct Rig {
    /// The owner's computer.
    pub desktop: Desktop,
    /// The network between the two, which a test can cut or slow down.
    pub proxy: Proxy,
    /// The agent's machine.
    pub agent: Agent,
}

impl Rig {
    /// Starts a rig on which the owner has granted nothing.
    pub fn start() -> Self {
        let no_daemon_flags = &[];
        Self::with(no_daemon_flags, |_desktop| {})
    }

    /// Starts a rig with lasting grants. `scopes` lists what is granted, such as `execute,input`.
    pub fn granting(scopes: &str) -> Self {
        let rig = Self::start();
        rig.desktop.owner(&["grant", scopes]);
        rig
    }

    /// Starts a rig with the hello-rust bridge installed, and permission to run commands.
    pub fn with_hello_rust() -> Self {
        let rig = Self::granting("execute");

        let folder = rig.desktop.path("Downloads/hello");
        let mut package = rig.desktop.program(executable("hello-rust"), &["--package"]);
        run_to_success(package.arg(&folder));

        rig.agent.call("bridge_install", json!({ "path": folder })).ok();
        rig
    }

    /// Starts a rig with a virtual display, and permission to run commands and send input.
    ///
    /// `size` is in pixels, such as `1280x800`.
    pub fn with_screen(size: &str) -> Self {
        let rig = Self::with(&["--virtual-display", size], |_desktop| {});
        rig.desktop.owner(&["grant", "execute,input"]);
        rig
    }

    /// Starts a rig whose daemon takes extra flags. `prepare` runs just before the daemon starts.
    pub fn with(daemon_flags: &[&str], prepare: impl FnOnce(&mut Desktop)) -> Self {
        let agent = Agent::with_relay();
        let proxy = Proxy::start(agent.link_port());

        let mut desktop = Desktop::new(DESKTOP_NAME);
        let pairing_code = agent.code_for_port(proxy.port);
        desktop.owner(&["connect", &pairing_code]);
        prepare(&mut desktop);
        desktop.start(daemon_flags);

        agent.wait_for(DESKTOP_NAME);
        Self { desktop, proxy, agent }
    }

    /// Kills the daemon, starts it again with no extra flags, and waits until it has connected.
    pub fn restart_daemon(&mut self) {
        if self.desktop.daemon.is_some() {
            self.desktop.kill();
        }
        self.desktop.start(&[]);
        self.desktop.wait_for_log("Connected to");
        wait_until("the desktop to answer", || self.agent.run(&["ping"])["success"] == true);
    }

    /// Returns the desktop's windows, as `desktop_list_windows` gives them to the agent.
    pub fn windows(&self) -> Vec<Value> {
        let reply = self.agent.run(&["desktop_list_windows"]).ok();
        reply["windows"].as_array().unwrap().clone()
    }
}
