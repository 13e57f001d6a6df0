//! Keeps idle direct connections to applications for reuse.
//!
//! An application that is built on the accessibility library ATK, such as a GTK 3 application,
//! offers a socket of its own. Requests over it bypass the shared accessibility bus.

use std::collections::HashMap;

use parking_lot::Mutex;
use zbus::Connection;

/// Past this many entries, the pool forgets which applications offer no socket. Most of those
/// applications will have ended by then.
const MAX_APPLICATIONS: usize = 500;

/// A connection to one application's own socket. Only one call uses it at a time.
pub struct DirectConnection {
    /// The peer-to-peer D-Bus connection.
    pub connection: Connection,
    /// The application's name on the bus.
    pub app: String,
    /// Whether the application's toolkit is GTK, rather than another that uses ATK.
    pub is_gtk: bool,
}

/// What is known about an application's socket.
pub enum PoolEntry {
    /// There is a connection to it that no call is using.
    Idle(DirectConnection),
    /// The application has no socket that can be used.
    NotOffered,
}

/// At most one idle connection for each application.
#[derive(Default)]
pub struct DirectPool {
    by_app: Mutex<HashMap<String, PoolEntry>>,
}

impl DirectPool {
    /// Returns what is known about `app`. An idle connection is removed from the pool.
    pub fn take(&self, app: &str) -> Option<PoolEntry> {
        let mut by_app = self.by_app.lock();
        if matches!(by_app.get(app), Some(PoolEntry::NotOffered)) {
            return Some(PoolEntry::NotOffered);
        }

        // The pool is tidied first, so that a closed connection is never handed out.
        by_app.retain(|_app, entry| !entry.is_closed());
        if by_app.len() > MAX_APPLICATIONS {
            by_app.retain(|_app, entry| matches!(entry, PoolEntry::Idle(_)));
        }
        by_app.remove(app)
    }

    /// Keeps a connection for the next call to its application.
    pub fn put_back(&self, direct: DirectConnection) {
        self.by_app.lock().insert(direct.app.clone(), PoolEntry::Idle(direct));
    }

    /// Remembers that `app` has no socket, so that it is not asked again.
    pub fn note_not_offered(&self, app: &str) {
        self.by_app.lock().insert(app.to_owned(), PoolEntry::NotOffered);
    }
}

impl PoolEntry {
    fn is_closed(&self) -> bool {
        match self {
            Self::Idle(direct) => direct.connection.is_closed(),
            Self::NotOffered => false,
        }
    }
}
