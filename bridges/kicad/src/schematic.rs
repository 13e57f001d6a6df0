//! A schematic and the sheets under it. A sheet that is used twice counts twice, with its own references each time.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use adom_assembly::{Point, natural_order};
use adom_bridge_sdk::{Code, Cx, Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::Job;
use crate::design::{Root, project_of};
use crate::installed::Kicad;
use crate::sexpr::{self, INVALID, Node};

const MAX_SHEETS: usize = 2000;

#[derive(Default)]
pub struct Schematic {
    pub title: String,
    pub sheets: Vec<Sheet>,
    /// One for each unit that is drawn, in order of reference.
    pub symbols: Vec<Symbol>,
    /// The text of each label, by its id.
    pub labels: HashMap<String, String>,
    /// The first sheet whose file is named by way of a variable.
    sheet_with_variable: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Sheet {
    /// Like /power/.
    pub sheet: String,
    pub page: String,
    pub file: PathBuf,
    /// The ids of the sheets that lead to it.
    #[serde(skip)]
    pub way: String,
    #[serde(skip)]
    is_unfitted: bool,
}

pub struct Symbol {
    pub reference: String,
    pub value: String,
    pub footprint: String,
    pub symbol: String,
    /// Which of the part's units it draws, from 1.
    pub unit: String,
    pub fields: BTreeMap<String, String>,
    pub is_unfitted: bool,
    pub at: Point,
    /// An index into the sheets.
    pub sheet: usize,
    /// Its own and its pins'.
    pub ids: Vec<String>,
}

impl Sheet {
    pub fn is_top(&self) -> bool {
        self.way.matches('/').count() <= 1
    }
}

impl Symbol {
    /// The uses of a sheet share it.
    pub fn id(&self) -> &str {
        self.ids.first().map_or("", String::as_str)
    }
}

/// KiCad's own netlist of a schematic, as text.
pub async fn netlist(cx: &Cx, kicad: &Kicad, root: &Path) -> Result<String> {
    let output = cx.scratch().join("netlist");
    Job::new(cx, kicad, &["sch", "export", "netlist"])
        .await?
        .run(root, &output)
        .await?;
    sexpr::read(&output)
}

/// What `(instances (project (path …)))` says for one use of a sheet.
fn instance<'a>(item: Node<'a>, way: &str) -> Node<'a> {
    let mut uses = item
        .get("instances")
        .each("project")
        .flat_map(|project| project.each("path"));
    uses.find(|used| used.word(0) == way).unwrap_or_default()
}

fn either(first: std::borrow::Cow<'_, str>, second: std::borrow::Cow<'_, str>) -> String {
    if first.is_empty() { second } else { first }.into_owned()
}

impl Schematic {
    /// Each sheet's file is cleared with the daemon, since a sheet may name any path.
    pub async fn read(cx: &Cx, root: &Path) -> Result<Self> {
        Self::read_through(cx, root, |file| async move { cx.need_to_read(&file).await }).await
    }

    /// Only the paths of its sheets, which tell nothing that needs leave. Empty if it cannot be read.
    pub async fn files(cx: &Cx, root: &Path) -> Vec<PathBuf> {
        let schematic = Self::read_through(cx, root, |file| async { Ok(file) }).await;
        schematic
            .unwrap_or_default()
            .sheets
            .into_iter()
            .map(|sheet| sheet.file)
            .collect()
    }

    /// Refuses a schematic of which kicad-cli would load only a part. It passes in silence over a sheet whose file is
    /// named by way of a variable.
    pub async fn require_loadable(cx: &Cx, root: &Path) -> Result<()> {
        // One that cannot be read at all is left for kicad-cli to complain of.
        let Ok(schematic) = Self::read_through(cx, root, |file| async { Ok(file) }).await else {
            return Ok(());
        };
        let Some(sheet) = schematic.sheet_with_variable else { return Ok(()) };
        let message = format!(
            "kicad-cli would leave out the sheet {sheet}, whose file name uses a variable."
        );
        Err(Error::new(crate::cli::UNSUPPORTED, message)
            .hint("Give that sheet's Sheetfile as a relative path."))
    }

    async fn read_through<F>(cx: &Cx, root: &Path, clear: impl Fn(PathBuf) -> F) -> Result<Self>
    where
        F: Future<Output = Result<PathBuf>>,
    {
        let first = Sheet {
            sheet: "/".into(),
            page: "1".into(),
            file: root.into(),
            way: String::new(),
            is_unfitted: false,
        };
        let (mut this, mut next) = (Self { sheets: vec![first], ..Self::default() }, 0);
        for Root { name, filename } in project_of(root)
            .schematic
            .top_level_sheets
            .into_iter()
            .take(MAX_SHEETS)
        {
            let other = Sheet {
                sheet: format!("/{name}/"),
                page: String::new(),
                file: root.with_file_name("").join(filename),
                ..this.sheets[0].clone()
            };
            this.sheets.extend(Some(other).filter(|other| other.file != root));
        }
        let mut cleared = HashMap::from([(root.to_owned(), root.to_owned())]);
        while let Some(named) = this.sheets.get(next).map(|sheet| sheet.file.clone()) {
            if !cleared.contains_key(&named) {
                cleared.insert(named.clone(), clear(named.clone()).await?);
            }
            this.sheets[next].file = cleared[&named].clone();
            this = cx.blocking(move |_| this.read_sheet(next).map(|()| this)).await?;
            next += 1;
        }
        this.symbols.sort_by(|a, b| natural_order(&a.reference, &b.reference));
        Ok(this)
    }

    fn read_sheet(&mut self, index: usize) -> Result<()> {
        let text = sexpr::read(&self.sheets[index].file)?;
        let root = sexpr::parse(&text, &["kicad_sch"], &self.sheets[index].file)?;
        if self.sheets[index].way.is_empty() {
            self.sheets[index].way = format!("/{}", root.uuid());
        }
        if index == 0 {
            self.title = root.get("title_block").value("title").into();
        }
        let sheet = self.sheets[index].clone();
        for item in root.items() {
            match item.head() {
                "symbol" => self.read_symbol(item, index, &sheet),
                "sheet" => self.add_sheet(item, &sheet)?,
                "label" | "global_label" | "hierarchical_label" => {
                    drop(self.labels.insert(item.uuid().into(), item.word(0).into()))
                }
                "symbol_instances" if item.find("path").is_some() => {
                    return Err(Error::new(
                        INVALID,
                        format!("{} was saved by KiCad 6.", sheet.file.display()),
                    )
                    .hint("Ask the owner to open and save it, which converts it."));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read_symbol(&mut self, symbol: Node, index: usize, sheet: &Sheet) {
        let mut fields: BTreeMap<String, String> = symbol
            .properties()
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        let [reference, value, footprint] =
            ["Reference", "Value", "Footprint"].map(|name| fields.remove(name).unwrap_or_default());
        fields.retain(|_, value| !["", "~"].contains(&value.as_str()));
        self.symbols.push(Symbol {
            reference: either(instance(symbol, &sheet.way).value("reference"), reference.into()),
            value,
            footprint,
            symbol: symbol.value("lib_id").into(),
            unit: either(instance(symbol, &sheet.way).value("unit"), symbol.value("unit")),
            fields,
            is_unfitted: sheet.is_unfitted || symbol.has("dnp"),
            at: symbol.get("at").point().unwrap_or_default(),
            sheet: index,
            ids: [symbol]
                .into_iter()
                .chain(symbol.each("pin"))
                .map(|item| item.uuid().into())
                .collect(),
        });
    }

    fn add_sheet(&mut self, item: Node, parent: &Sheet) -> Result<()> {
        if self.sheets.len() >= MAX_SHEETS || parent.way.matches('/').count() > 50 {
            let message = format!(
                "The schematic has more than {MAX_SHEETS} sheets, or a sheet that holds itself."
            );
            return Err(Error::new(Code::TOO_LARGE, message));
        }
        let property = |names: [&str; 2]| either(item.property(names[0]), item.property(names[1]));
        let (folder, project) =
            (parent.file.with_file_name(""), self.sheets[0].file.with_file_name(""));
        let written = property(["Sheetfile", "Sheet file"]);
        let name = format!("{}{}/", parent.sheet, property(["Sheetname", "Sheet name"]));
        if written.contains("${") {
            self.sheet_with_variable.get_or_insert_with(|| name.clone());
        }
        let file = written
            .replace('\\', "/")
            .replace("${KIPRJMOD}", &project.to_string_lossy());
        self.sheets.push(Sheet {
            sheet: name,
            page: instance(item, &parent.way).value("page").into(),
            file: folder.join(file),
            way: format!("{}/{}", parent.way, item.uuid()),
            is_unfitted: parent.is_unfitted || item.has("dnp"),
        });
        Ok(())
    }

    pub fn root(&self) -> &Path {
        self.sheets.first().map_or(Path::new(""), |sheet| &sheet.file)
    }

    /// The sheet that the file `parent` places under this id.
    pub fn child_of(&self, parent: &Path, id: &str) -> Option<&Sheet> {
        let parent = self.sheets.iter().find(|sheet| sheet.file == parent)?;
        let way = format!("{}/{id}", parent.way);
        self.sheets.iter().find(|sheet| sheet.way == way)
    }

    /// Each part once, and no power symbols.
    pub fn parts(&self) -> impl Iterator<Item = &Symbol> {
        let units = self
            .symbols
            .chunk_by(|a, b| a.reference == b.reference && !a.reference.ends_with('?'));
        units
            .filter_map(<[Symbol]>::first)
            .filter(|symbol| !symbol.reference.starts_with('#'))
    }

    /// By its path, its name or its page number.
    pub fn sheet(&self, given: &str) -> Result<usize> {
        let wanted = given.trim_matches('/').to_lowercase();
        let whole = |sheet: &Sheet| {
            sheet.sheet.trim_matches('/').to_lowercase() == wanted || sheet.page == wanted
        };
        let last = |sheet: &Sheet| sheet.sheet.to_lowercase().ends_with(&format!("/{wanted}/"));
        self.sheets
            .iter()
            .position(whole)
            .or_else(|| self.sheets.iter().position(last))
            .ok_or_else(|| {
                Error::new(Code::NOT_FOUND, format!("There is no sheet {given:?}.")).with(
                    "sheets",
                    Vec::from_iter(self.sheets.iter().take(50).map(|sheet| &sheet.sheet)),
                )
            })
    }
}
