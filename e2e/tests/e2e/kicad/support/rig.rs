//! A rig whose desktop has one version of KiCad.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use adom_e2e::{Reply, Rig, read, stdout_of, write};
use serde_json::{Value, json};

use super::version::Version;

/// A rig whose newest KiCad is of a chosen version.
///
/// The agent has the grant `app:kicad` and the shared folder `~/boards`, and nothing else.
pub struct KicadRig {
    rig: Rig,
    pub version: Version,
}

impl KicadRig {
    /// Starts a rig with no screen.
    pub fn start(version: Version) -> Self {
        Self::start_with_flags(version, &[])
    }

    /// Starts a rig whose daemon is given `daemon_flags`.
    pub fn start_with_flags(version: Version, daemon_flags: &[&str]) -> Self {
        let path = format!("{}:/usr/bin:/bin", version.programs().display());
        let rig = Rig::with(daemon_flags, |desktop| desktop.env.push(("PATH", path)));

        let boards = rig.desktop.path("boards");
        std::fs::create_dir(&boards).unwrap();
        rig.desktop.owner(&["grant", "app:kicad"]);
        rig.desktop.owner(&["share", boards.to_str().unwrap()]);
        Self { rig, version }
    }

    /// Calls a verb as the agent.
    #[track_caller]
    pub fn call(&self, verb: &str, args: Value) -> Reply {
        self.agent.call(verb, args)
    }

    /// Calls a verb on a design, which may be given by one of its files or by its folder.
    #[track_caller]
    pub fn call_on(&self, verb: &str, design: &Path, mut args: Value) -> Reply {
        args["path"] = json!(design);
        self.call(verb, args)
    }

    /// Copies one of KiCad's demo projects into the shared folder, and returns the copy's folder.
    pub fn copy_demo(&self, name: &str) -> PathBuf {
        let demo = self.version.demos().join(name);
        let boards = self.desktop.path("boards");
        stdout_of(Command::new("cp").arg("-r").arg(demo).arg(&boards));
        boards.join(name)
    }

    /// Runs KiCad's own `kicad-cli` as the owner, and returns what it wrote to `output`.
    #[track_caller]
    pub fn kicad_cli(&self, command: &str, input: &Path, output: &Path) -> String {
        let args: Vec<_> = command.split(' ').collect();
        let mut kicad_cli = self.desktop.program("kicad-cli".into(), &args);
        stdout_of(kicad_cli.arg("-o").arg(output).arg(input));
        read(output)
    }

    /// Returns the path of a file in KiCad's settings folder.
    pub fn settings_file(&self, name: &str) -> PathBuf {
        let folder = format!(".config/kicad/{}.0", self.version.number());
        self.desktop.path(&folder).join(name)
    }

    /// Writes the settings that KiCad has after its first run, so that it starts with no dialog.
    ///
    /// Its API server is on, and it has one library of footprints, named "R".
    pub fn write_first_run_settings(&self) {
        let common = json!({
            "do_not_show_again": { "update_check_prompt": true, "data_collection_prompt": true },
            "api": { "enable_server": true },
        });
        write(self.settings_file("kicad_common.json"), common.to_string());

        let project_manager = json!({
            "pcm": { "check_for_updates": false },
            "system": { "check_for_kicad_updates": false },
        });
        write(self.settings_file("kicad.json"), project_manager.to_string());

        let number = self.version.number();
        let resistors = format!("${{KICAD{number}_FOOTPRINT_DIR}}/Resistor_SMD.pretty");
        let footprints = format!(r#"(fp_lib_table (lib (name R)(type KiCad)(uri "{resistors}")))"#);
        write(self.settings_file("fp-lib-table"), footprints);
        write(self.settings_file("sym-lib-table"), "(sym_lib_table)");
        write(self.settings_file("design-block-lib-table"), "(design_block_lib_table)");
    }
}

impl Deref for KicadRig {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}
