//! Installing what a task needs and this machine lacks.
//!
//! Everything that is missing is listed before anything is installed, and a person at a terminal
//! is asked first. No install leaves a service running or enabled.

mod browser_peer;
mod kicad10;
mod package_manager;
pub mod packages;
mod plan;
pub mod python;
pub mod rust;
mod services;

use std::io::{IsTerminal, Write};

use anyhow::{Result, ensure};
pub use plan::Need;

/// Installs whatever is missing of `needs`, after listing it and, at a terminal, asking.
pub fn ensure(needs: &[Need]) -> Result<()> {
    let steps = plan::steps_for(needs)?;
    if steps.is_empty() {
        return Ok(());
    }
    println!("This needs the following, which will be installed now:");
    for step in &steps {
        println!("  - {step}");
    }
    println!("No service is started or enabled. `cargo xtask test --quick` installs nothing.");

    if std::io::stdin().is_terminal() {
        let agreed = ask("Go ahead?")?;
        ensure!(agreed, "nothing was installed");
    }
    for step in &steps {
        step.perform()?;
    }
    Ok(())
}

/// Asks a question at the terminal. Anything but a yes is a no.
fn ask(question: &str) -> Result<bool> {
    print!("{question} [y/N] ");
    std::io::stdout().flush()?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
