//! Tests of the dispatcher with a real gate and journal, a few made-up verbs, and no network.

mod at_most_once;
mod fixture;
mod journal_failures;
mod refusals;
mod timeouts;
