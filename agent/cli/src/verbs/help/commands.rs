//! `commands`, which lists every verb by topic.

use adom_protocol::args::COMMON;
use adom_protocol::catalog::{Detail, describe_args};
use adom_protocol::{Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::listing::{DesktopListing, Listing};
use crate::catalog::{Catalog, add_result_fields, optional_fields_of};
use crate::request::Request;
use crate::verbs::local_verb::{LocalCall, LocalVerb};

const SUMMARY_HINT: &str = "`help <verb>` gives its arguments. A call that needs approval needs a \
    \"reason\"; `help args` has the other common ones.";

pub const COMMANDS: LocalVerb = LocalVerb { names: &["commands", "list_commands"], spec, run };

fn spec() -> VerbSpec {
    let mut spec = VerbSpec::new("system", "commands", "List every verb by topic, one line each.")
        .typed::<CommandsArgs, Listing>()
        .alias("list_commands")
        .notes(
            "A desktop that is connected adds its bridges' verbs. With --target, its own \
             descriptions are used throughout.",
        );
    add_result_fields(&mut spec, optional_fields_of::<Declarations<'_>>());
    spec
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct CommandsArgs {
    /// Give each verb's arguments, result and example too.
    #[serde(default)]
    #[schemars(extend("aliases" = ["verbose"]))]
    full: bool,
    /// Ask no desktop.
    #[serde(default)]
    offline: bool,
    /// Give only each verb's declaration, with its JSON Schemas, for tools. Asks no desktop.
    #[serde(default)]
    declarations: bool,
}

#[derive(Serialize, JsonSchema)]
struct Declarations<'a> {
    /// With `declarations`: every verb that this CLI knows of.
    #[schemars(with = "Vec<adom_protocol::Fields>")]
    declarations: Vec<&'a VerbSpec>,
}

fn run(call: &LocalCall<'_>) -> Result<Reply> {
    let args: CommandsArgs = call.args()?;
    if args.declarations {
        let declarations = call.catalog.verbs().collect();
        return Ok(Reply::of(Declarations { declarations }));
    }
    list_commands(call.request, call.catalog, &args)
}

pub fn list_commands(request: &Request, catalog: &Catalog, args: &CommandsArgs) -> Result<Reply> {
    let detail = if args.full { Detail::Full } else { Detail::Summary };

    let mut listing;
    let from_desktop;
    if args.offline || request.is_broadcast() {
        listing = Listing::of(catalog.verbs(), detail);
        from_desktop = DesktopListing::default();
    } else if request.target.is_some() {
        // The chosen desktop describes all of its own verbs, so the catalog's are left out.
        listing = Listing::of(catalog.local_verbs(), detail);
        from_desktop = DesktopListing::fetch(request, catalog, detail)?;
    } else {
        listing = Listing::of(catalog.verbs(), detail);
        from_desktop = DesktopListing::fetch_extra_verbs(request, catalog, detail);
    }
    listing.add(from_desktop.verbs);
    listing.bridges = from_desktop.bridges;

    match detail {
        Detail::Full => listing.common_args = describe_args(&COMMON),
        Detail::Summary => listing.hint = Some(SUMMARY_HINT.into()),
    }
    Ok(Reply::of(listing))
}
