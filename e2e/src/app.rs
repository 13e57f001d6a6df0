//! Applications on a desktop's screen, for the agent to drive.
//!
//! A [`Rig`] is an agent's machine together with a desktop that is connected to it.

use std::cell::Cell;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::call::Reply;
use crate::files::read;
use crate::process::signal;
use crate::programs::{SYSTEM_PYTHON, repository_path};
use crate::rig::Rig;
use crate::wait::wait_for;

/// The script that makes [`Rig::open_form`] open a GTK window.
pub const GTK: &str = "gtk_app.py";
/// The script that makes [`Rig::open_form`] open a Qt window.
pub const QT: &str = "qt_app.py";

const FORM_SCRIPTS_FOLDER: &str = "owner/desktop/accessibility/tests/apps";

impl Rig {
    /// Starts a command on the desktop, and waits for its window, which must have this title.
    pub fn open(&self, title: &str, command_line: &str) -> App<'_> {
        let output_path = self.desktop.path(&format!("app-{}", fastrand::u64(..)));
        // The shell starts the command in the background, and prints its process ID.
        let launch = format!("env {command_line} >{} 2>/dev/null & echo $!", output_path.display());
        let pid = self.agent.shell(&launch).trim().parse().unwrap();

        let mut last_titles = Vec::new();
        let window = wait_for(title, || {
            let windows = self.windows();
            let titles: Vec<_> = windows.iter().map(|window| window["title"].to_string()).collect();
            // A failing test prints this, which shows what came up in the window's place.
            if titles != last_titles {
                eprintln!("The open windows are {}.", titles.join(", "));
                last_titles = titles;
            }
            windows.into_iter().find(|window| window["title"] == title)
        });
        App {
            rig: self,
            hwnd: window["hwnd"].clone(),
            pid,
            output_path,
            matched_bytes: Cell::new(0),
        }
    }

    /// Opens a window of common controls, which prints a line whenever one of them is used.
    ///
    /// `script` is [`GTK`] or [`QT`], and `env` holds assignments such as `GDK_SCALE=2`.
    pub fn open_form(&self, script: &str, title: &str, env: &str) -> App<'_> {
        let script_path = repository_path(FORM_SCRIPTS_FOLDER).join(script);
        let command_line = format!("{env} {SYSTEM_PYTHON} '{}' '{title}'", script_path.display());
        let app = self.open(title, &command_line);

        // The controls reach the accessibility tree some time after the window appears.
        // Both scripts make a control named "Locked".
        let known_control = json!({ "name": "Locked", "timeoutSeconds": 60 });
        app.call("desktop_wait_for", known_control).ok();
        app
    }
}

/// A running application with one window. It is killed when this is dropped.
pub struct App<'a> {
    rig: &'a Rig,
    /// The window's handle, as verbs take it.
    pub hwnd: Value,
    /// The application's process ID.
    pub pid: u32,
    output_path: PathBuf,
    /// How much of the output earlier calls of [`Self::wait_for_output`] have consumed.
    matched_bytes: Cell<usize>,
}

impl App<'_> {
    /// Calls a verb on this application's window.
    #[track_caller]
    pub fn call(&self, verb: &str, mut args: Value) -> Reply {
        args["hwnd"] = self.hwnd.clone();
        self.rig.agent.call(verb, args)
    }

    /// Returns the window's entry in the window list, or null if it has closed.
    pub fn window(&self) -> Value {
        let mut windows = self.rig.windows().into_iter();
        windows.find(|window| window["hwnd"] == self.hwnd).unwrap_or_default()
    }

    /// Takes a snapshot, and returns the ref of the first control whose line starts with `prefix`.
    #[track_caller]
    pub fn reference(&self, prefix: &str) -> String {
        let snapshot = self.call("desktop_snapshot", json!({})).ok().text("snapshot");
        let line = snapshot.lines().find(|line| line.trim_start().starts_with(prefix));
        let Some(line) = line else {
            panic!("no {prefix} in\n{snapshot}");
        };
        control_ref_in(line)
    }

    /// Returns everything that the application has printed.
    pub fn output(&self) -> String {
        read(&self.output_path)
    }

    /// Waits until the application prints `text`. Only output after the last match is searched.
    #[track_caller]
    pub fn wait_for_output(&self, text: &str) {
        let search_start = self.matched_bytes.get();
        let offset = wait_for(text, || self.output()[search_start..].find(text));
        self.matched_bytes.set(search_start + offset + text.len());
    }
}

impl Drop for App<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("window {} printed:\n{}", self.hwnd, self.output());
        }
        signal(self.pid, "KILL");
    }
}

/// Returns a control's ref, the short name by which later calls act on it.
///
/// The ref is in square brackets at the end of the control's line in a snapshot.
pub fn control_ref_in(snapshot_line: &str) -> String {
    let (_description, reference) = snapshot_line.rsplit_once('[').unwrap();
    reference.trim_end_matches(']').to_owned()
}
