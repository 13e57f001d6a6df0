//! Launching an *isolated* browser, which is separate from the owner's own, and cleaning up after
//! it.
//!
//! It has its own profile, and reaches the network only through a proxy, its *guard*. It is driven
//! over a pair of pipes. So it opens no port, and it exits if the bridge does.

use std::io::{self, PipeReader, PipeWriter};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use adom_bridge_sdk::desktop::GetStatus;
use adom_bridge_sdk::{Code, Cx, Error, Fields, Result};
use adom_keychain::IfLocked;
use adom_log::LogError;
use adom_os::PipeHandles;
use adom_os::processes::{Identity, kill_family};
use tempfile::TempDir;
use tokio::process::Child;
use tokio::time::timeout;

use super::cookie_store::{CookieStore, Protection};
use super::{flags, profile};
use crate::browser::{Browser, Downloads, Isolation, create_temp_folder};
use crate::cdp::browser::{Close, SetDownloadBehavior};
use crate::cdp::storage::{GetAllCookies, SetCookies};
use crate::cdp::target::{SetAutoAttach, SetDiscoverTargets};
use crate::install::{best_browser, executable_of};
use crate::network::{Side, start_proxy};
use crate::signal::Signal;

const STARTUP_TIMEOUT: Duration = Duration::from_secs(45);
/// How long a browser has to exit before it is killed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);

/// A shell script that runs the command in its arguments. That command gets the script's standard
/// input as descriptor 3, and the script's standard output as descriptor 4.
const MOVE_DESCRIPTORS: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#;

/// The choices for an isolated browser.
pub struct LaunchOptions {
    /// The name under which its sign-ins are kept. Without a name, they are lost when the browser
    /// closes.
    pub profile: Option<String>,
    /// Whether to show no window. A computer with no screen shows none in any case.
    pub headless: bool,
    /// The machine that `localhost` means in its pages.
    pub localhost: Side,
}

/// Starts an isolated browser, which has no tabs yet.
pub async fn launch(cx: &Cx, options: &LaunchOptions) -> Result<Arc<Browser>> {
    let protection = match &options.profile {
        Some(name) => protect_cookies(cx, name).await?,
        // These cookies are deleted when the browser closes.
        None => Protection::None,
    };
    start(cx, options, protection).await
}

/// Puts a profile's cookies under the keychain if it can, and returns the protection that they have.
async fn protect_cookies(cx: &Cx, profile: &str) -> Result<Protection> {
    let store = CookieStore::open(profile::profiles_folder(cx).join(profile))?;
    if store.is_protected() {
        // A browser that cannot get its key deletes the cookies, so it must not be started.
        cx.blocking(|_| Ok(adom_keychain::check(IfLocked::Ask)?)).await?;
        return Ok(Protection::Keychain);
    }
    let keychain = cx.blocking(|_| Ok(adom_keychain::check(IfLocked::Fail))).await?;
    if keychain.or_debug("a profile goes without the keychain").is_none() {
        return Ok(Protection::None);
    }

    if store.needs_conversion() {
        let converted = convert_cookies(cx, profile, &store).await;
        if converted
            .or_warn("cannot put a profile's cookies under the keychain")
            .is_none()
        {
            store.roll_back()?;
            return Ok(Protection::None);
        }
    }
    store.mark_protected()?;
    Ok(Protection::Keychain)
}

/// Has one browser read a profile's cookies without the keychain, and another write them with it.
async fn convert_cookies(cx: &Cx, profile: &str, store: &CookieStore) -> Result<()> {
    let options = LaunchOptions {
        profile: Some(profile.to_owned()),
        headless: true,
        localhost: Side::Desktop,
    };
    let reader = start(cx, &options, Protection::None).await?;
    let listed = timeout(STARTUP_TIMEOUT, reader.send(GetAllCookies {})).await;
    reader.close().await;
    let cookies = listed.map_err(Error::internal)??.cookies;

    store.set_aside()?;
    let writer = start(cx, &options, Protection::Keychain).await?;
    let written = timeout(STARTUP_TIMEOUT, write_cookies(&writer, cookies)).await;
    writer.close().await;
    written.map_err(Error::internal)?
}

async fn write_cookies(browser: &Browser, mut cookies: Vec<Fields>) -> Result<()> {
    for cookie in &mut cookies {
        // A session cookie is listed with `expires` as -1, but must be set without it.
        if cookie.get("session") == Some(&true.into()) {
            cookie.shift_remove("expires");
        }
    }
    let count = cookies.len();
    browser.send(SetCookies { cookies }).await?;
    let stored = browser.send(GetAllCookies {}).await?.cookies;
    if stored.len() < count {
        return Err(Error::internal("the browser did not take every cookie"));
    }
    Ok(())
}

async fn start(cx: &Cx, options: &LaunchOptions, protection: Protection) -> Result<Arc<Browser>> {
    let program = executable_of(&best_browser(&cx.host).await?);
    let desktop = cx.host.send(GetStatus {}).await?.desktop;
    let is_headless = options.headless || desktop.is_headless();
    let temp_folder = create_temp_folder(cx.host.data_folder())?;
    let guard = start_proxy(cx, options.localhost).await?;

    let user_data_folder = match &options.profile {
        Some(name) => profile::profiles_folder(cx).join(name),
        None => temp_folder.path().join("profile"),
    };
    profile::prepare(&user_data_folder)?;
    let downloads = Downloads::new(temp_folder.path().join("files"), desktop.paths.downloads)?;

    let (browser_input, to_browser) = io::pipe()?;
    let (from_browser, browser_output) = io::pipe()?;
    let mut command = piped_command(&program, &browser_input, &browser_output)?;
    // Without this, crash reports would go to the data folder of the owner's browser, even though
    // this browser has a profile of its own.
    command.env("BREAKPAD_DUMP_LOCATION", temp_folder.path().join("crashes"));
    command.args(flags::sandbox_flag()).args(flags::ISOLATED);
    command.args(protection.flags());
    if is_headless {
        command.arg("--headless=new");
    }
    command.arg(format!("--user-data-dir={}", user_data_folder.display()));
    command.arg(format!("--proxy-server=socks5://127.0.0.1:{}", guard.proxy_port));
    let child = spawn(command).map_err(|cause| Error::io(program.display(), cause))?;

    // Only the browser may hold its ends of the pipes, because otherwise the pipes would stay open
    // after it exits.
    drop(browser_input);
    drop(browser_output);

    let pid = child.id().unwrap_or_default();
    tracing::info!(pid, is_headless, "launched a browser");
    let isolation = Isolation {
        guard,
        downloads,
        profile: options.profile.clone(),
        is_headless,
        pid,
        stop_requested: Signal::default(),
        exited: Signal::default(),
    };
    let browser = Browser::over_pipes(to_browser, from_browser, isolation)?;
    tokio::spawn(supervise(browser.clone(), child, temp_folder));

    let Ok(Ok(())) = timeout(STARTUP_TIMEOUT, configure(&browser)).await else {
        tracing::warn!(pid, "a browser did not start");
        browser.close().await;
        let message = format!("{} did not start.", program.display());
        return Err(Error::new(Code::BROWSER_LAUNCH_FAILED, message)
            .hint(r#"bridge_log_read {"name":"browser"} shows what it printed."#));
    };
    Ok(browser)
}

/// Makes the command that runs a browser with the protocol on these two pipes.
///
/// On Windows the browser is told their handles. Elsewhere it expects descriptors 3 and 4.
fn piped_command(program: &Path, input: &PipeReader, output: &PipeWriter) -> io::Result<Command> {
    if let Some(PipeHandles { reader, writer }) = adom_os::inheritable_handles(input, output)? {
        let mut command = Command::new(program);
        command.arg(format!("--remote-debugging-io-pipes={reader},{writer}"));
        command.stdin(Stdio::null());
        return Ok(command);
    }
    let mut command = Command::new("/bin/sh");
    command.args(["-c", MOVE_DESCRIPTORS]).arg(program);
    command.stdin(input.try_clone()?).stdout(output.try_clone()?);
    Ok(command)
}

/// Starts the browser, and drops the command with its copies of the pipes.
fn spawn(mut command: Command) -> io::Result<Child> {
    adom_os::new_session(&mut command);
    tokio::process::Command::from(command).kill_on_drop(true).spawn()
}

/// Tells a new browser where to download to, and to report and pause each new tab.
async fn configure(browser: &Browser) -> Result<()> {
    let staging_folder = &browser.require_isolation()?.downloads.staging_folder;
    browser.send(SetDownloadBehavior::by_guid_in(staging_folder)).await?;
    browser.send(SetDiscoverTargets { discover: true }).await?;
    browser.send(SetAutoAttach::PAUSED).await?;
    Ok(())
}

/// Waits until the browser exits, disconnects or is asked to stop. Then kills it if it lingers, and
/// cleans up after it.
async fn supervise(browser: Arc<Browser>, mut child: Child, temp_folder: TempDir) {
    let Some(isolation) = &browser.isolation else {
        return;
    };
    let pid = isolation.pid;
    let identity = Identity::of(pid);
    tokio::select! {
        _ = child.wait() => {}
        () = browser.client.wait_until_closed() => {}
        () = isolation.stop_requested.wait() => browser.send_and_forget(Close {}),
    }

    let has_exited = timeout(EXIT_TIMEOUT, child.wait()).await.is_ok();
    if !has_exited {
        tracing::warn!(pid, "a browser did not exit, and is being killed");
        let spare_no_descendants = || Some(Vec::new());
        kill_family(identity, spare_no_descendants);
        child.kill().await.or_debug("cannot kill a browser");
    }
    tracing::info!(pid, "a browser has exited");

    browser.on_disconnected();
    isolation.guard.close();
    isolation.downloads.wait_until_saved().await;
    let removal = tokio::task::spawn_blocking(|| drop(temp_folder));
    removal.await.or_warn("cannot remove a browser's temporary folder");
    isolation.exited.raise();
}
