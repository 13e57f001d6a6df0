//! A rig for testing the product's own windows.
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
use crate::wait::{PATIENCE, wait_for};

/// The title of the window that asks the owner for permission.
pub const PROMPT: &str = "Adom Bridge: an agent is asking";

const MAIN_WINDOW_TITLE: &str = "Adom Bridge";

/// dunst runs the `dmenu` command to learn which button was chosen. This one picks the last.
const DUNST_SETTINGS: &str = "\
[global]
origin = bottom-left
dmenu = /usr/bin/tail -n1
";

/// A rig whose daemon shows its windows, on a screen that has a notification server.
pub struct Seat {
    /// The two sides. The desktop connects straight to the relay, and not through the proxy.
    pub rig: Rig,
    _notification_server: Process,
    _display: VirtualDisplay,
}

impl Seat {
    /// Starts the rig, and waits for the main window, which opens because there is no tray.
    pub fn start(is_paired: bool) -> Self {
        Self::with(is_paired, |_| {})
    }

    /// Starts a paired rig, and closes the main window.
    pub fn quiet() -> Self {
        let gui = Self::start(true);
        gui.rig.agent.run(&["desktop_window_hide"]).ok();
        gui
    }

    /// Starts the rig as [`Self::start`] does. `prepare` runs just before the daemon starts.
    pub fn with(is_paired: bool, prepare: impl FnOnce(&mut Desktop)) -> Self {
        let display = VirtualDisplay::start(1280, 900).unwrap();
        let agent = Agent::serving();
        let mut desktop = Desktop::new(DESKTOP_NAME);
        desktop.use_display(&display);
        let notification_server = start_notification_server(&desktop);
        let proxy = Proxy::to(agent.link_port());

        if is_paired {
            desktop.owner(&["connect", &agent.code()]);
        }
        prepare(&mut desktop);
        let [_headless, other_flags @ ..] = desktop.daemon_flags();
        let daemon = desktop.bridge(&other_flags);
        desktop.start_as(daemon);
        if is_paired {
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
    pub fn look(&self, verb: &str, args: Value) -> Value {
        let desktop = &self.rig.desktop;
        let authorization = format!("Bearer {}", desktop.read(".adom/owner-token"));
        let body = json!({ "command": verb, "args": args });
        desktop.post(&[("Authorization", &authorization)], body)
    }

    /// Returns the window with this title, if it is open.
    pub fn find_window(&self, title: &str) -> Option<Value> {
        let reply = self.look("desktop_list_windows", json!({}));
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
        actions.extend(["click", "1"]);
        // `--sync` waits for the pointer to move, so it must not rest where the next click may be.
        actions.extend(["mousemove_relative", "1", "1"]);
        self.run("xdotool", &actions);
    }

    /// Waits until a window shows `text`.
    #[track_caller]
    pub fn sees(&self, title: &str, text: &str) {
        let args = json!({ "window": title, "text": text, "timeoutSeconds": PATIENCE.as_secs() });
        let reply = self.look("desktop_wait_for", args);
        if reply["success"] != true {
            let snapshot = self.look("desktop_snapshot", json!({ "window": title }));
            panic!("{text:?} is not in {}", snapshot["snapshot"]);
        }
    }

    fn find_enabled_control(&self, title: &str, name: &str) -> Option<Value> {
        let reply = self.look("desktop_find_control", json!({ "window": title, "name": name }));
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
