//! The verb that lists the owner's saved sign-ins, and the callback that hands one to the browser
//! bridge.

use adom_owner_api::Credentials;
use adom_protocol::args::Nothing;
use adom_protocol::bridge::{Callback, GetSignIn, SignIn};
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result, VerbSpec};

use crate::vault::Credential;
use crate::verb::{Cx, Plan, Verb};

const BROWSER_BRIDGE: &str = "browser";
const MAX_QUOTED_ORIGIN_BYTES: usize = 200;

/// Declares `credential_list`, and the callback.
pub fn verbs() -> Vec<Verb> {
    let summary = "List the sign-ins that the owner has saved for browser_fill.";
    let list_spec = VerbSpec::new("system", "credential_list", summary)
        .notes("No verb gives a password. The owner adds one with `adom-bridge credential add`.");
    // The callback must not be declared as changing anything, or the journal would keep its reply.
    let no_summary = "";
    let callback_spec = VerbSpec::new(BROWSER_BRIDGE, GetSignIn::VERB, no_summary);
    vec![
        Verb::new(list_spec, credential_list),
        Verb::planned(callback_spec, plan_sign_in, hand_over).for_bridges(),
    ]
}

async fn credential_list(cx: Cx, _: Nothing) -> Result<Credentials> {
    let credentials = cx.blocking(|cx| cx.services().vault.views()).await?;
    Ok(Credentials { credentials })
}

struct PlannedSignIn {
    credential: Credential,
    wants_password: bool,
}

fn plan_sign_in(request: GetSignIn, plan: &mut Plan<'_>) -> Result<PlannedSignIn> {
    let delegation = plan.call().delegation.as_deref();
    let is_from_browser = delegation.is_some_and(|lent| lent.bridge.name == BROWSER_BRIDGE);
    if !is_from_browser {
        return Err(Error::new(Code::FORBIDDEN, "Only the browser bridge may call this."));
    }
    let credential = plan.services().vault.find(&request.name)?;
    let Some(field_origin) = request.origins.first() else {
        return Err(Error::invalid("`origins` is empty."));
    };
    for origin in &request.origins {
        check_origin(&credential, origin)?;
    }

    let name = &credential.view.name;
    let has_username = !credential.username.is_empty();
    if !request.wants_password && !has_username {
        return Err(Error::invalid(format!("{name} has no user name, and only fills a password.")));
    }
    let action = if request.wants_password {
        "Sign in to"
    } else {
        "Give your user name to"
    };
    plan.show(&format!("{action} {field_origin}"));
    plan.show(&format!("Saved sign-in: {name}"));
    plan.need_credential(name)?;
    Ok(PlannedSignIn { credential, wants_password: request.wants_password })
}

fn check_origin(credential: &Credential, origin: &str) -> Result<()> {
    let allowed = &credential.view.origins;
    if allowed.iter().any(|own| own == origin) {
        return Ok(());
    }
    let name = &credential.view.name;
    let origin = clipped(origin, MAX_QUOTED_ORIGIN_BYTES);
    let message = format!("The sign-in {name} is not for {origin}.");
    Err(Error::new(Code::CREDENTIAL_WRONG_ORIGIN, message)
        .with("origins", allowed)
        .hint("The field's frame, the frames around it and its form's target must be on these."))
}

async fn hand_over(cx: Cx, planned: PlannedSignIn) -> Result<SignIn> {
    let PlannedSignIn { credential, wants_password } = planned;
    cx.blocking(move |_| {
        let password = if wants_password {
            Some(credential.password()?)
        } else {
            None
        };
        Ok(SignIn {
            username: credential.username,
            password,
            origins: credential.view.origins,
        })
    })
    .await
}
