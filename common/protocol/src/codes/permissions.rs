//! The error codes of calls that the owner has not allowed.

error_codes! {
    title: "Permissions";

    /// The owner did not answer the prompt in time, and nothing ran.
    APPROVAL_EXPIRED = "approval_expired",
        remedy: "Tell them that you are asking, and repeat the call.";

    /// The owner has not answered the prompt yet.
    APPROVAL_PENDING = "approval_pending",
        remedy: "Wait with `get_deferred_result`, or repeat the same call once they have \
            approved.";

    /// The owner accepts calls only from agents that give their name.
    CALLER_IDENTITY_REQUIRED = "caller_identity_required",
        remedy: "Add `--ai-thread NAME`, or set `ADOM_AI_THREAD`.";

    /// Commands cannot be confined to a folder on this desktop, so `run` cannot be granted.
    CONFINEMENT_UNAVAILABLE = "confinement_unavailable",
        remedy: "Tell the owner what the message says, or ask for `execute`.";

    /// The owner refused the call.
    DENIED = "denied",
        remedy: "Do not try another way. Ask them what they would like.";

    /// Only the owner may do this, at their own computer.
    HUMAN_ONLY = "human_only",
        remedy: "Ask the owner to do it.";

    /// The owner has not allowed mouse and keyboard input. They have now been asked.
    INPUT_NOT_APPROVED = "input_not_approved",
        remedy: "Repeat the call with a `reason`, which makes it wait for their answer.";

    /// The call came upon a private file that the owner was not asked about.
    NEEDS_APPROVAL = "needs_approval",
        remedy: "Name that file in `request_access` or in a call of its own, or leave it out with \
            `exclude`.";

    /// The owner has paused all agents.
    PAUSED = "paused",
        remedy: "Tell them what you need. `adom-bridge resume` ends the pause.";

    /// The call needs the owner's approval, and gave no reason to show them.
    REASON_REQUIRED = "reason_required",
        remedy: "Repeat it with a `reason` of one sentence.";
}
