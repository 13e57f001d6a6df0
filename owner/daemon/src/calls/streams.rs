//! Blocking streams of file data to and from a caller, for verbs that run on a blocking thread.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use adom_protocol::conversation::{CHUNK, Message};
use adom_protocol::{Error, Result};
use bytes::{Buf, Bytes};
use tokio::runtime::Handle;

use super::active_call::ActiveCall;
use super::conversation::Conversation;

/// Lets a blocking thread use its call's [`Conversation`], which holds the messages to and from the
/// caller. Each wait fails if the call is stopped.
struct BlockingConversation {
    call: Arc<ActiveCall>,
    runtime: Handle,
}

impl BlockingConversation {
    fn new(call: Arc<ActiveCall>) -> Self {
        Self { call, runtime: Handle::current() }
    }

    fn send(&self, message: &Bytes) -> Result<()> {
        let conversation = self.conversation()?;
        loop {
            self.call.check_stopped()?;
            let was_queued = conversation.try_send_data(message);
            if was_queued {
                return Ok(());
            }
            self.block_until(conversation.writable());
        }
    }

    fn receive(&self) -> Result<Bytes> {
        let conversation = self.conversation()?;
        loop {
            self.call.check_stopped()?;
            let data = conversation.try_take_data();
            if let Some(data) = data {
                return Ok(data);
            }
            self.block_until(conversation.readable());
        }
    }

    fn conversation(&self) -> Result<&Conversation> {
        let conversation = self.call.channel.conversation();
        conversation.ok_or_else(|| Error::internal("no conversation"))
    }

    /// Blocks until `event` happens or the call is stopped.
    fn block_until(&self, event: impl Future<Output = ()>) {
        self.runtime.block_on(async {
            tokio::select! {
                () = event => {}
                _ = self.call.stopped() => {}
            }
        });
    }
}

/// A stream of bytes to the caller. Writing blocks while the caller is behind.
pub struct Outbound {
    conversation: BlockingConversation,
    /// The bytes that have been written, and do not yet fill a message.
    buffer: Vec<u8>,
}

impl Outbound {
    pub(crate) fn new(call: Arc<ActiveCall>) -> Self {
        Self {
            conversation: BlockingConversation::new(call),
            buffer: Vec::with_capacity(CHUNK),
        }
    }
}

impl Write for Outbound {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() == CHUNK {
            self.flush()?;
        }
        let count = bytes.len().min(CHUNK - self.buffer.len());
        self.buffer.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.buffer.is_empty() {
            return Ok(());
        }
        let message = Message::data(&self.buffer);
        self.buffer.clear();
        self.conversation.send(&message)?;
        Ok(())
    }
}

/// A stream of bytes from the caller. Reading blocks until some have come.
pub struct Inbound {
    conversation: BlockingConversation,
    /// What is left of the last message.
    unread: Bytes,
}

impl Inbound {
    pub(crate) fn new(call: Arc<ActiveCall>) -> Self {
        Self { conversation: BlockingConversation::new(call), unread: Bytes::new() }
    }
}

impl BufRead for Inbound {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.unread.is_empty() {
            self.unread = self.conversation.receive()?;
        }
        Ok(&self.unread)
    }

    fn consume(&mut self, count: usize) {
        self.unread.advance(count);
    }
}

impl Read for Inbound {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
