//! The flags that a caller gives for an export, and the defaults that the bridge adds to them.

use std::collections::BTreeMap;

use adom_bridge_sdk::text::nearest;
use adom_bridge_sdk::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::formats::FileKind;
use crate::formats::board::Board;
use crate::installation::{Flag, Job, Usage};

/// The flags that a caller may not set. `save-board` would rewrite the owner's board.
const FORBIDDEN_FLAGS: [&str; 4] = ["help", "output", "save-board", "theme"];
/// The formats that draw a board's layers, and need to be told which.
const PLOT_FORMATS: [&str; 5] = ["svg", "pdf", "dxf", "ps", "gerber"];
const DEFAULT_PLOT_LAYERS: &str = "F.Cu,F.SilkS,Edge.Cuts";

/// The value of each flag, by its name.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Options(BTreeMap<String, OptionValue>);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum OptionValue {
    Switch(bool),
    Number(f64),
    Text(String),
    List(Vec<String>),
}

impl OptionValue {
    /// Returns the value as it is written on a command line.
    fn to_argument(&self) -> String {
        match self {
            Self::Switch(is_on) => is_on.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text.clone(),
            Self::List(items) => items.join(","),
        }
    }
}

impl Options {
    /// Removes any dashes before the names, and sets the flags whose defaults in `kicad-cli` would
    /// surprise a caller.
    pub(super) fn with_defaults(self, usage: &Usage, source: FileKind, format: &str) -> Self {
        let mut options = BTreeMap::new();
        for (name, value) in self.0 {
            options.insert(name.trim_start_matches('-').to_owned(), value);
        }

        let mut defaults = vec![
            ("exclude-dnp", OptionValue::Switch(true)),
            // Older boards name a mesh (`.wrl`) for each of KiCad's own models. This uses the solid
            // (`.step`) that lies beside the mesh.
            ("subst-models", OptionValue::Switch(true)),
        ];
        match format {
            "pos" => defaults.push(("units", OptionValue::Text("mm".into()))),
            "dxf" => defaults.push(("output-units", OptionValue::Text("mm".into()))),
            _ => {}
        }
        if source == FileKind::Board && PLOT_FORMATS.contains(&format) {
            defaults.push(("layers", OptionValue::Text(DEFAULT_PLOT_LAYERS.into())));
            // The `mode-` flags choose between one file and several. The default is one file.
            let has_mode = options.keys().any(|name| name.starts_with("mode-"));
            if !has_mode {
                defaults.push(("mode-single", OptionValue::Switch(true)));
            }
        }

        for (flag, value) in defaults {
            if usage.has_flag(flag) {
                options.entry(flag.into()).or_insert(value);
            }
        }
        Self(options)
    }

    /// Returns whether the flag was given at all.
    pub(super) fn has(&self, flag: &str) -> bool {
        self.0.contains_key(flag)
    }

    /// Returns whether a switch is set to true.
    pub(super) fn is_on(&self, flag: &str) -> bool {
        matches!(self.0.get(flag), Some(OptionValue::Switch(true)))
    }

    /// Returns a flag's value if it is a text or a list. A list is joined by commas.
    pub(super) fn text(&self, flag: &str) -> Option<String> {
        match self.0.get(flag)? {
            value @ (OptionValue::Text(_) | OptionValue::List(_)) => Some(value.to_argument()),
            OptionValue::Switch(_) | OptionValue::Number(_) => None,
        }
    }

    /// Adds the flags to `job`. Fails for one that the command lacks, or that is not offered.
    ///
    /// With a `board`, names of layers are checked too, because `kicad-cli` skips an unknown layer.
    pub(super) fn apply_to(&self, job: &mut Job, board: Option<&Board>) -> Result<()> {
        let usage = job.usage.clone();
        let offered: Vec<_> = usage.flags().filter(is_offered).collect();

        for (name, value) in &self.0 {
            let Some(flag) = offered.iter().find(|flag| flag.name == name) else {
                return Err(unknown_option(name, &offered));
            };
            let is_switch = flag.value_name.is_none();
            if is_switch {
                let OptionValue::Switch(is_on) = value else {
                    return Err(Error::invalid(format!("The option {name} is true or false.")));
                };
                if *is_on {
                    job.enable(name);
                }
                continue;
            }

            let argument = value.to_argument();
            match board {
                Some(board) if name.ends_with("layers") => {
                    job.set(name, board.layer_list(&argument)?);
                }
                _ => job.set(name, argument),
            }
        }
        Ok(())
    }
}

/// Returns whether a caller may set this flag. One that takes a path is not offered, since that
/// path would not go through the daemon's permissions.
fn is_offered(flag: &Flag) -> bool {
    if FORBIDDEN_FLAGS.contains(&flag.name) {
        return false;
    }
    let Some(value_name) = flag.value_name else { return true };

    let value_name = value_name.to_uppercase();
    let takes_path = ["PATH", "FILE", "DIR"].iter().any(|word| value_name.contains(word))
        || flag.name.ends_with("-dir")
        || flag.name.ends_with("-path");
    !takes_path
}

fn unknown_option(name: &str, offered: &[Flag]) -> Error {
    let names: Vec<_> = offered.iter().map(|flag| flag.name).collect();
    Error::new(Code::KICAD_UNSUPPORTED, format!("That export has no option {name:?} here."))
        .with("nearest", nearest(name, names.iter().copied()))
        .with("has", names)
}
