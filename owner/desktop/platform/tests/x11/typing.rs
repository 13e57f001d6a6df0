//! Tests that typed text arrives exactly, in the right window, and leaves the keyboard unchanged.
//!
//! A *spare* key is one that the layout does not use. To type a character that the layout lacks,
//! the adapter maps it to a spare key for a while. XKB calls each of a keymap's layouts a *group*.

use std::cell::Cell;
use std::thread;
use std::time::Duration;

use adom_platform::ErrorKind;
use rustix::process::Signal;
use x11rb::CURRENT_TIME;
use x11rb::protocol::xkb::{ConnectionExt as _, Group, ID};
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, GrabMode, GrabStatus, ModMask, PropMode};
use x11rb::wrapper::ConnectionExt as _;

use crate::rig::Rig;
use crate::support::{ANY_WINDOW, never_stop, wait_until};
use crate::x_client::XClient;

/// A text whose characters need Shift, AltGr, dead keys or a spare key on one layout or another.
const MIXED_TEXT: &str = "y:z#@ Hello ^`~|\\{€ß}ÄäÉé Жж中😀ẞİı aa  \"'<>";
const CAPS_LOCK: ModMask = ModMask::LOCK;
const NUM_LOCK: ModMask = ModMask::M2;

/// Everything about the keyboard that typing must leave as it found it.
#[derive(PartialEq)]
struct KeyboardState {
    modifiers: ModMask,
    locks: ModMask,
    group: Group,
    keys_down: [u8; 32],
    keymap: String,
}

fn connect_with_xkb(rig: &Rig) -> XClient {
    let client = rig.connect();
    let major_version = 1;
    let minor_version = 0;
    client
        .connection
        .xkb_use_extension(major_version, minor_version)
        .unwrap()
        .reply()
        .unwrap();
    client
}

fn keyboard_state(rig: &Rig) -> KeyboardState {
    let client = connect_with_xkb(rig);
    let state = client
        .connection
        .xkb_get_state(ID::USE_CORE_KBD.into())
        .unwrap()
        .reply()
        .unwrap();
    KeyboardState {
        modifiers: state.mods,
        locks: state.locked_mods,
        group: state.group,
        keys_down: client.keys_down(),
        keymap: rig.keymap(),
    }
}

/// Switches exactly these locks on, and activates one of the keymap's layouts.
fn set_locks_and_layout(rig: &Rig, locks: ModMask, group: Group) {
    let client = connect_with_xkb(rig);
    let all_modifiers = ModMask::from(u8::MAX);
    let sets_group = true;
    let request = client.connection.xkb_latch_lock_state(
        ID::USE_CORE_KBD.into(),
        all_modifiers,
        locks,
        sets_group,
        group,
        // The remaining arguments latch no modifier and no group.
        ModMask::default(),
        false,
        0,
    );
    request.unwrap().check().unwrap();
}

#[test]
fn text_is_exact_on_every_layout_and_the_keyboard_is_left_as_it_was() {
    let rig = Rig::new();
    let (terminal, terminal_window) = rig.open_terminal("terminal");
    let no_locks = ModMask::default();
    // Each is the keymap's layouts, the locks that are on, and the active layout (`M1` is the
    // first).
    let keyboards = [
        ("us", no_locks, Group::M1),
        ("de", no_locks, Group::M1),
        ("ru", no_locks, Group::M1),
        ("fr", CAPS_LOCK | NUM_LOCK, Group::M1),
        ("us,ru,de", CAPS_LOCK, Group::M2),
        ("us,ru,de", no_locks, Group::M3),
    ];

    for (layouts, locks, group) in keyboards {
        rig.run(&["setxkbmap", layouts]);
        set_locks_and_layout(&rig, locks, group);
        let before = keyboard_state(&rig);
        let (entry, entry_window) = rig.open_entry(&format!("{layouts} {group:?}"));

        for (app, window) in [(&terminal, &terminal_window), (&entry, &entry_window)] {
            rig.type_into(window, &format!("{MIXED_TEXT}\n")).unwrap();
            assert_eq!(app.next_line(), MIXED_TEXT, "{layouts} into {}", window.app);
            assert!(keyboard_state(&rig) == before, "the keyboard changed on {layouts}");
        }
        // Return closes the entry, which leaves only the terminal.
        wait_until("the entry to close", || {
            let windows = rig.desktop.windows().unwrap();
            windows
                .iter()
                .all(|window| window.id == terminal_window.id && window.focused)
        });
    }
}

#[test]
fn the_layout_that_counts_is_that_of_the_synthetic_keyboard() {
    // This is the id that Xvfb gives to the device from which synthetic keys come.
    const XTEST_KEYBOARD_ID: &str = "5";
    let rig = Rig::new();
    rig.run(&["setxkbmap", "-device", XTEST_KEYBOARD_ID, "de"]);
    let (entry, window) = rig.open_entry("entry");

    rig.type_into(&window, "y:z#@中\n").unwrap();
    assert_eq!(entry.next_line(), "y:z#@中");
}

#[test]
fn hundreds_of_characters_that_the_layout_lacks_arrive() {
    let rig = Rig::new();
    let text: String = ('一'..).take(300).collect();
    for (app, window) in [rig.open_terminal("terminal"), rig.open_entry("entry")] {
        rig.type_into(&window, &format!("{text}\n")).unwrap();
        assert_eq!(app.next_line(), text);
    }
}

#[test]
fn spare_keys_stay_mapped_until_a_stalled_application_has_read_them() {
    const STALL: Duration = Duration::from_millis(700);
    let rig = Rig::new();
    for (app, window) in [rig.open_terminal("terminal"), rig.open_entry("entry")] {
        app.signal(Signal::STOP);
        thread::scope(|scope| {
            let typing = scope.spawn(|| rig.type_into(&window, "Ж中😀"));
            thread::sleep(STALL);
            app.signal(Signal::CONT);
            typing.join().unwrap().unwrap();
        });

        rig.type_into(&window, "\n").unwrap();
        assert_eq!(app.next_line(), "Ж中😀");
    }
}

#[test]
fn each_line_ending_is_one_return_and_other_controls_are_refused_whole() {
    let rig = Rig::new();
    let (terminal, window) = rig.open_terminal("terminal");
    let error = rig.type_into(&window, "lost\u{1b}").unwrap_err();
    assert_eq!(error.kind, ErrorKind::Untypeable);
    assert!(error.message.contains("U+001B"), "{error}");

    rig.desktop
        .type_text("a\tb\r\nc\rd\ne\n", ANY_WINDOW, &never_stop)
        .unwrap();
    for expected in ["a\tb", "c", "d", "e"] {
        assert_eq!(terminal.next_line(), expected);
    }
}

#[test]
fn stopping_says_how_far_it_got_and_puts_the_keyboard_back() {
    let rig = Rig::new();
    let (entry, window) = rig.open_entry("entry");
    set_locks_and_layout(&rig, CAPS_LOCK, Group::M1);
    let before = keyboard_state(&rig);

    let times_asked = Cell::new(0);
    // Typing calls its `stop` function once before each character.
    let stop_at_fourth_character = || {
        times_asked.set(times_asked.get() + 1);
        times_asked.get() == 4
    };
    let result = rig
        .desktop
        .type_text("aЖB中文", Some(window.id), &stop_at_fourth_character);

    let error = result.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Interrupted);
    assert!(error.message.contains("typed 3 of 5"), "{error}");
    assert!(keyboard_state(&rig) == before);
    rig.type_into(&window, "\n").unwrap();
    assert_eq!(entry.next_line(), "aЖB");
}

#[test]
fn nothing_leaks_into_a_window_that_takes_the_focus() {
    let rig = Rig::new();
    let (target, target_window) = rig.open_terminal("target");
    let (thief, thief_window) = rig.open_terminal("thief");

    let times_asked = Cell::new(0);
    // Typing calls its `stop` function once before each character. This one never says to stop.
    let steal_focus_at_third_character = || {
        times_asked.set(times_asked.get() + 1);
        if times_asked.get() == 3 {
            rig.run(&["xdotool", "windowfocus", "--sync", &thief_window.id.to_string()]);
        }
        false
    };
    let result =
        rig.desktop
            .type_text("secret", Some(target_window.id), &steal_focus_at_third_character);

    let error = result.unwrap_err();
    assert_eq!(error.kind, ErrorKind::FocusLost);
    assert!(error.message.contains("typed 2 of 6"), "{error}");
    // Ending each terminal's line makes it print all that it has received.
    rig.type_into(&thief_window, ".\n").unwrap();
    assert_eq!(thief.next_line(), ".");
    rig.type_into(&target_window, ".\n").unwrap();
    assert_eq!(target.next_line(), "se.");
}

#[test]
fn text_for_a_window_goes_to_its_open_dialog() {
    let rig = Rig::new();
    let (_owner, owner_window) = rig.open_terminal("owner");
    let (dialog, dialog_window) = rig.open_terminal("dialog");
    let client = rig.connect();
    let marked_as_dialog = client.connection.change_property32(
        PropMode::REPLACE,
        dialog_window.id.0 as u32,
        AtomEnum::WM_TRANSIENT_FOR,
        AtomEnum::WINDOW,
        &[owner_window.id.0 as u32],
    );
    marked_as_dialog.unwrap().check().unwrap();

    rig.type_into(&owner_window, "name\n").unwrap();
    assert_eq!(dialog.next_line(), "name");
}

#[test]
fn a_held_modifier_or_a_grabbed_keyboard_is_refused() {
    let rig = Rig::new();
    let (terminal, window) = rig.open_terminal("terminal");
    rig.run(&["xdotool", "keydown", "Shift_R"]);
    assert_eq!(rig.type_into(&window, "a").unwrap_err().kind, ErrorKind::Interrupted);
    rig.run(&["xdotool", "keyup", "Shift_R"]);

    // A screen lock grabs the keyboard in this way.
    let XClient { connection, root } = rig.connect();
    let owner_events = false;
    let grab = connection.grab_keyboard(
        owner_events,
        root,
        CURRENT_TIME,
        GrabMode::ASYNC,
        GrabMode::ASYNC,
    );
    assert_eq!(grab.unwrap().reply().unwrap().status, GrabStatus::SUCCESS);
    assert_eq!(rig.type_into(&window, "b").unwrap_err().kind, ErrorKind::FocusLost);
    connection.ungrab_keyboard(CURRENT_TIME).unwrap().check().unwrap();

    rig.type_into(&window, "c\n").unwrap();
    assert_eq!(terminal.next_line(), "c");
}

#[test]
fn captures_and_lists_do_not_wait_for_typing() {
    let rig = Rig::new();
    let (terminal, window) = rig.open_terminal("terminal");
    // Typing waits for its `stop` function, so this would hang if the calls waited for typing.
    let capture_and_list_meanwhile = || {
        thread::scope(|scope| {
            scope.spawn(|| {
                rig.desktop.screen().unwrap();
                rig.desktop.windows().unwrap();
            });
        });
        false
    };

    rig.desktop
        .type_text("a中\n", Some(window.id), &capture_and_list_meanwhile)
        .unwrap();
    assert_eq!(terminal.next_line(), "a中");
}
