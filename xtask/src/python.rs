//! Checking the project's Python, with tools in an environment of their own.
//! The end-to-end tests take their peers from there too.

use std::process::Command;

use anyhow::Result;

use crate::{root, run, target_folder};

const TOOLS: [&str; 5] =
    ["ruff==0.17.8", "mypy==2.5.0", "mcp==2.4.1", "gerbonara==1.5.0", "pyyaml==6.0.5"];
/// Everything but tests, which need no annotations.
const SOURCE: [&str; 4] =
    ["bridges/fusion/addin", "bridges/hello-python", "bridges/kicad/src/zones", "e2e/peers"];

pub fn check() -> Result<()> {
    let home = target_folder().join("python");
    let tool = |name: &str| {
        let mut command = Command::new(home.join("bin").join(name));
        command.current_dir(root());
        command
    };
    let installed = home.join(TOOLS.join(" "));
    if !installed.exists() {
        println!("Installing with pip, in {}: {}", home.display(), TOOLS.join(" "));
        run(Command::new("/usr/bin/python3")
            .args(["-m", "venv", "--clear"])
            .arg(&home))?;
        run(tool("pip").args(["install", "--quiet"]).args(TOOLS))?;
        std::fs::write(installed, "")?;
    }
    run(tool("ruff").arg("check"))?;
    run(tool("ruff").args(["format", "--check"]))?;
    run(tool("mypy")
        .args(["--strict", "--cache-dir"])
        .arg(home.join("cache"))
        .args(SOURCE))
}
