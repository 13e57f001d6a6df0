//! Deciding what `serve` does, from its flags and from whether a relay is running already.

use adom_os::{Home, Lock};
use adom_protocol::{Reply, Result};
use adom_relay::Store;

use super::serving::Serving;
use super::{host, runs, watchdog};
use crate::client::relay_answers;
use crate::command_line::{ServeOptions, ServeRole};
use crate::env;
use crate::output::print_hint;
use crate::relay_ports::{self, ANY_PORT, DEFAULT_API_PORT};

/// Sets up the log of a `serve` process.
///
/// A supervised relay and its watchdog share `relay/relay.log`. A relay in the foreground logs to
/// standard error. `--stop` and `--supervise` themselves are short commands like any other.
pub fn start_log(home: &Home, options: &ServeOptions) {
    if options.stop || options.supervise {
        adom_log::to_stderr_on_request();
    } else if options.role.is_some() {
        adom_log::to_file(&Store::folder_in(home).join("relay.log"));
    } else {
        adom_log::to_stderr();
    }
}

/// Runs `serve`. It returns `None` if the relay ran in this process, and printed its own reply.
pub fn run(home: &Home, options: ServeOptions) -> Result<Option<Reply>> {
    if options.stop {
        let stopped = runs::stop(home)?;
        return Ok(Some(Reply::of(stopped)));
    }
    if options.supervise {
        return supervise(home, &options).map(Some);
    }
    if options.role == Some(ServeRole::Watchdog) {
        return watchdog::run(home, &options).map(Some);
    }
    if let Some(running) = find_running_relay(home, &options)? {
        return Ok(Some(Reply::of(running)));
    }

    // Only the processes that `--supervise` starts are given a role.
    let is_in_foreground = options.role.is_none();
    if is_in_foreground {
        print_hint(
            "This relay ends with your session, and desktops then lose it. `serve --supervise` \
             outlives you.",
        );
    }
    host::run(home, options)?;
    Ok(None)
}

/// Starts a supervised relay, unless a relay is running already.
pub fn ensure_supervised(home: &Home) -> Result<()> {
    let reply = supervise(home, &ServeOptions::default())?;
    reply.into_result::<Serving>()?;
    Ok(())
}

fn supervise(home: &Home, options: &ServeOptions) -> Result<Reply> {
    // Many agents may try this at once, and all but the first should find the relay running.
    let relay_folder = home.create_folder(Store::folder_in(home))?;
    let _lock = Lock::take(&relay_folder.join("start.lock"))?;

    match find_running_relay(home, options)? {
        Some(running) => Ok(Reply::of(running)),
        None => watchdog::start(home, options),
    }
}

/// Looks for a relay on the published port, and then on the port that a new relay would take.
fn find_running_relay(home: &Home, options: &ServeOptions) -> Result<Option<Serving>> {
    let configured_port = env::port("ADOM_HTTP_PORT")?.unwrap_or(DEFAULT_API_PORT);
    if options.force_bind {
        return Ok(None);
    }

    if let Some(published) = relay_ports::published(home)
        && relay_answers(published.api)
    {
        return Ok(Some(Serving { ports: Some(published), ..already_running(published.api) }));
    }
    if configured_port != ANY_PORT && relay_answers(configured_port) {
        return Ok(Some(already_running(configured_port)));
    }
    Ok(None)
}

fn already_running(api_port: u16) -> Serving {
    let hint = format!("A relay already answers on port {api_port}, so nothing was started.");
    Serving { already_running: true, hint: Some(hint), ..Serving::default() }
}
