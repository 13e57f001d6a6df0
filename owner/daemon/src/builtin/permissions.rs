//! The verbs by which an agent sees its permissions, asks for more, and gives them up.
//!
//! None of them can give an agent a permission by itself.
//!
//! A [`Need`] is one permission that a call requires. The call's *clearance* is what it may already
//! do, by its grants and by what the owner has approved for it.

use std::sync::Arc;
use std::time::Duration;

use adom_changes::paths::{about, resolve};
use adom_owner_api::{GrantDuration, GrantView, RUN_PREFIX, Scope, USE_PREFIX, expand_path};
use adom_protocol::args::{Nothing, OneOrMany};
use adom_protocol::{Class, Code, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::confinement::{check_grantable, check_proved};
use crate::gate::{Prompt, Question, Subject, approval, paused_error};
use crate::permission::{Grant, Holder, Need};
use crate::principal::Principal;
use crate::services::Services;
use crate::verb::{Cx, Verb};

const MAX_SCOPES_PER_REQUEST: usize = 20;
/// This is a minute more than a prompt waits by default.
const REQUEST_TIMEOUT_SECONDS: u64 = 660;
const OWNER_IS_ASKED_HINT: &str =
    "The owner is being asked. Tell them, and retry your verb once they approve.";

/// Declares the verbs of the `permissions` topic.
pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("permissions", name, summary);
    let permissions_spec = spec(
        "permissions",
        "Show what you may do without asking, and your prompts that await the owner.",
    );
    let request_access_spec = spec(
        "request_access",
        "Ask the owner for folders and permission classes in one prompt, and wait for the answer.",
    )
    .notes("Needs a reason. Ask for `run` in place of execute, and `use` in place of input.")
    .example(r#"{"run":["~/firmware"],"for":"24h","reason":"Build and test rev B."}"#)
    .timeout(REQUEST_TIMEOUT_SECONDS);
    let request_everything_spec = spec(
        "request_shell_approval",
        "Ask the owner to allow everything for an hour, without waiting for the answer.",
    )
    .example(r#"{"reason":"Set up the toolchain."}"#);
    let auto_approve_spec =
        spec("shell_auto_approve", "Give up your grants. Only the owner can use it to grant.")
            .notes("An agent that tries to grant gets human_only, and the owner is asked instead.")
            .example(r#"{"duration_secs":0}"#);
    let revoke_spec = spec(
        "desktop_revoke_approvals",
        "End your grants, and any that all agents share, and withdraw your pending prompts.",
    );

    vec![
        Verb::new(permissions_spec, permissions).quiet(),
        Verb::new(request_access_spec, request_access),
        Verb::new(request_everything_spec, request_shell_approval),
        Verb::new(auto_approve_spec, shell_auto_approve).works_paused(),
        Verb::new(revoke_spec, revoke_approvals).works_paused(),
    ]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Permissions {
    /// The classes that never ask.
    allowed: Vec<String>,
    /// The folders open without a grant, less secrets, start-up files and older downloads. New temp files are too.
    folders: Vec<String>,
    /// The grants that you have.
    grants: Vec<GrantView>,
    /// The classes that would prompt.
    asks: Vec<String>,
    /// Whether commands can be confined here, so that a `run` grant will do in place of `execute`.
    can_confine: bool,
    /// The ids of your prompts that await the owner.
    pending: Vec<String>,
    /// Whether the owner has paused all agents.
    paused: bool,
}

async fn permissions(cx: Cx, _: Nothing) -> Result<Permissions> {
    let can_confine = cx.blocking(|cx| Ok(check_proved(cx.services()).is_ok())).await?;
    let Services { config, gate, .. } = &**cx.services();
    let clearance = cx.clearance()?;
    let mut asking_classes = vec![Class::Private, Class::Input, Class::Execute];
    asking_classes.retain(|class| !clearance.has(&Need::Class(class.clone())));
    let prompts = gate.prompts.pending_of(cx.principal());

    Ok(Permissions {
        allowed: vec![Class::Observe.into(), Class::Files.into()],
        folders: config.last_good().open_folders(),
        grants: own_grants(&cx),
        asks: asking_classes.into_iter().map(String::from).collect(),
        can_confine,
        pending: prompts.iter().map(|prompt| prompt.id.clone()).collect(),
        paused: gate.is_paused(),
    })
}

fn own_grants(cx: &Cx) -> Vec<GrantView> {
    let grants = &cx.services().gate.grants;
    grants
        .held_by(cx.principal())
        .iter()
        .map(|grant| grants.view(grant))
        .collect()
}

#[derive(Deserialize, JsonSchema)]
#[allow(rustdoc::invalid_html_tags, reason = "`<bridge>` is a placeholder in the verb's help")]
struct AccessArgs {
    /// The classes to ask for, of private, screen, input, execute and app:<bridge>.
    #[schemars(extend("aliases" = ["class"]))]
    classes: Option<OneOrMany<String>>,
    /// The folders on the desktop to ask for.
    #[schemars(extend("aliases" = ["folder", "paths", "path"]))]
    folders: Option<OneOrMany<String>>,
    /// The folders in which to run confined commands. Each includes its files.
    run: Option<OneOrMany<String>>,
    /// The applications to click and type in, each by its `app` in the window list.
    #[serde(rename = "use")]
    applications: Option<OneOrMany<String>>,
    /// How long the grants last: 1h (default), 24h or always.
    #[serde(rename = "for")]
    duration: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Grants {
    /// The grants that you have now.
    grants: Vec<GrantView>,
}

async fn request_access(cx: Cx, args: AccessArgs) -> Result<Grants> {
    let duration = match &args.duration {
        Some(text) => text.parse()?,
        None => GrantDuration::HOUR,
    };
    let mut classes = args.classes.map(OneOrMany::into_vec).unwrap_or_default();
    let run_folders = args.run.map(OneOrMany::into_vec).unwrap_or_default();
    classes.extend(run_folders.iter().map(|folder| format!("{RUN_PREFIX}{folder}")));
    let applications = args.applications.map(OneOrMany::into_vec).unwrap_or_default();
    classes.extend(applications.iter().map(|app| format!("{USE_PREFIX}{app}")));
    let folders = args.folders.map(OneOrMany::into_vec).unwrap_or_default();
    let scope_count = classes.len() + folders.len();
    if !(1..=MAX_SCOPES_PER_REQUEST).contains(&scope_count) {
        let message =
            format!("Name 1 to {MAX_SCOPES_PER_REQUEST} `classes`, `folders`, `run` or `use`.");
        return Err(Error::invalid(message));
    }

    let needs = cx.blocking(move |cx| unmet_needs(cx, &classes, &folders)).await?;
    if !needs.is_empty() {
        if cx.reason().is_none() {
            return Err(Error::new(Code::REASON_REQUIRED, "The owner needs a reason.")
                .hint(r#"Add "reason": one plain sentence."#));
        }
        let prompt = ask_for_grant(&cx, needs, duration)?;
        approval::wait_for_grant(cx.call(), &prompt).await?;
    }
    Ok(Grants { grants: own_grants(&cx) })
}

/// Works out which of the requested classes and folders the caller does not have. It blocks.
fn unmet_needs(cx: &Cx, classes: &[String], folders: &[String]) -> Result<Vec<Need>> {
    let clearance = cx.clearance()?;
    let mut needs = Vec::new();
    for name in classes {
        if let Some(folder) = name.strip_prefix(RUN_PREFIX) {
            needs.push(need_to_run_in(cx, folder)?);
            continue;
        }
        if let Ok(Scope::Use(app)) = name.parse() {
            clearance.config().check_usable_alone(&app)?;
            needs.push(Need::Use(app));
            continue;
        }
        let class: Class = name.parse()?;
        if class == Class::Owner {
            return Err(Error::new(Code::HUMAN_ONLY, "The owner's powers are never granted."));
        }
        if class.needs_approval() {
            needs.push(Need::Class(class));
        }
    }
    for text in folders {
        let folder = expand_path(text)?;
        let need = clearance.need_to_be_granted(&resolve(&folder)?);
        needs.push(need.map_err(|error| about(&folder, error))?);
    }
    needs.retain(|need| !clearance.meets(need));
    Ok(needs)
}

/// Returns the need that a `run` grant of `folder` would meet. It blocks.
fn need_to_run_in(cx: &Cx, folder: &str) -> Result<Need> {
    let folder = resolve(&expand_path(folder)?)?;
    let clearance = cx.clearance()?;
    // A caller that may run any command lacks only the folder's files.
    if clearance.has(&Need::Class(Class::Execute)) {
        return clearance.need_to_be_granted(&folder);
    }
    check_grantable(cx.services(), &folder)?;
    Ok(Need::Run(folder))
}

/// Raises a prompt that grants `needs` for `duration`, unless the owner chooses another time.
fn ask_for_grant(cx: &Cx, needs: Vec<Need>, duration: GrantDuration) -> Result<Arc<Prompt>> {
    let gate = &cx.services().gate;
    // `shell_auto_approve` works during a pause, but must not ask for anything then.
    if gate.is_paused() {
        return Err(paused_error());
    }
    let scopes = needs.iter().filter_map(Need::scope_to_grant);
    let meanings: Vec<_> = scopes.map(|scope| scope.meaning()).collect();
    let question = Question {
        origin: cx.call().origin.clone(),
        caller: cx.caller().clone(),
        verb: cx.call().verb.clone(),
        reason: cx.reason().map(str::to_owned),
        detail: meanings.join("\n"),
        needs,
        subject: Subject::Grant(duration),
    };
    gate.prompts
        .raise(question, cx.clearance()?.config().prompt_lifetime())
}

/// Asks the owner to allow everything for an hour, whatever time the agent asked for.
fn ask_for_everything(cx: &Cx) -> Result<Arc<Prompt>> {
    ask_for_grant(cx, vec![Need::Everything], GrantDuration::HOUR)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Requested {
    /// Whether everything is allowed already.
    approved: bool,
    /// Whether the owner is being asked.
    pending: bool,
    /// The id of the prompt, while it is pending.
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_id: Option<String>,
    /// What to do next.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

async fn request_shell_approval(cx: Cx, _: Nothing) -> Result<Requested> {
    if cx.clearance()?.has(&Need::Everything) {
        return Ok(Requested { approved: true, pending: false, prompt_id: None, hint: None });
    }
    let prompt = ask_for_everything(&cx)?;
    Ok(Requested {
        approved: false,
        pending: true,
        prompt_id: Some(prompt.id.clone()),
        hint: Some(OWNER_IS_ASKED_HINT),
    })
}

#[derive(Deserialize, JsonSchema)]
struct AutoApproveArgs {
    /// How long to allow everything. 0 gives up every grant.
    #[schemars(extend("aliases" = ["durationSecs"]))]
    duration_secs: Option<u32>,
    /// Whether to allow everything for good. false gives up every grant.
    permanent: Option<bool>,
}

impl AutoApproveArgs {
    /// Returns how long everything is to be allowed, or `None` if every grant is to be given up.
    fn duration(&self) -> Result<Option<GrantDuration>> {
        if self.permanent.is_none() && self.duration_secs.is_none() {
            return Err(Error::invalid("Give `duration_secs` or `permanent`.")
                .hint("`permissions` shows what you have."));
        }
        if self.permanent == Some(true) {
            return Ok(Some(GrantDuration::Always));
        }
        match self.duration_secs {
            None | Some(0) => Ok(None),
            Some(seconds) => Ok(Some(GrantDuration::For(Duration::from_secs(seconds.into())))),
        }
    }
}

async fn shell_auto_approve(cx: Cx, args: AutoApproveArgs) -> Result<Grants> {
    let Some(duration) = args.duration()? else {
        cx.blocking(give_up_grants).await?;
        return Ok(Grants { grants: Vec::new() });
    };
    if cx.principal() != Principal::Owner {
        let prompt = ask_for_everything(&cx)?;
        return Err(Error::new(Code::HUMAN_ONLY, "Only the owner can grant.")
            .with("promptId", &prompt.id)
            .hint(OWNER_IS_ASKED_HINT));
    }
    cx.blocking(move |cx| grant_everything(cx.services(), duration))
        .await?;
    Ok(Grants { grants: own_grants(&cx) })
}

/// Allows every agent everything. A permanent grant is stored in the config. It blocks.
fn grant_everything(services: &Services, duration: GrantDuration) -> Result<()> {
    if duration != GrantDuration::Always {
        return services.gate.grant(Holder::Everyone, &[Scope::Everything], duration);
    }
    services.config.edit(|config| {
        config.preferences.shell_auto_approve_permanent = true;
        Ok(())
    })?;
    // A grant from the `--shell-approval` flag would otherwise overrule this setting.
    services.gate.grants.clear_launch_grant();
    Ok(())
}

#[derive(Serialize, JsonSchema)]
struct GivenUp {
    /// How many grants were ended.
    revoked: usize,
    /// How many prompts were withdrawn.
    denied: usize,
}

async fn revoke_approvals(cx: Cx, _: Nothing) -> Result<GivenUp> {
    cx.blocking(give_up_grants).await
}

/// Withdraws the caller's prompts, and ends every grant that it can use. It blocks.
fn give_up_grants(cx: &Cx) -> Result<GivenUp> {
    let caller_can_use = |grant: &Grant| match grant.holder {
        Holder::Everyone => true,
        Holder::One(principal) => cx.owns(principal),
    };
    let denied = cx.withdraw_own_prompts(|_| true);
    let grants = &cx.services().gate.grants;
    grants.count_revocation();
    let revoked = grants.revoke(caller_can_use)?;
    Ok(GivenUp { revoked, denied })
}
