use adom_platform::{Frame, Rect, Window, WindowChange, WindowId};
use rustix::process::Signal;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ColormapAlloc, ConnectionExt, CreateWindowAux, WindowClass};

use crate::rig::{App, Rig, eventually, find_window};

/// Blue, green and red of each pixel.
fn colours(frame: &Frame) -> Vec<&[u8]> {
    assert_eq!(frame.pixels.len() as u32, frame.rect.w * frame.rect.h * 4);
    frame.pixels.chunks(4).map(|pixel| &pixel[..3]).collect()
}

fn cover(rig: &Rig) -> (App, Window) {
    let (app, window) = rig.open("cover", &["xterm", "-T", "cover", "-bg", "#ff00ff", "-e", "cat"]);
    rig.desktop.change_window(window.id, &WindowChange::Maximize).unwrap();
    (app, window)
}

/// Captures the window covered, once partly off screen, and compares with how it looks when uncovered.
fn expect_same_when_covered(rig: &Rig, window: &Window, is_painted: impl Fn(&Frame) -> bool) {
    let (_cover, cover) = cover(rig);
    let place = |rect| {
        rig.desktop
            .change_window(window.id, &WindowChange::Bounds(rect))
            .unwrap()
    };
    let mut captures = Vec::new();
    for (x, y) in [(-40, 700), (50, 50)] {
        place(Rect { x, y, ..window.rect });
        let frame = rig.desktop.capture_window(window.id).unwrap();
        assert_eq!(frame.rect, Rect { x, y, ..window.rect });
        assert!(is_painted(&frame), "not painted at ({x}, {y})");
        captures.push(frame);
    }
    let top = rig.desktop.windows().unwrap().remove(0);
    assert_eq!((top.id, top.focused), (cover.id, true));

    // Moving the cover aside keeps the focus where it is, and with it the window's looks.
    let aside = WindowChange::Bounds(Rect { x: 900, y: 700, w: 100, h: 50 });
    rig.desktop.change_window(cover.id, &aside).unwrap();
    eventually("the screen to show what was captured", || {
        let shown = rig.desktop.screen().unwrap().crop(captures[1].rect).unwrap();
        (colours(&shown) == colours(&captures[1])).then_some(())
    });
}

#[test]
fn a_covered_terminal_is_captured_with_its_text() {
    let rig = Rig::new();
    let words = [
        "xterm",
        "-T",
        "text",
        "-bg",
        "#102030",
        "-fg",
        "#ffff00",
        "-geometry",
        "40x10",
        "-e",
        "sh",
        "-c",
    ];
    let script = "seq 1000 1200 | tr -d '\\n'; echo ready >/proc/$PPID/fd/1; exec cat";
    let (terminal, window) = rig.open("text", &[&words[..], &[script]].concat());
    assert_eq!(terminal.line(), "ready");
    expect_same_when_covered(&rig, &window, |frame| {
        colours(frame)
            .iter()
            .filter(|colour| **colour == [0, 0xff, 0xff])
            .count()
            > 1000
    });
}

#[test]
fn a_covered_window_at_double_scale_has_all_four_corners() {
    let rig = Rig::new();
    let config = tempfile::tempdir().unwrap();
    let corners = [
        ("left top", "f00"),
        ("right top", "0f0"),
        ("left bottom", "00f"),
        ("right bottom", "ff0"),
    ];
    let images = corners
        .map(|(_, colour)| format!("linear-gradient(#{colour}, #{colour})"))
        .join(",");
    let places = corners.map(|(place, _)| place).join(",");
    let style = format!(
        "* {{ transition: none; }} .background {{ background-image: {images}; background-position: {places}; \
         background-size: 4px 4px; background-repeat: no-repeat; }}"
    );
    std::fs::create_dir(config.path().join("gtk-3.0")).unwrap();
    std::fs::write(config.path().join("gtk-3.0/gtk.css"), style).unwrap();
    let home = format!("XDG_CONFIG_HOME={}", config.path().display());
    let (_app, window) =
        rig.open("big", &["env", "GDK_SCALE=2", &home, "zenity", "--progress", "--title=big"]);
    expect_same_when_covered(&rig, &window, |frame| {
        let (pixels, width) = (colours(frame), frame.rect.w as usize);
        [0, width - 1, pixels.len() - width, pixels.len() - 1].map(|index| pixels[index])
            == [[0, 0, 0xff], [0, 0xff, 0], [0xff, 0, 0], [0, 0xff, 0xff]]
    });
}

#[test]
fn a_window_with_an_alpha_channel_and_a_border_is_captured() {
    let rig = Rig::new();
    let (x, root) = rig.connect();
    let visual = x.setup().roots[0]
        .allowed_depths
        .iter()
        .find(|d| d.depth == 32)
        .unwrap()
        .visuals[0]
        .visual_id;
    let (colormap, id) = (x.generate_id().unwrap(), x.generate_id().unwrap());
    x.create_colormap(ColormapAlloc::NONE, colormap, root, visual)
        .unwrap();
    let looks = CreateWindowAux::new()
        .colormap(colormap)
        .background_pixel(0xff10_2030)
        .border_pixel(0)
        .override_redirect(1);
    x.create_window(32, id, root, -10, 20, 50, 40, 3, WindowClass::INPUT_OUTPUT, visual, &looks)
        .unwrap();
    x.map_window(id).unwrap().check().unwrap();
    let frame = rig.desktop.capture_window(WindowId(id.into())).unwrap();
    assert_eq!(frame.rect, Rect { x: -7, y: 23, w: 50, h: 40 });
    assert!(colours(&frame).iter().all(|colour| *colour == [0x30, 0x20, 0x10]));
}

#[test]
fn a_window_that_cannot_paint_is_an_error_rather_than_a_wrong_picture() {
    let rig = Rig::new();
    let (terminal, window) = rig.terminal("terminal");
    let refusal = || rig.desktop.capture_window(window.id).unwrap_err().message;
    terminal.signal(Signal::STOP);
    assert!(
        rig.desktop.capture_window(window.id).is_ok(),
        "nothing needs painting while all is on show"
    );
    let _cover = cover(&rig);
    assert!(refusal().contains("not responding"));
    rig.desktop.change_window(window.id, &WindowChange::Minimize).unwrap();
    assert!(refusal().contains("minimized"));
}

#[test]
fn popups_are_a_windows_own_dialogs_and_menus() {
    let rig = Rig::new();
    let (_log, other) = rig.button_log("other", "100x100+0+0");
    let (_parent_log, parent) = rig.button_log("parent", "100x100+200+0");
    let words =
        ["zenity", "--forms", "--title=form", "--add-combo=Pick", "--combo-values=first|second"];
    let _form = rig.open("form", &words);
    let form = find_window(&rig.desktop, "form");
    let (property, ids) = ("WM_TRANSIENT_FOR", [form.id, parent.id].map(|id| id.to_string()));
    rig.run(&["xprop", "-id", &ids[0], "-f", property, "32c", "-set", property, &ids[1]]);
    let popups = |id| {
        rig.desktop
            .popups(id)
            .unwrap()
            .iter()
            .map(|popup| popup.id)
            .collect::<Vec<_>>()
    };
    assert_eq!((popups(parent.id), popups(form.id)), (vec![form.id], vec![]));

    rig.desktop.type_text(" ", Some(form.id), &|| false).unwrap();
    let menu = eventually("the menu", || popups(form.id).pop());
    assert_eq!((popups(parent.id), popups(other.id)), (vec![form.id, menu], vec![]));
    eventually("the menu's text", || {
        let frame = rig.desktop.capture_window(menu).unwrap();
        let shown = rig.desktop.screen().unwrap().crop(frame.rect).unwrap();
        let pixels = colours(&frame);
        (pixels == colours(&shown) && pixels.iter().any(|colour| *colour != pixels[0]))
            .then_some(())
    });
}
