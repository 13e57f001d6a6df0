//! Showing prompts on the daemon's own standard error, and taking answers if that is a terminal.

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use adom_daemon::{ChangeListener, Daemon};
use adom_log::LogError;
use adom_os::print_error;
use adom_owner_api::{GrantDuration, PromptView, Request};
use tokio::sync::mpsc;

use crate::describe;

/// Keys that an agent sends can take this long to reach a terminal.
const AGENT_INPUT_DELAY: Duration = Duration::from_secs(2);
/// When one prompt replaces another, an answer within this time was probably meant for the old one.
const READING_TIME: Duration = Duration::from_secs(1);
const MAX_UNREAD_LINES: usize = 16;

/// Shows each prompt as it comes, for as long as the daemon runs. This never returns.
pub async fn show_prompts(daemon: &Daemon) {
    let mut changes = daemon.changes();
    if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
        let mut terminal = Terminal {
            daemon,
            changes: &mut changes,
            lines: read_lines(),
            refuse_answers_until: Instant::now(),
        };
        terminal.ask_until_input_ends().await;
    }
    announce_prompts(daemon, &mut changes).await;
}

/// Prints one line for each new prompt. This is used when there is no terminal to answer in.
async fn announce_prompts(daemon: &Daemon, changes: &mut ChangeListener) {
    let mut announced = HashSet::new();
    loop {
        let pending = daemon.prompt_views();
        for PromptView { id, caller, verb, .. } in &pending {
            if !announced.contains(id) {
                print_error(&format!(
                    "Prompt {id}: {caller} asks for {verb}. See `adom-bridge approvals`."
                ));
            }
        }
        announced = pending.into_iter().map(|prompt| prompt.id).collect();
        changes.changed().await;
    }
}

/// Reads standard input on a thread of its own. The channel closes when the input ends.
fn read_lines() -> mpsc::Receiver<String> {
    let (sender, lines) = mpsc::channel(MAX_UNREAD_LINES);
    std::thread::spawn(move || {
        for line in std::io::stdin().lines() {
            let Some(line) = line.or_debug("cannot read the terminal") else { return };
            let sent = sender.blocking_send(line);
            if sent.is_err() {
                return;
            }
        }
    });
    lines
}

/// The terminal that the owner started the daemon in.
struct Terminal<'a> {
    daemon: &'a Daemon,
    changes: &'a mut ChangeListener,
    lines: mpsc::Receiver<String>,
    /// Answers are refused until this time, because the prompt has only just changed.
    refuse_answers_until: Instant,
}

/// What ended the wait for an answer.
enum Event {
    Typed(String),
    /// The prompt was answered in another place, or has expired.
    PromptGone,
    InputEnded,
}

impl Terminal<'_> {
    async fn ask_until_input_ends(&mut self) {
        while let Some(prompt) = self.next_prompt().await {
            self.discard_typed_ahead();
            let shown_at = Instant::now();
            print_question(&prompt);

            match self.wait_for_answer(&prompt).await {
                Event::Typed(line) => self.answer(&prompt, &line, shown_at).await,
                Event::PromptGone => {
                    print_error("\nThat was answered elsewhere, or has expired.");
                    self.refuse_answers_until = Instant::now() + READING_TIME;
                }
                Event::InputEnded => return,
            }
        }
    }

    /// Waits for a prompt, and ignores what is typed meanwhile. Returns `None` if the input ends.
    async fn next_prompt(&mut self) -> Option<PromptView> {
        loop {
            if let Some(oldest) = self.daemon.prompt_views().into_iter().next() {
                return Some(oldest);
            }
            tokio::select! {
                () = self.changes.changed() => {}
                line = self.lines.recv() => {
                    // The `?` returns once the input has ended.
                    let _ignored = line?;
                }
            }
        }
    }

    /// Forgets what was typed before the prompt appeared, which cannot be an answer to it.
    fn discard_typed_ahead(&mut self) {
        adom_os::discard_typed_ahead();
        while let Ok(_stale_line) = self.lines.try_recv() {}
    }

    fn is_pending(&self, prompt: &PromptView) -> bool {
        let pending = self.daemon.prompt_views();
        pending.iter().any(|other| other.id == prompt.id)
    }

    async fn wait_for_answer(&mut self, prompt: &PromptView) -> Event {
        while self.is_pending(prompt) {
            tokio::select! {
                () = self.changes.changed() => {}
                line = self.lines.recv() => {
                    let Some(line) = line else { return Event::InputEnded };
                    return Event::Typed(line);
                }
            }
        }
        Event::PromptGone
    }

    async fn answer(&self, prompt: &PromptView, line: &str, shown_at: Instant) {
        let Some(request) = parse_answer(prompt, line) else {
            print_error("Type one of those letters, then Enter.");
            return;
        };
        if Instant::now() < self.refuse_answers_until {
            print_error("The prompt had just changed. Read it, and answer again.");
            return;
        }
        // An agent that has the keyboard could type its own yes into this terminal.
        let suspect_since = shown_at.checked_sub(AGENT_INPUT_DELAY).unwrap_or(shown_at);
        let is_yes = matches!(request, Request::Approve { .. });
        if is_yes && self.daemon.agent_input_since(suspect_since) {
            print_error(
                "An agent has just used the keyboard or mouse, so that answer may not be yours. \
                 Answer again, or use `adom-bridge approve`.",
            );
            return;
        }
        let reply = self.daemon.owner(request).await;
        print_error(reply.error.as_deref().unwrap_or("Done."));
    }
}

fn print_question(prompt: &PromptView) {
    let description = describe::prompt(prompt);
    let yes = if prompt.grant_for.is_some() { "y yes" } else { "y once" };
    let choices = format!("{yes}, h 1 hour, d 24 hours, a always, n no");
    let printed = write!(std::io::stderr(), "\n{description}\nAllow? [{choices}] ");
    printed.or_debug("cannot write to the terminal");
}

fn parse_answer(prompt: &PromptView, line: &str) -> Option<Request> {
    let id = prompt.id.clone();
    let duration = match line.trim().to_lowercase().as_str() {
        "n" | "no" => return Some(Request::Deny { id }),
        "y" | "yes" | "once" => None,
        "h" | "1h" => Some(GrantDuration::HOUR),
        "d" | "24h" => Some(GrantDuration::DAY),
        "a" | "always" => Some(GrantDuration::Always),
        _ => return None,
    };
    Some(Request::Approve { id, duration })
}
