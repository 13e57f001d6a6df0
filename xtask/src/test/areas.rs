//! The areas that the end-to-end tests are divided into, and what each needs installed.

use crate::setup::Need::{self, CrossCompiler, Kicad, Packages, PythonTools};
use crate::setup::packages::{
    APPLICATIONS, BUBBLEWRAP, BUILD_TOOLS, CHROMIUM, CURL, GIT, GRAPHICS, KEYCHAIN, NAMESPACES,
    OCR_AND_VIDEO, PACKAGING, PYTHON, SERVERS, TOOLKITS, VIRTUAL_DISPLAY, WAYLAND, WINE, X11_TOOLS,
};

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

pub const AREAS: &[Area] = &[
    Area {
        name: "calls",
        about: "prompts, grants, batches, repeats and the config",
        needs: &[],
        test_targets: &["usage", "catalog", "link"],
    },
    Area {
        name: "files",
        about: "reading, writing, moving, syncing and undoing",
        needs: &[],
        test_targets: &[],
    },
    Area {
        name: "shell",
        about: "commands and jobs",
        needs: &[],
        test_targets: &[],
    },
    Area {
        name: "confinement",
        about: "commands that are confined to a folder",
        needs: &[Packages(BUILD_TOOLS), Packages(GIT), Packages(CURL), Packages(PYTHON)],
        test_targets: &[],
    },
    Area {
        name: "disks",
        about: "full disks, crashes and git repositories",
        needs: &[Packages(NAMESPACES), Packages(GIT), Packages(PYTHON)],
        test_targets: &[],
    },
    Area {
        name: "network",
        about: "the link, the relay and tunnels, through proxies and ssh",
        needs: &[
            Packages(SERVERS),
            Packages(CURL),
            Packages(PYTHON),
            Packages(NAMESPACES),
            Packages(VIRTUAL_DISPLAY),
        ],
        test_targets: &[],
    },
    Area {
        name: "programs",
        about: "scripts, terminals, and starting and ending programs",
        needs: &[
            Packages(VIRTUAL_DISPLAY),
            Packages(GRAPHICS),
            Packages(X11_TOOLS),
            Packages(APPLICATIONS),
            Packages(CHROMIUM),
            Packages(PYTHON),
        ],
        test_targets: &[],
    },
    Area {
        name: "mcp",
        about: "the MCP server and the skills",
        needs: &[PythonTools, Packages(PYTHON), Packages(VIRTUAL_DISPLAY), Packages(X11_TOOLS)],
        test_targets: &[],
    },
    Area {
        name: "desktop",
        about: "the screen, input and controls, on X11 and Wayland",
        needs: &[
            Packages(NAMESPACES),
            Packages(VIRTUAL_DISPLAY),
            Packages(GRAPHICS),
            Packages(X11_TOOLS),
            Packages(APPLICATIONS),
            Packages(TOOLKITS),
            Packages(OCR_AND_VIDEO),
            Packages(WAYLAND),
            Packages(CHROMIUM),
            Packages(PYTHON),
        ],
        test_targets: &["chords", "x11", "wayland", "atspi", "linux", "conformance"],
    },
    Area {
        name: "owner",
        about: "the owner's prompt and main window",
        needs: &[
            Packages(&[BUBBLEWRAP]),
            Packages(KEYCHAIN),
            Packages(VIRTUAL_DISPLAY),
            Packages(GRAPHICS),
            Packages(X11_TOOLS),
            Packages(PYTHON),
        ],
        test_targets: &[],
    },
    Area {
        name: "bridges",
        about: "installing, running and updating bridges",
        needs: &[Packages(VIRTUAL_DISPLAY), Packages(PYTHON)],
        test_targets: &["package"],
    },
    Area {
        name: "browser",
        about: "the browser bridge",
        needs: &[
            Packages(KEYCHAIN),
            Packages(VIRTUAL_DISPLAY),
            Packages(X11_TOOLS),
            Packages(CHROMIUM),
            Packages(CURL),
            Packages(PYTHON),
            Packages(NAMESPACES),
            Packages(OCR_AND_VIDEO),
        ],
        test_targets: &[],
    },
    Area {
        name: "kicad",
        about: "the KiCad bridge, on KiCad 9 and 10",
        needs: &[
            Kicad,
            PythonTools,
            Packages(VIRTUAL_DISPLAY),
            Packages(GRAPHICS),
            Packages(PYTHON),
            Packages(OCR_AND_VIDEO),
        ],
        test_targets: &[],
    },
    Area {
        name: "fusion",
        about: "the Fusion bridge, on stand-ins",
        needs: &[
            Packages(KEYCHAIN),
            PythonTools,
            Packages(VIRTUAL_DISPLAY),
            Packages(TOOLKITS),
            Packages(PYTHON),
            Packages(CURL),
            Packages(OCR_AND_VIDEO),
        ],
        test_targets: &[],
    },
    Area {
        name: "hydrogen",
        about: "the Hydrogen bridge, on a stand-in",
        needs: &[
            Packages(VIRTUAL_DISPLAY),
            Packages(X11_TOOLS),
            Packages(CHROMIUM),
            Packages(GIT),
            Packages(PYTHON),
        ],
        test_targets: &[],
    },
    Area {
        name: "install",
        about: "packages, updates, doctor and embedding",
        needs: &[
            Kicad,
            Packages(PACKAGING),
            Packages(PYTHON),
            Packages(CURL),
            Packages(VIRTUAL_DISPLAY),
            Packages(GRAPHICS),
            Packages(X11_TOOLS),
        ],
        test_targets: &[],
    },
    Area {
        name: "wine",
        about: "the Windows build, under Wine",
        needs: &[
            CrossCompiler,
            Packages(WINE),
            Packages(VIRTUAL_DISPLAY),
            Packages(GRAPHICS),
            Packages(X11_TOOLS),
            Packages(PYTHON),
        ],
        test_targets: &[],
    },
];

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
