//! Filling in one of the owner's saved sign-ins.
//!
//! A password field gets only a *stand-in*, which `secrets` swaps for the password on its way to the
//! site. An *origin* is a site's scheme, host and port.

use std::sync::Arc;

use adom_bridge_sdk::{Code, Error, Result};
use adom_protocol::bridge::{GetSignIn, SignIn};
use adom_protocol::secret::{self, Password};
use url::Url;

use super::tab_call::TabCall;
use crate::cdp::fetch::{self, RequestPattern};
use crate::cdp::interception::SetBypassServiceWorker;
use crate::cdp::target::{AttachToTarget, DetachFromTarget};
use crate::network::{Side, is_loopback};
use crate::page::operations::{BeginFill, DescribeField, FieldDescription, FindUserField};
use crate::page::{Element, IfDisabled, Locator};
use crate::secrets::{ExclusiveUse, Swap, SwapRules};

/// A stand-in begins with one character of each kind that a form may insist on.
const STAND_IN_PREFIX: &str = "Aa1-";
/// A shorter stand-in could occur in a request by chance.
const MIN_STAND_IN_LENGTH: usize = 8;

/// A sign-in that the owner has allowed for one field, and that is still to be typed.
pub struct ApprovedSignIn<'tab> {
    field: Element<'tab>,
    description: FieldDescription,
    /// Where the field's form leads, if that is a web address.
    form_target: Option<Url>,
    /// The tab's count of documents, which identifies the page that the owner was asked about.
    document_count: u64,
    sign_in: SignIn,
}

impl TabCall {
    /// Asks the owner whether the sign-in `name` may go into a field. A field that it could not go
    /// into is refused first.
    pub async fn request_sign_in(
        &self,
        name: &str,
        locator: &Locator,
    ) -> Result<ApprovedSignIn<'_>> {
        self.check_can_keep_secret()?;
        let field = self.tab.reach(locator, IfDisabled::Wait).await?.element;
        let document_count = self.tab.state.borrow().document_count;
        self.bypass_service_workers(&field).await?;
        let description = field.run(DescribeField {}).await?;
        let form_target = description.form_target.as_deref().and_then(web_address);

        let mut urls = field.frame_urls().await?;
        urls.extend(form_target.as_ref().map(Url::to_string));
        let origins: Vec<String> = urls.iter().map(|url| origin_of(url)).collect();
        self.check_not_on_agents_machine(&origins)?;

        let wants_password = description.is_password;
        let request = GetSignIn { name: name.to_owned(), origins, wants_password };
        let sign_in = self.cx.send(request).await?;
        self.check_not_on_agents_machine(&sign_in.origins)?;
        Ok(ApprovedSignIn { field, description, form_target, document_count, sign_in })
    }

    /// Types a sign-in. A password field's form gets the user's name too, if it lacks one.
    pub async fn type_sign_in(&self, approved: ApprovedSignIn<'_>) -> Result<()> {
        // Much may have happened while the owner was thinking.
        self.check_can_keep_secret()?;
        if self.tab.state.borrow().document_count != approved.document_count {
            return Err(unsafe_error("The tab has left the page.", "Repeat the call."));
        }
        let SignIn { username, password, .. } = &approved.sign_in;
        let Some(password) = password else {
            return self.replace_text(&approved.field, username).await;
        };

        let user_field = approved.field.query(FindUserField {}).await?.element;
        if let Some(user_field) = user_field
            && !username.is_empty()
        {
            self.replace_text(&user_field, username).await?;
        }
        let stand_in = self.start_swap(&approved, password.clone()).await?;
        self.replace_text(&approved.field, &stand_in).await
    }

    async fn replace_text(&self, field: &Element<'_>, text: &str) -> Result<()> {
        field.run(BeginFill { text }).await?;
        self.tab.insert_text(text).await
    }

    fn check_can_keep_secret(&self) -> Result<()> {
        let browser = self.browser();
        if browser.is_owners() {
            let message = "A saved sign-in is not filled in in the owner's own browser.";
            return Err(unsafe_error(message, "Use a session from browser_open_window."));
        }
        if !browser.secrets.allows(ExclusiveUse::SavedPasswords) {
            return Err(raw_commands_error());
        }
        if self.tab.is_scripted() {
            let hint = "Close any tab that this one opened or was opened by, call browser_reload, \
                        and fill it in before any script.";
            return Err(unsafe_error("A script of yours may have changed this page.", hint));
        }
        Ok(())
    }

    /// Makes the tab's requests skip service workers from now on, so that they can be paused. It
    /// fails if one has already served the page something that an earlier script could have stored.
    async fn bypass_service_workers(&self, field: &Element<'_>) -> Result<()> {
        for cdp_session in [&self.tab.cdp_session, field.cdp_session()] {
            self.tab
                .send_in(cdp_session, SetBypassServiceWorker { bypass: true })
                .await?;
        }
        if self.tab.state.borrow().has_stored_content {
            let message =
                "Part of this page came from the site's storage, and not from its server.";
            return Err(unsafe_error(message, "Call browser_reload, and fill it in again."));
        }
        Ok(())
    }

    /// Refuses loopback origins in a session where those are the agent's own servers.
    fn check_not_on_agents_machine(&self, origins: &[String]) -> Result<()> {
        let side_of_localhost = self.browser().require_isolation()?.guard.localhost();
        let mut urls = origins.iter().filter_map(|origin| web_address(origin));
        if side_of_localhost == Side::Agent && urls.any(|url| is_loopback(&url)) {
            let message = "In this session, that address is your machine and not the owner's.";
            return Err(unsafe_error(message, "Open a session without \"from\":\"agent\"."));
        }
        Ok(())
    }

    /// Has the tab's requests watched for a new stand-in until it leaves the page, and returns that
    /// stand-in.
    async fn start_swap(
        &self,
        approved: &ApprovedSignIn<'_>,
        password: Password,
    ) -> Result<String> {
        let browser = self.browser();
        if !browser.secrets.claim(ExclusiveUse::SavedPasswords) {
            return Err(raw_commands_error());
        }
        let stand_in = new_stand_in(approved.description.max_length)?;
        let rules = SwapRules {
            stand_in: stand_in.clone(),
            password,
            origins: approved.sign_in.origins.clone(),
            field_name: approved.description.name.clone(),
            form_target: approved.form_target.clone(),
            document_count: approved.document_count,
        };
        let guard = browser.require_isolation()?.guard.clone();
        let swap = Arc::new(Swap::new(rules, self.tab.clone(), browser.client.clone(), guard));

        // A protocol session of its own leaves the guard's pausing of requests as it is.
        let target_id = self.target_of(approved.field.cdp_session());
        let cdp_session = browser.send(AttachToTarget::new(&target_id)).await?.session_id;
        browser.secrets.swaps.lock().insert(cdp_session.clone(), swap);
        self.end_swap_with_page(cdp_session.clone(), approved.document_count);

        let patterns = vec![RequestPattern { url_pattern: "http*" }];
        self.tab.send_in(&cdp_session, fetch::Enable { patterns }).await?;
        Ok(stand_in)
    }

    /// Returns the id of the tab, or of the frame in another process, that a protocol session is for.
    fn target_of(&self, cdp_session: &str) -> String {
        let frame_sessions = self.tab.frame_sessions.lock();
        let frame = frame_sessions.iter().find(|(_id, session)| *session == cdp_session);
        frame.map_or(&self.tab.target_id, |(id, _session)| id).clone()
    }

    fn end_swap_with_page(&self, cdp_session: String, document_count: u64) {
        let tab = self.tab.clone();
        let browser = self.session.browser.clone();
        tokio::spawn(async move {
            tab.wait_until(|state| state.is_closed || state.document_count != document_count)
                .await;
            browser.send_and_forget(DetachFromTarget { session_id: cdp_session.clone() });
            browser.secrets.swaps.lock().remove(&cdp_session);
        });
    }
}

fn new_stand_in(max_length: Option<usize>) -> Result<String> {
    let mut stand_in = format!("{STAND_IN_PREFIX}{}", secret::random_hex::<8>());
    stand_in.truncate(max_length.unwrap_or(usize::MAX));
    if stand_in.len() < MIN_STAND_IN_LENGTH {
        let message = format!("The field takes fewer than {MIN_STAND_IN_LENGTH} characters.");
        return Err(unsafe_error(&message, "Ask the owner to sign in by hand."));
    }
    Ok(stand_in)
}

/// Parses an http or https address, and drops its fragment, which is never sent.
fn web_address(text: &str) -> Option<Url> {
    let mut url = Url::parse(text).ok().filter(|url| url.scheme().starts_with("http"))?;
    url.set_fragment(None);
    Some(url)
}

fn origin_of(url: &str) -> String {
    match web_address(url) {
        Some(url) => url.origin().ascii_serialization(),
        None => "a page that came from no site".to_owned(),
    }
}

fn raw_commands_error() -> Error {
    let hint = "Close its sessions, and open a new one.";
    unsafe_error("browser_cdp has been used in this browser.", hint)
}

fn unsafe_error(message: &str, hint: &str) -> Error {
    Error::new(Code::CREDENTIAL_UNSAFE, message).hint(hint)
}
