//! Tests of sharing the clipboard with another program, xclip.

use adom_platform::ClipboardKind;
use rustix::process::Signal;
use tempfile::NamedTempFile;
use x11rb::NONE;
use x11rb::protocol::xproto::{ConnectionExt, Window};

use crate::app::App;
use crate::rig::Rig;
use crate::support::wait_until;
use crate::x_client::XClient;

const UTF8: &str = "UTF8_STRING";
const LATIN1: &str = "STRING";
const PLAIN_TEXT: &str = "text/plain;charset=utf-8";
const PNG: &str = "image/png";

fn clipboard_owner(client: &XClient) -> Window {
    let pending = client
        .connection
        .get_selection_owner(client.atom("CLIPBOARD"))
        .unwrap();
    pending.reply().unwrap().owner
}

/// Starts an xclip that offers content in one format, and waits until it owns the clipboard.
fn copy(rig: &Rig, format: &str, content: &[u8]) -> App {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    let client = rig.connect();
    let previous_owner = clipboard_owner(&client);

    let mut xclip = rig.command(&["xclip", "-quiet", "-selection", "clipboard", "-t", format]);
    let app = App::spawn(xclip.arg(file.path()));
    wait_until("the copy", || {
        let owner = clipboard_owner(&client);
        owner != NONE && owner != previous_owner
    });
    app
}

/// Returns what xclip pastes in one format, or `None` if the owner refuses that.
fn paste(rig: &Rig, format: &str) -> Option<Vec<u8>> {
    let mut xclip = rig.command(&["xclip", "-o", "-selection", "clipboard", "-t", format]);
    let output = xclip.output().unwrap();
    if output.status.success() {
        Some(output.stdout)
    } else {
        None
    }
}

/// Compares without `assert_eq`, which would print megabytes.
#[track_caller]
fn assert_holds(actual: Option<Vec<u8>>, expected: &[u8]) {
    assert!(actual.unwrap() == expected, "the content differs");
}

#[test]
fn text_and_images_of_any_size_pass_both_ways() {
    struct Case<'a> {
        kind: ClipboardKind,
        format: &'a str,
        content: &'a [u8],
        absent_kind: ClipboardKind,
        absent_format: &'a str,
    }
    // The pattern's length is a prime, so that a chunk which is lost or repeated shifts it.
    let large_content: Vec<_> = (0..3_000_000u32).map(|index| (index % 251) as u8).collect();
    let text = Case {
        kind: ClipboardKind::Text,
        format: UTF8,
        content: "Grüße\n中😀".as_bytes(),
        absent_kind: ClipboardKind::Png,
        absent_format: PNG,
    };
    let image = Case {
        kind: ClipboardKind::Png,
        format: PNG,
        content: &large_content,
        absent_kind: ClipboardKind::Text,
        absent_format: PLAIN_TEXT,
    };

    let rig = Rig::new();
    assert_eq!(rig.desktop.read_clipboard(ClipboardKind::Text), Ok(None));
    for case in [text, image] {
        let _owner = copy(&rig, case.format, case.content);
        assert_holds(rig.desktop.read_clipboard(case.kind).unwrap(), case.content);
        assert_eq!(rig.desktop.read_clipboard(case.absent_kind), Ok(None));

        let written = [case.content, b"!"].concat();
        rig.desktop.write_clipboard(case.kind, written.clone()).unwrap();
        assert_holds(paste(&rig, case.format), &written);
        assert_holds(rig.desktop.read_clipboard(case.kind).unwrap(), &written);
        assert_eq!(paste(&rig, case.absent_format), None);
    }
}

#[test]
fn older_programs_use_latin1() {
    let rig = Rig::new();
    let _owner = copy(&rig, LATIN1, b"caf\xe9");
    assert_eq!(rig.desktop.read_clipboard(ClipboardKind::Text), Ok(Some("café".into())));

    rig.desktop
        .write_clipboard(ClipboardKind::Text, "thé".into())
        .unwrap();
    assert_eq!(paste(&rig, LATIN1).unwrap(), b"th\xe9");
}

#[test]
fn too_much_and_a_hung_owner_are_errors() {
    let rig = Rig::new();
    let max_bytes_read: usize = 32 << 20;
    let owner = copy(&rig, UTF8, &vec![b'a'; max_bytes_read + 1]);
    let read_error = || match rig.desktop.read_clipboard(ClipboardKind::Text) {
        Ok(_) => panic!("the clipboard was read"),
        Err(error) => error.message,
    };

    assert!(read_error().contains("32 MiB"));
    // The owner has no picture, but must still be able to say so.
    let next_read = rig.desktop.read_clipboard(ClipboardKind::Png);
    assert_eq!(next_read, Ok(None), "the owner was left in the middle of a transfer");

    owner.signal(Signal::STOP);
    assert!(read_error().contains("does not answer"));
}
