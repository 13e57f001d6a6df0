//! Starting a browser of our own. It is driven over a pipe, so it opens no port, and it ends when the pipe does.

use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Once};
use std::time::Duration;

use adom_bridge_sdk::{Code, Cx, Error, Nothing, Result};
use adom_os::processes::{Identity, kill_family};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::{SetOnce, mpsc};
use tokio::time::timeout;

use crate::browser::{Browser, Isolation};
use crate::cdp::{Cdp, text};
use crate::downloads::Downloads;
use crate::network::Guard;
use crate::{events, installed};

const MAX_MESSAGE: u64 = 256 << 20;
const CLOSING: Duration = Duration::from_secs(10);

const FLAGS: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--hide-crash-restore-bubble",
    "--window-size=1280,880",
    // This keeps session cookies, and so sign-ins. The tabs that it would bring back are deleted first.
    "--restore-last-session",
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-blink-features=AutomationControlled",
    // A covered window goes on working.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-back-forward-cache",
    "--disable-hang-monitor",
    // Everything goes through the guard, which alone looks names up.
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    // It makes no requests of its own. Those with no switch are sent to a name that the guard drops.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-sync",
    "--no-pings",
    "--disable-features=AimEnabled,AimServerEligibilityEnabled,AutofillServerCommunication,CertificateTransparencyComponentUpdater,DialMediaRouteProvider,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch,Prerender2,Translate",
    "--component-updater=url-source=https://browser.invalid/",
    "--gaia-url=https://browser.invalid/",
    "--gcm-checkin-url=https://browser.invalid/",
    "--gcm-mcs-endpoint=https://browser.invalid/",
    "--gcm-registration-url=https://browser.invalid/",
    "--google-base-url=https://browser.invalid/",
    "--google-url=https://browser.invalid/",
];

pub struct Wish {
    pub profile: Option<String>,
    pub headless: Option<bool>,
    pub from_agent: bool,
}

/// Holds what lasts as long as one browser. Those that a killed bridge left are removed first.
pub fn run_folder(data: &Path) -> Result<TempDir> {
    static TIDIED: Once = Once::new();
    let runs = data.join("runs");
    TIDIED.call_once(|| drop(std::fs::remove_dir_all(&runs)));
    std::fs::create_dir_all(&runs)?;
    Ok(tempfile::tempdir_in(runs)?)
}

/// One relay's agents never get another's sign-ins.
pub fn profiles_folder(cx: &Cx) -> PathBuf {
    cx.host
        .data_folder()
        .join("profiles")
        .join(cx.principal().chars().take(16).collect::<String>())
}

fn prepare_profile(folder: &Path) -> std::io::Result<()> {
    let profile = folder.join("Default");
    std::fs::create_dir_all(&profile)?;
    let _ = std::fs::remove_dir_all(profile.join("Sessions"));
    // Otherwise a click on one of these starts the owner's mail program, unasked.
    let handlers = ["mailto", "news", "snews"]
        .map(|scheme| json!({ "default": true, "protocol": scheme, "url": "https://browser.invalid/?%s" }));
    let preferences = json!({
        "custom_handlers": { "enabled": true, "registered_protocol_handlers": handlers },
        "credentials_enable_service": false,
        "alternate_error_pages": { "enabled": false },
        "browser": { "enable_spellchecking": false },
        "net": { "network_prediction_options": 2 },
        "profile": { "password_manager_leak_detection": false },
        "safebrowsing": { "enabled": false },
        "search": { "suggest_enabled": false },
        "spellcheck": { "dictionaries": [], "dictionary": "" },
    });
    if profile.join("Preferences").exists() {
        Ok(())
    } else {
        std::fs::write(profile.join("Preferences"), preferences.to_string())
    }
}

/// The browser reads descriptor 3 and writes 4, or on Windows is told the handles.
fn command(
    program: &Path,
    commands: &PipeReader,
    answers: &PipeWriter,
) -> std::io::Result<Command> {
    let mut command = Command::new(if cfg!(windows) { program } else { Path::new("/bin/sh") });
    match adom_os::inheritable_handles(commands, answers)? {
        Some([commands, answers]) => command
            .arg(format!("--remote-debugging-io-pipes={commands},{answers}"))
            .stdin(Stdio::null()),
        None => command
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#])
            .arg(program)
            .stdin(commands.try_clone()?)
            .stdout(answers.try_clone()?),
    };
    command.args(sandbox_flag());
    adom_os::new_session(&mut command);
    Ok(command)
}

/// Chrome refuses to start as root with its sandbox on.
pub fn sandbox_flag() -> Option<&'static str> {
    adom_os::is_root().then_some("--no-sandbox")
}

pub async fn launch(cx: &Cx, wish: &Wish) -> Result<Arc<Browser>> {
    let (program, status) = (
        installed::best(&cx.host).await?.program(),
        cx.host.call::<Value>("status", Nothing {}).await?,
    );
    let is_headless = wish.headless.unwrap_or(false) || status["desktop"]["session"] == "none";
    let (run, guard) =
        (run_folder(cx.host.data_folder())?, Guard::start(cx, wish.from_agent).await?);
    let data = wish
        .profile
        .as_ref()
        .map_or_else(|| run.path().join("profile"), |name| profiles_folder(cx).join(name));
    prepare_profile(&data)?;
    let downloads = Downloads::new(
        run.path().join("files"),
        text(&status["desktop"]["paths"]["downloads"]).into(),
    )?;

    let ((commands, to_browser), (from_browser, answers)) = (std::io::pipe()?, std::io::pipe()?);
    let mut command = command(&program, &commands, &answers)?;
    command
        // Whatever its profile, it would put crash reports in the owner's own.
        .env("BREAKPAD_DUMP_LOCATION", run.path().join("crashes"))
        .args(FLAGS)
        .args(is_headless.then_some("--headless=new"))
        .arg(format!("--user-data-dir={}", data.display()))
        .arg(format!("--proxy-server=socks5://127.0.0.1:{}", guard.port));
    let child = tokio::process::Command::from(command)
        .kill_on_drop(true)
        .spawn()
        .map_err(|cause| Error::io(program.display(), cause))?;
    drop((commands, answers));

    let ((cdp, outgoing), staging) = (Cdp::new(), downloads.staging.clone());
    let isolation = Isolation {
        guard,
        downloads,
        profile: wish.profile.clone(),
        is_headless,
        pid: child.id().unwrap_or_default(),
        stop: SetOnce::new(),
        exited: SetOnce::new(),
    };
    let browser = Browser::new(cdp, Some(isolation));
    carry(&browser, outgoing, to_browser, from_browser)?;
    tokio::spawn(attend(browser.clone(), child, run));
    let set_up = async {
        browser
            .send(
                "Browser.setDownloadBehavior",
                json!({ "behavior": "allowAndName", "downloadPath": staging, "eventsEnabled": true }),
            )
            .await?;
        browser
            .send("Target.setDiscoverTargets", json!({ "discover": true }))
            .await?;
        browser.send("Target.setAutoAttach", events::auto_attach()).await
    };
    if !matches!(timeout(Duration::from_secs(45), set_up).await, Ok(Ok(_))) {
        browser.close().await;
        return Err(Error::new(
            Code::BROWSER_LAUNCH_FAILED,
            format!("{} did not start.", program.display()),
        )
        .hint(r#"bridge_log_read {"name":"browser"} shows what it printed."#));
    }
    Ok(browser)
}

/// Each message ends in a zero byte.
fn carry(
    browser: &Arc<Browser>,
    mut outgoing: mpsc::Receiver<String>,
    mut to_browser: PipeWriter,
    from_browser: PipeReader,
) -> std::io::Result<()> {
    std::thread::Builder::new().spawn(move || {
        while let Some(command) = outgoing.blocking_recv()
            && to_browser.write_all((command + "\0").as_bytes()).is_ok()
        {}
    })?;
    let (browser, runtime) = (browser.clone(), tokio::runtime::Handle::current());
    let read = move || {
        let (_inside, mut pipe) =
            (runtime.enter(), BufReader::with_capacity(256 << 10, from_browser));
        loop {
            let mut message = Vec::new();
            if pipe.by_ref().take(MAX_MESSAGE).read_until(0, &mut message).is_err()
                || message.pop() != Some(0)
            {
                return browser.ended();
            }
            browser.hear(&String::from_utf8_lossy(&message));
        }
    };
    std::thread::Builder::new().spawn(read).map(drop)
}

async fn attend(browser: Arc<Browser>, mut child: tokio::process::Child, run: TempDir) {
    let (Some(isolation), identity) =
        (&browser.isolation, Identity::of(child.id().unwrap_or_default()))
    else {
        return;
    };
    tokio::select! {
        _ = child.wait() => {}
        _ = browser.cdp.closed.wait() => {}
        _ = isolation.stop.wait() => browser.cdp.tell("", "Browser.close", json!({})),
    }
    if timeout(CLOSING, child.wait()).await.is_err() {
        kill_family(identity, || Some(Vec::new()));
        let _ = child.kill().await;
    }
    browser.ended();
    isolation.guard.close();
    isolation.downloads.settle().await;
    let _ = tokio::task::spawn_blocking(|| drop(run)).await;
    let _ = isolation.exited.set(());
}
