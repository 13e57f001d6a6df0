//! Asking for permission, seeing it and giving it up. None of these can give an agent any.

use std::sync::Arc;
use std::time::Duration;

use adom_protocol::args::{Nothing, OneOrMany};
use adom_protocol::{Class, Code, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::outcome_of_grant_prompt;
use crate::files::{about, expand, resolve};
use crate::gate::{Holder, Need, Prompt, Question, Subject};
use crate::owner::GrantView;
use crate::{Cx, Lasting, Principal, Scope, Verb};

const MAX_SCOPES: usize = 20;

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("permissions", name, summary);
    vec![
        Verb::new(
            spec(
                "permissions",
                "Show what you may do without asking, and your prompts that await the owner.",
            ),
            permissions,
        )
        .quiet(),
        Verb::new(
            spec(
                "request_access",
                "Ask the owner for folders and permission classes in one prompt, and wait for the answer.",
            )
            .notes("Needs a reason. A folder is narrower than any class, and more likely to be allowed.")
            .example(r#"{"folders":["~/boards/rev-b"],"for":"24h","reason":"Review the rev B layout."}"#)
            .timeout(660),
            request_access,
        ),
        Verb::new(
            spec(
                "request_shell_approval",
                "Ask the owner to allow everything for an hour, without waiting for the answer.",
            )
            .example(r#"{"reason":"Set up the toolchain."}"#),
            request_shell_approval,
        ),
        Verb::new(
            spec("shell_auto_approve", "Give up your grants. Only the owner can use it to grant.")
                .notes("An agent that tries to grant gets human_only, and the owner is asked instead.")
                .example(r#"{"duration_secs":0}"#),
            shell_auto_approve,
        )
        .works_paused(),
        Verb::new(
            spec(
                "desktop_revoke_approvals",
                "End your grants, and any that all agents share, and withdraw your pending prompts.",
            ),
            revoke_approvals,
        )
        .works_paused(),
    ]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Permissions {
    /// Classes that never ask.
    allowed: Vec<String>,
    /// Open without a grant, less their secrets and start-up files. So are new files in the temp folder.
    folders: Vec<String>,
    grants: Vec<GrantView>,
    /// Classes that would prompt.
    asks: Vec<String>,
    /// Prompt ids.
    pending: Vec<String>,
    paused: bool,
}

async fn permissions(cx: Cx, _: Nothing) -> Result<Permissions> {
    let (daemon, clearance) = (cx.daemon(), cx.clearance()?);
    let asks = [Class::Private, Class::Input, Class::Execute]
        .into_iter()
        .filter(|class| !clearance.has(&Need::Class(class.clone())));
    Ok(Permissions {
        allowed: vec![Class::Observe.into(), Class::Files.into()],
        folders: daemon.open_folders(),
        grants: own_grants(&cx),
        asks: asks.map(String::from).collect(),
        pending: daemon
            .gate
            .prompts
            .pending_of(cx.principal())
            .iter()
            .map(|prompt| prompt.id.clone())
            .collect(),
        paused: daemon.gate.is_paused(),
    })
}

fn own_grants(cx: &Cx) -> Vec<GrantView> {
    cx.daemon()
        .grants_of(cx.principal())
        .iter()
        .map(|grant| cx.daemon().grant_view(grant))
        .collect()
}

#[derive(Deserialize, JsonSchema)]
struct Access {
    /// Of private, input, execute and app:<bridge>.
    #[schemars(extend("aliases" = ["class"]))]
    classes: Option<OneOrMany<String>>,
    /// Folders on the desktop.
    #[schemars(extend("aliases" = ["folder", "paths", "path"]))]
    folders: Option<OneOrMany<String>>,
    /// 1h (default), 24h or always.
    #[serde(rename = "for")]
    lasting: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Grants {
    grants: Vec<GrantView>,
}

async fn request_access(cx: Cx, access: Access) -> Result<Grants> {
    let lasting = access.lasting.as_deref().map_or(Ok(Lasting::HOUR), str::parse)?;
    let [classes, folders] = [access.classes, access.folders]
        .map(|list| list.map(OneOrMany::into_vec).unwrap_or_default());
    if !(1..=MAX_SCOPES).contains(&(classes.len() + folders.len())) {
        return Err(Error::invalid(format!("Name 1 to {MAX_SCOPES} `classes` or `folders`.")));
    }
    let lacking = cx.blocking(move |cx| lacking(cx, &classes, &folders)).await?;
    if !lacking.is_empty() {
        if cx.reason().is_none() {
            return Err(Error::new(Code::REASON_REQUIRED, "The owner needs a reason.")
                .hint(r#"Add "reason": one plain sentence."#));
        }
        let prompt = ask_for_grant(&cx, lacking, lasting)?;
        cx.live().await_prompt(Some(&prompt));
        tokio::select! {
            outcome = outcome_of_grant_prompt(&prompt) => outcome?,
            why = cx.stopped() => return Err(why),
        }
    }
    Ok(Grants { grants: own_grants(&cx) })
}

fn lacking(cx: &Cx, classes: &[String], folders: &[String]) -> Result<Vec<Need>> {
    let (daemon, clearance) = (cx.daemon(), cx.clearance()?);
    let mut needs = Vec::new();
    for class in classes {
        match class.parse()? {
            Class::Owner => {
                return Err(Error::new(Code::HUMAN_ONLY, "The owner's powers are never granted."));
            }
            class => needs.extend(class.asks().then_some(Need::Class(class))),
        }
    }
    for folder in folders {
        let folder = expand(folder)?;
        needs.push(
            clearance
                .folder_need(daemon, &resolve(&folder)?)
                .map_err(|error| about(&folder, error))?,
        );
    }
    needs.retain(|need| !clearance.meets(daemon, need));
    Ok(needs)
}

fn ask_for_grant(cx: &Cx, needs: Vec<Need>, lasting: Lasting) -> Result<Arc<Prompt>> {
    if cx.daemon().gate.is_paused() {
        return Err(crate::gate::paused());
    }
    let asked: Vec<_> = needs
        .iter()
        .filter_map(Need::lasting)
        .map(|scope| scope.meaning())
        .collect();
    let question = Question {
        origin: cx.live().origin.clone(),
        caller: cx.caller().clone(),
        verb: cx.live().verb.clone(),
        reason: cx.reason().map(str::to_owned),
        detail: asked.join("\n"),
        needs,
        subject: Subject::Grant(lasting),
    };
    cx.daemon()
        .gate
        .prompts
        .raise(question, cx.clearance()?.config().prompt_lifetime())
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Requested {
    approved: bool,
    pending: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_id: Option<String>,
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

const ASKED: &str = "The owner is being asked. Tell them, and retry your verb once they approve.";

async fn request_shell_approval(cx: Cx, _: Nothing) -> Result<Requested> {
    if cx.clearance()?.has(&Need::Everything) {
        return Ok(Requested { approved: true, pending: false, prompt_id: None, hint: None });
    }
    let prompt = ask_for_grant(&cx, vec![Need::Everything], Lasting::HOUR)?;
    Ok(Requested {
        approved: false,
        pending: true,
        prompt_id: Some(prompt.id.clone()),
        hint: Some(ASKED),
    })
}

#[derive(Deserialize, JsonSchema)]
struct AutoApprove {
    /// 0 gives up every grant.
    #[schemars(extend("aliases" = ["durationSecs"]))]
    duration_secs: Option<u32>,
    /// false gives up every grant.
    permanent: Option<bool>,
}

async fn shell_auto_approve(cx: Cx, args: AutoApprove) -> Result<Grants> {
    let lasting = match (args.permanent, args.duration_secs) {
        (Some(true), _) => Lasting::Always,
        (_, Some(seconds @ 1..)) => Lasting::For(Duration::from_secs(seconds.into())),
        (None, None) => {
            return Err(Error::invalid("Give `duration_secs` or `permanent`.")
                .hint("`permissions` shows what you have."));
        }
        _ => {
            return revoke_approvals(cx, Nothing {})
                .await
                .map(|_| Grants { grants: Vec::new() });
        }
    };
    if cx.principal() != Principal::Owner {
        // A plain yes gives an hour at most, whatever was asked for.
        let prompt = ask_for_grant(&cx, vec![Need::Everything], Lasting::HOUR)?;
        return Err(Error::new(Code::HUMAN_ONLY, "Only the owner can grant.")
            .with("promptId", &prompt.id)
            .hint(ASKED));
    }
    cx.blocking(move |cx| {
        if lasting == Lasting::Always {
            cx.daemon().config.edit(|config| {
                Ok(std::mem::replace(&mut config.preferences.shell_auto_approve_permanent, true))
            })?;
            cx.daemon().forget_launch_flag();
        } else {
            cx.daemon().grant(Holder::Everyone, &[Scope::Everything], lasting)?;
        }
        Ok(Grants { grants: own_grants(cx) })
    })
    .await
}

#[derive(Serialize, JsonSchema)]
struct GivenUp {
    revoked: usize,
    denied: usize,
}

async fn revoke_approvals(cx: Cx, _: Nothing) -> Result<GivenUp> {
    cx.blocking(|cx| {
        let is_callers = |holder| match holder {
            Holder::Everyone => true,
            Holder::One(principal) => cx.owns(principal),
        };
        Ok(GivenUp {
            denied: cx.withdraw_own_prompts(|_| true),
            revoked: cx.daemon().revoke(|grant| is_callers(grant.holder))?,
        })
    })
    .await
}
