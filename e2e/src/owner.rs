//! The owner at a real screen. Their mouse and keyboard are `xdotool`, outside the product.

use std::process::{Command, Stdio};

use adom_platform::VirtualDisplay;
use serde_json::{Value, json};

use crate::{Agent, Desktop, Process, Proxy, Rig, wait_for};

pub const PROMPT: &str = "Adom Bridge: an agent is asking";

/// A rig whose daemon shows its windows, on a screen with a notification server.
pub struct Seat {
    pub rig: Rig,
    _notifier: Process,
    _display: VirtualDisplay,
}

impl Seat {
    /// The window that stands in for the missing tray is open.
    pub fn start(is_paired: bool) -> Self {
        Self::with(is_paired, |_| {})
    }

    pub fn with(is_paired: bool, prepare: impl FnOnce(&mut Desktop)) -> Self {
        let (display, agent, mut desktop) =
            (VirtualDisplay::start(1280, 900).unwrap(), Agent::serving(), Desktop::new("laptop"));
        desktop.use_display(&display);
        // dunst asks this command which button was chosen.
        let settings =
            desktop.write("dunstrc", "[global]\norigin = bottom-left\ndmenu = /usr/bin/tail -n1\n");
        let notifier = Process::spawn(
            desktop
                .program("dunst".into(), &["-config", settings.to_str().unwrap()])
                .stderr(Stdio::null()),
        );
        let proxy = Proxy::to(agent.link_port());
        if is_paired {
            desktop.owner(&["connect", &agent.code()]);
        }
        prepare(&mut desktop);
        desktop.start_as(desktop.bridge(&desktop.daemon_flags()[1..]));
        if is_paired {
            agent.wait_for("laptop");
        }
        let this = Self {
            rig: Rig { desktop, proxy, agent },
            _notifier: notifier,
            _display: display,
        };
        this.window("Adom Bridge");
        this
    }

    /// With the window closed.
    pub fn quiet() -> Self {
        let this = Self::start(true);
        this.rig.agent.run(&["desktop_window_hide"]).ok();
        this
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        self.rig.desktop.program(program.into(), args)
    }

    pub fn run(&self, program: &str, args: &[&str]) -> String {
        String::from_utf8(self.command(program, args).output().unwrap().stdout).unwrap()
    }

    /// The owner's eyes, which are verbs that only look.
    pub fn look(&self, verb: &str, args: Value) -> Value {
        let token = format!("Bearer {}", self.rig.desktop.read(".adom/owner-token"));
        self.rig
            .desktop
            .post(&[("Authorization", &token)], json!({ "command": verb, "args": args }))
    }

    pub fn find_window(&self, title: &str) -> Option<Value> {
        self.look("desktop_list_windows", json!({}))["windows"]
            .as_array()?
            .iter()
            .find(|window| window["title"] == title)
            .cloned()
    }

    #[track_caller]
    pub fn window(&self, title: &str) -> Value {
        wait_for(title, || self.find_window(title))
    }

    /// Waits until it is there and enabled.
    #[track_caller]
    pub fn control(&self, title: &str, name: &str) -> Value {
        let find = || {
            Some(
                self.look("desktop_find_control", json!({ "window": title, "name": name }))["best"]
                    .clone(),
            )
        };
        wait_for(name, || {
            find().filter(|control| control["rect"].is_object() && control["disabled"].is_null())
        })
    }

    #[track_caller]
    pub fn click(&self, title: &str, name: &str) {
        let rect = &self.control(title, name)["rect"];
        self.run(
            "xdotool",
            &[
                "mousemove",
                "--sync",
                &rect["centerX"].to_string(),
                &rect["centerY"].to_string(),
                "click",
                "1",
                "mousemove_relative",
                "1",
                "1",
            ],
        );
    }

    #[track_caller]
    pub fn sees(&self, title: &str, text: &str) {
        let seen = self.look(
            "desktop_wait_for",
            json!({ "window": title, "text": text, "timeoutSeconds": crate::PATIENCE.as_secs() }),
        );
        assert_eq!(
            seen["success"],
            true,
            "{text}: {}",
            self.look("desktop_snapshot", json!({ "window": title }))["snapshot"]
        );
    }
}
