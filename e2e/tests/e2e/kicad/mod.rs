//! The KiCad bridge, on real KiCad 9 and 10 and their demo projects.

/// Makes two tests, `kicad_9` and `kicad_10`, of each function that takes a [`Version`].
macro_rules! on_both_kicads {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn kicad_9() {
                super::$test(super::Version::Nine);
            }

            #[test]
            fn kicad_10() {
                super::$test(super::Version::Ten);
            }
        }
    )*};
}

mod checks;
mod editor;
mod fabrication;
mod libraries;
mod order;
mod reading;
mod saving;
mod zones;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use adom_e2e::{Reply, Rig, executable, printed};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
enum Version {
    Nine = 9,
    Ten = 10,
}

impl Version {
    /// The folder that holds its `bin` and `share`. KiCad 9 is the system's, and 10 is unpacked by `cargo xtask test`.
    fn prefix(self) -> PathBuf {
        if self == Self::Nine {
            return "/usr".into();
        }
        let prefix = executable("adom-desktop")
            .parent()
            .unwrap()
            .with_file_name("kicad-10");
        assert!(
            prefix.join("receipt").exists(),
            "KiCad 10 is not unpacked; run `cargo xtask test`"
        );
        prefix
    }

    fn demos(self) -> PathBuf {
        self.prefix().join("share/kicad/demos").canonicalize().unwrap()
    }
}

/// A rig whose newest KiCad is of one version, with `app:kicad`, the shared folder `~/boards`, and nothing else.
struct Desk {
    rig: Rig,
    version: Version,
}

impl std::ops::Deref for Desk {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}

impl Desk {
    fn new(version: Version, flags: &[&str]) -> Self {
        let programs = format!("{}:/usr/bin:/bin", version.prefix().join("bin").display());
        let rig = Rig::with(flags, |desktop| desktop.env.push(("PATH", programs)));
        std::fs::create_dir(rig.desktop.path("boards")).unwrap();
        rig.desktop.owner(&["grant", "app:kicad"]);
        rig.desktop
            .owner(&["share", rig.desktop.path("boards").to_str().unwrap()]);
        Self { rig, version }
    }

    /// A file in KiCad's settings folder.
    fn setting(&self, name: &str) -> PathBuf {
        self.desktop
            .path(&format!(".config/kicad/{}.0/{name}", self.version as u32))
    }

    /// Gives KiCad the settings that it has once it has been started, with one library of footprints.
    fn answer_first_questions(&self) {
        let asked = json!({ "update_check_prompt": true, "data_collection_prompt": true });
        let common = json!({ "do_not_show_again": asked, "api": { "enable_server": true } });
        let manager = json!({ "pcm": { "check_for_updates": false }, "system": { "check_for_kicad_updates": false } });
        let resistors =
            format!("${{KICAD{}_FOOTPRINT_DIR}}/Resistor_SMD.pretty", self.version as u32);
        for (name, text) in [
            ("kicad_common.json", common.to_string()),
            ("kicad.json", manager.to_string()),
            ("sym-lib-table", "(sym_lib_table)".into()),
            ("design-block-lib-table", "(design_block_lib_table)".into()),
            (
                "fp-lib-table",
                format!(r#"(fp_lib_table (lib (name R)(type KiCad)(uri "{resistors}")))"#),
            ),
        ] {
            adom_e2e::write(self.setting(name), text);
        }
    }
}

/// Copies a demo into the shared folder.
fn demo(desk: &Desk, name: &str) -> PathBuf {
    printed(
        Command::new("cp")
            .arg("-r")
            .arg(desk.version.demos().join(name))
            .arg(desk.desktop.path("boards")),
    );
    desk.desktop.path("boards").join(name)
}

type Row = BTreeMap<String, String>;

/// A CSV file as Python reads it, by heading.
fn table(file: impl AsRef<Path>) -> Vec<Row> {
    let script = "import csv, json, sys; print(json.dumps([*csv.DictReader(open(sys.argv[1], encoding='utf-8-sig'))]))";
    serde_json::from_str(&printed(
        Command::new("/usr/bin/python3")
            .args(["-c", script])
            .arg(file.as_ref()),
    ))
    .unwrap()
}

#[track_caller]
fn kicad(rig: &Rig, verb: &str, path: &Path, mut args: Value) -> Reply {
    args["path"] = json!(path);
    rig.agent.call(&format!("kicad_{verb}"), args)
}

/// KiCad's own command line, as the owner.
fn cli(rig: &Rig, words: &str, output: &Path, input: &Path) -> String {
    let words: Vec<_> = words.split(' ').collect();
    printed(
        rig.desktop
            .program("kicad-cli".into(), &words)
            .arg("-o")
            .arg(output)
            .arg(input),
    );
    adom_e2e::read(output)
}

fn findings(checked: &Reply) -> Vec<Value> {
    let kinds = checked["kinds"].as_array().unwrap().iter();
    kinds
        .flat_map(|kind| kind["findings"].as_array().cloned().unwrap_or_default())
        .collect()
}

/// A board of 60 by 40 mm from (100, 100), with its drill/place origin at (90, 150).
fn small_board(items: &str) -> String {
    format!(
        r#"(kicad_pcb (version 20241229) (generator "pcbnew") (general (thickness 1.6))
  (layers (0 "F.Cu" signal) (2 "B.Cu" signal) (1 "F.Mask" user) (3 "B.Mask" user) (5 "F.SilkS" user) (7 "B.SilkS" user) (13 "F.Paste" user) (15 "B.Paste" user) (25 "Edge.Cuts" user))
  (setup (aux_axis_origin 90 150)) (net 0 "") (net 1 "SIG")
  (gr_rect (start 100 100) (end 160 140) (stroke (width 0.1) (type solid)) (layer "Edge.Cuts"))
  {items})"#
    )
}

/// A hidden field of a footprint.
fn field(name: &str, text: &str) -> String {
    format!(r#"(property "{name}" "{text}" (at 0 0) (layer "F.SilkS") (hide yes))"#)
}

/// Two pads, 2 mm apart. `side` is F or B.
fn chip(reference: &str, value: &str, side: char, at: &str, more: &str) -> String {
    let pad = |number, x| {
        format!(
            r#"(pad "{number}" smd rect (at {x} 0) (size 0.8 0.8) (layers "{side}.Cu" "{side}.Mask"))"#
        )
    };
    format!(
        r#"(footprint "Lib:Chip" (layer "{side}.Cu") (at {at}) (property "Reference" "{reference}" (at 0 0) (layer "F.SilkS") (hide yes))
  (property "Value" "{value}" (at 0 0) (layer "F.SilkS") (hide yes)) {more} {} {})"#,
        pad(1, -1),
        pad(2, 1)
    )
}
