//! Swapping a saved password into the request that signs in, and out of the response to it.
//!
//! An agent can learn the stand-in. So it must not be able to have the password sent where the site
//! would store it or show it, such as in a comment. [`Swap::check`] has the rules.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_bridge_sdk::Result;
use adom_log::LogError;
use adom_protocol::secret::Password;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parking_lot::Mutex;
use url::Url;

use super::spelling;
use crate::cdp::fetch::{ContinueRequest, FailRequest};
use crate::cdp::interception::{
    ContinueAndWatch, Exchange, FulfillRequest, GetPausedBody, Header, Outgoing, PauseMessage,
};
use crate::cdp::{Client, decode_base64};
use crate::network::Guard;
use crate::page::Tab;

const LIFETIME: Duration = Duration::from_secs(10 * 60);
/// A site may send the password again, as with a one-time code.
const MAX_SENDS: usize = 3;
/// What the names that scripts send a password under contain.
const PASSWORD_WORDS: [&str; 5] = ["password", "passwd", "passphrase", "passcode", "pwd"];
const SHORT_PASSWORD_NAMES: [&str; 3] = ["pass", "pw", "secret"];
const REDIRECT_STATUSES: [u16; 5] = [301, 302, 303, 307, 308];
/// The redirects after which a browser sends the same body again.
const RESENDING_STATUSES: [u16; 2] = [307, 308];
/// The headers that describe a body as the server sent it, and not as the browser hands it over.
const ENCODING_HEADERS: [&str; 2] = ["content-encoding", "content-length"];

/// What one filled-in password may be used for.
pub struct SwapRules {
    pub stand_in: String,
    pub password: Password,
    /// The only origins that the password may be sent to.
    pub origins: Vec<String>,
    /// The name under which the field's form sends it.
    pub field_name: String,
    /// Where the field's form led before any script of an agent ran.
    pub form_target: Option<Url>,
    /// The tab's count of documents, which identifies the page that was filled in.
    pub document_count: u64,
}

/// One filled-in password, which waits for its request.
pub struct Swap {
    rules: SwapRules,
    tab: Arc<Tab>,
    client: Arc<Client>,
    guard: Arc<Guard>,
    filled_at: Instant,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    send_count: usize,
    /// The requests that have carried the password, and those that they were redirected to.
    watched_ids: HashSet<String>,
}

impl Swap {
    /// Makes the swap for a field of `tab`. `guard` is told of the requests that are stopped.
    pub fn new(rules: SwapRules, tab: Arc<Tab>, client: Arc<Client>, guard: Arc<Guard>) -> Self {
        Self {
            rules,
            tab,
            client,
            guard,
            filled_at: Instant::now(),
            progress: Mutex::default(),
        }
    }

    /// Handles the message that says that a request, or its response, has been paused.
    pub fn on_paused(self: Arc<Self>, cdp_session: String, json: &str) {
        let message = serde_json::from_str(json).or_warn("cannot parse a paused request");
        let Some(PauseMessage { params: exchange }) = message else { return };
        if let Some(status) = exchange.response_status_code {
            tokio::spawn(async move { self.on_response(&cdp_session, exchange, status).await });
        } else if exchange.response_error_reason.is_some() {
            let request_id = exchange.request_id;
            self.client
                .send_and_forget(&cdp_session, ContinueRequest { request_id });
        } else {
            self.on_request(&cdp_session, exchange);
        }
    }

    fn on_request(&self, cdp_session: &str, exchange: Exchange) {
        let Exchange { request_id, request, redirected_request_id, .. } = exchange;
        let SwapRules { stand_in, password, .. } = &self.rules;
        let mut progress = self.progress.lock();
        let follows_sign_in =
            redirected_request_id.is_some_and(|earlier| progress.watched_ids.contains(&earlier));
        let body = body_of(&request).unwrap_or_default();

        let mut post_data = None;
        if body.contains(stand_in) || request.url.contains(stand_in) {
            let Some(swapped) = spelling::swap(&body, stand_in, &password.0) else {
                let cause = "it is not one value of a form or of JSON";
                return self.stop(cdp_session, request_id, &request.url, cause);
            };
            // A redirect's target has been judged already, when the redirect arrived.
            if !follows_sign_in {
                if let Err(cause) = self.check(&request, &swapped.name, &progress) {
                    return self.stop(cdp_session, request_id, &request.url, cause);
                }
                progress.send_count += 1;
            }
            post_data = Some(BASE64_STANDARD.encode(swapped.body));
        } else if !follows_sign_in {
            return self
                .client
                .send_and_forget(cdp_session, ContinueRequest { request_id });
        }

        progress.watched_ids.insert(request_id.clone());
        let command = ContinueAndWatch { request_id, post_data, intercept_response: true };
        self.client.send_and_forget(cdp_session, command);
    }

    /// Says why a request may not carry the password as the value called `name`.
    fn check(
        &self,
        request: &Outgoing,
        name: &str,
        progress: &Progress,
    ) -> Result<(), &'static str> {
        let rules = &self.rules;
        let is_same_page = self.tab.state.borrow().document_count == rules.document_count;
        if !is_same_page || self.filled_at.elapsed() > LIFETIME || progress.send_count >= MAX_SENDS
        {
            return Err("it has to be filled in again");
        }
        let url = Url::parse(&request.url).ok().filter(|url| self.is_own_origin(url));
        if url.is_none() {
            return Err("it is not for that origin");
        }
        // Even in the field's own form, a script chooses the other values and how they are encoded.
        if self.tab.is_scripted() {
            return Err("a script has run in the page, which has to be reloaded");
        }

        let is_own_name = name == rules.field_name;
        if url == rules.form_target && is_own_name && request.method == "POST" {
            return Ok(());
        }
        // A page in another tab can aim a form of its own at this one.
        let is_from_own_page = request.headers.iter().any(|(header, value)| {
            header.eq_ignore_ascii_case("origin") && rules.origins.contains(value)
        });
        if !is_from_own_page {
            return Err("a page of another origin sent the request");
        }

        let name = name.to_lowercase();
        let names_password = PASSWORD_WORDS.iter().any(|word| name.contains(word))
            || SHORT_PASSWORD_NAMES.contains(&name.as_str());
        if is_own_name || names_password {
            Ok(())
        } else {
            Err("it is not sent as a password")
        }
    }

    fn is_own_origin(&self, url: &Url) -> bool {
        self.rules.origins.contains(&url.origin().ascii_serialization())
    }

    async fn on_response(&self, cdp_session: &str, exchange: Exchange, status: u16) {
        let Exchange { request_id, request, response_headers, .. } = exchange;
        let location = if REDIRECT_STATUSES.contains(&status) {
            location_in(&response_headers)
        } else {
            None
        };
        if let Some(location) = location
            && RESENDING_STATUSES.contains(&status)
            && request.method != "GET"
            && !self.stays_on_own_origin(&request.url, location)
        {
            let cause = "the site redirected it to another origin";
            return self.stop(cdp_session, request_id, &request.url, cause);
        }

        // The browser does not keep a redirect's body.
        let body = match location {
            Some(_) => Ok(Vec::new()),
            None => self.read_body(cdp_session, &request_id).await,
        };
        let Some(body) = body.or_debug("cannot read the response to a sign-in") else {
            return self
                .client
                .send_and_forget(cdp_session, FailRequest::access_denied(request_id));
        };

        let clean_body = self.without_password(&body);
        let mut clean_headers = response_headers.clone();
        for Header { value, .. } in &mut clean_headers {
            *value = String::from_utf8_lossy(&self.without_password(value.as_bytes())).into_owned();
        }
        if clean_body == body && clean_headers == response_headers {
            return self
                .client
                .send_and_forget(cdp_session, ContinueRequest { request_id });
        }

        clean_headers
            .retain(|header| !ENCODING_HEADERS.contains(&header.name.to_lowercase().as_str()));
        let response = FulfillRequest {
            request_id,
            response_code: status,
            response_headers: clean_headers,
            body: BASE64_STANDARD.encode(clean_body),
        };
        self.client.send_and_forget(cdp_session, response);
    }

    fn stays_on_own_origin(&self, request_url: &str, location: &str) -> bool {
        let Ok(base) = Url::parse(request_url) else { return false };
        base.join(location).is_ok_and(|target| self.is_own_origin(&target))
    }

    async fn read_body(&self, cdp_session: &str, request_id: &str) -> Result<Vec<u8>> {
        let paused = self.client.send(cdp_session, GetPausedBody { request_id }).await?;
        if paused.base64_encoded {
            decode_base64(&paused.body)
        } else {
            Ok(paused.body.into())
        }
    }

    fn without_password(&self, content: &[u8]) -> Vec<u8> {
        spelling::replace_echoes(content, &self.rules.password.0, &self.rules.stand_in)
    }

    /// Fails a request. Sending the stand-in would count as a wrong password, and could lock the
    /// owner out.
    fn stop(&self, cdp_session: &str, request_id: String, url: &str, cause: &str) {
        let cause = format!("the saved password was not sent, because {cause}");
        self.guard.activity.record_failure(url, cause);
        self.client
            .send_and_forget(cdp_session, FailRequest::access_denied(request_id));
    }
}

/// Returns a request's body, unless it holds a file or is not text.
fn body_of(request: &Outgoing) -> Option<String> {
    let mut body = Vec::new();
    for part in &request.post_data_entries {
        body.extend(decode_base64(part.bytes.as_deref()?).ok()?);
    }
    String::from_utf8(body).ok()
}

fn location_in(headers: &[Header]) -> Option<&str> {
    let header = headers
        .iter()
        .find(|header| header.name.eq_ignore_ascii_case("location"))?;
    Some(&header.value)
}
