//! Real boards, with their makers' own answers. These run when `ADOM_CORPUS` names a folder of them.

use std::collections::BTreeSet;

use super::*;

const FEATHER: &str = "adafruit-feather-rp2040/Adafruit Feather RP2040 rev B.brd";
const INKTIME: &str = "fusion-inktime-mazilescu/InkTime.brd";
const SIGNPOST: &str = "lab11-signpost-controller/controller.brd";
const MICROMOD: &str = "sparkfun-micromod-rp2040/MicroMod-RP2040-ProcessorBoard.brd";
const IOMOD: &str = "superhouse-iomod/IOMOD-AD5593R-v2_0.brd";

fn corpus() -> Option<(Rig, PathBuf)> {
    let (folder, rig) =
        (Path::new(&std::env::var_os("ADOM_CORPUS")?).canonicalize().unwrap(), rig(&[], |_| {}));
    rig.desktop.owner(&["share", folder.to_str().unwrap()]);
    Some((rig, folder))
}

/// As Python's csv module reads it, less comments and headings.
fn table(file: impl AsRef<Path>) -> Vec<Vec<String>> {
    let script = "import csv, json, sys; print(json.dumps([r for r in csv.reader(open(sys.argv[1], encoding='utf-8-sig')) if r and r[0][:1] != '#'][1:]))";
    serde_json::from_str(&printed(
        Command::new("/usr/bin/python3")
            .args(["-c", script])
            .arg(file.as_ref()),
    ))
    .unwrap()
}

/// Each element with its parent, and each attribute with its element, as Python's XML parser finds them.
fn vocabulary(files: &[PathBuf]) -> BTreeSet<String> {
    let script = "import sys, xml.etree.ElementTree as T\nfor f in sys.argv[1:]:\n for e in T.parse(f).iter(): print(*[f'{e.tag}/{c.tag}' for c in e], *[f'{e.tag}@{a}' for a in e.attrib])";
    printed(Command::new("/usr/bin/python3").args(["-c", script]).args(files))
        .split_whitespace()
        .map(str::to_owned)
        .collect()
}

#[test]
fn every_board_gives_its_known_figures() {
    let Some((rig, folder)) = corpus() else { return };
    for (board, layers, [parts, bottom, nets], padless, size, [drawn, sheets]) in [
        (FEATHER, 2, [59, 5, 56], Some(4), [50.8, 22.86], [119, 1]),
        (INKTIME, 4, [105, 0, 92], None, [46.0, 35.0], [168, 2]),
        (SIGNPOST, 4, [103, 2, 123], Some(1), [68.072, 80.01], [175, 5]),
        (MICROMOD, 4, [47, 28, 58], Some(12), [22.0, 22.0], [81, 1]),
        (IOMOD, 4, [10, 1, 22], None, [12.0, 20.0], [25, 1]),
    ] {
        let info = on_file(&rig, "board_info", &folder.join(board), json!({})).ok();
        assert_eq!(
            json!([
                info["layerCount"],
                info["counts"]["components"],
                info["counts"]["bottom"],
                info["counts"]["nets"]
            ]),
            json!([layers, parts, bottom, nets]),
            "{board}"
        );
        assert!(padless.is_none_or(|count| info["counts"]["padless"] == count), "{board}");
        assert!(
            ["width", "height"]
                .iter()
                .zip(size)
                .all(|(side, mm)| (info["outline"][side].as_f64().unwrap() - mm).abs() < 0.002),
            "{board}: {}",
            info["outline"]
        );
        let counts =
            &on_file(&rig, "board_info", &folder.join(board).with_extension("sch"), json!({})).ok()
                ["counts"];
        assert_eq!(json!([counts["parts"], counts["sheets"]]), json!([drawn, sheets]), "{board}");
    }
    let library = on_file(
        &rig,
        "board_info",
        &folder.join("sparkfun-capacitors-lbr/SparkFun-Capacitors.lbr"),
        json!({}),
    )
    .ok();
    assert_eq!(library["counts"], json!({ "devicesets": 72, "packages": 37, "symbols": 7 }));
}

#[test]
fn placements_and_parts_are_the_makers_own() {
    let Some((rig, folder)) = corpus() else { return };
    let (board, all) = (folder.join(SIGNPOST), json!({ "includeUnpopulated": true }));
    let (ours, theirs) = (
        table(export(&rig, "export_cpl", &board, all.clone()).1),
        table(board.with_extension("centroid")),
    );
    assert_eq!(theirs.len(), 97);
    for row in theirs {
        let (own, number) = (ours.iter().find(|own| own[0] == row[0]).unwrap(), |text: &String| {
            text.parse::<f64>().unwrap()
        });
        assert!(
            (1..3).all(|axis| (number(&own[axis]) - 25.4 * number(&row[axis + 1])).abs() < 0.012)
                && own[3] == row[1]
                && number(&own[4]) == number(&row[4]),
            "{row:?}"
        );
    }
    let each = |rows: Vec<Vec<String>>, [value, names, package]: [usize; 3]| {
        let parts = |row: &Vec<String>| {
            Vec::from_iter(row[names].split(',').map(|name| {
                (
                    name.trim().to_owned(),
                    row[value].replace(['\u{3a9}', '\u{2126}'], ""),
                    row[package].clone(),
                )
            }))
        };
        rows.iter().flat_map(parts).collect::<BTreeSet<_>>()
    };
    let (made, bom) = export(&rig, "export_bom", &board, all);
    let mut theirs = each(table(board.with_file_name("controller_bom.csv")), [1, 4, 3]);
    theirs.retain(|(name, ..)| made["leftOut"]["padless"][0] != **name);
    assert_eq!((theirs.len(), each(table(bom), [0, 1, 2])), (102, theirs));
    assert_eq!(
        export(&rig, "export_bom", &board, json!({})).0["leftOut"]["unfitted"],
        json!(["R27", "R28"])
    );
    assert!(read(export(&rig, "export_bom", &board, json!({})).1).contains("490-8230-1-ND"));
    let marked = export(&rig, "export_bom", &folder.join(INKTIME), json!({})).0;
    assert_eq!(marked["leftOut"]["unfitted"], json!(["C9", "C10", "C13", "C22"]));
}

#[test]
fn fusions_files_agree_with_its_own_exports_and_ours_use_only_eagles_words() {
    let Some((rig, folder)) = corpus() else { return };
    for board in [INKTIME, IOMOD].map(|board| folder.join(board)) {
        let converted = |ending: &str| {
            rig.desktop.write(
                &format!("Downloads/ours.{ending}"),
                read(
                    export(
                        &rig,
                        "export_eagle_source",
                        &board.with_extension(format!("f{ending}")),
                        json!({}),
                    )
                    .1,
                ),
            )
        };
        let listed = |file: &Path, show: &str| {
            let rows = on_file(&rig, "board_info", file, json!({ "show": show, "limit": 2000 }))
                .ok()[show]
                .clone();
            BTreeSet::from_iter(rows.as_array().unwrap().iter().map(|row| {
                if show == "traces" {
                    json!([row["net"], row["layer"], row["width"]])
                } else {
                    row.clone()
                }
                .to_string()
            }))
        };
        for (ending, shows) in
            [("brd", &["components", "pads", "traces"][..]), ("sch", &["components", "nets"])]
        {
            for (file, show) in [board.with_extension(format!("f{ending}")), converted(ending)]
                .iter()
                .flat_map(|file| shows.iter().map(move |show| (file, show)))
            {
                let (ours, theirs) =
                    (listed(file, show), listed(&board.with_extension(ending), show));
                assert!(
                    ours == theirs,
                    "{file:?} {show}: {:?}",
                    Vec::from_iter(ours.symmetric_difference(&theirs).take(4))
                );
            }
        }
        for ending in ["brd", "sch"] {
            let theirs = vocabulary(
                &[FEATHER, INKTIME, SIGNPOST, MICROMOD, IOMOD]
                    .map(|board| folder.join(board).with_extension(ending)),
            );
            assert_eq!(
                Vec::from_iter(vocabulary(&[converted(ending)]).difference(&theirs)),
                [""; 0]
            );
        }
    }
    let newer = folder.join(INKTIME).with_extension("fbrd");
    assert_eq!(
        [1, 304].map(|layer| {
            on_file(&rig, "board_info", &newer, json!({ "layer": layer })).ok()["total"].clone()
        }),
        [644, 179]
    );
    assert!(
        (on_file(&rig, "board_info", &newer, json!({})).ok()["thickness"]
            .as_f64()
            .unwrap()
            - 0.92)
            .abs()
            < 0.01
    );
}
