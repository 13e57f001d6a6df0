//! The error codes of reading, writing, transferring and undoing changes to files.

error_codes! {
    title: "Files";

    /// Something is already there under that name.
    ALREADY_EXISTS = "already_exists",
        remedy: "Choose another name, or allow replacement as the reply's `_hint` says.";

    /// The text to replace occurs more than once.
    AMBIGUOUS_MATCH = "ambiguous_match",
        remedy: "Give more of the surrounding text, or ask to replace all.";

    /// What arrived does not have the checksum that its sender gave.
    CHECKSUM_MISMATCH = "checksum_mismatch",
        remedy: "Try again. If it happens again, the source is wrong or has been altered.";

    /// The file has been changed at the destination since the last sync.
    CONFLICT = "conflict",
        remedy: "Merge the two versions, or repeat the call with `overwrite`.";

    /// The disk has no room left.
    DISK_FULL = "disk_full",
        remedy: "Ask the owner to free some space.";

    /// A download could not be fetched.
    DOWNLOAD_FAILED = "download_failed",
        remedy: "Check the address and the desktop's network, and try again.";

    /// The file changed during the call, or since the change that was to be undone.
    FILE_CHANGED = "file_changed",
        remedy: "Read it again, and decide afresh.";

    /// The address is not https, so what it serves could be replaced on the way.
    INSECURE_URL = "insecure_url",
        remedy: "Use an https address.";

    /// An archive is damaged or unsafe, or lacks what it should hold.
    INVALID_ARCHIVE = "invalid_archive",
        remedy: "Get a sound copy of it.";

    /// The operating system failed to read or write something.
    IO = "io_error",
        remedy: "Read the cause in the message.";

    /// Two names of a transfer would be the same file on this disk.
    NAME_COLLISION = "name_collision",
        remedy: "Rename one, so that they differ in more than case or accents.";

    /// The text to replace does not occur in the file.
    NO_MATCH = "no_match",
        remedy: "Copy it from `read_file`. Spaces and letter case must agree.";

    /// The path is a folder, a device or a pipe where a file is needed.
    NOT_A_FILE = "not_a_file",
        remedy: "Name a regular file.";

    /// The folder still holds something.
    NOT_EMPTY = "not_empty",
        remedy: "Empty it first, or ask for a recursive delete.";

    /// The old content was not kept, or has expired, so the change cannot be undone.
    NOT_KEPT = "not_kept",
        remedy: "Restore it from another copy.";

    /// The content is not text in the expected encoding.
    NOT_TEXT = "not_text",
        remedy: "Give its `charset`, or fetch it with `pull_file`.";

    /// There is no change of yours left to undo.
    NOTHING_TO_UNDO = "nothing_to_undo",
        remedy: "List the changes with `file_history`.";

    /// The operating system or a service refused access.
    PERMISSION_DENIED = "permission_denied",
        remedy: "Ask the owner to change the file's permissions, or use another path.";

    /// A list of problems was cut short. This entry says how many were left out.
    TRUNCATED = "truncated",
        remedy: "Deal with those that are listed, and call again.";

    /// The file's encoding has no way to write some of the text.
    UNENCODABLE = "unencodable",
        remedy: "Use other text, or write the whole file anew as UTF-8.";

    /// The file is still being written, so it was skipped.
    UNFINISHED = "unfinished",
        remedy: "Call again when it is complete.";

    /// A name in a transfer is not a plain relative name.
    UNSAFE_NAME = "unsafe_name",
        remedy: "Rename the file.";

    /// The operating system cannot watch that folder.
    WATCH_FAILED = "watch_failed",
        remedy: "Check that it exists, and that the limit on watches has not been reached.";
}
