//! The caller's side of one call's messages.
//!
//! When the connection is lost, a [`Conversation`] reconnects to the same desktop and carries on
//! from the last message that each side has seen. The code that uses it does not notice.
//!
//! A *signal* is a message about the connection, and a *note* is a message about the call.

use std::io;
use std::time::{Duration, Instant};

use adom_link::{Backoff, Closed};
use adom_log::LogError;
use adom_protocol::conversation::{
    KEEPALIVE, Ledger, Message, Note, Resend, Route, Signal, protocol_violation,
};
use adom_protocol::{Call, Code, Error, Result, Status};
use bytes::Bytes;

use super::endpoint::Endpoint;
use super::reminder::ApprovalReminder;
use super::socket::Socket;
use crate::catalog;
use crate::observer::{CallEvent, Observer, SentCall};
use crate::output::print_hint;

/// A connection counts as lost when this many of the desktop's keepalives have not come.
const MAX_MISSED_KEEPALIVES: u32 = 5;
const FIRST_RESEND_DELAY: Duration = Duration::from_millis(50);
const MAX_RESEND_DELAY: Duration = Duration::from_secs(1);

/// Something from the desktop that the caller has to act on.
pub enum Event {
    Note(Note),
    /// A piece of a file stream.
    Data(Bytes),
    /// The desktop has started the call again from its beginning.
    Restart,
}

pub struct Conversation<'a> {
    endpoint: &'a Endpoint,
    call: Call,
    /// The desktop that the call first went to.
    route: Route,
    socket: Socket,
    /// The counts of messages, and the sent ones that the desktop has not acknowledged yet.
    ledger: Ledger,
    /// The event or error that broke off a file stream, and that has yet to be dealt with.
    interruption: Option<Result<Event>>,
    /// This is present while the call waits for the owner's approval.
    reminder: Option<ApprovalReminder>,
    observer: &'a Observer,
    /// How long the desktop may be out of reach before the call is given up.
    resume_timeout: Duration,
    last_heard: Instant,
}

impl<'a> Conversation<'a> {
    /// Connects to the desktop that `target` names, and sends it the call.
    pub fn open(
        endpoint: &'a Endpoint,
        target: Option<&str>,
        call: Call,
        resume_timeout: Duration,
        observer: &'a Observer,
    ) -> Result<Self> {
        let path = match target {
            Some(target) => call_path("target", target),
            None => "call".to_owned(),
        };
        let (mut socket, route) = connect(endpoint, &path, resume_timeout)?;

        // If sending fails, the next read fails too, and the call is then resumed and sent again.
        let open = Signal::Open { call: call.clone(), resend: None };
        socket.send(open.encode()).or_debug("cannot send the call");
        observer.report(|| {
            CallEvent::Sent(SentCall { target: target.map(str::to_owned), id: call.id.clone() })
        });

        Ok(Self {
            endpoint,
            call,
            route,
            socket,
            ledger: Ledger::default(),
            interruption: None,
            reminder: None,
            observer,
            resume_timeout,
            last_heard: Instant::now(),
        })
    }

    /// Waits for the next thing that the caller has to act on.
    pub fn next_event(&mut self) -> Result<Event> {
        if let Some(interruption) = self.interruption.take() {
            return interruption;
        }
        loop {
            if let Some(event) = self.exchange_once()? {
                return Ok(event);
            }
        }
    }

    /// Says whether the desktop broke off a file stream. The next event then gives the reason.
    pub fn was_interrupted(&self) -> bool {
        self.interruption.is_some()
    }

    /// Tells the desktop that the reply has arrived, and returns the desktop's name.
    pub fn finish(mut self) -> String {
        self.send_ack().or_debug("cannot acknowledge the reply");
        self.route.name
    }

    /// Tells the desktop that the caller cannot go on.
    pub fn cancel(mut self) {
        if let Err(error) = self.socket.send(Signal::Cancel.encode()) {
            tracing::debug!(%error, "cannot cancel the call");
            return;
        }
        // Closing the socket with data unread could discard the signal on its way.
        while let Ok(_ignored) = self.socket.recv() {}
    }

    /// Sends a piece of a file stream, and waits until there is room for another.
    pub(super) fn send_data(&mut self, data: &[u8]) -> io::Result<()> {
        self.ledger.queue(Message::data(data));
        // If sending fails, the next exchange fails too, and the call is then resumed.
        self.send_pending().or_debug("cannot send file data");

        while !self.ledger.has_room() {
            match self.exchange_once() {
                Ok(None) => {}
                Ok(Some(event)) => return Err(self.interrupt(Ok(event))),
                Err(error) => return Err(self.interrupt(Err(error))),
            }
        }
        Ok(())
    }

    /// Waits for the next piece of a file stream.
    pub(super) fn receive_data(&mut self) -> io::Result<Bytes> {
        match self.next_event() {
            Ok(Event::Data(data)) => Ok(data),
            other => Err(self.interrupt(other)),
        }
    }

    /// Keeps `cause` for [`Self::next_event`], and returns the error that ends the file stream.
    fn interrupt(&mut self, cause: Result<Event>) -> io::Error {
        self.interruption = Some(cause);
        io::Error::other("the desktop broke off the transfer")
    }

    /// Sends what is pending, and reads one message. Returns `None` if the caller need not act.
    fn exchange_once(&mut self) -> Result<Option<Event>> {
        let Ok(bytes) = self.send_pending_and_receive() else {
            return self.resume();
        };
        self.last_heard = Instant::now();
        if let Some(reminder) = &mut self.reminder {
            reminder.print_if_due();
        }

        let length = bytes.len();
        match Message::decode(bytes)? {
            Message::Signal(Signal::Ack { seen }) => {
                self.ledger.acknowledge(seen)?;
                Ok(None)
            }
            Message::Signal(Signal::Refuse(error)) => Err(error),
            Message::Signal(_) => Err(protocol_violation("unexpected signal")),
            Message::Data(data) => {
                self.ledger.record_received(length);
                Ok(Some(Event::Data(data)))
            }
            Message::Note(note) => {
                self.ledger.record_received(length);
                Ok(self.handle_note(note))
            }
        }
    }

    /// Deals with a note that only informs, and returns any other note as an event.
    fn handle_note(&mut self, note: Note) -> Option<Event> {
        self.observer.report_note(&note);
        match note {
            Note::Waiting { prompt } => {
                self.reminder = Some(ApprovalReminder::start(&self.route.name, &prompt));
            }
            Note::Approved => self.reminder = None,
            Note::Progress(_) | Note::Unknown(_) => {}
            other => return Some(Event::Note(other)),
        }
        None
    }

    fn send_pending_and_receive(&mut self) -> Result<Bytes, Closed> {
        self.send_pending()?;
        self.socket.recv()
    }

    fn send_pending(&mut self) -> Result<(), Closed> {
        if self.ledger.is_ack_due() {
            self.send_ack()?;
        }
        while let Some(message) = self.ledger.next_to_write() {
            self.socket.send(message)?;
        }
        Ok(())
    }

    fn send_ack(&mut self) -> Result<(), Closed> {
        let seen = self.ledger.take_ack();
        self.socket.send(Signal::Ack { seen }.encode())
    }

    /// Reconnects after the connection was lost, and keeps trying until `resume_timeout`.
    ///
    /// Returns [`Event::Restart`] if the desktop starts the call again from its beginning, and
    /// `None` if the call carries on from where it was.
    fn resume(&mut self) -> Result<Option<Event>> {
        if self.may_keep_trying() {
            let desktop = &self.route.name;
            print_hint(&format!(
                "Lost the link to {desktop}. Resuming the same call; do not repeat it."
            ));
        }

        let mut backoff = Backoff::new(FIRST_RESEND_DELAY, MAX_RESEND_DELAY);
        while self.may_keep_trying() {
            match self.resend() {
                Ok(event) => {
                    tracing::info!(call = %self.call.id, "the call was resumed");
                    return Ok(event);
                }
                Err(error) if error.code.status() == Status::Busy => {
                    tracing::debug!(code = error.code.as_str(), "cannot resume the call yet");
                    std::thread::sleep(backoff.next_delay());
                }
                Err(error) => return Err(error.with("callId", &self.call.id)),
            }
        }
        Err(self.link_lost())
    }

    fn may_keep_trying(&self) -> bool {
        self.last_heard.elapsed() < self.resume_timeout
    }

    /// Connects to the same desktop again, and asks it to carry on with the call.
    fn resend(&mut self) -> Result<Option<Event>> {
        let path = call_path("key", &self.route.key.to_string());
        let (mut socket, route) = connect(self.endpoint, &path, self.resume_timeout)?;
        if route.key != self.route.key {
            let message = "Another desktop now answers where this call was sent.";
            return Err(Error::new(Code::OUTCOME_UNKNOWN, message));
        }

        // `instance` names the run of the daemon that the call first went to, so that a daemon can
        // tell that it has restarted since.
        let resend = Resend { instance: self.route.instance.clone(), seen: self.ledger.take_ack() };
        let open = Signal::Open { call: self.call.clone(), resend: Some(resend) };
        socket.send(open.encode()).map_err(dropped_before_sending)?;

        let event = match receive_unless_refused(&mut socket)? {
            Message::Signal(Signal::Resume { seen }) => {
                self.ledger.resume(seen)?;
                None
            }
            Message::Signal(Signal::Restart) => {
                self.ledger = Ledger::default();
                self.reminder = None;
                Some(Event::Restart)
            }
            _ => return Err(protocol_violation("an answer to the resend was expected")),
        };
        self.socket = socket;
        self.last_heard = Instant::now();
        Ok(event)
    }

    fn link_lost(&self) -> Error {
        let seconds = self.resume_timeout.as_secs();
        let message = format!("{} has not answered for {seconds} s.", self.route.name);
        let error = Error::new(Code::LINK_LOST, message);

        let spec = catalog::desktop_verb(&self.call.verb);
        let is_safe_to_repeat = spec.is_some_and(|spec| !spec.changes);
        if is_safe_to_repeat {
            return error.hint("Try again once it is back.");
        }
        error.with("callId", &self.call.id).hint(
            "The call may have run. Once the desktop is back, get_deferred_result with this \
             callId tells.",
        )
    }
}

/// Returns the path of the API's `call` route, with one query parameter.
fn call_path(name: &str, value: &str) -> String {
    let query = form_urlencoded::Serializer::new(String::new())
        .append_pair(name, value)
        .finish();
    format!("call?{query}")
}

/// Connects, and learns which desktop answers before anything is sent to it.
fn connect(endpoint: &Endpoint, path: &str, resume_timeout: Duration) -> Result<(Socket, Route)> {
    let io_timeout = resume_timeout.min(KEEPALIVE * MAX_MISSED_KEEPALIVES);
    let mut socket = endpoint.connect(path, io_timeout)?;
    match receive_unless_refused(&mut socket)? {
        Message::Signal(Signal::Route(route)) => Ok((socket, route)),
        _ => Err(protocol_violation("a route was expected")),
    }
}

/// Reads a message on a new connection, and turns a refusal into an error.
fn receive_unless_refused(socket: &mut Socket) -> Result<Message> {
    let bytes = socket.recv().map_err(dropped_before_sending)?;
    match Message::decode(bytes)? {
        Message::Signal(Signal::Refuse(error)) => Err(error),
        message => Ok(message),
    }
}

fn dropped_before_sending(_: Closed) -> Error {
    Error::new(Code::BUSY, "The connection dropped before the call was sent.").hint("Try again.")
}
