//! How a call that lacks permission asks the owner, and waits for the answer.
//!
//! An approval runs a call once, and only when someone is there to take its reply. If the caller
//! has gone, the approval is held until the caller comes back or retries the same call.
//!
//! Identical calls *join* one prompt. The one that then runs on its approval is the *claimant*.

use std::sync::Arc;
use std::time::Duration;

use adom_owner_api::GrantDuration;
use adom_protocol::conversation::Note;
use adom_protocol::{Class, Code, Error, Result};

use super::keeper::Gate;
use super::prompt::{Prompt, PromptState, Question, Subject};
use crate::calls::ActiveCall;
use crate::permission::Need;

/// What an approved call is to do.
pub enum Approval {
    /// The call has claimed the approval, and is to run.
    Run,
    /// Another, identical call has claimed the approval. Its reply serves for both.
    ShareReplyOf(Arc<ActiveCall>),
}

/// What a waiting call does when an identical call claims their shared approval first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnDuplicate {
    /// It takes the other call's reply as its own.
    ShareReply,
    /// It raises a new prompt, because another call's reply would be of no use to it.
    AskAgain,
}

/// Returns the prompt that a call is to wait on. A call that gives no `reason` can only join a
/// prompt that is already open.
pub fn ask(gate: &Gate, question: Question, lifetime: Duration) -> Result<Arc<Prompt>> {
    if let Some(prompt) = gate.prompts.find_joinable(&question) {
        return Ok(prompt);
    }
    if question.reason.is_some() {
        return gate.prompts.raise(question, lifetime);
    }
    let needs_only_input = matches!(question.needs[..], [Need::Class(Class::Input) | Need::Use(_)]);
    if !needs_only_input {
        return Err(reason_required_error(&question.needs));
    }

    // Input without a reason is refused too, but the owner is asked for a grant on its behalf.
    let grant_question = Question {
        subject: Subject::Grant(GrantDuration::HOUR),
        detail: format!("Tried without a grant:\n{}", question.detail),
        ..question
    };
    let prompt = gate.prompts.raise(grant_question, lifetime)?;
    Err(input_not_approved_error(&prompt))
}

/// Waits until `call` may go on. If it has to ask again, the new prompt lasts for `lifetime`.
pub async fn wait_for_call(
    gate: &Gate,
    call: &Arc<ActiveCall>,
    mut prompt: Arc<Prompt>,
    on_duplicate: OnDuplicate,
    lifetime: Duration,
) -> Result<Approval> {
    let approval = loop {
        announce_waiting(call, &prompt);
        let claimant = tokio::select! {
            biased;
            reason = call.stopped() => return Err(reason),
            claimant = wait_for_claimant(gate, &prompt, call) => claimant?,
            () = prompt.expired() => return Err(expired_error()),
        };

        if let Some(claimant) = claimant {
            if Arc::ptr_eq(&claimant, call) {
                break Approval::Run;
            }
            if on_duplicate == OnDuplicate::ShareReply {
                break Approval::ShareReplyOf(claimant);
            }
            if !call.channel.is_reply_awaited() {
                let message = "An identical retry took this call's place.";
                return Err(Error::new(Code::CANCELLED, message));
            }
        }
        // The approval went to another call, or the grant that stood for it has ended. So the
        // owner is asked again, unless a grant has come meanwhile.
        prompt = gate.prompts.raise(prompt.question.clone(), lifetime)?;
        gate.resolve_covered_prompts();
    };

    call.channel.clear_prompt();
    call.send_note(&Note::Approved);
    Ok(approval)
}

/// Waits for the answer to a prompt that `call` raised to ask for a grant.
pub async fn wait_for_grant(call: &ActiveCall, prompt: &Prompt) -> Result<()> {
    announce_waiting(call, prompt);
    tokio::select! {
        () = prompt.answered() => {}
        () = prompt.expired() => return Err(expired_error()),
        reason = call.stopped() => return Err(reason),
    }
    match &*prompt.state.borrow() {
        PromptState::Refused(error) => Err(error.clone()),
        _ => Ok(()),
    }
}

/// Notes that the call waits on `prompt`, and tells the caller if the owner has yet to answer.
fn announce_waiting(call: &ActiveCall, prompt: &Prompt) {
    call.channel.set_prompt(prompt.id.clone());
    if prompt.is_pending() {
        call.send_note(&Note::Waiting { prompt: prompt.id.clone() });
    }
}

/// Waits until the approval has been spent, and returns the call that it was spent on.
///
/// The approval goes to the first call on the prompt whose reply someone awaits. That may be `call`
/// itself. The result is `None` if a grant stood in for the approval, and that grant has now ended.
async fn wait_for_claimant(
    gate: &Gate,
    prompt: &Prompt,
    call: &Arc<ActiveCall>,
) -> Result<Option<Arc<ActiveCall>>> {
    let mut states = prompt.state.subscribe();
    loop {
        let state = states.borrow_and_update().clone();
        let rests_on_a_grant = matches!(state, PromptState::Covered);
        let is_claimable = match state {
            PromptState::Refused(error) => return Err(error),
            PromptState::Claimed(claimant) => return Ok(Some(claimant)),
            PromptState::Approved | PromptState::Covered => !prompt.has_expired(),
            PromptState::Pending => false,
        };

        tokio::select! {
            _ = states.changed() => {}
            () = call.channel.reply_awaited(), if is_claimable => {
                if rests_on_a_grant && !gate.covers(prompt) {
                    return Ok(None);
                }
                prompt.claim(call);
            }
        }
    }
}

fn reason_required_error(needs: &[Need]) -> Error {
    Error::new(Code::REASON_REQUIRED, "This needs the owner's approval, and they need a reason.")
        .with("needs", names_of(needs))
        .hint(r#"Add "reason": one plain sentence, which the owner reads word for word."#)
}

fn input_not_approved_error(prompt: &Prompt) -> Error {
    let hint = "They are being asked now; retry once they approve. \
                With a \"reason\", the call waits for their answer.";
    Error::new(Code::INPUT_NOT_APPROVED, "The owner has not allowed mouse and keyboard input.")
        .with("promptId", &prompt.id)
        .with("needs", names_of(&prompt.question.needs))
        .hint(hint)
}

fn names_of(needs: &[Need]) -> Vec<String> {
    needs.iter().map(Need::to_string).collect()
}

fn expired_error() -> Error {
    Error::new(Code::APPROVAL_EXPIRED, "The owner did not answer in time, and nothing ran.")
        .hint("Tell them that you are asking, then repeat the call.")
}
