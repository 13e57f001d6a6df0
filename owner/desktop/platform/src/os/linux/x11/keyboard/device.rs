//! The server's keyboard: its keys, its state and its map.

use x11rb::connection::Connection;
use x11rb::protocol::xkb::{
    self, ConnectionExt as _, GetMapReply, GetStateReply, Group, ID, KeySymMap, MapPart, SetMapAux,
    SetMapFlags, VMod,
};
use x11rb::protocol::xproto::{
    ConnectionExt, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, Keycode, Keysym, ModMask,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use crate::Result;
use crate::os::linux::x11::display::Display;
use crate::os::linux::x11::manager;

/// The key type that XKB always lists first, on which no modifier has any effect.
const ONE_LEVEL: u8 = 0;

/// Presses the keys in order and releases them in reverse. All of it leaves in one write, so that no
/// failure of ours can leave a key down.
pub fn tap(display: &Display, keys: &[Keycode]) -> Result<()> {
    keys.iter()
        .try_for_each(|&key| send_key(display, KEY_PRESS_EVENT, key))?;
    release(display, keys)
}

pub fn press(display: &Display, keys: &[Keycode]) -> Result<()> {
    keys.iter()
        .try_for_each(|&key| send_key(display, KEY_PRESS_EVENT, key))?;
    display.sync()
}

/// In reverse order.
pub fn release(display: &Display, keys: &[Keycode]) -> Result<()> {
    keys.iter()
        .rev()
        .try_for_each(|&key| send_key(display, KEY_RELEASE_EVENT, key))?;
    display.sync()
}

pub fn state(display: &Display) -> Result<GetStateReply> {
    Ok(display.connection.xkb_get_state(core_keyboard())?.reply()?)
}

pub fn set_locks(display: &Display, which: ModMask, locked: ModMask) -> Result<()> {
    let (connection, none) = (&display.connection, ModMask::default());
    if which != none {
        connection
            .xkb_latch_lock_state(core_keyboard(), which, locked, false, Group::M1, none, false, 0)?
            .check()?;
    }
    Ok(())
}

/// The map by which our own keystrokes will be read.
#[rustfmt::skip]
pub fn map(display: &Display) -> Result<GetMapReply> {
    // Each keyboard has its own map, and the core keyboard takes that of the last one used. Releasing a key
    // that is not down makes that the XTEST keyboard, and reaches no application.
    send_key(display, KEY_RELEASE_EVENT, display.connection.setup().min_keycode)?;
    let whole_parts = MapPart::KEY_TYPES | MapPart::KEY_SYMS | MapPart::MODIFIER_MAP;
    let map = display.connection.xkb_get_map(
        core_keyboard(), whole_parts,
        MapPart::default(), 0, 0, 0, 0, 0, 0, 0, 0, VMod::default(), 0, 0, 0, 0, 0, 0,
    )?;
    Ok(map.reply()?)
}

pub fn keysym_on(display: &Display, keycode: Keycode) -> Result<Option<Keysym>> {
    Ok(display
        .connection
        .get_keyboard_mapping(keycode, 1)?
        .reply()?
        .keysyms
        .first()
        .copied())
}

/// Gives each keycode one keysym, or none. It is a single request, because every application reloads the
/// map after each, which can take a window manager tens of milliseconds.
#[rustfmt::skip]
pub fn remap(display: &Display, changes: &[(Keycode, Option<Keysym>)]) -> Result<()> {
    let current = map(display)?;
    let mut keys = current.map.syms_rtrn.unwrap_or_default();
    for (keycode, key) in (current.first_key_sym..=Keycode::MAX).zip(&mut keys) {
        if let Some(&(_, keysym)) = changes.iter().find(|&&(changed, _)| changed == keycode) {
            let count = keysym.is_some().into();
            *key = KeySymMap { kt_index: [ONE_LEVEL; 4], group_info: count, width: count, syms: Vec::from_iter(keysym) };
        }
    }
    let total_keysyms = keys.iter().map(|key| key.syms.len()).sum::<usize>() as u16;
    let parts = SetMapAux::new().syms(keys);
    // By its number: addressed as the core keyboard, the change would overwrite the owner's keyboards too.
    let change = display.connection.xkb_set_map(
        current.device_id.into(), SetMapFlags::default(), current.min_key_code, current.max_key_code,
        0, 0,
        current.first_key_sym, current.n_key_syms, total_keysyms,
        0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, VMod::default(),
        &parts,
    )?;
    change.check()?;
    // Changes that outran the window manager would leave the desktop frozen after the typing is over.
    manager::catch_up(display)
}

fn core_keyboard() -> xkb::DeviceSpec {
    ID::USE_CORE_KBD.into()
}

fn send_key(display: &Display, event: u8, keycode: Keycode) -> Result<()> {
    display
        .connection
        .xtest_fake_input(event, keycode, CURRENT_TIME, NONE, 0, 0, 0)?;
    Ok(())
}
