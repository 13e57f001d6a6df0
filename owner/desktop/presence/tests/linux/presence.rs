//! The process under test, and the orders that the tests give it.
//!
//! An order is a message from the daemon, and a report is the process's answer. A scene is all the
//! captions and the agent's cursor that are to be drawn over the screen.

use adom_protocol::presence::{Caption, Cursor, Notification, Order, Report, Scene};

use crate::process::{Process, Variable, command};

/// The serial number of every order. A test waits for each report before its next order.
const SERIAL: u64 = 1;

/// A running presence process, with the test in the daemon's place.
pub struct Presence {
    pub process: Process,
}

impl Presence {
    /// Starts the process on the desktop that these variables name.
    pub fn start(env: &[Variable]) -> Self {
        let program = std::env::var("CARGO_BIN_EXE_adom-presence").unwrap();
        Self { process: Process::spawn(&mut command(env, &[&program])) }
    }

    /// Sends an order without waiting for a report.
    pub fn send(&self, order: &Order) {
        self.process.write_line(&serde_json::to_string(order).unwrap());
    }

    /// Waits for the next report.
    pub fn next_report(&self) -> Report {
        serde_json::from_str(&self.process.next_line()).unwrap()
    }

    /// Orders a scene, and returns once it is on the screen or has failed.
    pub fn show(&self, scene: Scene) -> Result<(), String> {
        self.carry_out(&Order::Overlays { serial: SERIAL, scene })
    }

    /// Orders an urgent notification, and returns once it is shown or has failed.
    pub fn notify(&self, key: u64, body: &str, buttons: &[&str]) -> Result<(), String> {
        let notification = Notification {
            key,
            title: "Run a command?".into(),
            body: body.into(),
            buttons: buttons.iter().map(ToString::to_string).collect(),
            is_urgent: true,
        };
        self.carry_out(&Order::Notify { serial: SERIAL, notification })
    }

    /// Ends the process's input, and checks that it exits cleanly with nothing more to report.
    pub fn finish(mut self) {
        let status = self.process.close_input_and_wait();
        assert!(status.success());
        assert_eq!(self.process.remaining_lines(), Vec::<String>::new());
    }

    fn carry_out(&self, order: &Order) -> Result<(), String> {
        self.send(order);
        match self.next_report() {
            Report::Done { serial: SERIAL, failure: None, .. } => Ok(()),
            Report::Done { serial: SERIAL, failure: Some(failure), .. } => Err(failure),
            other => panic!("{other:?}"),
        }
    }
}

/// Returns a scene with one caption, in the middle of the primary monitor.
pub fn caption_scene() -> Scene {
    let caption = Caption {
        id: "step".into(),
        text: "Routing the board".into(),
        font_size: 32,
        middle: [0.5, 0.5],
    };
    Scene { captions: vec![caption], ..Scene::default() }
}

/// Returns a scene with only the cursor, whose tip is at this point.
pub fn cursor_scene(x: i32, y: i32) -> Scene {
    let cursor = Cursor { tip: [x, y], label: "Agent".into() };
    Scene { cursor: Some(cursor), ..Scene::default() }
}

/// Returns a scene with both the caption and the cursor.
pub fn caption_and_cursor_scene(x: i32, y: i32) -> Scene {
    Scene { captions: caption_scene().captions, ..cursor_scene(x, y) }
}
