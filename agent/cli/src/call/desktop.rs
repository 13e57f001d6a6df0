//! Running one verb on one desktop.
//!
//! During a call the desktop sends *notes*, such as "files follow" or "here is the reply". Each is
//! handled by the [`LocalSide`] of the current step. Only a batch has more than one step.

use std::time::Duration;

use adom_protocol::conversation::{Note, RESUME_WITHIN};
use adom_protocol::{Call, Fields, Reply, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::local_side::LocalSide;
use super::progress_bar;
use super::steps::Steps;
use crate::client::{Conversation, Endpoint, Event, FileReader, FileWriter};
use crate::request::Request;

/// These verbs are used to check on a link. So they report a bad link, and do not wait for it to
/// recover.
const PROBE_VERBS: [&str; 3] = ["ping", "status", "list_commands"];
const PROBE_RESUME_TIMEOUT: Duration = Duration::from_secs(5);

/// Runs a verb on one desktop, and moves the files that it sends or receives.
pub fn call_desktop(request: &Request) -> Result<Reply> {
    let endpoint = Endpoint::for_request(request)?;
    let mut steps = Steps::prepare(request)?;
    let call = Call { offered: steps.offered_files(), ..request.call.clone() };

    let is_probe = PROBE_VERBS.contains(&call.verb.as_str());
    let resume_timeout = if is_probe { PROBE_RESUME_TIMEOUT } else { RESUME_WITHIN };
    let target = request.target.as_deref();
    let mut conversation =
        Conversation::open(&endpoint, target, call, resume_timeout, &request.observer)?;

    loop {
        let handled = match conversation.next_event()? {
            Event::Note(Note::Reply(reply)) => {
                let desktop = conversation.finish();
                return steps.complete_reply(reply, &desktop);
            }
            Event::Note(Note::Step(index)) => {
                steps.go_to(index);
                Ok(())
            }
            Event::Note(note) => match steps.current() {
                Some(side) => transfer_files(note, side, &mut conversation, request),
                None => Ok(()),
            },
            Event::Restart => steps.restart(),
            // `transfer_files` reads all of a file stream, so data that arrives here is part of no
            // stream.
            Event::Data(_) => Ok(()),
        };

        // An error ends the call, unless the desktop broke off a transfer. In that case the loop
        // goes on, because the next event gives the real reason.
        if let Err(error) = handled
            && !conversation.was_interrupted()
        {
            conversation.cancel();
            return Err(error);
        }
    }
}

/// Runs `verb`, with no arguments, on the same desktop as `request`, and returns its result.
pub fn ask_desktop<T: DeserializeOwned>(request: &Request, verb: &str) -> Result<T> {
    call_desktop(&request.for_verb(verb, Fields::new()))?.into_result()
}

#[derive(Deserialize)]
struct PingResult {
    name: String,
}

/// Returns the name of the desktop that `request` is addressed to.
pub fn desktop_name(request: &Request) -> Result<String> {
    let PingResult { name } = ask_desktop(request, "ping")?;
    Ok(name)
}

/// Sends or receives the file stream that a note announces. Any other note is ignored.
fn transfer_files(
    note: Note,
    side: &mut LocalSide,
    conversation: &mut Conversation<'_>,
    request: &Request,
) -> Result<()> {
    match note {
        Note::Files { purpose, bytes } => {
            let total_bytes = size_if_known(bytes);
            let reader = request.observer.meter(FileReader::new(conversation), total_bytes);
            let bar = progress_bar::new(request, total_bytes);
            side.receive_files(purpose, bar.wrap_read(reader))
        }
        Note::SendFiles => {
            let total_bytes = size_if_known(side.bytes_to_send());
            let writer = request.observer.meter(FileWriter::new(conversation), total_bytes);
            let bar = progress_bar::new(request, total_bytes);
            side.send_files(bar.wrap_write(writer))
        }
        Note::Sync(step) => {
            let writer = request.observer.meter(FileWriter::new(conversation), None);
            let bar = progress_bar::new(request, None);
            side.answer_sync_step(step, bar.wrap_write(writer))
        }
        _ => Ok(()),
    }
}

/// Interprets the size of a transfer, in which 0 stands for an unknown size.
fn size_if_known(bytes: u64) -> Option<u64> {
    if bytes == 0 { None } else { Some(bytes) }
}
