//! Running the daemon until it is asked to stop.
//!
//! The *parent* is Adom Hydrogen, when it starts the daemon as a part of itself. The daemon is then
//! *embedded*.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use adom_daemon::{Daemon, LaunchOptions, Settings, StateLock};
use adom_os::{Home, print_error};
use adom_owner_api::Request;
use adom_platform::{Desktop, VirtualDisplay, WindowSystem};
use adom_protocol::args::Nothing;
use anyhow::Result;

use crate::client::Client;
use crate::options::DaemonOptions;
use crate::parent::ParentOptions;
use crate::{bundled, terminal, update};

const WORKER_THREADS: usize = 2;
/// The commands that the daemon starts inherit this limit, and some go wrong if it is huge.
const OPEN_FILE_LIMIT: u64 = 8192;
/// How long blocking work, such as a read from a dead disk, may hold up the daemon's end.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);

/// Returns the path of the daemon's diagnostic log.
pub fn log_file(home: &Home) -> PathBuf {
    home.join("diagnostics.log")
}

/// Runs the daemon. If one is running already, that one is given the options instead.
pub fn run(home: &Home, options: DaemonOptions, parent: ParentOptions) -> Result<()> {
    parent.take_token_off_command_line(home)?;
    adom_os::keep_freed_memory();
    let client = Client::connect(home)?;
    let mut launch = parent.apply(home, &client)?;
    launch.start_hidden = options.start_hidden;

    let Client::Stopped(state_lock) = client else {
        return pass_to_running_daemon(&client, &options, &launch);
    };
    adom_log::to_file(&log_file(home));
    let outcome = run_here(home, state_lock, options, launch);
    if outcome.is_err() {
        // The error itself goes to standard error, since it may quote the owner's config.
        tracing::error!("the daemon ended with an error");
    }
    outcome
}

/// Applies a second launch to the daemon that runs already. A plain launch shows its window.
fn pass_to_running_daemon(
    client: &Client,
    options: &DaemonOptions,
    launch: &LaunchOptions,
) -> Result<()> {
    let is_embedded = launch.signal.is_some();
    if is_embedded {
        let reply = client.call_verb("desktop_embedded_enter", Nothing {})?;
        reply.into_result::<Nothing>()?;
    }

    // A launch that only hands settings to the running daemon does not show its window.
    let has_settings = is_embedded || options.shell_approval.is_some();
    let wants_window = !options.headless && !options.start_hidden;
    if has_settings {
        client.request::<Nothing>(Request::Relaunch {
            shell_approval: options.shell_approval,
            exit_with_parent: launch.exit_with_parent,
        })?;
    } else if wants_window {
        client.call_verb("desktop_window_show", Nothing {})?;
    }

    if is_embedded {
        print_error("Adom Bridge is already running, and is now managed by Adom Hydrogen.");
    } else {
        print_error("Adom Bridge is already running.");
    }
    Ok(())
}

fn run_here(
    home: &Home,
    state_lock: StateLock,
    mut options: DaemonOptions,
    launch: LaunchOptions,
) -> Result<()> {
    let display = match options.virtual_display {
        Some(size) => Some(VirtualDisplay::start(size.width, size.height)?),
        None => None,
    };
    let daemon = open_daemon(&state_lock, &options, launch, display.as_ref())?;

    adom_os::raise_open_file_limit(OPEN_FILE_LIMIT);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(WORKER_THREADS)
        .enable_all()
        .build()?;
    let served = runtime.block_on(serve(&daemon, options.direct_port));
    runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
    served?;

    // The daemon may have stopped in order to be updated.
    let Some(staged_release) = daemon.handover() else { return Ok(()) };
    // The next version is started with these options. It gets only what is left of the grant from
    // `--shell-approval`, because that grant may have partly run out or been revoked.
    options.shell_approval = daemon.launch_grant_left();
    let state_copy = daemon.copy_state();
    drop(daemon);
    // This shuts the virtual display down. Only Linux has one, so elsewhere the drop does nothing.
    #[cfg_attr(not(target_os = "linux"), allow(clippy::drop_non_drop))]
    drop(display);
    update::install_and_restart(home, state_lock, &staged_release, state_copy, &options)
}

fn open_daemon(
    state_lock: &StateLock,
    options: &DaemonOptions,
    launch: LaunchOptions,
    display: Option<&VirtualDisplay>,
) -> Result<Arc<Daemon>> {
    let desktop = match display {
        Some(display) => Desktop::on(display),
        None => Desktop::detect(),
    };
    let has_real_screen = display.is_none() && desktop.window_system() != WindowSystem::Headless;
    let settings = Settings {
        has_windows: has_real_screen && !options.headless,
        bundled_bridges: bundled::manifests_from_child()?,
        app_probes: bundled::app_probes(),
        client_name: options.client_name.clone(),
        shell_approval: options.shell_approval,
        virtual_display_env: display.map(VirtualDisplay::env).unwrap_or_default(),
        launch,
    };
    Daemon::open(state_lock, settings, bundled::verbs(), desktop)
}

/// Serves until a signal, the tray's menu, a verb or an update asks the daemon to end.
async fn serve(daemon: &Arc<Daemon>, direct_port: Option<u16>) -> Result<()> {
    let stop_requested = adom_os::stop_requested()?;
    let address = daemon.serve(direct_port).await?;
    let name = daemon.name();
    print_error(&format!("Adom Bridge is running as {name}, with its direct API at {address}."));

    tokio::select! {
        () = terminal::show_prompts(daemon) => {}
        () = stop_requested => {}
        () = daemon.quit_requested() => {}
    }
    daemon.shut_down().await;
    Ok(())
}
