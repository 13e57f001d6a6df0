//! The first stage of a call: checking its arguments, and whether its caller is admitted at all.

use adom_protocol::text::{clipped, visible};
use adom_protocol::{Caller, CheckedArgs, Code, Error, Fields, Options, Result, Transfer};

use super::details::CallDetails;
use crate::gate::paused_error;
use crate::principal::Principal;
use crate::services::Services;
use crate::verb::describe_arguments;

const MAX_REASON_BYTES: usize = 500;

/// A call's arguments, checked against its verb's declaration.
pub struct Arguments {
    /// The verb's own arguments, each under its main name.
    pub fields: Fields,
    /// The arguments that every verb takes, such as `timeoutSeconds`.
    pub options: Options,
}

/// Checks a call, and adds its caller, reason and arguments to `details` even if it is refused.
pub fn validate(services: &Services, details: &mut CallDetails, args: Fields) -> Result<Arguments> {
    let CheckedArgs { own: fields, options } = details.verb.spec.check_args(args)?;
    if let Some(caller) = caller_in(&options) {
        details.caller = caller;
    }
    details.reason = reason_in(&options);
    details.arguments_text = describe_arguments(&fields);

    check_verb_is_available(details)?;
    check_caller_is_admitted(services, details)?;
    Ok(Arguments { fields, options })
}

/// Returns the caller that the arguments name, which wins over one from a flag or a header.
fn caller_in(options: &Options) -> Option<Caller> {
    let caller = options.caller.clone()?.sanitized();
    if caller == Caller::default() {
        None
    } else {
        Some(caller)
    }
}

fn reason_in(options: &Options) -> Option<String> {
    let reason = options.reason.as_deref()?.trim();
    if reason.is_empty() {
        return None;
    }
    Some(visible(&clipped(reason, MAX_REASON_BYTES)))
}

/// Refuses a verb that this kind of caller cannot use.
fn check_verb_is_available(details: &CallDetails) -> Result<()> {
    let CallDetails { call, verb, .. } = details;
    // A callback is a call that a bridge makes while it is serving another call.
    let is_bridge_callback = call.delegation.is_some();
    let is_from_bridge = is_bridge_callback || call.origin.principal == Principal::Bridges;
    if verb.is_for_bridges && !is_from_bridge {
        return Err(Error::new(Code::FORBIDDEN, "Only a bridge may call this."));
    }
    if verb.spec.transfer == Transfer::Required && !call.can_stream() {
        let message = "This verb streams files, which a plain request cannot carry.";
        let hint = format!("Use the CLI: {}", verb.spec.usage());
        return Err(Error::new(Code::CLI_REQUIRED, message).hint(hint));
    }
    Ok(())
}

/// Refuses an agent during a pause, while the config is broken, or if it lacks a required name.
fn check_caller_is_admitted(services: &Services, details: &CallDetails) -> Result<()> {
    let CallDetails { call, verb, caller, .. } = details;
    if verb.works_paused || call.origin.principal == Principal::Owner {
        return Ok(());
    }
    if services.gate.is_paused() {
        return Err(paused_error());
    }
    let config = services.config.current()?;
    if config.preferences.require_caller_identity && caller.ai_thread.is_none() {
        return Err(Caller::required_by(&verb.spec.name));
    }
    Ok(())
}
