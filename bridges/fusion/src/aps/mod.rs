//! Autodesk Platform Services: the owner's cloud files, with Fusion closed or absent. All of it blocks.

pub mod files;
pub mod search;
pub mod sign_in;
pub mod tokens;
pub mod transfer;

use std::time::Duration;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

const SERVICE: &str = "https://developer.api.autodesk.com";
const CALLBACK_PORT: u16 = 8910;
const PATIENCE: Duration = Duration::from_secs(60);
const MAX_TRIES: u32 = 6;
/// Limits are counted by the minute.
const LONGEST_PAUSE_SECONDS: u64 = 65;
pub const FAILED: Code = Code::APS_ERROR;
pub const RATE_LIMITED: Code = Code::APS_RATE_LIMITED;

#[derive(Deserialize)]
struct Settings {
    aps_client_id: Option<String>,
    aps_url: Option<String>,
    aps_callback_port: Option<u16>,
}

pub struct Aps {
    cx: Cx,
    client_id: String,
    base: Url,
    callback_port: u16,
    agent: ureq::Agent,
}

/// What came of a request that the service took.
pub struct Answer {
    /// Where a 303 points.
    location: Option<String>,
    body: Vec<u8>,
}

impl Answer {
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|cause| {
            Error::new(FAILED, format!("Autodesk's answer could not be read: {cause}."))
        })
    }
}

impl Aps {
    /// `None` until the owner has given a client id.
    pub async fn configured(cx: &Cx) -> Result<Option<Self>> {
        let Settings { aps_client_id, aps_url, aps_callback_port } = cx.settings().await?;
        let Some(client_id) = aps_client_id
            .map(|id| id.trim().to_owned())
            .filter(|id| !id.is_empty())
        else {
            return Ok(None);
        };
        let base = adom_fetch::address(aps_url.as_deref().unwrap_or(SERVICE), None)?;
        let agent = adom_fetch::agent(&base, PATIENCE);
        Ok(Some(Self {
            cx: cx.clone(),
            client_id,
            base,
            callback_port: aps_callback_port.unwrap_or(CALLBACK_PORT),
            agent,
        }))
    }

    pub async fn of(cx: &Cx) -> Result<Self> {
        Self::configured(cx).await?.ok_or_else(|| {
            Error::new(Code::APS_NOT_CONFIGURED, "The desktop has no Autodesk client id.").hint(
                "The owner registers a free desktop app at aps.autodesk.com, with the callback http://localhost:8910/aps/callback, \
                 and puts its id in ~/.adom/config.json as aps_client_id. Meanwhile fusion_search_cloud_files works through Fusion.",
            )
        })
    }

    pub async fn with<T: Send + 'static>(
        cx: &Cx,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let aps = Self::of(cx).await?;
        cx.blocking(move |_| work(&aps)).await
    }

    /// Each of `segments` stays one segment, whatever it holds.
    fn url(&self, start: &str, segments: &[&str]) -> Url {
        let mut url = self.base.clone();
        url.path_segments_mut().into_iter().for_each(|mut path| {
            path.pop_if_empty().extend(start.split('/')).extend(segments);
        });
        url
    }

    fn in_project(&self, project: &str, segments: &[&str]) -> Url {
        self.url("data/v1/projects", &[&[project], segments].concat())
    }

    /// An address that an answer gives. The token is for the service alone.
    fn follow(&self, link: &str) -> Result<Url> {
        let url = self
            .base
            .join(link)
            .ok()
            .filter(|url| url.origin() == self.base.origin());
        url.ok_or_else(|| {
            Error::new(
                FAILED,
                format!("Autodesk's answer leads elsewhere, to {}.", clipped(link, 100)),
            )
        })
    }

    fn get<T: DeserializeOwned>(&self, url: &Url) -> Result<T> {
        self.send(url, None)?.read()
    }

    fn pause(&self, length: Duration) -> Result<()> {
        self.cx.check_cancelled().map(|()| std::thread::sleep(length))
    }

    /// A POST if there is a body. That is sent again only when the service says that it did not take it.
    fn send(&self, url: &Url, body: Option<&Value>) -> Result<Answer> {
        let (mut token, mut has_renewed) = (self.access_token(None)?, false);
        for tried in 1.. {
            self.cx.check_cancelled()?;
            let kind = if url.path().contains("/oss/") {
                "application/json"
            } else {
                "application/vnd.api+json"
            };
            let sent = match body {
                Some(body) => self
                    .agent
                    .post(url.as_str())
                    .header("authorization", format!("Bearer {token}"))
                    .content_type(kind)
                    .send(body.to_string()),
                None => self
                    .agent
                    .get(url.as_str())
                    .header("authorization", format!("Bearer {token}"))
                    .call(),
            };
            let mut response = sent.map_err(|cause| unreached(&cause, body.is_some()))?;
            let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
            let (status, location) = (response.status().as_u16(), header("location"));
            let pause = header("retry-after")
                .and_then(|seconds| seconds.trim().parse().ok())
                .unwrap_or(1 << tried.min(5));
            let content = response
                .body_mut()
                .with_config()
                .limit(64 << 20)
                .read_to_vec()
                .map_err(|cause| unreached(&cause, body.is_some()))?;
            match status {
                200..=299 | 303 => {
                    return Ok(Answer {
                        location: location.filter(|_| status == 303),
                        body: content,
                    });
                }
                401 if !has_renewed => {
                    (token, has_renewed) = (self.access_token(Some(&token))?, true)
                }
                429 if tried < MAX_TRIES && pause <= LONGEST_PAUSE_SECONDS => {
                    self.pause(Duration::from_secs(pause))?
                }
                429 => {
                    return Err(Error::new(RATE_LIMITED, "Autodesk is limiting requests.")
                        .with("retryAfterSeconds", pause));
                }
                502..=504 if body.is_none() && tried < 3 => self.pause(Duration::from_secs(1))?,
                _ => return Err(refusal(status, &content)),
            }
        }
        Err(Error::internal("the tries ran out"))
    }
}

fn unreached(cause: &ureq::Error, changes: bool) -> Error {
    let was_sent = !matches!(cause, ureq::Error::HostNotFound | ureq::Error::ConnectionFailed)
        && !matches!(cause, ureq::Error::Io(cause) if cause.kind() == std::io::ErrorKind::ConnectionRefused);
    match changes && was_sent {
        true => Error::new(Code::OUTCOME_UNKNOWN, format!("Autodesk's answer was lost: {cause}."))
            .hint("Look with fusion_aps_browse before you repeat it."),
        false => {
            Error::new(Code::APS_UNREACHABLE, format!("Autodesk could not be reached: {cause}."))
        }
    }
}

fn refusal(status: u16, body: &[u8]) -> Error {
    let said: Value = serde_json::from_slice(body).unwrap_or_default();
    let words = [
        &said["errors"][0]["detail"],
        &said["developerMessage"],
        &said["error_description"],
        &said["reason"],
    ]
    .into_iter()
    .find_map(Value::as_str);
    let code = match status {
        401 => tokens::SIGNED_OUT,
        403 => Code::PERMISSION_DENIED,
        404 => Code::NOT_FOUND,
        _ => FAILED,
    };
    Error::new(
        code,
        format!(
            "Autodesk answered {status}: {}",
            clipped(words.unwrap_or("it gave no cause."), 300)
        ),
    )
    .with("httpStatus", status)
}
