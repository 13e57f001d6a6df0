//! Sending requests to Autodesk Platform Services (APS) with the owner's token, and retrying those
//! that are safe to send again.

use std::time::Duration;

use adom_bridge_sdk::{Code, Cx, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::StatusCode;
use url::Url;

use super::requests::Creation;
use super::resources::{Listing, Project, Resource, Single};
use super::service::Service;
use super::{errors, tokens};

const MAX_RATE_LIMITED_ATTEMPTS: u32 = 6;
const MAX_GATEWAY_ERROR_ATTEMPTS: u32 = 3;
/// The longest wait before a retry. Autodesk counts its rate limits by the minute. If it asks for a
/// longer wait than this, the cause is something else, and the call fails.
const MAX_RETRY_AFTER_SECONDS: u64 = 65;
const MAX_BACKOFF_DOUBLINGS: u32 = 5;
const GATEWAY_ERROR_DELAY: Duration = Duration::from_secs(1);
const MAX_RESPONSE_BYTES: u64 = 64 << 20;
const MAX_PAGES: usize = 500;

/// One call's client of the service. Its methods block.
pub struct Aps {
    cx: Cx,
    pub(super) service: Service,
}

/// A response, read to its end.
pub struct Response {
    pub status: StatusCode,
    pub location: Option<String>,
    retry_after_seconds: Option<u64>,
    pub body: Vec<u8>,
}

/// The method of a request, with the JSON body of a POST.
#[derive(Clone, Copy)]
enum Method<'a> {
    Get,
    Post(&'a str),
}

impl Aps {
    /// Runs `work` with a client, on a thread where it may block.
    pub async fn run<T: Send + 'static>(
        cx: &Cx,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let aps = Self { cx: cx.clone(), service: Service::require(cx).await? };
        cx.blocking(move |_| work(&aps)).await
    }

    /// Gets an address and parses its JSON.
    pub(super) fn get<T: DeserializeOwned>(&self, url: &Url) -> Result<T> {
        errors::parse(&self.get_response(url)?.body)
    }

    /// Gets an address. The response is a success or a 303 (See Other), which is not followed.
    pub(super) fn get_response(&self, url: &Url) -> Result<Response> {
        self.send(url, Method::Get)
    }

    /// Posts JSON to an address.
    pub(super) fn post(&self, url: &Url, body: &impl Serialize) -> Result<Response> {
        let json = serde_json::to_string(body).map_err(Error::internal)?;
        self.send(url, Method::Post(&json))
    }

    /// Creates a resource in a project, and returns it.
    pub(super) fn create(&self, project: &Project, creation: &Creation<'_>) -> Result<Resource> {
        let url = self.service.project_url(&project.id, &[creation.endpoint]);
        let created: Single = errors::parse(&self.post(&url, creation)?.body)?;
        Ok(created.data)
    }

    /// Gets each page of a list in turn, and hands it to `visit`.
    pub(super) fn for_each_page(&self, mut url: Url, mut visit: impl FnMut(Listing)) -> Result<()> {
        for _ in 0..MAX_PAGES {
            let page: Listing = self.get(&url)?;
            let next_page = page.next_page().map(str::to_owned);
            visit(page);
            let Some(link) = next_page else { return Ok(()) };
            url = self.service.resolve_link(&link)?;
        }
        Err(Error::new(Code::TOO_LARGE, format!("The list runs to more than {MAX_PAGES} pages.")))
    }

    /// Gets all pages of a list, without what has been deleted.
    pub(super) fn list(&self, url: Url) -> Result<Listing> {
        let mut all = Listing::default();
        self.for_each_page(url, |page| {
            let existing = page.data.into_iter().filter(|resource| !resource.is_deleted());
            all.data.extend(existing);
            all.included.extend(page.included);
        })?;
        Ok(all)
    }

    /// Sleeps, unless the call has ended.
    pub(super) fn sleep(&self, duration: Duration) -> Result<()> {
        self.cx.check_cancelled()?;
        std::thread::sleep(duration);
        Ok(())
    }

    /// Sends a request. A POST is repeated only when the service says that it did not accept the
    /// request.
    fn send(&self, url: &Url, method: Method<'_>) -> Result<Response> {
        let no_rejected_token = None;
        let mut token = tokens::access_token(&self.service, no_rejected_token)?;
        let mut has_renewed_token = false;
        let mut attempt = 0;
        loop {
            attempt += 1;
            self.cx.check_cancelled()?;
            let response = self.send_once(url, method, &token).map_err(|cause| match method {
                Method::Get => errors::unreachable(&cause),
                Method::Post(_) => errors::unanswered_change(&cause),
            })?;

            let status = response.status;
            if status.is_success() || status == StatusCode::SEE_OTHER {
                return Ok(response);
            }
            let may_retry_gateway_error =
                matches!(method, Method::Get) && attempt < MAX_GATEWAY_ERROR_ATTEMPTS;
            if status == StatusCode::UNAUTHORIZED && !has_renewed_token {
                let rejected_token = token;
                token = tokens::access_token(&self.service, Some(&rejected_token))?;
                has_renewed_token = true;
            } else if status == StatusCode::TOO_MANY_REQUESTS {
                self.wait_out_rate_limit(&response, attempt)?;
            } else if is_gateway_error(status) && may_retry_gateway_error {
                self.sleep(GATEWAY_ERROR_DELAY)?;
            } else {
                return Err(errors::refusal(status, &response.body));
            }
            tracing::info!(status = status.as_u16(), attempt, "retrying a request to Autodesk");
        }
    }

    fn wait_out_rate_limit(&self, response: &Response, attempt: u32) -> Result<()> {
        let backoff_seconds = 1 << attempt.min(MAX_BACKOFF_DOUBLINGS);
        let seconds = response.retry_after_seconds.unwrap_or(backoff_seconds);
        if attempt >= MAX_RATE_LIMITED_ATTEMPTS || seconds > MAX_RETRY_AFTER_SECONDS {
            return Err(Error::new(Code::APS_RATE_LIMITED, "Autodesk is limiting requests.")
                .with("retryAfterSeconds", seconds));
        }
        self.sleep(Duration::from_secs(seconds))
    }

    fn send_once(
        &self,
        url: &Url,
        method: Method<'_>,
        token: &str,
    ) -> Result<Response, ureq::Error> {
        let http = &self.service.http;
        let authorization = format!("Bearer {token}");
        let mut response = match method {
            Method::Get => http.get(url.as_str()).header("authorization", authorization).call()?,
            Method::Post(json) => http
                .post(url.as_str())
                .header("authorization", authorization)
                .content_type(content_type_for(url))
                .send(json)?,
        };

        let body = response
            .body_mut()
            .with_config()
            .limit(MAX_RESPONSE_BYTES)
            .read_to_vec()?;
        let header = |name| response.headers().get(name)?.to_str().ok();
        Ok(Response {
            status: response.status(),
            location: header("location").map(str::to_owned),
            retry_after_seconds: header("retry-after").and_then(|text| text.trim().parse().ok()),
            body,
        })
    }
}

/// Returns the media type that an address takes. Only the object storage service, under `/oss/`,
/// does not use JSON:API.
fn content_type_for(url: &Url) -> &'static str {
    if url.path().contains("/oss/") {
        "application/json"
    } else {
        "application/vnd.api+json"
    }
}

fn is_gateway_error(status: StatusCode) -> bool {
    matches!(
        status,
        StatusCode::BAD_GATEWAY | StatusCode::SERVICE_UNAVAILABLE | StatusCode::GATEWAY_TIMEOUT
    )
}
