//! The verb that reads, sets and clears cookies.

use adom_bridge_sdk::{Cx, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declare::spec;
use crate::call::{TabArgs, TabCall};
use crate::cdp::network::{Cookie, DeleteCookies, GetCookies, SetCookie};
use crate::page::Tab;

/// Returns the verb of this module.
pub fn verb() -> Verb {
    let declaration = spec("browser_cookies", "Read the page's cookies, or set or clear some.")
        .notes("A named profile's hold the owner's sign-ins, so it asks.")
        .changes();
    Verb::new(declaration, cookies)
}

#[derive(Deserialize, JsonSchema)]
struct CookiesArgs {
    /// The address whose cookies are meant. Default: the page's own.
    url: Option<String>,
    /// The cookies to set.
    #[schemars(extend("secret" = "value"))]
    #[serde(default)]
    set: Vec<Cookie>,
    /// First delete the cookies that the address has.
    #[serde(default)]
    clear: bool,
    #[serde(flatten)]
    tab: TabArgs,
}

#[derive(Serialize, JsonSchema)]
struct CookiesResult {
    /// The address's cookies, after any change.
    #[schemars(extend("secret" = "value"))]
    cookies: Vec<Cookie>,
}

async fn cookies(cx: Cx, args: CookiesArgs) -> Result<CookiesResult> {
    let call = TabCall::with_page_access(cx, &args.tab).await?;
    let url = args.url.unwrap_or_else(|| call.tab.url());
    if let Some(profile) = call.browser().profile() {
        let purpose = format!(
            "Read and change the cookies for {url} in the profile {profile}, which hold its \
             sign-ins."
        );
        call.need_private(&purpose).await?;
    }

    if args.clear {
        for Cookie { name, domain, path, .. } in cookies_for(&call.tab, &url).await? {
            call.tab.send(DeleteCookies { name, domain, path }).await?;
        }
    }
    for mut cookie in args.set {
        // The browser lists a session cookie with `expires` as -1. To set such a cookie, `expires`
        // must be left out.
        cookie.expires = cookie.expires.filter(|seconds| *seconds >= 0.0);
        call.tab.send(SetCookie { cookie, url: &url }).await?;
    }
    Ok(CookiesResult { cookies: cookies_for(&call.tab, &url).await? })
}

async fn cookies_for(tab: &Tab, url: &str) -> Result<Vec<Cookie>> {
    let list = tab.send(GetCookies { urls: vec![url] }).await?;
    Ok(list.cookies)
}
