//! Tests of capturing the screen and listing its monitors.

use adom_platform::{ErrorKind, Monitor, Point, Rect};
use x11rb::protocol::randr::{ConnectionExt as _, MonitorInfo};
use x11rb::protocol::xproto::{AtomEnum, PropMode};
use x11rb::wrapper::ConnectionExt as _;

use crate::rig::Rig;
use crate::support::{ANY_WINDOW, expect_colour, hex};
use crate::x_client::XClient;

const WHOLE_SCREEN: Rect = Rect { x: 0, y: 0, w: 1024, h: 768 };

/// Divides the screen into a tall monitor on the left and a short, primary one on the right.
fn split_screen(client: &XClient) {
    let XClient { connection, root } = client;
    let resources = connection.randr_get_screen_resources(*root).unwrap().reply().unwrap();
    let tall = MonitorInfo {
        name: client.atom("tall"),
        width: 512,
        height: 768,
        // Taking the screen's outputs replaces the monitor that it began with.
        outputs: resources.outputs,
        ..MonitorInfo::default()
    };
    let short = MonitorInfo {
        name: client.atom("short"),
        x: 512,
        width: 512,
        height: 400,
        primary: true,
        ..MonitorInfo::default()
    };
    for monitor in [tall, short] {
        connection.randr_set_monitor(*root, monitor).unwrap().check().unwrap();
    }
}

fn set_dpi(XClient { connection, root }: &XClient, dpi: u32) {
    let resources = format!("Xft.dpi:\t{dpi}\n");
    let request = connection.change_property8(
        PropMode::REPLACE,
        *root,
        AtomEnum::RESOURCE_MANAGER,
        AtomEnum::STRING,
        resources.as_bytes(),
    );
    request.unwrap().check().unwrap();
}

#[test]
fn each_capture_shows_the_screen_as_it_is_now() {
    let rig = Rig::new();
    assert_eq!(rig.desktop.screen().unwrap().rect, WHOLE_SCREEN);

    for colour in [[0xc0, 0x80, 0x40], [0x10, 0x20, 0xf0]] {
        let name = &format!("#{}", hex(colour));
        let xterm = ["xterm", "-T", name, "-bg", name, "-geometry", "20x5+700+500", "-e", "cat"];
        let (_app, window) = rig.open(name, &xterm);
        expect_colour(&rig.desktop, window.rect.center(), colour);
    }
}

#[test]
fn monitors_come_from_randr_and_the_gap_between_them_is_off_screen() {
    let rig = Rig::new();
    let only = rig.desktop.monitors().unwrap().remove(0);
    assert_eq!(only.rect, WHOLE_SCREEN);
    assert_eq!(only.scale, 1.0);
    assert!(only.primary);

    let client = rig.connect();
    split_screen(&client);
    // A scale of 1 is 96 dots per inch, so this is a scale of 1.5.
    set_dpi(&client, 144);

    let mut monitors = rig.desktop.monitors().unwrap();
    monitors.sort_by_key(|monitor| monitor.rect.x);
    let left = Rect { x: 0, y: 0, w: 512, h: 768 };
    let right = Rect { x: 512, y: 0, w: 512, h: 400 };
    let expected = [
        Monitor { name: "tall".into(), rect: left, scale: 1.5, primary: false },
        Monitor { name: "short".into(), rect: right, scale: 1.5, primary: true },
    ];
    assert_eq!(monitors, expected);

    let in_the_gap = Point { x: 600, y: 500 };
    assert_eq!(rig.click(in_the_gap, ANY_WINDOW).unwrap_err().kind, ErrorKind::OffScreen);
}
