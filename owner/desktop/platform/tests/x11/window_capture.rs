//! Tests of capturing one window while others cover it, and of finding its popups.

use adom_platform::{Frame, Rect, Window, WindowChange, WindowId};
use rustix::process::Signal;
use tempfile::TempDir;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ColormapAlloc, ConnectionExt, CreateWindowAux, WindowClass};

use crate::app::App;
use crate::rig::Rig;
use crate::support::{Rgb, find_window, wait_for, wait_until};
use crate::x_client::XClient;

const RED: Rgb = [0xff, 0, 0];
const GREEN: Rgb = [0, 0xff, 0];
const BLUE: Rgb = [0, 0, 0xff];
const YELLOW: Rgb = [0xff, 0xff, 0];

/// A GTK style that paints a red, a green, a blue and a yellow square in a window's corners.
const COLOURED_CORNERS: &str = "
    * { transition: none; }
    .background {
        background-image:
            linear-gradient(#f00, #f00), linear-gradient(#0f0, #0f0),
            linear-gradient(#00f, #00f), linear-gradient(#ff0, #ff0);
        background-position: left top, right top, left bottom, right bottom;
        background-size: 4px 4px;
        background-repeat: no-repeat;
    }";

/// Returns the colour of each pixel, row after row.
fn colours(frame: &Frame) -> Vec<Rgb> {
    assert_eq!(frame.pixels.len() as u32, frame.rect.w * frame.rect.h * 4);
    let (pixels, _) = frame.pixels.as_chunks();
    pixels
        .iter()
        .map(|&[blue, green, red, _]| [red, green, blue])
        .collect()
}

/// Returns whether the screen shows exactly this picture in the picture's place.
fn is_on_screen(rig: &Rig, frame: &Frame) -> bool {
    let shown = rig.desktop.screen().unwrap().crop(frame.rect).unwrap();
    colours(&shown) == colours(frame)
}

/// Covers the whole screen with a magenta window.
fn cover_screen(rig: &Rig) -> (App, Window) {
    let (app, window) = rig.open("cover", &["xterm", "-T", "cover", "-bg", "#ff00ff", "-e", "cat"]);
    rig.desktop.change_window(window.id, &WindowChange::Maximize).unwrap();
    (app, window)
}

/// Checks that a covered window's capture is painted, and is what the window shows once uncovered.
fn expect_same_when_covered(rig: &Rig, window: &Window, is_painted: impl Fn(&Frame) -> bool) {
    let (_cover, cover) = cover_screen(rig);
    let capture_at = |x, y| {
        let bounds = Rect { x, y, ..window.rect };
        rig.desktop
            .change_window(window.id, &WindowChange::Bounds(bounds))
            .unwrap();
        let frame = rig.desktop.capture_window(window.id).unwrap();
        assert_eq!(frame.rect, bounds);
        assert!(is_painted(&frame), "not painted at ({x}, {y})");
        frame
    };
    let _partly_off_screen = capture_at(-40, 700);
    let frame = capture_at(50, 50);

    // Capturing has neither raised the window nor given it the focus.
    let top = rig.desktop.windows().unwrap().remove(0);
    assert_eq!(top.id, cover.id);
    assert!(top.focused);

    // Moving the cover aside keeps the focus where it is, so the window's appearance does not
    // change.
    let aside = WindowChange::Bounds(Rect { x: 900, y: 700, w: 100, h: 50 });
    rig.desktop.change_window(cover.id, &aside).unwrap();
    wait_until("the screen to show what was captured", || is_on_screen(rig, &frame));
}

/// Returns a folder of settings in which GTK has this style.
fn gtk_settings(style: &str) -> TempDir {
    let settings = tempfile::tempdir().unwrap();
    let gtk = settings.path().join("gtk-3.0");
    std::fs::create_dir(&gtk).unwrap();
    std::fs::write(gtk.join("gtk.css"), style).unwrap();
    settings
}

/// Shows a popup of 50 by 40 pixels in the colour `0x102030`. It has an alpha channel, and a border
/// of 3 pixels.
fn show_popup_with_alpha(XClient { connection, root }: &XClient) -> WindowId {
    let depth = 32;
    let depths = &connection.setup().roots[0].allowed_depths;
    let allowed = depths.iter().find(|allowed| allowed.depth == depth).unwrap();
    let visual = allowed.visuals[0].visual_id;
    let colormap = connection.generate_id().unwrap();
    connection
        .create_colormap(ColormapAlloc::NONE, colormap, *root, visual)
        .unwrap();

    let attributes = CreateWindowAux::new()
        .colormap(colormap)
        .background_pixel(0xff10_2030)
        .border_pixel(0)
        .override_redirect(u32::from(true));
    let window = connection.generate_id().unwrap();
    let created = connection.create_window(
        depth,
        window,
        *root,
        -10, // x
        20,  // y
        50,  // width
        40,  // height
        3,   // border width
        WindowClass::INPUT_OUTPUT,
        visual,
        &attributes,
    );
    created.unwrap();
    connection.map_window(window).unwrap().check().unwrap();
    WindowId(window.into())
}

fn popup_ids(rig: &Rig, owner: &Window) -> Vec<WindowId> {
    let popups = rig.desktop.popups(owner.id).unwrap();
    popups.iter().map(|popup| popup.id).collect()
}

fn mark_as_dialog(rig: &Rig, dialog: &Window, parent: &Window) {
    let property = "WM_TRANSIENT_FOR";
    let dialog = dialog.id.to_string();
    let parent = parent.id.to_string();
    // `32c` tells xprop that the property is a 32-bit number.
    rig.run(&["xprop", "-id", &dialog, "-f", property, "32c", "-set", property, &parent]);
}

#[test]
fn a_covered_terminal_is_captured_with_its_text() {
    let rig = Rig::new();
    let xterm = ["xterm", "-T", "text", "-bg", "#102030", "-fg", "#ffff00", "-geometry", "40x10"];
    // This fills the terminal with digits, says "ready" on xterm's own output, and stays open.
    let script = "seq 1000 1200 | tr -d '\\n'; echo ready >/proc/$PPID/fd/1; exec cat";
    let (terminal, window) = rig.open("text", &[&xterm[..], &["-e", "sh", "-c", script]].concat());
    assert_eq!(terminal.next_line(), "ready");

    expect_same_when_covered(&rig, &window, |frame| {
        let text_pixels = colours(frame).into_iter().filter(|&colour| colour == YELLOW);
        text_pixels.count() > 1000
    });
}

#[test]
fn a_covered_window_at_double_scale_has_all_four_corners() {
    let rig = Rig::new();
    let settings = gtk_settings(COLOURED_CORNERS);
    let use_settings = format!("XDG_CONFIG_HOME={}", settings.path().display());
    let zenity = ["env", "GDK_SCALE=2", &use_settings, "zenity", "--progress", "--title=big"];
    let (_app, window) = rig.open("big", &zenity);

    expect_same_when_covered(&rig, &window, |frame| {
        let pixels = colours(frame);
        let width = frame.rect.w as usize;
        let top = &pixels[..width];
        let bottom = &pixels[pixels.len() - width..];
        [top[0], top[width - 1], bottom[0], bottom[width - 1]] == [RED, GREEN, BLUE, YELLOW]
    });
}

#[test]
fn a_window_with_an_alpha_channel_and_a_border_is_captured() {
    let rig = Rig::new();
    let client = rig.connect();
    let popup = show_popup_with_alpha(&client);

    let frame = rig.desktop.capture_window(popup).unwrap();
    // The popup is at (-10, 20), and the capture leaves out its border of 3.
    assert_eq!(frame.rect, Rect { x: -7, y: 23, w: 50, h: 40 });
    assert!(colours(&frame).iter().all(|&colour| colour == [0x10, 0x20, 0x30]));
}

#[test]
fn a_window_that_cannot_paint_is_an_error_rather_than_a_wrong_picture() {
    let rig = Rig::new();
    let (terminal, window) = rig.open_terminal("terminal");
    let capture = || rig.desktop.capture_window(window.id);
    terminal.signal(Signal::STOP);
    assert!(capture().is_ok(), "nothing needs painting while all of it is shown");

    let _cover = cover_screen(&rig);
    assert!(capture().unwrap_err().message.contains("not responding"));

    rig.desktop.change_window(window.id, &WindowChange::Minimize).unwrap();
    assert!(capture().unwrap_err().message.contains("minimized"));
}

#[test]
fn popups_are_a_windows_own_dialogs_and_menus() {
    let rig = Rig::new();
    let (_other_log, other) = rig.open_button_log("other", "100x100+0+0");
    let (_parent_log, parent) = rig.open_button_log("parent", "100x100+200+0");
    let _form_app = rig.open_form();
    let form = find_window(&rig.desktop, "form");
    mark_as_dialog(&rig, &form, &parent);
    assert_eq!(popup_ids(&rig, &parent), [form.id]);
    assert_eq!(popup_ids(&rig, &form), []);

    // Space opens the form's menu.
    rig.type_into(&form, " ").unwrap();
    let menu = wait_for("the menu", || popup_ids(&rig, &form).pop());
    assert_eq!(popup_ids(&rig, &parent), [form.id, menu]);
    assert_eq!(popup_ids(&rig, &other), []);

    wait_until("the menu's text", || {
        let frame = rig.desktop.capture_window(menu).unwrap();
        let pixels = colours(&frame);
        let has_text = pixels.iter().any(|&colour| colour != pixels[0]);
        has_text && is_on_screen(&rig, &frame)
    });
}
