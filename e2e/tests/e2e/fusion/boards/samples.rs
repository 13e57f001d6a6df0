//! A small made-up board, in each of the forms that the bridge reads.
//!
//! Its source is `fixtures/fusion/small.brd` and `small.sch`. It has four copper layers, the
//! resistors R1 to R7, the jack J1, a logo, and an assembly variant named "Lite".

use std::path::{Path, PathBuf};

use adom_e2e::{Desktop, read};

use crate::fusion::support::{fixture, run_python};

/// The replacements that turn the EAGLE board into one as a current Fusion stores it.
const EAGLE_TO_FUSION: &[(&str, &str)] = &[
    // Fusion has room for more copper layers, and so numbers the lower ones differently.
    (r#"alwaysvectorfont="no""#, r#"extendedlayers="yes""#),
    ("(1+2*15+16)", "(1+2*63+64)"),
    (r#"number="15""#, r#"number="303""#),
    (r#"number="16""#, r#"number="304""#),
    (r#"layer="16""#, r#"layer="304""#),
    ("1-16", "1-64"),
    // Fusion has XML elements for pours and for teardrops. EAGLE has neither element.
    (
        r#"<polygon width="0.2" layer="304">"#,
        r#"<teardrop layer="1"/><polygonpour width="0.2" layer="304"><polygonoutlineobjects>"#,
    ),
    ("</polygon>", "</polygonoutlineobjects></polygonpour>"),
];

/// Writes the board and its schematic into Downloads as EAGLE files, and returns the board's path.
pub fn write_eagle_board(desktop: &Desktop) -> PathBuf {
    write_schematic(desktop, &[]);
    desktop.write("Downloads/Rév B.brd", read(fixture("small.brd")))
}

/// Writes the EAGLE board's schematic, with each `(old, new)` text replaced, and returns its path.
pub fn write_schematic(desktop: &Desktop, replacements: &[(&str, &str)]) -> PathBuf {
    desktop.write("Downloads/Rév B.SCH", edited_fixture("small.sch", replacements))
}

/// Writes the board into Downloads in Fusion's format, which is a zip, and returns its path.
pub fn write_fusion_board(desktop: &Desktop) -> PathBuf {
    let xml = desktop.write("fusion-board.xml", edited_fixture("small.brd", EAGLE_TO_FUSION));
    write_zip(desktop, "new.fbrd", &[("PCB[Active]/electron.BlobParts/ExtFile.1.brd", &xml)])
}

/// Returns the text of a fixture, with each `(old, new)` text replaced.
pub fn edited_fixture(name: &str, replacements: &[(&str, &str)]) -> String {
    let mut text = read(fixture(name));
    for (old, new) in replacements {
        text = text.replace(old, new);
    }
    text
}

/// Writes a zip into Downloads, and returns its path. Each member is a name and the file to store.
pub fn write_zip(desktop: &Desktop, name: &str, members: &[(&str, &Path)]) -> PathBuf {
    const SCRIPT: &str = "
import sys, zipfile
names, files = sys.argv[2::2], sys.argv[3::2]
with zipfile.ZipFile(sys.argv[1], 'w', zipfile.ZIP_DEFLATED) as archive:
    for name, file in zip(names, files):
        archive.write(file, name)";

    let archive = desktop.path("Downloads").join(name);
    let mut args = vec![archive.as_path()];
    for (member_name, file) in members {
        args.push(Path::new(member_name));
        args.push(file);
    }
    run_python(SCRIPT, &args);
    archive
}
