//! Deciding whether the owner's browser may be started, or restarted, to open its debugging port.

/// From this release on, Chrome opens no debugging port while it uses its default data folder.
/// Browsers that are based on it may do the same.
const FIRST_VERSION_WITHOUT_PORT: u32 = 136;

/// What is known of a browser that has no debugging port open.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub name: &'a str,
    pub version: Option<&'a str>,
    /// The id of its main process, if it is running.
    pub running_pid: Option<u32>,
    /// Whether the agent has said that it may be closed and started again.
    pub may_relaunch: bool,
}

/// What to do about such a browser.
#[derive(Debug, PartialEq)]
pub enum Decision {
    Launch,
    Relaunch { pid: u32 },
    AskToRelaunch,
    Refuse,
}

impl Situation<'_> {
    /// Chooses the step. A browser is closed only if its version is known to open the port.
    pub fn decide(&self) -> Decision {
        let is_known_to_open_port = self
            .major_version()
            .is_some_and(|major| major < FIRST_VERSION_WITHOUT_PORT);
        let Some(pid) = self.running_pid else {
            // A browser other than Chrome may still open the port. It is not running, so nothing is
            // lost by starting it to find out.
            let may_open_port = is_known_to_open_port || self.name != "chrome";
            return if may_open_port {
                Decision::Launch
            } else {
                Decision::Refuse
            };
        };

        if !is_known_to_open_port {
            Decision::Refuse
        } else if self.may_relaunch {
            Decision::Relaunch { pid }
        } else {
            Decision::AskToRelaunch
        }
    }

    fn major_version(&self) -> Option<u32> {
        self.version?.split('.').next()?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PID: u32 = 7;

    fn running<'a>(name: &'a str, version: Option<&'a str>) -> Situation<'a> {
        Situation { name, version, running_pid: Some(PID), may_relaunch: true }
    }

    #[test]
    fn a_browser_is_closed_only_when_that_was_asked_for() {
        let asked = running("chrome", Some("135.0.1"));
        let not_asked = Situation { may_relaunch: false, ..asked };

        assert_eq!(asked.decide(), Decision::Relaunch { pid: PID });
        assert_eq!(not_asked.decide(), Decision::AskToRelaunch);
    }

    #[test]
    fn a_browser_that_may_ignore_the_port_is_never_closed() {
        assert_eq!(running("chrome", Some("136.0")).decide(), Decision::Refuse);
        assert_eq!(running("edge", Some("150.0")).decide(), Decision::Refuse);
        assert_eq!(running("brave", None).decide(), Decision::Refuse);
    }

    #[test]
    fn a_recent_browser_is_launched_unless_it_is_chrome() {
        let version = Some("150.0");
        let chrome = Situation { name: "chrome", version, running_pid: None, may_relaunch: false };
        let chromium = Situation { name: "chromium", ..chrome };

        assert_eq!(chrome.decide(), Decision::Refuse);
        assert_eq!(chromium.decide(), Decision::Launch);
    }
}
