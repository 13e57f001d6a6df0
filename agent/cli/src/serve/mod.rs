//! `adom-desktop serve`: hosting the relay.

pub mod pipe;
pub mod runs;
mod watchdog;

use std::net::{IpAddr, Ipv4Addr};

use adom_os::{Home, Lock};
use adom_protocol::{Code, Error, Reply, Result};
use adom_relay::{Relay, RestartNotice, Settings, Store};
use runs::{Ports, Role, Run};
use serde::{Deserialize, Serialize};

use crate::client::endpoint::{DEFAULT_API_PORT, port_variable, relay_answers, variable};

const DEFAULT_LINK_PORT: u16 = 8765;
const START_FAILED: Code = Code::RELAY_START_FAILED;

#[derive(Default, clap::Args)]
#[command(
    disable_help_flag = true,
    after_help = "Desktops connect to ADOM_WS_HOST:ADOM_WS_PORT (0.0.0.0:8765), and agents to 127.0.0.1:ADOM_HTTP_PORT (8766)."
)]
pub struct Options {
    /// Run it detached, and restart it whenever it ends
    #[arg(long)]
    supervise: bool,
    /// Stop the relay and its watchdog
    #[arg(long, conflicts_with_all = ["supervise", "force_bind"])]
    stop: bool,
    /// Tell only this desktop when the relay has been restarted
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// Start even though another relay answers, on other ports
    #[arg(long)]
    force_bind: bool,
    #[arg(long, hide = true)]
    role: Option<Role>,
    #[arg(long, hide = true)]
    notice: Option<String>,
    /// Print help
    #[arg(short, long, action = clap::ArgAction::Help)]
    help: Option<bool>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Serving {
    already_running: bool,
    #[serde(flatten)]
    ports: Option<Ports>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pid: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    watchdog_pid: Option<u32>,
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

/// `None` when it has run in this process, and has printed its reply.
pub fn run(home: &Home, options: Options) -> Result<Option<Reply>> {
    if options.stop {
        return Ok(Some(Reply::of(runs::stop(home)?)));
    } else if options.supervise {
        return supervise(home, &options).map(Some);
    } else if options.role == Some(Role::Watchdog) {
        return watchdog::run(home, &options).map(Some);
    } else if let Some(running) = already_running(home, &options)? {
        return Ok(Some(running));
    }
    if options.role.is_none() {
        crate::progress::hint(
            "This relay ends with your session, and desktops then lose it. `serve --supervise` outlives you.",
        );
    }
    adom_os::raise_open_file_limit(1 << 20);
    adom_os::keep_freed_memory();
    // One thread is enough for a relay, and saves a hand-over on every call.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime
        .block_on(host(home, options))
        .map_err(|cause| Error::new(START_FAILED, format!("{cause:#}.")))?;
    Ok(None)
}

pub fn ensure_supervised(home: &Home) -> Result<()> {
    supervise(home, &Options::default())?
        .into_result::<Serving>()
        .map(drop)
}

fn supervise(home: &Home, options: &Options) -> Result<Reply> {
    // Many agents may try at once, and all but one should find it running.
    let _one_at_a_time = Lock::take(&home.folder(Store::folder_in(home))?.join("start.lock"))?;
    already_running(home, options)?.map_or_else(|| watchdog::start(home, options), Ok)
}

fn already_running(home: &Home, options: &Options) -> Result<Option<Reply>> {
    let published = runs::published(home);
    let candidates = [
        published.map(|ports| ports.http_port),
        Some(port_variable("ADOM_HTTP_PORT")?.unwrap_or(DEFAULT_API_PORT)),
    ];
    let answering = candidates
        .into_iter()
        .flatten()
        .find(|port| !options.force_bind && *port != 0 && relay_answers(*port));
    Ok(answering.map(|port| {
        let hint = Some(format!("A relay already answers on port {port}, so nothing was started."));
        let ports = published.filter(|ports| ports.http_port == port);
        Reply::of(Serving { already_running: true, ports, pid: None, watchdog_pid: None, hint })
    }))
}

async fn host(home: &Home, options: Options) -> anyhow::Result<()> {
    let stop_requested = adom_os::stop_requested()?;
    let link_host = variable("ADOM_WS_HOST")
        .map_or(Ok(IpAddr::from(Ipv4Addr::UNSPECIFIED)), |host| host.parse());
    let settings = Settings {
        link: (
            anyhow::Context::context(link_host, "ADOM_WS_HOST")?,
            port_variable("ADOM_WS_PORT")?.unwrap_or(DEFAULT_LINK_PORT),
        )
            .into(),
        api: (Ipv4Addr::LOCALHOST, port_variable("ADOM_HTTP_PORT")?.unwrap_or(DEFAULT_API_PORT))
            .into(),
        api_token: variable("ADOM_AUTH_TOKEN"),
        notice: options
            .notice
            .map(|text| RestartNotice { text, only_for: options.owner }),
    };
    let relay = Relay::bind(Store::open(home)?, settings).await?;
    let ports = Ports {
        ws_port: relay.link_address().port(),
        http_port: relay.api_address()?.port(),
    };
    let _run = Run::register(home, Role::Relay, ports)?;
    // A second relay is reached by naming its port, and leaves the first one's address in place.
    if !options.force_bind
        || !runs::published(home)
            .is_some_and(|first| first != ports && relay_answers(first.http_port))
    {
        runs::publish(home, ports)?;
    }
    let pid = Some(std::process::id());
    crate::print(&Reply::of(Serving {
        already_running: false,
        ports: Some(ports),
        pid,
        watchdog_pid: None,
        hint: None,
    }));
    tokio::select! {
        served = relay.serve() => served?,
        () = stop_requested => {}
    }
    runs::unpublish(home, ports);
    Ok(())
}
