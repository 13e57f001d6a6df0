//! What the dispatcher learns of a call on its way, for the prompt, the journal and the reply.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use adom_protocol::args::COMMON;
use adom_protocol::text::clipped;
use adom_protocol::{Call, Caller, Reply};

use crate::calls::{ActiveCall, fingerprint};
use crate::conceal::CallSecrets;
use crate::conceal::urls::{self, Reader};
use crate::gate::{Question, Subject};
use crate::permission::Need;
use crate::verb::{Verb, VerbSource, describe_arguments};

/// A bridge can make up verbs and error codes, so the log takes only this much of their names.
const MAX_LOGGED_NAME_BYTES: usize = 80;
const PASSWORD_NOTE: &str = "# The text goes into a password field, so it is not shown.";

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
    /// What the journal and the reply must not repeat.
    pub secrets: CallSecrets,
    /// A hash of what the call asks for, less its secrets. The journal keeps this one.
    pub stored_fingerprint: String,
    /// What the plan chose to show in place of the arguments.
    description_from_plan: OnceLock<String>,
    /// Whether the plan has found that the call types a password.
    masks_prompt: AtomicBool,
    /// The timeout that the caller or the plan chose in place of the verb's default.
    chosen_timeout: OnceLock<Duration>,
}

impl CallDetails {
    /// Starts with what is known before the arguments have been checked.
    pub fn new(
        active: Arc<ActiveCall>,
        verb: Arc<Verb>,
        call: &Call,
        verbs: &dyn VerbSource,
    ) -> Self {
        let find_verb = |name: &str| Some(verbs.find(name).ok()?.spec.clone());
        let secrets = CallSecrets::find(&verb.spec, &call.args, &find_verb);
        let stored_fingerprint = if secrets.masked_args == call.args {
            active.fingerprint.clone()
        } else {
            fingerprint(call, &secrets.masked_args)
        };
        Self {
            call: active,
            verb,
            caller: call.caller.clone().sanitized(),
            secrets,
            stored_fingerprint,
            reason: None,
            arguments_text: String::new(),
            description_from_plan: OnceLock::new(),
            masks_prompt: AtomicBool::new(false),
            chosen_timeout: OnceLock::new(),
        }
    }

    /// Says whether the call has an effect that must not happen twice.
    pub fn has_effect(&self) -> bool {
        self.verb.spec.changes
    }

    /// Returns what the prompt says that the call asks for. Nothing in it is masked, since a
    /// command could run the very text that looks like a credential.
    fn prompt_description(&self) -> String {
        let description = self.description_from_plan.get().unwrap_or(&self.arguments_text);
        description.clone()
    }

    /// Returns what the activity log says that the call asks for. It has no secrets.
    pub fn stored_description(&self) -> String {
        // A plan may word a secret argument in any way, so its description is then not used.
        if let Some(description) = self.description_from_plan.get()
            && !self.secrets.has_secret_argument
        {
            return urls::conceal(description, Reader::Journal);
        }
        let is_own = |name: &str| self.verb.spec.args.iter().any(|param| param.is_called(name));
        let is_common = |name: &str| COMMON.iter().any(|param| param.is_called(name));
        let mut args = self.secrets.masked_args.clone();
        args.retain(|name, value| !value.is_null() && (is_own(name) || !is_common(name)));
        describe_arguments(&args)
    }

    /// Returns the caller's reason, without any secret of the call that it repeats.
    pub fn stored_reason(&self) -> Option<String> {
        let reason = self.reason.as_deref()?;
        Some(self.secrets.conceal_in(reason, Reader::Journal))
    }

    /// Replaces the arguments in the call's description with what its plan showed.
    pub fn set_description(&self, text: String) {
        self.description_from_plan.get_or_init(|| text);
    }

    /// Has the prompt show no more of the call than the journal keeps.
    pub fn mask_prompt(&self) {
        self.masks_prompt.store(true, Ordering::Relaxed);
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
        let mut question = Question {
            origin: self.call.origin.clone(),
            caller: self.caller.clone(),
            verb: self.verb.spec.name.clone(),
            reason: self.reason.clone(),
            detail: self.prompt_description(),
            needs,
            subject: Subject::Call(self.call.fingerprint.clone()),
        };
        if self.masks_prompt.load(Ordering::Relaxed) {
            question.reason = self.stored_reason();
            question.detail = format!("{}\n{PASSWORD_NOTE}", self.stored_description());
        }
        question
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
