//! The page that explains every error code.

use adom_protocol::codes::CATALOG;

use super::markdown::Page;

const INTRODUCTION: &str = "\
A call that fails gives one of these codes as `errorCode`. Its `error` says what happened in this
case, and its `_hint` often gives a more exact next step than the one here. A bridge that somebody
else wrote may give codes of its own. If the failure is not that of one call, start with
[When it fails](troubleshooting.md).";

pub fn page() -> Page {
    let mut page = Page::new("docs/errors.md", "Error codes");
    page.block(INTRODUCTION);
    for section in CATALOG {
        let mut rows = Vec::new();
        for entry in section.entries {
            rows.push([format!("`{}`", entry.name), entry.meaning.into(), entry.remedy.into()]);
        }
        page.block(&format!("## {}", section.title));
        page.table(["Code", "What it means", "What to do"], &rows);
    }
    page
}
