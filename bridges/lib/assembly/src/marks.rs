//! The ways in which people write that a part is not fitted.
//!
//! Some marks, such as `DNP`, mean nothing else. Others do: `NC` is also a normally closed switch, `NP` a non-polarised
//! capacitor and `NF` nanofarads. Those count only where the other meaning is ruled out. All the tables here are in
//! capitals, with no spaces or punctuation.

use crate::{Fields, bare, is_part_number};

const ACRONYMS: &[&str] = &["DNP", "DNF", "DNI", "DNM"];
/// A phrase is one of these followed by one of the verbs, as in "do not fit" and "unpopulated".
const NEGATIONS: &[&str] = &["DONOT", "DONT", "NOT", "NON", "NO", "UN"];
const VERBS: &[&str] = &[
    "ASSEMBLE",
    "ASSEMBLED",
    "ASSEMBLY",
    "EQUIPPED",
    "FIT",
    "FITTED",
    "INSTALL",
    "INSTALLED",
    "MOUNT",
    "MOUNTED",
    "PLACE",
    "PLACED",
    "POP",
    "POPULATE",
    "POPULATED",
    "POPULATION",
    "SOLDER",
    "SOLDERED",
    "STUFF",
    "STUFFED",
];
const OTHER_PHRASES: &[&str] = &[
    "DEPOP",
    "DEPOPULATE",
    "DEPOPULATED",
    "DONOTLOAD",
    "DONTLOAD",
    "NOTLOADED",
    "NICHTBESTÜCKT",
    "NICHTBESTUECKT",
    "NICHTBESTÜCKEN",
    "UNBESTÜCKT",
    "NONMONTÉ",
    "NONMONTE",
    "NEPASMONTER",
    "NOMONTAR",
    "NONMONTARE",
    "NONMONTATO",
    "不贴",
    "不焊",
    "空贴",
    "未実装",
    "未实装",
];
/// These are marks when they are a whole value, or stand beside a passive part's quantity.
const AMBIGUOUS: &[&str] =
    &["DNL", "DNS", "NB", "NF", "NI", "NM", "NP", "NU", "NOLOAD", "OMIT", "OMITTED"];
/// These are like the ambiguous ones, but on a switch, relay, jumper or connector they describe a contact.
const STATES_OF_CONTACTS: &[&str] = &["NC", "NOTCONNECTED", "NOTUSED", "OPEN", "UNUSED"];
/// How references begin, for passive parts and for the other parts that have no contacts to describe.
const PASSIVES: &[&str] = &["C", "FB", "L", "R", "RN"];
const ACTIVES: &[&str] = &["D", "IC", "LED", "Q", "TVS", "U", "Y", "ZD"];
/// Words that add nothing to a note such as "Do not fit this part by default".
const FILLERS: &[&str] = &["BY", "COMPONENT", "DEFAULT", "PART", "PLEASE", "THIS"];
/// The longest marks, such as "do not fit" and "D.N.P.", have this many words.
const MAX_WORDS: usize = 3;

const NO: &[&str] = &["0", "F", "FALSE", "N", "NEIN", "NO", "NON", "OFF", "EXCLUDE", "EXCLUDED"];
/// Besides the verbs, the names of fields that say whether a part is fitted.
const INCLUDING_FIELDS: &[&str] = &["BESTÜCKT", "BOM", "INBOM", "INCLUDEINBOM", "LOADED"];
const EXCLUDING_FIELDS: &[&str] = &["EXCLUDE", "EXCLUDEFROMBOM", "IGNORE", "NOBOM", "OMIT"];
/// The names of fields that are read as a value is.
const OPTION_FIELDS: &[&str] =
    &["ASSEMBLYOPTION", "BOMOPTION", "CONFIG", "OPTION", "VALUE", "VARIANT"];

fn words(text: &str) -> Vec<String> {
    let text = text.to_uppercase().replace(['\'', '’'], "");
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The parts of a text that commas, brackets and the like set apart, each as its words.
fn clauses(text: &str) -> Vec<Vec<String>> {
    let text = text.replace(" - ", ";").replace(" / ", ";");
    text.split([',', ';', ':', '(', ')', '[', ']', '|', '\n', '!'])
        .map(words)
        .collect()
}

fn is_phrase(bare: &str) -> bool {
    let negates_verb =
        |negation: &&str| bare.strip_prefix(negation).is_some_and(|verb| VERBS.contains(&verb));
    NEGATIONS.iter().any(negates_verb) || OTHER_PHRASES.contains(&bare)
}

fn starts_with_digit(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether a value, or a field's name, holds a mark that can mean nothing else.
pub fn holds_mark(text: &str) -> bool {
    for clause in clauses(text) {
        for start in 0..clause.len() {
            for end in start + 1..=clause.len().min(start + MAX_WORDS) {
                let run = clause[start..end].concat();
                // A phrase that goes on, as in "no mount holes", is about something else.
                let is_complete = clause.get(end).is_none_or(|next| starts_with_digit(next));
                if ACRONYMS.contains(&run.as_str()) || is_complete && is_phrase(&run) {
                    return true;
                }
            }
        }
    }
    false
}

/// Whether a passive part's value is a quantity with a short mark at either end, such as `10k NC` or `NF/100n`.
fn is_marked_quantity(prefix: &str, value: &str) -> bool {
    let is_short_mark =
        |mark: &str| AMBIGUOUS.contains(&mark) || STATES_OF_CONTACTS.contains(&mark);
    let words = words(value);
    (1..words.len()).any(|cut| {
        let (before, after) = words.split_at(cut);
        let is_leading = is_short_mark(&before.concat()) && starts_with_digit(&after[0]);
        let is_trailing = is_short_mark(&after.concat()) && starts_with_digit(&before[0]);
        let mark = if is_leading { before.concat() } else { after.concat() };
        let follows_bare_number =
            !is_leading && before[cut - 1].chars().all(|c| c.is_ascii_digit());
        let describes_capacitor =
            prefix == "C" && (mark == "NP" || mark == "NF" && follows_bare_number);
        (is_leading || is_trailing) && !describes_capacitor
    })
}

/// Whether this value, on a part with this reference, says that it is not fitted.
pub fn is_unfitted_value(reference: &str, value: &str) -> bool {
    // A part in an EAGLE module is called like FILTER:R1.
    let own_name = reference.rsplit(':').next().unwrap_or_default().to_uppercase();
    let prefix = own_name
        .split(|c: char| !c.is_alphabetic())
        .next()
        .unwrap_or_default();
    let is_passive = PASSIVES.contains(&prefix);
    let has_no_contacts = is_passive || ACTIVES.contains(&prefix);
    let whole = bare(value);
    holds_mark(value)
        || AMBIGUOUS.contains(&whole.as_str())
        || has_no_contacts && STATES_OF_CONTACTS.contains(&whole.as_str())
        || is_passive && is_marked_quantity(prefix, value)
}

/// Whether free text has a clause that is a mark and no more. "Do not place near the antenna" has none.
fn has_marking_clause(text: &str) -> bool {
    let sentences = text.replace(". ", ";");
    let mut all = clauses(&sentences);
    all.push(words(text));
    all.into_iter().any(|mut clause| {
        clause.retain(|word| !FILLERS.contains(&word.as_str()));
        let clause = clause.concat();
        ACRONYMS.contains(&clause.as_str()) || is_phrase(&clause)
    })
}

fn is_unfitted_field(reference: &str, name: &str, text: &str) -> bool {
    let bare_name = bare(name);
    let bare_name = bare_name.as_str();
    let answer = bare(text);
    let is_no = NO.contains(&answer.as_str());
    if holds_mark(name) || EXCLUDING_FIELDS.contains(&bare_name) {
        let is_blank =
            ["", "~", "-"].contains(&text.trim()) || ["NA", "NONE"].contains(&answer.as_str());
        let says_fitted =
            is_no && !answer.starts_with("EXCLUDE") || VERBS.contains(&answer.as_str());
        return !is_blank && !says_fitted;
    }
    if VERBS.contains(&bare_name) || INCLUDING_FIELDS.contains(&bare_name) {
        return is_no || is_unfitted_value(reference, text);
    }
    if OPTION_FIELDS.contains(&bare_name) {
        return is_unfitted_value(reference, text);
    }
    // A part number is taken whole, since one may well end in -NC.
    let is_mark_for_number = is_part_number(name) && is_unfitted_value(reference, &answer);
    is_mark_for_number || has_marking_clause(text)
}

/// Whether a part's value or any of its fields says that it is not fitted.
pub fn is_unfitted(reference: &str, value: &str, fields: &Fields) -> bool {
    is_unfitted_value(reference, value)
        || fields
            .iter()
            .any(|(name, text)| is_unfitted_field(reference, name, text))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_mark_in_a_value_is_found_in_any_case_and_punctuation() {
        let marks = "DNP|dnp|D.N.P.|d/n/f|10k (DNP)|0R_DNF|DNI-10k|Do not populate|DoNotFit|don't place|10k, not fitted|\
            No-Stuff|NOPOP|nofit|no load|unpopulated|Not Mounted|not installed 10k|N.F.|n/c|NC|NP|N.M.|10k NC|NC/0R|\
            4k7 (n.f.)|open|nicht bestückt|n.b.|non monté|不贴";
        for value in marks.split('|') {
            assert!(is_unfitted_value("R1", value), "{value}");
        }
        assert!(is_unfitted_value("C1", "100nF NF") && is_unfitted_value("FILTER:C1", "NC"));
    }

    #[test]
    fn a_real_part_is_not_taken_for_a_mark() {
        for (reference, values) in [
            ("U1", "|DNP3|NC7SZ04|ADNP|UNO|NOT gate|no-pop amplifier|TS5A3160 NC"),
            ("SW1", "NC|N.C.|SW_Push NC|NO|NO/NC"),
            ("K1", "NC|Relay 5V NC"),
            ("JP1", "Open"),
            ("J1", "NC|Jack no mount holes"),
            ("C1", "100 nF|2.2 NF|4,7 nF|10uF NP|100p NP0|100nF"),
            ("D1", "850 nm"),
            ("L1", "CDRH5D28-NP"),
        ] {
            for value in values.split('|') {
                assert!(!is_unfitted_value(reference, value), "{reference} {value}");
            }
        }
    }

    #[test]
    fn a_field_marks_a_part_by_its_name_or_by_its_text() {
        let is_marked = |field: &str| {
            let (name, text) = field.split_once('=').unwrap();
            is_unfitted("R1", "10k", &[(name.into(), text.into())].into())
        };
        let marks = "DNP=x|dnp=*|Do_Not_Place=TRUE|Populate=No|FITTED=0|Mounted=no|Assembly=DNP|Config=DNF DNC|\
            Variant=n.f.|BOM=EXCLUDE|IGNORE=1|MPN=DNP|LCSC=N/C|Note=Do not fit this part.|Status=d.n.p.|\
            Comment=Pull-up (not fitted)";
        for field in marks.split('|') {
            assert!(is_marked(field), "{field}");
        }
        let others = "DNP=|DNP=No|DNP=false|DNP=~|DNP=Fit|Populate=Yes|Populate=|Mount=SMD|IGNORE=0|Type=NC|\
            Note=Do not place near the antenna|Description=Regulator, 5 µA (no load)|Status=Not Recommended|\
            Datasheet=https://example.com/dnp/a.pdf|MPN=1210-NC|Comment=Fit if R2 is DNP";
        for field in others.split('|') {
            assert!(!is_marked(field), "{field}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn no_case_or_punctuation_hides_a_mark(
            value in "([1-9]k[ _/(-])?([dD][. _-]?[nN][. _-]?[pPfFiI]|[dD][oO][. _-]?[nN][oO][tT][. _-]?[fF][iI][tT])[.)!*]?"
        ) {
            prop_assert!(is_unfitted_value("U1", &value));
        }

        #[test]
        fn no_text_causes_a_panic(name in "[RSDKNCFß1é #/(:]{0,6}", text in "[DNCFPß1é ./(:]{0,9}") {
            let fields = [(name.clone(), text.clone())].into();
            let _ = crate::part_numbers(&name, &fields);
            prop_assert!(is_unfitted("R1", &text, &fields) || !is_unfitted_value("R1", &text));
        }
    }
}
