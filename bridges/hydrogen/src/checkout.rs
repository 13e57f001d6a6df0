//! The owner's git clone of Hydrogen.

use std::path::PathBuf;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use serde::Deserialize;

use crate::application::PROGRAM;
use crate::settings::Settings;
use crate::tools;

/// The fewest digits of a commit's id that git accepts.
pub const MIN_COMMIT_DIGITS: usize = 4;
const UPSTREAM: &str = "refs/remotes/origin/main";
const MAX_QUOTED_OUTPUT_LENGTH: usize = 600;

/// A clone that exists on the disk.
pub struct Checkout {
    pub root: PathBuf,
}

/// The part of the output of `cargo metadata` that is used.
#[derive(Deserialize)]
struct CargoMetadata {
    target_directory: PathBuf,
}

impl Checkout {
    /// Finds the clone that the owner's settings name.
    pub async fn find(cx: &Cx) -> Result<Self> {
        Self::named_in(&cx.settings().await?)
    }

    /// Finds the clone that these settings name.
    pub fn named_in(settings: &Settings) -> Result<Self> {
        match settings.repository() {
            Some(root) if root.join(".git").exists() => Ok(Self { root }),
            _ => Err(Error::new(Code::NO_HYDROGEN_REPO, "The desktop has no clone of Hydrogen.")
                .hint("The owner names its folder with `hd_repo` in config.json.")),
        }
    }

    /// Returns the folder of Hydrogen's Cargo package.
    pub fn rust_folder(&self) -> PathBuf {
        let tauri_folder = self.root.join("src-tauri");
        if tauri_folder.is_dir() {
            tauri_folder
        } else {
            self.root.clone()
        }
    }

    /// Returns the id of the commit that is checked out.
    pub async fn head(&self) -> Result<String> {
        self.git(&["rev-parse", "HEAD"]).await
    }

    /// Returns the path of the debug build's executable, which may not exist yet.
    pub async fn executable(&self) -> Result<PathBuf> {
        let args = ["metadata", "--no-deps", "--format-version=1"];
        let json = tools::output_of("cargo", &args, &self.rust_folder()).await?;
        let metadata: CargoMetadata = serde_json::from_str(&json).map_err(Error::internal)?;
        let relative_path = format!("debug/{PROGRAM}{}", std::env::consts::EXE_SUFFIX);
        Ok(metadata.target_directory.join(relative_path))
    }

    /// Fast-forwards to `origin/main`, and returns its commit's full id.
    ///
    /// It fails, with nothing changed, if `origin/main` is not at the `expected` commit, or if the
    /// clone has work of the owner's.
    pub async fn advance_to(&self, expected: &str) -> Result<String> {
        // The `+` updates our copy of `origin/main` even if its history has been rewritten.
        let refspec = format!("+main:{UPSTREAM}");
        self.git(&["fetch", "--quiet", "origin", &refspec]).await?;
        let upstream = self.git(&["rev-parse", UPSTREAM]).await?;
        if !is_same_commit(&upstream, expected) {
            return Err(Error::new(Code::SHA_MISMATCH, format!("origin/main is at {upstream}."))
                .hint("If you have just pushed, try again in a few seconds."));
        }

        self.require_no_local_work(&upstream).await?;
        // Without `--no-overwrite-ignore`, git would silently replace the owner's ignored files.
        self.git(&["merge", "--quiet", "--ff-only", "--no-overwrite-ignore", &upstream])
            .await?;
        Ok(upstream)
    }

    async fn require_no_local_work(&self, upstream: &str) -> Result<()> {
        let branch = self.git(&["branch", "--show-current"]).await?;
        let changes = self.git(&["status", "--porcelain", "--untracked-files=no"]).await?;
        let own_commits = self.git(&["log", "--oneline", &format!("{upstream}..HEAD")]).await?;

        if !changes.is_empty() {
            return Err(local_work_error("uncommitted changes", &changes));
        }
        if !own_commits.is_empty() {
            return Err(local_work_error("commits that origin/main lacks", &own_commits));
        }
        if branch != "main" {
            let problem = "something other than main checked out";
            return Err(local_work_error(problem, &format!("{branch:?}")));
        }
        Ok(())
    }

    async fn git(&self, args: &[&str]) -> Result<String> {
        tools::output_of("git", args, &self.root).await
    }
}

fn local_work_error(problem: &str, details: &str) -> Error {
    let details = clipped(details, MAX_QUOTED_OUTPUT_LENGTH);
    Error::new(Code::LOCAL_WORK, format!("The clone has {problem}: {details}"))
        .hint("Nothing was changed. Ask the owner what is to become of it.")
}

/// Compares two commit ids, either of which may be abbreviated.
pub fn is_same_commit(left: &str, right: &str) -> bool {
    let digits = left.len().min(right.len());
    let left = &left.as_bytes()[..digits];
    let right = &right.as_bytes()[..digits];
    digits >= MIN_COMMIT_DIGITS && left.eq_ignore_ascii_case(right)
}
