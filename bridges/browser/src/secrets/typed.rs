//! The passwords that agents have typed into a browser, or have put in its addresses.
//!
//! A script's value and the console could repeat those, and a script's value goes into the journal.
//! A saved password must never be remembered here, since masking it would confirm a guess.

use std::collections::VecDeque;

use adom_protocol::secret::MASK;
use parking_lot::Mutex;
use serde_json::Value;

use super::spelling;

const MAX_REMEMBERED: usize = 32;

/// The latest typed passwords, oldest first.
#[derive(Default)]
pub struct TypedPasswords(Mutex<VecDeque<String>>);

impl TypedPasswords {
    /// Has a password masked from now on.
    pub fn remember(&self, password: &str) {
        let mut passwords = self.0.lock();
        passwords.retain(|known| known != password);
        passwords.push_back(password.to_owned());
        if passwords.len() > MAX_REMEMBERED {
            passwords.pop_front();
        }
    }

    /// Masks the passwords in a text.
    pub fn conceal(&self, text: &mut String) {
        for password in self.0.lock().iter() {
            let masked = spelling::replace_echoes(text.as_bytes(), password, MASK);
            *text = String::from_utf8_lossy(&masked).into_owned();
        }
    }

    /// Masks the passwords in every string inside `value`.
    pub fn conceal_within(&self, value: &mut Value) {
        let inner: Vec<&mut Value> = match value {
            Value::String(text) => return self.conceal(text),
            Value::Array(items) => items.iter_mut().collect(),
            Value::Object(fields) => fields.values_mut().collect(),
            Value::Null | Value::Bool(_) | Value::Number(_) => return,
        };
        for value in inner {
            self.conceal_within(value);
        }
    }
}
