//! The command-line flags with which browsers are started.
//!
//! An *isolated* browser is one that the bridge launched, as opposed to the owner's everyday one.
//! Its *guard* is the bridge's proxy, which decides what its pages may reach.

/// The flag that keeps pages from seeing that the browser is driven by a program.
pub const HIDE_AUTOMATION: &str = "--disable-blink-features=AutomationControlled";

/// The flags with which a browser encrypts its cookies under a key that everyone knows.
pub const WITHOUT_KEYCHAIN: &[&str] = &["--password-store=basic", "--use-mock-keychain"];

/// The flags with which it keeps that key in the system's keychain. Only Linux has to be told, and
/// this name there means any Secret Service.
pub const WITH_KEYCHAIN: &[&str] = &["--password-store=gnome-libsecret"];

/// The flags that every isolated browser gets.
pub const ISOLATED: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--hide-crash-restore-bubble",
    "--window-size=1280,880",
    // This keeps session cookies, so that sign-ins last. It would restore the tabs too, but
    // `profile::prepare` deletes the saved tabs first.
    "--restore-last-session",
    HIDE_AUTOMATION,
    // These keep a page working while its window is covered.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-back-forward-cache",
    "--disable-hang-monitor",
    // These send all traffic through the guard, and leave it to the guard to look up host names.
    // `<-loopback>` cancels Chrome's rule that loopback addresses bypass the proxy.
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    // The browser would otherwise load a refused address again by itself, as if someone had typed it.
    "--disable-auto-reload",
    // These stop the browser from making requests of its own.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-sync",
    "--no-pings",
    "--disable-features=AimEnabled,AimServerEligibilityEnabled,AutofillServerCommunication,\
     CertificateTransparencyComponentUpdater,DialMediaRouteProvider,MediaRouter,\
     NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch,Prerender2,Translate",
    // Some requests cannot be switched off. These send them to a host that the guard refuses.
    "--component-updater=url-source=https://browser.invalid/",
    "--gaia-url=https://browser.invalid/",
    "--gcm-checkin-url=https://browser.invalid/",
    "--gcm-mcs-endpoint=https://browser.invalid/",
    "--gcm-registration-url=https://browser.invalid/",
    "--google-base-url=https://browser.invalid/",
    "--google-url=https://browser.invalid/",
];

/// Returns the flag that root needs, since Chrome refuses to start as root with its sandbox on.
pub fn sandbox_flag() -> Option<&'static str> {
    if adom_os::is_root() { Some("--no-sandbox") } else { None }
}
