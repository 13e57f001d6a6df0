//! The error codes of the KiCad bridge, and of reading and ordering any board.

error_codes! {
    title: "KiCad and design files";

    /// No editor with its API switched on has that board open.
    BOARD_NOT_OPEN = "board_not_open",
        remedy: "Open it with `kicad_open_board`. If it is open already, use `kicad_close` first.";

    /// Files changed on disk after the editor read them, so nothing was saved over them.
    CHANGED_ON_DISK = "changed_on_disk",
        remedy: "Close the editor and open it again. If it has unsaved work, ask the owner.";

    /// The design was saved again while it was being read.
    DESIGN_CHANGED = "design_changed",
        remedy: "Call again.";

    /// The board breaks its design rules, so nothing was exported.
    DRC_FAILED = "drc_failed",
        remedy: "See the findings with `kicad_run_drc`. `allowViolations` exports anyway.";

    /// KiCad's API would drop something from these parts, so nothing was changed.
    EDIT_WOULD_LOSE_DATA = "edit_would_lose_data",
        remedy: "Ask the owner to make the edit, or accept the loss with `allowLoss`.";

    /// KiCad could not be installed.
    INSTALL_FAILED = "install_failed",
        remedy: "Ask the owner to install it from kicad.org.";

    /// The file is damaged, or is not of the kind that the verb reads.
    INVALID_FILE = "invalid_file",
        remedy: "Read the cause in the message.";

    /// KiCad cannot read the project's custom design rules.
    INVALID_RULES = "invalid_rules",
        remedy: "Correct them in Board Setup, under Custom Rules.";

    /// KiCad is busy with a dialog or a tool.
    KICAD_BUSY = "kicad_busy",
        remedy: "See its dialogs with `kicad_window_info`.";

    /// `kicad-cli` failed.
    KICAD_CLI_FAILED = "kicad_cli_failed",
        remedy: "Read its output in the message.";

    /// The desktop has no KiCad that is recent enough.
    KICAD_NOT_INSTALLED = "kicad_not_installed",
        remedy: "Offer to install it with `desktop_install_kicad`.";

    /// KiCad has no such window open.
    KICAD_NOT_RUNNING = "kicad_not_running",
        remedy: "Open it with `kicad_open_board` or a verb like it.";

    /// KiCad refused the request, and nothing was changed.
    KICAD_REFUSED = "kicad_refused",
        remedy: "Read its reason in the message.";

    /// This version of KiCad cannot do that.
    KICAD_UNSUPPORTED = "kicad_unsupported",
        remedy: "Ask the owner to update KiCad.";

    /// The call names no design, and none is known to be open.
    NO_OPEN_DESIGN = "no_open_design",
        remedy: "Give `path`.";

    /// Some parts of the schematic have no number, or share one.
    NOT_ANNOTATED = "not_annotated",
        remedy: "Annotate the schematic in KiCad.";

    /// The designer has locked the part in place.
    PART_LOCKED = "part_locked",
        remedy: "Ask the owner whether it may move.";

    /// The board disagrees with its schematic, so nothing was exported.
    SCHEMATIC_MISMATCH = "schematic_mismatch",
        remedy: "Update the board from the schematic. The reply lists the `mismatches`.";

    /// A field uses a text variable that is not defined.
    UNRESOLVED_VARIABLE = "unresolved_variable",
        remedy: "Define it in the project's text variables.";

    /// The application has unsaved work that the call would lose or leave out.
    UNSAVED_CHANGES = "unsaved_changes",
        remedy: "Save it first, or ask the owner.";

    /// The board's zones could not be filled.
    ZONE_FILL_FAILED = "zone_fill_failed",
        remedy: "With KiCad 8 or 9, the owner installs its Python module, `pcbnew`.";
}
