//! The commands that a build is made of.

use std::fmt;

use adom_bridge_sdk::Result;
use tokio::process::Command;

use crate::application::PROGRAM;
use crate::checkout::Checkout;
use crate::tools;

/// One command of a build. It is displayed as its command line.
#[derive(Clone, Copy)]
pub enum Step {
    Pull,
    BuildFrontend,
    CleanRust,
    BuildRust,
}

impl Step {
    /// Fails if the step's tool is not installed.
    pub fn require_tool(self) -> Result<()> {
        tools::find(self.program())?;
        Ok(())
    }

    /// Builds the command that runs this step in a clone.
    pub fn command(self, checkout: &Checkout) -> Result<Command> {
        let folder = match self {
            Self::Pull | Self::BuildFrontend => checkout.root.clone(),
            Self::CleanRust | Self::BuildRust => checkout.rust_folder(),
        };
        tools::command(self.program(), self.args(), &folder)
    }

    fn program(self) -> &'static str {
        match self {
            Self::Pull => "git",
            Self::BuildFrontend => "pnpm",
            Self::CleanRust | Self::BuildRust => "cargo",
        }
    }

    fn args(self) -> &'static [&'static str] {
        match self {
            Self::Pull => &["pull", "--ff-only"],
            Self::CleanRust => &["clean", "-p", PROGRAM],
            Self::BuildFrontend | Self::BuildRust => &["build"],
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.program(), self.args().join(" "))
    }
}
