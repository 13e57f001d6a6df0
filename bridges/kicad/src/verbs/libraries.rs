//! Listing and searching libraries.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Cx, Error, OneOrMany, Page, Paging, Patterns, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec;
use crate::design::Which;
use crate::installed;
use crate::libraries::{Holds, Libraries, Library, Scope, contents};

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            spec(
                "list_libraries",
                "List the symbol and footprint libraries, a project's and the owner's own first.",
            ),
            list,
        ),
        Verb::new(
            spec(
                "search_library",
                "Find symbols and footprints by words of their names, descriptions and keywords.",
            )
            .example(r#"{"query":"usb c receptacle","kind":"footprint"}"#),
            search,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Filters {
    #[serde(flatten)]
    which: Which,
    kind: Option<Holds>,
    scope: Option<Scope>,
    /// Names, which may hold * and ?.
    library: Option<OneOrMany<String>>,
    #[serde(flatten)]
    paging: Paging,
}

impl Filters {
    async fn libraries(self, cx: &Cx) -> Result<Vec<Library>> {
        let design = self
            .which
            .find(cx)
            .await
            .map(Some)
            .or_else(|why| if self.which.path.is_some() { Err(why) } else { Ok(None) })?;
        let (Libraries(mut all), names) = (
            Libraries::load(cx, &installed::best(cx).await?, design.as_ref()).await?,
            Patterns::new(self.library),
        );
        all.retain(|each| {
            names.matches(&each.name)
                && self.kind.is_none_or(|kind| kind == each.kind)
                && self.scope.is_none_or(|scope| scope == each.scope)
        });
        Ok(all)
    }
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    libraries: Vec<Library>,
    #[serde(flatten)]
    page: Page,
}

async fn list(cx: Cx, filters: Filters) -> Result<Listed> {
    let (libraries, page) = filters.paging.take(filters.libraries(&cx).await?);
    Ok(Listed { libraries, page })
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// Every word must be found, in any letter case. Leave it out to list a `library`.
    #[serde(default)]
    query: String,
    #[serde(flatten)]
    filters: Filters,
}

#[derive(Serialize, JsonSchema)]
struct Hit {
    /// Library:Name.
    id: String,
    kind: Holds,
    #[serde(skip_serializing_if = "String::is_empty")]
    description: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    footprint: String,
}

#[derive(Serialize, JsonSchema)]
struct Found {
    /// Best first, and 20 by default.
    results: Vec<Hit>,
    #[serde(flatten)]
    page: Page,
    /// Libraries that were not searched, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unread: Vec<String>,
}

async fn search(cx: Cx, Search { query, filters }: Search) -> Result<Found> {
    if query.trim().is_empty() && filters.library.is_none() {
        return Err(Error::invalid("Give `query`, or `library`."));
    }
    let (paging, libraries) = (
        Paging { limit: filters.paging.limit.or(Some(20)), ..filters.paging },
        filters.libraries(&cx).await?,
    );
    cx.blocking(move |cx| {
        let (query, mut hits, mut unread) = (query.trim().to_lowercase(), Vec::new(), Vec::new());
        let words: Vec<_> = query.split_whitespace().collect();
        for library in &libraries {
            let entries = contents::of(&cx.host, library);
            let problem = library
                .problem
                .clone()
                .or(entries.as_ref().err().map(|why| why.message.clone()));
            unread.extend(
                problem
                    .filter(|_| unread.len() < 10)
                    .map(|why| format!("{}: {why}", library.name)),
            );
            for entry in entries.unwrap_or_default().iter() {
                let (id, name) =
                    (format!("{}:{}", library.name, entry.name), entry.name.to_lowercase());
                let all = format!("{id} {} {}", entry.description, entry.keywords).to_lowercase();
                if words.iter().all(|word| all.contains(word)) {
                    let is_whole_in_name = |word: &&&str| {
                        name.split(|c: char| !c.is_alphanumeric()).any(|own| own == **word)
                    };
                    let lacking = words.iter().filter(|word| !name.contains(*word)).count()
                        + words.iter().filter(|word| !is_whole_in_name(word)).count();
                    let hit = Hit {
                        id,
                        kind: library.kind,
                        description: clipped(&entry.description, 120),
                        footprint: entry.footprint.clone(),
                    };
                    hits.push((
                        (
                            lacking,
                            library.is_stock(),
                            if words.is_empty() { 0 } else { name.len() },
                        ),
                        hit,
                    ));
                }
            }
        }
        hits.sort_by_key(|(rank, _)| *rank);
        let (results, page) = paging.take(hits.into_iter().map(|(_, hit)| hit));
        Ok(Found { results, page, unread })
    })
    .await
}
