//! The areas that the end-to-end tests are divided into, and what each needs installed.

use crate::setup::{Need, packages};

/// The tests of one part of the product, which `cargo xtask test <name>` runs alone.
pub struct Area {
    /// The area's name, which is also that of its folder in `e2e/tests/e2e`.
    pub name: &'static str,
    /// What its tests are about, for the list of areas.
    pub about: &'static str,
    /// What must be installed. `--quick` runs the areas that need nothing.
    pub needs: &'static [Need],
    /// The crates' own integration tests that belong to it, as Cargo's `--test` names them.
    pub test_targets: &'static [&'static str],
}

pub const AREAS: &[Area] = &[Area {
    name: "all",
    about: "TEMPORARY",
    needs: &[
        Need::Packages(packages::TEST),
        Need::Packages(packages::GRAPHICS),
        Need::Kicad,
        Need::PythonTools,
        Need::CrossCompiler,
    ],
    test_targets: &[],
}];

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_areas_are_the_folders_of_the_end_to_end_tests() {
        let mut folders = BTreeSet::new();
        for entry in crate::workspace::root().join("e2e/tests/e2e").read_dir().unwrap() {
            folders.insert(entry.unwrap().file_name().into_string().unwrap());
        }
        folders.retain(|name| name != "main.rs" && name != "support.rs");

        let areas: BTreeSet<_> = AREAS.iter().map(|area| area.name.to_owned()).collect();
        assert_eq!(areas, folders);
    }
}
