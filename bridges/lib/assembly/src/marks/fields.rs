//! Deciding whether any of a part's fields, such as `Populate=No`, marks it as not fitted.
//!
//! A *mark* is a word or phrase that says so, such as `DNP` ("do not populate"). A field's name is
//! read as a question, and its text as the answer. The word lists are in upper case with no
//! punctuation, as `normalize` gives them.

use super::phrases::{FITTING_VERBS, has_clause_that_is_mark, holds_mark};
use super::values::is_unfitted_value;
use crate::part::Fields;
use crate::part_numbers::is_part_number;
use crate::text::normalize;

const NEGATIVE_ANSWERS: &[&str] = &["0", "F", "FALSE", "N", "NEIN", "NO", "NON", "OFF"];
/// Answers that leave a part out, whichever way round the field's name puts the question.
const EXCLUDING_ANSWERS: &[&str] = &["EXCLUDE", "EXCLUDED"];
/// Besides [`FITTING_VERBS`], the names of fields that ask whether a part is fitted.
const INCLUDING_FIELDS: &[&str] = &["BESTÜCKT", "BOM", "INBOM", "INCLUDEINBOM", "LOADED"];
/// Besides the marks themselves, the names of fields that ask whether a part is left out.
const EXCLUDING_FIELDS: &[&str] = &["EXCLUDE", "EXCLUDEFROMBOM", "IGNORE", "NOBOM", "OMIT"];
/// The names of fields whose text is judged by the same rules as a part's value.
const OPTION_FIELDS: &[&str] =
    &["ASSEMBLYOPTION", "BOMOPTION", "CONFIG", "OPTION", "VALUE", "VARIANT"];

/// Returns whether a part's value or any of its fields says that it is not fitted.
pub fn is_unfitted(reference: &str, value: &str, fields: &Fields) -> bool {
    if is_unfitted_value(reference, value) {
        return true;
    }
    fields
        .iter()
        .any(|(name, text)| is_unfitted_field(reference, name, text))
}

fn is_unfitted_field(reference: &str, name: &str, text: &str) -> bool {
    let question = normalize(name);
    let question = question.as_str();
    let answer = normalize(text);
    let answer = answer.as_str();

    // A field such as DNP marks the part unless it is blank or says otherwise.
    if holds_mark(name) || EXCLUDING_FIELDS.contains(&question) {
        // The raw text is compared, because `*` marks the part but is empty once normalized.
        let is_blank = ["", "~", "-"].contains(&text.trim());
        let is_placeholder = ["NA", "NONE"].contains(&answer);
        let says_fitted = NEGATIVE_ANSWERS.contains(&answer) || FITTING_VERBS.contains(&answer);
        let is_unmarked = is_blank || is_placeholder || says_fitted;
        return !is_unmarked;
    }

    // A field such as Populate marks the part only if it says so.
    if FITTING_VERBS.contains(&question) || INCLUDING_FIELDS.contains(&question) {
        let says_no = NEGATIVE_ANSWERS.contains(&answer) || EXCLUDING_ANSWERS.contains(&answer);
        return says_no || is_unfitted_value(reference, text);
    }

    if OPTION_FIELDS.contains(&question) {
        return is_unfitted_value(reference, text);
    }

    // A real part number may end in -NC. In the normalized `answer` that ending is no longer a word
    // of its own, so it is not taken for a mark.
    let has_mark_in_place_of_number = is_part_number(name) && is_unfitted_value(reference, answer);
    has_mark_in_place_of_number || has_clause_that_is_mark(text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::part_numbers::part_numbers;

    fn marks_a_resistor(name: &str, text: &str) -> bool {
        let fields = Fields::from([(name.into(), text.into())]);
        is_unfitted("R1", "10k", &fields)
    }

    #[test]
    fn a_field_marks_a_part_by_its_name_or_by_its_text() {
        for (name, text) in [
            ("DNP", "x"),
            ("dnp", "*"),
            ("Do_Not_Place", "TRUE"),
            ("Populate", "No"),
            ("FITTED", "0"),
            ("Mounted", "no"),
            ("Assembly", "DNP"),
            ("Config", "DNF DNC"),
            ("Variant", "n.f."),
            ("BOM", "EXCLUDE"),
            ("IGNORE", "1"),
            ("MPN", "DNP"),
            ("LCSC", "N/C"),
            ("Note", "Do not fit this part."),
            ("Status", "d.n.p."),
            ("Comment", "Pull-up (not fitted)"),
        ] {
            assert!(marks_a_resistor(name, text), "{name}={text}");
        }
    }

    #[test]
    fn a_field_that_only_resembles_a_mark_does_not_count() {
        for (name, text) in [
            ("DNP", ""),
            ("DNP", "No"),
            ("DNP", "false"),
            ("DNP", "~"),
            ("DNP", "Fit"),
            ("Populate", "Yes"),
            ("Populate", ""),
            ("Mount", "SMD"),
            ("IGNORE", "0"),
            ("Type", "NC"),
            ("Note", "Do not place near the antenna"),
            ("Description", "Regulator, 5 µA (no load)"),
            ("Status", "Not Recommended"),
            ("Datasheet", "https://example.com/dnp/a.pdf"),
            ("MPN", "1210-NC"),
            ("Comment", "Fit if R2 is DNP"),
        ] {
            assert!(!marks_a_resistor(name, text), "{name}={text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_text_causes_a_panic(
            name in "[RSDKNCFß1é #/(:]{0,6}",
            text in "[DNCFPß1é ./(:]{0,9}",
        ) {
            let fields = Fields::from([(name.clone(), text.clone())]);

            // One field cannot hold two numbers that conflict.
            prop_assert!(part_numbers(&name, &fields).is_ok());
            let is_marked = is_unfitted("R1", &text, &fields);
            if is_unfitted_value("R1", &text) {
                prop_assert!(is_marked);
            }
        }
    }
}
