//! The verb that makes a page believe that it runs on another device, or in another place.

use adom_bridge_sdk::{Cx, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::Deserialize;

use super::declare::spec;
use crate::call::{TabArgs, TabCall};
use crate::cdp::browser::SetPermission;
use crate::cdp::emulation::{
    ClearDeviceMetricsOverride, ClearGeolocationOverride, MediaFeature, SetDeviceMetricsOverride,
    SetEmulatedMedia, SetGeolocationOverride, SetLocaleOverride, SetTimezoneOverride,
    SetTouchEmulationEnabled, SetUserAgentOverride,
};
use crate::cdp::network::EmulateNetworkConditions;
use crate::page::Tab;

const MAX_SCREEN_SIDE: u16 = 8192;
const MAX_SCALE_FACTOR: f64 = 4.0;
const GEOLOCATION_ACCURACY_METRES: u32 = 10;

/// Returns the verb of this module.
pub fn verb() -> Verb {
    let summary =
        "Give a tab another screen, colour scheme, language, time zone, place or connection.";
    let declaration = spec("browser_emulate", summary)
        .example(r#"{"width":390,"height":844,"mobile":true}"#)
        .changes();
    Verb::new(declaration, emulate)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EmulateArgs {
    /// The view's width, in CSS pixels.
    width: Option<u16>,
    /// The view's height, in CSS pixels.
    height: Option<u16>,
    /// The screen's pixels per CSS pixel.
    device_scale_factor: Option<f64>,
    /// Whether to act as a phone, with touch.
    mobile: Option<bool>,
    /// The preferred colour scheme: light or dark.
    color_scheme: Option<String>,
    /// The locale, such as de-DE.
    locale: Option<String>,
    /// The time zone, such as Europe/Berlin.
    timezone: Option<String>,
    /// The User-Agent to send.
    user_agent: Option<String>,
    /// The position, as [latitude, longitude].
    geolocation: Option<[f64; 2]>,
    /// Whether to cut the page's connection.
    offline: Option<bool>,
    /// First undo every earlier override.
    #[serde(default)]
    reset: bool,
    #[serde(flatten)]
    tab: TabArgs,
}

impl EmulateArgs {
    /// Returns what to send for a text setting, if anything. The empty string undoes an override.
    fn text_to_send<'a>(&self, setting: &'a Option<String>) -> Option<&'a str> {
        match setting {
            Some(text) => Some(text),
            None if self.reset => Some(""),
            None => None,
        }
    }
}

async fn emulate(cx: Cx, args: EmulateArgs) -> Result<Nothing> {
    let call = TabCall::with_page_access(cx, &args.tab).await?;
    let tab = &call.tab;
    if args.reset {
        tab.send(ClearDeviceMetricsOverride {}).await?;
        tab.send(ClearGeolocationOverride {}).await?;
    }

    emulate_screen(tab, &args).await?;
    emulate_preferences(tab, &args).await?;
    if let Some([latitude, longitude]) = args.geolocation {
        let accuracy = GEOLOCATION_ACCURACY_METRES;
        tab.send(SetGeolocationOverride { latitude, longitude, accuracy })
            .await?;
    }
    if args.offline == Some(true) {
        tab.send(EmulateNetworkConditions::OFFLINE).await?;
    } else if args.offline == Some(false) || args.reset {
        tab.send(EmulateNetworkConditions::ONLINE).await?;
    }

    // The position is set above. Letting pages ask for it is a second step, which may prompt.
    if args.geolocation.is_some() {
        grant_geolocation(&call).await?;
    }
    Ok(Nothing {})
}

async fn emulate_screen(tab: &Tab, args: &EmulateArgs) -> Result<()> {
    let changes_screen = args.width.is_some()
        || args.height.is_some()
        || args.device_scale_factor.is_some()
        || args.mobile.is_some();
    let mobile = args.mobile.unwrap_or(false);

    if changes_screen {
        // A width, height or scale factor of zero tells the browser to keep the real one.
        let scale_factor = args.device_scale_factor.unwrap_or(0.0);
        let metrics = SetDeviceMetricsOverride {
            width: args.width.unwrap_or(0).min(MAX_SCREEN_SIDE),
            height: args.height.unwrap_or(0).min(MAX_SCREEN_SIDE),
            device_scale_factor: scale_factor.clamp(0.0, MAX_SCALE_FACTOR),
            mobile,
        };
        tab.send(metrics).await?;
    }
    if changes_screen || args.reset {
        tab.send(SetTouchEmulationEnabled { enabled: mobile }).await?;
    }
    Ok(())
}

async fn emulate_preferences(tab: &Tab, args: &EmulateArgs) -> Result<()> {
    if let Some(scheme) = args.text_to_send(&args.color_scheme) {
        let features = vec![MediaFeature { name: "prefers-color-scheme", value: scheme }];
        tab.send(SetEmulatedMedia { features }).await?;
    }
    if let Some(locale) = args.text_to_send(&args.locale) {
        tab.send(SetLocaleOverride { locale }).await?;
    }
    if let Some(timezone_id) = args.text_to_send(&args.timezone) {
        tab.send(SetTimezoneOverride { timezone_id }).await?;
    }
    if let Some(user_agent) = args.text_to_send(&args.user_agent) {
        tab.send(SetUserAgentOverride { user_agent }).await?;
    }
    Ok(())
}

/// Lets pages ask for their position.
///
/// This needs the `private` permission, because the setting applies to the whole browser. A tab
/// with no emulated position could then learn where the owner really is.
async fn grant_geolocation(call: &TabCall) -> Result<()> {
    call.need_private("Let this browser's pages ask where this computer is.")
        .await?;
    // This fails in the owner's own browser, whose permissions are left alone.
    call.browser().require_isolation()?;
    call.browser().send(SetPermission::GRANT_GEOLOCATION).await?;
    Ok(())
}
