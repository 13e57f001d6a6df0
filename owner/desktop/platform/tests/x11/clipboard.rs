use adom_platform::ClipKind;
use rustix::process::Signal;
use tempfile::NamedTempFile;
use x11rb::protocol::xproto::ConnectionExt;

use crate::rig::{App, Rig, eventually};

const TEXT: &str = "UTF8_STRING";
const PNG: &str = "image/png";

/// Starts an xclip, and waits until it owns the clipboard.
fn copy(rig: &Rig, format: &str, content: &[u8]) -> App {
    let (x, _) = rig.connect();
    let clipboard = x.intern_atom(false, b"CLIPBOARD").unwrap().reply().unwrap().atom;
    let owner = || x.get_selection_owner(clipboard).unwrap().reply().unwrap().owner;
    let (file, before) = (NamedTempFile::new().unwrap(), owner());
    std::fs::write(&file, content).unwrap();
    let words =
        ["xclip", "-quiet", "-selection", "clipboard", "-t", format, file.path().to_str().unwrap()];
    let app = App::spawn(&mut rig.command(&words));
    eventually("the copy", || (![0, before].contains(&owner())).then_some(()));
    app
}

fn paste(rig: &Rig, format: &str) -> Option<Vec<u8>> {
    let output = rig
        .command(&["xclip", "-o", "-selection", "clipboard", "-t", format])
        .output()
        .unwrap();
    output.status.success().then_some(output.stdout)
}

#[test]
fn text_and_images_of_any_size_pass_both_ways() {
    let rig = Rig::new();
    assert_eq!(rig.desktop.read_clipboard(ClipKind::Text), Ok(None));
    let image: Vec<_> = (0..3_000_000u32).map(|n| (n % 251) as u8).collect();
    for (kind, format, other_kind, other_format, content) in [
        (ClipKind::Text, TEXT, ClipKind::Png, PNG, "Grüße\n中😀".as_bytes()),
        (ClipKind::Png, PNG, ClipKind::Text, "text/plain;charset=utf-8", &image),
    ] {
        let _owner = copy(&rig, format, content);
        assert!(rig.desktop.read_clipboard(kind).unwrap().unwrap() == content);
        assert_eq!(rig.desktop.read_clipboard(other_kind), Ok(None));

        let ours = [content, b"!"].concat();
        rig.desktop.write_clipboard(kind, ours.clone()).unwrap();
        assert!(paste(&rig, format).unwrap() == ours);
        assert!(rig.desktop.read_clipboard(kind).unwrap().unwrap() == ours);
        assert_eq!(paste(&rig, other_format), None);
    }
}

#[test]
fn older_programs_speak_latin1() {
    let rig = Rig::new();
    let _owner = copy(&rig, "STRING", b"caf\xe9");
    assert_eq!(rig.desktop.read_clipboard(ClipKind::Text), Ok(Some("café".into())));
    rig.desktop.write_clipboard(ClipKind::Text, "thé".into()).unwrap();
    assert_eq!(paste(&rig, "STRING").unwrap(), b"th\xe9");
}

#[test]
fn too_much_and_a_hung_owner_are_errors() {
    let rig = Rig::new();
    let owner = copy(&rig, TEXT, &vec![b'a'; (32 << 20) + 1]);
    let refusal = || {
        rig.desktop
            .read_clipboard(ClipKind::Text)
            .map(drop)
            .unwrap_err()
            .message
    };
    assert!(refusal().contains("32 MiB"));
    assert_eq!(
        rig.desktop.read_clipboard(ClipKind::Png),
        Ok(None),
        "the owner was left mid-transfer"
    );
    owner.signal(Signal::STOP);
    assert!(refusal().contains("does not answer"));
}
