//! The requests that press the server's keys, and read and change its keyboard's state and keymap.
//!
//! A keycode is a key's place, a keysym is what it means, and the keymap maps one to the other. Our
//! keys come from the server's XTEST keyboard. The *core* keyboard is the one that applications
//! see, and it merges the XTEST keyboard with the real keyboards.

use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::xkb::{
    ConnectionExt as _, DeviceSpec, GetMapReply, GetMapRequest, GetStateReply, Group, ID,
    KeySymMap, MapPart, SetMapAux, SetMapFlags, VMod,
};
use x11rb::protocol::xproto::{
    ConnectionExt, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, Keycode, ModMask,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};
use xkeysym::Keysym;

use crate::Result;
use crate::os::linux::x11::display::Display;
use crate::os::linux::x11::window_manager;

/// The key type that XKB always lists first, on which no modifier has any effect.
const ONE_LEVEL_TYPE: u8 = 0;

/// A change of what one keycode means.
#[derive(Clone, Copy)]
pub struct Mapping {
    pub keycode: Keycode,
    /// The one keysym that the key gives, or `None` for a key that gives nothing.
    pub keysym: Option<Keysym>,
}

/// Presses the keys in order, and releases them in reverse.
///
/// All the events are sent in one write, so that no failure of ours can leave a key down.
pub fn tap(display: &Display, keycodes: &[Keycode]) -> Result<()> {
    queue_presses(display, keycodes)?;
    release(display, keycodes)
}

/// Presses the keys in order, and leaves them down.
pub fn press(display: &Display, keycodes: &[Keycode]) -> Result<()> {
    queue_presses(display, keycodes)?;
    display.sync()
}

/// Releases the keys in reverse order.
pub fn release(display: &Display, keycodes: &[Keycode]) -> Result<()> {
    for &keycode in keycodes.iter().rev() {
        queue_key_event(display, KEY_RELEASE_EVENT, keycode)?;
    }
    display.sync()
}

/// Returns the active layout, and the modifiers that are held or locked.
pub fn state(display: &Display) -> Result<GetStateReply> {
    Ok(display.connection.xkb_get_state(core_keyboard())?.reply()?)
}

/// Switches these locks on, such as Caps Lock.
pub fn lock(display: &Display, locks: ModMask) -> Result<()> {
    set_locks(display, locks, locks)
}

/// Switches these locks off.
pub fn unlock(display: &Display, locks: ModMask) -> Result<()> {
    set_locks(display, locks, ModMask::default())
}

/// Returns the keymap by which our own keystrokes will be read.
pub fn keymap(display: &Display) -> Result<GetMapReply> {
    // Each keyboard has its own keymap, and the core keyboard copies that of the keyboard that was
    // used last. So we first use the XTEST keyboard, by releasing a key that is not down. No
    // application gets such a release.
    let any_keycode = display.connection.setup().min_keycode;
    queue_key_event(display, KEY_RELEASE_EVENT, any_keycode)?;

    let request = GetMapRequest {
        device_spec: core_keyboard(),
        full: MapPart::KEY_TYPES | MapPart::KEY_SYMS | MapPart::MODIFIER_MAP,
        ..GetMapRequest::default()
    };
    Ok(display.connection.send_trait_request_with_reply(request)?.reply()?)
}

/// Returns the keysym that a key gives with no modifier held.
pub fn first_keysym(display: &Display, keycode: Keycode) -> Result<Option<Keysym>> {
    let key_count = 1;
    let mapping = display.connection.get_keyboard_mapping(keycode, key_count)?.reply()?;
    Ok(mapping.keysyms.first().copied().map(Keysym::new))
}

/// Changes what some keycodes mean.
///
/// It makes a single request, because every application reloads the keymap after each request. One
/// reload can take a window manager tens of milliseconds.
pub fn remap(display: &Display, mappings: &[Mapping]) -> Result<()> {
    let mut keymap = keymap(display)?;
    let mut keys = keymap.map.syms_rtrn.take().unwrap_or_default();
    for mapping in mappings {
        let Some(index) = mapping.keycode.checked_sub(keymap.first_key_sym) else { continue };
        if let Some(key) = keys.get_mut(usize::from(index)) {
            *key = key_giving(mapping.keysym);
        }
    }
    replace_keysyms(display, &keymap, keys)?;

    // If the changes came faster than the window manager handles them, the desktop would stay
    // frozen after the typing.
    window_manager::catch_up(display)
}

/// Returns a key that gives this one keysym whatever the layout and modifiers, or gives nothing.
fn key_giving(keysym: Option<Keysym>) -> KeySymMap {
    let syms = match keysym {
        Some(keysym) => vec![keysym.raw()],
        None => Vec::new(),
    };
    // XKB calls a layout a group. A key with one keysym has one group, and that group has one
    // level. A key with no keysym has neither.
    let group_count = syms.len() as u8;
    let level_count = group_count;
    // XKB wants a key type for each of its four groups, even for those that the key lacks.
    let key_types = [ONE_LEVEL_TYPE; 4];
    KeySymMap { kt_index: key_types, group_info: group_count, width: level_count, syms }
}

/// Replaces the keysyms of every key, and leaves the rest of the keymap as it is.
// The arguments are grouped by the part of the keymap that they are about.
#[rustfmt::skip]
fn replace_keysyms(display: &Display, keymap: &GetMapReply, keys: Vec<KeySymMap>) -> Result<()> {
    // The request names the device by its own id. If it named the core keyboard, it would overwrite
    // the owner's keyboards too.
    let device = keymap.device_id.into();
    let keysym_count = keys.iter().map(|key| key.syms.len()).sum::<usize>() as u16;
    let changes = SetMapAux::new().syms(keys);

    let request = display.connection.xkb_set_map(
        device, SetMapFlags::default(), keymap.min_key_code, keymap.max_key_code,
        0, 0, // key types
        keymap.first_key_sym, keymap.n_key_syms, keysym_count,
        0, 0, 0, // actions
        0, 0, 0, // behaviours
        0, 0, 0, // explicit components
        0, 0, 0, // modifiers
        0, 0, 0, VMod::default(), // virtual modifiers
        &changes,
    )?;
    Ok(request.check()?)
}

/// Switches on those of the `affected` locks that are in `locked`, and the rest of them off.
fn set_locks(display: &Display, affected: ModMask, locked: ModMask) -> Result<()> {
    let no_modifiers = ModMask::default();
    if affected == no_modifiers {
        return Ok(());
    }
    let changes_group = false;
    let changes_group_latch = false;
    let request = display.connection.xkb_latch_lock_state(
        core_keyboard(),
        affected,
        locked,
        // The remaining arguments leave the active layout and the latched modifiers as they are.
        changes_group,
        Group::M1,
        no_modifiers,
        changes_group_latch,
        0,
    )?;
    Ok(request.check()?)
}

fn core_keyboard() -> DeviceSpec {
    ID::USE_CORE_KBD.into()
}

fn queue_presses(display: &Display, keycodes: &[Keycode]) -> Result<()> {
    for &keycode in keycodes {
        queue_key_event(display, KEY_PRESS_EVENT, keycode)?;
    }
    Ok(())
}

/// Queues a key's press or release. It has no window or position, so those arguments are empty.
fn queue_key_event(display: &Display, event_type: u8, keycode: Keycode) -> Result<()> {
    display
        .connection
        .xtest_fake_input(event_type, keycode, CURRENT_TIME, NONE, 0, 0, 0)?;
    Ok(())
}
