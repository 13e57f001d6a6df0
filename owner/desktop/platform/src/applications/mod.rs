//! Says which applications are hidden from agents, and which cannot be used short of full control.
//!
//! An application is known by the `app` of its windows. `known` has the built-in names.

mod known;

use std::fs;
use std::path::Path;

use self::known::Names;
use crate::Window;

/// The reason why input to an application cannot be granted by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restriction {
    /// It keeps secrets, or the owner has hidden it.
    Hidden,
    /// It runs what is typed into it.
    Terminal,
    /// It starts other programs.
    Launcher,
    /// It changes the system.
    Settings,
    /// It is one of the daemon's own windows.
    Own,
    /// Its name is missing, or does not say which application its windows serve.
    Anonymous,
}

impl Restriction {
    /// Gives the reason in words that follow an application's name.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Hidden => "is hidden from agents",
            Self::Terminal => "can run any command",
            Self::Launcher => "can start any program",
            Self::Settings => "can change the system's settings",
            Self::Own => "is where the owner answers agents",
            Self::Anonymous => "stands for no one application",
        }
    }
}

/// The built-in knowledge of applications, together with the owner's list of hidden ones.
#[derive(Clone, Debug, Default)]
pub struct Applications {
    /// The owner's names, simplified. Each hides every application whose name contains it.
    hidden_by_owner: Vec<String>,
}

impl Applications {
    /// Adds the applications that the owner has hidden to those that always are.
    pub fn hiding(names: &[String]) -> Self {
        let simplified = names.iter().map(|name| simplify(name));
        Self { hidden_by_owner: simplified.filter(|name| !name.is_empty()).collect() }
    }

    /// Returns whether agents may not see the application with this name.
    pub fn is_hidden(&self, app: &str) -> bool {
        let name = simplify(app);
        let is_hidden_by_owner = self.hidden_by_owner.iter().any(|part| name.contains(part));
        is_hidden_by_owner || is_among(app, &known::SECRET_KEEPERS)
    }

    /// Returns the title that agents see in place of a hidden window's own.
    pub fn hidden_title(app: &str) -> String {
        format!("{app} (hidden from agents)")
    }

    /// Returns why input to the application with this name takes full control, if it does.
    pub fn restriction(&self, app: &str) -> Option<Restriction> {
        if self.is_hidden(app) {
            return Some(Restriction::Hidden);
        }
        if simplify(app).is_empty() {
            return Some(Restriction::Anonymous);
        }
        let kinds = [
            (known::OWN, Restriction::Own),
            (known::TERMINALS, Restriction::Terminal),
            (known::LAUNCHERS, Restriction::Launcher),
            (known::SETTINGS, Restriction::Settings),
            (known::DIALOG_HOSTS, Restriction::Anonymous),
        ];
        let (_names, restriction) = kinds.iter().find(|(names, _)| is_among(app, names))?;
        Some(*restriction)
    }

    /// Does what [`Self::restriction`] does, and also recognizes a terminal by its process.
    pub fn restriction_of_process(&self, app: &str, pid: Option<u32>) -> Option<Restriction> {
        if !self.is_hidden(app) && pid.is_some_and(is_terminal_process) {
            return Some(Restriction::Terminal);
        }
        self.restriction(app)
    }

    /// Replaces the title of each hidden window.
    pub(crate) fn hide_titles(&self, windows: &mut [Window]) {
        for window in windows {
            if self.is_hidden(&window.app) {
                window.title = Self::hidden_title(&window.app);
            }
        }
    }

    /// Returns whether two names may be those of one application, as two services spell it.
    pub fn are_alike(one: &str, other: &str) -> bool {
        let one = simplify(one);
        let other = simplify(other);
        let are_both_named = !one.is_empty() && !other.is_empty();
        are_both_named && (one.contains(&other) || other.contains(&one))
    }
}

fn is_among(app: &str, names: &Names) -> bool {
    let name = simplify(app);
    // An id such as `org.kde.konsole` has at least three parts, which a file's name seldom has.
    let is_id = app.matches('.').count() >= 2;
    let short_name = match app.rsplit_once('.') {
        Some((_domain, last_part)) if is_id => simplify(last_part),
        _ => name.clone(),
    };
    names.whole.contains(&short_name.as_str()) || names.parts.iter().any(|part| name.contains(part))
}

/// Leaves only a name's letters and digits, in lower case, since systems spell one name variously.
fn simplify(name: &str) -> String {
    let lower_case = name.to_lowercase();
    let without_suffix = lower_case.trim_end_matches(".exe");
    without_suffix
        .chars()
        .filter(|character| character.is_alphanumeric())
        .collect()
}

/// Returns whether a process is a known terminal, or holds the controlling end of one.
///
/// Only Linux has `/proc`, and only there can a window choose its application's name.
fn is_terminal_process(pid: u32) -> bool {
    let folder = Path::new("/proc").join(pid.to_string());
    let program = fs::read_to_string(folder.join("comm")).unwrap_or_default();
    if is_among(&program, &known::TERMINALS) {
        return true;
    }

    let Ok(descriptors) = fs::read_dir(folder.join("fd")) else { return false };
    for descriptor in descriptors.flatten() {
        let file = fs::read_link(descriptor.path()).unwrap_or_default();
        if file.starts_with("/dev") && file.ends_with("ptmx") {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn applications_are_recognized_as_each_system_spells_them() {
        let applications = Applications::hiding(&["Signal".into(), " ".into()]);
        let cases = [
            ("org.keepassxc.KeePassXC", Restriction::Hidden),
            ("Keychain Access", Restriction::Hidden),
            ("CredentialUIBroker", Restriction::Hidden),
            ("Pinentry-gtk-2", Restriction::Hidden),
            ("org.gnome.World.Secrets", Restriction::Hidden),
            ("signal-desktop", Restriction::Hidden),
            ("org.kde.konsole", Restriction::Terminal),
            ("cmd.exe", Restriction::Terminal),
            ("iTerm2", Restriction::Terminal),
            ("Finder", Restriction::Launcher),
            ("Gnome-control-center", Restriction::Settings),
            ("System Settings", Restriction::Settings),
            ("adom-bridge-window", Restriction::Own),
            ("xdg-desktop-portal-gtk", Restriction::Anonymous),
            ("", Restriction::Anonymous),
        ];
        for (app, restriction) in cases {
            assert_eq!(applications.restriction(app), Some(restriction), "{app}");
        }
        for app in ["KiCad", "org.kicad.KiCad", "Fusion360", "Gimp", "STM32CubeMX", "plot.st"] {
            assert_eq!(applications.restriction(app), None, "{app}");
        }
    }
}
