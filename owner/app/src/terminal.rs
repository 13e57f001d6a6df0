//! Prompts on the daemon's own standard error, answered there when it is a terminal.

use std::collections::HashSet;
use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_daemon::{ChangeListener, Daemon};
use adom_os::say;
use adom_owner_api::{GrantDuration, PromptView, Request};
use tokio::sync::mpsc;

use crate::show;

/// Synthetic keys can take a moment to reach a terminal.
const INPUT_IN_FLIGHT: Duration = Duration::from_secs(2);
/// An answer this soon after one prompt gave way to another was meant for the first.
const READING_TIME: Duration = Duration::from_secs(1);

/// Never returns.
pub async fn prompt(daemon: &Arc<Daemon>, is_interactive: bool) {
    let mut changed = daemon.changes();
    if is_interactive {
        converse(daemon, &mut changed).await;
    }
    let mut announced = HashSet::new();
    loop {
        let pending = daemon.prompt_views();
        for prompt in pending.iter().filter(|prompt| !announced.contains(&prompt.id)) {
            say(&format!(
                "Prompt {}: {} asks for {}. See `adom-bridge approvals`.",
                prompt.id, prompt.caller, prompt.verb
            ));
        }
        announced = pending.into_iter().map(|prompt| prompt.id).collect();
        changed.changed().await;
    }
}

/// Returns when standard input ends.
async fn converse(daemon: &Arc<Daemon>, changed: &mut ChangeListener) {
    let (typed, mut lines) = mpsc::channel(16);
    std::thread::spawn(move || {
        std::io::stdin()
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| typed.blocking_send(line))
    });
    let mut answerable_from = Instant::now();
    loop {
        let Some(prompt) = daemon.prompt_views().into_iter().next() else {
            tokio::select! {
                () = changed.changed() => continue,
                line = lines.recv() => if line.is_none() { return } else { continue },
            }
        };
        adom_os::discard_typed_ahead();
        while lines.try_recv().is_ok() {}
        let shown = Instant::now();
        let yes = if prompt.grant_for.is_some() { "y yes" } else { "y once" };
        let _ = write!(
            std::io::stderr(),
            "\n{}\nAllow? [{yes}, h 1 hour, d 24 hours, a always, n no] ",
            show::prompt(&prompt)
        );

        let settled_elsewhere = async {
            while daemon.prompt_views().iter().any(|pending| pending.id == prompt.id) {
                changed.changed().await;
            }
        };
        let line = tokio::select! {
            line = lines.recv() => match line { Some(line) => line, None => return },
            () = settled_elsewhere => {
                say("\nThat was answered elsewhere, or has expired.");
                answerable_from = Instant::now() + READING_TIME;
                continue;
            }
        };
        let may_be_an_agents =
            daemon.agent_input_since(shown.checked_sub(INPUT_IN_FLIGHT).unwrap_or(shown));
        match answer(&prompt, &line) {
            None => say("Type one of those letters, then Enter."),
            Some(_) if Instant::now() < answerable_from => {
                say("The prompt had just changed. Read it, and answer again.")
            }
            Some(Request::Approve { .. }) if may_be_an_agents => {
                say(
                    "An agent has just used the keyboard or mouse, so that answer may not be yours. Answer again, or use `adom-bridge approve`.",
                );
            }
            Some(request) => {
                say(&daemon.owner(request).await.error.unwrap_or_else(|| "Done.".into()))
            }
        }
    }
}

fn answer(prompt: &PromptView, line: &str) -> Option<Request> {
    let id = prompt.id.clone();
    let lasting = match line.trim().to_lowercase().as_str() {
        "n" | "no" => return Some(Request::Deny { id }),
        "y" | "yes" | "once" => None,
        "h" | "1h" => Some(GrantDuration::HOUR),
        "d" | "24h" => Some(GrantDuration::DAY),
        "a" | "always" => Some(GrantDuration::Always),
        _ => return None,
    };
    Some(Request::Approve { id, duration: lasting })
}
