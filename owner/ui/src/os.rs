//! What the windows do differently on one system.

use eframe::{EventLoopBuilder, UserEvent};

/// Nor does a new window take the focus there.
#[cfg(target_os = "macos")]
pub fn stay_out_of_the_dock(builder: &mut EventLoopBuilder<UserEvent>) {
    use winit::platform::macos::{ActivationPolicy, EventLoopBuilderExtMacOS};
    builder
        .with_activation_policy(ActivationPolicy::Accessory)
        .with_activate_ignoring_other_apps(false);
}

#[cfg(not(target_os = "macos"))]
pub fn stay_out_of_the_dock(_: &mut EventLoopBuilder<UserEvent>) {}
