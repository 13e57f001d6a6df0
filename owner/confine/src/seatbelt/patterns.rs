//! The regular expressions by which Seatbelt recognizes names, at any depth and in any letter case.

use std::path::Path;

use super::profile::{Filter, Node};
use crate::folder::DEPENDENCY_FOLDERS;
use crate::names::ProtectedNames;

/// Seatbelt refuses a string of 1023 bytes, so a long list of names makes several expressions.
const MAX_CHOICE_BYTES: usize = 500;
/// Any number of folders. A dot might not match a line feed in a name, so none is used.
const FOLDERS: &str = "([^/]+/)*";
/// The end of a name, which may be that of a folder above the path.
const NAME_END: &str = "(/|$)";
/// The rest of a name that has a character beyond ASCII. APFS takes `ſ` for `s`, and `ﬁ` for `fi`.
const NOT_ASCII: &str = "[^/]*[^ -~][^/]*";
/// The name under which npm sets a package aside while it replaces it, such as `.cookie-Ab3dEf9h`.
const NPM_SET_ASIDE: &str = r"node_modules/(@[^/]+/)?\.[^/]+-";
const NPM_SUFFIX_LENGTH: usize = 8;
/// The folders in `.git` that git makes and removes as it works. None has settings or a `HEAD`.
/// `rebase-merge` is left out, because the plan in it can name commands for the owner's git to run.
const GIT_WORK_FOLDERS: &str =
    "(refs/(heads|tags|notes)/[^/]+|refs/bisect|rebase-apply|rr-cache|sequencer|lfs)";
/// Git makes these too. They must not be moved out, since the owner's may hold a `HEAD`.
const GIT_LASTING_FOLDERS: &str = "refs/(remotes|notes)";

/// The patterns for what is inside one folder.
pub struct Patterns<'a> {
    root: &'a Path,
    /// What matches the root and any folders in it. The root's own names are only counted, because
    /// one of them may be protected, as `.adom` is.
    start: String,
}

impl<'a> Patterns<'a> {
    pub fn inside(root: &'a Path) -> Self {
        let root_names = "[^/]+/".repeat(root.iter().skip(1).count());
        Self { root, start: format!("^/{root_names}{FOLDERS}") }
    }

    /// Matches what is protected by its name, or by the name of a folder that it is in.
    pub fn protected(&self, names: &ProtectedNames) -> Filter {
        let mut whole = names.whole.clone();
        // A command has to be able to make a `.venv`, as it can on Linux.
        whole.retain(|name| !DEPENDENCY_FOLDERS.contains(name));

        let mut any = self.each("", &whole, NAME_END);
        any.extend(self.each("[^/]*", names.endings, "$"));
        any.extend(self.each(r"(\.[^/]*)?", names.hidden_endings, "$"));
        any.push(self.ending(&format!(r"\.{NOT_ASCII}$")));

        let mut secrets = self.each(r"\.[^/]*", names.secret_fragments, "[^/]*$");
        let before_word = r"\.([^/]*[^/a-zA-Z])?";
        let after_word = "([^/a-zA-Z][^/]*)?$";
        secrets.extend(self.each(before_word, names.secret_words, after_word));
        if !secrets.is_empty() {
            let npm_suffix = "[a-zA-Z0-9]".repeat(NPM_SUFFIX_LENGTH);
            let mut harmless = self.each("[^/]*", names.sample_endings, "$");
            harmless.push(self.ending(&format!("{NPM_SET_ASIDE}{npm_suffix}$")));
            let mut conditions = vec![Filter::Any(secrets)];
            conditions.extend(harmless.into_iter().map(Filter::negated));
            any.push(Filter::All(conditions));
        }
        self.within(vec![Filter::Any(any)])
    }

    /// Matches what is in a folder into which a package manager unpacks.
    pub fn in_dependency_folder(&self) -> Filter {
        self.within(vec![Filter::Any(self.each("", DEPENDENCY_FOLDERS, "/"))])
    }

    /// Matches what makes a repository, or steers git in one.
    pub fn git_settings(&self) -> Filter {
        let git = any_case(".git");
        let in_git = format!("{git}/{FOLDERS}");
        let files = ["config", "config.worktree", "commondir", "git-rebase-todo"];
        let mut any = self.each(&in_git, &files, "$");
        any.extend(self.each(&in_git, &["hooks", ".git"], NAME_END));
        any.push(self.ending(&format!("{git}$")));
        // Only a branch has a reason for such a name.
        let not_ascii = self.ending(&format!("{in_git}{NOT_ASCII}$"));
        let of_branch = self.ending(&format!("{git}/(logs/)?refs/"));
        any.push(Filter::All(vec![not_ascii, of_branch.negated()]));
        self.within(vec![Filter::Any(any)])
    }

    /// Matches a `HEAD` anywhere but in the folders of a `.git` that cannot be moved. With one, any
    /// folder can be a repository.
    pub fn stray_head(&self) -> Filter {
        let git = any_case(".git");
        let outside_git = self.ending(&format!("{git}/")).negated();
        let in_movable = self.ending(&format!("{git}/{}/", any_case_pattern(GIT_WORK_FOLDERS)));
        self.within(vec![
            self.ending(&format!("{}$", any_case("head"))),
            Filter::Is(Node::Folder).negated(),
            Filter::Any(vec![outside_git, in_movable]),
        ])
    }

    /// Matches a `node` inside a `.git` folder.
    pub fn in_git(&self, node: Node) -> Filter {
        self.within(vec![Filter::Is(node), self.ending(&format!("{}/", any_case(".git")))])
    }

    /// Matches a folder in `.git` that may not be removed, since it could be edited elsewhere.
    pub fn git_folder_to_stay(&self) -> Filter {
        Filter::All(vec![self.in_git(Node::Folder), self.git_work_folder().negated()])
    }

    /// Matches a folder in `.git` that may not be made, since it could arrive with settings in it.
    pub fn git_folder_not_to_make(&self) -> Filter {
        let lasting = self.ending(&format!(r"\.git/{GIT_LASTING_FOLDERS}{NAME_END}"));
        let of_objects = self.ending("objects/[0-9a-f][0-9a-f]$");
        Filter::All(vec![
            self.in_git(Node::Folder),
            self.git_work_folder().negated(),
            lasting.negated(),
            of_objects.negated(),
        ])
    }

    /// Matches all in a folder of git's objects but the files that git is still writing.
    pub fn finished_objects(&self) -> Filter {
        self.within(vec![self.ending(r"(tmp_[^/]+|\.tmp-[^/]+|[^/]+\.(keep|lock))$").negated()])
    }

    fn git_work_folder(&self) -> Filter {
        self.ending(&format!(r"\.git/{GIT_WORK_FOLDERS}{NAME_END}"))
    }

    fn within(&self, mut conditions: Vec<Filter>) -> Filter {
        conditions.insert(0, Filter::Within(self.root.to_owned()));
        Filter::All(conditions)
    }

    /// Matches a path in which `pattern` starts at a name inside the root.
    fn ending(&self, pattern: &str) -> Filter {
        Filter::matching(format!("{}{pattern}", self.start))
    }

    /// Makes filters that together match each of `texts`, between the patterns `before` and `after`.
    fn each(&self, before: &str, texts: &[&str], after: &str) -> Vec<Filter> {
        let mut choices: Vec<String> = Vec::new();
        for text in texts {
            let pattern = any_case(text);
            match choices.last_mut() {
                Some(choice) if choice.len() + pattern.len() < MAX_CHOICE_BYTES => {
                    choice.push('|');
                    choice.push_str(&pattern);
                }
                _ => choices.push(pattern),
            }
        }
        choices
            .iter()
            .map(|choice| self.ending(&format!("{before}({choice}){after}")))
            .collect()
    }
}

impl ProtectedNames {
    /// Returns those of `paths` that a command on macOS is kept from making, by their names. Each
    /// path is absolute.
    pub fn refused_on_macos<'p>(&self, paths: &[&'p Path]) -> Vec<&'p Path> {
        let protected = Patterns::inside(Path::new("/")).protected(self);
        paths
            .iter()
            .copied()
            .filter(|path| protected.fits(path, Node::File))
            .collect()
    }
}

/// Makes the pattern for a name that has no punctuation but dots, dashes, underscores and slashes.
fn any_case(name: &str) -> String {
    any_case_pattern(&name.replace('.', r"\."))
}

/// Lets each letter match in either case, for which Seatbelt has no flag.
fn any_case_pattern(pattern: &str) -> String {
    let mut result = String::new();
    for character in pattern.chars() {
        if character.is_ascii_lowercase() {
            result.extend(['[', character, character.to_ascii_uppercase(), ']']);
        } else {
            result.push(character);
        }
    }
    result
}
