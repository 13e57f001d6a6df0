//! The verbs `kicad_list_libraries` and `kicad_search_library`.

use adom_bridge_sdk::{Cx, Error, OneOrMany, Page, Paging, Patterns, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::spec;
use crate::editors::{DesignArg, design_if_open};
use crate::formats::LibraryKind;
use crate::installation;
use crate::libraries::{Libraries, Library, Scope, SearchHit, search};

/// How many hits are listed unless the caller gives a `limit`.
const DEFAULT_HIT_LIMIT: usize = 20;

/// Declares both verbs.
pub fn verbs() -> Vec<Verb> {
    let list_spec = spec(
        "list_libraries",
        "List the symbol and footprint libraries, a project's and the owner's own first.",
    );
    let search_spec = spec(
        "search_library",
        "Find symbols and footprints by words of their names, descriptions and keywords.",
    )
    .example(r#"{"query":"usb c receptacle","kind":"footprint"}"#);
    vec![Verb::new(list_spec, list_libraries), Verb::new(search_spec, search_library)]
}

#[derive(Deserialize, JsonSchema)]
struct LibraryArgs {
    #[serde(flatten)]
    design: DesignArg,
    /// Only libraries of this kind.
    kind: Option<LibraryKind>,
    /// Only the global libraries, or only the project's.
    scope: Option<Scope>,
    /// Only libraries with these names, which may hold * and ?.
    library: Option<OneOrMany<String>>,
    #[serde(flatten)]
    paging: Paging,
}

impl LibraryArgs {
    async fn matching_libraries(self, cx: &Cx) -> Result<Vec<Library>> {
        // With no design named and none open, there are still the global libraries.
        let design = match self.design.path {
            Some(_) => Some(self.design.resolve(cx).await?),
            None => design_if_open(cx).await,
        };
        let kicad = installation::preferred(cx).await?;
        let mut libraries = Libraries::load(cx, &kicad, design.as_ref()).await?.all;

        let names = Patterns::new(self.library);
        libraries.retain(|library| names.matches(&library.name));
        if let Some(kind) = self.kind {
            libraries.retain(|library| library.kind == kind);
        }
        if let Some(scope) = self.scope {
            libraries.retain(|library| library.scope == scope);
        }
        Ok(libraries)
    }
}

#[derive(Serialize, JsonSchema)]
struct ListResult {
    /// The matching libraries.
    libraries: Vec<Library>,
    #[serde(flatten)]
    page: Page,
}

async fn list_libraries(cx: Cx, args: LibraryArgs) -> Result<ListResult> {
    let paging = args.paging;
    let matching = args.matching_libraries(&cx).await?;
    let (libraries, page) = paging.take(matching);
    Ok(ListResult { libraries, page })
}

#[derive(Deserialize, JsonSchema)]
struct SearchArgs {
    /// Words that must all be found, in any letter case. Leave it out to list a `library`.
    #[serde(default)]
    query: String,
    #[serde(flatten)]
    libraries: LibraryArgs,
}

#[derive(Serialize, JsonSchema)]
struct SearchResult {
    /// The hits, best first, and 20 by default.
    results: Vec<SearchHit>,
    #[serde(flatten)]
    page: Page,
    /// Libraries that were not searched, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unread: Vec<String>,
}

async fn search_library(cx: Cx, args: SearchArgs) -> Result<SearchResult> {
    if args.query.trim().is_empty() && args.libraries.library.is_none() {
        return Err(Error::invalid("Give `query`, or `library`."));
    }
    let mut paging = args.libraries.paging;
    paging.limit = paging.limit.or(Some(DEFAULT_HIT_LIMIT));
    let libraries = args.libraries.matching_libraries(&cx).await?;

    cx.blocking(move |cx| {
        let found = search(&cx.host, &libraries, &args.query);
        let (results, page) = paging.take(found.hits);
        Ok(SearchResult { results, page, unread: found.unread })
    })
    .await
}
