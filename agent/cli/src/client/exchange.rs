//! The caller's side of a conversation. When the connection is lost it goes back to the same desktop.

use std::io::{self, BufRead, Read, Write};
use std::time::{Duration, Instant};

use adom_link::{Backoff, Closed};
use adom_protocol::conversation::{
    CHUNK, KEEPALIVE, Ledger, Message, Note, Resend, Route, Signal, broken,
};
use adom_protocol::{Call, Code, Error, Result, Status};
use bytes::{Buf, Bytes};

use super::endpoint::Endpoint;
use super::socket::Socket;
use crate::observer::{News, Observer};
use crate::progress::{self, Reminder};

pub enum Event {
    Note(Note),
    Data(Bytes),
    /// The desktop has started the conversation again.
    Restart,
}

pub struct Exchange<'a> {
    endpoint: &'a Endpoint,
    call: Call,
    /// Where the call first went.
    route: Route,
    socket: Socket,
    ledger: Ledger,
    /// What broke off a file stream, and is still to be dealt with.
    interruption: Option<Result<Event>>,
    reminder: Reminder,
    observer: &'a Observer,
    patience: Duration,
    last_heard: Instant,
}

fn silence(patience: Duration) -> Duration {
    patience.min(5 * KEEPALIVE)
}

/// Connects, and learns which desktop answers before anything is sent to it.
fn reach(
    endpoint: &Endpoint,
    aim: Option<(&str, &str)>,
    patience: Duration,
) -> Result<(Socket, Route)> {
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(aim)
        .finish();
    let mut socket = endpoint.connect(&format!("call?{query}"), silence(patience))?;
    match hear(&mut socket)? {
        Message::Signal(Signal::Route(route)) => Ok((socket, route)),
        _ => Err(broken("a route was expected")),
    }
}

fn hear(socket: &mut Socket) -> Result<Message> {
    match Message::decode(socket.recv().map_err(dropped)?)? {
        Message::Signal(Signal::Refuse(error)) => Err(error),
        message => Ok(message),
    }
}

fn dropped(_: Closed) -> Error {
    Error::new(Code::BUSY, "The connection dropped before the call was sent.").hint("Try again.")
}

impl<'a> Exchange<'a> {
    /// `patience` is how long the desktop may be out of reach before the call is given up.
    pub fn open(
        endpoint: &'a Endpoint,
        target: Option<&str>,
        call: Call,
        patience: Duration,
        observer: &'a Observer,
    ) -> Result<Self> {
        let (mut socket, route) =
            reach(endpoint, target.map(|target| ("target", target)), patience)?;
        // If this fails, so does the next read, which resends it.
        let _ = socket.send(Signal::Open { call: call.clone(), resend: None }.encode());
        observer.tell(|| News::Sent { target: target.map(str::to_owned), id: call.id.clone() });
        let (ledger, reminder) = Default::default();
        Ok(Self {
            endpoint,
            call,
            route,
            socket,
            ledger,
            interruption: None,
            reminder,
            observer,
            patience,
            last_heard: Instant::now(),
        })
    }

    pub fn next(&mut self) -> Result<Event> {
        loop {
            if let Some(event) = self.interruption.take().transpose()? {
                return Ok(event);
            }
            if let Some(event) = self.step()? {
                return Ok(event);
            }
        }
    }

    pub fn was_interrupted(&self) -> bool {
        self.interruption.is_some()
    }

    /// Tells the desktop that the reply has arrived, and gives its name.
    pub fn finish(mut self) -> String {
        let _ = self.socket.send(Signal::Ack { seen: self.ledger.report() }.encode());
        self.route.name
    }

    pub fn cancel(mut self) {
        if self.socket.send(Signal::Cancel.encode()).is_ok() {
            // Closing with data unread could discard the signal on its way.
            while self.socket.recv().is_ok() {}
        }
    }

    pub fn reader(&mut self) -> impl BufRead {
        Stream { exchange: self, incoming: Bytes::new(), outgoing: Vec::new() }
    }

    pub fn writer(&mut self) -> impl Write {
        Stream {
            exchange: self,
            incoming: Bytes::new(),
            outgoing: Vec::with_capacity(CHUNK),
        }
    }

    /// Writes what is due and reads one message. `None` when that needs nothing of the caller.
    fn step(&mut self) -> Result<Option<Event>> {
        let Ok(bytes) = self.write_due().and_then(|()| self.socket.recv()) else {
            return self.resume();
        };
        self.last_heard = Instant::now();
        self.reminder.tick();
        let length = bytes.len();
        match Message::decode(bytes)? {
            Message::Signal(Signal::Ack { seen }) => self.ledger.acknowledge(seen).map(|()| None),
            Message::Signal(Signal::Refuse(error)) => Err(error),
            Message::Signal(_) => Err(broken("unexpected signal")),
            Message::Data(data) => {
                self.ledger.took(length);
                Ok(Some(Event::Data(data)))
            }
            Message::Note(note) => {
                self.ledger.took(length);
                self.observer.hear(&note);
                match note {
                    Note::Waiting { prompt } => self.reminder.start(&self.route.name, &prompt),
                    Note::Approved => self.reminder.stop(),
                    Note::Progress(_) | Note::Unknown(_) => {}
                    note => return Ok(Some(Event::Note(note))),
                }
                Ok(None)
            }
        }
    }

    fn write_due(&mut self) -> Result<(), Closed> {
        if self.ledger.owes_report() {
            self.socket
                .send(Signal::Ack { seen: self.ledger.report() }.encode())?;
        }
        while let Some(message) = self.ledger.next_to_write() {
            self.socket.send(message)?;
        }
        Ok(())
    }

    fn resume(&mut self) -> Result<Option<Event>> {
        let mut backoff = Backoff::new(Duration::from_millis(50), Duration::from_secs(1));
        let mut has_hinted = false;
        while self.last_heard.elapsed() < self.patience {
            if !std::mem::replace(&mut has_hinted, true) {
                progress::hint(&format!(
                    "Lost the link to {}. Resuming the same call; do not repeat it.",
                    self.route.name
                ));
            }
            match self.resend() {
                Err(error) if error.code.status() == Status::Busy => {
                    std::thread::sleep(backoff.wait())
                }
                outcome => return outcome.map_err(|error| error.with("callId", &self.call.id)),
            }
        }
        let message =
            format!("{} has not answered for {} s.", self.route.name, self.patience.as_secs());
        let lost = Error::new(Code::LINK_LOST, message);
        if crate::catalog::find(&self.call.verb).is_some_and(|spec| !spec.changes) {
            return Err(lost.hint("Try again once it is back."));
        }
        Err(lost.with("callId", &self.call.id).hint(
            "The call may have run. Once the desktop is back, get_deferred_result with this callId tells.",
        ))
    }

    fn resend(&mut self) -> Result<Option<Event>> {
        let (mut socket, route) =
            reach(self.endpoint, Some(("key", &self.route.key.to_string())), self.patience)?;
        if route.key != self.route.key {
            return Err(Error::new(
                Code::OUTCOME_UNKNOWN,
                "Another desktop now answers where this call was sent.",
            ));
        }
        let resend =
            Some(Resend { instance: self.route.instance.clone(), seen: self.ledger.report() });
        socket
            .send(Signal::Open { call: self.call.clone(), resend }.encode())
            .map_err(dropped)?;
        let event = match hear(&mut socket)? {
            Message::Signal(Signal::Resume { seen }) => self.ledger.resume(seen).map(|()| None)?,
            Message::Signal(Signal::Restart) => {
                (self.ledger, self.reminder) = Default::default();
                Some(Event::Restart)
            }
            _ => return Err(broken("an answer to the resend was expected")),
        };
        (self.socket, self.last_heard) = (socket, Instant::now());
        Ok(event)
    }

    fn interrupt(&mut self, cause: Result<Event>) -> io::Error {
        self.interruption = Some(cause);
        io::Error::other("the desktop broke off the transfer")
    }

    fn send_data(&mut self, data: &[u8]) -> io::Result<()> {
        self.ledger.queue(Message::data(data));
        // A failed write is met again by the next step, which resumes.
        let _ = self.write_due();
        while !self.ledger.has_room() {
            if let Some(cause) = self.step().transpose() {
                return Err(self.interrupt(cause));
            }
        }
        Ok(())
    }
}

/// The file stream inside a conversation.
struct Stream<'a, 'b> {
    exchange: &'a mut Exchange<'b>,
    incoming: Bytes,
    outgoing: Vec<u8>,
}

impl BufRead for Stream<'_, '_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.incoming.is_empty() {
            match self.exchange.next() {
                Ok(Event::Data(data)) => self.incoming = data,
                other => return Err(self.exchange.interrupt(other)),
            }
        }
        Ok(&self.incoming)
    }

    fn consume(&mut self, count: usize) {
        self.incoming.advance(count);
    }
}

impl Read for Stream<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl Write for Stream<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.outgoing.len() == CHUNK {
            self.flush()?;
        }
        let count = bytes.len().min(CHUNK - self.outgoing.len());
        self.outgoing.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.exchange.send_data(&self.outgoing)?;
        self.outgoing.clear();
        Ok(())
    }
}
