//! A [`Rig`], which is an agent and a desktop, for testing the product's own windows.
//!
//! The owner's mouse and keyboard are `xdotool`, so their input comes from outside the product.

use std::process::{Command, Stdio};

use adom_platform::VirtualDisplay;
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::desktop::Desktop;
use crate::process::Process;
use crate::proxy::Proxy;
use crate::rig::{DESKTOP_NAME, Rig};
use crate::wait::{WAIT_TIMEOUT, wait_for};

/// The title of the window that asks the owner for permission.
pub const PROMPT_TITLE: &str = "Adom Bridge: an agent is asking";

const MAIN_WINDOW_TITLE: &str = "Adom Bridge";
/// The number by which `xdotool` knows the left mouse button.
const LEFT_BUTTON: &str = "1";

/// The settings of dunst, the notification server. To learn which button of a notification is
/// chosen, dunst pipes the list of buttons to its `dmenu` command. Here that command is `tail`, so
/// the last button is always chosen.
const DUNST_SETTINGS: &str = "\
[global]
origin = bottom-left
dmenu = /usr/bin/tail -n1
";

/// Whether the desktop is given the agent's pairing code before its daemon starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pairing {
    /// The desktop connects to the agent's relay.
    Paired,
    /// The desktop knows no relay, as on its first run.
    Unpaired,
}

/// A rig whose daemon shows its windows, on a screen that has a notification server.
pub struct GuiRig {
    /// The two sides. The desktop connects straight to the relay, and not through the proxy.
    pub rig: Rig,
    _notification_server: Process,
    _display: VirtualDisplay,
}

impl GuiRig {
    /// Starts the rig, and waits for the main window, which opens because there is no tray.
    pub fn start(pairing: Pairing) -> Self {
        Self::with(pairing, |_| {})
    }

    /// Starts a paired rig, and closes the main window.
    pub fn with_window_closed() -> Self {
        let gui = Self::start(Pairing::Paired);
        gui.rig.agent.run(&["desktop_window_hide"]).ok();
        gui
    }

    /// Starts the rig as [`Self::start`] does. `prepare` runs just before the daemon starts.
    pub fn with(pairing: Pairing, prepare: impl FnOnce(&mut Desktop)) -> Self {
        let display = VirtualDisplay::start(1280, 900).unwrap();
        let agent = Agent::with_relay();
        let mut desktop = Desktop::new(DESKTOP_NAME);
        desktop.use_display(&display);
        let notification_server = start_notification_server(&desktop);
        let proxy = Proxy::start(agent.link_port());

        if pairing == Pairing::Paired {
            desktop.owner(&["connect", &agent.code()]);
        }
        prepare(&mut desktop);
        // The daemon runs without `--headless`, so that it shows its windows.
        let [_headless, other_flags @ ..] = desktop.daemon_flags();
        let daemon = desktop.bridge(&other_flags);
        desktop.start_with_command(daemon);
        if pairing == Pairing::Paired {
            agent.wait_for(DESKTOP_NAME);
        }

        let gui = Self {
            rig: Rig { desktop, proxy, agent },
            _notification_server: notification_server,
            _display: display,
        };
        gui.window(MAIN_WINDOW_TITLE);
        gui
    }

    /// Makes a command that runs a program on the owner's screen.
    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        self.rig.desktop.program(program.into(), args)
    }

    /// Runs a program on the owner's screen, and returns its output whether or not it succeeds.
    pub fn run(&self, program: &str, args: &[&str]) -> String {
        let output = self.command(program, args).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    /// Calls a verb with the owner's token. Tests read the screen this way, and never act on it.
    pub fn call_as_owner(&self, verb: &str, args: Value) -> Value {
        let desktop = &self.rig.desktop;
        let authorization = format!("Bearer {}", desktop.read(".adom/owner-token"));
        let body = json!({ "command": verb, "args": args });
        desktop.post(&[("Authorization", &authorization)], body)
    }

    /// Returns the window with this title, if it is open.
    pub fn find_window(&self, title: &str) -> Option<Value> {
        let reply = self.call_as_owner("desktop_list_windows", json!({}));
        let windows = reply["windows"].as_array()?;
        windows.iter().find(|window| window["title"] == title).cloned()
    }

    /// Waits for the window with this title, and returns it.
    #[track_caller]
    pub fn window(&self, title: &str) -> Value {
        wait_for(title, || self.find_window(title))
    }

    /// Waits until a window has an enabled control of this name, and returns the control.
    #[track_caller]
    pub fn control(&self, title: &str, name: &str) -> Value {
        wait_for(name, || self.find_enabled_control(title, name))
    }

    /// Waits for a control, and clicks it with the owner's mouse.
    #[track_caller]
    pub fn click(&self, title: &str, name: &str) {
        let control = self.control(title, name);
        let x = control["rect"]["centerX"].to_string();
        let y = control["rect"]["centerY"].to_string();

        let mut actions = vec!["mousemove", "--sync", &x, &y];
        actions.extend(["click", LEFT_BUTTON]);
        // The pointer then steps one pixel aside. Otherwise a second click at the same place would
        // stall, because `--sync` waits for the pointer to move.
        actions.extend(["mousemove_relative", "1", "1"]);
        self.run("xdotool", &actions);
    }

    /// Waits until a window shows `text`.
    #[track_caller]
    pub fn wait_for_text(&self, title: &str, text: &str) {
        let args =
            json!({ "window": title, "text": text, "timeoutSeconds": WAIT_TIMEOUT.as_secs() });
        let reply = self.call_as_owner("desktop_wait_for", args);
        if reply["success"] != true {
            let snapshot = self.call_as_owner("desktop_snapshot", json!({ "window": title }));
            panic!("{text:?} is not in {}", snapshot["snapshot"]);
        }
    }

    fn find_enabled_control(&self, title: &str, name: &str) -> Option<Value> {
        let reply =
            self.call_as_owner("desktop_find_control", json!({ "window": title, "name": name }));
        // `best` is the first match. It has a `disabled` field only if it is disabled.
        let control = &reply["best"];
        let is_usable = control["rect"].is_object() && control["disabled"].is_null();
        if is_usable { Some(control.clone()) } else { None }
    }
}

fn start_notification_server(desktop: &Desktop) -> Process {
    let settings = desktop.write("dunstrc", DUNST_SETTINGS);
    let mut dunst = desktop.program("dunst".into(), &["-config"]);
    Process::spawn(dunst.arg(settings).stderr(Stdio::null()))
}
