//! Finding verbs. No desktop is needed, but one that is at hand adds the verbs of its bridges.

use std::collections::BTreeMap;

use adom_protocol::args::{COMMON, Nothing};
use adom_protocol::catalog::{Help, by_topic, describe_args, unknown_verb};
use adom_protocol::{Drive, Fields, Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Local, typed};
use crate::catalog::{self, ALL};
use crate::client;
use crate::invocation::Request;

const MAX_MATCHES: usize = 8;
/// Other names for topics, and the topics that they stand for.
const TOPIC_ALIASES: [(&str, &str); 3] =
    [("pup", "browser"), ("hd", "hydrogen"), ("bridge", "bridges")];

pub(super) const COMMANDS: Local = Local {
    names: &["commands", "list_commands"],
    spec: || {
        VerbSpec::new("system", "commands", "List every verb by topic, one line each.")
            .typed::<Listing, Commands>()
            .alias("list_commands")
            .notes("A desktop that is connected adds its bridges' verbs. With --target, its own descriptions are used throughout.")
    },
    run: |request, spec| typed(request, spec, commands),
};

pub(super) const HELP: Local = Local {
    names: &["help"],
    spec: || {
        VerbSpec::new("system", "help", "Explain a verb or a topic, or search for verbs: `help pull_file`, `help shell`, `help copy a file`.")
            .typed::<Query, Nothing>()
    },
    run: |request, spec| {
        spec.parse(request.call.args.clone())
            .and_then(|query| help(request, query))
            .unwrap_or_else(Reply::from)
    },
};

pub(super) const TIMEOUTS: Local = Local {
    names: &["timeouts"],
    spec: || {
        VerbSpec::new("system", "timeouts", "List each verb's default timeout.")
            .typed::<Nothing, Timeouts>()
    },
    run: |request, spec| typed(request, spec, timeouts),
};

#[derive(Deserialize, JsonSchema)]
struct Listing {
    /// Give each verb's arguments, result and example too.
    #[serde(default)]
    #[schemars(extend("aliases" = ["verbose"]))]
    full: bool,
    /// Ask no desktop.
    #[serde(default)]
    offline: bool,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Commands {
    /// Verbs by topic.
    commands: Fields,
    /// The names of the desktop's bridges, when a desktop answered.
    #[serde(
        rename = "installed_bridges_on_target",
        default,
        skip_serializing_if = "Option::is_none"
    )]
    bridges: Option<Vec<String>>,
    /// What every verb takes. Given with `full`.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    common_args: Fields,
    #[serde(rename = "_hint", default, skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

/// A verb as a desktop describes it.
struct Listed {
    /// Only what a search reads.
    spec: VerbSpec,
    entry: Value,
}

/// What a desktop says that it has.
#[derive(Default)]
struct Offer {
    verbs: Vec<Listed>,
    bridges: Option<Vec<String>>,
}

fn listed_by_desktop(request: &Request, full: bool) -> Result<Offer> {
    let asking =
        request.asking("list_commands", Fields::from_iter([("full".to_owned(), full.into())]));
    let desktop: Commands = client::call_desktop(&asking)?.into_result()?;
    let mut listed = Vec::new();
    for (topic, verbs) in &desktop.commands {
        // Where the CLI does part of a verb's work, its description is the whole one.
        for (name, entry) in verbs
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| !super::is_local(name))
        {
            let spec = VerbSpec {
                notes: entry["notes"].as_str().map(str::to_owned),
                aliases: Vec::deserialize(&entry["aliases"]).unwrap_or_default(),
                ..VerbSpec::new(topic, name, entry["summary"].as_str().unwrap_or_default())
            };
            listed.push(Listed { spec, entry: entry.clone() });
        }
    }
    Ok(Offer { verbs: listed, bridges: desktop.bridges })
}

/// The verbs that the catalog lacks. There are none when no one desktop answers.
fn only_on_desktop(request: &Request, full: bool) -> Offer {
    let mut offer = listed_by_desktop(request, full).unwrap_or_default();
    offer.verbs.retain(|verb| catalog::find(&verb.spec.name).is_none());
    offer
}

fn with_listed(mut topics: Fields, listed: impl IntoIterator<Item = Listed>) -> Fields {
    for Listed { spec, entry } in listed {
        topics.entry(spec.topic).or_insert_with(|| Fields::new().into())[spec.name] = entry;
    }
    topics
}

fn commands(request: &Request, Listing { full, offline }: Listing) -> Result<Commands> {
    let (ours, offer) = if offline || request.is_broadcast() {
        (by_topic(&*ALL, full), Offer::default())
    } else if request.target.is_some() {
        let local = ALL.iter().filter(|spec| super::is_local(&spec.name));
        (by_topic(local, full), listed_by_desktop(request, full)?)
    } else {
        (by_topic(&*ALL, full), only_on_desktop(request, full))
    };
    let listing = Commands {
        commands: with_listed(ours, offer.verbs),
        bridges: offer.bridges,
        ..Commands::default()
    };
    if full {
        return Ok(Commands { common_args: describe_args(&COMMON), ..listing });
    }
    let hint = "`help <verb>` gives its arguments. A call that needs approval needs a \"reason\"; `help args` has the other common ones.";
    Ok(Commands { hint: Some(hint.into()), ..listing })
}

#[derive(Deserialize, JsonSchema)]
struct Query {
    /// A verb, a topic, `args`, `background`, or words to search for.
    #[schemars(extend("aliases" = ["verb", "query"]))]
    topic: Option<String>,
}

/// A larger topic gets one line for each.
const MOST_VERBS_IN_FULL: usize = 8;

fn help(request: &Request, query: Query) -> Result<Reply> {
    let Some(topic) = query.topic.map(|topic| topic.trim().to_lowercase()) else {
        return commands(request, Listing { full: false, offline: false }).map(Reply::of);
    };
    let topic = match TOPIC_ALIASES.iter().find(|(alias, _)| *alias == topic) {
        Some((_, meant)) => (*meant).to_owned(),
        None => topic,
    };
    let listing = |commands| Reply::of(Commands { commands, ..Commands::default() });
    let in_topic: Vec<_> = ALL.iter().filter(|spec| spec.topic == topic).collect();
    if let Some(spec) = catalog::find(&topic) {
        return Ok(Reply::of(Help::of(spec)));
    } else if !in_topic.is_empty() {
        let is_small = in_topic.len() <= MOST_VERBS_IN_FULL;
        return Ok(listing(by_topic(in_topic, is_small)));
    } else if topic == "args" {
        return Ok(Reply::of(Commands {
            common_args: describe_args(&COMMON),
            ..Commands::default()
        }));
    } else if ["background", "foreground", "drive"].contains(&topic.as_str()) {
        let driven = |drive| {
            ALL.iter()
                .filter(|spec| spec.drive == drive)
                .map(|spec| spec.name.as_str())
                .collect::<Vec<_>>()
        };
        return Ok(Reply::of(BTreeMap::from([
            ("background", driven(Drive::Background)),
            ("foreground", driven(Drive::Foreground)),
        ])));
    }
    let mut listed = only_on_desktop(request, true).verbs;
    let is_meant = |spec: &VerbSpec| {
        spec.aliases
            .iter()
            .chain([&spec.name])
            .any(|name| name.eq_ignore_ascii_case(&topic))
    };
    if let Some(verb) = listed.iter().find(|verb| is_meant(&verb.spec)) {
        return Ok(Reply::of(&verb.entry));
    } else if listed.iter().any(|verb| verb.spec.topic == topic) {
        listed.retain(|verb| verb.spec.topic == topic);
        if listed.len() > MOST_VERBS_IN_FULL {
            listed
                .iter_mut()
                .for_each(|verb| verb.entry = verb.spec.summary.as_str().into());
        }
        return Ok(listing(with_listed(Fields::new(), listed)));
    }
    let known: Vec<_> = ALL.iter().chain(listed.iter().map(|verb| &verb.spec)).collect();
    let matches: Fields = search(&topic, &known)
        .into_iter()
        .map(|spec| (spec.name.clone(), spec.summary.as_str().into()))
        .collect();
    if matches.is_empty() {
        Err(unknown_verb(&topic, known))
    } else {
        Ok(Reply::of(BTreeMap::from([("matches", matches)])))
    }
}

/// Best first. A word counts most in a name, and less the more verbs it is found in.
fn search<'a>(words: &str, known: &[&'a VerbSpec]) -> Vec<&'a VerbSpec> {
    let weight = |spec: &VerbSpec, word: &str| {
        let places = [
            (4.0, &spec.name),
            (2.0, &spec.summary),
            (2.0, &spec.topic),
            (1.0, &spec.notes.clone().unwrap_or_default()),
        ];
        places
            .iter()
            .filter(|(_, text)| text.to_lowercase().contains(word))
            .map(|(weight, _)| weight)
            .sum::<f64>()
    };
    let words: Vec<_> = words
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 2)
        .map(|word| word.trim_end_matches('s'))
        .take(20)
        .collect();
    let spread: Vec<_> = words
        .iter()
        .map(|word| known.iter().filter(|spec| weight(spec, word) > 0.0).count().max(1) as f64)
        .collect();
    let score = |spec| {
        words
            .iter()
            .zip(&spread)
            .map(|(word, spread)| weight(spec, word) / spread)
            .sum::<f64>()
    };
    let mut scored: Vec<_> = known
        .iter()
        .map(|spec| (score(spec), *spec))
        .filter(|(score, _)| *score > 0.0)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(MAX_MATCHES).map(|(_, spec)| spec).collect()
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Timeouts {
    default_seconds: u64,
    /// Those that differ. A transfer's counts only time without progress.
    verbs: BTreeMap<&'static str, u64>,
    /// What to call when a reply says stillRunning.
    status_verb: &'static str,
}

fn timeouts(_: &Request, _: Nothing) -> Result<Timeouts> {
    let default_seconds = VerbSpec::DEFAULT_TIMEOUT_SECONDS;
    let differing = ALL.iter().filter(|spec| spec.timeout_seconds != default_seconds);
    Ok(Timeouts {
        default_seconds,
        verbs: differing
            .map(|spec| (spec.name.as_str(), spec.timeout_seconds))
            .collect(),
        status_verb: "get_deferred_result",
    })
}
