//! A developer's view of a page: its logs, cookies and surroundings, and the protocol itself.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Class, Code, Cx, Error, Fields, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{changing, looking};
use crate::cdp::text;
use crate::page::{Page, Where};
use crate::tab::{Journal, Message, Request};

const MAX_BODY: usize = 64 << 10;

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            looking("console", "Read a tab's console and uncaught errors. The last 1000 are kept.")
                .example(r#"{"filter":"error"}"#),
            console,
        ),
        Verb::new(
            looking("network", "List a tab's last 1000 requests, or read one's response.")
                .example(r#"{"filter":"/api/"}"#),
            network,
        ),
        Verb::new(
            changing("cookies", "Read the page's cookies, or set or clear some.")
                .notes("A named profile's hold the owner's sign-ins, so it asks."),
            cookies,
        ),
        Verb::new(
            changing(
                "emulate",
                "Give a tab another screen, colour scheme, language, time zone, place or connection.",
            )
            .example(r#"{"width":390,"height":844,"mobile":true}"#),
            emulate,
        ),
        Verb::new(
            changing("cdp", "Send any DevTools protocol command to a tab or the browser.")
                .example(r#"{"method":"Performance.getMetrics","reason":"Measure the page."}"#)
                .class(Class::Execute),
            cdp,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Query {
    /// Only entries that hold this.
    filter: Option<String>,
    /// An earlier reply's `cursor`.
    #[serde(default)]
    since: usize,
    /// The last so many. Default 50.
    limit: Option<usize>,
    #[serde(flatten)]
    place: Where,
}

#[derive(Serialize, JsonSchema)]
struct Entries<T> {
    entries: Vec<T>,
    cursor: usize,
    /// Earlier ones are left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

impl Query {
    fn run<T: Clone + Serialize>(&self, journal: &Journal<T>) -> Entries<T> {
        let (dropped, filter) = (
            journal.count - journal.entries.len(),
            self.filter.as_deref().unwrap_or_default().to_lowercase(),
        );
        let fits = |entry: &&T| {
            json!(entry)
                .as_object()
                .into_iter()
                .flat_map(Fields::values)
                .any(|value| {
                    value
                        .as_str()
                        .map_or(value.to_string(), str::to_lowercase)
                        .contains(&filter)
                })
        };
        let mut entries: Vec<_> = journal
            .entries
            .iter()
            .skip(self.since.saturating_sub(dropped))
            .filter(fits)
            .cloned()
            .collect();
        let cut = entries
            .drain(..entries.len().saturating_sub(self.limit.unwrap_or(50)))
            .count();
        Entries {
            entries,
            cursor: journal.count,
            truncated: cut > 0 || self.since < dropped,
        }
    }
}

async fn console(cx: Cx, query: Query) -> Result<Entries<Message>> {
    Ok(query.run(&Page::at(cx, &query.place).await?.tab.console.lock()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Traffic {
    #[serde(flatten)]
    query: Query,
    /// Give this request's response instead, up to 64 KiB.
    request_id: Option<String>,
    /// Also list the hosts that the whole browser has tried to reach. Past 200, the last is `…`.
    #[serde(default)]
    hosts: bool,
}

#[derive(Default, Serialize, JsonSchema)]
struct Requests {
    #[serde(flatten)]
    requests: Option<Entries<Request>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hosts: Option<Vec<String>>,
}

async fn network(cx: Cx, Traffic { query, request_id, hosts }: Traffic) -> Result<Requests> {
    let page = Page::at(cx, &query.place).await?;
    let Some(id) = request_id else {
        let hosts = page
            .session
            .browser
            .isolation
            .as_ref()
            .filter(|_| hosts)
            .map(|isolation| isolation.guard.hosts.lock().iter().cloned().collect());
        return Ok(Requests {
            requests: Some(query.run(&page.tab.requests.lock())),
            hosts,
            body: None,
        });
    };
    let session = page
        .tab
        .requests
        .lock()
        .entries
        .iter()
        .find(|request| request.request_id == id && !request.url.starts_with("file:"))
        .map(|request| request.session.clone());
    let session =
        session.ok_or_else(|| Error::new(Code::NOT_FOUND, "The tab has no such web request."))?;
    let answer: Value = page
        .tab
        .send_in(&session, "Network.getResponseBody", json!({ "requestId": id }))
        .await?;
    if answer["base64Encoded"] == true {
        return Err(Error::new(Code::NOT_TEXT, "The response is not text.")
            .hint("browser_fetch_url saves it."));
    }
    Ok(Requests {
        body: Some(clipped(text(&answer["body"]), MAX_BODY)),
        ..Requests::default()
    })
}

#[derive(Deserialize, JsonSchema)]
struct Jar {
    /// Default: the page's own address.
    url: Option<String>,
    #[serde(default)]
    set: Vec<Cookie>,
    /// First delete those that the address has.
    #[serde(default)]
    clear: bool,
    #[serde(flatten)]
    place: Where,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Cookie {
    name: String,
    value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    domain: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    /// Seconds since 1970, or -1 for the session.
    #[serde(skip_serializing_if = "Option::is_none")]
    expires: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    http_only: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    secure: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Cookies {
    cookies: Vec<Cookie>,
}

async fn cookies(cx: Cx, jar: Jar) -> Result<Cookies> {
    let page = Page::at(cx, &jar.place).await?;
    let (tab, url) = (&page.tab, jar.url.unwrap_or_else(|| page.tab.url()));
    if let Some(profile) = page
        .session
        .browser
        .isolation
        .as_ref()
        .and_then(|isolation| isolation.profile.as_ref())
    {
        page.need_private(&format!(
            "Read and change the cookies for {url} in the profile {profile}, which hold its sign-ins."
        ))
        .await?;
    }
    let current =
        || tab.send_in::<Cookies>(&tab.session, "Network.getCookies", json!({ "urls": [url] }));
    for old in current().await?.cookies.into_iter().filter(|_| jar.clear) {
        tab.send(
            "Network.deleteCookies",
            json!({ "name": old.name, "domain": old.domain, "path": old.path }),
        )
        .await?;
    }
    for cookie in jar.set {
        let mut params =
            json!(Cookie { expires: cookie.expires.filter(|seconds| *seconds >= 0.0), ..cookie });
        params["url"] = url.as_str().into();
        tab.send("Network.setCookie", params).await?;
    }
    current().await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Surroundings {
    /// Of the view, in CSS pixels.
    width: Option<u16>,
    height: Option<u16>,
    device_scale_factor: Option<f64>,
    /// With touch.
    mobile: Option<bool>,
    /// light or dark.
    color_scheme: Option<String>,
    /// Such as de-DE.
    locale: Option<String>,
    /// Such as Europe/Berlin.
    timezone: Option<String>,
    user_agent: Option<String>,
    /// [latitude, longitude]
    geolocation: Option<[f64; 2]>,
    offline: Option<bool>,
    /// First undo all of these.
    #[serde(default)]
    reset: bool,
    #[serde(flatten)]
    place: Where,
}

async fn emulate(cx: Cx, wanted: Surroundings) -> Result<Nothing> {
    let (page, resets) = (Page::at(cx, &wanted.place).await?, wanted.reset);
    let or_reset = |given: Option<String>| given.or(resets.then(String::new));
    let has_screen = wanted.width.or(wanted.height).is_some()
        || wanted.device_scale_factor.is_some()
        || wanted.mobile.is_some();
    let [width, height] = [wanted.width, wanted.height].map(|side| side.unwrap_or(0).min(8192));
    let (is_mobile, scale) =
        (wanted.mobile.unwrap_or(false), wanted.device_scale_factor.unwrap_or(0.0).clamp(0.0, 4.0));
    let commands = [
        ("Emulation.clearDeviceMetricsOverride", resets.then(|| json!({}))),
        ("Emulation.clearGeolocationOverride", resets.then(|| json!({}))),
        ("Emulation.setDeviceMetricsOverride", has_screen.then(|| json!({ "width": width, "height": height, "deviceScaleFactor": scale, "mobile": is_mobile }))),
        ("Emulation.setTouchEmulationEnabled", (has_screen || resets).then(|| json!({ "enabled": is_mobile }))),
        ("Emulation.setEmulatedMedia", or_reset(wanted.color_scheme).map(|scheme| json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }))),
        ("Emulation.setLocaleOverride", or_reset(wanted.locale).map(|locale| json!({ "locale": locale }))),
        ("Emulation.setTimezoneOverride", or_reset(wanted.timezone).map(|zone| json!({ "timezoneId": zone }))),
        ("Emulation.setUserAgentOverride", or_reset(wanted.user_agent).map(|agent| json!({ "userAgent": agent }))),
        ("Emulation.setGeolocationOverride", wanted.geolocation.map(|[latitude, longitude]| json!({ "latitude": latitude, "longitude": longitude, "accuracy": 10 }))),
        ("Network.emulateNetworkConditions", wanted.offline.or(resets.then_some(false)).map(|offline| json!({ "offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 }))),
    ];
    for (method, params) in commands {
        if let Some(params) = params {
            page.tab.send(method, params).await?;
        }
    }
    // The permission is the whole browser's, and its other tabs would learn where the owner really is.
    if wanted.geolocation.is_some() {
        page.need_private("Let this browser's pages ask where this computer is.")
            .await?;
        page.session.browser.isolated()?;
        page.session
            .browser
            .send(
                "Browser.setPermission",
                json!({ "permission": { "name": "geolocation" }, "setting": "granted" }),
            )
            .await?;
    }
    Ok(Nothing {})
}

#[derive(Deserialize, JsonSchema)]
struct Command {
    method: String,
    #[serde(default)]
    params: Fields,
    /// To the browser, and not the tab.
    #[serde(default)]
    browser: bool,
    #[serde(flatten)]
    place: Where,
}

#[derive(Serialize, JsonSchema)]
struct Answered {
    result: Value,
}

async fn cdp(cx: Cx, Command { method, params, browser, place }: Command) -> Result<Answered> {
    let page = Page::unseen(cx, &place).await?;
    let result = if browser {
        page.session.browser.send(&method, params.into()).await
    } else {
        page.tab.send(&method, params.into()).await
    };
    result.map(|result| Answered { result })
}
