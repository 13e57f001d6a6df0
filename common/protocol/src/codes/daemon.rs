//! The error codes about the daemon itself: its state, its windows and its updates.

error_codes! {
    title: "The daemon and its updates";

    /// A release in the update feed is not signed by the owner's key.
    BAD_SIGNATURE = "bad_signature",
        remedy: "Check `update_public_key` in `config.json`, and who controls the feed.";

    /// The owner's `config.json` cannot be read, and has been left as it is.
    CONFIG_UNREADABLE = "config_unreadable",
        remedy: "The owner corrects the line that the message names.";

    /// The daemon was started without its windows.
    HEADLESS = "headless",
        remedy: "The owner restarts it without `--headless`.";

    /// The daemon cannot replace its own executable.
    INSTALL_NOT_WRITABLE = "install_not_writable",
        remedy: "The owner updates it in the way that it was installed.";

    /// A configuration file has a wrong value, and has been left as it is.
    INVALID_CONFIG = "invalid_config",
        remedy: "Correct the key that the message names.";

    /// The update feed is malformed.
    INVALID_FEED = "invalid_feed",
        remedy: "Check `update_feed` in `config.json`, and what that address serves.";

    /// The journal cannot be written, so no call that changes anything can run.
    JOURNAL_UNAVAILABLE = "journal_unavailable",
        remedy: "The owner checks the disk and the state folder.";

    /// The system's keychain is locked or is not running. What it holds has not been lost.
    KEYCHAIN_UNAVAILABLE = "keychain_unavailable",
        remedy: "The owner unlocks or starts it. Then repeat the call.";

    /// The application that started this daemon also updates it.
    MANAGED_BY_PARENT = "managed_by_parent",
        remedy: "Update that application.";

    /// The feed has no newer release.
    NO_UPDATE = "no_update",
        remedy: "Nothing needs doing.";

    /// This desktop has no update feed.
    NO_UPDATE_FEED = "no_update_feed",
        remedy: "The owner sets `update_feed` and `update_public_key` in `config.json`.";

    /// The desktop did not show the notification.
    NOTIFICATIONS_UNAVAILABLE = "notifications_unavailable",
        remedy: "The owner allows notifications, or starts a notification service.";

    /// The desktop cannot show a caption or the agent's cursor.
    OVERLAY_UNAVAILABLE = "overlay_unavailable",
        remedy: "Use `notify_user` to reach the owner.";

    /// No update has been downloaded yet.
    UPDATE_NOT_READY = "update_not_ready",
        remedy: "Call again when `update_status` says `updateReady`.";

    /// The daemon's own window could not be shown.
    WINDOW_FAILED = "window_failed",
        remedy: "The window needs OpenGL 2. The owner can use the `adom-bridge` commands in its \
            place.";

    /// The daemon's own window is closed or out of sight.
    WINDOW_HIDDEN = "window_hidden",
        remedy: "Bring it into view with `desktop_window_show`.";
}
