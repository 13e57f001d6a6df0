//! The checks of reading and operating controls through accessibility.
//!
//! The controls are those of the [`TestWindow`], which prints a line when one is operated.

use std::time::Duration;

use adom_accessibility::{Action, Role};
use adom_platform::Button;
use adom_protocol::Result;

use super::test_window::{TestWindow, check_failed};
use crate::controls::{AppWindow, ChangeSignal, Control, SHOWING_CONTROLS, accessibility, operate};
use crate::errors::Explain;

/// Checks that a real click at a button's reported place presses that button.
pub fn positions(test: &TestWindow<'_>) -> Result<()> {
    let id = test.describe()?.id;
    let button = find_control(test, Role::Button, "Press")?;
    let Some(rect) = button.window.screen_rect_of(&button.node) else {
        return Err(check_failed("The button has no place on the screen."));
    };
    let click_count = 1;
    let no_modifiers = &[];
    test.desktop()
        .click(rect.center(), Button::Left, click_count, no_modifiers, Some(id))
        .explained()?;
    test.expect_line("pressed once")
}

/// Checks that a check box, a button and a slider can be operated without the mouse.
pub fn actions(test: &TestWindow<'_>) -> Result<()> {
    perform(test, Role::CheckBox, "Check", &Action::Invoke)?;
    test.expect_line("checked true")?;

    perform(test, Role::Button, "Press", &Action::Invoke)?;
    test.expect_line("pressed once")?;

    perform(test, Role::Slider, "Level", &Action::SetValue(7.0))?;
    test.expect_line("level 7")
}

/// Checks that a password field is marked as one, and that its text cannot be read.
pub fn password(test: &TestWindow<'_>) -> Result<()> {
    let field = find_control(test, Role::Edit, "Secret")?.node;
    let is_masked = field.password && field.value.is_none();
    if is_masked {
        let max_characters = 99;
        let text = accessibility(test.cx).text(&field.id, max_characters);
        if text.is_err() {
            return Ok(());
        }
    }
    Err(check_failed("A password field was read."))
}

/// Checks that the application announces a change to one of its controls.
pub fn events(test: &TestWindow<'_>) -> Result<()> {
    let Control { window, node } = find_control(test, Role::CheckBox, "Check")?;
    let signal = ChangeSignal::subscribe(test.cx, window.pid());
    signal.check_subscribed()?;

    operate::perform(test.cx, &window, &node, &Action::Invoke)?;
    test.wait_until("an event", || Ok(signal.wait(Duration::ZERO)))
}

fn perform(test: &TestWindow<'_>, role: Role, name: &str, action: &Action) -> Result<()> {
    let Control { window, node } = find_control(test, role, name)?;
    operate::perform(test.cx, &window, &node, action)
}

/// Waits until the window has a control with this role and name.
fn find_control(test: &TestWindow<'_>, role: Role, name: &str) -> Result<Control> {
    test.wait_for(name, || {
        let window = AppWindow::find(test.cx, &test.query)?;
        let tree = window.read_tree(test.cx, SHOWING_CONTROLS)?;
        let found = tree
            .root
            .descendants()
            .find(|node| node.role == role && node.name == name);
        Ok(found.map(|node| Control { window, node: node.clone() }))
    })
}
