//! A rig with a screen, on which the bridge opens KiCad's editors.

use std::ops::Deref;

use adom_e2e::{Reply, read, signal, write};
use serde_json::{Value, json};

use super::rig::KicadRig;
use super::version::Version;

/// A [`KicadRig`] with a screen, whose owner has run KiCad before.
pub struct KicadGui {
    rig: KicadRig,
}

impl KicadGui {
    /// Starts the rig, with no editor open.
    pub fn start(version: Version) -> Self {
        let rig = KicadRig::start_with_flags(version, &["--virtual-display", "1280x900"]);
        rig.write_first_run_settings();

        // The API server starts switched off, so that the bridge has to switch it on.
        let common_file = rig.settings_file("kicad_common.json");
        let mut common: Value = serde_json::from_str(&read(&common_file)).unwrap();
        common["api"]["enable_server"] = false.into();
        write(&common_file, common.to_string());

        Self { rig }
    }

    /// Calls one of the `kicad_open_*` verbs, and checks that its editor is ready for use.
    #[track_caller]
    pub fn open(&self, verb: &str, args: Value) -> Reply {
        let opened = self.call(verb, args).ok();
        assert_eq!(opened["ready"], true, "{opened:?}");
        opened
    }

    /// Calls `kicad_edit_board` on the open board.
    #[track_caller]
    pub fn edit_board(&self, args: Value) -> Reply {
        self.call("kicad_edit_board", args)
    }

    /// Returns a part of the open board, with any changes that are not yet saved.
    #[track_caller]
    pub fn part(&self, reference: &str) -> Value {
        let info = self.call("kicad_board_info", json!({ "part": reference })).ok();
        info["parts"][0].clone()
    }

    /// Returns the bridge's description of KiCad's windows.
    #[track_caller]
    pub fn window_info(&self) -> Reply {
        self.call("kicad_window_info", json!({})).ok()
    }
}

impl Deref for KicadGui {
    type Target = KicadRig;

    fn deref(&self) -> &KicadRig {
        &self.rig
    }
}

impl Drop for KicadGui {
    /// Ends KiCad, which would outlast the bridge that started it.
    fn drop(&mut self) {
        if std::thread::panicking() {
            let windows = self.call("kicad_window_info", json!({}));
            eprintln!("KiCad's windows: {windows:?}");
        }
        for window in self.windows() {
            if let Some(pid) = window["pid"].as_u64() {
                signal(pid as u32, "KILL");
            }
        }
    }
}
