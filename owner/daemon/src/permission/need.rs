//! A need, which is something that a call may not do without the owner's permission.

use std::fmt;
use std::path::{Path, PathBuf};

use adom_os::path_text;
use adom_owner_api::{RUN_PREFIX, Scope, USE_PREFIX};
use adom_protocol::Class;
use adom_protocol::text::visible;

/// One permission that a call requires.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    /// Every permission at once. Only an explicit request for a grant has this need.
    Everything,
    /// A permission class, such as `execute`.
    Class(Class),
    /// The use of a private file or folder.
    Path {
        /// The file or folder, with its links resolved.
        path: PathBuf,
        /// The nearest secret or start-up file on the way to `path`, if there is one.
        /// A grant of a folder above this place does not reach `path`.
        boundary: Option<PathBuf>,
        /// The place that is granted if the owner approves for a time, and not only once.
        offered_grant: PathBuf,
    },
    /// Running a command that the system confines to this folder, whose links are resolved.
    Run(PathBuf),
    /// Input to the windows of this application, as a [`Scope::Use`] names it.
    Use(String),
    /// Signing in to a site with the saved sign-in of this name.
    Credential(String),
    /// Destroying content at this path that is too large to keep for an undo.
    Irreversible(PathBuf),
}

impl Need {
    /// Says whether a grant with this scope meets the need.
    pub fn is_covered_by(&self, scope: &Scope) -> bool {
        match scope {
            Scope::Everything => true,
            Scope::Class(granted) => match self {
                Self::Class(needed) => granted == needed,
                Self::Path { .. } => *granted == Class::Private,
                Self::Run(_) | Self::Use(_) => self.full_control_scope().as_ref() == Some(scope),
                Self::Everything | Self::Credential(_) | Self::Irreversible(_) => false,
            },
            Scope::Path(granted) => self.is_covered_by_path(granted),
            Scope::Run(granted) => match self {
                Self::Run(folder) => folder.starts_with(granted),
                _ => self.is_covered_by_path(granted),
            },
            Scope::Use(granted) => matches!(self, Self::Use(app) if app == granted),
        }
    }

    /// Says whether a grant of this file or folder meets the need.
    fn is_covered_by_path(&self, granted: &Path) -> bool {
        let Self::Path { path, boundary, .. } = self else { return false };
        // A grant reaches a secret only if it names that secret, or something inside it.
        let is_within_boundary = match boundary {
            Some(boundary) => granted.starts_with(boundary),
            None => true,
        };
        path.starts_with(granted) && is_within_boundary
    }

    /// Returns the kind of full control that a narrow need stands in for. Other needs have none.
    pub fn full_control_scope(&self) -> Option<Scope> {
        match self {
            Self::Run(_) => Some(Scope::Class(Class::Execute)),
            Self::Use(_) => Some(Scope::Class(Class::Input)),
            _ => None,
        }
    }

    /// Returns what else an approval of this need covers, for the rest of the call that asked.
    ///
    /// A path, or a command's folder, covers what is inside it. The `private` class covers every
    /// path. Any other need has no such scope.
    pub fn scope_for_one_call(&self) -> Option<Scope> {
        match self {
            Self::Path { path, .. } => Some(Scope::Path(path.clone())),
            Self::Run(folder) => Some(Scope::Run(folder.clone())),
            Self::Class(Class::Private) => Some(Scope::Class(Class::Private)),
            _ => None,
        }
    }

    /// Returns what is granted if the owner approves this need for a time.
    ///
    /// A sign-in and an irreversible change have no such scope, since they ask each time.
    pub fn scope_to_grant(&self) -> Option<Scope> {
        match self {
            Self::Everything => Some(Scope::Everything),
            Self::Class(class) => Some(Scope::Class(class.clone())),
            Self::Path { offered_grant, .. } => Some(Scope::Path(offered_grant.clone())),
            Self::Run(folder) => Some(Scope::Run(folder.clone())),
            Self::Use(app) => Some(Scope::Use(app.clone())),
            Self::Credential(_) | Self::Irreversible(_) => None,
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let printable = |path: &Path| visible(&path_text::to_text(path));
        match self {
            Self::Everything => formatter.write_str("all"),
            Self::Class(class) => class.fmt(formatter),
            Self::Path { path, .. } => write!(formatter, "private: {}", printable(path)),
            Self::Run(folder) => write!(formatter, "{RUN_PREFIX}{}", printable(folder)),
            Self::Use(app) => write!(formatter, "{USE_PREFIX}{}", visible(app)),
            Self::Credential(name) => write!(formatter, "credential: {}", visible(name)),
            Self::Irreversible(path) => write!(formatter, "irreversible: {}", printable(path)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path_need(path: &str, boundary: Option<&str>) -> Need {
        Need::Path {
            path: path.into(),
            boundary: boundary.map(PathBuf::from),
            offered_grant: path.into(),
        }
    }

    fn folder(path: &str) -> Scope {
        Scope::Path(path.into())
    }

    #[test]
    fn a_class_covers_itself_and_no_other_class() {
        let execute = Need::Class(Class::Execute);

        assert!(execute.is_covered_by(&Scope::Class(Class::Execute)));
        assert!(execute.is_covered_by(&Scope::Everything));
        assert!(!execute.is_covered_by(&Scope::Class(Class::Input)));
        assert!(!execute.is_covered_by(&folder("/")));
        assert!(!Need::Everything.is_covered_by(&Scope::Class(Class::Execute)));
    }

    #[test]
    fn a_folder_covers_what_is_in_it_by_whole_names() {
        let no_boundary = None;
        let need = path_need("/work/board/a.txt", no_boundary);

        assert!(need.is_covered_by(&folder("/work")));
        assert!(need.is_covered_by(&folder("/work/board/a.txt")));
        assert!(!need.is_covered_by(&folder("/work/boa")));
        assert!(!need.is_covered_by(&folder("/other")));
    }

    #[test]
    fn only_a_grant_at_the_boundary_or_of_the_private_class_reaches_a_secret() {
        let need = path_need("/work/.ssh/key", Some("/work/.ssh"));

        assert!(!need.is_covered_by(&folder("/work")));
        assert!(need.is_covered_by(&folder("/work/.ssh")));
        assert!(need.is_covered_by(&Scope::Class(Class::Private)));
    }

    #[test]
    fn a_run_grant_covers_its_folders_commands_and_files_but_no_loose_command() {
        let run_in_work = Scope::Run("/work".into());
        let command = Need::Run("/work/board".into());

        assert!(command.is_covered_by(&run_in_work));
        assert!(command.is_covered_by(&Scope::Class(Class::Execute)));
        assert!(!command.is_covered_by(&folder("/work")));
        assert!(!command.is_covered_by(&Scope::Run("/work/board/src".into())));
        assert!(path_need("/work/a.txt", None).is_covered_by(&run_in_work));
        assert!(!path_need("/work/.env", Some("/work/.env")).is_covered_by(&run_in_work));
        assert!(!Need::Class(Class::Execute).is_covered_by(&run_in_work));
    }

    #[test]
    fn a_use_grant_covers_one_application() {
        let gimp = Scope::Use("gimp".into());

        assert!(Need::Use("gimp".into()).is_covered_by(&gimp));
        assert!(Need::Use("gimp".into()).is_covered_by(&Scope::Class(Class::Input)));
        assert!(!Need::Use("thunar".into()).is_covered_by(&gimp));
        assert!(!Need::Class(Class::Input).is_covered_by(&gimp));
    }

    #[test]
    fn an_irreversible_change_is_never_offered_as_a_grant() {
        let need = Need::Irreversible("/work/disk.img".into());

        assert_eq!(need.scope_to_grant(), None);
        assert!(!need.is_covered_by(&folder("/work")));
        assert!(!need.is_covered_by(&Scope::Class(Class::Private)));
        assert!(need.is_covered_by(&Scope::Everything));
    }
}
