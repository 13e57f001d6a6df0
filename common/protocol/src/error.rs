use std::borrow::Cow;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use crate::Fields;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The one field that says how a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Timeout,
    Busy,
    Error,
}

/// An `errorCode`. Codes that one verb alone gives are declared beside that verb.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Code(Cow<'static, str>);

impl Code {
    pub const AMBIGUOUS_TARGET: Self = Self::new("ambiguous_target");
    pub const APPROVAL_EXPIRED: Self = Self::new("approval_expired");
    pub const APPROVAL_PENDING: Self = Self::new("approval_pending");
    pub const BUSY: Self = Self::new("busy");
    pub const CANCELLED: Self = Self::new("cancelled");
    pub const CLI_REQUIRED: Self = Self::new("cli_required");
    pub const CONFLICT: Self = Self::new("conflict");
    pub const DENIED: Self = Self::new("denied");
    pub const DISK_FULL: Self = Self::new("disk_full");
    pub const FILE_CHANGED: Self = Self::new("file_changed");
    pub const FORBIDDEN: Self = Self::new("forbidden");
    pub const HUMAN_ONLY: Self = Self::new("human_only");
    pub const INTERNAL: Self = Self::new("internal_error");
    pub const INVALID_ARGS: Self = Self::new("invalid_args");
    pub const IO: Self = Self::new("io_error");
    pub const LINK_LOST: Self = Self::new("link_lost");
    pub const NEEDS_APPROVAL: Self = Self::new("needs_approval");
    pub const NO_DESKTOP: Self = Self::new("no_desktop");
    pub const NOT_FOUND: Self = Self::new("not_found");
    pub const NOTHING_TO_UNDO: Self = Self::new("nothing_to_undo");
    pub const OUTCOME_UNKNOWN: Self = Self::new("outcome_unknown");
    pub const PAUSED: Self = Self::new("paused");
    pub const PERMISSION_DENIED: Self = Self::new("permission_denied");
    pub const PROTOCOL: Self = Self::new("protocol_error");
    pub const RELAY_UNREACHABLE: Self = Self::new("relay_unreachable");
    pub const TARGET_NOT_FOUND: Self = Self::new("target_not_found");
    pub const TIMED_OUT: Self = Self::new("timed_out");
    pub const TOO_LARGE: Self = Self::new("too_large");
    pub const UNAUTHORIZED: Self = Self::new("unauthorized");
    pub const UNKNOWN_VERB: Self = Self::new("unknown_verb");
    pub const WINDOW_NOT_FOUND: Self = Self::new("window_not_found");
    pub const ALREADY_EXISTS: Self = Self::new("already_exists");
    pub const ALREADY_RECORDING: Self = Self::new("already_recording");
    pub const ALREADY_RUNNING: Self = Self::new("already_running");
    pub const AMBIGUOUS_MATCH: Self = Self::new("ambiguous_match");
    pub const AMBIGUOUS_NAME: Self = Self::new("ambiguous_name");
    pub const AMBIGUOUS_SELECTOR: Self = Self::new("ambiguous_selector");
    pub const APP_NOT_RESPONDING: Self = Self::new("app_not_responding");
    pub const APS_ERROR: Self = Self::new("aps_error");
    pub const APS_NOT_CONFIGURED: Self = Self::new("aps_not_configured");
    pub const APS_NOT_SIGNED_IN: Self = Self::new("aps_not_signed_in");
    pub const APS_RATE_LIMITED: Self = Self::new("aps_rate_limited");
    pub const APS_UNREACHABLE: Self = Self::new("aps_unreachable");
    pub const AX_NOT_TRUSTED: Self = Self::new("ax_not_trusted");
    pub const AX_UNAVAILABLE: Self = Self::new("ax_unavailable");
    pub const BAD_SIGNATURE: Self = Self::new("bad_signature");
    pub const BINARY_MISSING: Self = Self::new("binary_missing");
    pub const BLOCKING_COMMAND: Self = Self::new("blocking_command");
    pub const BOARD_NOT_OPEN: Self = Self::new("board_not_open");
    pub const BRIDGE_BROKEN: Self = Self::new("bridge_broken");
    pub const BRIDGE_BUNDLED: Self = Self::new("bridge_bundled");
    pub const BRIDGE_CONFLICT: Self = Self::new("bridge_conflict");
    pub const BRIDGE_DOWNGRADE: Self = Self::new("bridge_downgrade");
    pub const BRIDGE_ERROR: Self = Self::new("bridge_error");
    pub const BRIDGE_NOT_FOUND: Self = Self::new("bridge_not_found");
    pub const BRIDGE_PAUSED: Self = Self::new("bridge_paused");
    pub const BRIDGE_UNAVAILABLE: Self = Self::new("bridge_unavailable");
    pub const BROWSER_CLOSED: Self = Self::new("browser_closed");
    pub const BROWSER_LAUNCH_FAILED: Self = Self::new("browser_launch_failed");
    pub const BROWSER_NOT_INSTALLED: Self = Self::new("browser_not_installed");
    pub const BUILD_FAILED: Self = Self::new("build_failed");
    pub const BUILD_IN_PROGRESS: Self = Self::new("build_in_progress");
    pub const CALL_ID_REUSED: Self = Self::new("call_id_reused");
    pub const CALLER_IDENTITY_REQUIRED: Self = Self::new("caller_identity_required");
    pub const CDP_ERROR: Self = Self::new("cdp_error");
    pub const CHANGED_ON_DISK: Self = Self::new("changed_on_disk");
    pub const CHECKSUM_MISMATCH: Self = Self::new("checksum_mismatch");
    pub const CONFIG_UNREADABLE: Self = Self::new("config_unreadable");
    pub const CONTROL_DISABLED: Self = Self::new("control_disabled");
    pub const CONTROL_NOT_FOUND: Self = Self::new("control_not_found");
    pub const DESIGN_CHANGED: Self = Self::new("design_changed");
    pub const DESKTOP_ERROR: Self = Self::new("desktop_error");
    pub const DESKTOP_RECORD_NEEDS_CONFIRMATION: Self =
        Self::new("desktop_record_needs_confirmation");
    pub const DIALOG_OPEN: Self = Self::new("dialog_open");
    pub const DOWNLOAD_FAILED: Self = Self::new("download_failed");
    pub const DRC_FAILED: Self = Self::new("drc_failed");
    pub const EDIT_WOULD_LOSE_DATA: Self = Self::new("edit_would_lose_data");
    pub const ELEMENT_NOT_ACTIONABLE: Self = Self::new("element_not_actionable");
    pub const ELEMENT_NOT_FOUND: Self = Self::new("element_not_found");
    pub const EXPORT_FAILED: Self = Self::new("export_failed");
    pub const FETCH_FAILED: Self = Self::new("fetch_failed");
    pub const FFMPEG_NOT_FOUND: Self = Self::new("ffmpeg_not_found");
    pub const FFMPEG_NOT_INSTALLED: Self = Self::new("ffmpeg_not_installed");
    pub const FIREFOX_NO_CDP: Self = Self::new("firefox_no_cdp");
    pub const FOCUS_LOST: Self = Self::new("focus_lost");
    pub const FUSION_ADDIN_NOT_RESPONDING: Self = Self::new("fusion_addin_not_responding");
    pub const FUSION_ADDIN_OUTDATED: Self = Self::new("fusion_addin_outdated");
    pub const FUSION_DIALOG_OPEN: Self = Self::new("fusion_dialog_open");
    pub const FUSION_ERROR: Self = Self::new("fusion_error");
    pub const FUSION_MCP_ERROR: Self = Self::new("fusion_mcp_error");
    pub const FUSION_MCP_NOT_ENABLED: Self = Self::new("fusion_mcp_not_enabled");
    pub const FUSION_MCP_UNAVAILABLE: Self = Self::new("fusion_mcp_unavailable");
    pub const FUSION_NOT_INSTALLED: Self = Self::new("fusion_not_installed");
    pub const FUSION_NOT_RUNNING: Self = Self::new("fusion_not_running");
    pub const HD_NOT_RESPONDING: Self = Self::new("hd_not_responding");
    pub const HD_NOT_RUNNING: Self = Self::new("hd_not_running");
    pub const HEADLESS: Self = Self::new("headless");
    pub const INPUT_CLOSED: Self = Self::new("input_closed");
    pub const INPUT_NOT_APPROVED: Self = Self::new("input_not_approved");
    pub const INSECURE_URL: Self = Self::new("insecure_url");
    pub const INSTALL_FAILED: Self = Self::new("install_failed");
    pub const INSTALL_NOT_WRITABLE: Self = Self::new("install_not_writable");
    pub const INTERRUPTED: Self = Self::new("interrupted");
    pub const INVALID_ARCHIVE: Self = Self::new("invalid_archive");
    pub const INVALID_CONFIG: Self = Self::new("invalid_config");
    pub const INVALID_FEED: Self = Self::new("invalid_feed");
    pub const INVALID_FILE: Self = Self::new("invalid_file");
    pub const INVALID_MANIFEST: Self = Self::new("invalid_manifest");
    pub const INVALID_RULES: Self = Self::new("invalid_rules");
    pub const JOB_NOT_FOUND: Self = Self::new("job_not_found");
    pub const JOURNAL_UNAVAILABLE: Self = Self::new("journal_unavailable");
    pub const KICAD_BUSY: Self = Self::new("kicad_busy");
    pub const KICAD_CLI_FAILED: Self = Self::new("kicad_cli_failed");
    pub const KICAD_NOT_INSTALLED: Self = Self::new("kicad_not_installed");
    pub const KICAD_NOT_RUNNING: Self = Self::new("kicad_not_running");
    pub const KICAD_REFUSED: Self = Self::new("kicad_refused");
    pub const KICAD_UNSUPPORTED: Self = Self::new("kicad_unsupported");
    pub const KILL_FAILED: Self = Self::new("kill_failed");
    pub const LAUNCH_FAILED: Self = Self::new("launch_failed");
    pub const LAYER_COUNT_MISMATCH: Self = Self::new("layer_count_mismatch");
    pub const LOCAL_WORK: Self = Self::new("local_work");
    pub const MAIN_THREAD_BUSY: Self = Self::new("main_thread_busy");
    pub const MANAGED_BY_PARENT: Self = Self::new("managed_by_parent");
    pub const NAME_COLLISION: Self = Self::new("name_collision");
    pub const NATIVE_BROWSER_NOT_INSTALLED: Self = Self::new("native_browser_not_installed");
    pub const NATIVE_CDP_BLOCKED: Self = Self::new("native_cdp_blocked");
    pub const NATIVE_PROFILE_NOT_FOUND: Self = Self::new("native_profile_not_found");
    pub const NATIVE_RELAUNCH_REQUIRED: Self = Self::new("native_relaunch_required");
    pub const NATIVE_USER_DATA_MISSING: Self = Self::new("native_user_data_missing");
    pub const NAVIGATION_FAILED: Self = Self::new("navigation_failed");
    pub const NO_ACCESSIBILITY_TREE: Self = Self::new("no_accessibility_tree");
    pub const NO_ALLOWED_TAB: Self = Self::new("no_allowed_tab");
    pub const NO_BROWSER: Self = Self::new("no_browser");
    pub const NO_BUILD: Self = Self::new("no_build");
    pub const NO_DIALOG: Self = Self::new("no_dialog");
    pub const NO_DISPLAY: Self = Self::new("no_display");
    pub const NO_EFFECT: Self = Self::new("no_effect");
    pub const NO_HISTORY: Self = Self::new("no_history");
    pub const NO_HYDROGEN_REPO: Self = Self::new("no_hydrogen_repo");
    pub const NO_MATCH: Self = Self::new("no_match");
    pub const NO_OPEN_DESIGN: Self = Self::new("no_open_design");
    pub const NO_OPEN_DOCUMENT: Self = Self::new("no_open_document");
    pub const NO_TERMINAL: Self = Self::new("no_terminal");
    pub const NO_UPDATE: Self = Self::new("no_update");
    pub const NO_UPDATE_FEED: Self = Self::new("no_update_feed");
    pub const NO_WINDOW_LIST: Self = Self::new("no_window_list");
    pub const NODE_NOT_FOUND: Self = Self::new("node_not_found");
    pub const NOT_A_FILE: Self = Self::new("not_a_file");
    pub const NOT_ADOM_CLOUD: Self = Self::new("not_adom_cloud");
    pub const NOT_ALLOWED_IN_PUBLIC: Self = Self::new("not_allowed_in_public");
    pub const NOT_ANNOTATED: Self = Self::new("not_annotated");
    pub const NOT_EMPTY: Self = Self::new("not_empty");
    pub const NOT_KEPT: Self = Self::new("not_kept");
    pub const NOT_RECORDING: Self = Self::new("not_recording");
    pub const NOT_TEXT: Self = Self::new("not_text");
    pub const NOTIFICATIONS_UNAVAILABLE: Self = Self::new("notifications_unavailable");
    pub const OCR_FAILED: Self = Self::new("ocr_failed");
    pub const OCR_NOT_INSTALLED: Self = Self::new("ocr_not_installed");
    pub const OFF_SCREEN: Self = Self::new("off_screen");
    pub const OPEN_FAILED: Self = Self::new("open_failed");
    pub const OVERLAY_UNAVAILABLE: Self = Self::new("overlay_unavailable");
    pub const PAGE_CRASHED: Self = Self::new("page_crashed");
    pub const PAGE_FROZEN: Self = Self::new("page_frozen");
    pub const PART_LOCKED: Self = Self::new("part_locked");
    pub const PASSWORD_FIELD: Self = Self::new("password_field");
    pub const PATTERN_NOT_SEEN: Self = Self::new("pattern_not_seen");
    pub const POPUP_RISK: Self = Self::new("popup_risk");
    pub const PROFILE_IN_USE: Self = Self::new("profile_in_use");
    pub const PROFILE_NOT_FOUND: Self = Self::new("profile_not_found");
    pub const PYTHON_NOT_FOUND: Self = Self::new("python_not_found");
    pub const RDP_CLIENT_NOT_FOUND: Self = Self::new("rdp_client_not_found");
    pub const REASON_REQUIRED: Self = Self::new("reason_required");
    pub const RECORDING_FAILED: Self = Self::new("recording_failed");
    pub const RECOVERY_EXISTS: Self = Self::new("recovery_exists");
    pub const RELAY_START_FAILED: Self = Self::new("relay_start_failed");
    pub const RULES_NOT_LOADED: Self = Self::new("rules_not_loaded");
    pub const RUNTIME_UNUSABLE: Self = Self::new("runtime_unusable");
    pub const SCHEMATIC_MISMATCH: Self = Self::new("schematic_mismatch");
    pub const SCREEN_NOT_ALLOWED: Self = Self::new("screen_not_allowed");
    pub const SCRIPT_ERROR: Self = Self::new("script_error");
    pub const SELFTEST_FAILED: Self = Self::new("selftest_failed");
    pub const SESSION_IN_USE: Self = Self::new("session_in_use");
    pub const SESSION_LOCKED: Self = Self::new("session_locked");
    pub const SESSION_NOT_FOUND: Self = Self::new("session_not_found");
    pub const SHA_MISMATCH: Self = Self::new("sha_mismatch");
    pub const SHOT_NOT_FOUND: Self = Self::new("shot_not_found");
    pub const STALE_REF: Self = Self::new("stale_ref");
    pub const STILL_RUNNING: Self = Self::new("still_running");
    pub const TAB_CLOSED: Self = Self::new("tab_closed");
    pub const TAB_NOT_FOUND: Self = Self::new("tab_not_found");
    pub const TARGET_ELEVATED: Self = Self::new("target_elevated");
    pub const TOOL_FAILED: Self = Self::new("tool_failed");
    pub const TOOL_NOT_FOUND: Self = Self::new("tool_not_found");
    pub const TRUNCATED: Self = Self::new("truncated");
    pub const TUNNEL_FAILED: Self = Self::new("tunnel_failed");
    pub const TUNNEL_NOT_FOUND: Self = Self::new("tunnel_not_found");
    pub const UNENCODABLE: Self = Self::new("unencodable");
    pub const UNFINISHED: Self = Self::new("unfinished");
    pub const UNRESOLVED_VARIABLE: Self = Self::new("unresolved_variable");
    pub const UNSAFE_NAME: Self = Self::new("unsafe_name");
    pub const UNSAVED_CHANGES: Self = Self::new("unsaved_changes");
    pub const UNSUPPORTED: Self = Self::new("unsupported");
    pub const UNSUPPORTED_PLATFORM: Self = Self::new("unsupported_platform");
    pub const UNTYPEABLE: Self = Self::new("untypeable");
    pub const UPDATE_NOT_READY: Self = Self::new("update_not_ready");
    pub const WATCH_FAILED: Self = Self::new("watch_failed");
    pub const WIKI_CLI_MISSING: Self = Self::new("wiki_cli_missing");
    pub const WINDOW_COVERED: Self = Self::new("window_covered");
    pub const WINDOW_FAILED: Self = Self::new("window_failed");
    pub const WINDOW_HIDDEN: Self = Self::new("window_hidden");
    pub const WRONG_WORKSPACE: Self = Self::new("wrong_workspace");
    pub const WSL_NOT_INSTALLED: Self = Self::new("wsl_not_installed");
    pub const ZONE_FILL_FAILED: Self = Self::new("zone_fill_failed");

    pub const fn new(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn status(&self) -> Status {
        if [Self::TIMED_OUT, Self::APPROVAL_EXPIRED, Self::APPROVAL_PENDING, Self::LINK_LOST]
            .contains(self)
        {
            Status::Timeout
        } else if [Self::BUSY, Self::NO_DESKTOP, Self::PAUSED, Self::RELAY_UNREACHABLE]
            .contains(self)
        {
            Status::Busy
        } else {
            Status::Error
        }
    }
}

/// Why a call failed, and what to do next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hint: Option<String>,
    /// Stands beside the envelope in the reply.
    pub fields: Box<Fields>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None, fields: Box::default() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::INVALID_ARGS, message)
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Code::INTERNAL, cause.to_string())
    }

    pub fn no_desktop() -> Self {
        Self::new(Code::NO_DESKTOP, "No desktop client connected.").hint(
            "Ask the owner to start adom-bridge. To pair a new desktop, run `adom-desktop setup_desktop`.",
        )
    }

    /// A failure of the operating system on `subject`, usually a path.
    pub fn io(subject: impl fmt::Display, cause: io::Error) -> Self {
        let error = Self::from(cause);
        Self { message: format!("{subject}: {}", error.message), ..error }
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.fields
            .insert(name.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// Adds every field of a struct.
    #[must_use]
    pub fn with_all(mut self, details: impl Serialize) -> Self {
        if let Ok(serde_json::Value::Object(fields)) = serde_json::to_value(details) {
            self.fields.extend(fields);
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, " {hint}"))
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        cause.downcast::<Self>().unwrap_or_else(|cause| {
            let code = match cause.kind() {
                io::ErrorKind::NotFound => Code::NOT_FOUND,
                io::ErrorKind::PermissionDenied => Code::PERMISSION_DENIED,
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Code::DISK_FULL,
                _ => Code::IO,
            };
            Self::new(code, cause.to_string())
        })
    }
}

/// Lets an error cross `Read` and `Write` and come out whole.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}
