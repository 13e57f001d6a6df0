//! The passwords that agents have typed into a browser, or have put in its addresses.
//!
//! A script's value and the console could repeat those, and a script's value goes into the journal.
//! A saved password must never be remembered here, since masking it would confirm a guess.

use std::cmp::Reverse;
use std::collections::VecDeque;

use adom_protocol::secret::MASK;
use parking_lot::Mutex;
use serde_json::Value;

use super::spelling;

const MAX_REMEMBERED: usize = 32;

/// The latest typed passwords, oldest first.
#[derive(Default)]
pub struct TypedPasswords(Mutex<VecDeque<Typed>>);

struct Typed {
    password: String,
    /// Whether it came key by key or in pieces, so that more of it may follow.
    may_grow: bool,
}

impl TypedPasswords {
    /// Has a password masked from now on.
    pub fn remember(&self, password: &str) {
        self.add(Typed { password: password.to_owned(), may_grow: false });
    }

    /// Has what a password field holds so far masked, in place of the beginning that it grew from.
    pub fn remember_so_far(&self, password: &str) {
        self.add(Typed { password: password.to_owned(), may_grow: true });
    }

    fn add(&self, mut new: Typed) {
        if new.password.is_empty() {
            return;
        }
        let mut passwords = self.0.lock();
        let has_grown = |last: &Typed| last.may_grow && new.password.starts_with(&last.password);
        if new.may_grow && passwords.back().is_some_and(has_grown) {
            passwords.pop_back();
        }
        new.may_grow &= passwords.iter().all(|known| known.password != new.password);
        passwords.retain(|known| known.password != new.password);
        passwords.push_back(new);
        if passwords.len() > MAX_REMEMBERED {
            passwords.pop_front();
        }
    }

    /// Masks the passwords in a text.
    pub fn conceal(&self, text: &mut String) {
        let typed = self.0.lock();
        let mut passwords: Vec<&str> = typed.iter().map(|known| known.password.as_str()).collect();
        // One password may be part of another, whose rest would then show.
        passwords.sort_by_key(|password| Reverse(password.len()));
        for password in passwords {
            let masked = spelling::replace_echoes(text.as_bytes(), password, MASK);
            *text = String::from_utf8_lossy(&masked).into_owned();
        }
    }

    /// Masks the passwords in every string and number inside `value`.
    pub fn conceal_within(&self, value: &mut Value) {
        let inner: Vec<&mut Value> = match value {
            Value::String(text) => return self.conceal(text),
            Value::Array(items) => items.iter_mut().collect(),
            Value::Object(fields) => fields.values_mut().collect(),
            Value::Number(number) => {
                let digits = number.to_string();
                if self.0.lock().iter().any(|known| known.password == digits) {
                    *value = MASK.into();
                }
                return;
            }
            Value::Null | Value::Bool(_) => return,
        };
        for value in inner {
            self.conceal_within(value);
        }
    }
}
