//! The file streams inside a call, as an ordinary reader and an ordinary writer.

use std::io::{self, BufRead, Read, Write};

use adom_protocol::conversation::CHUNK;
use bytes::{Buf, Bytes};

use super::conversation::Conversation;

/// Reads the file stream that the desktop is sending.
pub struct FileReader<'a, 'call> {
    conversation: &'a mut Conversation<'call>,
    unread: Bytes,
}

impl<'a, 'call> FileReader<'a, 'call> {
    pub fn new(conversation: &'a mut Conversation<'call>) -> Self {
        Self { conversation, unread: Bytes::new() }
    }
}

impl BufRead for FileReader<'_, '_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.unread.is_empty() {
            self.unread = self.conversation.receive_data()?;
        }
        Ok(&self.unread)
    }

    fn consume(&mut self, count: usize) {
        self.unread.advance(count);
    }
}

impl Read for FileReader<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut available = self.fill_buf()?;
        let count = available.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

/// Writes a file stream to the desktop, in messages of up to [`CHUNK`] bytes.
pub struct FileWriter<'a, 'call> {
    conversation: &'a mut Conversation<'call>,
    unsent: Vec<u8>,
}

impl<'a, 'call> FileWriter<'a, 'call> {
    pub fn new(conversation: &'a mut Conversation<'call>) -> Self {
        Self { conversation, unsent: Vec::with_capacity(CHUNK) }
    }
}

impl Write for FileWriter<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unsent.len() == CHUNK {
            self.flush()?;
        }
        let room = CHUNK - self.unsent.len();
        let count = bytes.len().min(room);
        self.unsent.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.conversation.send_data(&self.unsent)?;
        self.unsent.clear();
        Ok(())
    }
}
