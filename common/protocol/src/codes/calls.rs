//! The error codes of any call, and of the way from the agent to a desktop.

error_codes! {
    title: "Calls and connections";

    /// More than one connected desktop fits the call.
    AMBIGUOUS_TARGET = "ambiguous_target",
        remedy: "Add `--target NAME`, or `--target all`.";

    /// A limit on simultaneous work has been reached, or the call could not be sent. Nothing ran.
    BUSY = "busy",
        remedy: "Try again shortly.";

    /// The call's id was already used for a different call.
    CALL_ID_REUSED = "call_id_reused",
        remedy: "Use a new id for each call.";

    /// The call was cancelled before it finished.
    CANCELLED = "cancelled",
        remedy: "Check what it had done, and repeat it if it is still wanted.";

    /// The call moves files or keeps running, which a plain HTTP request cannot do.
    CLI_REQUIRED = "cli_required",
        remedy: "Make the call with `adom-desktop`.";

    /// The request came from a web page, or from another user of the computer.
    FORBIDDEN = "forbidden",
        remedy: "Call as the user who runs the daemon, without an `Origin` header.";

    /// Adom Bridge met a fault of its own.
    INTERNAL = "internal_error",
        remedy: "Report it, with the file that `adom-bridge report` writes.";

    /// An argument is missing, misspelt, of the wrong type or out of range.
    INVALID_ARGS = "invalid_args",
        remedy: "Follow the reply's `_hint`, or read `adom-desktop help <verb>`.";

    /// The connection to the desktop dropped and did not come back in time.
    LINK_LOST = "link_lost",
        remedy: "Check for the call's effect before you repeat it.";

    /// No desktop is connected to the relay.
    NO_DESKTOP = "no_desktop",
        remedy: "Ask the owner to start `adom-bridge`, or pair a desktop with `setup_desktop`.";

    /// The relay cannot be registered with an Adom account.
    NOT_ADOM_CLOUD = "not_adom_cloud",
        remedy: "Give the owner the pairing code that is in the reply.";

    /// The file, folder or other thing that the call names does not exist.
    NOT_FOUND = "not_found",
        remedy: "Check its name. The message says what was looked for.";

    /// The call may have run, but its result was lost. It was not run a second time.
    OUTCOME_UNKNOWN = "outcome_unknown",
        remedy: "Check for its effect before you repeat it.";

    /// The other side sent something that cannot be understood.
    PROTOCOL = "protocol_error",
        remedy: "Check that both programs are of the same version.";

    /// The relay could not be started.
    RELAY_START_FAILED = "relay_start_failed",
        remedy: "Read the cause in the message. Another program may hold its port.";

    /// No relay answers.
    RELAY_UNREACHABLE = "relay_unreachable",
        remedy: "Start one with `adom-desktop serve --supervise`.";

    /// No paired desktop has that name.
    TARGET_NOT_FOUND = "target_not_found",
        remedy: "List the desktops with `adom-desktop targets`.";

    /// The call took longer than its timeout or its `waitSeconds`.
    TIMED_OUT = "timed_out",
        remedy: "If the reply says `stillRunning`, use `get_deferred_result`. Otherwise raise \
            `timeoutSeconds`.";

    /// An argument, a file or a reply is over a stated limit.
    TOO_LARGE = "too_large",
        remedy: "Send or ask for less at once. Large content travels by `send_files` and \
            `pull_file`.";

    /// One leg of a tunnel does not work, and `failedLeg` says which.
    TUNNEL_FAILED = "tunnel_failed",
        remedy: "Start the service, free the port, or wait for the desktop to reconnect.";

    /// No such tunnel is open.
    TUNNEL_NOT_FOUND = "tunnel_not_found",
        remedy: "List the tunnels with `adom-desktop tunnel list`.";

    /// The API token is missing or wrong.
    UNAUTHORIZED = "unauthorized",
        remedy: "Use the relay's state folder, or set `ADOM_AUTH_TOKEN` to its `relay/api-token`.";

    /// Neither the CLI nor the desktop has that verb.
    UNKNOWN_VERB = "unknown_verb",
        remedy: "Search with `adom-desktop help <words>`. The desktop may need an update.";

    /// This system, application or file does not offer what was asked for.
    UNSUPPORTED = "unsupported",
        remedy: "Take the other route that the reply's `_hint` names.";
}
