//! A rig on whose screen the stand-in for Fusion runs.
//!
//! The stand-in logs what it is made to do, and a test steers it with files in the owner's home.
//! Its cloud has one project, "Main", which holds:
//!
//! ```text
//! Parts.flbr
//! Boards/Amp.fbrd, Amp.fprj and Amp.fsch
//! Boards/Old/amp case.f3d
//! Slow/AMP knob.f3d
//! ```

use std::path::PathBuf;

use adom_e2e::{Reply, Rig, read, signal, wait_for};
use serde_json::{Value, json};

use crate::fusion::support::{fixture, start_rig_with};

/// The size of the stand-in's main window, in pixels.
pub const WINDOW_SIZE: [u32; 2] = [900, 600];

/// The folder in the owner's home that [`Fusion::export`] writes to. Its name has a space on
/// purpose, because Fusion's text commands cut a path short at a space.
pub const EXPORT_FOLDER: &str = "Downloads/out here";

/// A rig with the stand-in installed as its Fusion.
pub struct Fusion {
    pub rig: Rig,
}

impl Fusion {
    /// Starts the rig, and leaves Fusion closed.
    pub fn installed() -> Self {
        let rig = start_rig_with(&["--virtual-display", "1280x900"], |desktop| {
            desktop.configure("fusion_path", json!(fixture("fusion.py")));
        });
        Self { rig }
    }

    /// Starts the rig and Fusion, and waits for the add-in.
    pub fn running() -> Self {
        let fusion = Self::installed();
        let started = fusion.call_ok("fusion_start", json!({}));
        assert_eq!(started["addinReady"], true);
        fusion
    }

    /// Calls a verb as the agent.
    #[track_caller]
    pub fn call(&self, verb: &str, args: Value) -> Reply {
        self.rig.agent.call(verb, args)
    }

    /// Calls a verb that must succeed.
    #[track_caller]
    pub fn call_ok(&self, verb: &str, args: Value) -> Reply {
        self.call(verb, args).ok()
    }

    /// Has a verb write the file `name` in [`EXPORT_FOLDER`], and returns that file's content.
    #[track_caller]
    pub fn export(&self, verb: &str, name: &str, mut args: Value) -> String {
        args["outputPath"] = json!(self.rig.desktop.path(EXPORT_FOLDER).join(name));
        let exported = self.call_ok(verb, args);
        read(exported.text("outputPath"))
    }

    /// Writes a file in Downloads, which the agent may use without asking, and returns its path.
    pub fn write_download(&self, name: &str, content: &str) -> PathBuf {
        self.rig.desktop.write(&format!("Downloads/{name}"), content)
    }

    /// Makes every later export report success and produce nothing, as Fusion's can.
    pub fn break_exports(&self) {
        self.rig.desktop.write("fusion-exports-nothing", "");
    }

    /// Makes Fusion show a modal dialog, and returns the bridge's description of it.
    pub fn show_dialog(&self, title: &str) -> Value {
        self.rig.desktop.write("fusion-dialog", title);
        let dialog = wait_for("the dialog", || {
            let windows = self.call_ok("fusion_window_info", json!({}));
            let dialog = windows["dialogs"][0].clone();
            if dialog["title"] == title { Some(dialog) } else { None }
        });

        assert!(dialog["className"].is_string(), "{dialog}");
        assert!(dialog["rect"]["w"].as_u64().unwrap() > 0, "{dialog}");
        dialog
    }

    /// Returns the stand-in's log of its commands, clicks and dialogs.
    pub fn log(&self) -> String {
        self.rig.desktop.read("fusion.log")
    }

    /// Returns the id of each Fusion process that has been started, oldest first.
    pub fn pids(&self) -> Vec<u32> {
        let log = self.log();
        let pids = log.lines().filter_map(|line| line.strip_prefix("started "));
        pids.map(|pid| pid.parse().unwrap()).collect()
    }
}

impl Drop for Fusion {
    /// Ends Fusion, which would outlast the bridge that started it.
    fn drop(&mut self) {
        for pid in self.pids() {
            signal(pid, "KILL");
        }
        eprintln!("Fusion logged:\n{}", self.log());
    }
}
