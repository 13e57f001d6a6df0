//! Paints a labelled blank wherever a picture shows a hidden application.
//!
//! A *stack* is what applications show on the screen, topmost first.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::{Applications, Colour, Frame, GLYPH_DOTS, Point, Rect, Restriction, Surface};

const BACKGROUND: Colour = [0x48, 0x40, 0x40, 0];
const TEXT: Colour = [0xff, 0xff, 0xff, 0];
/// The sizes at which a label is tried, in pixels for each dot of the font.
const ZOOMS: [u32; 2] = [2, 1];
/// The label for a blank that is too narrow for its application's name.
const SHORT_LABEL: &str = "hidden";
/// A window's corners may be rounded, so squares of this size there are not trusted to cover.
const CORNER_RADIUS: u32 = 16;
/// How long a hidden window's pixels may outlast it, while it fades or its successor is painted.
const AFTERIMAGE: Duration = Duration::from_millis(500);

/// What can be seen of one hidden window.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Blank {
    app: String,
    parts: Vec<Rect>,
}

impl Blank {
    /// Makes the blank that covers all of an area.
    pub fn whole(app: &str, area: Rect) -> Self {
        Self { app: app.to_owned(), parts: vec![area] }
    }

    /// Paints the blank, with its label in the largest part.
    pub fn paint(&self, frame: &mut Frame) {
        let in_picture: Vec<_> = self
            .parts
            .iter()
            .filter_map(|part| part.intersect(frame.rect))
            .collect();
        for &part in &in_picture {
            frame.fill(part, BACKGROUND);
        }
        let area_of = |part: &Rect| u64::from(part.w) * u64::from(part.h);
        if let Some(largest) = in_picture.into_iter().max_by_key(area_of) {
            self.write_label(frame, largest);
        }
    }

    fn write_label(&self, frame: &mut Frame, area: Rect) {
        let full_label = Applications::hidden_title(&self.app);
        for label in [full_label.as_str(), SHORT_LABEL] {
            for zoom in ZOOMS {
                let height = GLYPH_DOTS * zoom;
                let width = height.saturating_mul(label.chars().count() as u32);
                if width > area.w || height > area.h {
                    continue;
                }
                let corner = Point {
                    x: area.x.saturating_add_unsigned((area.w - width) / 2),
                    y: area.y.saturating_add_unsigned((area.h - height) / 2),
                };
                return frame.write(label, corner, zoom, TEXT);
            }
        }
    }
}

/// The blanks that were needed a moment ago, each with the time at which it last was.
#[derive(Default)]
pub(crate) struct RecentBlanks(Mutex<Vec<(Blank, Instant)>>);

impl RecentBlanks {
    /// Notes that these blanks are needed now.
    pub fn note(&self, blanks: &[Blank]) {
        let mut recent = self.lock();
        recent.retain(|(blank, noted)| noted.elapsed() < AFTERIMAGE && !blanks.contains(blank));
        recent.extend(blanks.iter().map(|blank| (blank.clone(), Instant::now())));
    }

    /// Returns the blanks whose windows may still be on the screen, oldest first.
    pub fn current(&self) -> Vec<Blank> {
        let mut recent = self.lock();
        recent.retain(|(_blank, noted)| noted.elapsed() < AFTERIMAGE);
        recent.iter().map(|(blank, _noted)| blank.clone()).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<(Blank, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Finds the parts of hidden windows that no other window is sure to cover.
pub(crate) fn blanks_in(stack: &[Surface], applications: &Applications) -> Vec<Blank> {
    let mut blanks = Vec::new();
    for (index, surface) in stack.iter().enumerate() {
        if !applications.is_hidden(&surface.window.app) {
            continue;
        }
        let mut blank = Blank::whole(&surface.window.app, surface.frame);
        for cover in stack[..index].iter().flat_map(|above| covers_of(above, applications)) {
            blank.parts = blank.parts.iter().flat_map(|part| part.without(cover)).collect();
        }
        blanks.push(blank);
    }
    // The topmost is painted last, so that its label stays whole.
    blanks.reverse();
    blanks
}

/// Returns the areas in which a surface is trusted to cover what lies below it.
fn covers_of(surface: &Surface, applications: &Applications) -> Vec<Rect> {
    // Terminals and panels are often translucent, which not every window system reports.
    let restriction = applications.restriction(&surface.window.app);
    if matches!(restriction, Some(Restriction::Terminal | Restriction::Launcher)) {
        return Vec::new();
    }
    let Some(opaque) = surface.opaque else { return Vec::new() };
    let Some(inner) = opaque.shrunk_by(CORNER_RADIUS) else { return Vec::new() };
    vec![Rect { x: opaque.x, w: opaque.w, ..inner }, Rect { y: opaque.y, h: opaque.h, ..inner }]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixed_seed::fixed_seed;
    use crate::{Window, WindowId};

    const SCREEN: Rect = Rect { x: -20, y: -20, w: 80, h: 80 };
    const UNPAINTED: u8 = 1;

    fn any_surface() -> impl Strategy<Value = Surface> {
        let app = prop::sample::select(&["KeePassXC", "KiCad", "XTerm"][..]);
        let frame =
            (-40..60, -40..60, 1..90_u32, 1..90_u32).prop_map(|(x, y, w, h)| Rect { x, y, w, h });
        (app, frame, any::<bool>()).prop_map(|(app, frame, is_opaque)| {
            surface(app, frame, if is_opaque { Some(frame) } else { None })
        })
    }

    fn surface(app: &str, frame: Rect, opaque: Option<Rect>) -> Surface {
        let window = Window {
            id: WindowId(1),
            title: String::new(),
            app: app.into(),
            class: None,
            pid: None,
            rect: frame,
            focused: false,
            minimized: false,
        };
        Surface { window, frame, opaque }
    }

    fn is_off_corners(rect: Rect, point: Point) -> bool {
        let Some(inner) = rect.shrunk_by(CORNER_RADIUS) else { return false };
        let is_between_sides = inner.contains(Point { y: inner.y, ..point });
        let is_between_ends = inner.contains(Point { x: inner.x, ..point });
        rect.contains(point) && (is_between_sides || is_between_ends)
    }

    #[test]
    fn a_blank_outlasts_its_window_for_a_moment_only() {
        let recent = RecentBlanks::default();
        let blanks = [Blank::whole("KeePassXC", SCREEN)];
        let started = Instant::now();
        recent.note(&blanks);
        recent.note(&[]);

        while recent.current() == blanks {
            std::thread::sleep(Duration::from_millis(10));
        }
        assert!(started.elapsed() >= AFTERIMAGE);
    }

    /// Looks down the stack at one point, until something is hidden or covers the rest.
    fn shows_secret(stack: &[Surface], point: Point) -> bool {
        for surface in stack {
            let covers = surface.opaque.is_some_and(|opaque| is_off_corners(opaque, point));
            match surface.window.app.as_str() {
                "KeePassXC" if surface.frame.contains(point) => return true,
                "KiCad" if covers => return false,
                _ => {}
            }
        }
        false
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn exactly_the_pixels_that_may_show_a_hidden_window_are_painted(
            stack in prop::collection::vec(any_surface(), 1..6),
        ) {
            let pixels = vec![UNPAINTED; (SCREEN.w * SCREEN.h * 4) as usize];
            let mut frame = Frame { rect: SCREEN, pixels };
            for blank in blanks_in(&stack, &Applications::default()) {
                blank.paint(&mut frame);
            }

            for (index, pixel) in (0..).zip(frame.pixels.chunks(4)) {
                let width = SCREEN.w.cast_signed();
                let point = Point { x: SCREEN.x + index % width, y: SCREEN.y + index / width };
                prop_assert_eq!(pixel[0] != UNPAINTED, shows_secret(&stack, point), "{}", point);
            }
        }
    }
}
