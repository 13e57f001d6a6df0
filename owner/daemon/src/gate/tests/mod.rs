//! Tests of the gate by itself, with a real config file and journal but no dispatcher.

mod fixture;
mod grants;
#[cfg(unix)]
mod path_rules;
mod prompts;
