//! Writing and removing skills.
//!
//! A record beside each skill says what was written, and for which desktops. A skill that does not
//! match its record is someone else's, and is never touched.
//!
//! A skill is a `SKILL.md` that teaches an agent to use this CLI, or the verbs of one bridge.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use adom_log::LogError;
use adom_os::store;
use adom_protocol::Result;
use adom_protocol::bridge::Skill;
use adom_protocol::text::{clipped, visible};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use super::file::{read_if_exists, write_if_changed};
use super::report::{FileReport, Outcome};
use super::skill_text::{MAX_BRIDGE_NAME_BYTES, NAME_PREFIX, sanitize};
use crate::folders;

const CORE_SKILL_NAME: &str = "adom-desktop";
const CORE_SKILL_TEXT: &str = include_str!("../../../../skills/adom-desktop/SKILL.md");

/// Writes the skill that teaches an agent this CLI.
pub fn install_core_skill(skills_folder: &Path) -> FileReport {
    let installed = SkillFolder::new(skills_folder, CORE_SKILL_NAME);
    let from_no_desktop = None;
    let outcome = installed.write(CORE_SKILL_TEXT, from_no_desktop);
    FileReport::new("skill", &installed.skill_file, outcome)
}

/// Writes the skills that a desktop offers, and removes those that it has stopped offering.
pub fn sync_bridge_skills(
    skills_folder: &Path,
    desktop: &str,
    offered: &[Skill],
) -> Vec<FileReport> {
    let released = release_skills_not_offered(skills_folder, desktop, offered);

    let mut reports = Vec::new();
    for skill in offered {
        reports.push(write_bridge_skill(skills_folder, desktop, skill));
    }
    reports.extend(released);
    reports
}

fn write_bridge_skill(skills_folder: &Path, desktop: &str, skill: &Skill) -> FileReport {
    let what = describe_skill_of(&skill.bridge);
    let safe_skill = match sanitize(skill) {
        Ok(safe_skill) => safe_skill,
        Err(error) => return FileReport::new(what, skills_folder, Err(error)),
    };
    let installed = SkillFolder::new(skills_folder, &safe_skill.name);
    let outcome = installed.write(&safe_skill.text, Some(desktop));
    FileReport::new(what, &installed.skill_file, outcome)
}

/// Finds the installed skills that are not in `offered`, and takes `desktop` off their records. A
/// skill whose record then names no desktop is removed.
fn release_skills_not_offered(
    skills_folder: &Path,
    desktop: &str,
    offered: &[Skill],
) -> Vec<FileReport> {
    let mut reports = Vec::new();
    for entry in folders::entries(skills_folder) {
        let file_name = entry.file_name();
        let Some(name) = file_name.to_str() else { continue };
        let Some(bridge) = name.strip_prefix(NAME_PREFIX) else { continue };

        let installed = SkillFolder::new(skills_folder, name);
        let is_offered = offered.iter().any(|skill| skill.bridge == bridge);
        if is_offered || !installed.record_file.is_file() {
            continue;
        }
        let outcome = match installed.release(desktop) {
            Ok(None) => continue,
            Ok(Some(outcome)) => Ok(outcome),
            Err(error) => Err(error),
        };
        reports.push(FileReport::new(describe_skill_of(bridge), &installed.skill_file, outcome));
    }
    reports
}

fn describe_skill_of(bridge: &str) -> String {
    let shortened = clipped(bridge, MAX_BRIDGE_NAME_BYTES);
    format!("skill of {}", visible(&shortened))
}

/// What this program remembers about a skill that it wrote.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Record {
    /// The SHA-256 of the text. While the text is being replaced, both the old and the new hash are
    /// here.
    #[serde(rename = "written")]
    hashes: Vec<String>,
    /// The desktops that have the skill's bridge.
    desktops: BTreeSet<String>,
}

/// The folder of one skill, which need not exist yet.
struct SkillFolder {
    path: PathBuf,
    skill_file: PathBuf,
    record_file: PathBuf,
}

impl SkillFolder {
    fn new(skills_folder: &Path, name: &str) -> Self {
        let path = skills_folder.join(name);
        Self {
            skill_file: path.join("SKILL.md"),
            record_file: path.join(".adom-desktop.json"),
            path,
        }
    }

    /// Says whether the skill has a text that this program did not write.
    fn is_someone_elses(&self, record: &Record) -> Result<bool> {
        let Some(text) = read_if_exists(&self.skill_file)? else { return Ok(false) };
        Ok(!record.hashes.contains(&sha256_hex(&text)))
    }

    /// Writes the skill, and records that `desktop` has its bridge.
    fn write(&self, text: &str, desktop: Option<&str>) -> Result<Outcome> {
        let old_record: Record = store::load(&self.record_file)?.unwrap_or_default();
        if self.is_someone_elses(&old_record)? {
            return Ok(Outcome::Kept);
        }

        let hash = sha256_hex(text.as_bytes());
        let mut new_record = Record { hashes: vec![hash.clone()], ..old_record.clone() };
        if let Some(desktop) = desktop {
            new_record.desktops.insert(desktop.to_owned());
        }
        if new_record == old_record {
            return write_if_changed(&self.skill_file, text.as_bytes());
        }

        // Both hashes are recorded first, so that either text is recognized after a crash.
        let mut interim_record = Record { hashes: old_record.hashes, ..new_record.clone() };
        interim_record.hashes.push(hash);
        fs::create_dir_all(&self.path)?;
        store::save(&self.record_file, &interim_record)?;
        let outcome = write_if_changed(&self.skill_file, text.as_bytes())?;
        store::save(&self.record_file, &new_record)?;
        Ok(outcome)
    }

    /// Records that `desktop` does not have the bridge. The skill is removed if no other desktop
    /// has the bridge either.
    ///
    /// It returns `None` if `desktop` never had the bridge, or if another desktop still has it.
    fn release(&self, desktop: &str) -> Result<Option<Outcome>> {
        let Some(mut record) = store::load::<Record>(&self.record_file)? else { return Ok(None) };
        let had_bridge = record.desktops.remove(desktop);
        if !had_bridge {
            return Ok(None);
        }
        if !record.desktops.is_empty() {
            store::save(&self.record_file, &record)?;
            return Ok(None);
        }

        let is_someone_elses = self.is_someone_elses(&record)?;
        if !is_someone_elses && self.skill_file.exists() {
            fs::remove_file(&self.skill_file)?;
        }
        fs::remove_file(&self.record_file)?;
        fs::remove_dir(&self.path).or_debug("a skill's folder still has other files");

        let outcome = if is_someone_elses {
            Outcome::Kept
        } else {
            Outcome::Removed
        };
        Ok(Some(outcome))
    }
}

fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn skill(bridge: &str, text: &str) -> Skill {
        Skill { bridge: bridge.into(), version: "1".into(), text: text.into() }
    }

    fn sync(folder: &Path, desktop: &str, offered: &[Skill]) -> Vec<Outcome> {
        let reports = sync_bridge_skills(folder, desktop, offered);
        reports.iter().map(|report| report.result).collect()
    }

    #[test]
    fn an_invalid_bridge_name_writes_nothing() {
        let temp = tempfile::tempdir().unwrap();
        let too_long = "a".repeat(MAX_BRIDGE_NAME_BYTES + 1);
        let names = ["", "/../x", "a\\b", "a:b", "A", "a.", &too_long];
        let offered = names.map(|name| skill(name, "text"));

        let outcomes = sync(&temp.path().join("skills"), "laptop", &offered);

        assert_eq!(outcomes, [Outcome::Failed; 7]);
        assert_eq!(temp.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn a_skill_stays_until_no_desktop_has_its_bridge() {
        let temp = tempfile::tempdir().unwrap();
        let folder = temp.path();
        let cad = [skill("cad", "text")];

        assert_eq!(sync(folder, "laptop", &cad), [Outcome::Written]);
        assert_eq!(sync(folder, "tower", &cad), [Outcome::Unchanged]);
        assert_eq!(sync(folder, "laptop", &[]), []);
        assert_eq!(sync(folder, "tower", &[]), [Outcome::Removed]);
        assert_eq!(folder.read_dir().unwrap().count(), 0);
    }

    #[test]
    fn an_edited_skill_is_neither_replaced_nor_removed() {
        let temp = tempfile::tempdir().unwrap();
        let folder = temp.path();
        let skill_file = folder.join("adom-desktop-cad/SKILL.md");
        sync(folder, "laptop", &[skill("cad", "one")]);

        fs::write(&skill_file, "mine").unwrap();

        assert_eq!(sync(folder, "laptop", &[skill("cad", "two")]), [Outcome::Kept]);
        assert_eq!(sync(folder, "laptop", &[]), [Outcome::Kept]);
        assert_eq!(fs::read_to_string(skill_file).unwrap(), "mine");
    }
}
