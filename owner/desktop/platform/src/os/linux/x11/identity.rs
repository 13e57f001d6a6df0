//! The title, application and icon that taskbars show for a window.

use x11rb::protocol::xproto::{AtomEnum, PropMode, Window};
use x11rb::wrapper::ConnectionExt;

use super::display::Display;
use crate::{Error, ErrorKind, Icon, Result};

const MAX_ICON_SIDE: u32 = 1024;

pub fn set(
    display: &Display,
    window: Window,
    title: Option<&str>,
    app_id: Option<&str>,
    icon: Option<&Icon>,
) -> Result<()> {
    let Display { connection, atoms, .. } = display;
    let replace = PropMode::REPLACE;
    // The icon goes first, so that a bad one changes nothing.
    if let Some(icon) = icon.map(encode).transpose()? {
        connection
            .change_property32(replace, window, atoms._NET_WM_ICON, AtomEnum::CARDINAL, &icon)?
            .check()?;
    }
    if let Some(title) = title {
        for name in [atoms._NET_WM_NAME, atoms._NET_WM_ICON_NAME, AtomEnum::WM_NAME.into()] {
            connection
                .change_property8(replace, window, name, atoms.UTF8_STRING, title.as_bytes())?
                .check()?;
        }
    }
    if let Some(app_id) = app_id {
        // Some taskbars group by the instance's name, and some by the application's.
        let class = format!("{app_id}\0{app_id}\0");
        connection
            .change_property8(
                replace,
                window,
                AtomEnum::WM_CLASS,
                AtomEnum::STRING,
                class.as_bytes(),
            )?
            .check()?;
    }
    Ok(())
}

/// The size, and then a number for each pixel with alpha in its top byte.
fn encode(&Icon { width, height, ref rgba }: &Icon) -> Result<Vec<u32>> {
    let is_side = |length| (1..=MAX_ICON_SIDE).contains(&length);
    if !is_side(width) || !is_side(height) || rgba.len() != (width * height * 4) as usize {
        let message = format!(
            "an icon needs sides of 1 to {MAX_ICON_SIDE} pixels, and four bytes for each pixel"
        );
        return Err(Error::new(ErrorKind::Failed, message));
    }
    let pixels = rgba
        .as_chunks()
        .0
        .iter()
        .map(|&[red, green, blue, alpha]| u32::from_be_bytes([alpha, red, green, blue]));
    Ok([width, height].into_iter().chain(pixels).collect())
}
