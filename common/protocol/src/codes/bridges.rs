//! The error codes of installing and running bridges.

error_codes! {
    title: "Bridges";

    /// The bridge is installed, but cannot be loaded.
    BRIDGE_BROKEN = "bridge_broken",
        remedy: "Install it again, or remove it with `bridge_uninstall`.";

    /// The bridge is part of the daemon, and cannot be removed.
    BRIDGE_BUNDLED = "bridge_bundled",
        remedy: "Turn it off with `bridge_pause`.";

    /// The bridge claims a verb or prefix that belongs to another.
    BRIDGE_CONFLICT = "bridge_conflict",
        remedy: "Rename its verbs, or remove the other bridge.";

    /// That version of the bridge is older than the one in use.
    BRIDGE_DOWNGRADE = "bridge_downgrade",
        remedy: "Install a newer version, or uninstall the present one first.";

    /// The bridge failed without giving a code of its own.
    BRIDGE_ERROR = "bridge_error",
        remedy: "Read the message, and then `bridge_log_read`.";

    /// No bridge has that name.
    BRIDGE_NOT_FOUND = "bridge_not_found",
        remedy: "List the bridges with `bridge_list`.";

    /// The bridge is paused.
    BRIDGE_PAUSED = "bridge_paused",
        remedy: "Let it run with `bridge_resume`.";

    /// The bridge did not start, was stopped, or keeps failing.
    BRIDGE_UNAVAILABLE = "bridge_unavailable",
        remedy: "Read why with `bridge_log_read`.";

    /// The bridge's `bridge.json` or its release manifest is malformed.
    INVALID_MANIFEST = "invalid_manifest",
        remedy: "Correct the field that the message names.";

    /// The bridge needs Node.js, which the desktop does not have.
    NODE_NOT_FOUND = "node_not_found",
        remedy: "Install it as the reply's `_hint` says.";

    /// The bridge needs Python, which the desktop does not have.
    PYTHON_NOT_FOUND = "python_not_found",
        remedy: "Install it as the reply's `_hint` says.";

    /// The Node.js or Python that was downloaded does not run on this computer.
    RUNTIME_UNUSABLE = "runtime_unusable",
        remedy: "Ask the owner to install one from their system's packages.";

    /// The bridge does not run on this operating system.
    UNSUPPORTED_PLATFORM = "unsupported_platform",
        remedy: "Use a desktop that it supports.";
}
