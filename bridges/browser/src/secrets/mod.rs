//! Keeping passwords from agents.
//!
//! A saved password never enters a page. Its field gets a random *stand-in*, and the bridge swaps
//! the password in as the sign-in request leaves the browser. So whatever reads the page, be it a
//! script, a screenshot or the clipboard, finds only the stand-in.
//!
//! - `spelling` finds a password in a body, however that is encoded.
//! - `swap` decides which requests get the password, and cleans their responses.
//! - `typed` remembers the passwords that agents have typed themselves.

mod spelling;
mod swap;
mod typed;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
pub use swap::{Swap, SwapRules};
use typed::TypedPasswords;

/// What one browser knows of passwords.
#[derive(Default)]
pub struct Secrets {
    /// The swaps in force, by the protocol sessions in which they pause requests.
    pub swaps: Mutex<HashMap<String, Arc<Swap>>>,
    pub typed: TypedPasswords,
    exclusive_use: Mutex<Option<ExclusiveUse>>,
}

/// The two uses of a browser that rule each other out for as long as it runs. A raw command could
/// plant a script that outlasts a reload, or watch a request after its swap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExclusiveUse {
    RawCommands,
    SavedPasswords,
}

impl Secrets {
    /// Says whether the browser has not been put to the other use.
    pub fn allows(&self, wanted: ExclusiveUse) -> bool {
        self.exclusive_use.lock().is_none_or(|taken| taken == wanted)
    }

    /// Puts the browser to this use, and says whether that is allowed.
    pub fn claim(&self, wanted: ExclusiveUse) -> bool {
        *self.exclusive_use.lock().get_or_insert(wanted) == wanted
    }
}
