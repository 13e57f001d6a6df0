//! A test's own connection to the X server, with which it inspects and changes what it needs.

use std::os::unix::net::UnixStream;

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{Atom, ConnectionExt, Window};
use x11rb::rust_connection::{DefaultStream, RustConnection};

const COOKIE_LENGTH: usize = 16;

/// An open connection to a virtual display.
pub struct XClient {
    pub connection: RustConnection,
    pub root: Window,
}

impl XClient {
    /// Connects to a display such as `:3`, with the cookie that ends the Xauthority file.
    pub fn connect(display_name: &str, authority_path: &str) -> Self {
        let authority = std::fs::read(authority_path).unwrap();
        let cookie = authority[authority.len() - COOKIE_LENGTH..].to_vec();
        let protocol = b"MIT-MAGIC-COOKIE-1".to_vec();

        // The display `:3` listens on the socket `/tmp/.X11-unix/X3`.
        let socket = UnixStream::connect(display_name.replace(':', "/tmp/.X11-unix/X")).unwrap();
        let (stream, _) = DefaultStream::from_unix_stream(socket).unwrap();
        let screen = 0;
        let connection =
            RustConnection::connect_to_stream_with_auth_info(stream, screen, protocol, cookie)
                .unwrap();
        let root = connection.setup().roots[screen].root;
        Self { connection, root }
    }

    /// Returns the server's number for a name.
    pub fn atom(&self, name: &str) -> Atom {
        let only_if_exists = false;
        let pending = self.connection.intern_atom(only_if_exists, name.as_bytes()).unwrap();
        pending.reply().unwrap().atom
    }

    /// Returns a bitmap of the keys that are down.
    pub fn keys_down(&self) -> [u8; 32] {
        self.connection.query_keymap().unwrap().reply().unwrap().keys
    }
}
