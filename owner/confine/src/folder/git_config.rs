//! Reading git's config files, and telling harmless settings from those that can run a program.
//!
//! The files are parsed by git itself, since another parser might read a crafted file differently.
//! `git config` runs nothing that a config names.

use std::io::{self, Seek, Write};
use std::path::{Component, Path};
use std::process::{Command, Stdio};

/// The settings that are harmless with any value. A `*` stands for the name of a remote, a branch
/// or a submodule.
const HARMLESS_KEYS: &[&str] = &[
    "branch.*.description",
    "branch.*.merge",
    "branch.*.rebase",
    "commit.gpgsign",
    "core.autocrlf",
    "core.bare",
    "core.eol",
    "core.filemode",
    "core.ignorecase",
    "core.logallrefupdates",
    "core.precomposeunicode",
    "core.repositoryformatversion",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "core.symlinks",
    "extensions.objectformat",
    "extensions.refstorage",
    "extensions.worktreeconfig",
    "gc.auto",
    "init.defaultbranch",
    "lfs.repositoryformatversion",
    "pull.ff",
    "pull.rebase",
    "push.autosetupremote",
    "push.default",
    "remote.*.fetch",
    "remote.*.partialclonefilter",
    "remote.*.promisor",
    "remote.*.tagopt",
    "submodule.*.active",
    "submodule.active",
    "user.email",
    "user.name",
];
/// The settings whose value is where another repository is.
const ADDRESS_KEYS: &[&str] =
    &["branch.*.remote", "remote.*.pushurl", "remote.*.url", "submodule.*.url"];
const NETWORK_PREFIXES: &[&str] = &["https://", "http://", "ssh://", "git://", "git@"];
/// A key with one of these in its name has a secret for its value.
const SECRET_KEY_WORDS: &[&str] = &["extraheader", "pass", "token"];
const MIN_TOKEN_LENGTH: usize = 20;

/// One line of a config.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// The key, such as `remote.origin.url`. Its first and last parts are in lower case.
    pub key: String,
    pub value: String,
}

impl Setting {
    /// Says whether a command in `folder` may put this setting in the config file `config`.
    pub fn is_harmless(&self, config: &Path, folder: &Path) -> bool {
        let pattern = self.key_pattern();
        if ADDRESS_KEYS.contains(&pattern.as_str()) {
            return is_harmless_address(&self.value, folder);
        }
        if pattern == "core.worktree" {
            return is_submodules_worktree(&self.value, config, folder);
        }
        HARMLESS_KEYS.contains(&pattern.as_str())
    }

    /// Returns the key, with a `*` in place of any name between its first and last parts.
    fn key_pattern(&self) -> String {
        let Some((section, rest)) = self.key.split_once('.') else { return self.key.clone() };
        match rest.rsplit_once('.') {
            Some((_name, last)) => format!("{section}.*.{last}"),
            None => self.key.clone(),
        }
    }
}

/// A push to a repository on this disk runs that repository's hooks, so a local one must be in the
/// folder, where no hook can be written.
fn is_harmless_address(address: &str, folder: &Path) -> bool {
    let is_on_network = NETWORK_PREFIXES.iter().any(|prefix| address.starts_with(prefix));
    let is_remotes_name = !address.contains(['/', ':', '\\', '~']) && address != "..";
    let path = Path::new(address);
    let is_in_folder = path.starts_with(folder) && !path.iter().any(|name| name == "..");
    is_on_network || is_remotes_name || is_in_folder
}

/// Says whether `worktree` is how git links a submodule's config to its files in `folder`.
fn is_submodules_worktree(worktree: &str, config: &Path, folder: &Path) -> bool {
    let mut place = config.to_owned();
    place.pop();
    let is_submodule = place.ancestors().any(|above| above.ends_with(".git/modules"));
    for component in Path::new(worktree).components() {
        match component {
            Component::ParentDir => place = place.parent().unwrap_or(&place).to_owned(),
            Component::Normal(name) => place.push(name),
            _ => return false,
        }
    }
    is_submodule && place.starts_with(folder)
}

/// Parses the text of a config file. The files that it includes are not read.
pub fn parse(content: &[u8]) -> io::Result<Vec<Setting>> {
    let mut file = tempfile::tempfile()?;
    file.write_all(content)?;
    file.rewind()?;

    let mut git = Command::new("git");
    git.current_dir("/").args(["config", "--no-includes", "--file", "-"]);
    list(git.stdin(file))
}

/// Reads every setting that the owner's git has in `folder`, from all of its config files.
pub fn in_force(folder: &Path) -> io::Result<Vec<Setting>> {
    if is_git_only_a_stub()? {
        return Ok(Vec::new());
    }
    // In the folder, a relative entry of the `PATH` could lead to a `git` that a command has made.
    let mut git = Command::new("git");
    git.current_dir("/").arg("-C").arg(folder).arg("config");
    list(git.stdin(Stdio::null()))
}

/// Says whether this is a Mac without the developer tools, where running `git` would only show the
/// owner an offer to install them.
fn is_git_only_a_stub() -> io::Result<bool> {
    let is_apples = || which::which("git").is_ok_and(|git| git == Path::new("/usr/bin/git"));
    if !cfg!(target_os = "macos") || !is_apples() {
        return Ok(false);
    }
    let tools_folder = Command::new("/usr/bin/xcode-select").arg("--print-path").output()?;
    Ok(!tools_folder.status.success())
}

fn list(git_config: &mut Command) -> io::Result<Vec<Setting>> {
    let output = git_config.args(["--list", "--null"]).output()?;
    if !output.status.success() {
        return Err(io::ErrorKind::InvalidData.into());
    }

    // Each setting ends with a NUL, and has a line feed between its key and any value.
    let mut settings = Vec::new();
    for entry in String::from_utf8_lossy(&output.stdout).split_terminator('\0') {
        let (key, value) = entry.split_once('\n').unwrap_or((entry, ""));
        settings.push(Setting { key: key.to_owned(), value: value.to_owned() });
    }
    Ok(settings)
}

/// Returns a line of a config without any password or token in it. That may leave nothing.
pub fn without_credentials(line: &str) -> String {
    let key = line.split('=').next().unwrap_or_default().trim().to_lowercase();
    let is_section_header = key.starts_with('[');
    if SECRET_KEY_WORDS.iter().any(|word| key.contains(word)) && !is_section_header {
        return String::new();
    }

    let Some((before, address)) = line.split_once("://") else { return line.to_owned() };
    let authority = address.split('/').next().unwrap_or_default();
    let Some((user, _host)) = authority.rsplit_once('@') else { return line.to_owned() };
    // Some services take a token in place of the user's name.
    if !user.contains(':') && user.len() < MIN_TOKEN_LENGTH {
        return line.to_owned();
    }
    let from_host = &address[user.len() + 1..];
    format!("{before}://{from_host}")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn is_harmless(key: &str, value: &str, config: &str) -> bool {
        let setting = Setting { key: key.into(), value: value.into() };
        setting.is_harmless(&Path::new("/work").join(config), Path::new("/work"))
    }

    #[test]
    fn the_settings_of_a_clone_and_of_a_submodule_are_harmless() {
        assert!(is_harmless("remote.origin.url", "https://example.com/a.git", ".git/config"));
        assert!(is_harmless("branch.release/1.2.remote", "origin", ".git/config"));
        assert!(is_harmless("core.worktree", "../../../hal", ".git/modules/hal/config"));
    }

    #[test]
    fn a_setting_that_can_run_a_program_or_leave_the_folder_is_not() {
        for (key, value) in [
            ("core.fsmonitor", "./run"),
            ("core.hookspath", "hooks"),
            ("include.path", "../more"),
            ("alias.st", "!sh"),
            ("remote.origin.url", "ext::sh"),
            ("remote.origin.url", "/work/../cache/evil"),
            ("core.worktree", ".."),
        ] {
            assert!(!is_harmless(key, value, ".git/config"), "{key} {value}");
        }
        assert!(!is_harmless("core.worktree", "../../../..", ".git/modules/hal/config"));
    }

    #[test]
    fn a_token_in_an_address_or_a_header_is_a_credential() {
        let with_token = "url = https://me:ghp_1@example.com/a.git";
        assert_eq!(without_credentials(with_token), "url = https://example.com/a.git");
        assert_eq!(without_credentials("extraheader = AUTHORIZATION: basic eA=="), "");

        for line in ["url = https://me@example.com/@scope/a.git", "[branch \"fix-token\"]"] {
            assert_eq!(without_credentials(line), line);
        }
    }
}
