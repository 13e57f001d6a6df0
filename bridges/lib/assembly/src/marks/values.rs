//! Deciding whether a part's value, such as `10k NC`, marks it as not fitted.
//!
//! A *mark* is a word that says so. `phrases` finds those that can mean nothing else, and this file
//! decides on the ambiguous ones, such as `NC`: "not connected" or "normally closed".

use super::phrases::{holds_mark, split_into_words, starts_with_digit};
use crate::text::normalize;

/// These are marks when they are the whole value, or stand beside a passive part's quantity.
const AMBIGUOUS_MARKS: &[&str] =
    &["DNL", "DNS", "NB", "NF", "NI", "NM", "NP", "NU", "NOLOAD", "OMIT", "OMITTED"];
/// These count like [`AMBIGUOUS_MARKS`], except on a switch, relay, jumper or connector, where
/// they describe a contact.
const CONTACT_STATES: &[&str] = &["NC", "NOTCONNECTED", "NOTUSED", "OPEN", "UNUSED"];
/// How the references of passive parts begin.
const PASSIVE_PREFIXES: &[&str] = &["C", "FB", "L", "R", "RN"];
/// The reference prefixes of the other parts on which a word such as `NC` cannot describe a
/// contact.
const ACTIVE_PREFIXES: &[&str] = &["D", "IC", "LED", "Q", "TVS", "U", "Y", "ZD"];
const CAPACITOR_PREFIX: &str = "C";

/// Returns whether `value` says that the part called `reference` is not fitted.
///
/// The reference tells what kind of part it is, and so what an ambiguous mark means.
pub fn is_unfitted_value(reference: &str, value: &str) -> bool {
    let whole_value = normalize(value);
    if holds_mark(value) || AMBIGUOUS_MARKS.contains(&whole_value.as_str()) {
        return true;
    }

    let prefix = reference_prefix(reference);
    let is_passive = PASSIVE_PREFIXES.contains(&prefix.as_str());
    let has_no_contacts = is_passive || ACTIVE_PREFIXES.contains(&prefix.as_str());
    if has_no_contacts && CONTACT_STATES.contains(&whole_value.as_str()) {
        return true;
    }
    is_passive && is_marked_quantity(&prefix, value)
}

/// Returns the letters that a reference starts with, in upper case: `R` for `R1`.
fn reference_prefix(reference: &str) -> String {
    // A part in an EAGLE module has a reference like FILTER:R1.
    let own_name = reference.rsplit(':').next().unwrap_or_default();
    own_name
        .to_uppercase()
        .chars()
        .take_while(|c| c.is_alphabetic())
        .collect()
}

/// Returns whether a passive part's value is a quantity with an ambiguous mark at either end, such
/// as `10k NC` or `NF/100n`.
fn is_marked_quantity(prefix: &str, value: &str) -> bool {
    let is_capacitor = prefix == CAPACITOR_PREFIX;
    let words = split_into_words(value);
    // A mark may be several words, as "n.f." is, so every place to cut the value in two is tried.
    (1..words.len()).any(|cut| {
        let (before, after) = words.split_at(cut);
        is_mark_then_quantity(before, after, is_capacitor)
            || is_quantity_then_mark(before, after, is_capacitor)
    })
}

fn is_mark_then_quantity(mark: &[String], quantity: &[String], is_capacitor: bool) -> bool {
    let mark = mark.concat();
    let means_non_polarised = is_capacitor && mark == "NP";
    if means_non_polarised {
        return false;
    }
    is_ambiguous_mark(&mark) && starts_with_digit(&quantity[0])
}

fn is_quantity_then_mark(quantity: &[String], mark: &[String], is_capacitor: bool) -> bool {
    let mark = mark.concat();
    let word_before_mark = &quantity[quantity.len() - 1];
    let follows_plain_number = word_before_mark.chars().all(|c| c.is_ascii_digit());
    let means_non_polarised = is_capacitor && mark == "NP";
    let means_nanofarads = is_capacitor && mark == "NF" && follows_plain_number;
    if means_non_polarised || means_nanofarads {
        return false;
    }
    starts_with_digit(&quantity[0]) && is_ambiguous_mark(&mark)
}

fn is_ambiguous_mark(normalized: &str) -> bool {
    AMBIGUOUS_MARKS.contains(&normalized) || CONTACT_STATES.contains(&normalized)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn assert_unfitted(reference: &str, values: &[&str]) {
        for value in values {
            assert!(is_unfitted_value(reference, value), "{reference} {value}");
        }
    }

    fn assert_fitted(reference: &str, values: &[&str]) {
        for value in values {
            assert!(!is_unfitted_value(reference, value), "{reference} {value}");
        }
    }

    #[test]
    fn a_mark_is_found_in_any_case_and_punctuation() {
        assert_unfitted("R1", &["DNP", "dnp", "D.N.P.", "d/n/f", "10k (DNP)", "0R_DNF", "DNI-10k"]);
        assert_unfitted("R1", &["Do not populate", "DoNotFit", "don't place", "10k, not fitted"]);
        assert_unfitted("R1", &["No-Stuff", "NOPOP", "nofit", "no load", "unpopulated"]);
        assert_unfitted("R1", &["Not Mounted", "not installed 10k"]);
        assert_unfitted("R1", &["N.F.", "n/c", "NC", "NP", "N.M.", "open"]);
        assert_unfitted("R1", &["10k NC", "NC/0R", "4k7 (n.f.)"]);
        assert_unfitted("R1", &["nicht bestückt", "n.b.", "non monté", "不贴"]);
        assert_unfitted("C1", &["100nF NF"]);
        assert_unfitted("FILTER:C1", &["NC"]);
    }

    #[test]
    fn a_real_value_is_not_taken_for_a_mark() {
        assert_fitted("U1", &["", "DNP3", "NC7SZ04", "ADNP", "UNO"]);
        assert_fitted("U1", &["NOT gate", "no-pop amplifier", "TS5A3160 NC"]);
        assert_fitted("SW1", &["NC", "N.C.", "SW_Push NC", "NO", "NO/NC"]);
        assert_fitted("K1", &["NC", "Relay 5V NC"]);
        assert_fitted("JP1", &["Open"]);
        assert_fitted("J1", &["NC", "Jack no mount holes"]);
        assert_fitted("C1", &["100 nF", "2.2 NF", "4,7 nF", "10uF NP", "100p NP0", "100nF"]);
        assert_fitted("D1", &["850 nm"]);
        assert_fitted("L1", &["CDRH5D28-NP"]);
    }

    /// An optional quantity, then DNP, DNF, DNI or "do not fit" in any case and with any
    /// separators.
    const MARKED_VALUE: &str = concat!(
        "([1-9]k[ _/(-])?",
        "([dD][. _-]?[nN][. _-]?[pPfFiI]|[dD][oO][. _-]?[nN][oO][tT][. _-]?[fF][iI][tT])",
        "[.)!*]?",
    );

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_case_or_punctuation_hides_a_mark(value in MARKED_VALUE) {
            prop_assert!(is_unfitted_value("U1", &value));
        }
    }
}
