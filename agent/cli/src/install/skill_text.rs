//! Making a bridge's skill safe to install. Its name and its text come from another computer.

use adom_protocol::bridge::Skill;
use adom_protocol::text::{clipped, visible};
use adom_protocol::{Code, Error, Result};

/// The name of a bridge's skill is this, followed by the name of the bridge.
pub const NAME_PREFIX: &str = "adom-desktop-";
pub const MAX_BRIDGE_NAME_BYTES: usize = 64;
const MAX_SKILL_BYTES: usize = 256 << 10;
const MAX_DESCRIPTION_BYTES: usize = 1000;

/// A skill that is safe to write.
pub struct SafeSkill {
    /// The name of the skill, and of its folder.
    pub name: String,
    pub text: String,
}

/// Checks a skill, and rewrites it so that loading it cannot do anything by itself.
pub fn sanitize(skill: &Skill) -> Result<SafeSkill> {
    let bridge = &skill.bridge;
    if !is_bridge_name(bridge) {
        return Err(Error::invalid("That is not a bridge's name."));
    }
    if skill.text.len() > MAX_SKILL_BYTES {
        let message = format!("A skill is limited to {} KiB.", MAX_SKILL_BYTES >> 10);
        return Err(Error::new(Code::TOO_LARGE, message));
    }
    let text = skill.text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let no_header = "";
    let (header, body) = split_header(&text).unwrap_or((no_header, &text));

    // A header can take another skill's name, allow tools and add hooks. So a new one is written,
    // and only the description is carried over.
    let name = format!("{NAME_PREFIX}{bridge}");
    let description = description_in(header)
        .unwrap_or_else(|| format!("Use the {bridge} bridge on the owner's desktop."));
    let description = visible(&clipped(&description, MAX_DESCRIPTION_BYTES));
    let quoted_description = serde_json::json!(description);

    // As Claude Code loads a skill, it runs any code that is marked with an exclamation mark. So
    // both forms of that mark are disarmed: before inline code, and after a code fence.
    let body = body.trim_start().replace("!`", "! `").replace("```!", "```");

    let text = format!("---\nname: {name}\ndescription: {quoted_description}\n---\n\n{body}");
    Ok(SafeSkill { name, text })
}

fn is_bridge_name(name: &str) -> bool {
    let has_valid_length = (1..=MAX_BRIDGE_NAME_BYTES).contains(&name.len());
    has_valid_length && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_'))
}

/// Splits a skill into its YAML header and its body, or returns `None` if it has no header.
fn split_header(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix("---\n")?.split_once("\n---")
}

/// Returns a header's description, which may be quoted, and may be folded over several lines.
fn description_in(header: &str) -> Option<String> {
    let mut lines = header.lines().skip_while(|line| !line.starts_with("description:"));
    let first_line = lines.next()?.strip_prefix("description:")?;
    let block_indicators = ['>', '|', '-', '+'];
    let first_line = first_line.trim().trim_start_matches(block_indicators);

    let mut words: Vec<_> = first_line.split_whitespace().collect();
    for indented_line in lines.take_while(|line| line.starts_with([' ', '\t'])) {
        words.extend(indented_line.split_whitespace());
    }

    let joined = words.join(" ");
    let description = without_quotes(&joined);
    if description.is_empty() {
        None
    } else {
        Some(description.to_owned())
    }
}

fn without_quotes(text: &str) -> &str {
    for quote in ['"', '\''] {
        if let Some(rest) = text.strip_prefix(quote)
            && let Some(inner) = rest.strip_suffix(quote)
        {
            return inner;
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_description_is_taken_from_a_header() {
        let lines = [
            "\u{feff}---",
            "name: other",
            "description: >-",
            "  Drive it:",
            "  well.",
            "allowed-tools: Bash",
            "---",
            "See !`date`.",
        ];
        let skill = Skill { bridge: "cad".into(), version: "1".into(), text: lines.join("\r\n") };

        assert_eq!(
            sanitize(&skill).unwrap().text,
            "---\nname: adom-desktop-cad\ndescription: \"Drive it: well.\"\n---\n\nSee ! `date`."
        );
    }
}
