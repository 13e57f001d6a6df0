//! What the windows do differently on macOS.

use eframe::{EventLoopBuilder, UserEvent};

/// Keeps the window's process out of the Dock, and keeps a new window from taking the focus.
#[cfg(target_os = "macos")]
pub fn stay_out_of_the_dock(builder: &mut EventLoopBuilder<UserEvent>) {
    use winit::platform::macos::{ActivationPolicy, EventLoopBuilderExtMacOS};
    builder.with_activation_policy(ActivationPolicy::Accessory);
    builder.with_activate_ignoring_other_apps(false);
}

/// Does nothing, since only macOS has a Dock.
#[cfg(not(target_os = "macos"))]
pub fn stay_out_of_the_dock(_builder: &mut EventLoopBuilder<UserEvent>) {}
