//! The sign-ins that the owner has saved for agents to use, but not to see.

use adom_protocol::secret::Password;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What anyone may know of a saved sign-in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CredentialView {
    /// The name that browser_fill takes as `credential`.
    pub name: String,
    /// The sites that it may be filled in on and sent to, such as https://example.com.
    pub origins: Vec<String>,
}

/// The list of saved sign-ins.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Credentials {
    /// The saved sign-ins, in the order of their names.
    pub credentials: Vec<CredentialView>,
}

/// A sign-in that the owner wants saved.
#[derive(Debug, Serialize, Deserialize)]
pub struct NewCredential {
    /// The name by which agents will ask for it.
    pub name: String,
    /// The addresses of its sites, as the owner typed them.
    pub sites: Vec<String>,
    /// The user's name, or an empty text if the site asks for none.
    pub username: String,
    /// The password.
    pub password: Password,
}
