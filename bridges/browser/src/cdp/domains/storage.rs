//! The `Storage` domain: all the cookies of a browser at once.

use adom_bridge_sdk::Fields;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::cdp::command::Command;

/// Lists every cookie.
#[derive(Serialize)]
pub struct GetAllCookies {}

impl Command for GetAllCookies {
    const METHOD: &'static str = "Storage.getCookies";
    type Reply = AllCookies;
}

/// The reply to [`GetAllCookies`]. The cookies have no type, so that none of their fields is lost.
#[derive(Deserialize)]
pub struct AllCookies {
    pub cookies: Vec<Fields>,
}

/// Sets many cookies.
#[derive(Serialize)]
pub struct SetCookies {
    pub cookies: Vec<Fields>,
}

impl Command for SetCookies {
    const METHOD: &'static str = "Storage.setCookies";
    type Reply = IgnoredAny;
}
