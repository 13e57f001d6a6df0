//! KiCad's text variables, such as `${RSET}`, `${MPN}` and `${R2:VALUE}`, in the texts of parts.

use std::collections::{BTreeMap, HashMap};

use crate::board::Part;

/// Variables may name each other without end, so one text gets only so many replacements and so much room.
const MAX_REPLACEMENTS: usize = 200;
const MAX_BYTES: usize = 16 << 10;

/// How KiCad stores the characters that would otherwise have a meaning in a name.
const ESCAPES: [(&str, &str); 11] = [
    ("{slash}", "/"),
    ("{backslash}", "\\"),
    ("{dblquote}", "\""),
    ("{quote}", "'"),
    ("{lt}", "<"),
    ("{gt}", ">"),
    ("{bar}", "|"),
    ("{colon}", ":"),
    ("{comma}", ","),
    ("{space}", " "),
    ("{dollar}", "$"),
];

struct Scope<'a> {
    /// By reference and by id, since a file names another part by its id.
    parts: HashMap<&'a str, &'a Part>,
    shared: &'a BTreeMap<String, String>,
}

/// The text that a part itself gives for a variable.
fn own<'a>(part: &'a Part, name: &str) -> Option<&'a str> {
    match name.to_uppercase().as_str() {
        "REFERENCE" => Some(&part.reference),
        "VALUE" => Some(&part.value),
        "FOOTPRINT" => Some(&part.footprint),
        "FOOTPRINT_NAME" => Some(part.footprint_name()),
        "FOOTPRINT_LIBRARY" => part.footprint.split_once(':').map(|(library, _)| library),
        _ => {
            let in_any_case = || part.fields.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
            match part.fields.get_key_value(name).or_else(in_any_case) {
                Some((_, text)) => Some(text),
                None if name == "DNP" => Some(if part.is("dnp") { "DNP" } else { "" }),
                None => None,
            }
        }
    }
}

impl<'a> Scope<'a> {
    /// A variable's text, and the part that any variables in that text belong to.
    fn look_up(&self, part: &'a Part, name: &str) -> Option<(&'a str, &'a Part)> {
        // A field MPN that holds ${MPN} means the project's variable.
        let is_itself = |text: &str| text.contains(&format!("${{{name}}}"));
        if let Some(text) = own(part, name).filter(|text| !is_itself(text)) {
            return Some((text, part));
        }
        if let Some(text) = self.shared.get(name) {
            return Some((text, part));
        }
        let (owner, field) = name.split_once(':')?;
        let owner = *self.parts.get(owner.rsplit('/').next()?)?;
        Some((own(owner, field)?, owner))
    }

    fn expand(&self, part: &'a Part, text: &str, replacements_left: &mut usize) -> String {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, opened)) = rest.split_once("${")
            && let Some((name, after)) = opened.split_once('}')
        {
            expanded.push_str(before);
            match self.look_up(part, name) {
                Some((text, owner))
                    if *replacements_left > 0 && expanded.len() + text.len() < MAX_BYTES =>
                {
                    *replacements_left -= 1;
                    expanded.push_str(&self.expand(owner, text, replacements_left));
                }
                _ => expanded.extend(["${", name, "}"]),
            }
            rest = after;
        }
        expanded + rest
    }

    fn shown(&self, part: &'a Part, text: &str) -> String {
        let mut replacements_left = MAX_REPLACEMENTS;
        let mut shown = self.expand(part, text, &mut replacements_left);
        if shown.contains('{') {
            for (escape, character) in ESCAPES {
                shown = shown.replace(escape, character);
            }
        }
        // Up to KiCad 9, a lone tilde stands for an empty text.
        if shown.trim() == "~" {
            String::new()
        } else {
            shown.trim().to_owned()
        }
    }
}

/// The parts with their texts as KiCad shows them. A variable that nothing defines is left as it is written.
pub fn resolved(parts: &[Part], shared: &BTreeMap<String, String>) -> Vec<Part> {
    let by_name = parts
        .iter()
        .flat_map(|part| [(part.reference.as_str(), part), (part.id.as_str(), part)]);
    let scope = Scope { parts: by_name.collect(), shared };
    let resolve = |part| Part {
        reference: scope.shown(part, &part.reference),
        value: scope.shown(part, &part.value),
        fields: part
            .fields
            .iter()
            .map(|(name, text)| (name.clone(), scope.shown(part, text)))
            .collect(),
        ..part.clone()
    };
    parts.iter().map(resolve).collect()
}

/// Whether a text still holds a variable, or one of KiCad 10's expressions.
pub fn is_unresolved(text: &str) -> bool {
    text.contains("${") || text.contains("@{")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn part(reference: &str, value: &str, mpn: &str) -> Part {
        let fields = [("MPN".to_owned(), mpn.to_owned())].into();
        Part {
            reference: reference.into(),
            value: value.into(),
            fields,
            ..Part::default()
        }
    }

    #[test]
    fn a_variable_comes_from_the_part_the_project_or_another_part() {
        let shared = [("MPN", "LM358{slash}NOPB"), ("GAIN", "${OHMS}k"), ("OHMS", "47")];
        let shared = shared.map(|(name, text)| (name.to_owned(), text.to_owned())).into();
        let parts = [
            part("U1", "${mpn}", "${MPN}"),
            part("R1", "${GAIN} ${NOWHERE}", "for ${REFERENCE}"),
            part("R2", "${R1:MPN}", "~"),
        ];
        let values = Vec::from_iter(resolved(&parts, &shared).into_iter().map(|part| part.value));
        assert_eq!(values, ["LM358/NOPB", "47k ${NOWHERE}", "for R1"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn variables_that_name_each_other_end_and_stay_small(texts in prop::array::uniform3(r"(\$\{(A|MPN|VALUE|R1:MPN)\}|[${}é]){0,8}")) {
            let [value, mpn, variable] = texts;
            let parts = resolved(&[part("R1", &value, &mpn)], &[("A".to_owned(), variable)].into());
            prop_assert!(parts[0].value.len() < 4 * MAX_BYTES);
        }
    }
}
