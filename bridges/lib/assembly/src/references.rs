//! Renaming parts so that each line of a list has a reference of its own.

use std::collections::{HashMap, HashSet};

use adom_protocol::{Code, Error, Result};

use crate::part::Part;

/// Renames parts that share a reference, as those on a panel do, and returns whether it renamed
/// any.
///
/// The first `R1` keeps its name, and the later ones become `R1_2`, `R1_3` and so on. No new name
/// is one of `design_references`, which includes the parts that are not listed. Names are compared
/// without regard to letter case, as assemblers compare them.
pub fn make_references_unique<'a>(
    parts: &mut [Part],
    design_references: impl IntoIterator<Item = &'a str>,
) -> Result<bool> {
    let mut taken: HashSet<_> = design_references.into_iter().map(str::to_uppercase).collect();
    let mut last_suffixes = HashMap::new();
    let mut has_renamed = false;
    for part in parts {
        require_listable(part)?;

        // The first part with a reference counts as number 1, although it gets no suffix.
        let suffix = last_suffixes.entry(part.reference.to_uppercase()).or_insert(0);
        *suffix += 1;
        let is_first_with_reference = *suffix == 1;
        if is_first_with_reference {
            continue;
        }

        let mut new_reference = format!("{}_{suffix}", part.reference);
        while taken.contains(&new_reference.to_uppercase()) {
            *suffix += 1;
            new_reference = format!("{}_{suffix}", part.reference);
        }
        taken.insert(new_reference.to_uppercase());
        part.reference = new_reference;
        has_renamed = true;
    }
    Ok(has_renamed)
}

/// Fails for a reference that cannot stand in a comma-separated list.
fn require_listable(part: &Part) -> Result<()> {
    if part.reference.trim().is_empty() || part.reference.contains(',') {
        let message = format!(
            "A {} has the reference {:?}, which cannot be listed. Give it one with no comma.",
            part.footprint, part.reference
        );
        return Err(Error::new(Code::INVALID_FILE, message));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn part(reference: &str) -> Part {
        Part { reference: reference.into(), ..Part::default() }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_new_name_is_never_one_that_the_design_has(
            design in prop::collection::vec("[Rr]1(_[23]){0,2}", 2..12),
        ) {
            // The first part of the design is left out of the list.
            let listed = &design[1..];
            let mut parts: Vec<_> = listed.iter().map(|name| part(name)).collect();

            make_references_unique(&mut parts, design.iter().map(String::as_str)).unwrap();

            let distinct: HashSet<_> =
                parts.iter().map(|part| part.reference.to_uppercase()).collect();
            prop_assert_eq!(distinct.len(), parts.len());
            for (part, old_name) in parts.iter().zip(listed) {
                let is_in_design =
                    design.iter().any(|name| name.eq_ignore_ascii_case(&part.reference));
                if part.reference != *old_name {
                    prop_assert!(!is_in_design);
                }
            }
        }
    }
}
