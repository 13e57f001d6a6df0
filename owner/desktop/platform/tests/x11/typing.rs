use std::cell::Cell;
use std::time::Duration;

use adom_platform::{ErrorKind, Result, Window};
use rustix::process::Signal;
use x11rb::protocol::xkb::{ConnectionExt as _, Group, ID};
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, GrabMode, GrabStatus, ModMask, PropMode};
use x11rb::wrapper::ConnectionExt as _;

use crate::rig::{Rig, eventually};

const MIXED: &str = "y:z#@ Hello ^`~|\\{€ß}ÄäÉé Жж中😀ẞİı aa  \"'<>";

fn type_into(rig: &Rig, window: &Window, text: &str) -> Result<()> {
    rig.desktop.type_text(text, Some(window.id), &|| false)
}

/// Everything about the keyboard that typing must leave as it found it.
fn keyboard(rig: &Rig) -> impl PartialEq + use<> {
    let (x, _) = rig.connect();
    x.xkb_use_extension(1, 0).unwrap().reply().unwrap();
    let state = x.xkb_get_state(ID::USE_CORE_KBD.into()).unwrap().reply().unwrap();
    let keymap = rig.run(&["xkbcomp", "-xkb", &rig.variable("DISPLAY"), "-"]);
    (
        state.mods,
        state.locked_mods,
        state.group,
        x.query_keymap().unwrap().reply().unwrap().keys,
        keymap,
    )
}

fn lock(rig: &Rig, modifiers: ModMask, group: Group) {
    let (x, _) = rig.connect();
    x.xkb_use_extension(1, 0).unwrap().reply().unwrap();
    let (device, all) = (ID::USE_CORE_KBD.into(), ModMask::from(0xffu8));
    x.xkb_latch_lock_state(device, all, modifiers, true, group, 0u8.into(), false, 0)
        .unwrap()
        .check()
        .unwrap();
}

#[test]
fn text_is_exact_on_every_layout_and_the_keyboard_is_left_as_it_was() {
    let rig = Rig::new();
    let (terminal, terminal_window) = rig.terminal("terminal");
    let unlocked = ModMask::default();
    for (layout, locks, group) in [
        ("us", unlocked, Group::M1),
        ("de", unlocked, Group::M1),
        ("ru", unlocked, Group::M1),
        ("fr", ModMask::LOCK | ModMask::M2, Group::M1),
        ("us,ru,de", ModMask::LOCK, Group::M2),
        ("us,ru,de", unlocked, Group::M3),
    ] {
        rig.run(&["setxkbmap", layout]);
        lock(&rig, locks, group);
        let before = keyboard(&rig);
        let (entry, entry_window) = rig.entry(&format!("{layout} {group:?}"));
        for (app, window) in [(&terminal, &terminal_window), (&entry, &entry_window)] {
            type_into(&rig, window, &format!("{MIXED}\n")).unwrap();
            assert_eq!(app.line(), MIXED, "{layout} into {}", window.app);
            assert!(keyboard(&rig) == before, "the keyboard changed on {layout}");
        }
        eventually("the entry to close", || {
            rig.desktop
                .windows()
                .unwrap()
                .iter()
                .all(|w| w.id == terminal_window.id && w.focused)
                .then_some(())
        });
    }
}

#[test]
fn the_layout_that_counts_is_that_of_the_synthetic_keyboard() {
    const XTEST_KEYBOARD: &str = "5";
    let rig = Rig::new();
    rig.run(&["setxkbmap", "-device", XTEST_KEYBOARD, "de"]);
    let (entry, window) = rig.entry("entry");
    type_into(&rig, &window, "y:z#@中\n").unwrap();
    assert_eq!(entry.line(), "y:z#@中");
}

#[test]
fn hundreds_of_characters_that_the_layout_lacks_arrive() {
    let rig = Rig::new();
    let text: String = ('一'..).take(300).collect();
    for (app, window) in [rig.terminal("terminal"), rig.entry("entry")] {
        type_into(&rig, &window, &format!("{text}\n")).unwrap();
        assert_eq!(app.line(), text);
    }
}

#[test]
fn lent_keys_last_until_a_stalled_application_has_read_them() {
    let rig = Rig::new();
    for (app, window) in [rig.terminal("terminal"), rig.entry("entry")] {
        app.signal(Signal::STOP);
        std::thread::scope(|scope| {
            let typing = scope.spawn(|| type_into(&rig, &window, "Ж中😀"));
            // The length of the stall, not a wait for anything.
            std::thread::sleep(Duration::from_millis(700));
            app.signal(Signal::CONT);
            typing.join().unwrap().unwrap();
        });
        type_into(&rig, &window, "\n").unwrap();
        assert_eq!(app.line(), "Ж中😀");
    }
}

#[test]
fn each_line_ending_is_one_return_and_other_controls_are_refused_whole() {
    let rig = Rig::new();
    let (terminal, window) = rig.terminal("terminal");
    let refused = type_into(&rig, &window, "lost\u{1b}").unwrap_err();
    assert_eq!(refused.kind, ErrorKind::Untypeable);
    assert!(refused.message.contains("U+001B"), "{refused}");

    rig.desktop.type_text("a\tb\r\nc\rd\ne\n", None, &|| false).unwrap();
    assert_eq!([(); 4].map(|()| terminal.line()), ["a\tb", "c", "d", "e"]);
}

#[test]
fn stopping_says_how_far_it_got_and_puts_the_keyboard_back() {
    let rig = Rig::new();
    let (entry, window) = rig.entry("entry");
    lock(&rig, ModMask::LOCK, Group::M1);
    let before = keyboard(&rig);
    let asked = Cell::new(0);
    let error = rig
        .desktop
        .type_text("aЖB中文", Some(window.id), &|| asked.replace(asked.get() + 1) == 3)
        .unwrap_err();
    assert_eq!(error.kind, ErrorKind::Interrupted);
    assert!(error.message.contains("typed 3 of 5"), "{error}");
    assert!(keyboard(&rig) == before);
    type_into(&rig, &window, "\n").unwrap();
    assert_eq!(entry.line(), "aЖB");
}

#[test]
fn nothing_leaks_into_a_window_that_takes_the_focus() {
    let rig = Rig::new();
    let (target, target_window) = rig.terminal("target");
    let (thief, thief_window) = rig.terminal("thief");
    let asked = Cell::new(0);
    let steal = || {
        if asked.replace(asked.get() + 1) == 2 {
            rig.run(&["xdotool", "windowfocus", "--sync", &thief_window.id.to_string()]);
        }
        false
    };
    let error = rig
        .desktop
        .type_text("secret", Some(target_window.id), &steal)
        .unwrap_err();
    assert_eq!(error.kind, ErrorKind::FocusLost);
    assert!(error.message.contains("typed 2 of 6"), "{error}");
    for (app, window, expected) in [(thief, thief_window, "."), (target, target_window, "se.")] {
        type_into(&rig, &window, ".\n").unwrap();
        assert_eq!(app.line(), expected);
    }
}

#[test]
fn text_for_a_window_goes_to_its_open_dialog() {
    let rig = Rig::new();
    let (_owner, window) = rig.terminal("owner");
    let (dialog, dialog_window) = rig.terminal("dialog");
    let (x, _) = rig.connect();
    let (id, owner) = (dialog_window.id.0 as u32, [window.id.0 as u32]);
    let marked = x.change_property32(
        PropMode::REPLACE,
        id,
        AtomEnum::WM_TRANSIENT_FOR,
        AtomEnum::WINDOW,
        &owner,
    );
    marked.unwrap().check().unwrap();
    type_into(&rig, &window, "name\n").unwrap();
    assert_eq!(dialog.line(), "name");
}

#[test]
fn a_held_modifier_or_a_grabbed_keyboard_is_refused() {
    let rig = Rig::new();
    let (terminal, window) = rig.terminal("terminal");
    rig.run(&["xdotool", "keydown", "Shift_R"]);
    assert_eq!(type_into(&rig, &window, "a").unwrap_err().kind, ErrorKind::Interrupted);
    rig.run(&["xdotool", "keyup", "Shift_R"]);

    let (locker, root) = rig.connect();
    let grab = locker
        .grab_keyboard(false, root, 0u32, GrabMode::ASYNC, GrabMode::ASYNC)
        .unwrap();
    assert_eq!(grab.reply().unwrap().status, GrabStatus::SUCCESS);
    assert_eq!(type_into(&rig, &window, "b").unwrap_err().kind, ErrorKind::FocusLost);
    locker.ungrab_keyboard(0u32).unwrap().check().unwrap();

    type_into(&rig, &window, "c\n").unwrap();
    assert_eq!(terminal.line(), "c");
}

#[test]
fn captures_and_lists_do_not_wait_for_typing() {
    let rig = Rig::new();
    let (terminal, window) = rig.terminal("terminal");
    let look = || {
        let looking = || rig.desktop.screen().and(rig.desktop.windows()).is_err();
        std::thread::scope(|scope| scope.spawn(looking).join().unwrap())
    };
    rig.desktop.type_text("a中\n", Some(window.id), &look).unwrap();
    assert_eq!(terminal.line(), "a中");
}
