//! The names that a grant of a folder does not reach: secrets, and files that make the owner's tools run code.
//!
//! Every name here is in lower case, and is compared with a folded one.

use std::path::Path;

use adom_changes::Access;

/// Where credentials are kept, under the owner's home. They may be links into a shared folder, which is why the
/// hidden ones are listed too.
pub const SECRET_STORES: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".netrc",
    ".git-credentials",
    ".password-store",
    ".pki",
    ".mozilla",
    ".config/gcloud",
    ".config/gh",
    ".config/google-chrome",
    ".config/chromium",
    ".local/share/keyrings",
    "snap",
    "Library/Keychains",
    "Library/Cookies",
    "Library/Application Support",
    "AppData/Roaming",
    "AppData/Local/BraveSoftware",
    "AppData/Local/Chromium",
    "AppData/Local/Google",
    "AppData/Local/Microsoft",
    "AppData/Local/Packages",
    "_netrc",
];

/// Files that are secret wherever they are.
const SECRET_NAMES: &[&str] = &[
    "ntuser.dat",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ecdsa_sk",
    "id_ed25519",
    "id_ed25519_sk",
    "login data",
    "logins.json",
    "key4.db",
    "wallet.dat",
];
const SECRET_ENDINGS: &[&str] =
    &[".pem", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".kdbx", ".keychain", ".keychain-db"];

/// Hidden files and folders in which tools keep credentials.
const HIDDEN_SECRETS: &[&str] = &[
    ".adom",
    ".authinfo",
    ".boto",
    ".bundle",
    ".dev.vars",
    ".dockercfg",
    ".flaskenv",
    ".gem",
    ".gradle",
    ".m2",
    ".my.cnf",
    ".mylogin.cnf",
    ".rclone.conf",
    ".npmrc",
    ".pgpass",
    ".pulumi",
    ".pypirc",
    ".renviron",
    ".s3cfg",
    ".sentryclirc",
    ".terraform",
    ".terraformrc",
    ".wgetrc",
    ".curlrc",
    ".xauthority",
    // A disk's bin holds whatever was deleted, from anywhere.
    ".trash",
    ".trashes",
];
/// A hidden name that holds one of these is taken to be what it says.
const SECRET_FRAGMENTS: &[&str] =
    &["secret", "token", "credential", "passw", "cookie", "apikey", "_history"];
/// The same goes for these, but only as whole words: `.api_key` and `.env.local`, and not `.keymap`.
const SECRET_WORDS: &[&str] = &["auth", "env", "envrc", "key", "keys"];
/// `.env.example` and its like are made to be published.
const SAMPLE_ENDINGS: &[&str] = &[".example", ".sample", ".template", ".dist"];

/// Hidden files and folders that a shell, an editor, a debugger, git or a package manager obeys on finding them.
const HIDDEN_STARTUP_FILES: &[&str] = &[
    // Version control
    ".gitconfig",
    ".githooks",
    ".hg",
    ".hgrc",
    ".husky",
    ".jj",
    ".lefthook",
    ".lefthook.yml",
    ".pre-commit-config.yaml",
    ".repo",
    // Shells and what they load
    ".bash_login",
    ".bash_logout",
    ".bash_profile",
    ".bashrc",
    ".direnv",
    ".mise",
    ".mise.toml",
    ".mise.local.toml",
    ".profile",
    ".venv",
    ".xinitrc",
    ".xprofile",
    ".zlogin",
    ".zprofile",
    ".zshenv",
    ".zshrc",
    // Editors and coding agents
    ".aider.conf.yml",
    ".claude",
    ".codex",
    ".cursor",
    ".devcontainer",
    ".devcontainer.json",
    ".externaltoolbuilders",
    ".fleet",
    ".gemini",
    ".helix",
    ".idea",
    ".mcp.json",
    ".run",
    ".theia",
    ".vs",
    ".windsurf",
    ".zed",
    ".exrc",
    ".lvimrc",
    ".nvimrc",
    ".vim",
    ".vimrc",
    // Debuggers, interpreters and package managers
    ".cargo",
    ".gdbinit",
    ".ghci",
    ".irbrc",
    ".latexmkrc",
    ".lldbinit",
    ".mvn",
    ".pdbrc",
    ".pryrc",
    ".rprofile",
    ".yarn",
    ".yarnrc",
    ".yarnrc.yml",
    // File managers
    ".directory",
];
/// A hidden settings file with one of these endings is a program, such as `.eslintrc.js` or `.dir-locals.el`.
const SCRIPT_ENDINGS: &[&str] = &[".js", ".cjs", ".mjs", ".ts", ".lua", ".el", ".py"];

/// Says whether a file or folder of this name holds keys, so that not even a shared folder inside it is open.
pub fn is_secret_name(name: &str) -> bool {
    SECRET_NAMES.contains(&name) || ends_with_any(name, SECRET_ENDINGS)
}

/// Gives the place at which a grant of a folder above stops, if the name of `place` calls for one. That is `place`
/// itself, or the `.git` or `.vscode` folder that it is in, so that a grant of that folder covers all of its files.
/// `place` must be folded.
pub fn fence_for(place: &Path, access: Access) -> Option<&Path> {
    let name = place.file_name()?.to_str()?;
    // This runs for each part of each path in a walk, so the quick comparison of text comes first.
    let is_this_store =
        |store: &&str| store.ends_with(name) && store.starts_with('.') && place.ends_with(store);
    let is_in_hidden_store = SECRET_STORES.iter().any(is_this_store);
    if is_in_hidden_store || is_sensitive_hidden_name(name) || name.ends_with(".code-workspace") {
        return Some(place);
    }
    // Windows' Explorer obeys this one unasked.
    if name == "desktop.ini" && access == Access::Write {
        return Some(place);
    }
    let parent = place.parent()?;
    if parent.file_name().is_some_and(|folder| folder == ".vscode") && name != "extensions.json" {
        return Some(parent);
    }
    if is_git_setting(place, name, access) {
        return place.ancestors().find(|folder| folder.ends_with(".git"));
    }
    None
}

fn is_sensitive_hidden_name(name: &str) -> bool {
    if !name.starts_with('.') {
        return false;
    }
    // An editor's swap or backup file has the content of the file that it is named after.
    let edited = name
        .strip_suffix(".swp")
        .or(name.strip_suffix(".swo"))
        .or(name.strip_suffix('~'));
    if let Some(edited) = edited {
        let without_dot = edited.get(1..).unwrap_or_default();
        return is_sensitive_hidden_name(edited)
            || is_sensitive_hidden_name(without_dot)
            || is_secret_name(without_dot);
    }
    let mut words = name.split(|character: char| !character.is_alphabetic());
    let holds_secrets = name.starts_with(".trash-")
        || HIDDEN_SECRETS.contains(&name)
        || SECRET_FRAGMENTS.iter().any(|fragment| name.contains(fragment))
        || words.any(|word| SECRET_WORDS.contains(&word));
    let runs_code = HIDDEN_STARTUP_FILES.contains(&name) || ends_with_any(name, SCRIPT_ENDINGS);
    runs_code || holds_secrets && !ends_with_any(name, SAMPLE_ENDINGS)
}

/// In `.git`, the config and the hooks are closed to reading. All of it is closed to writing, since many of its files
/// can point git at another config.
fn is_git_setting(place: &Path, name: &str, access: Access) -> bool {
    if access == Access::Write {
        return name == ".git";
    }
    if !["config", "config.worktree", "hooks"].contains(&name) {
        return false;
    }
    let mut below_git = place.iter().skip_while(|part| *part != ".git").skip(1);
    // A branch may have any name.
    below_git
        .next()
        .is_some_and(|first| first != "refs" && first != "logs")
}

fn ends_with_any(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.ends_with(ending))
}
