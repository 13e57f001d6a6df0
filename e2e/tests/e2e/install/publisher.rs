//! A web server that publishes signed releases, for the tests of updates.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use adom_e2e::{Desktop, Site, executable, scratch, stdout_of, strip, write_script};
use serde_json::{Value, json};

/// The version of the executables under test.
pub const CURRENT_VERSION: &str = env!("CARGO_PKG_VERSION");

/// The feed's path on the web server.
const FEED: &str = "release/feed.json";

/// The signing key's path on the web server.
const SIGNING_KEY: &str = "key.pem";

/// Returns [`CURRENT_VERSION`] with its first digit raised to 9. The length stays the same, so the
/// new version can be written over the old one inside an executable.
pub fn newer_version() -> String {
    format!("9{}", &CURRENT_VERSION[1..])
}

/// An update feed with its signing key. It holds one release at a time.
pub struct Publisher {
    site: Site,
}

impl Publisher {
    /// Starts the web server and makes a signing key.
    pub fn start() -> Self {
        let site = Site::start();
        let mut openssl = Command::new("openssl");
        openssl.args(["genpkey", "-algorithm", "ed25519", "-out"]);
        stdout_of(openssl.arg(site.path(SIGNING_KEY)));
        Self { site }
    }

    /// Returns the path of the signed feed.
    pub fn feed_path(&self) -> PathBuf {
        self.site.path(FEED)
    }

    /// Returns the path of a release's archive.
    pub fn archive_path(&self, version: &str) -> PathBuf {
        self.site
            .path(&format!("release/adom-bridge-{version}-linux-{ARCH}.tar.gz"))
    }

    /// Publishes a release whose daemon is a shell script, and has `desktop` follow the feed.
    pub fn publish_script(&self, desktop: &Desktop, version: &str, script: &str) {
        let content = scratch();
        write_script(content.path().join("adom-bridge"), script);
        self.publish(desktop, version, content.path());
    }

    /// Publishes the real daemon as [`newer_version`], and has `desktop` follow the feed.
    pub fn publish_newer_build(&self, desktop: &Desktop) {
        let content = scratch();
        let daemon = content.path().join("adom-bridge");
        strip("adom-bridge", &daemon);

        // Patch the version inside the executable.
        let old_version_pattern = CURRENT_VERSION.replace('.', r"\.");
        let substitution = format!("s/{old_version_pattern}/{}/g", newer_version());
        let mut sed = Command::new("sed");
        sed.env("LC_ALL", "C").args(["-i", &substitution]).arg(daemon);
        stdout_of(&mut sed);

        self.publish(desktop, &newer_version(), content.path());
    }

    /// Makes the folder `content`, which holds a daemon, the feed's only release.
    fn publish(&self, desktop: &Desktop, version: &str, content: &Path) {
        write_script(content.join("adom-bridge-window"), "");

        let release_dir = self.site.path("release");
        if release_dir.exists() {
            fs::remove_dir_all(&release_dir).unwrap();
        }
        fs::create_dir(&release_dir).unwrap();

        let mut tar = Command::new("tar");
        tar.args(["-I", "gzip -1", "-cf"]).arg(self.archive_path(version));
        stdout_of(tar.arg(".").current_dir(content));

        let public_key = self.sign_feed(&release_dir);
        desktop.configure("update_public_key", public_key);
        desktop.configure("update_feed", json!(self.site.url(FEED)));
    }

    /// Writes the signed feed for the archives in `release_dir`, and returns the public key.
    fn sign_feed(&self, release_dir: &Path) -> Value {
        let mut xtask = Command::new(executable("xtask"));
        xtask.args(["feed", "--key"]).arg(self.site.path(SIGNING_KEY));
        let output = stdout_of(xtask.arg(release_dir));

        let settings: Value = serde_json::from_str(&output).unwrap();
        settings["update_public_key"].clone()
    }
}
