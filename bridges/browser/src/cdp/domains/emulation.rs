//! The `Emulation` domain: making a page believe that it runs on another device or elsewhere.
//!
//! Where a command takes a string, the empty string removes the override.

use serde::Serialize;
use serde::de::IgnoredAny;

use crate::cdp::command::Command;

/// Makes the page behave as if it had the focus, even while it is hidden.
#[derive(Serialize)]
pub struct SetFocusEmulationEnabled {
    pub enabled: bool,
}

impl Command for SetFocusEmulationEnabled {
    const METHOD: &'static str = "Emulation.setFocusEmulationEnabled";
    type Reply = IgnoredAny;
}

/// Overrides the screen. A width, height or scale factor of zero keeps its real value.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SetDeviceMetricsOverride {
    /// The view's width, in CSS pixels.
    pub width: u16,
    /// The view's height, in CSS pixels.
    pub height: u16,
    pub device_scale_factor: f64,
    pub mobile: bool,
}

impl Command for SetDeviceMetricsOverride {
    const METHOD: &'static str = "Emulation.setDeviceMetricsOverride";
    type Reply = IgnoredAny;
}

/// Restores the real screen.
#[derive(Serialize)]
pub struct ClearDeviceMetricsOverride {}

impl Command for ClearDeviceMetricsOverride {
    const METHOD: &'static str = "Emulation.clearDeviceMetricsOverride";
    type Reply = IgnoredAny;
}

/// Gives the page a touch screen, or takes it away.
#[derive(Serialize)]
pub struct SetTouchEmulationEnabled {
    pub enabled: bool,
}

impl Command for SetTouchEmulationEnabled {
    const METHOD: &'static str = "Emulation.setTouchEmulationEnabled";
    type Reply = IgnoredAny;
}

/// Overrides the answers to CSS media queries.
#[derive(Serialize)]
pub struct SetEmulatedMedia<'a> {
    pub features: Vec<MediaFeature<'a>>,
}

impl Command for SetEmulatedMedia<'_> {
    const METHOD: &'static str = "Emulation.setEmulatedMedia";
    type Reply = IgnoredAny;
}

/// The answer to one CSS media query, such as `prefers-color-scheme`.
#[derive(Serialize)]
pub struct MediaFeature<'a> {
    pub name: &'a str,
    pub value: &'a str,
}

/// Overrides the locale, with one such as `de-DE`.
#[derive(Serialize)]
pub struct SetLocaleOverride<'a> {
    pub locale: &'a str,
}

impl Command for SetLocaleOverride<'_> {
    const METHOD: &'static str = "Emulation.setLocaleOverride";
    type Reply = IgnoredAny;
}

/// Overrides the time zone, with one such as `Europe/Berlin`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SetTimezoneOverride<'a> {
    pub timezone_id: &'a str,
}

impl Command for SetTimezoneOverride<'_> {
    const METHOD: &'static str = "Emulation.setTimezoneOverride";
    type Reply = IgnoredAny;
}

/// Overrides the browser's name for itself.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SetUserAgentOverride<'a> {
    pub user_agent: &'a str,
}

impl Command for SetUserAgentOverride<'_> {
    const METHOD: &'static str = "Emulation.setUserAgentOverride";
    type Reply = IgnoredAny;
}

/// Overrides the computer's position.
#[derive(Serialize)]
pub struct SetGeolocationOverride {
    pub latitude: f64,
    pub longitude: f64,
    /// The position's uncertainty, in metres.
    pub accuracy: u32,
}

impl Command for SetGeolocationOverride {
    const METHOD: &'static str = "Emulation.setGeolocationOverride";
    type Reply = IgnoredAny;
}

/// Restores the real position.
#[derive(Serialize)]
pub struct ClearGeolocationOverride {}

impl Command for ClearGeolocationOverride {
    const METHOD: &'static str = "Emulation.clearGeolocationOverride";
    type Reply = IgnoredAny;
}
