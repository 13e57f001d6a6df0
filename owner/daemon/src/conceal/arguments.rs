//! Finding the secrets among a call's arguments, including those of a batch's steps.
//!
//! This works on the arguments as they arrive, because a call that is refused is journalled too.

use std::cmp::Reverse;

use adom_protocol::args::{COMMON, Secrecy};
use adom_protocol::secret::MASK;
use adom_protocol::{Fields, VerbSpec};
use serde_json::Value;

use super::keys;
use super::urls::{self, Reader};

/// A shorter text is not looked for in sentences, where it would match parts of ordinary words.
const MIN_SOUGHT_BYTES: usize = 4;
const MAX_SOUGHT_TEXTS: usize = 200;

/// A function that returns the declaration of a verb, given its name or an alias.
type FindVerb<'a> = &'a dyn Fn(&str) -> Option<VerbSpec>;

/// The secrets of one call.
#[derive(Default)]
pub struct CallSecrets {
    /// The call's arguments, with the secrets masked.
    pub masked_args: Fields,
    /// Whether the verb's own arguments have a secret that masking addresses would not remove.
    pub has_secret_argument: bool,
    /// The fields of the call's result, or of its steps' results, that the journal must not keep.
    pub secret_results: Vec<String>,
    /// The texts that were masked, longest first.
    texts: Vec<String>,
}

impl CallSecrets {
    /// Finds the secrets in the arguments of a call. `find_verb` is for the steps of a batch.
    pub fn find(spec: &VerbSpec, args: &Fields, find_verb: FindVerb<'_>) -> Self {
        let mut search = Search { find_verb, texts: Vec::new(), secret_results: Vec::new() };
        search.note_results(spec);
        let mut masked_args = args.clone();
        let has_secret_argument = search.mask_arguments(spec, &mut masked_args);
        for value in masked_args.values_mut() {
            urls::conceal_within(value, Reader::Journal);
        }

        let Search { mut texts, secret_results, .. } = search;
        texts.sort_by_key(|text| Reverse(text.len()));
        Self { masked_args, has_secret_argument, secret_results, texts }
    }

    /// Masks the call's secrets in a sentence that may repeat them, such as its reason or an error.
    pub fn conceal_in(&self, sentence: &str, reader: Reader) -> String {
        let mut masked = sentence.to_owned();
        for text in &self.texts {
            masked = masked.replace(text, MASK);
        }
        urls::conceal(&masked, reader)
    }
}

struct Search<'a> {
    find_verb: FindVerb<'a>,
    texts: Vec<String>,
    secret_results: Vec<String>,
}

impl Search<'_> {
    /// Masks the secrets in a verb's arguments, and says whether it found any outside of steps.
    fn mask_arguments(&mut self, spec: &VerbSpec, args: &mut Fields) -> bool {
        let mut has_secret = false;
        for (name, value) in args {
            let param = spec.args.iter().find(|param| param.is_called(name));
            let is_common = COMMON.iter().any(|param| param.is_called(name));
            let masked = match param {
                Some(param) if spec.name == "batch" && param.name == "calls" => {
                    self.mask_steps(value);
                    None
                }
                Some(param) if param.name == "url" => self.masked_address(value),
                Some(param) => self.masked_value(param.secrecy(), value),
                None if is_common => None,
                None if spec.takes_any_args => self.masked_value(secrecy_by_name(name), value),
                // The verb has no such argument, so this may be a secret under a misspelt name.
                None => Some(MASK.into()),
            };
            if let Some(masked) = masked
                && masked != *value
            {
                *value = masked;
                has_secret = true;
            }
        }
        has_secret
    }

    fn masked_value(&mut self, secrecy: Option<Secrecy>, value: &Value) -> Option<Value> {
        match secrecy? {
            Secrecy::Value => {
                self.remember(value.as_str().unwrap_or_default());
                Some(MASK.into())
            }
            Secrecy::Keys => {
                let words = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                for word in words.iter().filter(|word| keys::conceal(word) == MASK) {
                    self.remember(word.as_str().unwrap_or_default());
                }
                Some(keys::conceal(value))
            }
        }
    }

    fn masked_address(&mut self, value: &Value) -> Option<Value> {
        let address = value.as_str()?;
        let password = urls::password_as_typed(address)?;
        let with_delimiters = format!(":{password}@");
        self.remember(password);
        Some(address.replacen(&with_delimiters, &format!(":{MASK}@"), 1).into())
    }

    fn mask_steps(&mut self, steps: &mut Value) {
        let Value::Array(steps) = steps else {
            *steps = MASK.into();
            return;
        };
        for step in steps {
            match step {
                Value::Object(step) => self.mask_step(step),
                _ => *step = MASK.into(),
            }
        }
    }

    /// Masks the secrets of one step. If its verb is unknown, any of its arguments may be one.
    fn mask_step(&mut self, step: &mut Fields) {
        let verb_name = step.get("verb").or(step.get("command")).and_then(Value::as_str);
        let spec = (self.find_verb)(verb_name.unwrap_or_default());
        if let Some(spec) = &spec {
            self.note_results(spec);
        }
        for (name, value) in step {
            match (name.as_str(), &spec, value) {
                ("verb" | "command", _, _) => {}
                ("args", Some(spec), Value::Object(args)) => {
                    self.mask_arguments(spec, args);
                    // The step's own record keeps its reason, with the secrets masked.
                    args.shift_remove("reason");
                }
                (_, _, value) => *value = MASK.into(),
            }
        }
    }

    fn note_results(&mut self, spec: &VerbSpec) {
        for result in spec.returns.iter().filter(|result| result.secrecy().is_some()) {
            self.secret_results.push(result.name.clone());
        }
    }

    fn remember(&mut self, text: &str) {
        // A line feed at the end only presses Return.
        let text = text.trim();
        if text.len() >= MIN_SOUGHT_BYTES && self.texts.len() < MAX_SOUGHT_TEXTS {
            self.texts.push(text.to_owned());
        }
    }
}

/// Judges an argument of a bridge's verb that declares none, for which there is only the name.
fn secrecy_by_name(name: &str) -> Option<Secrecy> {
    let name = name.to_ascii_lowercase();
    if name == "key" || name == "keys" {
        return Some(Secrecy::Keys);
    }
    let is_secret = urls::names_password(&name) || urls::names_token(&name);
    if is_secret { Some(Secrecy::Value) } else { None }
}
