//! Reading the symbols, labels and child sheets in the file of one sheet.
//!
//! One file may serve as a sheet several times. What differs between those uses, such as a symbol's
//! reference, is stored as the item's *instances*.

use std::borrow::Cow;
use std::collections::BTreeMap;

use adom_bridge_sdk::{Code, Error, Result};

use super::model::{Schematic, Sheet, Symbol};
use crate::formats::files::{folder_of, read_text};
use crate::formats::sexpr::{self, Node};

/// The names that KiCad's versions give to the property that holds a sheet's file.
pub const SHEET_FILE_PROPERTIES: [&str; 2] = ["Sheetfile", "Sheet file"];
const SHEET_NAME_PROPERTIES: [&str; 2] = ["Sheetname", "Sheet name"];
pub const MAX_SHEETS: usize = 2000;
const MAX_SHEET_DEPTH: usize = 50;

impl Schematic {
    /// Reads the file of the sheet at `index`. Its child sheets are appended, but not yet read.
    pub(super) fn parse_sheet(&mut self, index: usize) -> Result<()> {
        let file = &self.sheets[index].file;
        let text = read_text(file)?;
        let root = sexpr::parse(&text, &["kicad_sch"], file)?;

        // A top sheet has no parent to give it an id, so the id that is in its file is used.
        if self.sheets[index].id_path.is_empty() {
            self.sheets[index].id_path = format!("/{}", root.uuid());
        }
        let is_root = index == 0;
        if is_root {
            self.title = root.child("title_block").text_of("title").into();
        }

        let sheet = self.sheets[index].clone();
        for item in root.items() {
            match item.head() {
                "symbol" => self.symbols.push(parse_symbol(item, &sheet, index)),
                "sheet" => self.add_child_sheet(item, &sheet)?,
                "label" | "global_label" | "hierarchical_label" => {
                    self.labels.insert(item.uuid().into(), item.text_at(0).into());
                }
                // KiCad 6 kept all references in this one list, which is not read here.
                "symbol_instances" if item.find("path").is_some() => {
                    let message = format!("{} was saved by KiCad 6.", sheet.file.display());
                    return Err(Error::new(Code::INVALID_FILE, message)
                        .hint("Ask the owner to open and save it, which converts it."));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_child_sheet(&mut self, child: Node, parent: &Sheet) -> Result<()> {
        if self.sheets.len() >= MAX_SHEETS || parent.depth() > MAX_SHEET_DEPTH {
            let message = format!(
                "The schematic has more than {MAX_SHEETS} sheets, or a sheet that holds itself."
            );
            return Err(Error::new(Code::TOO_LARGE, message));
        }

        let name = first_non_empty(SHEET_NAME_PROPERTIES.map(|key| child.property(key)));
        let path = format!("{}{name}/", parent.path);
        let file = first_non_empty(SHEET_FILE_PROPERTIES.map(|key| child.property(key)));
        if file.contains("${") && self.sheet_with_variable.is_none() {
            self.sheet_with_variable = Some(path.clone());
        }

        // `${KIPRJMOD}` is KiCad's variable for the project's folder.
        let project_folder = folder_of(self.root_file());
        let file = file
            .replace('\\', "/")
            .replace("${KIPRJMOD}", &project_folder.to_string_lossy());
        self.sheets.push(Sheet {
            path,
            page: instance_in(child, parent).text_of("page").into(),
            file: folder_of(&parent.file).join(file),
            id_path: format!("{}/{}", parent.id_path, child.uuid()),
            is_dnp: parent.is_dnp || child.has_flag("dnp"),
        });
        Ok(())
    }
}

fn parse_symbol(symbol: Node, sheet: &Sheet, sheet_index: usize) -> Symbol {
    let mut fields: BTreeMap<String, String> = symbol
        .properties()
        .map(|(name, value)| (name.into(), value.into()))
        .collect();
    let default_reference = fields.remove("Reference").unwrap_or_default();
    let value = fields.remove("Value").unwrap_or_default();
    let footprint = fields.remove("Footprint").unwrap_or_default();
    // Up to KiCad 9, a lone tilde stands for an empty text.
    fields.retain(|_, text| !text.is_empty() && text != "~");

    let instance = instance_in(symbol, sheet);
    Symbol {
        reference: first_non_empty([instance.text_of("reference"), default_reference.into()]),
        value,
        footprint,
        library_id: symbol.text_of("lib_id").into(),
        unit: first_non_empty([instance.text_of("unit"), symbol.text_of("unit")]),
        fields,
        is_dnp: sheet.is_dnp || symbol.has_flag("dnp"),
        position: symbol.point_of("at"),
        sheet_index,
        id: symbol.uuid().into(),
        pin_ids: symbol.find_all("pin").map(|pin| pin.uuid().into()).collect(),
    }
}

/// Returns the data that a symbol or a child sheet has for one use of the sheet that it is on.
/// It is stored as `(instances (project (path ID_PATH …)))`.
fn instance_in<'a>(item: Node<'a>, sheet: &Sheet) -> Node<'a> {
    let projects = item.child("instances").find_all("project");
    let mut instances = projects.flat_map(|project| project.find_all("path"));
    instances
        .find(|instance| instance.text_at(0) == sheet.id_path)
        .unwrap_or_default()
}

fn first_non_empty(texts: [Cow<'_, str>; 2]) -> String {
    texts
        .into_iter()
        .find(|text| !text.is_empty())
        .unwrap_or_default()
        .into_owned()
}
