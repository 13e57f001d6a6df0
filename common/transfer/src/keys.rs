//! Telling private keys from other files with the same extensions: a `.pem` file may be a public
//! certificate, and a `.key` file may be a presentation.

use std::io::Read;
use std::path::Path;

/// How much of a file is examined. A system's whole bundle of certificate authorities is about a
/// quarter of this size.
const MAX_BYTES: u64 = 1 << 20;

/// A PEM file is made of *blocks*, each of which starts with `-----BEGIN <label>-----`. Blocks with
/// these labels, from RFC 7468 and OpenSSL, hold nothing secret.
const PUBLIC_LABELS: [&str; 9] = [
    "CERTIFICATE",
    "TRUSTED CERTIFICATE",
    "X509 CERTIFICATE",
    "X509 CRL",
    "CERTIFICATE REQUEST",
    "NEW CERTIFICATE REQUEST",
    "PUBLIC KEY",
    "RSA PUBLIC KEY",
    "DH PARAMETERS",
];

/// Says whether this is a `.pem` file, which is taken for a key until its content shows otherwise.
pub fn is_pem_name(path: &Path) -> bool {
    has_extension(path, "pem")
}

/// Says whether this is a `.pem` or `.key` file, whose content must be read to tell if it is a key.
pub fn may_hold_key(path: &Path) -> bool {
    is_pem_name(path) || has_extension(path, "key")
}

/// Says whether `content` would make the file at `path` a secret.
pub fn holds_key(path: &Path, content: impl Read) -> bool {
    if !may_hold_key(path) {
        return false;
    }

    let mut bytes = Vec::new();
    // The extra byte reveals a file that is longer than the limit.
    let read_result = content.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    let was_read_whole = read_result.is_ok() && bytes.len() as u64 <= MAX_BYTES;
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(&bytes);

    // `Private-Key` heads OpenSSL's text dump of a key, which may stand outside any block.
    if text.contains("PRIVATE KEY") || text.contains("Private-Key") {
        return true;
    }
    // A `.key` file is secret only if it shows a key. A `.pem` file has to prove that it is public.
    if !is_pem_name(path) {
        return false;
    }
    let is_known_to_be_public = was_read_whole && has_only_public_blocks(&text);
    !is_known_to_be_public
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// Says whether the text has at least one PEM block, and all of its blocks are public.
fn has_only_public_blocks(text: &str) -> bool {
    const BLOCK_START: &str = "-----BEGIN ";
    // The first piece is whatever comes before the first block.
    let mut blocks = text.split(BLOCK_START).skip(1);
    text.contains(BLOCK_START) && blocks.all(has_public_label)
}

fn has_public_label(block: &str) -> bool {
    let label = block.split("-----").next().unwrap_or_default();
    PUBLIC_LABELS.contains(&label)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn block(label: &str) -> String {
        format!("-----BEGIN {label}-----\r\nAAAA\r\n-----END {label}-----\r\n")
    }

    fn is_secret(name: &str, content: &str) -> bool {
        holds_key(Path::new(name), content.as_bytes())
    }

    #[test]
    fn a_file_that_ends_in_key_is_secret_only_if_it_holds_one() {
        assert!(is_secret("server.key", &block("PRIVATE KEY")));
        // A Keynote presentation is a zip archive, which starts with these bytes.
        assert!(!is_secret("talk.key", "PK\x03\x04"));
    }

    #[test]
    fn one_block_that_is_not_public_makes_the_file_secret() {
        let chain = format!("\u{feff}# Issuer\r\n{}", block("CERTIFICATE").repeat(2));
        assert!(!is_secret("a.PEM", &chain));

        let text_dump = "Private-Key: (256 bit)".to_owned();
        for secret in [block("EC PRIVATE KEY"), block("OpenVPN Static key V1"), text_dump] {
            assert!(is_secret("a.PEM", &format!("{chain}{secret}")), "{secret}");
        }
    }

    #[test]
    fn a_pem_file_with_no_block_is_secret() {
        assert!(is_secret("a.PEM", "a password"));
    }
}
