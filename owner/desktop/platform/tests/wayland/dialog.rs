//! Answers the portal's consent dialog as the owner would, through the accessibility bus (AT-SPI).

use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::blocking::{Connection, connection};
use zbus::zvariant::{DynamicType, OwnedObjectPath, OwnedValue, Type};

use crate::support::wait_for;

const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
const ACTION: &str = "org.a11y.atspi.Action";
const PROPERTIES: &str = "org.freedesktop.DBus.Properties";

const ROLE_CHECK_BOX: u32 = 7;
const ROLE_BUTTON: u32 = 43;
/// The bit of a control's state that says it is not greyed out.
const STATE_SENSITIVE: u32 = 1 << 24;
const DEFAULT_ACTION: i32 = 0;

/// A control's address: its application's name on the bus, and its path there.
type Control = (String, OwnedObjectPath);

/// A description of the control to look for.
struct Query {
    role: u32,
    /// Text that the control's name contains.
    name: &'static str,
}

/// A connection from which the dialog can be operated whenever it opens.
pub struct ConsentDialog(Connection);

impl ConsentDialog {
    /// Connects to the session's accessibility bus.
    pub fn connect() -> Self {
        let session = Connection::session().unwrap();
        // The launcher is the service that starts the bus. Its interface has the same name.
        let launcher = Some("org.a11y.Bus");
        let reply = session.call_method(launcher, "/org/a11y/bus", launcher, "GetAddress", &());
        let address: String = reply.unwrap().body().deserialize().unwrap();

        let builder = connection::Builder::address(address.as_str()).unwrap();
        Self(builder.build().unwrap())
    }

    /// Waits for the dialog, turns on its only switch, which allows input, and presses Share.
    pub fn allow(&self) {
        let any_name = "";
        self.activate(&Query { role: ROLE_CHECK_BOX, name: any_name });
        self.activate(&Query { role: ROLE_BUTTON, name: "Share" });
    }

    /// Waits for the dialog, and cancels it.
    pub fn refuse(&self) {
        self.activate(&Query { role: ROLE_BUTTON, name: "Cancel" });
    }

    fn activate(&self, query: &Query) {
        let root_path = "/org/a11y/atspi/accessible/root".try_into().unwrap();
        let root = ("org.a11y.atspi.Registry".to_owned(), root_path);
        let description = format!("the control {:?} of role {}", query.name, query.role);
        let control = wait_for(&description, || self.find(&root, query));

        let succeeded = self.call(&control, ACTION, "DoAction", &DEFAULT_ACTION);
        assert_eq!(succeeded, Some(true));
    }

    /// Returns the first control at or below this one that matches and is not greyed out.
    fn find(&self, control: &Control, query: &Query) -> Option<Control> {
        let role: u32 = self.call(control, ACCESSIBLE, "GetRole", &())?;
        let name: OwnedValue = self.call(control, PROPERTIES, "Get", &(ACCESSIBLE, "Name"))?;
        let name = String::try_from(name).unwrap();

        if role == query.role && name.contains(query.name) {
            let state: Vec<u32> = self.call(control, ACCESSIBLE, "GetState", &())?;
            // The state's bits come as 32-bit words, and this bit is in the first.
            let is_sensitive = state[0] & STATE_SENSITIVE != 0;
            return if is_sensitive { Some(control.clone()) } else { None };
        }
        let children: Vec<Control> = self.call(control, ACCESSIBLE, "GetChildren", &())?;
        children.iter().find_map(|child| self.find(child, query))
    }

    /// Calls a control's method. It returns `None` on failure, since controls come and go.
    fn call<Reply: DeserializeOwned + Type>(
        &self,
        (application, path): &Control,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Option<Reply> {
        let destination = Some(application.as_str());
        let reply = self
            .0
            .call_method(destination, path, Some(interface), method, arguments)
            .ok()?;
        reply.body().deserialize().ok()
    }
}
