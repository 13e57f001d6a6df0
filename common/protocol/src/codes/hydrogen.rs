//! The error codes of the Hydrogen bridge.

error_codes! {
    title: "Hydrogen";

    /// Hydrogen is already running.
    ALREADY_RUNNING = "already_running",
        remedy: "Replace it with `hd_restart`.";

    /// Hydrogen's executable is not there.
    BINARY_MISSING = "binary_missing",
        remedy: "Build it with `hd_build_rust` or `hd_ship`.";

    /// A step of the build failed.
    BUILD_FAILED = "build_failed",
        remedy: "Read `hd_build_log`, and build again.";

    /// Hydrogen is being built or started.
    BUILD_IN_PROGRESS = "build_in_progress",
        remedy: "Wait until `hd_build_status` says that it is no longer building.";

    /// Hydrogen runs, but does not answer as it should.
    HD_NOT_RESPONDING = "hd_not_responding",
        remedy: "Read `hd_log`.";

    /// Hydrogen is not running.
    HD_NOT_RUNNING = "hd_not_running",
        remedy: "Start it with `hd_launch`.";

    /// Hydrogen could not be ended.
    KILL_FAILED = "kill_failed",
        remedy: "Ask the owner to close it.";

    /// The clone has changes or commits of its own, so nothing was changed.
    LOCAL_WORK = "local_work",
        remedy: "Ask the owner what is to become of them.";

    /// Nothing has been built yet.
    NO_BUILD = "no_build",
        remedy: "Start with `hd_build` or `hd_ship`.";

    /// The desktop has no clone of Hydrogen.
    NO_HYDROGEN_REPO = "no_hydrogen_repo",
        remedy: "The owner names its folder with `hd_repo` in `config.json`.";

    /// The desktop has no terminal to show the build in.
    NO_TERMINAL = "no_terminal",
        remedy: "Leave `show` out, and read `hd_build_log`.";

    /// That endpoint would destroy the owner's workspace, so public builds of Adom Bridge, such as
    /// this one, refuse it.
    NOT_ALLOWED_IN_PUBLIC = "not_allowed_in_public",
        remedy: "Ask the owner to do it themselves.";

    /// The source or the running build is not at the commit that was asked for.
    SHA_MISMATCH = "sha_mismatch",
        remedy: "Push the commit and try again, with `clean` if an old build was kept.";

    /// A tool such as git failed.
    TOOL_FAILED = "tool_failed",
        remedy: "Read its output in the message.";

    /// A tool that the build needs is not on the desktop's PATH.
    TOOL_NOT_FOUND = "tool_not_found",
        remedy: "Ask the owner to install it.";
}
