//! Sets the title, application and icon that taskbars show for a window.

use x11rb::protocol::xproto::{AtomEnum, PropMode};
use x11rb::wrapper::ConnectionExt;

use super::target::Target;
use crate::geometry::BYTES_PER_PIXEL;
use crate::{Error, ErrorKind, Icon, Result};

const MAX_ICON_SIDE: u32 = 1024;

/// Sets the title, the application's id and the icon. Any that is `None` is left as it is.
pub fn set(
    target: Target,
    title: Option<&str>,
    app_id: Option<&str>,
    icon: Option<&Icon>,
) -> Result<()> {
    // The icon goes first, so that nothing has changed yet if it turns out to be invalid.
    if let Some(icon) = icon {
        set_icon(target, icon)?;
    }
    if let Some(title) = title {
        set_title(target, title)?;
    }
    if let Some(app_id) = app_id {
        set_app_id(target, app_id)?;
    }
    Ok(())
}

fn set_icon(Target { display, window }: Target, icon: &Icon) -> Result<()> {
    check_icon(icon)?;

    // The property holds the size, and then a number for each pixel with alpha in its top byte.
    let mut value = vec![icon.width, icon.height];
    let (pixels, _) = icon.rgba.as_chunks();
    for &[red, green, blue, alpha] in pixels {
        value.push(u32::from_be_bytes([alpha, red, green, blue]));
    }

    let property = display.atoms._NET_WM_ICON;
    display
        .connection
        .change_property32(PropMode::REPLACE, window, property, AtomEnum::CARDINAL, &value)?
        .check()?;
    Ok(())
}

fn check_icon(icon: &Icon) -> Result<()> {
    let sides = 1..=MAX_ICON_SIDE;
    if sides.contains(&icon.width) && sides.contains(&icon.height) {
        let pixel_count = (icon.width * icon.height) as usize;
        if icon.rgba.len() == pixel_count * BYTES_PER_PIXEL {
            return Ok(());
        }
    }
    let message = format!(
        "an icon needs sides of 1 to {MAX_ICON_SIDE} pixels, and four bytes for each pixel"
    );
    Err(Error::new(ErrorKind::Failed, message))
}

fn set_title(Target { display, window }: Target, title: &str) -> Result<()> {
    let atoms = &display.atoms;
    // These are the title, the title while minimized, and the title that old programs read.
    for property in [atoms._NET_WM_NAME, atoms._NET_WM_ICON_NAME, AtomEnum::WM_NAME.into()] {
        display.set_bytes_property(window, property, atoms.UTF8_STRING, title.as_bytes())?;
    }
    Ok(())
}

fn set_app_id(Target { display, window }: Target, app_id: &str) -> Result<()> {
    // The property holds two names, one for the running program and one for its application. A
    // taskbar may group windows by either, so both are set.
    let class = format!("{app_id}\0{app_id}\0");
    display.set_bytes_property(window, AtomEnum::WM_CLASS, AtomEnum::STRING, class.as_bytes())
}
