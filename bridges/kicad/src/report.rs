//! Running KiCad's design and electrical rule checks, and tying what they find to parts and nets.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use adom_assembly::{Point, rounded};
use adom_bridge_sdk::{Code, Cx, Error, Result};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cli::Job;
use crate::design::Kind;
use crate::installed::Kicad;
use crate::saved::{Saved, Stamp};
use crate::schematic::Schematic;
use crate::zones::Filled;
use crate::{copy, sexpr};

const REPORT: &str = "report.json";
/// A hundredth of the largest sheet.
const SCALED_DOWN_SHEET: f64 = 12.2;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    #[serde(other)]
    Warning,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    Violations,
    Unconnected,
    Parity,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    violations: Vec<Violation>,
    unconnected_items: Vec<Violation>,
    schematic_parity: Vec<Violation>,
    sheets: Vec<Written>,
    path: String,
    uuid_path: String,
}

#[derive(Deserialize)]
struct Violation {
    #[serde(rename = "type")]
    kind: String,
    description: String,
    severity: Severity,
    #[serde(default)]
    excluded: bool,
    items: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    uuid: String,
    description: String,
    pos: Position,
    #[serde(skip)]
    is_zone: bool,
}

#[derive(Deserialize)]
struct Position {
    x: f64,
    y: f64,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Finding {
    /// For kicad_render's `violation`.
    pub n: usize,
    #[serde(skip)]
    pub kind: String,
    #[serde(skip)]
    pub severity: Severity,
    #[serde(skip)]
    pub list: List,
    pub text: String,
    /// Of its first item. A zone is passed over, since KiCad gives only a corner of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    x: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    y: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub parts: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub nets: BTreeSet<String>,
    items: Vec<String>,
    #[serde(skip)]
    pub places: Vec<Point>,
}

#[derive(Default)]
pub struct Report {
    /// Errors first, and then by kind and place, so that one design always gives one order.
    pub findings: Vec<Finding>,
    /// Those that the designer has waived.
    pub excluded: usize,
    pub has_parity: bool,
    pub warnings: Vec<String>,
    /// Of the files that were checked.
    stamp: Stamp,
}

/// An item's part and net, by its id.
type Owners<'a> = HashMap<&'a str, (&'a str, &'a str)>;

/// A file, and what its check found.
type Checked = (PathBuf, Arc<Report>);

/// The latest board's report and the latest schematic's, so that paging does not check again.
#[derive(Default)]
struct Latest(Mutex<HashMap<Option<Kind>, Checked>>);

impl Report {
    /// Of a board or a schematic. With `may_reuse`, the last one will do if no file of the design has changed.
    pub async fn of(cx: &Cx, kicad: &Kicad, file: &Path, may_reuse: bool) -> Result<Arc<Self>> {
        let latest = cx.host.state::<Latest>().0.lock().get(&Kind::of(file)).cloned();
        if let Some((checked, report)) = latest
            && may_reuse
            && checked == file
            && report.stamp.is_current()
        {
            return Ok(report);
        }
        if Kind::of(file) == Some(Kind::Schematic) {
            return Self::of_schematic(cx, kicad, file).await;
        }
        let saved = Saved::read(cx, file).await?;
        let filled = Filled::of(cx, kicad, file, &saved.board).await?;
        Self::of_board(cx, kicad, &saved, &filled).await
    }

    /// Numbers the findings, and keeps the report as the latest.
    fn finish(self, cx: &Cx, file: &Path) -> Result<Arc<Self>> {
        self.stamp.require_current()?;
        let mut report = self;
        let key = |finding: &Finding| {
            let places: Vec<_> =
                finding.places.iter().flatten().map(|mm| (mm * 1e4) as i64).collect();
            (
                finding.severity,
                finding.kind.clone(),
                finding.sheet.clone(),
                places,
                finding.items.clone(),
            )
        };
        report.findings.sort_by_cached_key(key);
        report
            .findings
            .iter_mut()
            .zip(1..)
            .for_each(|(finding, n)| finding.n = n);
        if !file.with_extension(Kind::Project.ending()).is_file() {
            report.warnings.push(
                "No .kicad_pro of its name is beside it, so KiCad's default rules were used."
                    .into(),
            );
        }
        let report = Arc::new(report);
        cx.host
            .state::<Latest>()
            .0
            .lock()
            .insert(Kind::of(file), (file.into(), report.clone()));
        Ok(report)
    }

    pub async fn of_board(
        cx: &Cx,
        kicad: &Kicad,
        saved: &Saved,
        filled: &Filled,
    ) -> Result<Arc<Self>> {
        let board = &saved.board;
        let mut this = Self { stamp: saved.stamp.clone(), ..Self::default() };
        let not_compared =
            |why: &Error| format!("The board was not compared with its schematic. {}", why.message);
        match &saved.schematic {
            Ok(Some(schematic)) => {
                if filled.path != saved.file {
                    copy::of_schematic(cx, schematic, &HashSet::new())?;
                }
                this.has_parity = true;
            }
            Ok(None) => {}
            Err(why) => this.warnings.push(not_compared(why)),
        }
        let mut written = match check_board(cx, kicad, filled, this.has_parity).await {
            Err(why) if this.has_parity => {
                this.has_parity = false;
                this.warnings.push(not_compared(&why));
                check_board(cx, kicad, filled, false).await?
            }
            written => written?,
        };

        let mut owners = Owners::new();
        for part in &board.parts {
            owners.extend(
                part.other_ids
                    .iter()
                    .chain([&part.id])
                    .map(|id| (id.as_str(), (part.reference.as_str(), ""))),
            );
            owners.extend(
                part.pads
                    .iter()
                    .map(|pad| (pad.id.as_str(), (part.reference.as_str(), pad.net.as_str()))),
            );
        }
        let (tracks, vias) = (
            board.tracks.iter().map(|track| (&track.id, &track.net)),
            board.vias.iter().map(|via| (&via.id, &via.net)),
        );
        let copper = tracks
            .chain(vias)
            .chain(board.zones.iter().map(|zone| (&zone.id, &zone.net)));
        owners.extend(copper.map(|(id, net)| (id.as_str(), ("", net.as_str()))));

        for item in written.violations.iter_mut().flat_map(|found| &mut found.items) {
            item.is_zone = board.zones.iter().any(|zone| zone.id == item.uuid);
        }
        this.add(List::Violations, written.violations, &owners, None, 1.0);
        this.add(List::Unconnected, written.unconnected_items, &owners, None, 1.0);
        this.add(List::Parity, written.schematic_parity, &owners, None, 1.0);
        this.finish(cx, &saved.file)
    }

    async fn of_schematic(cx: &Cx, kicad: &Kicad, file: &Path) -> Result<Arc<Self>> {
        let mut this = Self { stamp: Stamp::of(file), ..Self::default() };
        let schematic = Schematic::read(cx, file).await?;
        this.stamp.add_sheets(&schematic);
        let output = cx.scratch().join(REPORT);
        checking(cx, kicad, &["sch", "erc"]).await?.run(file, &output).await?;
        let written = read_report(&output)?;
        // KiCad 9 writes these positions a hundred times too small.
        let mut items = written
            .sheets
            .iter()
            .flat_map(|sheet| &sheet.violations)
            .flat_map(|found| &found.items);
        let scale = if items.all(|item| item.pos.x.abs().max(item.pos.y.abs()) <= SCALED_DOWN_SHEET)
        {
            100.0
        } else {
            1.0
        };
        for sheet in written.sheets {
            let mut owners: Owners = schematic
                .labels
                .iter()
                .map(|(id, text)| (id.as_str(), ("", text.as_str())))
                .collect();
            let mut symbols = Vec::from_iter(&schematic.symbols);
            // The uses of a sheet share their ids, so this use's come last and win.
            symbols.sort_by_key(|symbol| schematic.sheets[symbol.sheet].way == sheet.uuid_path);
            for symbol in symbols {
                let is_power = symbol.reference.starts_with('#');
                let owner = if is_power {
                    ("", symbol.value.as_str())
                } else {
                    (symbol.reference.as_str(), "")
                };
                owners.extend(symbol.ids.iter().map(|id| (id.as_str(), owner)));
            }
            this.add(List::Violations, sheet.violations, &owners, Some(&sheet.path), scale);
        }
        this.finish(cx, file)
    }

    fn add(
        &mut self,
        list: List,
        violations: Vec<Violation>,
        owners: &Owners,
        sheet: Option<&str>,
        scale: f64,
    ) {
        for Violation { kind, description, severity, excluded, items } in violations {
            if excluded {
                self.excluded += 1;
                continue;
            }
            let owned = items.iter().filter_map(|item| owners.get(item.uuid.as_str()));
            let (mut parts, mut nets): (BTreeSet<_>, BTreeSet<_>) = owned
                .map(|(part, net)| ((*part).to_owned(), (*net).to_owned()))
                .unzip();
            let _ = (parts.remove(""), nets.remove(""));
            let telling = items
                .iter()
                .filter(|item| !item.is_zone || items.iter().all(|item| item.is_zone));
            let places: Vec<Point> = telling
                .map(|item| {
                    [item.pos.x, item.pos.y]
                        .map(|mm| if scale == 1.0 { mm } else { rounded(mm * scale) })
                })
                .collect();
            let [x, y] = [0, 1].map(|axis| places.first().map(|place| place[axis]));
            let items = items.into_iter().map(|item| item.description).collect();
            self.findings.push(Finding {
                n: 0,
                kind,
                severity,
                list,
                text: description,
                x,
                y,
                sheet: sheet.map(str::to_owned),
                parts,
                nets,
                items,
                places,
            });
        }
    }

    pub fn count(&self, list: List) -> usize {
        self.findings.iter().filter(|finding| finding.list == list).count()
    }
}

async fn checking<'a>(cx: &'a Cx, kicad: &'a Kicad, words: &[&'a str]) -> Result<Job<'a>> {
    let mut job = Job::new(cx, kicad, words).await?;
    job.set("format", "json").set("units", "mm").on("severity-all");
    Ok(job)
}

async fn check_board(
    cx: &Cx,
    kicad: &Kicad,
    filled: &Filled,
    with_parity: bool,
) -> Result<Written> {
    let mut job = checking(cx, kicad, &["pcb", "drc"]).await?;
    if with_parity {
        job.on("schematic-parity");
    }
    let output = cx.scratch().join(REPORT);
    filled.run(&mut job, &output).await?;
    read_report(&output)
}

fn read_report(file: &Path) -> Result<Written> {
    serde_json::from_str(&sexpr::read(file)?).map_err(|cause| {
        Error::new(Code::KICAD_CLI_FAILED, format!("KiCad's report could not be read: {cause}."))
    })
}
