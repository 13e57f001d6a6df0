//! Opening a window in the owner's own browser and profile, driven through its debugging port.
//!
//! Arguments and error codes call that browser *native*. A *target* is a tab, as the DevTools
//! protocol knows it.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_bridge_sdk::desktop::InstalledBrowser;
use adom_bridge_sdk::{Class, Code, Cx, Error, PermissionRequest, Result};
use adom_log::LogError;
use adom_protocol::secret;
use serde_json::json;

use super::debug_port::OwnersBrowser;
use super::flags;
use super::relaunch::{Decision, Situation};
use crate::browser::Browser;
use crate::cdp::target::{GetTargets, SetDiscoverTargets, TargetKind};
use crate::install::{executable_of, list_cdp_browsers};

/// How long the browser has to close, to open its port, or to show its window.
const POLL_TIMEOUT: Duration = Duration::from_secs(40);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The agent's choice among the owner's browsers.
pub struct NativeOptions {
    /// The browser's name, such as `chrome`.
    pub browser: String,
    /// The id of one of its profiles. By default it is the one that the browser would open.
    pub profile: Option<String>,
    /// Whether the browser may be closed and started again, if it is running without the port.
    pub may_relaunch: bool,
}

/// A new window in the owner's browser.
pub struct NativeWindow {
    pub browser: Arc<Browser>,
    /// The target of the window's one tab, which is not attached to yet.
    pub target_id: String,
    /// Whether the browser had to be started for it.
    pub was_launched: bool,
}

/// How a browser comes to have its debugging port open.
#[derive(Clone, Copy, PartialEq)]
enum Startup {
    AlreadyOpen,
    Launch,
    Relaunch,
}

/// The browser and the profile that the agent's options name.
struct Selection {
    name: String,
    version: Option<String>,
    profile_id: String,
    browser: OwnersBrowser,
    /// The names of the owner's other browsers, which errors suggest.
    alternatives: Vec<String>,
}

/// Gets the owner's permission, and opens a window in their browser, which is started if need be.
pub async fn open_window(cx: &Cx, options: NativeOptions) -> Result<NativeWindow> {
    let selection = Selection::resolve(cx, &options).await?;
    ask_permission(cx, &selection, &options).await?;

    let connected = selection.browser.connect().await;
    let startup = match connected {
        Some(_) => Startup::AlreadyOpen,
        None => selection.prepare_to_launch(&options).await?,
    };

    // Only the command line can choose a profile. So the window is opened by running the browser's
    // program, and is then found by the unique address that it shows.
    let marker_url = format!("data:text/plain,adom-{}", secret::random_hex::<8>());
    selection.run_browser(startup, &marker_url)?;
    let browser = match connected {
        Some(browser) => browser,
        None => selection.wait_for_port().await?,
    };

    let Some(target_id) = poll(|| find_page(&browser, &marker_url)).await else {
        browser.close().await;
        return Err(selection.port_blocked("It opened no window."));
    };
    browser.send(SetDiscoverTargets { discover: true }).await?;
    Ok(NativeWindow { browser, target_id, was_launched: startup != Startup::AlreadyOpen })
}

async fn ask_permission(cx: &Cx, selection: &Selection, options: &NativeOptions) -> Result<()> {
    let mut purpose = format!(
        "Drive your own {}, with the sign-ins of its profile {}.",
        selection.name, selection.profile_id
    );
    if options.may_relaunch {
        purpose.push_str("\nIf need be, close it and open it again with its tabs.");
    }
    cx.need(PermissionRequest::for_class(Class::Execute, purpose)).await?;
    Ok(())
}

impl Selection {
    async fn resolve(cx: &Cx, options: &NativeOptions) -> Result<Self> {
        let name = options.browser.to_lowercase();
        if name == "firefox" {
            let message = "Firefox does not speak the DevTools protocol.";
            return Err(Error::new(Code::FIREFOX_NO_CDP, message)
                .hint("desktop_open_url hands it an address."));
        }

        let mut chosen = None;
        let mut alternatives = Vec::new();
        for installed in list_cdp_browsers(&cx.host).await? {
            if installed.name == name {
                chosen = Some(installed);
            } else {
                alternatives.push(installed.name);
            }
        }
        let Some(installed) = chosen else {
            let message = format!("The desktop has no {name}.");
            return Err(Error::new(Code::NATIVE_BROWSER_NOT_INSTALLED, message)
                .with("alternatives", alternatives));
        };

        let Some(data_folder) = installed.data_dir.clone() else {
            let message = format!("{name} has never been started.");
            return Err(Error::new(Code::NATIVE_USER_DATA_MISSING, message)
                .hint("Ask the owner to open it once."));
        };
        let profile_id = find_profile(&installed, options.profile.as_deref())?;
        let browser = OwnersBrowser { program: executable_of(&installed), data_folder };
        Ok(Self { name, version: installed.version, profile_id, browser, alternatives })
    }

    /// Prepares to start the browser with its debugging port open. If the browser is running, that
    /// may mean closing it first.
    async fn prepare_to_launch(&self, options: &NativeOptions) -> Result<Startup> {
        let process = self.browser.main_process();
        let situation = Situation {
            name: &self.name,
            version: self.version.as_deref(),
            running_pid: process.map(|process| process.pid),
            may_relaunch: options.may_relaunch,
        };
        match situation.decide() {
            Decision::Launch => Ok(Startup::Launch),
            Decision::Relaunch { pid } => {
                self.close_running_browser(pid).await?;
                Ok(Startup::Relaunch)
            }
            Decision::AskToRelaunch => Err(self.relaunch_required()),
            Decision::Refuse => Err(self.port_blocked(
                "Since version 136 the port is ignored on the default data folder, so the browser \
                 was left as it is.",
            )),
        }
    }

    async fn close_running_browser(&self, pid: u32) -> Result<()> {
        tracing::info!(pid, "closing the owner's browser, to start it with a debugging port");
        adom_os::ask_to_end(pid)?;
        let closed = poll(|| async {
            let is_running = self.browser.main_process().is_some();
            if is_running { None } else { Some(()) }
        });
        closed
            .await
            .ok_or_else(|| self.port_blocked("It did not close when it was asked to."))
    }

    /// Runs the browser's program. If the browser is running already, that only opens a window.
    fn run_browser(&self, startup: Startup, url: &str) -> Result<()> {
        let mut command = Command::new(&self.browser.program);
        command.arg(format!("--profile-directory={}", self.profile_id));
        command.args(flags::sandbox_flag());
        if startup != Startup::AlreadyOpen {
            // Port 0 lets the browser choose a free one.
            command.arg("--remote-debugging-port=0");
        }
        if startup == Startup::Relaunch {
            command.arg("--restore-last-session");
        }
        command.args([flags::HIDE_AUTOMATION, "--new-window", url]);

        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        adom_os::detach(&mut command);
        tokio::process::Command::from(command).spawn()?;
        Ok(())
    }

    async fn wait_for_port(&self) -> Result<Arc<Browser>> {
        let connected = poll(|| self.browser.connect()).await;
        connected.ok_or_else(|| {
            self.port_blocked(
                "It started without the port: a policy such as RemoteDebuggingAllowed forbids it, \
                 or it ignores the port on its default data folder.",
            )
        })
    }

    fn port_blocked(&self, diagnosis: &str) -> Error {
        let message = format!("{} will not open a debugging port.", self.name);
        Error::new(Code::NATIVE_CDP_BLOCKED, message)
            .with("diagnosis", diagnosis)
            .with("alternatives", &self.alternatives)
            .hint(
                "nbrowser_pair drives its tabs through an extension instead. Or open a window with \
                 a `profile`, and let the owner sign in there once.",
            )
    }

    fn relaunch_required(&self) -> Error {
        let message = format!(
            "{} is open without a debugging port, and would have to be closed and opened again.",
            self.name
        );
        Error::new(Code::NATIVE_RELAUNCH_REQUIRED, message)
            .with("confirmArgs", json!({ "nativeRelaunch": true }))
            .with("alternatives", &self.alternatives)
            .hint("Ask the owner, and then add confirmArgs.")
    }
}

/// Returns the id of the profile that was asked for, or else of the default one.
fn find_profile(browser: &InstalledBrowser, wanted_id: Option<&str>) -> Result<String> {
    let found = browser.profiles.iter().find(|profile| match wanted_id {
        Some(id) => profile.id == id,
        None => profile.is_default,
    });
    let Some(profile) = found else {
        let message = format!("{} has no such profile.", browser.name);
        return Err(Error::new(Code::NATIVE_PROFILE_NOT_FOUND, message)
            .hint("desktop_list_browsers gives their ids."));
    };
    Ok(profile.id.clone())
}

/// Returns the target id of the tab that shows `url`.
async fn find_page(browser: &Browser, url: &str) -> Option<String> {
    let list = browser
        .send(GetTargets {})
        .await
        .or_debug("cannot list a browser's targets")?;
    let mut targets = list.target_infos.into_iter();
    let page = targets.find(|target| target.kind == TargetKind::Page && target.url == url)?;
    Some(page.target_id)
}

/// Repeats an attempt until it gives something, or until [`POLL_TIMEOUT`] has passed.
///
/// It has to poll, because no event says that a port has opened or that a process has ended.
async fn poll<T, Attempt>(attempt: impl Fn() -> Attempt) -> Option<T>
where
    Attempt: Future<Output = Option<T>>,
{
    let start = Instant::now();
    loop {
        let found = attempt().await;
        if found.is_some() || start.elapsed() >= POLL_TIMEOUT {
            return found;
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}
