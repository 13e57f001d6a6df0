//! Splitting a line of EAGLE's command language into statements and words.

/// One statement, such as `MOVE R1 (10 20)`.
pub struct Statement {
    /// The statement as it was written, without its semicolon.
    pub text: String,
    /// Its words in upper case, of which there is at least one. Text in quotes or in brackets
    /// counts as one word.
    pub words: Vec<String>,
}

/// Splits a line, or returns `None` if it has a control character or an unclosed quote or bracket.
pub fn parse(line: &str) -> Option<Vec<Statement>> {
    let mut parser = Parser::default();
    for character in line.chars() {
        parser.read(character)?;
    }
    if parser.closer.is_some() {
        return None;
    }
    parser.end_statement();
    Some(parser.statements)
}

#[derive(Default)]
struct Parser {
    statements: Vec<Statement>,
    /// The statement that is being read, as it was written.
    text: String,
    /// That statement's finished words.
    words: Vec<String>,
    /// The word that is being read.
    word: String,
    /// The character that closes the quote or bracket that is open.
    closer: Option<char>,
}

impl Parser {
    /// Takes the next character, or returns `None` if it cannot stand there.
    fn read(&mut self, character: char) -> Option<()> {
        match (self.closer, character) {
            (None, ';' | '\n' | '\r') => {
                self.end_statement();
                return Some(());
            }
            (_, '\t') | (None, ' ') => self.end_word(),
            // A semicolon may stand inside quotes, but not inside brackets.
            (Some(')'), ';') => return None,
            _ if character.is_control() => return None,
            (None, '(') => self.open_group('(', ')'),
            (None, '\'') => self.open_group('\'', '\''),
            (Some(closer), _) if character == closer => {
                self.word.push(closer);
                self.end_word();
                self.closer = None;
            }
            _ => self.word.extend(character.to_uppercase()),
        }
        self.text.push(character);
        Some(())
    }

    fn open_group(&mut self, opener: char, closer: char) {
        self.end_word();
        self.word.push(opener);
        self.closer = Some(closer);
    }

    fn end_word(&mut self) {
        if !self.word.is_empty() {
            self.words.push(std::mem::take(&mut self.word));
        }
    }

    fn end_statement(&mut self) {
        self.end_word();
        let text = std::mem::take(&mut self.text).trim().to_owned();
        let words = std::mem::take(&mut self.words);
        if !words.is_empty() {
            self.statements.push(Statement { text, words });
        }
    }
}
