//! The owner's own browser and profile, through its debugging port.

use std::net::Ipv4Addr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_bridge_sdk::{Class, Code, Cx, Error, PermissionRequest, Result};
use serde_json::{Value, json};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use crate::browser::Browser;
use crate::cdp::text;
use crate::installed::{self, Installed};
use crate::sessions::{Key, Session, Sessions};

/// From this release, Chrome ignores the port on the default data folder, and its relatives may.
const FIRST_WITHOUT_PORT: u32 = 136;
const PATIENCE: Duration = Duration::from_secs(40);
const GLANCE: Duration = Duration::from_millis(100);

pub struct Wish {
    pub browser: String,
    pub profile: Option<String>,
    pub may_relaunch: bool,
}

#[derive(Debug, PartialEq)]
enum Step {
    Launch,
    AskToRelaunch,
    Relaunch,
    Refuse,
}

/// For a browser that has no debugging port open.
fn step(name: &str, version: Option<&str>, is_running: bool, may_relaunch: bool) -> Step {
    let takes_port = version
        .and_then(|version| version.split('.').next()?.parse().ok())
        .is_some_and(|major: u32| major < FIRST_WITHOUT_PORT);
    match (is_running, takes_port) {
        (false, false) if name == "chrome" => Step::Refuse,
        (false, _) => Step::Launch,
        (true, false) => Step::Refuse,
        (true, true) if may_relaunch => Step::Relaunch,
        (true, true) => Step::AskToRelaunch,
    }
}

/// Its main process, and the port on its command line. Browsers on another data folder are not it.
fn running(browser: &Installed, data: &Path) -> Option<(u32, Option<u16>)> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        true,
        ProcessRefreshKind::nothing()
            .without_tasks()
            .with_cmd(UpdateKind::Always)
            .with_exe(UpdateKind::Always),
    );
    // Where there is such a link, it ends in the number of the process that has the folder.
    let holder = data
        .join("SingletonLock")
        .read_link()
        .ok()
        .and_then(|link| link.to_str()?.rsplit('-').next()?.parse::<u32>().ok());
    system
        .processes()
        .values()
        .filter(|process| process.status() != ProcessStatus::Zombie)
        .find_map(|process| {
            let line = process
                .cmd()
                .iter()
                .map(|word| word.to_string_lossy())
                .collect::<Vec<_>>()
                .join(" ");
            let is_main = process.exe() == Some(&browser.program())
                && !line.contains("--type=")
                && !line.contains("--user-data-dir");
            let port = || {
                line.split("--remote-debugging-port=")
                    .nth(1)?
                    .split(' ')
                    .next()?
                    .parse()
                    .ok()
                    .filter(|port| *port != 0)
            };
            (holder == Some(process.pid().as_u32()) || cfg!(windows) && is_main)
                .then(|| (process.pid().as_u32(), port()))
        })
}

async fn connect(browser: &Installed, data: &Path) -> Option<Arc<Browser>> {
    let (port, path) = match running(browser, data)?.1 {
        Some(port) => {
            let url =
                adom_fetch::address(&format!("http://127.0.0.1:{port}/json/version"), None).ok()?;
            let about: Value = serde_json::from_slice(
                &tokio::task::spawn_blocking(move || adom_fetch::get(&url, 1 << 16))
                    .await
                    .ok()?
                    .ok()?,
            )
            .ok()?;
            (
                port,
                url::Url::parse(text(&about["webSocketDebuggerUrl"]))
                    .ok()?
                    .path()
                    .to_owned(),
            )
        }
        None => {
            let written = std::fs::read_to_string(data.join("DevToolsActivePort")).ok()?;
            written.split_once('\n').and_then(|(port, path)| {
                Some((port.trim().parse().ok()?, path.trim().to_owned()))
            })?
        }
    };
    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.ok()?;
    let (socket, _) = timeout(
        PATIENCE,
        tokio_tungstenite::client_async(format!("ws://127.0.0.1:{port}{path}"), stream),
    )
    .await
    .ok()?
    .ok()?;
    Some(Browser::over(socket))
}

/// Neither a port nor a process offers anything to wait on.
async fn poll<T, F: Future<Output = Option<T>>>(mut look: impl FnMut() -> F) -> Option<T> {
    let since = Instant::now();
    loop {
        match look().await {
            None if since.elapsed() < PATIENCE => sleep(GLANCE).await,
            found => return found,
        }
    }
}

/// Also says whether the browser was started for it.
pub async fn open(cx: &Cx, key: Key, wish: Wish) -> Result<(Arc<Session>, bool)> {
    let refusal = |code, message: String| Error::new(Code::new(code), message);
    let name = wish.browser.to_lowercase();
    if name == "firefox" {
        return Err(refusal(
            "firefox_no_cdp",
            "Firefox does not speak the DevTools protocol.".into(),
        )
        .hint("desktop_open_url hands it an address."));
    }
    let (mut chosen, others): (Vec<_>, Vec<_>) = installed::all(&cx.host)
        .await?
        .into_iter()
        .filter(Installed::speaks_cdp)
        .partition(|browser| browser.name == name);
    let alternatives: Vec<_> = others.iter().map(|browser| &browser.name).collect();
    let browser = chosen.pop().ok_or_else(|| {
        refusal("native_browser_not_installed", format!("The desktop has no {name}."))
            .with("alternatives", &alternatives)
    })?;
    let data = browser.data_dir.as_deref().ok_or_else(|| {
        refusal("native_user_data_missing", format!("{name} has never been started."))
            .hint("Ask the owner to open it once.")
    })?;
    let profile = browser.profiles.iter().find(|profile| {
        wish.profile
            .as_ref()
            .map_or(profile.is_default, |id| *id == profile.id)
    });
    let profile = &profile
        .ok_or_else(|| {
            refusal("native_profile_not_found", format!("{name} has no such profile."))
                .hint("desktop_list_browsers gives their ids.")
        })?
        .id;
    let blocked = |diagnosis: &str| {
        let error =
            refusal("native_cdp_blocked", format!("{name} will not open a debugging port."))
                .with("diagnosis", diagnosis)
                .with("alternatives", &alternatives);
        error.hint("nbrowser_pair drives its tabs through an extension instead. Or open a window with a `profile`, and let the owner sign in there once.")
    };

    let relaunching = if wish.may_relaunch {
        "\nIf need be, close it and open it again with its tabs."
    } else {
        ""
    };
    let show = Some(format!(
        "Drive your own {name}, with the sign-ins of its profile {profile}.{relaunching}"
    ));
    cx.need(PermissionRequest {
        classes: vec![Class::Execute],
        show,
        ..PermissionRequest::default()
    })
    .await?;
    let (connected, process) = (connect(&browser, data).await, running(&browser, data));
    let next = connected
        .is_none()
        .then(|| step(&name, browser.version.as_deref(), process.is_some(), wish.may_relaunch));
    match (&next, process) {
        (Some(Step::Refuse), _) => {
            return Err(blocked(
                "Since version 136 the port is ignored on the default data folder, so the browser was left as it is.",
            ));
        }
        (Some(Step::AskToRelaunch), _) => {
            let error = refusal(
                "native_relaunch_required",
                format!(
                    "{name} is open without a debugging port, and would have to be closed and opened again."
                ),
            );
            return Err(error
                .with("confirmArgs", json!({ "nativeRelaunch": true }))
                .with("alternatives", &alternatives)
                .hint("Ask the owner, and then add confirmArgs."));
        }
        (Some(Step::Relaunch), Some((pid, _))) => {
            adom_os::ask_to_end(pid)?;
            poll(|| async { running(&browser, data).is_none().then_some(()) })
                .await
                .ok_or_else(|| blocked("It did not close when it was asked to."))?;
        }
        _ => {}
    }

    // Only its command line can choose a profile, so the window is opened that way and then known by its address.
    let marker = format!("data:text/plain,adom-{}", adom_protocol::secret::random_hex::<8>());
    let mut command = Command::new(browser.program());
    command
        .arg(format!("--profile-directory={profile}"))
        .args(crate::launch::sandbox_flag())
        .args(next.as_ref().map(|_| "--remote-debugging-port=0"));
    command
        .args((next == Some(Step::Relaunch)).then_some("--restore-last-session"))
        .args(["--disable-blink-features=AutomationControlled", "--new-window", &marker]);
    adom_os::detach(
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null()),
    );
    tokio::process::Command::from(command).spawn()?;
    let connected = if connected.is_some() {
        connected
    } else {
        poll(|| connect(&browser, data)).await
    };
    let connected = connected.ok_or_else(|| blocked("It started without the port: a policy such as RemoteDebuggingAllowed forbids it, or it ignores the port on its default data folder."))?;
    let find_window = || async {
        let mut targets = connected.targets().await.ok()?.into_iter();
        Some(
            targets
                .find(|target| target.r#type == "page" && target.url == marker.as_str())?
                .target_id,
        )
    };
    let target = poll(find_window)
        .await
        .ok_or_else(|| blocked("It opened no window."))
        .inspect_err(|_| connected.cdp.close())?;
    connected
        .send("Target.setDiscoverTargets", json!({ "discover": true }))
        .await?;
    let session = cx.host.state::<Sessions>().add(key, connected);
    session.browser.adopt(session.number, &target).await?;
    Ok((session, next.is_some()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_browser_is_closed_only_when_asked_for_and_known_to_take_the_port() {
        assert_eq!(
            [false, true].map(|may| step("chrome", Some("135.0.1"), true, may)),
            [Step::AskToRelaunch, Step::Relaunch]
        );
        for (name, version) in [("chrome", Some("136.0")), ("edge", Some("150.0")), ("brave", None)]
        {
            assert_eq!(step(name, version, true, true), Step::Refuse, "{name}");
        }
        assert_eq!(
            ["chrome", "chromium"].map(|name| step(name, Some("150.0"), false, false)),
            [Step::Refuse, Step::Launch]
        );
    }
}
