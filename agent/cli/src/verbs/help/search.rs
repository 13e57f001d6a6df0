//! Searching for verbs by the words in their names and descriptions.

use adom_protocol::VerbSpec;

const MAX_MATCHES: usize = 8;
const MAX_WORDS: usize = 20;
/// Shorter words, such as "a" and "to", are ignored.
const MIN_WORD_BYTES: usize = 3;

const NAME_WEIGHT: f64 = 4.0;
const SUMMARY_WEIGHT: f64 = 2.0;
const TOPIC_WEIGHT: f64 = 2.0;
const NOTES_WEIGHT: f64 = 1.0;

struct Match<'a> {
    spec: &'a VerbSpec,
    score: f64,
}

/// Returns the verbs that match `query`, best first. The query must be in lower case.
///
/// A word counts most when it is in a verb's name. A word that many verbs have counts for less.
pub fn search<'a>(query: &str, known: &[&'a VerbSpec]) -> Vec<&'a VerbSpec> {
    let mut matches: Vec<_> = known.iter().map(|spec| Match { spec, score: 0.0 }).collect();
    for word in search_words(query) {
        let weights: Vec<_> = known.iter().map(|spec| weight_in(spec, word)).collect();
        let verbs_with_word = weights.iter().filter(|weight| **weight > 0.0).count();
        if verbs_with_word == 0 {
            continue;
        }
        for (candidate, weight) in std::iter::zip(&mut matches, weights) {
            candidate.score += weight / verbs_with_word as f64;
        }
    }

    matches.retain(|candidate| candidate.score > 0.0);
    matches.sort_by(|a, b| b.score.total_cmp(&a.score));
    matches
        .into_iter()
        .take(MAX_MATCHES)
        .map(|candidate| candidate.spec)
        .collect()
}

/// Splits a query into words. A final "s" is dropped, so that "files" finds "file".
fn search_words(query: &str) -> impl Iterator<Item = &str> {
    query
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() >= MIN_WORD_BYTES)
        .map(|word| word.trim_end_matches('s'))
        .take(MAX_WORDS)
}

/// Adds up the weights of the parts of a verb's description that contain `word`.
fn weight_in(spec: &VerbSpec, word: &str) -> f64 {
    let parts = [
        (spec.name.as_str(), NAME_WEIGHT),
        (spec.summary.as_str(), SUMMARY_WEIGHT),
        (spec.topic.as_str(), TOPIC_WEIGHT),
        (spec.notes.as_deref().unwrap_or_default(), NOTES_WEIGHT),
    ];
    let mut total = 0.0;
    for (text, weight) in parts {
        if text.to_lowercase().contains(word) {
            total += weight;
        }
    }
    total
}
