//! Lists applications' windows.

use std::time::Duration;

use async_io::Timer;
use futures_util::future::{join_all, try_join};

use super::bus::Bus;
use super::link::{Link, PATIENCE};
use super::protocol::interface::ACCESSIBLE;
use super::protocol::{Object, REGISTRY, State};
use super::role::AtspiRole;
use super::summary::Summary;
use crate::{Error, ErrorKind, Result, TopLevel};

/// How long one silent application may hold up a question about all of them.
pub const BRIEF_PATIENCE: Duration = Duration::from_millis(500);
/// How long running applications get to appear once accessibility has been switched on.
const JOINING_TIME: Duration = Duration::from_millis(700);
const JOINING_POLL: Duration = Duration::from_millis(50);

pub async fn list(bus: &Bus, pid: Option<u32>) -> Result<Vec<TopLevel>> {
    let mut apps = applications(bus, pid).await?;
    while (pid.is_none() || apps.is_empty())
        && bus.enabled_at.is_some_and(|at| at.elapsed() < JOINING_TIME)
    {
        Timer::after(JOINING_POLL).await;
        apps = applications(bus, pid).await?;
    }
    let patience = if pid.is_some() { PATIENCE } else { BRIEF_PATIENCE };
    let mut all = Vec::new();
    for outcome in join_all(apps.iter().map(|(app, pid)| windows(bus, app, *pid, patience))).await {
        match outcome {
            Ok(windows) => all.extend(windows),
            Err(error) if pid.is_some() && error.kind == ErrorKind::Hung => return Err(error),
            Err(_) => {}
        }
    }
    Ok(all)
}

/// Each with its process. Only the registry and the bus are asked.
pub async fn applications(bus: &Bus, pid: Option<u32>) -> Result<Vec<(Object, Option<u32>)>> {
    let (link, desktop) = (Link::new(bus), Object::root_of(REGISTRY));
    let listing =
        link.while_answering(PATIENCE, link.call(&desktop, ACCESSIBLE, "GetChildren", &()));
    let apps: Vec<Object> = listing.await.map_err(|error| {
        Error::new(
            ErrorKind::Unavailable,
            format!("the accessibility registry cannot be read: {error}"),
        )
    })?;
    let pids = join_all(apps.iter().map(|app| bus.pid_of(&app.app))).await;
    Ok(apps
        .into_iter()
        .zip(pids)
        .filter(|(_, owner)| pid.is_none() || *owner == pid)
        .collect())
}

pub async fn windows(
    bus: &Bus,
    app: &Object,
    pid: Option<u32>,
    patience: Duration,
) -> Result<Vec<TopLevel>> {
    let link = Link::new(bus);
    link.while_answering(patience, async {
        let (name, windows): (String, Vec<Object>) =
            try_join(link.name(app), link.call(app, ACCESSIBLE, "GetChildren", &())).await?;
        let windows =
            join_all(windows.iter().map(|window| describe(&link, window, &name, pid))).await;
        Ok(windows.into_iter().flatten().collect())
    })
    .await
}

async fn describe(
    link: &Link<'_>,
    window: &Object,
    app: &str,
    pid: Option<u32>,
) -> Option<TopLevel> {
    let window = Summary::read(link, window).await.ok()?;
    // A minimized window is visible without showing.
    if window.role == AtspiRole::TOOL_TIP
        || !(window.is(State::Showing) || window.is(State::Visible))
    {
        return None;
    }
    Some(TopLevel {
        id: link.bus.id(&window.object),
        rect: window.placement(link).await.1,
        active: window.is(State::Active),
        window: None,
        title: window.name,
        app: app.into(),
        pid,
    })
}
