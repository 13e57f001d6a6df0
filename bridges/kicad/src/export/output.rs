//! Naming what an export is to write, and collecting what it wrote.

use std::path::Path;

use adom_bridge_sdk::Result;
use walkdir::WalkDir;

use super::options::Options;
use crate::formats::files::{files_in, stem};
use crate::installation::{Flag, Usage};

/// Returns the name of the file that `kicad-cli` is to write. The name is empty if the export
/// fills a folder.
pub fn output_name(usage: &Usage, options: &Options, format: &str, input: &Path) -> String {
    let output_as_folder = Flag { name: "output", value_name: Some("OUTPUT_DIR") };
    let takes_folder = usage.flags().any(|flag| flag == output_as_folder);
    let asks_for_one_file = options.is_on("mode-single");
    let asks_for_several_files = options.is_on("mode-multi") || options.is_on("mode-separate");
    let fills_folder = asks_for_several_files || (takes_folder && !asks_for_one_file);
    if fills_folder {
        return String::new();
    }

    // Some exports have a flag of their own that chooses among several kinds of file.
    let inner_format = options.text("format");
    let extension = match inner_format.as_deref() {
        Some(inner @ ("csv" | "json")) => inner,
        _ => extension_of(format),
    };
    format!("{}.{extension}", stem(input))
}

fn extension_of(format: &str) -> &str {
    match format {
        "3dpdf" => "pdf",
        "bom" => "csv",
        "gencad" => "cad",
        "gerber" => "gbr",
        "ipc2581" | "python-bom" => "xml",
        "ipcd356" => "d356",
        "netlist" => "net",
        "odb" => "zip",
        "vrml" => "wrl",
        same_as_format => same_as_format,
    }
}

/// Moves everything in `folder` to the top of the `scratch` folder, and returns the path of each
/// file from there.
pub fn move_to_top(folder: &Path, scratch: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for written in files_in(folder) {
        let moved = scratch.join(written.file_name().unwrap_or_default());
        std::fs::rename(written, &moved)?;

        let entries = WalkDir::new(moved).into_iter().filter_map(|entry| entry.ok());
        for file in entries.filter(|entry| entry.file_type().is_file()) {
            let Ok(relative) = file.path().strip_prefix(scratch) else { continue };
            if let Some(name) = relative.to_str() {
                names.push(name.replace('\\', "/"));
            }
        }
    }
    Ok(names)
}
