//! `help`, which explains a verb or a topic, or searches for verbs.
//!
//! A verb's *drive* says whether it disturbs the owner: a `foreground` verb takes the focus or the
//! pointer, and a `background` one does not. A desktop's *extra* verbs are those that this CLI's
//! catalog lacks, such as the verbs of a bridge that the owner installed.

use adom_protocol::args::COMMON;
use adom_protocol::catalog::{Detail, Help, describe_args, unknown_verb};
use adom_protocol::{Drive, Fields, Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::commands::{CommandsArgs, list_commands};
use super::listing::{DesktopListing, DesktopVerb, Listing};
use super::search::search;
use crate::catalog::{Catalog, add_result_fields, optional_fields_of};
use crate::verbs::local_verb::{LocalCall, LocalVerb};

/// A topic with more verbs than this gets only one line for each.
const MAX_VERBS_IN_DETAIL: usize = 8;

pub const HELP: LocalVerb = LocalVerb { names: &["help"], spec, run };

fn spec() -> VerbSpec {
    let summary = "Explain a verb or a topic, or search for verbs: `help pull_file`, \
                   `help shell`, `help copy a file`.";
    let mut spec = VerbSpec::new("system", "help", summary).typed::<Args, VerbOrTopicHelp>();
    add_result_fields(&mut spec, optional_fields_of::<VerbsByDrive<'_>>());
    add_result_fields(&mut spec, optional_fields_of::<SearchResult>());
    spec
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// A verb, a topic, `args`, `background`, or words to search for.
    #[schemars(extend("aliases" = ["verb", "query"]))]
    topic: Option<String>,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
#[allow(dead_code, reason = "only its schema is used")]
struct VerbOrTopicHelp {
    /// For a verb: its name.
    verb: Option<String>,
    /// For a verb: what it does.
    summary: Option<String>,
    /// For a verb: what else to know about it.
    notes: Option<String>,
    /// For a verb: its other names.
    aliases: Option<Vec<String>>,
    /// For a verb: the type and meaning of each argument.
    args: Option<Fields>,
    /// For a verb: the type and meaning of each result field.
    returns: Option<Fields>,
    /// For a verb: the class of permission that it needs.
    permission: Option<String>,
    /// For a verb: background, foreground or n/a, for whether it disturbs the owner.
    drive: Option<String>,
    /// For a verb: how long it may run without a `timeoutSeconds`.
    default_timeout_seconds: Option<u64>,
    /// For a verb: a whole command line.
    example: Option<String>,
    /// For a topic: its verbs.
    commands: Option<Fields>,
    /// For `args`: the arguments that every verb takes.
    common_args: Option<Fields>,
}

#[derive(Serialize, JsonSchema)]
struct VerbsByDrive<'a> {
    /// For `background`: the verbs that do not disturb the owner.
    background: Vec<&'a str>,
    /// For `background`: the verbs that take the owner's mouse, keyboard or focus.
    foreground: Vec<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct SearchResult {
    /// For a search: the summaries of the verbs that match, best first.
    matches: Fields,
}

fn run(call: &LocalCall<'_>) -> Result<Reply> {
    let args: Args = call.args()?;
    let catalog: &Catalog = call.catalog;
    let Some(query) = args.topic else {
        return list_commands(call.request, catalog, &CommandsArgs::default());
    };
    let query = query.trim().to_lowercase();
    let query = resolve_topic_alias(&query);

    if let Some(reply) = explain_from_catalog(query, catalog) {
        return Ok(reply);
    }
    let extra = DesktopListing::fetch_extra_verbs(call.request, catalog, Detail::Full);
    explain_with_desktop(query, catalog, extra.verbs)
}

/// Turns another name for a topic into its real name. Any other query is returned as it is.
fn resolve_topic_alias(query: &str) -> &str {
    match query {
        "pup" => "browser",
        "hd" => "hydrogen",
        "bridge" => "bridges",
        other => other,
    }
}

/// Answers a query that names a verb, a topic or a special page that this CLI knows.
fn explain_from_catalog(query: &str, catalog: &Catalog) -> Option<Reply> {
    if let Some(spec) = catalog.find(query) {
        return Some(Reply::of(Help::of(spec)));
    }

    let in_topic: Vec<_> = catalog.verbs().filter(|spec| spec.topic == query).collect();
    if !in_topic.is_empty() {
        let detail = detail_for_topic(in_topic.len());
        return Some(topic_reply(Listing::of(in_topic, detail)));
    }

    match query {
        "args" => {
            let common_args = describe_args(&COMMON);
            Some(Reply::of(Listing { common_args, ..Listing::default() }))
        }
        "background" | "foreground" | "drive" => Some(Reply::of(VerbsByDrive {
            background: names_with_drive(catalog, Drive::Background),
            foreground: names_with_drive(catalog, Drive::Foreground),
        })),
        _ => None,
    }
}

fn names_with_drive(catalog: &Catalog, drive: Drive) -> Vec<&str> {
    catalog
        .verbs()
        .filter(|spec| spec.drive == drive)
        .map(|spec| spec.name.as_str())
        .collect()
}

/// Answers a query that names one of a desktop's extra verbs or topics, or else searches for it.
fn explain_with_desktop(
    query: &str,
    catalog: &Catalog,
    mut desktop_verbs: Vec<DesktopVerb>,
) -> Result<Reply> {
    if let Some(verb) = desktop_verbs.iter().find(|verb| has_name(&verb.spec, query)) {
        return Ok(Reply::of(&verb.entry));
    }
    if desktop_verbs.iter().any(|verb| verb.spec.topic == query) {
        desktop_verbs.retain(|verb| verb.spec.topic == query);
        return Ok(explain_desktop_topic(desktop_verbs));
    }

    let desktop_specs = desktop_verbs.iter().map(|verb| &verb.spec);
    let known: Vec<_> = catalog.verbs().chain(desktop_specs).collect();
    let matches: Fields = search(query, &known)
        .into_iter()
        .map(|spec| (spec.name.clone(), spec.summary.as_str().into()))
        .collect();
    if matches.is_empty() {
        return Err(unknown_verb(query, known));
    }
    Ok(Reply::of(SearchResult { matches }))
}

/// Says whether a verb has this name or alias, ignoring case: a bridge's verb may have capitals.
fn has_name(spec: &VerbSpec, name: &str) -> bool {
    spec.name.eq_ignore_ascii_case(name)
        || spec.aliases.iter().any(|alias| alias.eq_ignore_ascii_case(name))
}

fn explain_desktop_topic(mut verbs: Vec<DesktopVerb>) -> Reply {
    if detail_for_topic(verbs.len()) == Detail::Summary {
        for verb in &mut verbs {
            verb.entry = verb.spec.summary.as_str().into();
        }
    }
    let mut listing = Listing::default();
    listing.add(verbs);
    topic_reply(listing)
}

fn detail_for_topic(verb_count: usize) -> Detail {
    if verb_count <= MAX_VERBS_IN_DETAIL {
        Detail::Full
    } else {
        Detail::Summary
    }
}

/// Makes the reply for a topic. To keep it short, only `help <verb>` describes result fields.
fn topic_reply(mut listing: Listing) -> Reply {
    listing.remove_result_descriptions();
    Reply::of(listing)
}
