//! What is ordered: the schematic's parts, values and numbers, or nothing.

use adom_e2e::{names_in, read};

use super::*;

on_both_kicads!(
    the_schematic_decides_what_every_list_holds,
    a_board_that_disagrees_with_its_schematic_is_refused_by_name,
    a_demo_with_stale_numbers_on_its_board_is_ordered_as_kicad_lists_it,
    a_sheet_that_kicad_cli_would_pass_over_stops_every_list,
);

/// The id of the symbol or sheet with this number.
fn id(number: u32) -> String {
    format!("00000000-0000-4000-8000-{number:012}")
}

/// A symbol that has one of `references` in each use of its sheet. `more` is further items, such as fields.
fn symbol(number: u32, references: &[&str], value: &str, more: &str) -> String {
    let ways = match references {
        [_] => vec![format!("/{}", id(0))],
        _ => [90, 91].map(|sheet| format!("/{}/{}", id(0), id(sheet))).into(),
    };
    let unit = if more.contains("(unit 2)") { 2 } else { 1 };
    let path =
        |(way, reference)| format!(r#"(path "{way}" (reference "{reference}") (unit {unit}))"#);
    let uses: String = ways.iter().zip(references).map(path).collect();
    let fields = [("Reference", references[0]), ("Value", value), ("Footprint", "Stock:Chip")];
    let fields = fields.map(|(name, text)| drawn(name, text)).concat();
    format!(
        r#"(symbol (lib_id "L:Part") (at {} 25.4 0) (in_bom yes) (on_board yes) (uuid "{}") {fields} {more} (instances (project "a" {uses})))"#,
        f64::from(number) * 12.7,
        id(number)
    )
}

/// A field of a symbol or a sheet.
fn drawn(name: &str, text: &str) -> String {
    format!(r#"(property "{name}" "{text}" (at 0 0 0))"#)
}

fn sheet_file(number: u32, items: &str) -> String {
    let unit = |unit| {
        format!(
            r#"(symbol "Part_{unit}_1" (pin passive line (at 0 0 0) (length 1) (name "P") (number "{unit}")))"#
        )
    };
    format!(
        r#"(kicad_sch (version 20250114) (generator "eeschema") (uuid "{}") (lib_symbols (symbol "L:Part" {} {} {})) {items})"#,
        id(number),
        drawn("Reference", "U"),
        unit(1),
        unit(2)
    )
}

fn root_sheet() -> String {
    let channel = |number, name, gain| {
        let fields = [
            drawn("Sheetname", name),
            drawn("Sheetfile", "sheets/channel.kicad_sch"),
            drawn("GAIN", gain),
        ];
        format!(
            r#"(sheet (at 50 {number}) (size 10 1) (uuid "{}") {})"#,
            id(number),
            fields.concat()
        )
    };
    let items = [
        symbol(
            1,
            &["R1"],
            "${RSET}",
            &[drawn("LCSC", "${RSET_PART}"), drawn("Digi-Key_PN", "311-ND")].concat(),
        ),
        symbol(2, &["C1"], "100 nF", ""),
        symbol(3, &["U1"], "LM358", &drawn("MPN", "")),
        symbol(4, &["U1"], "LM358", &format!("(unit 2) {}", drawn("MPN", "LM358DR"))),
        symbol(5, &["U2"], "${U1:VALUE}", ""),
        symbol(6, &["SW1"], "NC", ""),
        symbol(7, &["R2"], "0", "(dnp yes)"),
        symbol(8, &["R3"], "0", &drawn("Populate", "no")),
        symbol(9, &["R4"], "${OPTION}", ""),
        symbol(10, &["HS1"], "Heat sink", "").replace("(on_board yes)", "(on_board no)"),
        channel(90, "left", "1k"),
        channel(91, "right", "2k"),
    ];
    sheet_file(0, &items.concat())
}

/// The board as it was before the three resistors were marked, and with a part number that has since been deleted.
fn board_parts() -> Vec<String> {
    let link = |number| format!(r#"(path "/{}")"#, id(number));
    vec![
        chip("R1", "${RSET}", 'F', "105 105", &link(1)),
        chip("C1", "100 nF", 'F', "115 105", &field("MPN", "a resistor's")),
        chip("U1", "LM358", 'F', "125 105", &link(4)),
        chip("U2", "${U1:VALUE}", 'F', "135 105", ""),
        chip("SW1", "NC", 'F', "145 105", ""),
        chip("R2", "0", 'F', "105 115", ""),
        chip("R3", "0", 'F', "115 115", ""),
        chip("R4", "10k", 'F', "125 115", ""),
        chip("R101", "1k", 'F', "135 115", ""),
        chip("R201", "${GAIN}", 'F', "145 115", ""),
        chip(
            "J1",
            "Shield",
            'F',
            "105 125",
            &format!("(attr smd board_only) {}", field("LCSC", "C9")),
        ),
        chip("FID1", "Fiducial", 'F', "115 125", "(attr smd exclude_from_bom)"),
    ]
}

/// Writes the project, and gives its folder.
fn project(desk: &Desk) -> PathBuf {
    let variables =
        json!({ "RSET": "${OHMS}7", "OHMS": "4k", "RSET_PART": "C25900", "OPTION": "d.n.p." });
    desk.desktop
        .write("boards/a/a.kicad_pro", json!({ "text_variables": variables }).to_string());
    desk.desktop.write("boards/a/a.kicad_sch", root_sheet());
    let channel = sheet_file(80, &symbol(20, &["R101", "R201"], "${GAIN}", ""));
    desk.desktop.write("boards/a/sheets/channel.kicad_sch", channel);
    desk.desktop
        .write("boards/a/a.kicad_pcb", small_board(&board_parts().concat()));
    desk.desktop.path("boards/a")
}

fn the_schematic_decides_what_every_list_holds(version: Version) {
    let desk = Desk::new(version, &[]);
    let project = project(&desk);
    let out = desk.agent.path("out");
    // KiCad's DRC cannot resolve a sheet's variable on the board, and calls that an error.
    let made =
        kicad(&desk, "export_fab", &project, json!({ "saveTo": out, "allowViolations": true }))
            .ok();
    assert_eq!(
        Vec::from_iter(read(out.join("bom.csv")).lines()),
        [
            "Comment,Designator,Footprint,Quantity,LCSC Part #,MPN,DigiKey Part #",
            "100 nF,C1,Chip,1,,,",
            "Shield,J1,Chip,1,C9,,",
            "4k7,R1,Chip,1,C25900,,311-ND",
            "1k,R101,Chip,1,,,",
            "2k,R201,Chip,1,,,",
            "NC,SW1,Chip,1,,,",
            "LM358,U1,Chip,1,,LM358DR,",
            "LM358,U2,Chip,1,,,",
        ]
    );
    let unfitted = json!(["R2", "R3", "R4"]);
    assert_eq!(
        made["leftOut"],
        json!({ "excluded": ["FID1"], "offBoard": ["HS1"], "unfitted": unfitted })
    );
    assert_eq!(made["warnings"][1], "Part numbers that only the board has were not used: C1.");

    let export = |format: &str, options: Value, name: &str| {
        let args =
            json!({ "format": format, "options": options, "saveTo": desk.agent.path(format) });
        let left_out = kicad(&desk, "export", &project, args).ok()["leftOut"]["unfitted"].clone();
        (left_out, read(desk.agent.path(format).join(name)))
    };
    for (format, options) in [("pos", json!({ "format": "csv" })), ("bom", json!({}))] {
        let (left_out, list) = export(format, options, "a.csv");
        assert_eq!(left_out, unfitted, "{format}");
        let is_listed =
            ["R1", "R2", "R3", "R4", "R201"].map(|name| list.contains(&format!("\"{name}\"")));
        assert_eq!(is_listed, [true, false, false, false, true], "{list}");
        assert!(list.contains("\"2k\""), "{list}");
    }
    let (_, whole) = export("ipc2581", json!({ "bom-col-mfg-pn": "MPN" }), "a.xml");
    assert!(whole.contains("LM358DR") && !whole.contains("a resistor"));
    assert_eq!(names_in(&project), ["a.kicad_pcb", "a.kicad_pro", "a.kicad_sch", "sheets"]);
}

fn a_sheet_that_kicad_cli_would_pass_over_stops_every_list(version: Version) {
    let desk = Desk::new(version, &[]);
    let project = project(&desk);
    desk.desktop
        .write("boards/a/a.kicad_sch", root_sheet().replace("sheets/", "${KIPRJMOD}/sheets/"));
    let out = desk.agent.path("out");
    for (verb, args) in [
        ("export_fab", json!({ "saveTo": out, "allowViolations": true })),
        ("export", json!({ "format": "bom", "saveTo": out })),
    ] {
        kicad(&desk, verb, &project, args)
            .fails("kicad_unsupported")
            .says("/left/");
    }
    assert!(!out.exists());
}

fn a_board_that_disagrees_with_its_schematic_is_refused_by_name(version: Version) {
    let desk = Desk::new(version, &[]);
    let project = project(&desk);
    let export = || {
        kicad(
            &desk,
            "export_fab",
            &project,
            json!({ "outputDir": "~/boards/fab", "allowViolations": true }),
        )
    };

    let mut parts = board_parts();
    parts[0] = parts[0].replace(&id(1), &id(2));
    parts[1] = parts[1].replace("100 nF", "1 uF");
    parts[2] = parts[2].replace("Lib:Chip", "Lib:Other");
    parts[3] = chip("U9", "LM358", 'F', "135 105", "");
    parts[9] = chip("R201", "2k", 'F', "145 115", "(attr smd dnp)");
    parts[8] = parts[8].replace("1k", "DNP");
    parts.push(chip("SW1", "NC", 'F', "145 125", ""));
    desk.desktop
        .write("boards/a/a.kicad_pcb", small_board(&parts.concat()));
    let refused = export().fails("schematic_mismatch");
    let said = |found: &Value| {
        ["ref", "differsIn", "schematic", "board"]
            .map(|key| found[key].as_str().unwrap())
            .join("|")
    };
    assert_eq!(
        Vec::from_iter(refused["mismatches"].as_array().unwrap().iter().map(said)),
        [
            "C1|value|100 nF|1 uF",
            "R1|reference|C1|R1",
            "R101|value|1k|DNP",
            "R201|fitted|yes|no",
            "SW1|count|1|2",
            "U1|footprint|Stock:Chip|Lib:Other",
            "U2|count|1|0",
            "U9|count|0|1",
        ]
    );
    kicad(&desk, "export", &project, json!({ "format": "pos" })).fails("schematic_mismatch");

    desk.desktop
        .write("boards/a/a.kicad_pcb", small_board(&board_parts().concat()));
    let with_sheet = |old: &str, new: &str| {
        desk.desktop
            .write("boards/a/a.kicad_sch", root_sheet().replace(old, new));
        export()
    };
    with_sheet("RSET_PART", "UNDEFINED")
        .fails("unresolved_variable")
        .says("R1 (${UNDEFINED})");
    assert_eq!(with_sheet("\"R3\"", "\"R2\"").fails("not_annotated")["references"], json!(["R2"]));
    with_sheet("(kicad_sch", "\u{feff}(kicad_sch")
        .fails("invalid_file")
        .says("byte-order mark");
    with_sheet("channel.kicad_sch", "gone.kicad_sch")
        .fails("not_found")
        .says("gone.kicad_sch");
    assert!(!desk.desktop.path("boards/fab").exists());
}

fn a_demo_with_stale_numbers_on_its_board_is_ordered_as_kicad_lists_it(version: Version) {
    let desk = Desk::new(version, &[]);
    let project = demo(&desk, "stickhub");
    let out = desk.agent.path("out");
    let made = kicad(&desk, "export_fab", &project, json!({ "saveTo": out })).ok();
    let ours = table(out.join("bom.csv"));

    let theirs = desk.desktop.temp("kicad.csv");
    let words =
        "sch export bom --exclude-dnp --fields Reference,Value,MPN --labels Reference,Value,MPN";
    cli(&desk, words, &theirs, &project.join("StickHub.kicad_sch"));
    let mut compared = 0;
    for row in table(theirs) {
        let has_it =
            |line: &&Row| line["Designator"].split(',').any(|name| name == row["Reference"]);
        match ours.iter().find(has_it) {
            Some(line) => {
                assert_eq!(
                    [&*line["Comment"], &*line["MPN"]],
                    [&*row["Value"], row["MPN"].trim()],
                    "{row:?}"
                );
                compared += 1;
            }
            None => {
                assert!(
                    made["leftOut"]
                        .to_string()
                        .contains(&format!("{:?}", row["Reference"])),
                    "{row:?}"
                )
            }
        }
    }
    assert!(compared > 70 && made["placements"] == compared);
}
