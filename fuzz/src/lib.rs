//! Each parser, with what is done next with its result. None may panic, hang or swell.

use std::path::Path;

use adom_accessibility::{Node, NodeId, Role};
use adom_eagle::board::Board;
use adom_eagle::parts::Component;
use adom_eagle::schematic::Schematic;
use adom_eagle::{Kind, Source, classic, draw, layers};
use adom_kicad::sexpr;
use adom_link::frame::Frame;
use adom_protocol::ServerConfig;
use adom_protocol::bridge::Manifest;
use adom_protocol::conversation::Message;
use bytes::Bytes;

/// By the name of its folder in `inputs`.
pub fn parser(name: &str) -> fn(&[u8]) {
    match name {
        "frames" => frames,
        "file-stream" => file_stream,
        "selectors" => |input| as_text(input, selectors),
        "chords" => |input| as_text(input, chords),
        "kicad" => |input| as_text(input, kicad),
        "eagle" => eagle,
        "manifests" => |input| as_text(input, manifests),
        _ => panic!("there is no parser called {name}"),
    }
}

fn as_text(input: &[u8], parse: fn(&str)) {
    parse(&String::from_utf8_lossy(input));
}

fn frames(input: &[u8]) {
    let mut record = Bytes::copy_from_slice(input);
    while let Ok(frame) = Frame::decode(&mut record) {
        let mut again = Vec::new();
        frame.encode(&mut again);
        assert_eq!(Frame::decode(&mut again.into()).unwrap(), frame);
        if let Frame::Data { payload, .. } = frame {
            let _ = Message::decode(payload);
        }
    }
}

fn file_stream(input: &[u8]) {
    let mut receiver = adom_transfer::Receiver::new(input);
    while let Ok(Some(item)) = receiver.next_item() {
        let name = item.name();
        assert!(
            adom_transfer::path_under(Path::new(""), name)
                .components()
                .all(|part| matches!(part, std::path::Component::Normal(_))),
            "{name:?}"
        );
    }
}

/// A selector's JSON, and then a control's name on each line.
fn selectors(text: &str) {
    let mut lines = text.lines();
    let Ok(filter) = adom_protocol::args::parse_json::<adom_verbs_desktop::Filter>(
        lines.next().unwrap_or_default(),
    ) else {
        return;
    };
    let node = |(name, role): (&str, _)| Node::new(NodeId(name.into()), role, name.into());
    let children = lines
        .zip([Role::Button, Role::Text, Role::Edit].into_iter().cycle())
        .map(node)
        .collect();
    let root = Node { children, ..node(("", Role::Window)) };
    assert!(filter.matches(&root).len() <= root.children.len() + 1);
}

fn chords(text: &str) {
    let words: Vec<_> = text.lines().map(str::to_owned).collect();
    for chord in adom_platform::Chord::parse_all(&words).unwrap_or_default() {
        assert!(!chord.0.is_empty() && chord.0.is_sorted_by_key(|key| !key.is_modifier()));
        chord.is_the_systems(true);
    }
}

fn kicad(text: &str) {
    let (path, quoted) = (Path::new("a.kicad_pcb"), format!("(a {})", sexpr::quoted(text)));
    assert_eq!(sexpr::parse(&quoted, &["a"], path).unwrap().word(0), text);
    if let Ok(root) = sexpr::parse(text, &["kicad_pcb"], path) {
        let longer = sexpr::edited(text, vec![root.appending(text, "(added)")]);
        assert!(
            sexpr::parse(&longer, &["kicad_pcb"], path)
                .unwrap()
                .find("added")
                .is_some()
        );
    }
    let _ = adom_kicad::board::Board::parse(text, path);
}

fn eagle(input: &[u8]) {
    let Ok(source) = Source::decode(input.to_vec(), &Kind::ALL) else { return };
    if let Ok(board) = Board::of(&source) {
        Component::on(&board, None);
        layers::Copper::of(&source).strata(board.rules());
        let _ = draw::picture(
            &board,
            &draw::Options { layers: None, dpi: 20.0, is_monochrome: false, is_mirrored: false },
        );
    }
    if let Ok(schematic) = Schematic::of(&source) {
        let _ = (schematic.components(None), schematic.nets());
    }
    let _ = classic::convert(source);
}

fn manifests(text: &str) {
    if let Ok(manifest) = Manifest::parse(text) {
        assert!(!manifest.version.is_newer_than(&manifest.version));
        let _ = (manifest.health_path(), manifest.claims("a_b"), manifest.undeclared("a_b"));
        for spec in manifest.specs().unwrap_or_default() {
            let _ = spec.sort_args(
                serde_json::from_str(spec.example.as_deref().unwrap_or("")).unwrap_or_default(),
            );
        }
    }
    let _ = text.parse::<ServerConfig>();
}

#[test]
fn the_seeds_and_all_that_has_been_found_pass() {
    for folder in Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("inputs")
        .read_dir()
        .unwrap()
        .flatten()
    {
        let parse = parser(folder.file_name().to_str().unwrap());
        for input in folder.path().read_dir().unwrap().flatten() {
            println!("{}", input.path().display());
            parse(&std::fs::read(input.path()).unwrap());
        }
    }
}
