//! The error codes of looking at the screen, of input, and of other applications' controls.

error_codes! {
    title: "Screen, input and controls";

    /// More than one control or element fits the selector.
    AMBIGUOUS_SELECTOR = "ambiguous_selector",
        remedy: "Add `index`, or use a ref from a snapshot.";

    /// The application did not answer in time.
    APP_NOT_RESPONDING = "app_not_responding",
        remedy: "It may be busy. Try again, or look at a screenshot.";

    /// The window belongs to a password manager, or to another application that agents may not see.
    APPLICATION_HIDDEN = "application_hidden",
        remedy: "Ask the owner to do that step.";

    /// macOS has not allowed Adom Bridge to control other applications.
    AX_NOT_TRUSTED = "ax_not_trusted",
        remedy: "The owner allows it in System Settings, under Privacy & Security, Accessibility.";

    /// The desktop's accessibility service cannot be reached.
    AX_UNAVAILABLE = "ax_unavailable",
        remedy: "Follow the reply's `_hint`, or work from screenshots.";

    /// The control is disabled.
    CONTROL_DISABLED = "control_disabled",
        remedy: "Do what the application needs first, and try again.";

    /// No control fits the selector.
    CONTROL_NOT_FOUND = "control_not_found",
        remedy: "See what is there with `desktop_snapshot`.";

    /// The window system refused or failed the request.
    DESKTOP_ERROR = "desktop_error",
        remedy: "Read the cause in the message.";

    /// The call would record the owner's whole screen, and not a browser tab.
    DESKTOP_RECORD_NEEDS_CONFIRMATION = "desktop_record_needs_confirmation",
        remedy: "If that is what you want, add `confirmDesktopNotTabRecording`.";

    /// Recording needs ffmpeg, which the desktop does not have.
    FFMPEG_NOT_FOUND = "ffmpeg_not_found",
        remedy: "Ask the owner to install it.";

    /// The window did not take or keep the keyboard focus, so the input stopped.
    FOCUS_LOST = "focus_lost",
        remedy: "Look for a dialog in front of it, and try again.";

    /// The input was stopped before all of it was sent.
    INTERRUPTED = "interrupted",
        remedy: "Look at how far it got before you send the rest.";

    /// The application does not describe its controls.
    NO_ACCESSIBILITY_TREE = "no_accessibility_tree",
        remedy: "Work from a screenshot or `desktop_ocr`, or follow the reply's `_hint`.";

    /// The desktop has no screen.
    NO_DISPLAY = "no_display",
        remedy: "The owner starts the daemon in a graphical session, or with `--virtual-display`.";

    /// The application accepted the action, but the control did not change as asked.
    NO_EFFECT = "no_effect",
        remedy: "Use `desktop_click` or `desktop_type` with the control's ref.";

    /// This desktop cannot list its windows, which the bridge needs.
    NO_WINDOW_LIST = "no_window_list",
        remedy: "Follow the reply's `_hint`, or use verbs that need no window.";

    /// There is no recording to stop.
    NOT_RECORDING = "not_recording",
        remedy: "Start one first. `desktop_record_list` has the earlier ones.";

    /// Tesseract could not read the picture.
    OCR_FAILED = "ocr_failed",
        remedy: "Read the cause in the message. A language may not be installed.";

    /// The desktop has no Tesseract.
    OCR_NOT_INSTALLED = "ocr_not_installed",
        remedy: "Ask the owner to install it, or read a screenshot.";

    /// The point or control is not on any screen.
    OFF_SCREEN = "off_screen",
        remedy: "Scroll it into view with `desktop_ui_scroll`, or use `desktop_ui_click`.";

    /// The input was allowed for one application, and was stopped before it reached beyond that.
    OUTSIDE_APPLICATION = "outside_application",
        remedy: "See what is in the way, and name the window that you mean.";

    /// The control holds a password, and passwords are never read.
    PASSWORD_FIELD = "password_field",
        remedy: "Ask the owner for what you need to know.";

    /// ffmpeg failed while it recorded.
    RECORDING_FAILED = "recording_failed",
        remedy: "Read the cause in the message or the bridge's log.";

    /// The system has not allowed Adom Bridge to see or control the screen.
    SCREEN_NOT_ALLOWED = "screen_not_allowed",
        remedy: "The owner gives the consent that the reply's `_hint` names.";

    /// A check of the desktop's self-test failed.
    SELFTEST_FAILED = "selftest_failed",
        remedy: "Read which one in the reply.";

    /// The owner's screen is locked.
    SESSION_LOCKED = "session_locked",
        remedy: "Ask them to unlock it.";

    /// That `shotId` is unknown or has expired.
    SHOT_NOT_FOUND = "shot_not_found",
        remedy: "Take a new screenshot.";

    /// The control or element that the ref named is gone.
    STALE_REF = "stale_ref",
        remedy: "Take a new snapshot.";

    /// The window belongs to a program that runs as administrator.
    TARGET_ELEVATED = "target_elevated",
        remedy: "Ask the owner to start that program without administrator rights.";

    /// Some of the text cannot be typed on this desktop.
    UNTYPEABLE = "untypeable",
        remedy: "Set the control's value with `desktop_ui_set`, or paste the text.";

    /// Another window lies over that point.
    WINDOW_COVERED = "window_covered",
        remedy: "Bring the window to the front, or close what covers it.";

    /// No window fits the call.
    WINDOW_NOT_FOUND = "window_not_found",
        remedy: "List the windows with `desktop_list_windows`.";
}
