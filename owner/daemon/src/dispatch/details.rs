//! What the dispatcher learns of a call on its way, for the prompt, the journal and the reply.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use adom_protocol::text::clipped;
use adom_protocol::{Caller, Reply};

use crate::calls::ActiveCall;
use crate::gate::{Question, Subject};
use crate::permission::Need;
use crate::verb::Verb;

/// A bridge can make up verbs and error codes, so the log takes only this much of their names.
const MAX_LOGGED_NAME_BYTES: usize = 80;

/// What is known of a call. Validation fills in the public fields, and planning the private ones.
pub struct CallDetails {
    /// The call's shared state.
    pub call: Arc<ActiveCall>,
    /// The verb that it is for.
    pub verb: Arc<Verb>,
    /// Who the caller says that it is.
    pub caller: Caller,
    /// The reason that the caller gave, made safe to show.
    pub reason: Option<String>,
    /// The call's arguments, as the owner would see them.
    pub arguments_text: String,
    /// What the plan chose to show in place of the arguments.
    description_from_plan: OnceLock<String>,
    /// The timeout that the caller or the plan chose in place of the verb's default.
    chosen_timeout: OnceLock<Duration>,
}

impl CallDetails {
    /// Starts with what is known before the arguments have been read.
    pub fn new(call: Arc<ActiveCall>, verb: Arc<Verb>, caller: Caller) -> Self {
        Self {
            call,
            verb,
            caller: caller.sanitized(),
            reason: None,
            arguments_text: String::new(),
            description_from_plan: OnceLock::new(),
            chosen_timeout: OnceLock::new(),
        }
    }

    /// Says whether the call has an effect that must not happen twice.
    pub fn has_effect(&self) -> bool {
        self.verb.spec.changes
    }

    /// Returns what the prompt and the activity log say that the call asks for.
    pub fn description(&self) -> &str {
        self.description_from_plan.get().unwrap_or(&self.arguments_text)
    }

    /// Replaces the arguments in the call's description with what its plan showed.
    pub fn set_description(&self, text: String) {
        self.description_from_plan.get_or_init(|| text);
    }

    /// Returns how long the call's verb may run.
    pub fn timeout(&self) -> Duration {
        let default = Duration::from_secs(self.verb.spec.timeout_seconds);
        self.chosen_timeout.get().copied().unwrap_or(default)
    }

    /// Replaces the verb's default timeout.
    pub fn set_timeout(&self, timeout: Duration) {
        self.chosen_timeout.get_or_init(|| timeout);
    }

    /// Makes the question that asks the owner for `needs`, the permissions that the call lacks.
    pub fn question(&self, needs: Vec<Need>) -> Question {
        Question {
            origin: self.call.origin.clone(),
            caller: self.caller.clone(),
            verb: self.verb.spec.name.clone(),
            reason: self.reason.clone(),
            detail: self.description().to_owned(),
            needs,
            subject: Subject::Call(self.call.fingerprint.clone()),
        }
    }

    /// Writes the call's outcome to the diagnostic log, without its arguments or its result.
    pub fn log_outcome(&self, reply: &Reply) {
        let verb = || clipped(&self.verb.spec.name, MAX_LOGGED_NAME_BYTES);
        let duration_ms = reply.duration_ms;
        if let Some(code) = &reply.error_code {
            let code = clipped(code.as_str(), MAX_LOGGED_NAME_BYTES);
            tracing::info!(verb = verb(), code, duration_ms, "call failed");
        } else {
            tracing::debug!(verb = verb(), success = reply.succeeded(), duration_ms, "call ended");
        }
    }
}
