//! Taking a call that lacks permission to the owner.

use std::sync::Arc;
use std::time::Duration;

use adom_protocol::{Class, Code, Error, Reply, Result};

use super::Live;
use crate::Daemon;
use crate::gate::{Lasting, Need, Prompt, Question, Stage, Subject};

pub enum Verdict {
    Run,
    /// An identical call is running on the same yes, and its reply serves for this one.
    Share(Arc<Live>),
}

/// The prompt that the call is to wait on, or why it may not ask.
pub fn ask(daemon: &Daemon, question: &Question, lifetime: Duration) -> Result<Arc<Prompt>> {
    let prompts = &daemon.gate.prompts;
    if let Some(prompt) = prompts.find(question) {
        return Ok(prompt);
    }
    if question.reason.is_some() {
        return prompts.raise(question.clone(), lifetime);
    }
    let needs: Vec<_> = question.needs.iter().map(Need::to_string).collect();
    if question.needs != [Need::Class(Class::Input)] {
        return Err(Error::new(
            Code::REASON_REQUIRED,
            "This needs the owner's approval, and they need a reason.",
        )
        .with("needs", needs)
        .hint(r#"Add "reason": one plain sentence, which the owner reads word for word."#));
    }
    let detail = format!("Tried without a grant:\n{}", question.detail);
    let prompt = prompts.raise(
        Question { subject: Subject::Grant(Lasting::HOUR), detail, ..question.clone() },
        lifetime,
    )?;
    Err(Error::new(Code::INPUT_NOT_APPROVED, "The owner has not allowed mouse and keyboard input.")
        .with("promptId", &prompt.id)
        .hint(r#"They are being asked now; retry once they approve. With a "reason", the call waits for their answer."#))
}

/// Waits for the answer. A yes runs the call only once someone is there to take its reply.
pub async fn wait(
    daemon: &Daemon,
    live: &Arc<Live>,
    mut prompt: Arc<Prompt>,
    may_share: bool,
) -> Result<Verdict> {
    let lifetime = daemon.config.last_good().prompt_lifetime();
    let verdict = loop {
        live.await_prompt(Some(&prompt));
        let winner = tokio::select! {
            biased;
            why = live.stopped() => return Err(why),
            winner = claimant(daemon, &prompt, live) => winner?,
            () = prompt.expired() => return Err(expired()),
        };
        match winner {
            Some(winner) if Arc::ptr_eq(&winner, live) => break Verdict::Run,
            Some(winner) if may_share => break Verdict::Share(winner),
            Some(_) if !live.is_awaited() => {
                return Err(Error::new(
                    Code::CANCELLED,
                    "An identical retry took this call's place.",
                ));
            }
            _ => prompt = daemon.gate.prompts.raise(prompt.question.clone(), lifetime)?,
        }
        daemon.settle_covered_prompts();
    };
    live.await_prompt(None);
    Ok(verdict)
}

/// The call that the yes was spent on, which is `live` if it gets there first. `None` when the yes has lapsed.
async fn claimant(daemon: &Daemon, prompt: &Prompt, live: &Arc<Live>) -> Result<Option<Arc<Live>>> {
    let mut stage = prompt.stage.subscribe();
    loop {
        let now = stage.borrow_and_update().clone();
        match now {
            Stage::Refused(why) => return Err(why),
            Stage::Claimed(winner) => return Ok(Some(winner)),
            Stage::Approved | Stage::Covered if !prompt.has_expired() => tokio::select! {
                () = live.awaited() => {
                    if matches!(now, Stage::Covered) && !daemon.covers(prompt) {
                        return Ok(None);
                    }
                    prompt.claim(live);
                }
                _ = stage.changed() => {}
            },
            _ => drop(stage.changed().await),
        }
    }
}

/// The two are one run, so cancelling either cancels it.
pub async fn share(live: &Live, winner: &Live) -> Reply {
    tokio::select! {
        _ = winner.reply() => {}
        why = live.stopped() => winner.stop(why),
    }
    winner.reply().await
}

/// Waits for the answer to a prompt that asks for a grant.
pub async fn outcome_of_grant_prompt(prompt: &Prompt) -> Result<()> {
    let mut stage = prompt.stage.subscribe();
    tokio::select! {
        answer = stage.wait_for(|stage| !matches!(stage, Stage::Pending)) => match &*answer.map_err(Error::internal)? {
            Stage::Refused(why) => Err(why.clone()),
            _ => Ok(()),
        },
        () = prompt.expired() => Err(expired()),
    }
}

fn expired() -> Error {
    Error::new(Code::APPROVAL_EXPIRED, "The owner did not answer in time, and nothing ran.")
        .hint("Tell them that you are asking, then repeat the call.")
}
