//! One running browser. It knows nothing of how it was started, or of verbs.
//!
//! - `instance` defines [`Browser`], and opens and closes its tabs.
//! - `isolation` is what the bridge keeps for a browser that it launched itself.
//! - `downloads` moves that browser's downloads into the owner's Downloads folder.
//! - `events` keeps the list of tabs up to date, and passes each tab its events.
//! - `connection` joins a browser to the pipe or the socket that carries its messages.
//! - `temp_folder` makes the folders that last as long as a browser.

mod connection;
mod downloads;
mod events;
mod instance;
mod isolation;
mod temp_folder;

pub use downloads::{Download, DownloadState, Downloads};
pub use instance::Browser;
pub use isolation::Isolation;
pub use temp_folder::create_temp_folder;
