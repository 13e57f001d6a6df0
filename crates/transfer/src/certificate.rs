//! Telling a public certificate from a private key, which share the ending `.pem`.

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

/// Says whether a file's name leaves it to its content whether it is secret.
pub fn is_pem_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pem"))
}

/// Says whether `content` has at least one PEM block, and only public ones. What cannot be read is not public.
pub fn is_public(content: impl Read) -> bool {
    let mut bytes = Vec::new();
    let outcome = content.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    if outcome.is_err() || bytes.len() as u64 > MAX_BYTES {
        return false;
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    // OpenSSL's text dump of a key may stand outside any block.
    if text.contains("PRIVATE KEY") || text.contains("Private-Key") {
        return false;
    }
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

    #[test]
    fn one_block_that_is_not_public_makes_the_file_secret() {
        let chain = format!("\u{feff}# Issuer\r\n{}{}", block("CERTIFICATE"), block("CERTIFICATE"));
        assert!(is_public(chain.as_bytes()));
        for secret in
            [block("EC PRIVATE KEY"), block("OpenVPN Static key V1"), "Private-Key: (256 bit)".into()]
        {
            assert!(!is_public(format!("{chain}{secret}").as_bytes()), "{secret}");
        }
        assert!(!is_public(&b"a password"[..]));
    }
}
