//! A real Secret Service, GNOME Keyring, on a session bus of its own.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::desktop::Desktop;
use crate::files::{scratch, write};
use crate::isolation::isolated_command;
use crate::process::Process;
use crate::wait::wait_until;

const BUS_VARIABLE: &str = "DBUS_SESSION_BUS_ADDRESS";
/// The bus has no folder of services, so it starts nothing by itself, such as a dialog.
const BUS_CONFIG: &str = r#"<busconfig>
  <type>session</type>
  <listen>ADDRESS</listen>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
</busconfig>"#;

/// A session bus, on which a test starts and stops the keychain. It starts with none.
pub struct Keychain {
    service: Option<Process>,
    /// The bus, unless it is that of a display.
    _bus: Option<Process>,
    bus_address: String,
    folder: TempDir,
}

impl Keychain {
    /// Starts a bus that has no keychain yet.
    pub fn absent() -> Self {
        let folder = scratch();
        let bus_address = format!("unix:path={}", folder.path().join("bus").display());
        let config = BUS_CONFIG.replace("ADDRESS", &bus_address);
        let mut bus = isolated_command(Path::new("dbus-daemon"), folder.path());
        bus.args(["--nofork", "--config-file"]);
        bus.arg(write(folder.path().join("bus.conf"), config));
        let bus = Process::spawn_with_log(&mut bus, &folder.path().join("bus.log"));
        wait_until("the session bus", || folder.path().join("bus").exists());
        Self { service: None, _bus: Some(bus), bus_address, folder }
    }

    /// Starts a bus with an unlocked keychain.
    pub fn unlocked() -> Self {
        let mut keychain = Self::absent();
        keychain.start_unlocked();
        keychain
    }

    /// Starts an unlocked keychain on the bus of the virtual display that `desktop` uses.
    pub fn on_bus_of(desktop: &Desktop) -> Self {
        let (_name, address) = desktop.env.iter().find(|(name, _)| *name == BUS_VARIABLE).unwrap();
        let mut keychain = Self {
            service: None,
            _bus: None,
            bus_address: address.clone(),
            folder: scratch(),
        };
        keychain.start_unlocked();
        keychain
    }

    /// Puts the programs that start on `desktop` after this on the bus.
    pub fn serve(&self, desktop: &mut Desktop) {
        desktop.env.push((BUS_VARIABLE, self.bus_address.clone()));
    }

    /// Starts the keychain afresh and unlocks it, as logging in does. It keeps what it held.
    pub fn start_unlocked(&mut self) {
        let password_file = write(self.path("password"), "the owner's login password");
        let mut service = self.service_command();
        service.arg("--unlock").stdin(File::open(password_file).unwrap());
        self.restart(service, "boolean false");
    }

    /// Starts the keychain afresh, and leaves it locked. It must have been unlocked once before.
    pub fn start_locked(&mut self) {
        self.restart(self.service_command(), "boolean true");
    }

    /// Ends the keychain's process, and leaves the bus.
    pub fn stop(&mut self) {
        self.service = None;
        wait_until("the keychain to leave the bus", || !self.is_on_bus());
    }

    /// Returns the process ID of the keychain, which must be running.
    pub fn pid(&self) -> u32 {
        self.service.as_ref().unwrap().id()
    }

    /// Returns the product's items with their secrets, as `secret-tool` prints them.
    pub fn contents(&self) -> String {
        let mut search = self.command("secret-tool");
        search.args(["search", "--all", "service", "adom-bridge"]);
        String::from_utf8(search.output().unwrap().stdout).unwrap()
    }

    fn restart(&mut self, mut service: Command, expected_lock_state: &str) {
        self.stop();
        self.service = Some(Process::spawn_with_log(&mut service, &self.path("keychain.log")));
        wait_until("the keychain", || {
            self.is_on_bus() && self.lock_state().contains(expected_lock_state)
        });
    }

    /// Asks the bus itself, since a display's bus would start a keychain to answer any other call.
    fn is_on_bus(&self) -> bool {
        let mut ask = self.command("dbus-send");
        ask.args(["--print-reply", "--dest=org.freedesktop.DBus", "/"])
            .args(["org.freedesktop.DBus.GetNameOwner", "string:org.freedesktop.secrets"]);
        ask.output().unwrap().status.success()
    }

    /// Returns what the bus says of whether the default collection is locked, or else nothing.
    fn lock_state(&self) -> String {
        let mut ask = self.command("dbus-send");
        ask.args(["--print-reply", "--dest=org.freedesktop.secrets"])
            .args([
                "/org/freedesktop/secrets/aliases/default",
                "org.freedesktop.DBus.Properties.Get",
            ])
            .args(["string:org.freedesktop.Secret.Collection", "string:Locked"]);
        String::from_utf8(ask.output().unwrap().stdout).unwrap()
    }

    fn service_command(&self) -> Command {
        let mut service = self.command("gnome-keyring-daemon");
        service.args(["--foreground", "--components=secrets"]);
        service
    }

    fn command(&self, program: &str) -> Command {
        let mut command = isolated_command(Path::new(program), self.folder.path());
        command
            .env(BUS_VARIABLE, &self.bus_address)
            .env("XDG_RUNTIME_DIR", self.folder.path());
        command
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}
