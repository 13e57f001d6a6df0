//! The steps of the Wine test that find, launch and drive Windows applications.

use std::process::Command;

use adom_e2e::{Agent, Desktop, Picture, crate_path, stdout_of, wait_for, wait_until};
use serde_json::{Value, json};

const WHITE: [u8; 3] = [255, 255, 255];

/// The mark at the start of a text file that makes Notepad keep it as UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Checks that `find_exe` knows a program that is registered under `App Paths`.
pub fn a_program_is_found_in_the_registry(agent: &Agent, _desktop: &Desktop) {
    let key = r"HKCU\Software\Microsoft\Windows\CurrentVersion\App Paths\jotter.exe";
    agent.shell(&format!(r#"reg add "{key}" /ve /d C:\windows\notepad.exe"#));

    let found = agent.call("find_exe", json!({ "name": "Jotter" })).ok();

    // The source is called `startmenu` for `App Paths` too, and not only for shortcuts.
    assert_eq!(found["source"], "startmenu");
}

/// Checks that `launch` finds a program by the name of its shortcut in the Start menu.
pub fn a_program_is_launched_by_its_shortcut(agent: &Agent, desktop: &Desktop) {
    build_shortcut_tool(desktop);
    let shortcut = r"%APPDATA%\Microsoft\Windows\Start Menu\Programs\Mine Field.lnk";
    agent.shell(&format!(r#"shortcut "{shortcut}" C:\windows\system32\winemine.exe"#));

    let launched = agent.call("launch", json!({ "path": "mine field" })).ok();

    assert!(launched.text("path").ends_with("winemine.exe"));
    agent.call("desktop_wait_for", json!({ "window": "WineMine" })).ok();
    agent.call("process_kill", json!({ "name": "winemine" })).ok();
}

/// Compiles `shortcut.exe`, which makes a `.lnk` file, into the owner's home folder.
fn build_shortcut_tool(desktop: &Desktop) {
    let mut compiler = Command::new("x86_64-w64-mingw32-gcc");
    compiler.arg("-municode").arg(crate_path("fixtures/shortcut.c"));
    compiler.args(["-lole32", "-luuid"]);
    compiler.arg("-o").arg(desktop.path("shortcut.exe"));
    stdout_of(&mut compiler);
}

/// Checks typing, a key chord, a screenshot and closing a window, on Wine's Notepad.
pub fn notepad_is_typed_into_and_seen(agent: &Agent, desktop: &Desktop) {
    desktop.write("note.txt", BYTE_ORDER_MARK);
    agent
        .call("launch", json!({ "path": "notepad", "args": ["note.txt"] }))
        .ok();
    let window = wait_for("Notepad", || find_window(agent, "note.txt - Notepad"));
    let hwnd = &window["hwnd"];

    let text = "y:z#@ é中😀 Pack my box with five dozen liquor jugs";
    agent.call("desktop_type", json!({ "hwnd": hwnd, "text": text })).ok();
    agent
        .call("desktop_press_key", json!({ "hwnd": hwnd, "keys": "ctrl+s" }))
        .ok();
    wait_until("the text to be saved", || {
        let saved = desktop.read("note.txt");
        saved.trim_start_matches(BYTE_ORDER_MARK) == text
    });

    // Notepad's blank page is where the window list says that the window is.
    let screenshot = agent.run(&["desktop_screenshot_screen"]).ok();
    let screen = Picture::open(&screenshot.text("localFullPath"));
    let [center_x, center_y] = center_of(&window["rect"]);
    assert_eq!(screen.size, [1280, 800]);
    assert_eq!(screen.at(center_x, center_y), WHITE);

    agent
        .call("desktop_ui_window", json!({ "hwnd": hwnd, "action": "close" }))
        .ok();
}

/// Returns the entry of the window list that has this title, if there is one.
fn find_window(agent: &Agent, title: &str) -> Option<Value> {
    let listing = agent.run(&["desktop_list_windows"]).ok();
    let windows = listing["windows"].as_array()?;
    windows.iter().find(|window| window["title"] == title).cloned()
}

/// Returns the x and y of a rectangle's center.
fn center_of(rect: &Value) -> [u32; 2] {
    let field = |name: &str| rect[name].as_i64().unwrap();
    let center_x = field("x") + field("w") / 2;
    let center_y = field("y") + field("h") / 2;
    [center_x as u32, center_y as u32]
}

/// Checks that the daemon's self-test passes, apart from what Wine cannot do: it has no
/// UI Automation, and does not draw a window that is covered.
pub fn the_self_test_lacks_only_what_wine_lacks(agent: &Agent, desktop: &Desktop) {
    desktop.owner(&["grant", "private"]);

    let report = agent.call("desktop_ui_selftest", json!({ "clipboard": true })).ok();

    let unsupported_under_wine = [
        "covered window capture",
        "control positions",
        "control actions",
        "passwords stay unread",
        "events",
    ];
    assert_eq!(report.column("unsupported", "check"), unsupported_under_wine);
}
