//! The transport over a pair of pipes, on which each message ends in a zero byte.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};

use tokio::sync::mpsc;

const TERMINATOR: u8 = 0;
const MAX_MESSAGE_BYTES: u64 = 256 << 20;
const READ_BUFFER_BYTES: usize = 256 << 10;

/// Writes each queued message, until the queue or the pipe closes. It blocks.
pub fn write_messages(
    mut outgoing: mpsc::Receiver<String>,
    mut pipe: PipeWriter,
) -> io::Result<()> {
    while let Some(mut message) = outgoing.blocking_recv() {
        message.push(char::from(TERMINATOR));
        pipe.write_all(message.as_bytes())?;
    }
    Ok(())
}

/// Passes each message to `on_message`, until the pipe closes or a message is too long. It blocks.
pub fn read_messages(pipe: PipeReader, on_message: impl Fn(&str)) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(READ_BUFFER_BYTES, pipe);
    loop {
        let mut message = Vec::new();
        let mut limited = reader.by_ref().take(MAX_MESSAGE_BYTES);
        limited.read_until(TERMINATOR, &mut message)?;

        // The terminator is missing if the pipe has closed, or if the message is too long.
        let last_byte = message.pop();
        if last_byte != Some(TERMINATOR) {
            return Ok(());
        }
        on_message(&String::from_utf8_lossy(&message));
    }
}
