//! Reads a control's text. No other code asks for text, so one check keeps passwords unread.

use super::client::Client;
use super::protocol::interface::TEXT;
use super::summary::Summary;
use crate::os::failures::password_field;
use crate::{Excerpt, Result};

/// How much of a control's text is used as its name or value.
const PREVIEW_CHARACTERS: usize = 200;

/// Reads up to `max_characters` of a control's text, unless it is a password field.
pub async fn read(
    client: &Client<'_>,
    control: &Summary,
    max_characters: usize,
) -> Result<Excerpt> {
    if control.is_password() {
        return Err(password_field());
    }
    let length: i32 = client.property(&control.object, TEXT, "CharacterCount").await?;
    if length <= 0 {
        return Ok(Excerpt::default());
    }

    // One extra character is read, to see whether the text goes on. The count is doubled because Qt
    // counts UTF-16 units, and a character may take two of them.
    let max_units = max_characters.saturating_add(1).saturating_mul(2);
    let end = length.min(i32::try_from(max_units).unwrap_or(i32::MAX));
    let start = 0;
    let text = client.call(&control.object, TEXT, "GetText", &(start, end)).await?;
    Ok(Excerpt::new(text, max_characters))
}

/// Reads the start of a control's text, or returns `None` if that cannot or must not be read.
pub async fn read_preview(client: &Client<'_>, control: &Summary) -> Option<String> {
    let excerpt = read(client, control, PREVIEW_CHARACTERS).await.ok()?;
    Some(excerpt.text)
}
