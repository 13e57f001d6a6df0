//! `bridge.json`, and the release manifest that points to a bridge's archive. Unknown keys are passed over.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Version;
use crate::json::{self, Fault};
use crate::text::clipped;
use crate::{Class, Code, Error, Fields, Result, VerbSpec};

const DEFAULT_TIMEOUT_SECONDS: f64 = 60.0;
const MAX_VERBS: usize = 1000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub name: String,
    #[serde(default)]
    pub version: Version,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub spawn: Spawn,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health_endpoint: Option<String>,
    #[serde(default)]
    pub verb_prefixes: Vec<String>,
    #[serde(default)]
    pub verbs: Vec<String>,
    /// Each is the parts of a [`VerbSpec`] that differ from an undeclared verb's.
    #[serde(default)]
    pub declarations: Vec<Fields>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status_verb: Option<String>,
    #[serde(default, skip_serializing)]
    pub timeouts: Timeouts,
    #[serde(default, skip_serializing)]
    pub platforms: BTreeMap<String, Platform>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub languages: Vec<String>,
    #[serde(default)]
    pub detect: Detect,
}

/// The application that a bridge is for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Detect {
    pub host_app: String,
    /// By OS, globs of which one matches where it is installed. They may start with `~` or hold `%VARIABLES%`.
    pub paths: Fields,
    /// Its windows' `app` in a window list. `app:<bridge>` covers the bridge's input to those.
    pub windows: Vec<String>,
}

impl Detect {
    pub fn owns_window(&self, app: &str) -> bool {
        let app = app.to_lowercase();
        self.windows
            .iter()
            .any(|own| own.to_lowercase() == app.trim_end_matches(".exe"))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spawn {
    pub kind: Kind,
    pub entrypoint: String,
    /// 0 lets the daemon choose.
    #[serde(default)]
    pub port: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health_endpoint: Option<String>,
    #[serde(default)]
    pub persistent: bool,
    /// It drops a call whose connection closes, and ends when its input does.
    #[serde(default)]
    pub cooperative: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Exe,
    Python,
    Node,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Timeouts {
    default: Option<f64>,
    verbs: Fields,
    prefixes: Vec<PrefixTimeout>,
}

#[derive(Clone, Debug, Deserialize)]
struct PrefixTimeout {
    prefix: String,
    seconds: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum Platform {
    Described { supported: bool, reason: Option<String> },
    Other(Value),
}

fn invalid(message: impl std::fmt::Display) -> Error {
    Error::new(
        Code::INVALID_MANIFEST,
        format!("bridge.json: {}.", clipped(&message.to_string(), 300)),
    )
}

fn not_a_name(word: &str) -> String {
    format!("{word:?} is not a verb's name")
}

fn is_word(text: &str, others: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self> {
        let mut this: Self = json::parse(text).map_err(invalid)?;
        let invalid_at = |key: &str, cause: &str| invalid(Fault::at(text, key, cause));
        this.name.make_ascii_lowercase();
        if !is_word(&this.name, "-_") {
            return Err(invalid_at("name", "it is 1 to 64 letters, digits, dashes or underscores"));
        }
        for (index, prefix) in this.verb_prefixes.iter().enumerate() {
            if !is_word(prefix, "_-") || prefix.len() < 2 || !prefix.ends_with('_') {
                let cause =
                    format!("the prefix {prefix:?} is not a word that ends in an underscore");
                return Err(invalid_at(&format!("verbPrefixes[{index}]"), &cause));
            }
        }
        if this.verbs.len() + this.declarations.len() + this.verb_prefixes.len() > MAX_VERBS {
            return Err(invalid(format!("a bridge has at most {MAX_VERBS} verbs")));
        }
        for (index, given) in this.declarations.iter().enumerate() {
            this.declared(given).map_err(|(key, cause)| {
                invalid_at(&format!("declarations[{index}].{key}"), &cause)
            })?;
        }
        if let Some(index) = this.verbs.iter().position(|name| !is_word(name, "_-")) {
            return Err(invalid_at(&format!("verbs[{index}]"), &not_a_name(&this.verbs[index])));
        }
        if this.specs()?.is_empty() && this.verb_prefixes.is_empty() {
            return Err(invalid("it has neither `verbPrefixes` nor `verbs`"));
        }
        Ok(this)
    }

    pub fn health_path(&self) -> String {
        let given = self.spawn.health_endpoint.as_ref().or(self.health_endpoint.as_ref());
        format!("/{}", given.map_or("health", |path| path.trim_start_matches('/')))
    }

    /// Why it does not run on this system, if it says so.
    pub fn unsupported(&self) -> Option<&str> {
        match self.platforms.get(std::env::consts::OS)? {
            Platform::Described { supported: false, reason } => {
                Some(reason.as_deref().unwrap_or("its manifest says so"))
            }
            _ => None,
        }
    }

    pub fn claims(&self, verb: &str) -> bool {
        is_word(verb, "_-") && self.verb_prefixes.iter().any(|prefix| verb.starts_with(prefix))
    }

    /// The verbs that it lists or declares.
    pub fn specs(&self) -> Result<Vec<VerbSpec>> {
        let mut specs = Vec::new();
        for given in &self.declarations {
            specs.push(
                self.declared(given)
                    .map_err(|(key, cause)| invalid(format!("`{key}`: {cause}")))?,
            );
        }
        for name in &self.verbs {
            if !specs.iter().any(|spec| spec.answers_to(name)) {
                specs.push(self.undeclared(name));
            }
        }
        Ok(specs)
    }

    pub fn undeclared(&self, verb: &str) -> VerbSpec {
        let summary = format!("A verb of the {} bridge, whose skill explains it.", self.name);
        let spec = VerbSpec::new(&self.name, verb, &summary)
            .class(Class::App(self.name.clone()))
            .changes();
        VerbSpec { takes_any_args: true, ..spec.timeout(self.timeout_seconds(verb)) }
    }

    /// A failure gives the key within the declaration, and what is wrong with it.
    fn declared(&self, given: &Fields) -> Result<VerbSpec, (String, String)> {
        let Some(name) = given.get("name").and_then(Value::as_str) else {
            return Err(("name".into(), "a declaration has no `name`".into()));
        };
        let mut spec =
            serde_json::json!(VerbSpec { takes_any_args: false, ..self.undeclared(name) });
        for (key, value) in given {
            spec[key] = value.clone();
        }
        let spec: VerbSpec = serde_path_to_error::deserialize(spec)
            .map_err(|error| (error.path().to_string(), format!("in {name}, {}", error.inner())))?;
        if !is_word(name, "_-") {
            return Err(("name".into(), not_a_name(name)));
        }
        if let Some(alias) = spec.aliases.iter().find(|alias| !is_word(alias, "_-")) {
            return Err(("aliases".into(), not_a_name(alias)));
        }
        Ok(VerbSpec {
            topic: self.name.clone(),
            timeout_seconds: spec.timeout_seconds.clamp(1, 86_400),
            ..spec
        })
    }

    /// The table's names are written with the bridge's prefix or without.
    fn timeout_seconds(&self, verb: &str) -> u64 {
        let bare = self
            .verb_prefixes
            .iter()
            .find_map(|prefix| verb.strip_prefix(prefix))
            .unwrap_or(verb);
        let Timeouts { default, verbs, prefixes } = &self.timeouts;
        let by_prefix = prefixes
            .iter()
            .filter(|rule| bare.starts_with(&rule.prefix) || verb.starts_with(&rule.prefix))
            .max_by_key(|rule| rule.prefix.len());
        let own = verbs.get(verb).or(verbs.get(bare)).and_then(Value::as_f64);
        own.or(by_prefix.map(|rule| rule.seconds))
            .or(*default)
            .unwrap_or(DEFAULT_TIMEOUT_SECONDS)
            .clamp(1.0, 86_400.0)
            .ceil() as u64
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn sample() -> Value {
        json!({
            "name": "Cad", "version": "1.2", "hero": "x.png",
            "spawn": { "kind": "python", "entrypoint": "server.py", "healthEndpoint": "/status", "_hint": "" },
            "verbPrefixes": ["cad_"], "verbs": ["cad_open", "cad_export_step", "cad_open", "cad_look"],
            "declarations": [{ "name": "cad_look", "class": "observe", "changes": false }],
            "timeouts": { "default": 20, "verbs": { "open": 90, "_note": "" }, "prefixes": [{ "prefix": "export_", "seconds": 300 }] },
            "platforms": { "_hint": "", std::env::consts::OS: { "supported": false, "reason": "no" } },
        })
    }

    #[test]
    fn verbs_get_their_class_and_timeout_once_each() {
        let manifest = Manifest::parse(&sample().to_string()).unwrap();
        let specs: Vec<_> = manifest
            .specs()
            .unwrap()
            .iter()
            .map(|spec| format!("{} {} {}", spec.name, spec.class, spec.timeout_seconds))
            .collect();
        assert_eq!(
            specs,
            ["cad_look observe 20", "cad_open app:cad 90", "cad_export_step app:cad 300"]
        );
        assert_eq!(
            (manifest.health_path().as_str(), manifest.unsupported()),
            ("/status", Some("no"))
        );
    }

    #[test]
    fn a_fault_names_its_key_and_line() {
        for (pointer, key) in [
            ("/name", "name"),
            ("/spawn/kind", "spawn.kind"),
            ("/verbPrefixes/0", "verbPrefixes[0]"),
            ("/verbs/1", "verbs[1]"),
            ("/declarations/0/class", "declarations[0].class"),
        ] {
            let mut changed = sample();
            *changed.pointer_mut(pointer).unwrap() = "no good".into();
            let text = format!("{changed:#}");
            let line = text.lines().position(|line| line.contains("no good")).unwrap() + 1;
            let message = Manifest::parse(&text).unwrap_err().message;
            assert!(message.contains(&format!("line {line}, `{key}`")), "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn whatever_is_accepted_has_names_that_are_safe_in_a_path(
            pointer in prop::sample::select(&["/name", "/version", "/verbPrefixes/0", "/verbs/0", "/declarations/0/name", "/declarations/0/class", "/timeouts/default", "/spawn"][..]),
            value in prop_oneof!["[a-zA-Z./_\\\\é -]{0,6}".prop_map(Value::from), any::<f64>().prop_map(Value::from), Just(json!([]))],
        ) {
            let mut changed = sample();
            *changed.pointer_mut(pointer).unwrap() = value;
            if let Ok(manifest) = Manifest::parse(&changed.to_string()) {
                for spec in manifest.specs().unwrap() {
                    prop_assert!(!(spec.topic + &spec.name).contains(['/', '\\', '.', ' ']));
                    prop_assert!((1..=86_400).contains(&spec.timeout_seconds));
                }
            }
        }
    }
}
