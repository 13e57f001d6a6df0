//! Small state files, which appear whole or not at all and which only their user can read.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use adom_protocol::Fields;
use adom_protocol::json::{self, Fault};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

/// The version of every JSON state file. A file that states no version is taken to be of version 1.
pub const FORMAT: u32 = 1;

/// A state file's content, with the version field beside its own fields.
#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    #[serde(default)]
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// Content that accepts and ignores any fields, so that only the version is read.
#[derive(Deserialize)]
struct AnyContent {}

/// Replaces the file at `path` with `content` in one step.
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    write_atomically(path, content).map_err(|error| with_path(path, error))
}

fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    // `path` may be a symbolic link, such as dotfile managers make. Replacing the link's target
    // leaves the link in place.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(Path::new("."));

    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    file.as_file().sync_data()?;
    file.persist(&path)?;
    Ok(())
}

/// Writes `content` as a JSON state file of the current [`FORMAT`].
pub fn save<T: Serialize>(path: &Path, content: &T) -> io::Result<()> {
    let mut json = serde_json::to_vec_pretty(&Versioned { version: FORMAT, content })?;
    json.push(b'\n');
    write(path, &json)
}

/// Removes the file at `path`, and says whether there was one.
pub fn remove(path: &Path) -> io::Result<bool> {
    match fs::remove_file(path) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(with_path(path, error)),
    }
}

/// Reads a JSON state file, or returns `None` if there is no such file.
pub fn load<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    let Some(text) = read_json(path)? else { return Ok(None) };
    let content = parse(&text).map_err(|fault| invalid_file(path, fault))?;
    Ok(Some(content))
}

/// Reads the text of a JSON file in any encoding that [`decode`] takes.
///
/// Returns `None` if there is no such file.
pub fn read_json(path: &Path) -> io::Result<Option<String>> {
    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(with_path(path, error)),
    };
    let text = decode_json(&bytes).map_err(|fault| invalid_file(path, fault))?;
    Ok(Some(text))
}

/// Decodes like [`decode`], with an error that says where in the JSON the encoding goes wrong.
pub fn decode_json(bytes: &[u8]) -> Result<String, Fault> {
    decode(bytes).map_err(|error| {
        // Decoding turns each bad byte into a replacement character. So the text is valid up to the
        // first of those.
        let (lossy_text, _encoding, _is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let valid_start = lossy_text.split(char::REPLACEMENT_CHARACTER).next();
        Fault::after(valid_start.unwrap_or_default(), error)
    })
}

/// Decodes a file that a person saved, which may be UTF-8, or UTF-16 with its byte-order mark.
pub fn decode(bytes: &[u8]) -> io::Result<String> {
    // Despite its name, this decoder switches to UTF-16 when it sees that byte-order mark.
    let (text, _encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let message = "the text is not UTF-8; save it as UTF-8";
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(text.into_owned())
}

/// Parses the text of a state file, and refuses one that a newer release wrote.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    let mut fields: Fields = json::parse(text)?;
    let version = json::parse::<Versioned<AnyContent>>(text)?.version;
    if version > FORMAT {
        let reason = format!("format {version} is from a newer release; update this program");
        return Err(Fault::at(text, "version", reason));
    }

    // This first parse of the content is only a check. Its error says where a wrong value is.
    fields.shift_remove("version");
    Fault::check::<T>(text, fields.into())?;

    // The result comes from parsing the text itself, because only that notices a repeated key.
    let file: Versioned<T> = json::parse(text)?;
    Ok(file.content)
}

/// Turns a fault in a file's JSON into an I/O error that names the file.
pub fn invalid_file(path: &Path, fault: Fault) -> io::Error {
    with_path(path, io::Error::new(io::ErrorKind::InvalidData, fault))
}

/// Puts `path` in front of an error's message, and keeps the error's kind.
pub(crate) fn with_path(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct State {
        name: String,
    }

    #[test]
    fn a_missing_file_loads_as_none() {
        let folder = tempfile::tempdir().unwrap();

        assert_eq!(load::<State>(&folder.path().join("state.json")).unwrap(), None);
    }

    #[test]
    fn a_file_loads_from_utf8_and_from_utf16() {
        let file = NamedTempFile::new().unwrap();
        let text = "\u{feff}{\r\n\"name\": \"é\"}\r\n";
        let utf8 = text.as_bytes().to_vec();
        let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();

        for bytes in [utf8, utf16] {
            fs::write(file.path(), bytes).unwrap();
            assert_eq!(load(file.path()).unwrap(), Some(State { name: "é".into() }));
        }
    }

    #[test]
    fn a_file_from_a_newer_release_is_refused() {
        let file = NamedTempFile::new().unwrap();
        fs::write(file.path(), r#"{"version":2,"other":1}"#).unwrap();

        let error = load::<State>(file.path()).unwrap_err();

        assert!(error.to_string().contains("newer release"));
    }
}
