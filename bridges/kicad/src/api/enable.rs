//! Switching the API on in KiCad's settings, where it is off by default.

use adom_bridge_sdk::{Cx, Fields, Placement, Result};
use adom_log::LogError;
use serde_json::Value;

use crate::formats::LibraryKind;
use crate::formats::files::{files_in, folder_of};
use crate::installation::{COMMON_SETTINGS, Kicad};

/// The first major version of KiCad that has the API.
pub const FIRST_VERSION_WITH_API: u32 = 9;

/// Switches the API on, and returns whether that changed anything.
///
/// KiCad reads its settings as it starts and writes them as it ends, so call this only while no
/// KiCad is running.
pub async fn enable_in_settings(cx: &Cx, kicad: &Kicad) -> Result<bool> {
    if kicad.major() < FIRST_VERSION_WITH_API {
        return Ok(false);
    }

    // On its first start, a new version offers to import an older one's settings, but only if it
    // finds no settings of its own. So a settings file is created only when there is nothing to
    // import.
    let is_first_start_ever = !any_version_has_settings(kicad);
    let settings = if is_first_start_ever {
        Some(Value::Object(Fields::new()))
    } else {
        kicad.read_settings(COMMON_SETTINGS)
    };
    // If only another version has settings, there are none to change, and the API stays off.
    let Some(settings) = settings else { return Ok(false) };
    let Some(settings) = with_api_enabled(settings) else { return Ok(false) };

    // The files are prepared in the scratch folder, and the daemon then puts them in place.
    std::fs::write(cx.scratch().join(COMMON_SETTINGS), format!("{settings:#}\n"))?;
    let mut names = vec![COMMON_SETTINGS];
    if is_first_start_ever {
        names.extend(stage_default_tables(cx, kicad));
    }
    let placements = names.into_iter().map(|name| Placement {
        from: name.into(),
        to: kicad.settings_folder.join(name),
        is_setting: true,
    });
    cx.write(placements.collect()).await?;
    tracing::info!("switched KiCad's API on in its settings");
    Ok(true)
}

fn any_version_has_settings(kicad: &Kicad) -> bool {
    let version_folders = files_in(&folder_of(&kicad.settings_folder));
    version_folders
        .iter()
        .any(|folder| folder.join(COMMON_SETTINGS).exists())
}

/// Returns the settings with the API on, or `None` if it is on already or they are malformed.
fn with_api_enabled(mut settings: Value) -> Option<Value> {
    let api = settings.as_object_mut()?.entry("api").or_insert(Fields::new().into());
    let old_value = api.as_object_mut()?.insert("enable_server".into(), Value::Bool(true));
    if old_value == Some(Value::Bool(true)) {
        return None;
    }
    Some(settings)
}

/// Copies KiCad's default library tables to the scratch folder, and returns their names. These
/// files list the libraries, and KiCad's first start would have set them up.
fn stage_default_tables(cx: &Cx, kicad: &Kicad) -> Vec<&'static str> {
    let mut staged = Vec::new();
    for table in LibraryKind::ALL.map(LibraryKind::table_file) {
        if kicad.settings_folder.join(table).exists() {
            continue;
        }
        let template = kicad.stock_folder().join("template").join(table);
        let copied = std::fs::copy(template, cx.scratch().join(table));
        let copied = copied.or_debug("KiCad has no default library table");
        if copied.is_some() {
            staged.push(table);
        }
    }
    staged
}
