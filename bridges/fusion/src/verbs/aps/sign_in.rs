//! `aps_status` and `aps_auth` report on the owner's sign-in to Autodesk, and make one.

use adom_bridge_sdk::{Class, Cx, Nothing, Result, Verb};

use crate::aps::sign_in::{self, SignInStatus};
use crate::verbs::spec::aps_spec;

pub fn status_verb() -> Verb {
    let summary = "Say whether Autodesk's cloud is set up and signed in to. It asks nobody.";
    Verb::new(aps_spec("aps_status", summary).class(Class::Observe), status)
}

async fn status(cx: Cx, _: Nothing) -> Result<SignInStatus> {
    sign_in::status(&cx).await
}

pub fn auth_verb() -> Verb {
    let summary = "Open the owner's browser to sign in to Autodesk, and wait until they have.";
    Verb::new(aps_spec("aps_auth", summary).changes(), auth)
}

async fn auth(cx: Cx, _: Nothing) -> Result<SignInStatus> {
    sign_in::run(&cx).await
}
