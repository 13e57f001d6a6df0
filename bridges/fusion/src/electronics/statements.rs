//! Splitting a line of EAGLE's command language into statements and words.

/// One statement, such as `MOVE R1 (10 20)`.
pub struct Statement {
    /// The statement as it was written, without its semicolon.
    pub text: String,
    /// Its words in upper case, of which there is at least one. A *group*, which is text in quotes
    /// or in brackets, counts as one word.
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
    /// The character that will close the open group, if one is open.
    closer: Option<char>,
}

impl Parser {
    /// Takes the next character, or returns `None` if it cannot stand there.
    fn read(&mut self, character: char) -> Option<()> {
        let is_outside_group = self.closer.is_none();
        let is_in_brackets = self.closer == Some(')');
        match character {
            ';' | '\n' | '\r' if is_outside_group => {
                self.end_statement();
                return Some(());
            }
            '\t' => self.end_word(),
            ' ' if is_outside_group => self.end_word(),
            // A semicolon may stand inside quotes, but not inside brackets.
            ';' if is_in_brackets => return None,
            _ if character.is_control() => return None,
            '(' if is_outside_group => self.open_group('(', ')'),
            '\'' if is_outside_group => self.open_group('\'', '\''),
            _ if self.closer == Some(character) => {
                self.word.push(character);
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
