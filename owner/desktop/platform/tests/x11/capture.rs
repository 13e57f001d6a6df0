use adom_platform::{Button, Desktop, ErrorKind, Point, Rect};
use x11rb::protocol::randr::{ConnectionExt as _, MonitorInfo};
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, PropMode};
use x11rb::wrapper::ConnectionExt as _;

use crate::rig::{Rig, eventually};

/// Waits until the screen shows this red, green and blue at the point.
pub fn expect_colour(desktop: &Desktop, at: Point, [red, green, blue]: [u8; 3]) {
    eventually("the colour", || {
        let frame = desktop.screen().unwrap();
        assert_eq!(frame.pixels.len() as u32, frame.rect.w * frame.rect.h * 4);
        let start = (at.y as usize * frame.rect.w as usize + at.x as usize) * 4;
        (frame.pixels[start..start + 3] == [blue, green, red]).then_some(())
    });
}

#[test]
fn each_capture_shows_the_screen_as_it_is_now() {
    let rig = Rig::new();
    assert_eq!(rig.desktop.screen().unwrap().rect, Rect { x: 0, y: 0, w: 1024, h: 768 });
    for (name, colour) in [("#c08040", [0xc0, 0x80, 0x40]), ("#1020f0", [0x10, 0x20, 0xf0])] {
        let (_app, window) = rig.open(
            name,
            &["xterm", "-T", name, "-bg", name, "-geometry", "20x5+700+500", "-e", "cat"],
        );
        expect_colour(&rig.desktop, window.rect.center(), colour);
    }
}

#[test]
fn monitors_come_from_randr_and_the_gap_between_them_is_off_screen() {
    let rig = Rig::new();
    let whole = rig.desktop.monitors().unwrap().remove(0);
    assert_eq!(
        (whole.rect, whole.scale, whole.primary),
        (Rect { x: 0, y: 0, w: 1024, h: 768 }, 1.0, true)
    );

    let (x, root) = rig.connect();
    let outputs = x.randr_get_screen_resources(root).unwrap().reply().unwrap().outputs;
    for (name, left, height, primary, outputs) in
        [("tall", 0, 768, false, outputs), ("short", 512, 400, true, vec![])]
    {
        let monitor = MonitorInfo {
            name: x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom,
            x: left,
            width: 512,
            height,
            primary,
            outputs,
            ..MonitorInfo::default()
        };
        x.randr_set_monitor(root, monitor).unwrap().check().unwrap();
    }
    let (resources, text) = (AtomEnum::RESOURCE_MANAGER, AtomEnum::STRING);
    x.change_property8(PropMode::REPLACE, root, resources, text, b"Xft.dpi:\t144\n")
        .unwrap()
        .check()
        .unwrap();

    let mut monitors = rig.desktop.monitors().unwrap();
    monitors.sort_by_key(|monitor| monitor.rect.x);
    let described: Vec<_> = monitors
        .iter()
        .map(|m| (&*m.name, m.rect.x, m.rect.h, m.scale, m.primary))
        .collect();
    assert_eq!(described, [("tall", 0, 768, 1.5, false), ("short", 512, 400, 1.5, true)]);
    let gap = Point { x: 600, y: 500 };
    assert_eq!(
        rig.desktop.click(gap, Button::Left, 1, &[], None).unwrap_err().kind,
        ErrorKind::OffScreen
    );
}
