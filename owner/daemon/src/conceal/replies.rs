//! Masking the secrets in a reply.
//!
//! The content that a caller asked for, such as a file or a command's output, reaches it unchanged.
//! Only the copy in the journal is masked throughout.

use adom_protocol::secret::MASK;
use adom_protocol::{Fields, Reply};
use serde_json::Value;

use super::arguments::CallSecrets;
use super::urls::{self, Reader};

/// The fields in which verbs report addresses, at any depth of a reply.
const ADDRESS_FIELDS: [&str; 4] = ["url", "failed", "title", "opened"];

/// Masks what a reply would repeat of its call's secrets, and the passwords of its addresses.
pub fn conceal_for_caller(reply: &mut Reply, secrets: &CallSecrets) {
    if let Some(message) = &mut reply.error {
        *message = secrets.conceal_in(message, Reader::Caller);
    }
    if let Some(hint) = &mut reply.hint {
        *hint = urls::conceal(hint, Reader::Caller);
    }
    for (name, value) in &mut reply.fields {
        conceal_addresses(name, value);
    }
}

fn conceal_addresses(name: &str, value: &mut Value) {
    if ADDRESS_FIELDS.contains(&name) {
        return urls::conceal_within(value, Reader::Caller);
    }
    match value {
        Value::Array(items) => {
            for item in items {
                conceal_addresses(name, item);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                conceal_addresses(name, field);
            }
        }
        _ => {}
    }
}

/// Returns the copy of a reply that the journal may keep, with `secret_fields` masked whole.
pub fn for_journal(reply: &Reply, secret_fields: &[String]) -> Reply {
    let mut stored = reply.clone();
    mask_fields(&mut stored.fields, secret_fields);
    // A batch's reply holds those of its steps.
    if let Some(Value::Array(results)) = stored.fields.get_mut("results") {
        for result in results.iter_mut().filter_map(Value::as_object_mut) {
            mask_fields(result, secret_fields);
        }
    }

    for text in [&mut stored.error, &mut stored.hint].into_iter().flatten() {
        *text = urls::conceal(text, Reader::Journal);
    }
    for value in stored.fields.values_mut() {
        urls::conceal_within(value, Reader::Journal);
    }
    stored
}

fn mask_fields(fields: &mut Fields, names: &[String]) {
    for name in names {
        if let Some(value) = fields.get_mut(name) {
            *value = MASK.into();
        }
    }
}
