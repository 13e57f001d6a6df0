//! Small state files, which appear whole or not at all and only their user can read.

use std::io::{self, Write};
use std::path::Path;

use adom_protocol::Fields;
use adom_protocol::json::{self, Fault};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The version of every JSON state file. A file without one is taken to be of version 1.
pub const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    #[serde(default)]
    version: u32,
    #[serde(flatten)]
    content: T,
}

pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    let attempt = || {
        // A file kept elsewhere and linked here, as dotfile managers do, stays linked.
        let path = std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(content)?;
        file.as_file().sync_data()?;
        file.persist(&path)?;
        Ok(())
    };
    attempt().map_err(|cause| naming(path, cause))
}

pub fn save<T: Serialize>(path: &Path, content: &T) -> io::Result<()> {
    let mut json = serde_json::to_vec_pretty(&Versioned { version: FORMAT, content })?;
    json.push(b'\n');
    write(path, &json)
}

/// Says whether there was such a file.
pub fn remove(path: &Path) -> io::Result<bool> {
    match std::fs::remove_file(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(false),
        outcome => outcome.map(|()| true).map_err(|cause| naming(path, cause)),
    }
}

/// `None` when there is no such file.
pub fn load<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    let Some(text) = read_json(path)? else { return Ok(None) };
    parse(&text).map(Some).map_err(|fault| faulty(path, fault))
}

/// The text of a JSON file, however a person saved it. `None` when there is no such file.
pub fn read_json(path: &Path) -> io::Result<Option<String>> {
    let bytes = match std::fs::read(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|cause| naming(path, cause))?,
    };
    decode_json(&bytes).map(Some).map_err(|fault| faulty(path, fault))
}

/// [`decode`], saying where in the JSON the text goes wrong.
pub fn decode_json(bytes: &[u8]) -> Result<String, Fault> {
    decode(bytes).map_err(|cause| {
        let (lossy, _, _) = encoding_rs::UTF_8.decode(bytes);
        let good_start = lossy.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        Fault::after(good_start, cause)
    })
}

/// Reads the text of a state file, which must not be from a newer release.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    let mut fields: Fields = json::parse(text)?;
    let Versioned { version, content: Unread {} } = json::parse(text)?;
    if version > FORMAT {
        let cause = format!("format {version} is from a newer release; update this program");
        return Err(Fault::at(text, "version", cause));
    }
    // Only the first reading can place a wrong value, and only the second notices a repeated key.
    fields.shift_remove("version");
    Fault::check::<T>(text, fields.into())?;
    Ok(json::parse::<Versioned<T>>(text)?.content)
}

#[derive(Deserialize)]
struct Unread {}

/// A fault as the error of the file that has it.
pub fn faulty(path: &Path, fault: Fault) -> io::Error {
    naming(path, io::Error::new(io::ErrorKind::InvalidData, fault))
}

/// Text from a file that a person saved: UTF-8, or UTF-16 with its byte-order mark.
pub fn decode(bytes: &[u8]) -> io::Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "the text is not UTF-8; save it as UTF-8",
        )),
    }
}

pub(crate) fn naming(path: &Path, cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("{}: {cause}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Named {
        name: String,
    }

    #[test]
    fn files_load_however_they_were_saved_but_not_from_a_newer_release() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state.json");
        assert_eq!(load::<Named>(&path).unwrap(), None);

        let text = "\u{feff}{\r\n\"name\": \"é\"}\r\n";
        for bytes in
            [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
        {
            std::fs::write(&path, bytes).unwrap();
            assert_eq!(load(&path).unwrap(), Some(Named { name: "é".into() }));
        }

        std::fs::write(&path, r#"{"version":2,"other":1}"#).unwrap();
        assert!(
            load::<Named>(&path)
                .unwrap_err()
                .to_string()
                .contains("newer release")
        );
    }
}
