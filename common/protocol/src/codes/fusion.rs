//! The error codes of the Fusion bridge.

error_codes! {
    title: "Fusion and Autodesk's service";

    /// More than one document, project or folder has that name.
    AMBIGUOUS_NAME = "ambiguous_name",
        remedy: "Give its id, or its name with the extension.";

    /// Autodesk's service failed, or gave an answer that cannot be read.
    APS_ERROR = "aps_error",
        remedy: "Read the cause in the message, and try again.";

    /// The desktop has no Autodesk client id.
    APS_NOT_CONFIGURED = "aps_not_configured",
        remedy: "The owner registers an app at aps.autodesk.com, as the reply's `_hint` says.";

    /// The owner is not signed in to Autodesk, or the sign-in has lapsed.
    APS_NOT_SIGNED_IN = "aps_not_signed_in",
        remedy: "Open the sign-in page for them with `aps_auth`.";

    /// Autodesk is limiting requests.
    APS_RATE_LIMITED = "aps_rate_limited",
        remedy: "Wait for `retryAfterSeconds`.";

    /// Autodesk's service cannot be reached.
    APS_UNREACHABLE = "aps_unreachable",
        remedy: "Check the desktop's network, and try again.";

    /// The command would leave Fusion waiting for a person, so nothing was run.
    BLOCKING_COMMAND = "blocking_command",
        remedy: "Use the form of it that the reply's `_hint` gives.";

    /// Fusion made no file, or an empty one.
    EXPORT_FAILED = "export_failed",
        remedy: "Check with `fusion_screenshot_fusion` that the right view is active.";

    /// The add-in in Fusion does not answer.
    FUSION_ADDIN_NOT_RESPONDING = "fusion_addin_not_responding",
        remedy: "Try `fusion_dismiss_blocking_dialogs`. Otherwise the owner restarts Fusion.";

    /// Fusion is running an older add-in than the one that is installed.
    FUSION_ADDIN_OUTDATED = "fusion_addin_outdated",
        remedy: "The owner restarts Fusion.";

    /// Fusion is asking something in a dialog.
    FUSION_DIALOG_OPEN = "fusion_dialog_open",
        remedy: "Answer the dialog, which the reply describes.";

    /// Fusion failed or refused the request.
    FUSION_ERROR = "fusion_error",
        remedy: "Read the cause in the message.";

    /// Fusion's MCP server failed the request.
    FUSION_MCP_ERROR = "fusion_mcp_error",
        remedy: "Read the cause in the message.";

    /// Fusion's MCP server could not be switched on.
    FUSION_MCP_NOT_ENABLED = "fusion_mcp_not_enabled",
        remedy: "Tick Fusion MCP Server in Preferences, under General, API.";

    /// Fusion's MCP server does not answer.
    FUSION_MCP_UNAVAILABLE = "fusion_mcp_unavailable",
        remedy: "Call `fusion_start` and then `fusion_mcp_enable`. It needs a subscription.";

    /// The desktop has no Fusion.
    FUSION_NOT_INSTALLED = "fusion_not_installed",
        remedy: "The owner installs it. A board that is named by `filePath` needs no Fusion.";

    /// Fusion is not running.
    FUSION_NOT_RUNNING = "fusion_not_running",
        remedy: "Start it with `fusion_start`.";

    /// The board has another number of copper layers than the call gave.
    LAYER_COUNT_MISMATCH = "layer_count_mismatch",
        remedy: "Leave `layers` out.";

    /// Fusion is busy with another call, and this one did not start.
    MAIN_THREAD_BUSY = "main_thread_busy",
        remedy: "Wait until `fusion_addin_status` is no longer busy.";

    /// The owner's browser did not open for the sign-in.
    NO_BROWSER = "no_browser",
        remedy: "The owner sets a default browser.";

    /// Fusion has no document open.
    NO_OPEN_DOCUMENT = "no_open_document",
        remedy: "Open one, or give `filePath` if the verb takes it.";

    /// Fusion was told to open or switch to something, and has not done so yet.
    OPEN_FAILED = "open_failed",
        remedy: "Look at the reply's pictures, and ask `fusion_document_info` before you repeat \
            it.";

    /// A crash has left unsaved work of that document, so it was not opened.
    RECOVERY_EXISTS = "recovery_exists",
        remedy: "Ask the owner, and give `recovery` as `open` or `discard`.";

    /// Fusion did not take the design rules.
    RULES_NOT_LOADED = "rules_not_loaded",
        remedy: "Check the rules file. The reply has the `previousRules`.";

    /// Fusion is in another workspace than the verb needs.
    WRONG_WORKSPACE = "wrong_workspace",
        remedy: "Switch to the one that the message names.";
}
