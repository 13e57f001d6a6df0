//! Encoding text that is to be written, so that it suits the file that is already there.

use adom_protocol::{Code, Error, Result};
use cap_std::fs::File;

use super::charset::Charset;
use super::errors::binary_error;
use super::file::TextFile;

/// The byte-order mark, by which a file declares its charset.
const BOM: char = '\u{feff}';

/// Text that a caller wants written to a file.
pub struct NewText {
    pub text: String,
    /// The charset that the caller named, if any.
    pub charset: Option<Charset>,
}

impl NewText {
    /// Returns the bytes to add to `old_file`, in the charset that the file already has.
    pub fn encode_to_append(
        &self,
        old_file: Option<File>,
        check_stopped: impl Fn() -> Result<()>,
    ) -> Result<Vec<u8>> {
        let Some(old_file) = old_file else { return self.encode_as_new_file() };
        let mut old_file = TextFile::open(old_file, self.charset)?;
        if old_file.size == 0 {
            return self.encode_as_new_file();
        }

        let format = old_file.format;
        // A file that looks binary is accepted if the caller's charset applies to it. That charset
        // does not apply if the file has a byte-order mark.
        let uses_named_charset = self.charset.is_some() && !format.has_bom();
        if format.is_binary && !uses_named_charset {
            return Err(binary_error());
        }
        if format.charset.is_utf16() && old_file.size % 2 == 1 {
            return Err(Error::new(Code::NOT_TEXT, "It ends in half of a UTF-16 character"));
        }

        // ASCII has the same bytes in every charset except UTF-16. So the file's assumed charset
        // needs checking only if the new text is not ASCII.
        let is_charset_assumed = !format.has_bom() && !format.charset.is_utf16();
        if is_charset_assumed && !self.text.is_ascii() {
            old_file.check_charset(check_stopped)?;
        }
        format.charset.encode(&self.text)
    }

    /// Returns the bytes to put in place of `old_file`, whose charset changes only on request.
    pub fn encode_to_replace(
        &self,
        old_file: Option<File>,
        check_stopped: impl Fn() -> Result<()>,
    ) -> Result<Vec<u8>> {
        let Some(old_file) = old_file else { return self.encode_as_new_file() };
        // The caller's charset is that of the new text, and says nothing about the old file.
        let old_charset = None;
        let mut old_file = TextFile::open(old_file, old_charset)?;
        let old_format = old_file.format;
        if old_format.is_binary {
            return self.encode_as_new_file();
        }

        // With no named charset and no byte-order mark, the file is assumed to be UTF-8. That needs
        // checking only if the new text is not ASCII.
        let is_charset_assumed = self.charset.is_none() && !old_format.has_bom();
        if is_charset_assumed && !self.text.is_ascii() {
            old_file.check_charset(check_stopped).map_err(suggest_conversion)?;
        }

        let charset = self.charset.unwrap_or(old_format.charset);
        if old_format.has_bom() && charset == old_format.charset {
            return self.encode_with_bom(charset);
        }
        self.encode_whole_file(charset)
    }

    fn encode_as_new_file(&self) -> Result<Vec<u8>> {
        self.encode_whole_file(self.charset.unwrap_or(Charset::UTF_8))
    }

    fn encode_whole_file(&self, charset: Charset) -> Result<Vec<u8>> {
        // Few programs read UTF-16 that has no byte-order mark.
        if charset.is_utf16() {
            return self.encode_with_bom(charset);
        }
        charset.encode(&self.text)
    }

    fn encode_with_bom(&self, charset: Charset) -> Result<Vec<u8>> {
        if self.text.starts_with(BOM) {
            return charset.encode(&self.text);
        }
        charset.encode(&format!("{BOM}{}", self.text))
    }
}

/// Gives a `not_text` error the hint that suits a file which is being replaced.
fn suggest_conversion(error: Error) -> Error {
    if error.code != Code::NOT_TEXT {
        return error;
    }
    error.hint(
        "Give its \"charset\" to keep that, such as windows-1252 or shift_jis, or utf-8 to change \
         it.",
    )
}
