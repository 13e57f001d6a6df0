//! Recognizing in a command's output that it missed something which confinement hides.
//!
//! On Linux the supervisor sees every write and every connection, but no read. On macOS it sees
//! none of them. So the only sign is the command's own complaint.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::obstacle::{Obstacle, Obstacles};
use crate::view::View;

/// Only this much of the end of an output is examined, which is where errors are.
const MAX_EXAMINED_BYTES: usize = 16 << 10;
/// The ways in which programs say that they cannot use a file, in lower case.
const FILE_COMPLAINTS: &[&str] = &[
    "no such file",
    ": not found",
    "enoent",
    "eacces",
    "permission denied",
    "cannot open",
    "can't open",
    "can't cd",
    "does not exist",
];
/// The ways in which programs say that they cannot reach the desktop, in lower case.
const DESKTOP_COMPLAINTS: &[&str] = &[
    "open display",
    "connect to display",
    "connect to bus",
    "dbus_session_bus_address",
    "no such process",
];

/// The ways in which programs say that Seatbelt has refused something, in lower case.
const REFUSALS: &[&str] = &["operation not permitted", "eperm"];

/// An absolute path of at least two names, which starts a word.
static ABSOLUTE_PATH: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?:^|[\s'"‘`=(])(/[^\s'"’`:,)/]+/[^\s'"’`:,)]+)"#).ok());

/// What knows the rules of a mechanism that refuses things without telling the daemon.
pub(crate) trait Explainer: Send + Sync {
    /// Says what a command was stopped from doing, given the line in which it complained.
    fn explain(&self, complaint: &str) -> Obstacle;
}

/// What is needed to explain one command's output.
#[derive(Clone)]
pub struct Diagnosis {
    pub(crate) view: View,
    /// The secrets in the folder, which the command cannot read.
    pub(crate) hidden: Vec<PathBuf>,
    pub(crate) obstacles: Obstacles,
    pub(crate) explainer: Option<Arc<dyn Explainer>>,
}

impl Diagnosis {
    /// Adds the obstacles of which `output` complains to those of the command.
    pub fn examine(&self, output: &str) {
        let start = output.floor_char_boundary(output.len().saturating_sub(MAX_EXAMINED_BYTES));
        let end_of_output = &output[start..];
        self.obstacles.confirm_mentioned(end_of_output);
        for line in end_of_output.lines() {
            let lower_case = line.to_lowercase();
            let mentions_any = |phrases: &[&str]| phrases.iter().any(|it| lower_case.contains(it));
            if let Some(explainer) = &self.explainer
                && mentions_any(REFUSALS)
            {
                self.obstacles.add(explainer.explain(line));
            } else if mentions_any(DESKTOP_COMPLAINTS) {
                self.obstacles.add(Obstacle::Desktop);
            } else if mentions_any(FILE_COMPLAINTS) {
                self.examine_complaint(line);
            }
        }
    }

    fn examine_complaint(&self, line: &str) {
        for secret in &self.hidden {
            let name = secret.file_name().unwrap_or_default().to_string_lossy();
            if line.contains(&*name) {
                self.obstacles.add(Obstacle::Secret(secret.clone()));
            }
        }

        let Some(pattern) = &*ABSOLUTE_PATH else { return };
        for captures in pattern.captures_iter(line) {
            let path = Path::new(&captures[1]);
            // Whether the path exists is not looked up, since that is private too.
            if !self.view.shows(path) {
                self.obstacles.add(Obstacle::ReadOutside(path.to_owned()));
            }
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn blocked_by(output: &str) -> Vec<String> {
        let view = View {
            folder: "/home/owner/firmware".into(),
            user_home: "/home/owner".into(),
            readable: vec!["/home/owner/.rustup".into()],
        };
        let hidden = vec!["/home/owner/firmware/.env".into()];
        let diagnosis =
            Diagnosis { view, hidden, obstacles: Obstacles::default(), explainer: None };
        diagnosis.examine(output);
        diagnosis
            .obstacles
            .describe()
            .into_iter()
            .map(|blocked| blocked.what)
            .collect()
    }

    #[test]
    fn a_complaint_about_a_path_that_cannot_be_seen_is_an_obstacle() {
        let python = "FileNotFoundError: [Errno 2] No such file or directory: '/home/owner/a.txt'";
        assert_eq!(blocked_by(python), ["reading /home/owner/a.txt, outside the folder"]);

        let secret = blocked_by("cat: .env: Permission denied");
        assert_eq!(secret, ["using /home/owner/firmware/.env, which may hold secrets"]);
    }

    #[test]
    fn a_file_that_is_simply_missing_is_no_obstacle() {
        let output = "cat: /home/owner/firmware/a.c: No such file or directory\n\
                      /bin/sh: 1: /usr/bin/nothing: not found\n\
                      curl: https://example.com/a/b: Not Found\n\
                      see /home/owner/notes.txt";
        assert!(blocked_by(output).is_empty());
    }
}
