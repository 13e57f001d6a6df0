//! The test window: its process, what it prints, and where it is drawn.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use adom_daemon::Cx;
use adom_platform::{Frame, Point, Window};
use adom_protocol::{Code, Error, Result, secret};

use crate::aim::Aim;
use crate::{Explain, ui};

const STARTING: Duration = Duration::from_secs(60);
const PATIENCE: Duration = Duration::from_secs(10);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(50);

pub struct Subject<'a> {
    pub cx: &'a Cx,
    pub aim: Aim,
    pub process: Child,
    shade: u8,
    lines: Receiver<String>,
}

pub fn wrong(what: impl Into<String>) -> Error {
    Error::new(Code::SELFTEST_FAILED, what)
}

impl<'a> Subject<'a> {
    pub fn open(cx: &'a Cx, shade: u8) -> Result<Self> {
        let title = format!("Self-test {}", secret::random_hex::<4>());
        let program = adom_os::sibling(adom_os::program()?, adom_os::WINDOW_PROGRAM);
        let mut command = Command::new(&program);
        adom_os::set_env(command.args(["test", &title, &shade.to_string()]), cx.desktop_env());
        let process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = process.map_err(|cause| Error::io(program.display(), cause))?;
        let ((sender, lines), output) = (channel(), process.stdout.take());
        std::thread::spawn(move || {
            output
                .into_iter()
                .flat_map(|output| BufReader::new(output).lines().map_while(Result::ok))
                .try_for_each(|line| sender.send(line))
        });
        let (mut this, since) = (
            Self {
                cx,
                aim: Aim { window: Some(title), hwnd: None },
                process,
                shade,
                lines,
            },
            Instant::now(),
        );
        while !ui::open_windows(cx).iter().any(|window| window.fits(&this.aim)) {
            cx.check_stopped()?;
            if this.process.try_wait()?.is_some() || since.elapsed() > STARTING {
                let hint = cx
                    .desktop()
                    .windows()
                    .explained()
                    .err()
                    .map_or("It needs OpenGL 2; the daemon's log says more.".into(), |error| {
                        error.to_string()
                    });
                return Err(wrong("The test window did not appear.").hint(hint));
            }
            std::thread::sleep(LOOK_AGAIN_AFTER);
        }
        Ok(this)
    }

    pub fn window(&self) -> Result<Window> {
        self.aim.require(self.cx)
    }

    /// Tries until `attempt` gives something. An error ends the wait, unless it may only mean "not yet".
    pub fn soon<T>(&self, what: &str, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        let since = Instant::now();
        loop {
            let cause = match attempt() {
                Ok(Some(found)) => return Ok(found),
                Err(error)
                    if ![Code::WINDOW_NOT_FOUND, ui::NOT_FOUND, ui::NO_TREE]
                        .contains(&error.code) =>
                {
                    return Err(error);
                }
                other => other.err().map(|error| error.message).unwrap_or_default(),
            };
            if since.elapsed() > PATIENCE {
                return Err(wrong(format!("Waited in vain for {what}. {cause}")));
            }
            self.cx.check_stopped()?;
            std::thread::sleep(LOOK_AGAIN_AFTER);
        }
    }

    /// Waits for a line that fits, passing over others.
    pub fn reports(&self, what: &str, fits: impl Fn(&str) -> bool) -> Result<()> {
        let (deadline, mut last) = (Instant::now() + PATIENCE, String::new());
        while let Ok(line) = self
            .lines
            .recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            if fits(&line) {
                return Ok(());
            }
            last = line;
        }
        Err(wrong(format!("The window did not report {what:?}; its last word was {last:?}.")))
    }

    pub fn says(&self, line: &str) -> Result<()> {
        self.reports(line, |said| said == line)
    }

    /// The middle of its pad, if the picture shows that. Colour management may shift the shade.
    pub fn pad_in(&self, frame: &Frame) -> Option<Point> {
        let is_pad = |[blue, green, red, _]: &[u8; 4]| {
            *blue > 215 && *red > 215 && green.abs_diff(self.shade) < 70
        };
        let rows = frame
            .pixels
            .as_chunks()
            .0
            .chunks(frame.rect.w.max(1) as usize)
            .zip(frame.rect.y..);
        let span = |row: &[[u8; 4]]| {
            Some((row.iter().position(is_pad)?, row.iter().rposition(is_pad)?))
                .filter(|(left, right)| right - left > 100 && is_pad(&row[left.midpoint(*right)]))
        };
        let spans: Vec<_> = rows.filter_map(|(row, y)| Some((span(row)?, y))).collect();
        let (((left, right), _), (_, top), (_, bottom)) =
            (spans.get(spans.len() / 2)?, spans.first()?, spans.last()?);
        Some(Point {
            x: frame.rect.x + left.midpoint(*right) as i32,
            y: top.midpoint(*bottom),
        })
    }

    /// Raises it, and finds its pad as an agent would: in a screenshot.
    pub fn pad_on_screen(&self) -> Result<(Window, Point)> {
        self.cx.desktop().focus(self.window()?.id).explained()?;
        self.soon("the window to show in a screenshot", || {
            let (window, _turn) = (self.window()?, crate::screenshot::take_turn());
            let seen = self.cx.desktop().screen().explained()?.crop(window.rect);
            Ok(seen.and_then(|frame| self.pad_in(&frame)).map(|pad| (window, pad)))
        })
    }
}

impl Drop for Subject<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
