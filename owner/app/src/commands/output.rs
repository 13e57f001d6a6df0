//! Printing a command's answer, for a person or for a program.

use std::io::IsTerminal;

use serde::Serialize;

/// Prints `in_words` if standard output is a terminal, and otherwise `answer` as JSON.
pub fn print_answer(answer: &impl Serialize, in_words: &str) -> anyhow::Result<()> {
    if std::io::stdout().is_terminal() {
        adom_os::print_line(in_words);
    } else {
        adom_os::print_line(&serde_json::to_string(answer)?);
    }
    Ok(())
}
