//! The names that a grant of a folder does not reach.
//!
//! These are secrets, and start-up files that make the owner's tools run code. Names are compared
//! in their folded form, which is in lower case.

use std::ffi::OsStr;
use std::path::Path;

use adom_changes::Access;
use adom_confine::ProtectedNames;

/// The places under the owner's home folder where credentials are kept.
///
/// Hidden names in the home folder are private anyway. They are listed too, because any of them may
/// be a link into a shared folder.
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

/// The names of files that are secret wherever they are.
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
/// The extensions of files that are secret wherever they are.
const SECRET_ENDINGS: &[&str] =
    &[".pem", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".kdbx", ".keychain", ".keychain-db"];

/// The hidden files and folders in which tools keep credentials.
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
    // A disk's trash folder holds whatever was deleted, from anywhere.
    ".trash",
    ".trashes",
];
/// A hidden name that contains one of these is taken for a secret.
const SECRET_FRAGMENTS: &[&str] =
    &["secret", "token", "credential", "passw", "cookie", "apikey", "_history"];
/// A hidden name with one of these as a whole word is a secret: `.api_key`, but not `.keymap`.
const SECRET_WORDS: &[&str] = &["auth", "env", "envrc", "key", "keys"];
/// A name with one of these endings, such as `.env.example`, is made to be published.
const SAMPLE_ENDINGS: &[&str] = &[".example", ".sample", ".template", ".dist"];

/// The hidden files and folders that a shell, an editor or another tool obeys on finding them.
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
/// A hidden file with one of these endings, such as `.eslintrc.js`, is a program that a tool runs.
const SCRIPT_ENDINGS: &[&str] = &[".js", ".cjs", ".mjs", ".ts", ".lua", ".el", ".py"];
/// The endings that editors give their swap and backup copies of a file.
const BACKUP_ENDINGS: &[&str] = &[".swp", ".swo", "~"];

/// Lists the names that [`boundary_for`] closes to writing, for a sandbox that cannot ask about
/// each path. `.git` and editors' backup copies are left out.
pub fn protected_names() -> ProtectedNames {
    let hidden_stores = SECRET_STORES.iter().filter(|store| store.starts_with('.'));
    let mut whole = [HIDDEN_STARTUP_FILES, HIDDEN_SECRETS, &[".vscode", "desktop.ini"]].concat();
    whole.extend(hidden_stores);
    ProtectedNames {
        whole,
        endings: &[".code-workspace"],
        hidden_endings: SCRIPT_ENDINGS,
        secret_fragments: SECRET_FRAGMENTS,
        secret_words: SECRET_WORDS,
        sample_endings: SAMPLE_ENDINGS,
    }
}

/// Says whether a file or folder of this name holds keys.
///
/// Everything inside such a folder is private, even a folder that the owner has shared.
pub fn is_secret_name(name: &str) -> bool {
    SECRET_NAMES.contains(&name) || ends_with_any(name, SECRET_ENDINGS)
}

/// Says whether a file or folder of this name, in any letter case, may hold secrets.
///
/// A start-up file does not count. A command may read those, since its tools need them.
pub fn may_be_secret(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    let original = BACKUP_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending));
    let name = original.unwrap_or(&name);
    if is_secret_name(name) || name.ends_with(".key") {
        return true;
    }
    let Some(without_dot) = name.strip_prefix('.') else { return false };
    // The copy that Vim makes of `id_rsa` is `.id_rsa.swp`.
    let is_copy_of_secret = original.is_some() && is_secret_name(without_dot);
    let holds_secrets = suggests_secrets(name) && !ends_with_any(name, SAMPLE_ENDINGS);
    is_copy_of_secret || holds_secrets || SECRET_STORES.contains(&name)
}

/// Returns the *boundary* that the name of `place` makes, if it makes one. A grant of a folder
/// above a boundary does not reach it.
///
/// The boundary is `place` itself, or else the `.git` or `.vscode` folder that it is in, so that
/// one grant of that folder covers all of its files. `place` must be folded.
pub fn boundary_for(place: &Path, access: Access) -> Option<&Path> {
    let name = place.file_name()?.to_str()?;
    // Windows' Explorer obeys this file in any folder that it shows.
    let writes_explorer_settings = name == "desktop.ini" && access == Access::Write;
    if is_hidden_secret_store(place, name)
        || is_sensitive_hidden_name(name)
        || name.ends_with(".code-workspace")
        || writes_explorer_settings
    {
        return Some(place);
    }

    let parent = place.parent()?;
    let is_in_vscode_folder = parent.file_name().is_some_and(|folder| folder == ".vscode");
    // `extensions.json` only recommends extensions, and runs nothing.
    if is_in_vscode_folder && name != "extensions.json" {
        return Some(parent);
    }
    if is_git_setting(place, name, access) {
        return place.ancestors().find(|folder| folder.ends_with(".git"));
    }
    None
}

/// Says whether `place`, whose last name is `name`, is a copy of a store such as `.config/gh`.
fn is_hidden_secret_store(place: &Path, name: &str) -> bool {
    // This runs for each name of each path in a walk, so the quick comparisons of text come first.
    SECRET_STORES
        .iter()
        .any(|store| store.ends_with(name) && store.starts_with('.') && place.ends_with(store))
}

fn is_sensitive_hidden_name(name: &str) -> bool {
    if !name.starts_with('.') {
        return false;
    }
    // An editor's copy is as sensitive as its original. Vim adds a dot as well as an ending, so
    // `id_rsa` becomes `.id_rsa.swp`, and the name is also tried without that dot.
    if let Some(original) = BACKUP_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)) {
        let without_dot = original.get(1..).unwrap_or_default();
        return is_sensitive_hidden_name(original)
            || is_sensitive_hidden_name(without_dot)
            || is_secret_name(without_dot);
    }

    let runs_code = HIDDEN_STARTUP_FILES.contains(&name) || ends_with_any(name, SCRIPT_ENDINGS);
    let holds_secrets = suggests_secrets(name) && !ends_with_any(name, SAMPLE_ENDINGS);
    runs_code || holds_secrets
}

fn suggests_secrets(hidden_name: &str) -> bool {
    let mut words = hidden_name.split(|character: char| !character.is_alphabetic());
    // On Linux, a disk has a trash folder for each user id, such as `.trash-1000`.
    hidden_name.starts_with(".trash-")
        || HIDDEN_SECRETS.contains(&hidden_name)
        || SECRET_FRAGMENTS.iter().any(|fragment| hidden_name.contains(fragment))
        || words.any(|word| SECRET_WORDS.contains(&word))
}

/// Says whether `place` is a part of a `.git` folder that is closed to this kind of access.
///
/// The config and the hooks are closed to reading. The whole folder is closed to writing, since
/// many of its files can point git at another config.
fn is_git_setting(place: &Path, name: &str, access: Access) -> bool {
    if access == Access::Write {
        return name == ".git";
    }
    if !["config", "config.worktree", "hooks"].contains(&name) {
        return false;
    }
    let mut names_below_git = place.iter().skip_while(|part| *part != ".git").skip(1);
    let Some(first_below_git) = names_below_git.next() else { return false };
    // `refs` and `logs` hold a file for each branch, and a branch may be called `config`.
    let is_branch_file = first_below_git == "refs" || first_below_git == "logs";
    !is_branch_file
}

fn ends_with_any(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.ends_with(ending))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_command_on_macos_is_refused_the_names_that_the_file_verbs_are() {
        let lists = [HIDDEN_STARTUP_FILES, HIDDEN_SECRETS, SECRET_STORES, SECRET_FRAGMENTS];
        let others =
            [".vscode/tasks.json", "desktop.ini", "a.code-workspace", ".gitignore", ".config"];
        let stems = [&lists.concat(), SECRET_WORDS, SCRIPT_ENDINGS, &others].concat();
        let mut texts = Vec::new();
        // A command may make the first two, as it may on Linux.
        for stem in stems.iter().filter(|stem| ![".venv", ".gradle"].contains(stem)) {
            texts.extend([format!("/{stem}"), format!("/a/{stem}").to_uppercase()]);
            if !stem.contains('/') {
                texts.extend([format!("/.a_{stem}"), format!("/.a{stem}s"), format!("/a{stem}")]);
                texts.extend([format!("/.a-{stem}.local"), format!("/.a-{stem}.example")]);
            }
        }
        let paths: Vec<_> = texts.iter().map(Path::new).collect();

        let refused = protected_names().refused_on_macos(&paths);

        for path in paths {
            let folded = adom_os::names::fold_path(path);
            let is_closed = boundary_for(&folded, Access::Write).is_some();
            assert_eq!(refused.contains(&path), is_closed, "{path:?}");
        }
    }
}
