//! The browser bridge, on a real Chromium.
//!
//! Most pages come from the small shop in `fixtures/shop.py`. A session that is opened with
//! `"from": "agent"` reaches it as the agent's own localhost, which needs no permission.
//!
//! Chromium is slow to start, so most tests start it once and then call a function for each step.

mod agent_localhost;
mod isolation;
mod keychain;
mod launching;
mod own_pages;
mod owners_browser;
mod saved_sign_ins;
mod sessions;
mod shopping;
mod support;
mod widgets;
mod window;
