//! Switching KiCad's API on, in its settings.

use adom_bridge_sdk::{Cx, Placement, Result};
use serde_json::json;

use crate::api;
use crate::design::files_in;
use crate::installed::Kicad;
use crate::libraries::Holds;

/// KiCad reads this as it starts and writes it as it ends, so it can be changed only while none is running.
pub async fn enable_api(cx: &Cx, kicad: &Kicad) -> Result<bool> {
    const FILE: &str = "kicad_common.json";
    let mut common = kicad.setting(FILE);
    // Its first start offers to bring an older version's settings over, but only if it finds none of its own.
    let is_first_ever = files_in(&kicad.settings.with_file_name(""))
        .iter()
        .all(|version| !version.join(FILE).exists());
    if is_first_ever {
        common = json!({});
    }
    let Some(api) = common
        .as_object_mut()
        .and_then(|all| all.entry("api").or_insert(json!({})).as_object_mut())
    else {
        return Ok(false);
    };
    if kicad.major < api::FIRST_MAJOR
        || api.insert("enable_server".into(), true.into()) == Some(true.into())
    {
        return Ok(false);
    }
    std::fs::write(cx.scratch().join(FILE), format!("{common:#}\n"))?;
    let mut names = vec![FILE];
    for table in [Holds::Symbols.table(), Holds::Footprints.table()] {
        if is_first_ever
            && !kicad.settings.join(table).exists()
            && std::fs::copy(kicad.stock().join("template").join(table), cx.scratch().join(table))
                .is_ok()
        {
            names.push(table);
        }
    }
    let place = |name: &str| Placement {
        from: name.into(),
        to: kicad.settings.join(name),
        is_setting: true,
    };
    cx.write(names.into_iter().map(place).collect()).await.map(|_| true)
}
