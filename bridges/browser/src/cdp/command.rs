//! The trait that every protocol command implements.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The parameters of a protocol command, tied to its method name and its reply.
pub trait Command: Serialize {
    /// The method's name, such as `Page.navigate`.
    const METHOD: &'static str;

    /// The reply. It lists only the fields that the bridge reads, or is `IgnoredAny` for none.
    type Reply: DeserializeOwned;
}
