//! Working out what has to be installed, without installing anything.

use std::fmt;

use anyhow::Result;

use super::package_manager::PackageInstall;
use super::packages::{self, Package};
use super::rust::{self, CrossToolchain};
use super::{browser_peer, kicad10, python};

/// Something that a task needs of this machine.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// These packages of the system.
    Packages(&'static [Package]),
    /// rustfmt and clippy.
    RustLinters,
    /// The C compilers and Rust's standard libraries for macOS and Windows.
    CrossCompiler,
    /// The Python linters, and the Python libraries that tests compare us against.
    PythonTools,
    /// KiCad 9 as a package of the system, and KiCad 10 beside it.
    Kicad,
    /// agent-browser, which the benchmarks compare us against.
    BrowserPeer,
}

impl Need {
    /// Returns the system's packages that this needs, apart from KiCad itself.
    fn packages(self) -> &'static [Package] {
        match self {
            Self::Packages(packages) => packages,
            Self::CrossCompiler => packages::CROSS,
            Self::PythonTools => packages::PYTHON_VENV,
            Self::Kicad if !kicad10::is_unpacked() => packages::UNPACKING_DEBIAN,
            Self::Kicad | Self::RustLinters | Self::BrowserPeer => &[],
        }
    }
}

/// One installation that has to be made.
pub enum Step {
    Packages(PackageInstall),
    RustComponents(Vec<&'static str>),
    CrossToolchain,
    PythonTools,
    Kicad10,
    BrowserPeer,
}

impl Step {
    pub fn perform(&self) -> Result<()> {
        match self {
            Self::Packages(install) => install.perform(),
            Self::RustComponents(components) => rust::install_components(components),
            Self::CrossToolchain => CrossToolchain::install(),
            Self::PythonTools => python::install(),
            Self::Kicad10 => kicad10::unpack(),
            Self::BrowserPeer => browser_peer::install(),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let description = match self {
            Self::Packages(install) => install.description(),
            Self::RustComponents(components) => format!("With rustup: {}", components.join(" ")),
            Self::CrossToolchain => CrossToolchain::description(),
            Self::PythonTools => python::description(),
            Self::Kicad10 => kicad10::description(),
            Self::BrowserPeer => browser_peer::description(),
        };
        f.write_str(&description)
    }
}

/// Lists the installations that are still required to meet `needs`. The system's packages come
/// first, because the other steps use them.
pub fn steps_for(needs: &[Need]) -> Result<Vec<Step>> {
    let mut steps = Vec::new();

    let wanted: Vec<Package> = needs.iter().flat_map(|need| need.packages()).copied().collect();
    if let Some(install) = PackageInstall::of_missing(&wanted)? {
        steps.push(Step::Packages(install));
    }
    if needs.contains(&Need::Kicad) {
        // KiCad's packages get a separate step, because only they may come from Debian's backports.
        if let Some(install) = PackageInstall::of_missing(packages::KICAD)? {
            steps.push(Step::Packages(install.preferring_backports()));
        }
        if !kicad10::is_unpacked() {
            steps.push(Step::Kicad10);
        }
    }
    if needs.contains(&Need::RustLinters) {
        let components = rust::missing_linters();
        if !components.is_empty() {
            steps.push(Step::RustComponents(components));
        }
    }
    if needs.contains(&Need::CrossCompiler) && CrossToolchain::installed().is_err() {
        steps.push(Step::CrossToolchain);
    }
    if needs.contains(&Need::PythonTools) && !python::is_installed() {
        steps.push(Step::PythonTools);
    }
    if needs.contains(&Need::BrowserPeer) && !browser_peer::is_installed() {
        steps.push(Step::BrowserPeer);
    }
    Ok(steps)
}
