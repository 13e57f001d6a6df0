//! Lists the applications on the bus, and their windows.

use std::time::Duration;

use async_io::Timer;
use futures_util::future::{join_all, try_join};

use super::bus::Bus;
use super::client::Client;
use super::protocol::interface::ACCESSIBLE;
use super::protocol::{Object, REGISTRY, State};
use super::role::AtspiRole;
use super::summary::Summary;
use super::timeout::{REPLY_TIMEOUT, SHORT_REPLY_TIMEOUT};
use crate::{Error, ErrorKind, Result, TopLevel};

/// How long running applications get to join the bus once accessibility has been switched on.
const JOIN_TIME: Duration = Duration::from_millis(700);
const JOIN_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// An application that has joined the bus.
pub struct Application {
    root: Object,
    pid: Option<u32>,
}

/// Lists the windows of the process `pid`, or of every application that answers promptly.
pub async fn list(bus: &Bus, pid: Option<u32>) -> Result<Vec<TopLevel>> {
    let apps = wait_for_applications(bus, pid).await?;
    // When all applications are asked, the timeout is shorter, and a hung application is merely
    // left out.
    let asks_one_process = pid.is_some();
    let reply_timeout = if asks_one_process {
        REPLY_TIMEOUT
    } else {
        SHORT_REPLY_TIMEOUT
    };
    let outcomes = join_all(apps.iter().map(|app| windows_of(bus, app, reply_timeout))).await;

    let mut all_windows = Vec::new();
    for outcome in outcomes {
        match outcome {
            Ok(windows) => all_windows.extend(windows),
            Err(error) if asks_one_process && error.kind == ErrorKind::Hung => return Err(error),
            Err(error) => {
                tracing::debug!(cause = ?error.kind, "cannot list an application's windows");
            }
        }
    }
    Ok(all_windows)
}

/// Lists the applications. If accessibility has only just been switched on, this gives them time to
/// join the bus.
async fn wait_for_applications(bus: &Bus, pid: Option<u32>) -> Result<Vec<Application>> {
    loop {
        let apps = applications(bus, pid).await?;
        let has_found_process = pid.is_some() && !apps.is_empty();
        let more_may_join = bus
            .enabled_at
            .is_some_and(|enabled_at| enabled_at.elapsed() < JOIN_TIME);
        if has_found_process || !more_may_join {
            return Ok(apps);
        }
        Timer::after(JOIN_POLL_INTERVAL).await;
    }
}

/// Lists the applications of the process `pid`, or all. None of them has to answer for this.
pub async fn applications(bus: &Bus, pid: Option<u32>) -> Result<Vec<Application>> {
    let client = Client::new(bus);
    let desktop = Object::root_of(REGISTRY);
    let request = client.call(&desktop, ACCESSIBLE, "GetChildren", &());
    let reply = client.while_answering(REPLY_TIMEOUT, request).await;
    let roots: Vec<Object> = reply.map_err(|error| {
        let message = format!("the accessibility registry cannot be read: {error}");
        Error::new(ErrorKind::Unavailable, message)
    })?;

    let mut apps = join_all(roots.into_iter().map(|root| identify(bus, root))).await;
    if pid.is_some() {
        apps.retain(|app| app.pid == pid);
    }
    Ok(apps)
}

async fn identify(bus: &Bus, root: Object) -> Application {
    let pid = bus.pid_of(&root.app).await;
    Application { root, pid }
}

/// Lists one application's windows, unless it stays silent for `reply_timeout`.
pub async fn windows_of(
    bus: &Bus,
    app: &Application,
    reply_timeout: Duration,
) -> Result<Vec<TopLevel>> {
    let client = Client::new(bus);
    client
        .while_answering(reply_timeout, read_windows(&client, app))
        .await
}

async fn read_windows(client: &Client<'_>, app: &Application) -> Result<Vec<TopLevel>> {
    let app_name = client.name(&app.root);
    let children = client.call::<Vec<Object>>(&app.root, ACCESSIBLE, "GetChildren", &());
    let (app_name, children) = try_join(app_name, children).await?;

    let requests = children
        .iter()
        .map(|child| read_window(client, child, &app_name, app.pid));
    let windows = join_all(requests).await;
    Ok(windows.into_iter().flatten().collect())
}

/// Describes a child of an application, or returns `None` if it is gone, hidden or a tooltip.
async fn read_window(
    client: &Client<'_>,
    object: &Object,
    app_name: &str,
    pid: Option<u32>,
) -> Option<TopLevel> {
    let window = Summary::read(client, object).await.ok()?;
    // A minimized window has the state `Visible`, but not `Showing`.
    let is_open = window.is(State::Showing) || window.is(State::Visible);
    if !is_open || window.atspi_role == AtspiRole::TOOL_TIP {
        return None;
    }

    let placement = window.placement(client).await;
    Some(TopLevel {
        id: client.bus.id_of(object),
        // This is the window system's id for the window, which AT-SPI does not give.
        window: None,
        active: window.is(State::Active),
        title: window.name,
        app: app_name.into(),
        pid,
        rect: placement.rect,
    })
}
