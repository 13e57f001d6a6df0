//! How a password is spelt in the bodies of requests and responses.

use serde_json::Value;
use url::form_urlencoded;

/// A password of letters alone is told from an ordinary word only if it is at least this long.
const MIN_DISTINCT_LETTERS: usize = 9;
const MIN_DISTINCT_CHARACTERS: usize = 6;
/// A shorter password would match the small words and numbers of any sentence.
const MIN_WORD_BYTES: usize = 4;

/// Where an occurrence of a password counts as an echo. The shorter it is, the fewer places count.
#[derive(Clone, Copy)]
enum Reach {
    Anywhere,
    /// As a word of its own, unless that is part of a path, or names a tag or a value.
    WholeWord,
    /// As all of the content, or all that stands between quotes or tags.
    WholeValue,
}

impl Reach {
    fn of(password: &str) -> Self {
        let min_distinct_length = if password.chars().all(char::is_alphabetic) {
            MIN_DISTINCT_LETTERS
        } else {
            MIN_DISTINCT_CHARACTERS
        };
        if password.len() >= min_distinct_length {
            Self::Anywhere
        } else if password.len() >= MIN_WORD_BYTES {
            Self::WholeWord
        } else {
            Self::WholeValue
        }
    }

    /// Says whether what stands between `before` and `after` is an echo.
    fn covers(self, before: &[u8], after: &[u8]) -> bool {
        let joins = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
        let is_name = after.starts_with(b"\":") || after.starts_with(b"=");
        let neighbours = (before.last(), after.first());
        match self {
            Self::Anywhere => true,
            Self::WholeWord => {
                let is_joined = neighbours.0.is_some_and(joins) || neighbours.1.is_some_and(joins);
                let is_path_or_tag = matches!(neighbours.0, Some(b'/' | b'<'));
                !is_joined && !is_path_or_tag && !is_name
            }
            Self::WholeValue => match neighbours {
                (None, None) | (Some(b'>'), Some(b'<')) => true,
                (Some(opening @ (b'"' | b'\'')), Some(closing)) => opening == closing && !is_name,
                _ => false,
            },
        }
    }
}

/// A request's body with the password in place of its stand-in.
#[derive(Debug, PartialEq)]
pub struct Swapped {
    /// The name of the value that the stand-in was.
    pub name: String,
    pub body: String,
}

/// Puts the password into a form's body, a multipart body or JSON.
///
/// Returns `None` unless the stand-in occurs once, and is the whole of a named value.
pub fn swap(body: &str, stand_in: &str, password: &str) -> Option<Swapped> {
    let (before, after) = body.split_once(stand_in)?;
    if after.contains(stand_in) {
        return None;
    }
    let (name, spelt) = if let Some(name) = name_in_multipart(before, after) {
        (name, password.to_owned())
    } else if serde_json::from_str::<Value>(body).is_ok() {
        (name_in_json(before, after)?, json_escaped(password))
    } else {
        (name_in_form(before, after)?, form_encoded(password))
    };
    Some(Swapped { name, body: format!("{before}{spelt}{after}") })
}

fn name_in_form(before: &str, after: &str) -> Option<String> {
    let is_whole_value = after.is_empty() || after.starts_with('&');
    let encoded_name = before.rsplit('&').next()?.strip_suffix('=')?;
    if !is_whole_value || encoded_name.contains('=') {
        return None;
    }
    let (name, _value) = form_urlencoded::parse(encoded_name.as_bytes()).next()?;
    Some(name.into_owned())
}

fn name_in_json(before: &str, after: &str) -> Option<String> {
    let up_to_colon = before.strip_suffix('"')?.trim_end().strip_suffix(':')?;
    let (_earlier, name) = up_to_colon.trim_end().strip_suffix('"')?.rsplit_once('"')?;
    if after.starts_with('"') {
        Some(name.to_owned())
    } else {
        None
    }
}

fn name_in_multipart(before: &str, after: &str) -> Option<String> {
    let boundary = before.lines().next().filter(|line| line.starts_with("--"))?;
    let part_start = format!("{boundary}\r\nContent-Disposition: form-data; name=\"");
    let (_earlier, name) = before.strip_suffix("\"\r\n\r\n")?.rsplit_once(&part_start)?;
    let is_whole_value = after.strip_prefix("\r\n")?.starts_with(boundary);
    if is_whole_value && !name.contains('"') {
        Some(name.to_owned())
    } else {
        None
    }
}

/// Replaces each usual spelling of a password in `content`.
///
/// A password such as `admin` is replaced only where it stands alone, since replacing it inside
/// other words and paths would break the page.
pub fn replace_echoes(content: &[u8], password: &str, replacement: &str) -> Vec<u8> {
    let mut replaced = content.to_vec();
    if password.is_empty() {
        return replaced;
    }
    let reach = Reach::of(password);
    for spelling in spellings(password) {
        replaced = replace(&replaced, spelling.as_bytes(), replacement.as_bytes(), reach);
    }
    replaced
}

fn spellings(password: &str) -> Vec<String> {
    let in_form = form_encoded(password);
    let in_json = json_escaped(password);
    let in_html = password
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    let mut spellings = vec![in_form.replace('+', "%20"), in_form, ascii_only(&in_json), in_json];
    for quote in ["&quot;", "&#34;"] {
        for apostrophe in ["'", "&#39;", "&#039;", "&#x27;"] {
            spellings.push(in_html.replace('"', quote).replace('\'', apostrophe));
        }
    }
    spellings.extend([in_html, password.to_owned()]);
    spellings.dedup();
    spellings
}

fn replace(content: &[u8], sought: &[u8], replacement: &[u8], reach: Reach) -> Vec<u8> {
    let mut replaced = Vec::with_capacity(content.len());
    let mut copied_until = 0;
    for start in memchr::memmem::find_iter(content, sought) {
        let end = start + sought.len();
        if !reach.covers(&content[..start], &content[end..]) {
            continue;
        }
        replaced.extend_from_slice(&content[copied_until..start]);
        replaced.extend_from_slice(replacement);
        copied_until = end;
    }
    replaced.extend_from_slice(&content[copied_until..]);
    replaced
}

fn form_encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

/// Spells a text as JSON does, without the quotes around it.
fn json_escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Escapes what is not ASCII in JSON, as many servers do.
fn ascii_only(json: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use proptest::proptest;
    use serde_json::json;

    use super::*;

    const PART: &str = "--b\r\nContent-Disposition: form-data; name=\"pw\"\r\n\r\n";

    #[test]
    fn a_multipart_body_takes_the_password_as_it_is() {
        let swapped = swap(&format!("{PART}XX\r\n--b--\r\n"), "XX", "a&\"").unwrap();

        assert_eq!(swapped.name, "pw");
        assert_eq!(swapped.body, format!("{PART}a&\"\r\n--b--\r\n"));
    }

    #[test]
    fn a_stand_in_that_is_not_one_whole_value_is_not_swapped() {
        let inside_json = json!({ "bio": "&pw=XX&" }).to_string();
        let inside_part = format!("{PART}pw=XX\r\n--b--\r\n");
        for body in ["pw=XX&bio=XX", "pw=aXX", "bio=pw=XX", "XX", &inside_json, &inside_part] {
            assert_eq!(swap(body, "XX", "secret"), None, "{body}");
        }
    }

    #[test]
    fn an_echo_is_replaced_in_each_spelling() {
        let echo = br#"a<b '\u00e9 | a&lt;b &#x27;"#
            .iter()
            .chain("é | a%3Cb+%27%C3%A9".as_bytes());
        let echo: Vec<u8> = echo.copied().collect();

        assert_eq!(replace_echoes(&echo, "a<b 'é", "X"), b"X | X | X");
    }

    #[test]
    fn a_short_password_is_replaced_only_where_it_stands_alone() {
        for (password, content, expected) in [
            ("sunshine", "You sent sunshine.", "You sent X."),
            ("4711", "pin=4711&id=147110", "pin=X&id=147110"),
            ("admin", r#"/admin admins {"admin":"admin"}"#, r#"/admin admins {"admin":"X"}"#),
            ("a", "a", "X"),
            ("a", r#"<a title="a">a</a> a day"#, r#"<a title="X">X</a> a day"#),
            ("", r#""""#, r#""""#),
        ] {
            assert_eq!(replace_echoes(content.as_bytes(), password, "X"), expected.as_bytes());
        }
    }

    proptest! {
        #[test]
        fn a_server_reads_the_password_that_was_saved(password in ".{1,20}") {
            let form = swap("user=ada&p%5Bw%5D=XX", "XX", &password).unwrap();
            let (_name, value) = form_urlencoded::parse(form.body.as_bytes()).last().unwrap();
            assert_eq!((form.name.as_str(), &*value), ("p[w]", &*password));

            let json = swap(r#"{"a":{"pw" : "XX"}}"#, "XX", &password).unwrap();
            let parsed: Value = serde_json::from_str(&json.body).unwrap();
            assert_eq!((json.name.as_str(), &parsed["a"]["pw"]), ("pw", &json!(password)));
        }
    }
}
