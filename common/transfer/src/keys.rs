//! Telling private keys from what shares their endings: public certificates in `.pem`, and presentations in `.key`.

use std::io::Read;
use std::path::Path;

/// A system's whole bundle of authorities is a quarter of this.
const MAX_BYTES: u64 = 1 << 20;
/// The labels of RFC 7468 and OpenSSL whose blocks hold nothing secret.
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

/// Says whether a file is taken for a key until its content shows otherwise.
pub fn is_pem_name(path: &Path) -> bool {
    has_ending(path, "pem")
}

/// Says whether only a file's content can tell if it holds a key.
pub fn may_hold_key(path: &Path) -> bool {
    is_pem_name(path) || has_ending(path, "key")
}

/// Says whether `content` would make the file at `path` a secret.
pub fn holds_key(path: &Path, content: impl Read) -> bool {
    if !may_hold_key(path) {
        return false;
    }
    let mut bytes = Vec::new();
    let outcome = content.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    let is_read_whole = outcome.is_ok() && bytes.len() as u64 <= MAX_BYTES;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    // OpenSSL's text dump of a key may stand outside any block.
    if text.contains("PRIVATE KEY") || text.contains("Private-Key") {
        return true;
    }
    is_pem_name(path) && !(is_read_whole && has_only_public_blocks(&text))
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case(ending))
}

fn has_only_public_blocks(text: &str) -> bool {
    let mut blocks = text.split("-----BEGIN ").skip(1).peekable();
    let has_public_label = |block: &str| {
        let label = block.split("-----").next().unwrap_or_default();
        PUBLIC_LABELS.contains(&label)
    };
    blocks.peek().is_some() && blocks.all(has_public_label)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn block(label: &str) -> String {
        format!("-----BEGIN {label}-----\r\nAAAA\r\n-----END {label}-----\r\n")
    }

    fn is_public(content: &[u8]) -> bool {
        !holds_key(Path::new("a.PEM"), content)
    }

    #[test]
    fn a_file_that_ends_in_key_is_secret_only_if_it_holds_one() {
        assert!(holds_key(Path::new("server.key"), block("PRIVATE KEY").as_bytes()));
        assert!(!holds_key(Path::new("talk.key"), &b"PK\x03\x04"[..]));
    }

    #[test]
    fn one_block_that_is_not_public_makes_the_file_secret() {
        let chain = format!("\u{feff}# Issuer\r\n{}{}", block("CERTIFICATE"), block("CERTIFICATE"));
        assert!(is_public(chain.as_bytes()));
        for secret in [
            block("EC PRIVATE KEY"),
            block("OpenVPN Static key V1"),
            "Private-Key: (256 bit)".into(),
        ] {
            assert!(!is_public(format!("{chain}{secret}").as_bytes()), "{secret}");
        }
        assert!(!is_public(&b"a password"[..]));
    }
}
