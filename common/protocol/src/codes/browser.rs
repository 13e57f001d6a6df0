//! The error codes of the browser bridge.

error_codes! {
    title: "Browser";

    /// The tab is already being recorded.
    ALREADY_RECORDING = "already_recording",
        remedy: "End that recording with `browser_record_stop`.";

    /// The browser has closed.
    BROWSER_CLOSED = "browser_closed",
        remedy: "Open another with `browser_open_window`.";

    /// The browser did not start.
    BROWSER_LAUNCH_FAILED = "browser_launch_failed",
        remedy: "Read why with `bridge_log_read`.";

    /// The desktop has no browser of the kind that is needed.
    BROWSER_NOT_INSTALLED = "browser_not_installed",
        remedy: "Fetch one with `browser_install`, or choose one from `desktop_list_browsers`.";

    /// The browser refused a DevTools command.
    CDP_ERROR = "cdp_error",
        remedy: "Read its reason in the message.";

    /// The owner has saved no sign-in of that name.
    CREDENTIAL_NOT_FOUND = "credential_not_found",
        remedy: "List them with `credential_list`. Only the owner can add one.";

    /// A saved sign-in cannot be kept secret in this page or browser, so it was not filled in.
    CREDENTIAL_UNSAFE = "credential_unsafe",
        remedy: "Follow the reply's `_hint`. After a script, `browser_reload` is enough.";

    /// The saved sign-in is for another site than the one that the field is in.
    CREDENTIAL_WRONG_ORIGIN = "credential_wrong_origin",
        remedy: "Go to one of the origins that `credential_list` gives for it.";

    /// The page or application is waiting on a dialog.
    DIALOG_OPEN = "dialog_open",
        remedy: "Answer the dialog, which the reply describes.";

    /// The element is hidden, disabled, covered or still moving.
    ELEMENT_NOT_ACTIONABLE = "element_not_actionable",
        remedy: "Deal with the cause that the message names, and try again.";

    /// No element fits.
    ELEMENT_NOT_FOUND = "element_not_found",
        remedy: "See what is there with `browser_snapshot`.";

    /// The address did not load.
    FETCH_FAILED = "fetch_failed",
        remedy: "Read the network error in the reply.";

    /// Firefox does not speak the DevTools protocol.
    FIREFOX_NO_CDP = "firefox_no_cdp",
        remedy: "Hand it an address with `desktop_open_url`, or use a Chromium browser.";

    /// The owner does not have that browser.
    NATIVE_BROWSER_NOT_INSTALLED = "native_browser_not_installed",
        remedy: "Choose one of the reply's `alternatives`.";

    /// The owner's browser will not open a debugging port.
    NATIVE_CDP_BLOCKED = "native_cdp_blocked",
        remedy: "Take one of the other routes that the reply names.";

    /// The owner's browser has no such profile.
    NATIVE_PROFILE_NOT_FOUND = "native_profile_not_found",
        remedy: "List the profiles with `desktop_list_browsers`.";

    /// The owner's browser is open without a debugging port, and would have to be restarted.
    NATIVE_RELAUNCH_REQUIRED = "native_relaunch_required",
        remedy: "Ask the owner, and then follow the reply's `_hint`.";

    /// The owner's browser has never been started.
    NATIVE_USER_DATA_MISSING = "native_user_data_missing",
        remedy: "Ask the owner to open it once.";

    /// The page did not load.
    NAVIGATION_FAILED = "navigation_failed",
        remedy: "Check the address, and read the cause in the message.";

    /// The owner has not allowed any tab of their own browser.
    NO_ALLOWED_TAB = "no_allowed_tab",
        remedy: "Ask them to click the extension's button in one. `nbrowser_pair` sets the \
            extension up.";

    /// The page has no dialog open.
    NO_DIALOG = "no_dialog",
        remedy: "Nothing needs answering.";

    /// The tab's history has no further page in that direction.
    NO_HISTORY = "no_history",
        remedy: "Navigate to an address.";

    /// The tab has crashed.
    PAGE_CRASHED = "page_crashed",
        remedy: "Load it again with `browser_reload`.";

    /// The page is not responding.
    PAGE_FROZEN = "page_frozen",
        remedy: "Stop its script with `browser_reload`, or close the tab.";

    /// The profile is open with another `from`.
    PROFILE_IN_USE = "profile_in_use",
        remedy: "Use another profile.";

    /// The script threw an error in the page.
    SCRIPT_ERROR = "script_error",
        remedy: "Correct the script.";

    /// The session is open with another browser, profile or `from`.
    SESSION_IN_USE = "session_in_use",
        remedy: "Close it, or choose another `sessionId`.";

    /// This thread has no such browser session.
    SESSION_NOT_FOUND = "session_not_found",
        remedy: "Open one with `browser_open_window`.";

    /// The tab closed during the call.
    TAB_CLOSED = "tab_closed",
        remedy: "See what is left with `browser_list_tabs`.";

    /// The session has no such tab.
    TAB_NOT_FOUND = "tab_not_found",
        remedy: "List its tabs with `browser_list_tabs`.";
}
