//! Giving each listed part a designator of its own.

use std::collections::{HashMap, HashSet};

use adom_protocol::{Error, Result};

use crate::{INVALID, Part};

/// Renames the later of parts that share a reference, as on a panel, to `R1_2`, `R1_3` and so on. Says whether any was
/// renamed. A new name is none of `in_design`, which holds the parts that are left out too. Assemblers ignore letter case.
pub fn make_references_unique<'a>(
    parts: &mut [Part],
    in_design: impl IntoIterator<Item = &'a str>,
) -> Result<bool> {
    let mut taken: HashSet<_> = in_design.into_iter().map(str::to_uppercase).collect();
    let mut last_suffix = HashMap::new();
    let mut has_renamed = false;
    for part in parts {
        if part.reference.trim().is_empty() || part.reference.contains(',') {
            let message = format!(
                "A {} has the reference {:?}, which cannot be listed. Give it one with no comma.",
                part.footprint, part.reference
            );
            return Err(Error::new(INVALID, message));
        }
        let suffix = last_suffix.entry(part.reference.to_uppercase()).or_insert(0);
        *suffix += 1;
        if *suffix == 1 {
            continue;
        }
        while taken.contains(&format!("{}_{suffix}", part.reference).to_uppercase()) {
            *suffix += 1;
        }
        part.reference = format!("{}_{suffix}", part.reference);
        taken.insert(part.reference.to_uppercase());
        has_renamed = true;
    }
    Ok(has_renamed)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_made_up_name_is_never_one_that_the_design_has(names in prop::collection::vec("[Rr]1(_[23]){0,2}", 2..12)) {
            let listed = &names[1..];
            let mut parts = Vec::from_iter(listed.iter().map(|name| Part { reference: name.clone(), ..Part::default() }));
            make_references_unique(&mut parts, names.iter().map(String::as_str)).unwrap();
            let given: HashSet<_> = parts.iter().map(|part| part.reference.to_uppercase()).collect();
            prop_assert_eq!(given.len(), parts.len());
            for (part, old) in parts.iter().zip(listed) {
                let is_new = !names.iter().any(|name| name.eq_ignore_ascii_case(&part.reference));
                prop_assert!(part.reference == *old || is_new);
            }
        }
    }
}
