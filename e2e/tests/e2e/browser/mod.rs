//! The browser bridge, on a real Chromium.

mod pages;
