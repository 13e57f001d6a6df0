//! Having KiCad itself load a library in the scratch folder, before it is installed.

use std::ffi::OsString;

use adom_bridge_sdk::{Cx, Result};

use crate::formats::files::read_text;
use crate::installation::{Job, Kicad};

/// One file of a footprint library.
pub struct FootprintFile {
    pub name: OsString,
    pub content: Vec<u8>,
}

/// Has KiCad load a symbol library, and returns it as KiCad writes it in its current format.
///
/// `extension` tells KiCad which format the `library` is in.
pub async fn upgrade_symbols(
    cx: &Cx,
    kicad: &Kicad,
    library: &str,
    extension: &str,
) -> Result<String> {
    let folder = tempfile::tempdir_in(cx.scratch())?;
    let input = folder.path().join("given").with_extension(extension);
    let output = folder.path().join("new.kicad_sym");
    std::fs::write(&input, library)?;

    let mut job = Job::new(cx, kicad, &["sym", "upgrade"]).await?;
    // This makes KiCad write the library even if it is in the current format already.
    job.enable("force");
    job.run(&input, &output).await?;
    read_text(&output)
}

/// Has KiCad load `footprints` as one library. If that fails, returns a footprint that is to blame.
pub async fn find_unloadable_footprint<'a>(
    cx: &Cx,
    kicad: &Kicad,
    footprints: &'a [FootprintFile],
) -> Result<Option<&'a FootprintFile>> {
    let all_load = can_load(cx, kicad, footprints).await?;
    if all_load {
        return Ok(None);
    }

    // KiCad does not say which one it is, so the suspects are halved until one is left.
    let mut suspects = footprints;
    while suspects.len() > 1 {
        let (first_half, second_half) = suspects.split_at(suspects.len() / 2);
        let first_half_loads = can_load(cx, kicad, first_half).await?;
        suspects = if first_half_loads { second_half } else { first_half };
    }
    Ok(suspects.first())
}

async fn can_load(cx: &Cx, kicad: &Kicad, footprints: &[FootprintFile]) -> Result<bool> {
    let folder = tempfile::tempdir_in(cx.scratch())?;
    let library = folder.path().join("given.pretty");
    std::fs::create_dir(&library)?;
    for footprint in footprints {
        std::fs::write(library.join(&footprint.name), &footprint.content)?;
    }

    // The upgrade is run only because it makes KiCad load every footprint. Its output is not used.
    let job = Job::new(cx, kicad, &["fp", "upgrade"]).await?;
    let upgraded = job.run(&library, &folder.path().join("new.pretty")).await;
    Ok(upgraded.is_ok())
}
