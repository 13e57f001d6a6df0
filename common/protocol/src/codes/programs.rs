//! The error codes of running commands and of starting and ending programs.

error_codes! {
    title: "Programs and commands";

    /// The job has ended, or its input has been closed.
    INPUT_CLOSED = "input_closed",
        remedy: "Read its last output with `process_read`.";

    /// You have no job with that id. Jobs end when the daemon does.
    JOB_NOT_FOUND = "job_not_found",
        remedy: "List your jobs with `process_list`.";

    /// The program could not be started, or ended as it started.
    LAUNCH_FAILED = "launch_failed",
        remedy: "Read the cause in the message.";

    /// The job ended without printing what was waited for.
    PATTERN_NOT_SEEN = "pattern_not_seen",
        remedy: "Read what it did print in the reply.";

    /// The script starts a program that is not there, which would raise a dialog on Windows.
    POPUP_RISK = "popup_risk",
        remedy: "Use `find_exe` and `launch`, or add `allowPopupRisk` if the script makes the \
            program.";

    /// The owner's browser has no such profile.
    PROFILE_NOT_FOUND = "profile_not_found",
        remedy: "List the profiles with `desktop_list_browsers`.";

    /// The desktop has no remote desktop client.
    RDP_CLIENT_NOT_FOUND = "rdp_client_not_found",
        remedy: "Ask the owner to install FreeRDP, or on a Mac the Windows App.";

    /// Some of the processes have not ended.
    STILL_RUNNING = "still_running",
        remedy: "Kill them by force, or ask the owner to close them.";

    /// `adom-wiki` is not installed on the desktop.
    WIKI_CLI_MISSING = "wiki_cli_missing",
        remedy: "Fetch the files with `pull_file`, and run it on your own machine.";

    /// The desktop has no Windows Subsystem for Linux.
    WSL_NOT_INSTALLED = "wsl_not_installed",
        remedy: "Run the script on the desktop itself, with `run_script`.";
}
