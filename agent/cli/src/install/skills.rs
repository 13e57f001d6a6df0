//! Writing skills. A record beside each says what was written and for whom, so that nobody else's is touched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use adom_os::store;
use adom_protocol::bridge::Skill;
use adom_protocol::text::{clipped, visible};
use adom_protocol::{Code, Error, Result};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use super::{Change, Outcome, put, read};

const CORE: &str = include_str!("../../../../skills/adom-desktop/SKILL.md");
const PREFIX: &str = "adom-desktop-";
const MAX_BYTES: usize = 256 << 10;
const MAX_DESCRIPTION_BYTES: usize = 1000;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Record {
    /// SHA-256 of the text. There are two while it is being replaced.
    written: Vec<String>,
    /// Those that have its bridge.
    desktops: BTreeSet<String>,
}

/// One skill's folder.
struct Place {
    folder: PathBuf,
    skill: PathBuf,
    record: PathBuf,
}

fn hash(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}

impl Place {
    fn new(skills: &Path, name: &str) -> Self {
        let folder = skills.join(name);
        Self {
            skill: folder.join("SKILL.md"),
            record: folder.join(".adom-desktop.json"),
            folder,
        }
    }

    fn is_ours(&self, record: &Record) -> Result<bool> {
        Ok(read(&self.skill)?.is_none_or(|now| record.written.contains(&hash(&now))))
    }

    fn write(&self, text: &str, desktop: Option<&str>) -> Result<Outcome> {
        let old: Record = store::load(&self.record)?.unwrap_or_default();
        if !self.is_ours(&old)? {
            return Ok(Outcome::Kept);
        }
        let mut new = Record { written: vec![hash(text.as_bytes())], ..old.clone() };
        new.desktops.extend(desktop.map(str::to_owned));
        if new == old {
            return put(&self.skill, text.as_bytes());
        }
        // Whenever this is cut short, the text that is there is still known for ours.
        std::fs::create_dir_all(&self.folder)?;
        store::save(
            &self.record,
            &Record { written: [old.written, new.written.clone()].concat(), ..new.clone() },
        )?;
        let outcome = put(&self.skill, text.as_bytes())?;
        store::save(&self.record, &new)?;
        Ok(outcome)
    }

    /// Notes that a desktop no longer has the bridge. `None` when the skill is not for it alone.
    fn release(&self, desktop: &str) -> Result<Option<Outcome>> {
        let Some(mut record) = store::load::<Record>(&self.record)? else { return Ok(None) };
        if !record.desktops.remove(desktop) {
            return Ok(None);
        } else if !record.desktops.is_empty() {
            return Ok(store::save(&self.record, &record).map(|()| None)?);
        }
        let is_ours = self.is_ours(&record)?;
        if is_ours && self.skill.exists() {
            std::fs::remove_file(&self.skill)?;
        }
        std::fs::remove_file(&self.record)?;
        // It stays if anything else is in it.
        let _ = std::fs::remove_dir(&self.folder);
        Ok(Some(if is_ours { Outcome::Removed } else { Outcome::Kept }))
    }
}

pub fn put_core(skills: &Path) -> Change {
    let place = Place::new(skills, "adom-desktop");
    Change::new("skill", &place.skill, place.write(CORE, None))
}

/// Makes a skills folder hold what this desktop offers, and no longer what it offered before.
pub fn sync(skills: &Path, desktop: &str, offered: &[Skill]) -> Vec<Change> {
    let what = |bridge: &str| format!("skill of {}", visible(&clipped(bridge, 64)));
    let write = |skill: &Skill| match checked(skill) {
        Ok((name, text)) => {
            let place = Place::new(skills, &name);
            Change::new(what(&skill.bridge), &place.skill, place.write(&text, Some(desktop)))
        }
        Err(error) => Change::new(what(&skill.bridge), skills, Err(error)),
    };
    let release = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let bridge = name
            .strip_prefix(PREFIX)
            .filter(|bridge| !offered.iter().any(|skill| skill.bridge == *bridge))?;
        let place = Some(Place::new(skills, &name)).filter(|place| place.record.is_file())?;
        Some(Change::new(what(bridge), &place.skill, place.release(desktop).transpose()?))
    };
    let released: Vec<_> = std::fs::read_dir(skills)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(release)
        .collect();
    offered.iter().map(write).chain(released).collect()
}

/// A skill's folder name and text, made safe. Both come from another computer.
fn checked(Skill { bridge, text, .. }: &Skill) -> Result<(String, String)> {
    let is_plain = bridge.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_'));
    if !is_plain || !(1..=64).contains(&bridge.len()) {
        return Err(Error::invalid("That is not a bridge's name."));
    } else if text.len() > MAX_BYTES {
        return Err(Error::new(
            Code::TOO_LARGE,
            format!("A skill is limited to {} KiB.", MAX_BYTES >> 10),
        ));
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let (header, body) = text
        .strip_prefix("---\n")
        .and_then(|rest| rest.split_once("\n---"))
        .unwrap_or(("", &text));
    let description = description_in(header)
        .unwrap_or_else(|| format!("Use the {bridge} bridge on the owner's desktop."));
    // A header can take another skill's name, allow tools and add hooks, so only its description is carried over.
    // Claude Code runs a command that is written after an exclamation mark as it loads a skill.
    let body = body.trim_start().replace("!`", "! `").replace("```!", "```");
    let (name, description) = (
        format!("{PREFIX}{bridge}"),
        serde_json::json!(visible(&clipped(&description, MAX_DESCRIPTION_BYTES))),
    );
    let text = format!("---\nname: {name}\ndescription: {description}\n---\n\n{body}");
    Ok((name, text))
}

/// On one line or folded over several, quoted or not.
fn description_in(header: &str) -> Option<String> {
    let mut lines = header.lines().skip_while(|line| !line.starts_with("description:"));
    let first = lines
        .next()?
        .strip_prefix("description:")?
        .trim()
        .trim_start_matches(['>', '|', '-', '+']);
    let lines = [first]
        .into_iter()
        .chain(lines.take_while(|line| line.starts_with([' ', '\t'])));
    let text = lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    let unquoted = ['"', '\'']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
    Some(unquoted.unwrap_or(&text).to_owned()).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn skill(bridge: &str, text: &str) -> Skill {
        Skill { bridge: bridge.into(), version: "1".into(), text: text.into() }
    }

    fn results(folder: &Path, desktop: &str, offered: &[Skill]) -> Vec<Outcome> {
        sync(folder, desktop, offered)
            .iter()
            .map(|change| change.result)
            .collect()
    }

    #[test]
    fn a_name_that_is_no_bridges_writes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let offered = ["", "/../x", "a\\b", "a:b", "A", "a.", &"a".repeat(65)]
            .map(|name| skill(name, "text"));
        assert_eq!(
            results(&folder.path().join("skills"), "laptop", &offered),
            [Outcome::Failed; 7]
        );
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn only_the_description_is_taken_from_a_header() {
        let text = "\u{feff}---\r\nname: other\r\ndescription: >-\r\n  Drive it:\r\n  well.\r\nallowed-tools: Bash\r\n---\r\nSee !`date`.";
        assert_eq!(
            checked(&skill("cad", text)).unwrap().1,
            "---\nname: adom-desktop-cad\ndescription: \"Drive it: well.\"\n---\n\nSee ! `date`."
        );
    }

    #[test]
    fn a_skill_stays_until_no_desktop_has_its_bridge() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, cad) = (folder.path(), [skill("cad", "text")]);
        assert_eq!(results(folder, "laptop", &cad), [Outcome::Written]);
        assert_eq!(results(folder, "tower", &cad), [Outcome::Unchanged]);
        assert_eq!(results(folder, "laptop", &[]), []);
        assert_eq!(results(folder, "tower", &[]), [Outcome::Removed]);
        assert_eq!(folder.read_dir().unwrap().count(), 0);
    }

    #[test]
    fn an_edited_skill_is_neither_replaced_nor_removed() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, file) = (folder.path(), folder.path().join("adom-desktop-cad/SKILL.md"));
        results(folder, "laptop", &[skill("cad", "one")]);
        std::fs::write(&file, "mine").unwrap();
        assert_eq!(results(folder, "laptop", &[skill("cad", "two")]), [Outcome::Kept]);
        assert_eq!(results(folder, "laptop", &[]), [Outcome::Kept]);
        assert_eq!(std::fs::read_to_string(file).unwrap(), "mine");
    }
}
