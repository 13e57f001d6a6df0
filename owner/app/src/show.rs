//! The owner's view of things, in words.

use adom_owner_api::{Activity, GrantDuration, Overview, PromptView, Scope};
use adom_protocol::text::clipped;

pub const WHAT_PAIRING_ALLOWS: &str = "\
Without asking, its agents can see your screen and your list of windows, and use Downloads, the folders
that you share and new temporary files. `adom-bridge pause` stops all agents at once.";
pub const WHAT_ASKS: &str = "Commands, the mouse and keyboard, and any other file ask you first.";

fn span(lasting: GrantDuration) -> String {
    match lasting {
        GrantDuration::Always => "always".into(),
        timed => format!("for {timed}"),
    }
}

fn local_time(timestamp: &str) -> String {
    let time = timestamp
        .parse::<jiff::Timestamp>()
        .map(|time| time.to_zoned_datetime(jiff::tz::TimeZone::system()));
    time.map_or_else(|_| timestamp.to_owned(), |time| time.strftime("%b %d %H:%M:%S").to_string())
}

pub fn grant(to: &str, scopes: &[Scope], lasting: GrantDuration) -> String {
    let lines: Vec<_> = scopes.iter().map(|scope| format!("  {}", scope.meaning())).collect();
    format!("Agents of {to} may now, {}, without asking:\n{}", span(lasting), lines.join("\n"))
}

/// The agent's own text is set off by a bar on every line, so that it cannot pass for ours.
pub fn prompt(prompt: &PromptView) -> String {
    let what = match prompt.grant_for {
        Some(lasting) => format!("asks for permission, {}", span(lasting)),
        None => format!("asks to run {}", prompt.verb),
    };
    let mut lines =
        vec![format!("Prompt {}: {}, from {}, {what}", prompt.id, prompt.caller, prompt.relay)];
    lines.extend(prompt.reason.iter().map(|reason| format!("  Reason: {reason}")));
    lines.extend(prompt.detail.split('\n').map(|line| format!("  │ {line}")));
    if let length @ 20.. = prompt.detail.split('\n').count() {
        lines.push(format!("  That is {length} lines; read them all."));
    }
    if prompt.irreversible {
        lines.push("  Irreversible: what this destroys is too large to keep for undo.".into());
    }
    let yes = if prompt.grant_for.is_some() {
        "A yes"
    } else {
        "A lasting yes"
    };
    lines.extend(
        prompt
            .lasting_allows
            .iter()
            .map(|allowed| format!("  {yes} lets its agents {allowed}.")),
    );
    lines.join("\n")
}

pub fn approvals(pending: &[PromptView]) -> String {
    if pending.is_empty() {
        return "Nothing awaits you.".into();
    }
    let prompts: Vec<_> = pending.iter().map(prompt).collect();
    format!(
        "{}\n\nAnswer with `adom-bridge approve <id> [--for 1h|24h|always]` or `adom-bridge deny <id>`.",
        prompts.join("\n\n")
    )
}

pub fn overview(overview: &Overview, is_running: bool) -> String {
    let state = match (is_running, overview.paused) {
        (false, _) => "is not running",
        (true, true) => "is running, with all agents paused",
        (true, false) => "is running",
    };
    let section = |title: &str, lines: Vec<String>| {
        format!(
            "\n{title}:\n  {}",
            if lines.is_empty() {
                "none".into()
            } else {
                lines.join("\n  ")
            }
        )
    };
    let relays = overview.servers.iter().map(|server| match &server.last_error {
        Some(why) => format!("{}  {}  not connected: {why}", server.name, server.url),
        None => format!(
            "{}  {}  {}connected",
            server.name,
            server.url,
            if server.connected { "" } else { "not " }
        ),
    });
    let grants = overview.grants.iter().map(|grant| {
        let until = grant
            .expires_at
            .as_deref()
            .map_or("always".into(), |time| format!("until {}", local_time(time)));
        format!("{}: {}, {until}", grant.to, adom_protocol::text::visible(&grant.scope))
    });
    [
        format!("Adom Bridge on {} {state}. Prompts waiting: {}.", overview.name, overview.pending),
        section("Relays", relays.collect()),
        section("Grants", grants.collect()),
        section("Tunnels", overview.tunnels.clone()),
        section("Folders open to agents", overview.open_folders.clone()),
    ]
    .concat()
}

/// Oldest first, so that the latest ends up beside the cursor.
pub fn activity(calls: &[Activity]) -> String {
    let line = |call: &Activity| {
        let took = call.duration_ms.map(|ms| format!(", {ms} ms")).unwrap_or_default();
        let head = format!(
            "{}  {} ({})  {}: {}{took}",
            local_time(&call.at),
            call.caller,
            call.relay,
            call.verb,
            call.outcome
        );
        let details = call
            .reason
            .iter()
            .chain(Some(&call.detail).filter(|detail| !detail.is_empty()));
        details.fold(head, |line, detail| {
            format!("{line}\n    {}", clipped(&detail.replace('\n', " ⏎ "), 160))
        })
    };
    if calls.is_empty() {
        "No activity yet.".into()
    } else {
        calls.iter().rev().map(line).collect::<Vec<_>>().join("\n")
    }
}
