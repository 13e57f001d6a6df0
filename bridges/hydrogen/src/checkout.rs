//! The owner's clone of Hydrogen.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use serde::Deserialize;
use tokio::process::Command;

use crate::{PROGRAM, Settings, from_home};

const UPSTREAM: &str = "refs/remotes/origin/main";

pub struct Checkout {
    pub root: PathBuf,
}

/// Either may be cut short.
pub fn is_same_commit(one: &str, other: &str) -> bool {
    let shared = one.len().min(other.len());
    shared >= 4 && one.as_bytes()[..shared].eq_ignore_ascii_case(&other.as_bytes()[..shared])
}

/// A tool of the owner's that asks nothing and prints plainly.
pub fn tool(program: &str, args: &[&str], folder: &Path) -> Result<Command> {
    // On Windows pnpm is a .cmd, which only a search finds.
    let found = which::which(program).map_err(|_| {
        Error::new(Code::TOOL_NOT_FOUND, format!("{program} is not on the desktop's PATH."))
    })?;
    let mut command = Command::new(found);
    command.args(args).current_dir(folder).stdin(Stdio::null());
    command.envs([("GIT_TERMINAL_PROMPT", "0"), ("CARGO_TERM_COLOR", "never"), ("NO_COLOR", "1")]);
    Ok(command)
}

async fn printed(program: &str, args: &[&str], folder: &Path) -> Result<String> {
    let output = tool(program, args, folder)?.kill_on_drop(true).output().await?;
    let [out, err] = [output.stdout, output.stderr]
        .map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned());
    let failed = format!("`{program} {}` failed: {}", args.join(" "), clipped(&err, 1500));
    if output.status.success() {
        Ok(out)
    } else {
        Err(Error::new(Code::TOOL_FAILED, failed))
    }
}

impl Checkout {
    pub async fn find(cx: &Cx) -> Result<Self> {
        let root = cx.settings::<Settings>().await?.hd_repo.map(|repo| from_home(&repo));
        root.filter(|root| root.join(".git").exists())
            .map(|root| Self { root })
            .ok_or_else(|| {
                Error::new(Code::NO_HYDROGEN_REPO, "The desktop has no clone of Hydrogen.")
                    .hint("The owner names its folder with `hd_repo` in config.json.")
            })
    }

    pub fn rust_folder(&self) -> PathBuf {
        Some(self.root.join("src-tauri"))
            .filter(|folder| folder.is_dir())
            .unwrap_or(self.root.clone())
    }

    async fn git(&self, args: &[&str]) -> Result<String> {
        printed("git", args, &self.root).await
    }

    pub async fn head(&self) -> Result<String> {
        self.git(&["rev-parse", "HEAD"]).await
    }

    /// Of the debug build, which may not exist yet.
    pub async fn executable(&self) -> Result<PathBuf> {
        #[derive(Deserialize)]
        struct Metadata {
            target_directory: PathBuf,
        }
        let json =
            printed("cargo", &["metadata", "--no-deps", "--format-version=1"], &self.rust_folder())
                .await?;
        let metadata: Metadata = serde_json::from_str(&json).map_err(Error::internal)?;
        Ok(metadata
            .target_directory
            .join(format!("debug/{PROGRAM}{}", std::env::consts::EXE_SUFFIX)))
    }

    /// Moves forward to `origin/main` if that is the `expected` commit and no work is in the way. Gives its full id.
    pub async fn advance_to(&self, expected: &str) -> Result<String> {
        self.git(&["fetch", "--quiet", "origin", &format!("+main:{UPSTREAM}")])
            .await?;
        let upstream = self.git(&["rev-parse", UPSTREAM]).await?;
        if !is_same_commit(&upstream, expected) {
            return Err(Error::new(Code::SHA_MISMATCH, format!("origin/main is at {upstream}."))
                .hint("If you have just pushed, try again in a few seconds."));
        }
        let branch = self.git(&["branch", "--show-current"]).await?;
        let obstacles = [
            (
                "uncommitted changes",
                self.git(&["status", "--porcelain", "--untracked-files=no"]).await?,
            ),
            (
                "commits that origin/main lacks",
                self.git(&["log", "--oneline", &format!("{upstream}..HEAD")]).await?,
            ),
            (
                "something other than main checked out",
                if branch == "main" {
                    String::new()
                } else {
                    format!("{branch:?}")
                },
            ),
        ];
        if let Some((what, which)) = obstacles.iter().find(|(_, which)| !which.is_empty()) {
            return Err(Error::new(
                Code::LOCAL_WORK,
                format!("The clone has {what}: {}", clipped(which, 600)),
            )
            .hint("Nothing was changed. Ask the owner what is to become of it."));
        }
        self.git(&["merge", "--quiet", "--ff-only", "--no-overwrite-ignore", &upstream])
            .await
            .map(|_| upstream)
    }
}
