//! The accessibility API, for reading and operating other applications' windows and controls.
//!
//! Almost every call is a message to the application, and waits up to the element's timeout.

mod element;
mod error;
mod observer;
mod value;

pub use element::Element;
pub use error::AxError;
pub use observer::Observer;
pub use value::Value;
