//! The manifest's table of timeouts.

use serde::Deserialize;
use serde_json::Value;

use crate::Fields;

const DEFAULT_SECONDS: f64 = 60.0;
/// The shortest timeout that a bridge's verb may have.
pub const MIN_TIMEOUT_SECONDS: u64 = 1;
/// The longest timeout that a bridge's verb may have, which is one day.
pub const MAX_TIMEOUT_SECONDS: u64 = 86_400;

/// The timeouts of a bridge's verbs, in seconds.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Timeouts {
    default: Option<f64>,
    /// A timeout for each verb that is named. An entry that is not a number is a comment.
    verbs: Fields,
    prefixes: Vec<PrefixTimeout>,
}

/// The timeout of the verbs whose names start with `prefix`.
#[derive(Clone, Debug, Deserialize)]
struct PrefixTimeout {
    prefix: String,
    seconds: f64,
}

impl Timeouts {
    /// Looks for a verb's timeout in `verbs`, then in `prefixes`, and then in `default`.
    ///
    /// The table may use the verb's full `name`, such as `cad_open`, or its `short_name`, `open`.
    pub fn seconds_for(&self, name: &str, short_name: &str) -> u64 {
        let own_entry = self.verbs.get(name).or(self.verbs.get(short_name));
        let own = own_entry.and_then(Value::as_f64);
        let longest_matching_rule = self
            .prefixes
            .iter()
            .filter(|rule| name.starts_with(&rule.prefix) || short_name.starts_with(&rule.prefix))
            .max_by_key(|rule| rule.prefix.len());
        let by_prefix = longest_matching_rule.map(|rule| rule.seconds);

        let seconds = own.or(by_prefix).or(self.default).unwrap_or(DEFAULT_SECONDS);
        let whole_seconds = seconds.ceil() as u64;
        whole_seconds.clamp(MIN_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS)
    }
}
