//! Running the daemon until it is asked to stop.

use std::io::IsTerminal;
use std::time::Duration;

use adom_daemon::{Daemon, Settings};
use adom_os::{Home, say};
use adom_owner_api::Request;
use adom_platform::{Desktop, VirtualDisplay};
use adom_protocol::args::Nothing;

use crate::door::Door;
use crate::options::Options;
use crate::parent::Parent;
use crate::{relaunch, terminal};

pub fn daemon(home: &Home, options: Options, parent: Parent) -> anyhow::Result<()> {
    adom_os::keep_freed_memory();
    let door = Door::open(home)?;
    let launch = parent.hand_over(home, &door, options.start_hidden)?;
    let Door::Stopped(state_lock) = door else {
        if launch.signal.is_some() {
            door.call("desktop_embedded_enter", serde_json::json!({}))?
                .into_result::<Nothing>()?;
        }
        if launch.signal.is_some() || options.shell_approval.is_some() {
            let (shell_approval, exit_with_parent) =
                (options.shell_approval, launch.exit_with_parent);
            door.ask::<Nothing>(Request::Relaunch { shell_approval, exit_with_parent })?;
        } else if !options.headless && !options.start_hidden {
            door.call("desktop_window_show", serde_json::json!({}))?;
        }
        let managed = if launch.signal.is_some() {
            ", and is now managed by Adom Hydrogen"
        } else {
            ""
        };
        say(&format!("Adom Bridge is already running{managed}."));
        return Ok(());
    };
    let display = options
        .virtual_display
        .map(|(width, height)| VirtualDisplay::start(width, height))
        .transpose()?;
    let desktop = display.as_ref().map_or_else(Desktop::detect, Desktop::on);
    let settings = Settings {
        has_windows: !options.headless && display.is_none() && desktop.session() != "none",
        bundled_bridges: crate::bundled::all_from_a_child()?,
        app_probes: crate::bundled::app_probes(),
        client_name: options.client_name.clone(),
        shell_approval: options.shell_approval,
        virtual_display_env: display.as_ref().map(VirtualDisplay::env).unwrap_or_default(),
        launch,
    };
    let daemon = Daemon::open(&state_lock, settings, crate::verbs(), desktop)?;

    // Commands inherit the limit, and some go wrong under a huge one.
    adom_os::raise_open_file_limit(8192);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()?;
    let served: anyhow::Result<()> = runtime.block_on(async {
        let stop_requested = adom_os::stop_requested()?;
        let address = daemon.serve(options.direct_port).await?;
        say(&format!("Adom Bridge is running as {}, with its direct API at {address}.", daemon.name()));
        tokio::select! {
            () = terminal::prompt(&daemon, std::io::stdin().is_terminal() && std::io::stderr().is_terminal()) => {}
            () = stop_requested => {}
            () = daemon.quit_requested() => {}
        }
        daemon.shut_down().await;
        Ok(())
    });
    runtime.shutdown_timeout(Duration::from_secs(1));
    served?;

    let Some(handover) = daemon.handover() else { return Ok(()) };
    // The flag's grant may have been revoked since, and must not start its time again.
    let options = Options { shell_approval: daemon.launch_grant_left(), ..options };
    let copy = daemon.copy_state();
    drop((daemon, display));
    relaunch::update(home, state_lock, &handover, copy, &options)
}
