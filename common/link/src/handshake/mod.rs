//! The Noise XX handshake that starts a link, in which each side proves its key.
//!
//! 1. The desktop sends a temporary key.
//! 2. The relay sends a temporary key, and proves its own key.
//! 3. The desktop proves its own key, and sends its [`Hello`] and the join secret.
//! 4. The relay sends its verdict: a [`Welcome`], or the reason for a refusal.
//!
//! The desktop checks the relay's key before step 3. So an impostor learns neither the desktop's
//! key, nor its name, nor the join secret.

mod desktop;
mod identity;
mod messages;
mod noise;
mod relay;

use std::time::Duration;

pub use desktop::{Joined, join};
pub use identity::Identity;
pub use messages::{Hello, PROTOCOL, Welcome};
pub use relay::{JoinRequest, receive};

/// The timeout for all of connecting, from the first packet to the relay's verdict.
pub const TIMEOUT: Duration = Duration::from_secs(20);
