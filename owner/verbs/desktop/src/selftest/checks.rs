//! Each check acts as a verb would, and believes only what the window itself reports or shows.

use std::time::Duration;

use adom_accessibility::{Action, Node, Role};
use adom_platform::{Button, Chord, ClipKind, Key, Point, Rect, WindowChange};
use adom_protocol::{Error, Result};

use super::subject::{Subject, wrong};
use crate::Explain;
use crate::ui::{self, Stirrings, Surface};

type Check = fn(&Subject<'_>) -> Result<()>;

pub const ALL: &[(&str, Check)] = &[
    ("window list", window_list),
    ("move and resize", bounds),
    ("screenshot", |subject| subject.pad_on_screen().map(drop)),
    ("covered window capture", covered_capture),
    ("click", click),
    ("drag", drag),
    ("wheel", wheel),
    // On Windows the test window's toolkit drops a character that comes as two key events, as an emoji does.
    ("typing", |subject| {
        replace_text(
            subject,
            if cfg!(windows) {
                "y:z#@ Zoë Ж中"
            } else {
                "y:z#@ Zoë Ж中😀"
            },
        )
    }),
    ("chords", |subject| {
        replace_text(subject, "first").and_then(|()| replace_text(subject, "second"))
    }),
    ("clipboard", clipboard),
    ("control positions", control_position),
    ("control actions", control_actions),
    ("passwords stay unread", password),
    ("events", events),
    ("minimize and restore", minimize),
    ("close", close),
];
/// Rounding, in pixels, on a scaled screen.
const SLACK: u32 = 3;

fn window_list(subject: &Subject<'_>) -> Result<()> {
    let (window, monitors) = (subject.window()?, subject.cx.desktop().monitors().explained()?);
    if window.pid != Some(subject.process.id())
        || !monitors
            .iter()
            .any(|monitor| monitor.rect.intersect(window.rect).is_some())
    {
        return Err(wrong(format!(
            "{window:?} is not of process {} on {monitors:?}.",
            subject.process.id()
        )));
    }
    Ok(())
}

fn change(subject: &Subject<'_>, change: &WindowChange) -> Result<()> {
    subject
        .cx
        .desktop()
        .change_window(subject.window()?.id, change)
        .explained()
}

fn bounds(subject: &Subject<'_>) -> Result<()> {
    let monitors = subject.cx.desktop().monitors().explained()?;
    let monitor = monitors
        .iter()
        .find(|monitor| monitor.primary)
        .or(monitors.first())
        .ok_or_else(|| wrong("There is no monitor."))?;
    let pixels = |points: f64| (points * monitor.scale).round() as u32;
    let [x, y] =
        [monitor.rect.x, monitor.rect.y].map(|edge| edge.saturating_add_unsigned(pixels(120.0)));
    let wanted = Rect { x, y, w: pixels(420.0), h: pixels(380.0) };
    change(subject, &WindowChange::Bounds(wanted))?;
    subject.soon("the new bounds", || Ok((subject.window()?.rect == wanted).then_some(())))
}

fn covered_capture(subject: &Subject<'_>) -> Result<()> {
    let (desktop, (window, pad)) = (subject.cx.desktop(), subject.pad_on_screen()?);
    let cover = Subject::open(subject.cx, 150)?;
    change(&cover, &WindowChange::Bounds(window.rect))?;
    let (above, _) = cover.pad_on_screen()?;
    let capture = || {
        desktop.capture_window(window.id).explained().map_err(|error| {
            // Wayland draws only what can be seen.
            if desktop.session() == "wayland" {
                Error { code: crate::UNSUPPORTED, ..error }
            } else {
                error
            }
        })
    };
    subject.soon("a picture of the window as it was", || {
        Ok(subject.pad_in(&capture()?).filter(|seen| is_near(*seen, pad)))
    })?;
    (desktop.window_at(pad).explained()? == Some(above.id))
        .then_some(())
        .ok_or_else(|| wrong("The window was raised."))
}

fn is_near(one: Point, other: Point) -> bool {
    one.x.abs_diff(other.x).max(one.y.abs_diff(other.y)) <= SLACK
}

/// `event` is like `down left`, and the offset is from the middle of the pad.
fn reports_at(subject: &Subject<'_>, event: &str, x: i32, y: i32) -> Result<()> {
    let place = |line: &str| {
        let (x, y) = line.strip_prefix(event)?.trim().split_once(' ')?;
        Some(Point { x: x.parse().ok()?, y: y.parse().ok()? })
    };
    subject.reports(&format!("{event} {x} {y}"), |line| {
        place(line).is_some_and(|at| is_near(at, Point { x, y }))
    })
}

fn click(subject: &Subject<'_>) -> Result<()> {
    let (window, pad) = subject.pad_on_screen()?;
    for (button, name, count, x) in
        [(Button::Left, "up left", 2, 40), (Button::Right, "up other", 1, -70)]
    {
        subject
            .cx
            .desktop()
            .click(Point { x: pad.x + x, y: pad.y + 10 }, button, count, &[], Some(window.id))
            .explained()?;
        (0..count).try_for_each(|_| reports_at(subject, name, x, 10))?;
    }
    Ok(())
}

fn drag(subject: &Subject<'_>) -> Result<()> {
    let (window, pad) = subject.pad_on_screen()?;
    let path = [pad, Point { x: pad.x + 90, y: pad.y - 20 }];
    subject
        .cx
        .desktop()
        .drag(&path, Button::Left, &[], Duration::from_millis(200), Some(window.id), &|| false)
        .explained()?;
    reports_at(subject, "down left", 0, 0).and_then(|()| reports_at(subject, "up left", 90, -20))
}

fn wheel(subject: &Subject<'_>) -> Result<()> {
    let (window, pad) = subject.pad_on_screen()?;
    subject
        .cx
        .desktop()
        .scroll(pad, 0, 2, &[], Some(window.id))
        .explained()?;
    subject.says("wheel down")
}

fn shortcut(subject: &Subject<'_>, letter: char) -> Result<()> {
    let (desktop, window) = (subject.cx.desktop(), subject.window()?.id);
    desktop
        .press_chords(
            &[Chord(vec![desktop.shortcut_key(), Key::Character(letter)])],
            Duration::ZERO,
            Some(window),
            &|| false,
        )
        .explained()
}

fn replace_text(subject: &Subject<'_>, text: &str) -> Result<()> {
    shortcut(subject, 'a')?;
    subject
        .cx
        .desktop()
        .type_text(text, Some(subject.window()?.id), &|| false)
        .explained()?;
    subject.says(&format!("text {text}"))
}

fn clipboard(subject: &Subject<'_>) -> Result<()> {
    let desktop = subject.cx.desktop();
    desktop.write_clipboard(ClipKind::Text, "10 kΩ".into()).explained()?;
    ['a', 'v']
        .into_iter()
        .try_for_each(|letter| shortcut(subject, letter))?;
    subject.says("text 10 kΩ")?;
    replace_text(subject, "second")?;
    ['a', 'c']
        .into_iter()
        .try_for_each(|letter| shortcut(subject, letter))?;
    subject.soon("the copy", || {
        Ok(desktop
            .read_clipboard(ClipKind::Text)
            .explained()?
            .filter(|text| text == b"second")
            .map(drop))
    })
}

fn control(subject: &Subject<'_>, role: Role, name: &str) -> Result<(Surface, Node)> {
    subject.soon(name, || {
        let surface = Surface::find(subject.cx, &subject.aim)?;
        let found = ui::descendants(&surface.tree(subject.cx, false)?.root)
            .find(|node| (node.role, &*node.name) == (role, name))
            .cloned();
        Ok(found.map(|node| (surface, node)))
    })
}

fn control_position(subject: &Subject<'_>) -> Result<()> {
    let (window, (surface, button)) = (subject.window()?, control(subject, Role::Button, "Press")?);
    let rect = surface
        .on_screen(&button)
        .ok_or_else(|| wrong("The button has no place on the screen."))?;
    subject
        .cx
        .desktop()
        .click(rect.center(), Button::Left, 1, &[], Some(window.id))
        .explained()?;
    subject.says("pressed once")
}

fn control_actions(subject: &Subject<'_>) -> Result<()> {
    for (role, name, action, line) in [
        (Role::CheckBox, "Check", Action::Invoke, "checked true"),
        (Role::Button, "Press", Action::Invoke, "pressed once"),
        (Role::Slider, "Level", Action::SetValue(7.0), "level 7"),
    ] {
        let (surface, node) = control(subject, role, name)?;
        ui::perform(subject.cx, &surface, &node, &action)?;
        subject.says(line)?;
    }
    Ok(())
}

fn password(subject: &Subject<'_>) -> Result<()> {
    let (_, field) = control(subject, Role::Edit, "Secret")?;
    let is_withheld = field.password
        && field.value.is_none()
        && ui::service(subject.cx).text(&field.id, 99).is_err();
    is_withheld
        .then_some(())
        .ok_or_else(|| wrong("A password field was read."))
}

fn events(subject: &Subject<'_>) -> Result<()> {
    let (surface, check) = control(subject, Role::CheckBox, "Check")?;
    let stirrings = Stirrings::of(subject.cx, surface.pid());
    stirrings.failure().map_or(Ok(()), Err)?;
    ui::perform(subject.cx, &surface, &check, &Action::Invoke)?;
    subject.soon("an event", || Ok(stirrings.wait(Duration::ZERO).then_some(())))
}

fn minimize(subject: &Subject<'_>) -> Result<()> {
    for (wanted, is_minimized) in [(WindowChange::Minimize, true), (WindowChange::Restore, false)] {
        change(subject, &wanted)?;
        subject.soon("the new state", || {
            Ok((subject.window()?.minimized == is_minimized).then_some(()))
        })?;
    }
    Ok(())
}

fn close(subject: &Subject<'_>) -> Result<()> {
    change(subject, &WindowChange::Close)?;
    subject
        .soon("the window to close", || Ok(subject.aim.all(subject.cx)?.is_empty().then_some(())))
}
