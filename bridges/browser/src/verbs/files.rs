//! Files into a page, and out of the web.

use std::io::Write;
use std::path::PathBuf;

use adom_bridge_sdk::{Code, Cx, Error, Nothing, OneOrMany, ReadPath, Result, Transfer, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::capture::decoded;
use super::{changing, looking};
use crate::cdp::text;
use crate::downloads::{Download, Stage};
use crate::launch::Wish;
use crate::page::{self, Acted, Action, Locator, Page, Where, address};
use crate::sessions::{Key, Sessions};

const MAX_FETCHED: u64 = 1 << 30;
const MAX_INLINE: usize = 64 << 10;

pub fn page_verbs() -> Vec<Verb> {
    vec![Verb::new(
        changing("upload", "Put files, from either machine, into a file input.")
            .example(r#"{"selector":"input[type=file]","agentFiles":["./gerbers.zip"]}"#)
            .timeout(120),
        upload,
    )]
}

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(looking("downloads", "List a session's downloads, which land in the owner's Downloads, or wait for the next.").example(r#"{"wait":true}"#).timeout(120), downloads),
        Verb::new(
            looking("fetch_url", "GET an address with a session's cookies, from the desktop's network.")
                .notes("Text up to 64 KiB comes as `body`, and anything else as a file, up to 1 GiB. With no session open, it is fetched with no cookies.")
                .example(r#"{"url":"https://example.com/data.json"}"#)
                .transfer(Transfer::Optional)
                .timeout(300),
            fetch_url,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Uploading {
    #[serde(flatten)]
    element: Locator,
    /// On the desktop.
    #[schemars(extend("aliases" = ["path", "paths", "files"]))]
    file_paths: Option<OneOrMany<ReadPath>>,
    /// On your machine.
    agent_files: Option<OneOrMany<PathBuf>>,
    #[serde(flatten)]
    action: Action,
}

/// The page reads a file whenever it likes, so it is given a copy of what was cleared.
async fn upload(
    cx: Cx,
    Uploading { element, file_paths, agent_files, action }: Uploading,
) -> Result<Acted<Nothing>> {
    let page = Page::at(cx, &action.place).await?;
    let sources: Vec<_> = file_paths
        .into_iter()
        .flat_map(OneOrMany::into_vec)
        .map(|path| path.0)
        .chain(agent_files.into_iter().flat_map(OneOrMany::into_vec))
        .collect();
    if sources.is_empty() {
        return Err(Error::invalid("Give `filePaths` or `agentFiles`."));
    }
    let store = page.session.browser.uploads_folder(&page.cx)?;
    let copy = move |source: &PathBuf| {
        let name = source.file_name().filter(|_| source.is_file()).ok_or_else(|| {
            Error::new(Code::NOT_FOUND, format!("{} is not a file.", source.display()))
        })?;
        let place = tempfile::tempdir_in(&store)?.keep().join(name);
        std::fs::copy(source, &place)
            .map(|_| place)
            .map_err(|cause| Error::io(source.display(), cause))
    };
    let copies: Vec<_> = page.cx.blocking(move |_| sources.iter().map(copy).collect()).await?;
    let act = async {
        let input = page
            .find(&element)
            .await?
            .derive(&page.tab, "fileInput", json!([copies.len()]))
            .await?
            .map_err(Error::internal)?;
        page.tab
            .send_in(
                &input.frame.session,
                "DOM.setFileInputFiles",
                json!({ "objectId": input.object, "files": copies }),
            )
            .await
    };
    page.acting(action.observe, act).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Awaiting {
    /// Until one ends that no wait has given yet, and give just those.
    #[serde(default)]
    wait: bool,
    session_id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Downloads {
    success: bool,
    downloads: Vec<Download>,
}

async fn downloads(cx: Cx, Awaiting { wait, session_id }: Awaiting) -> Result<Downloads> {
    let session = page::session(&cx, session_id.as_deref()).await?;
    let (list, is_ours) = (&session.browser.isolated()?.downloads.list, |download: &Download| {
        [0, session.number].contains(&download.owner)
    });
    let is_news =
        |download: &Download| is_ours(download) && download.is_over() && !download.was_awaited;
    if !wait {
        return Ok(Downloads {
            success: true,
            downloads: list
                .borrow()
                .iter()
                .filter(|download| is_ours(download))
                .cloned()
                .collect(),
        });
    }
    let mut downloads = Vec::new();
    while downloads.is_empty() {
        tokio::select! {
            () = async { drop(list.subscribe().wait_for(|list| list.iter().any(is_news)).await) } => {}
            _ = session.browser.cdp.closed.wait() => return Err(crate::cdp::gone()),
        }
        list.send_modify(|list| {
            for download in list.iter_mut().filter(|download| is_news(download)) {
                download.was_awaited = true;
                downloads.push(download.clone());
            }
        });
    }
    Ok(Downloads {
        success: downloads.iter().all(|download| download.state == Stage::Completed),
        downloads,
    })
}

/// Into the scratch folder. Gives its size.
pub async fn save_stream(page: &Page, handle: &Value, name: &str) -> Result<u64> {
    let (mut file, mut size) = (std::fs::File::create(page.cx.scratch().join(name))?, 0);
    let save = async {
        loop {
            let chunk = page
                .tab
                .send("IO.read", json!({ "handle": handle, "size": 4 << 20 }))
                .await?;
            let bytes = if chunk["base64Encoded"] == true {
                decoded(&chunk["data"])?
            } else {
                text(&chunk["data"]).into()
            };
            size += bytes.len() as u64;
            file.write_all(&bytes)?;
            if size > MAX_FETCHED {
                return Err(Error::new(Code::TOO_LARGE, "It is over 1 GiB.")
                    .hint("Navigate to it, and wait with browser_downloads."));
            } else if chunk["eof"] == true {
                return Ok(size);
            }
        }
    };
    let saved = save.await;
    page.tab
        .cdp
        .tell(&page.tab.session, "IO.close", json!({ "handle": handle }));
    saved
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Fetching {
    url: String,
    /// A folder on your machine.
    save_to: Option<String>,
    #[serde(flatten)]
    place: Where,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Fetched {
    success: bool,
    http_status: u64,
    content_type: Option<String>,
    bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
}

async fn fetch_url(cx: Cx, args: Fetching) -> Result<Fetched> {
    let (url, sessions) = (address(&args.url)?, cx.host.state::<Sessions>());
    if !url.scheme().starts_with("http") {
        return Err(Error::invalid("`url` must be http or https."));
    }
    match Page::at(cx.clone(), &args.place).await {
        Err(why)
            if args.place.session_id.is_none()
                && why.fields.get("sessions") == Some(&json!([])) => {}
        page => return fetch(&page?, &url, args.save_to.is_some()).await,
    }
    // A task of its own, so that the session is closed even if the call is given up.
    let alone = async move {
        let key = Key {
            thread: Some("browser_fetch_url".into()),
            ..Key::of(&cx, Some(&adom_protocol::secret::random_hex::<4>()))
        };
        let session = sessions
            .clone()
            .open_isolated(
                cx.clone(),
                key,
                Wish { profile: None, headless: Some(true), from_agent: false },
            )
            .await?;
        let page = Page::new(cx, session.clone(), session.tab(None)?);
        let fetched = tokio::time::timeout(
            std::time::Duration::from_secs(1800),
            fetch(&page, &url, args.save_to.is_some()),
        )
        .await;
        sessions.close(&session).await.and(fetched.map_err(Error::internal)?)
    };
    tokio::spawn(alone).await.map_err(Error::internal)?
}

async fn fetch(page: &Page, url: &url::Url, wants_file: bool) -> Result<Fetched> {
    page.clear(url).await?;
    let params = json!({ "frameId": page.tab.target, "url": url.as_str(), "options": { "disableCache": true, "includeCredentials": true } });
    let resource = page.tab.send("Network.loadNetworkResource", params).await?["resource"].take();
    let failed = || {
        Error::new(
            Code::FETCH_FAILED,
            format!(
                "It did not load: {}.",
                page.failures()
                    .pop()
                    .unwrap_or(text(&resource["netErrorName"]).into())
            ),
        )
    };
    let http_status = resource["httpStatusCode"]
        .as_f64()
        .filter(|status| resource["success"] == true || *status >= 400.0)
        .ok_or_else(failed)? as u64;
    let content_type = resource["headers"]
        .as_object()
        .into_iter()
        .flatten()
        .find(|(name, _)| name.eq_ignore_ascii_case("content-type"))
        .map(|(_, value)| text(value).to_owned());
    if resource["success"] != true {
        return Ok(Fetched { success: false, http_status, content_type, bytes: 0, body: None });
    }
    let name = url
        .path()
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .replace(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c), "_");
    let name = Some(name.trim_matches('.'))
        .filter(|name| {
            (1..200).contains(&name.len()) && adom_os::names::check(name.as_ref()).is_ok()
        })
        .unwrap_or("download");
    let bytes = save_stream(page, &resource["stream"], name).await?;
    let body = (!wants_file && bytes <= MAX_INLINE as u64)
        .then(|| std::fs::read_to_string(page.cx.scratch().join(name)).ok())
        .flatten();
    if body.is_none() {
        page.cx.deliver(name);
    }
    Ok(Fetched { success: true, http_status, content_type, bytes, body })
}
