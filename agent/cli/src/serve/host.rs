//! Running the relay in this process.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use adom_os::Home;
use adom_protocol::{Code, Error, Reply, Result, VERSION};
use adom_relay::{Relay, RestartNotice, Settings, Store};
use anyhow::Context;

use super::runs::Run;
use super::serving::Serving;
use crate::client::relay_answers;
use crate::command_line::{ServeOptions, ServeRole};
use crate::env;
use crate::output::print_reply;
use crate::relay_ports::{self, DEFAULT_API_PORT, DEFAULT_LINK_PORT, Ports};

/// Each desktop, call and tunnelled connection takes a file descriptor.
const WANTED_OPEN_FILE_LIMIT: u64 = 1 << 20;

/// Runs the relay until the process is asked to stop. It prints its reply once it is listening.
pub fn run(home: &Home, options: ServeOptions) -> Result<()> {
    adom_os::raise_open_file_limit(WANTED_OPEN_FILE_LIMIT);
    adom_os::keep_freed_memory();

    // One thread is enough for a relay, and saves a hand-over between threads on every call.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(serve_until_stopped(home, options));
    outcome.map_err(|cause| Error::new(Code::RELAY_START_FAILED, format!("{cause:#}.")))
}

async fn serve_until_stopped(home: &Home, options: ServeOptions) -> anyhow::Result<()> {
    let stop_requested = adom_os::stop_requested()?;
    let settings = settings_from_env(&options)?;
    let relay = Relay::bind(Store::open(home)?, settings).await?;
    let ports = Ports { link: relay.link_address().port(), api: relay.api_address()?.port() };
    let _run = Run::register(home, ServeRole::Relay, ports)?;

    // A second relay does not publish its ports, so that the first relay's ports stay published.
    // Callers reach the second relay by naming its port.
    let is_second_relay = options.force_bind && is_another_relay_published(home, ports);
    if !is_second_relay {
        relay_ports::publish(home, ports)?;
    }

    tracing::info!(version = VERSION, ports.link, ports.api, "the relay started");
    let pid = std::process::id();
    print_reply(&Reply::of(Serving { ports: Some(ports), pid: Some(pid), ..Serving::default() }));

    tokio::select! {
        served = relay.serve() => served?,
        () = stop_requested => {}
    }
    relay_ports::unpublish(home, ports);
    tracing::info!("the relay stopped");
    Ok(())
}

fn settings_from_env(options: &ServeOptions) -> anyhow::Result<Settings> {
    let link_host: IpAddr = match env::text("ADOM_WS_HOST") {
        Some(host) => host.parse().context("ADOM_WS_HOST")?,
        None => Ipv4Addr::UNSPECIFIED.into(),
    };
    let link_port = env::port("ADOM_WS_PORT")?.unwrap_or(DEFAULT_LINK_PORT);
    let api_port = env::port("ADOM_HTTP_PORT")?.unwrap_or(DEFAULT_API_PORT);
    let notice = options
        .notice
        .clone()
        .map(|text| RestartNotice { text, only_for: options.owner.clone() });

    Ok(Settings {
        link: SocketAddr::new(link_host, link_port),
        api: SocketAddr::from((Ipv4Addr::LOCALHOST, api_port)),
        api_token: env::text("ADOM_AUTH_TOKEN"),
        notice,
    })
}

fn is_another_relay_published(home: &Home, own_ports: Ports) -> bool {
    let Some(published) = relay_ports::published(home) else { return false };
    published != own_ports && relay_answers(published.api)
}
