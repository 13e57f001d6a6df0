//! The list of verbs by topic, and asking a desktop for its own such list.

use adom_log::LogError;
use adom_protocol::catalog::{Detail, by_topic, describe_args};
use adom_protocol::{Fields, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::call::call_desktop;
use crate::catalog::{Catalog, fields_added_by_cli};
use crate::request::{Request, one_arg};

/// The result of `commands`, and of a desktop's `list_commands`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// The verbs by topic: each one's summary, or with `full` its whole help.
    pub commands: Fields,
    /// The names of the desktop's bridges, when a desktop answered.
    #[serde(
        rename = "installed_bridges_on_target",
        default,
        skip_serializing_if = "Option::is_none"
    )]
    pub bridges: Option<Vec<String>>,
    /// The arguments that every verb takes. Given with `full`.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub common_args: Fields,
    /// What to do next.
    #[serde(rename = "_hint", default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Listing {
    pub fn of<'a>(specs: impl IntoIterator<Item = &'a VerbSpec>, detail: Detail) -> Self {
        Self { commands: by_topic(specs, detail), ..Self::default() }
    }

    /// Adds verbs that a desktop has listed, each under its topic.
    pub fn add(&mut self, verbs: Vec<DesktopVerb>) {
        for DesktopVerb { spec, entry } in verbs {
            let topic = self
                .commands
                .entry(spec.topic)
                .or_insert_with(|| Fields::new().into());
            topic[spec.name] = entry;
        }
    }

    /// Leaves only the type of each result field, without its description.
    pub fn remove_result_descriptions(&mut self) {
        for topic in self.commands.values_mut() {
            let Some(verbs) = topic.as_object_mut() else { continue };
            for entry in verbs.values_mut() {
                let Some(Value::Object(fields)) = entry.get_mut("returns") else { continue };
                for line in fields.values_mut() {
                    keep_only_type(line);
                }
            }
        }
    }
}

/// Shortens a line of the form `<type>. <description>` to its type.
fn keep_only_type(line: &mut Value) {
    if let Value::String(text) = line
        && let Some(end_of_type) = text.find(". ")
    {
        text.truncate(end_of_type);
    }
}

/// A verb as a desktop describes it.
pub struct DesktopVerb {
    /// This has only the parts that a search reads: names, topic, summary and notes.
    pub spec: VerbSpec,
    /// The verb's entry in the desktop's list.
    pub entry: Value,
}

impl DesktopVerb {
    fn new(topic: &str, name: &str, mut entry: Value) -> Self {
        let summary = entry["summary"].as_str().unwrap_or_default();
        let mut spec = VerbSpec::new(topic, name, summary);
        spec.notes = entry["notes"].as_str().map(str::to_owned);
        // A verb without aliases has no such field.
        spec.aliases = Vec::deserialize(&entry["aliases"]).unwrap_or_default();

        // The desktop does not know of the fields that the CLI adds to its replies.
        if let Some(Value::Object(result_fields)) = entry.get_mut("returns") {
            for (field, line) in describe_args(&fields_added_by_cli(name)) {
                result_fields.entry(field).or_insert(line);
            }
        }
        Self { spec, entry }
    }
}

/// What a desktop says that it has.
#[derive(Default)]
pub struct DesktopListing {
    pub verbs: Vec<DesktopVerb>,
    pub bridges: Option<Vec<String>>,
}

impl DesktopListing {
    /// Asks the desktop that `request` is for.
    pub fn fetch(request: &Request, catalog: &Catalog, detail: Detail) -> Result<Self> {
        let args = one_arg("full", detail == Detail::Full);
        let reply = call_desktop(&request.for_verb("list_commands", args))?;
        let Listing { commands, bridges, .. } = reply.into_result()?;

        let mut verbs = Vec::new();
        for (topic, entries) in commands {
            let Value::Object(entries) = entries else { continue };
            for (name, entry) in entries {
                // Some verbs exist both here and on the desktop. The desktop's entry is then
                // skipped, because the local description covers the whole verb.
                if !catalog.is_local(&name) {
                    verbs.push(DesktopVerb::new(&topic, &name, entry));
                }
            }
        }
        Ok(Self { verbs, bridges })
    }

    /// Asks the desktop for the verbs that the catalog lacks. The list is empty if asking fails, as
    /// it does when no desktop is connected, or several are and none was chosen.
    pub fn fetch_extra_verbs(request: &Request, catalog: &Catalog, detail: Detail) -> Self {
        let fetched = Self::fetch(request, catalog, detail);
        let mut listing = fetched.or_debug("no desktop lists its verbs").unwrap_or_default();
        listing.verbs.retain(|verb| catalog.find(&verb.spec.name).is_none());
        listing
    }
}

#[cfg(test)]
mod tests {
    use adom_protocol::args::Nothing;
    use serde_json::json;

    use super::*;

    #[derive(Serialize, JsonSchema)]
    struct Counted {
        /// How many there are. It is never negative.
        count: u32,
    }

    fn spec() -> VerbSpec {
        VerbSpec::new("maths", "count", "Count them.").typed::<Nothing, Counted>()
    }

    #[test]
    fn a_summary_says_nothing_of_a_verbs_result() {
        let listing = Listing::of([&spec()], Detail::Summary);

        assert_eq!(json!(listing.commands), json!({ "maths": { "count": "Count them." } }));
    }

    #[test]
    fn removing_the_descriptions_of_a_result_leaves_its_types() {
        let mut listing = Listing::of([&spec()], Detail::Full);
        assert!(json!(listing).to_string().contains("How many there are."));

        listing.remove_result_descriptions();

        assert_eq!(listing.commands["maths"]["count"]["returns"], json!({ "count": "integer" }));
    }
}
