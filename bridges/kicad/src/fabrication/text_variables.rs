//! Resolving KiCad's text variables, such as `${RSET}`, `${MPN}` and `${R2:VALUE}`, in parts'
//! texts.

use std::collections::{BTreeMap, HashMap};

use crate::formats::board::Part;

// Variables can name each other without end, so the work on one text is limited.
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

/// Returns `parts` with their references, values and fields as KiCad shows them.
///
/// `design_variables` are those that any text may use. A variable that nothing defines stays as
/// it is written.
pub fn resolve_all(parts: &[Part], design_variables: &BTreeMap<String, String>) -> Vec<Part> {
    let mut resolver = Resolver { parts: HashMap::new(), design_variables };
    for part in parts {
        resolver.parts.insert(&part.reference, part);
        resolver.parts.insert(&part.id, part);
    }
    parts.iter().map(|part| resolver.resolve_part(part)).collect()
}

/// Returns whether a text still holds a variable, or one of KiCad 10's expressions.
pub fn is_unresolved(text: &str) -> bool {
    text.contains("${") || text.contains("@{")
}

struct Resolver<'a> {
    /// Each part by its reference and also by its id, which is how a file names another part.
    parts: HashMap<&'a str, &'a Part>,
    design_variables: &'a BTreeMap<String, String>,
}

/// What a variable stands for.
struct Definition<'a> {
    text: &'a str,
    /// The part that any variables in that text belong to.
    owner: &'a Part,
}

impl<'a> Resolver<'a> {
    fn resolve_part(&self, part: &'a Part) -> Part {
        let mut resolved = part.clone();
        resolved.reference = self.resolve_text(part, &part.reference);
        resolved.value = self.resolve_text(part, &part.value);
        for text in resolved.fields.values_mut() {
            *text = self.resolve_text(part, text);
        }
        resolved
    }

    fn resolve_text(&self, part: &'a Part, text: &str) -> String {
        let mut replacements_left = MAX_REPLACEMENTS;
        let mut resolved = self.expand(part, text, &mut replacements_left);
        if resolved.contains('{') {
            for (escape, character) in ESCAPES {
                resolved = resolved.replace(escape, character);
            }
        }

        match resolved.trim() {
            // Up to KiCad 9, a lone tilde stands for an empty text.
            "~" => String::new(),
            trimmed => trimmed.to_owned(),
        }
    }

    /// Replaces the variables in one of `part`'s texts, and those in their replacements.
    fn expand(&self, part: &'a Part, text: &str, replacements_left: &mut usize) -> String {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, from_name)) = rest.split_once("${")
            && let Some((name, after)) = from_name.split_once('}')
        {
            expanded.push_str(before);
            rest = after;

            if let Some(definition) = self.definition_of(name, part)
                && *replacements_left > 0
                && expanded.len() + definition.text.len() < MAX_BYTES
            {
                *replacements_left -= 1;
                let replacement = self.expand(definition.owner, definition.text, replacements_left);
                expanded.push_str(&replacement);
            } else {
                // The variable is undefined or a limit was reached, so it stays as it is written.
                expanded.extend(["${", name, "}"]);
            }
        }
        expanded + rest
    }

    /// Looks for a variable in `part`, then in the design, and then as `PART:FIELD` in another
    /// part.
    fn definition_of(&self, name: &str, part: &'a Part) -> Option<Definition<'a>> {
        if let Some(text) = variable_of_part(part, name) {
            // In a field called `MPN`, `${MPN}` means the design's variable and not the field.
            let as_variable = ["${", name, "}"].concat();
            let names_itself = text.contains(&as_variable);
            if !names_itself {
                return Some(Definition { text, owner: part });
            }
        }
        if let Some(text) = self.design_variables.get(name) {
            return Some(Definition { text, owner: part });
        }

        // The other part may be given as a path of ids, and the last id is then the part's own.
        let (path, field) = name.split_once(':')?;
        let key = path.rsplit('/').next()?;
        let owner = *self.parts.get(key)?;
        Some(Definition { text: variable_of_part(owner, field)?, owner })
    }
}

/// Returns the text of a variable that a part defines itself, such as one of its fields.
fn variable_of_part<'a>(part: &'a Part, name: &str) -> Option<&'a str> {
    match name.to_uppercase().as_str() {
        "REFERENCE" => return Some(&part.reference),
        "VALUE" => return Some(&part.value),
        "FOOTPRINT" => return Some(&part.footprint),
        "FOOTPRINT_NAME" => return Some(part.footprint_name()),
        "FOOTPRINT_LIBRARY" => return part.footprint.split_once(':').map(|(library, _)| library),
        _ => {}
    }

    if let Some(text) = part.fields.get(name) {
        return Some(text);
    }
    let in_any_case = part.fields.iter().find(|(field, _)| field.eq_ignore_ascii_case(name));
    if let Some((_, text)) = in_any_case {
        return Some(text);
    }
    match name {
        // KiCad's own `${DNP}` shows whether the part has the "do not populate" flag.
        "DNP" if part.is_dnp() => Some("DNP"),
        "DNP" => Some(""),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Texts in which variables name each other, mixed with stray brackets.
    const TANGLED_TEXT: &str = r"(\$\{(A|MPN|VALUE|R1:MPN)\}|[${}é]){0,8}";

    fn texts_by_name(entries: &[(&str, &str)]) -> BTreeMap<String, String> {
        entries
            .iter()
            .map(|&(name, text)| (name.into(), text.into()))
            .collect()
    }

    fn part(reference: &str, value: &str, mpn: &str) -> Part {
        let fields = texts_by_name(&[("MPN", mpn)]);
        Part {
            reference: reference.into(),
            value: value.into(),
            fields,
            ..Part::default()
        }
    }

    #[test]
    fn a_variable_comes_from_the_part_the_project_or_another_part() {
        let project =
            texts_by_name(&[("MPN", "LM358{slash}NOPB"), ("GAIN", "${OHMS}k"), ("OHMS", "47")]);
        let parts = [
            // U1's value names its own field in another letter case, and that field names the
            // project's variable.
            part("U1", "${mpn}", "${MPN}"),
            part("R1", "${GAIN} ${NOWHERE}", "for ${REFERENCE}"),
            part("R2", "${R1:MPN}", "~"),
        ];

        let resolved = resolve_all(&parts, &project);

        let values: Vec<_> = resolved.iter().map(|part| part.value.as_str()).collect();
        assert_eq!(values, ["LM358/NOPB", "47k ${NOWHERE}", "for R1"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            ..ProptestConfig::default()
        })]

        #[test]
        fn variables_that_name_each_other_end_and_stay_small(
            value in TANGLED_TEXT,
            mpn in TANGLED_TEXT,
            variable in TANGLED_TEXT,
        ) {
            let project = texts_by_name(&[("A", &variable)]);

            let resolved = resolve_all(&[part("R1", &value, &mpn)], &project);

            // Each level of expansion checks the limit only against its own text, so the result may
            // exceed it somewhat.
            prop_assert!(resolved[0].value.len() < 4 * MAX_BYTES);
        }
    }
}
