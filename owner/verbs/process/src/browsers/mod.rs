//! The owner's own web browsers: where each is installed, its version and its profiles.

mod known;
mod profiles;
mod version;

pub use known::Browser;
pub use profiles::Profile;
pub use version::version_of;
