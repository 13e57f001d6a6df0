//! The descriptions of a desktop's verbs, which are compiled into this program.

use adom_log::LogError;
use adom_protocol::VerbSpec;

/// A JSON array with one verb on each line. `cargo xtask generate` writes it.
const CATALOG_JSON: &str = include_str!("../../catalog.json");

/// Parses the description of every desktop verb, which takes milliseconds.
pub fn all_desktop_verbs() -> Vec<VerbSpec> {
    let parsed = serde_json::from_str(CATALOG_JSON);
    parsed
        .or_warn("cannot parse the catalog of verbs")
        .unwrap_or_default()
}

/// Returns the description of the desktop verb with this name or alias.
///
/// Only the lines that mention the name are parsed, so this is quick enough for any call.
pub fn desktop_verb(name: &str) -> Option<VerbSpec> {
    let quoted_name = format!("\"{name}\"");
    CATALOG_JSON
        .lines()
        .filter(|line| line.contains(&quoted_name))
        .filter_map(parse_line)
        .find(|spec| spec.answers_to(name))
}

fn parse_line(line: &str) -> Option<VerbSpec> {
    let json = line.trim_end_matches(',');
    serde_json::from_str(json).or_warn("cannot parse a verb of the catalog")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_verb_is_found_on_its_own_line_by_name_and_by_alias() {
        let specs = all_desktop_verbs();
        assert!(specs.len() > 100);

        for spec in &specs {
            assert_eq!(desktop_verb(&spec.name).as_ref(), Some(spec));
            for alias in &spec.aliases {
                assert_eq!(desktop_verb(alias).as_ref(), Some(spec));
            }
        }
    }

    #[test]
    fn the_name_of_an_argument_is_not_a_verb() {
        assert_eq!(desktop_verb("saveTo"), None);
    }
}
