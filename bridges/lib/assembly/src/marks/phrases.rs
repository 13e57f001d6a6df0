//! The marks that can mean nothing but "not fitted", and the search for them in a text.
//!
//! A *mark* is what a designer writes on a part that is not to be put on the board, such as `DNP`
//! ("do not populate"). The word lists are in upper case, with no spaces or punctuation.

const ACRONYMS: &[&str] = &["DNP", "DNF", "DNI", "DNM"];
/// Any of these before one of [`FITTING_VERBS`] makes a mark, as in "do not fit" and "unpopulated".
const NEGATIONS: &[&str] = &["DONOT", "DONT", "NOT", "NON", "NO", "UN"];
/// The words for putting a part on a board.
pub const FITTING_VERBS: &[&str] = &[
    "ASSEMBLE",
    "ASSEMBLED",
    "ASSEMBLY",
    "EQUIPPED",
    "FIT",
    "FITTED",
    "INSTALL",
    "INSTALLED",
    "MOUNT",
    "MOUNTED",
    "PLACE",
    "PLACED",
    "POP",
    "POPULATE",
    "POPULATED",
    "POPULATION",
    "SOLDER",
    "SOLDERED",
    "STUFF",
    "STUFFED",
];
/// The marks that are not made of a negation and a verb, including those of other languages.
const OTHER_PHRASES: &[&str] = &[
    "DEPOP",
    "DEPOPULATE",
    "DEPOPULATED",
    "DONOTLOAD",
    "DONTLOAD",
    "NOTLOADED",
    "NICHTBESTÜCKT",
    "NICHTBESTUECKT",
    "NICHTBESTÜCKEN",
    "UNBESTÜCKT",
    "NONMONTÉ",
    "NONMONTE",
    "NEPASMONTER",
    "NOMONTAR",
    "NONMONTARE",
    "NONMONTATO",
    "不贴",
    "不焊",
    "空贴",
    "未実装",
    "未实装",
];
/// Words that add nothing to a note such as "Do not fit this part by default".
const FILLER_WORDS: &[&str] = &["BY", "COMPONENT", "DEFAULT", "PART", "PLEASE", "THIS"];
/// The longest marks, such as "do not fit" and "D.N.P.", have this many words.
const MAX_WORDS_IN_MARK: usize = 3;

/// Returns whether a short text, such as a value or a field's name, has an unambiguous mark
/// anywhere in it.
pub fn holds_mark(text: &str) -> bool {
    for clause in split_into_clauses(text) {
        for start in 0..clause.len() {
            if starts_with_mark(&clause[start..]) {
                return true;
            }
        }
    }
    false
}

fn starts_with_mark(words: &[String]) -> bool {
    for length in 1..=words.len().min(MAX_WORDS_IN_MARK) {
        let candidate = words[..length].concat();
        if is_acronym(&candidate) {
            return true;
        }

        // A phrase that goes on, as in "no mount holes", is about something else. But a quantity
        // may follow it, as in "not installed 10k".
        let is_complete = match words.get(length) {
            Some(next_word) => starts_with_digit(next_word),
            None => true,
        };
        if is_complete && is_phrase(&candidate) {
            return true;
        }
    }
    false
}

/// Returns whether free text has a clause that is a mark and nothing more. "Do not place near the
/// antenna" has none.
pub fn has_clause_that_is_mark(text: &str) -> bool {
    let mut clauses = split_into_clauses(&text.replace(". ", ";"));
    // The whole text is tried as well, since the dots of "D. N. P." look like ends of sentences.
    clauses.push(split_into_words(text));

    for mut clause in clauses {
        clause.retain(|word| !FILLER_WORDS.contains(&word.as_str()));
        let candidate = clause.concat();
        if is_acronym(&candidate) || is_phrase(&candidate) {
            return true;
        }
    }
    false
}

fn is_acronym(normalized: &str) -> bool {
    ACRONYMS.contains(&normalized)
}

fn is_phrase(normalized: &str) -> bool {
    let mut after_negations = NEGATIONS.iter().filter_map(|word| normalized.strip_prefix(word));
    let is_negated_verb = after_negations.any(|rest| FITTING_VERBS.contains(&rest));
    is_negated_verb || OTHER_PHRASES.contains(&normalized)
}

/// Returns whether a word begins like a quantity, such as `10K`.
pub fn starts_with_digit(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

/// Returns the words of a text in upper case. An apostrophe does not end a word.
pub fn split_into_words(text: &str) -> Vec<String> {
    let text = text.to_uppercase().replace(['\'', '’'], "");
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Returns the words of each part of a text that commas, brackets and the like set apart.
fn split_into_clauses(text: &str) -> Vec<Vec<String>> {
    let text = text.replace(" - ", ";").replace(" / ", ";");
    text.split([',', ';', ':', '(', ')', '[', ']', '|', '\n', '!'])
        .map(split_into_words)
        .collect()
}
