//! The owner's hand on the portal's consent dialog, by way of AT-SPI.

use zbus::blocking::{Connection, connection};
use zbus::zvariant::{DynamicType, OwnedObjectPath, OwnedValue, Type};

use crate::rig::eventually;

const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
const CHECK_BOX: u32 = 7;
const BUTTON: u32 = 43;
const SENSITIVE: u32 = 1 << 24;

type Control = (String, OwnedObjectPath);

pub struct Dialog(Connection);

impl Dialog {
    pub fn connect() -> Self {
        let (session, name) = (Connection::session().unwrap(), Some("org.a11y.Bus"));
        let reply = session
            .call_method(name, "/org/a11y/bus", name, "GetAddress", &())
            .unwrap();
        let address: String = reply.body().deserialize().unwrap();
        Self(
            connection::Builder::address(address.as_str())
                .unwrap()
                .build()
                .unwrap(),
        )
    }

    pub fn allow(&self) {
        self.operate("the switch for remote interaction", |role, _| role == CHECK_BOX);
        self.operate("Share", |role, name| role == BUTTON && name.contains("Share"));
    }

    pub fn refuse(&self) {
        self.operate("Cancel", |role, name| role == BUTTON && name.contains("Cancel"));
    }

    fn operate(&self, what: &str, is_wanted: impl Fn(u32, &str) -> bool) {
        let root = (
            "org.a11y.atspi.Registry".to_owned(),
            "/org/a11y/atspi/accessible/root".try_into().unwrap(),
        );
        let control = eventually(what, || self.find(&root, &is_wanted));
        assert_eq!(self.ask(&control, "org.a11y.atspi.Action", "DoAction", &0), Some(true));
    }

    fn find(&self, control: &Control, is_wanted: &impl Fn(u32, &str) -> bool) -> Option<Control> {
        let role: u32 = self.ask(control, ACCESSIBLE, "GetRole", &())?;
        let name: OwnedValue =
            self.ask(control, "org.freedesktop.DBus.Properties", "Get", &(ACCESSIBLE, "Name"))?;
        if is_wanted(role, &String::try_from(name).unwrap()) {
            let states: Vec<u32> = self.ask(control, ACCESSIBLE, "GetState", &())?;
            return (states[0] & SENSITIVE != 0).then(|| control.clone());
        }
        let children: Vec<Control> = self.ask(control, ACCESSIBLE, "GetChildren", &())?;
        children.iter().find_map(|child| self.find(child, is_wanted))
    }

    fn ask<T: serde::de::DeserializeOwned + Type>(
        &self,
        (owner, path): &Control,
        interface: &str,
        method: &str,
        body: &(impl serde::Serialize + DynamicType),
    ) -> Option<T> {
        self.0
            .call_method(Some(owner.as_str()), path, Some(interface), method, body)
            .ok()?
            .body()
            .deserialize()
            .ok()
    }
}
