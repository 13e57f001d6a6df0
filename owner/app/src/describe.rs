//! Describing prompts, grants and activity in words, for an owner at a terminal.

use adom_owner_api::{Activity, GrantDuration, GrantView, Overview, PromptView, Scope, ServerView};
use adom_protocol::text::{clipped, visible};

/// A prompt with this many lines may have scrolled partly out of sight.
const LONG_DETAIL_LINES: usize = 20;
const MAX_LOGGED_DETAIL_BYTES: usize = 160;

fn how_long(duration: GrantDuration) -> String {
    match duration {
        GrantDuration::Always => "always".into(),
        GrantDuration::For(_) => format!("for {duration}"),
    }
}

fn local_time(timestamp: &str) -> String {
    let Ok(time) = timestamp.parse::<jiff::Timestamp>() else { return timestamp.to_owned() };
    let local = time.to_zoned_datetime(jiff::tz::TimeZone::system());
    local.strftime("%b %d %H:%M:%S").to_string()
}

/// Says what a grant that has just been given lets the agents of `relay` do.
pub fn new_grant(relay: &str, scopes: &[Scope], lasts: GrantDuration) -> String {
    let mut lines =
        vec![format!("Agents of {relay} may now, {}, without asking:", how_long(lasts))];
    for scope in scopes {
        lines.push(format!("  {}", scope.meaning()));
    }
    lines.join("\n")
}

/// Shows a prompt whole.
pub fn prompt(prompt: &PromptView) -> String {
    let wish = match prompt.grant_for {
        Some(lasts) => format!("asks for permission, {}", how_long(lasts)),
        None => format!("asks to run {}", prompt.verb),
    };
    let PromptView { id, caller, relay, .. } = prompt;
    let mut lines = vec![format!("Prompt {id}: {caller}, from {relay}, {wish}")];
    if let Some(reason) = &prompt.reason {
        lines.push(format!("  Reason: {reason}"));
    }

    // A bar sets off each line of the agent's own text, so that the agent cannot fake a line of the
    // prompt.
    let detail: Vec<_> = prompt.detail.split('\n').collect();
    for line in &detail {
        lines.push(format!("  │ {line}"));
    }
    if detail.len() >= LONG_DETAIL_LINES {
        lines.push(format!("  That is {} lines; read them all.", detail.len()));
    }
    if prompt.irreversible {
        lines.push("  Irreversible: what this destroys is too large to keep for undo.".into());
    }

    // If the prompt asks for a grant, any yes gives one. Otherwise only a lasting yes does.
    let answer = if prompt.grant_for.is_some() {
        "A yes"
    } else {
        "A lasting yes"
    };
    for allowed in &prompt.lasting_allows {
        lines.push(format!("  {answer} lets its agents {allowed}."));
    }
    for allowed in &prompt.full_control_allows {
        let command = format!("adom-bridge approve {id} --full-control --for 1h");
        lines.push(format!("  Only if that is not enough: `{command}` lets them {allowed}."));
    }
    lines.join("\n")
}

/// Shows all the pending prompts, and how to answer them.
pub fn approvals(pending: &[PromptView]) -> String {
    if pending.is_empty() {
        return "Nothing awaits you.".into();
    }
    let mut paragraphs: Vec<_> = pending.iter().map(prompt).collect();
    paragraphs.push(
        "Answer with `adom-bridge approve <id> [--for 1h|24h|always]` or `adom-bridge deny <id>`."
            .into(),
    );
    paragraphs.join("\n\n")
}

/// Says whether the daemon is running, as the end of a sentence.
pub fn state(overview: &Overview, is_running: bool) -> &'static str {
    if !is_running {
        "is not running"
    } else if overview.paused {
        "is running, with all agents paused"
    } else {
        "is running"
    }
}

/// Writes what `adom-bridge status` prints.
pub fn overview(overview: &Overview, is_running: bool) -> String {
    let Overview { name, pending, .. } = overview;
    let state = state(overview, is_running);
    let relays: Vec<_> = overview.servers.iter().map(describe_relay).collect();
    let grants: Vec<_> = overview.grants.iter().map(describe_grant).collect();
    let parts = [
        format!("Adom Bridge on {name} {state}. Prompts waiting: {pending}."),
        list("Relays", &relays),
        list("Grants", &grants),
        list("Tunnels", &overview.tunnels),
        list("Folders open to agents", &overview.open_folders),
    ];
    parts.join("\n")
}

/// Writes a title with its items indented under it.
pub fn list(title: &str, items: &[String]) -> String {
    if items.is_empty() {
        return format!("{title}:\n  none");
    }
    format!("{title}:\n  {}", items.join("\n  "))
}

fn describe_relay(relay: &ServerView) -> String {
    let state = match &relay.last_error {
        Some(error) => format!("not connected: {error}"),
        None if relay.connected => "connected".to_owned(),
        None => "not connected".to_owned(),
    };
    format!("{}  {}  {state}", relay.name, relay.url)
}

fn describe_grant(grant: &GrantView) -> String {
    let end = match &grant.expires_at {
        Some(time) => format!("until {}", local_time(time)),
        None => "always".to_owned(),
    };
    format!("{}: {}, {end}", grant.to, visible(&grant.scope))
}

/// Lists calls oldest first, so that the newest ends up beside the terminal's cursor.
pub fn activity(newest_first: &[Activity]) -> String {
    if newest_first.is_empty() {
        return "No activity yet.".into();
    }
    let entries: Vec<_> = newest_first.iter().rev().map(describe_call).collect();
    entries.join("\n")
}

fn describe_call(call: &Activity) -> String {
    let Activity { caller, relay, .. } = call;
    let time = local_time(&call.at);
    let mut lines = vec![format!("{time}  {caller} ({relay})  {}", outcome(call))];
    if let Some(reason) = &call.reason {
        lines.push(on_one_line(reason));
    }
    if !call.detail.is_empty() {
        lines.push(on_one_line(&call.detail));
    }
    lines.join("\n    ")
}

/// Says how a call went, such as `read_file: ok, 3 ms`.
pub fn outcome(call: &Activity) -> String {
    match call.duration_ms {
        Some(milliseconds) => format!("{}: {}, {milliseconds} ms", call.verb, call.outcome),
        None => format!("{}: {}", call.verb, call.outcome),
    }
}

fn on_one_line(text: &str) -> String {
    clipped(&text.replace('\n', " ⏎ "), MAX_LOGGED_DETAIL_BYTES)
}
