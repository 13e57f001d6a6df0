//! Applications on a rig's screen, and what they print.

use std::cell::Cell;
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{Reply, Rig, read, wait_for};

pub const GTK: &str = "gtk_app.py";
pub const QT: &str = "qt_app.py";

impl Rig {
    /// With a virtual display, and leave to run commands and send input.
    pub fn with_screen(size: &str) -> Self {
        let rig = Self::with(&["--virtual-display", size], |_| {});
        rig.desktop.owner(&["grant", "execute,input"]);
        rig
    }

    pub fn windows(&self) -> Vec<Value> {
        self.agent.run(&["desktop_list_windows"]).ok()["windows"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// Starts a command line that opens a window with this title.
    pub fn open(&self, title: &str, line: &str) -> App<'_> {
        let output = self.desktop.path(&format!("app-{}", fastrand::u64(..)));
        let pid = self
            .agent
            .shell(&format!("env {line} >{} 2>/dev/null & echo $!", output.display()));
        let window =
            wait_for(title, || self.windows().into_iter().find(|window| window["title"] == title));
        App {
            rig: self,
            hwnd: window["hwnd"].clone(),
            pid: pid.trim().parse().unwrap(),
            output,
            seen: Cell::new(0),
        }
    }

    /// Opens a window of common controls, which prints a line for each effect. `env` is like `GDK_SCALE=2`.
    pub fn open_form(&self, script: &str, title: &str, env: &str) -> App<'_> {
        let path = format!(
            "{}/../owner/desktop/accessibility/tests/apps/{script}",
            env!("CARGO_MANIFEST_DIR")
        );
        let app = self.open(title, &format!("{env} /usr/bin/python3 '{path}' '{title}'"));
        app.call("desktop_wait_for", json!({ "name": "Locked", "timeoutSeconds": 60 }))
            .ok();
        app
    }
}

pub struct App<'a> {
    rig: &'a Rig,
    pub hwnd: Value,
    pub pid: u32,
    output: PathBuf,
    seen: Cell<usize>,
}

impl App<'_> {
    /// A verb, aimed at this window.
    #[track_caller]
    pub fn call(&self, verb: &str, mut args: Value) -> Reply {
        args["hwnd"] = self.hwnd.clone();
        self.rig.agent.call(verb, args)
    }

    /// Its entry in the window list.
    pub fn window(&self) -> Value {
        self.rig
            .windows()
            .into_iter()
            .find(|window| window["hwnd"] == self.hwnd)
            .unwrap_or_default()
    }

    /// The ref on the first line of its snapshot that starts with these words.
    #[track_caller]
    pub fn reference(&self, start: &str) -> String {
        let snapshot = self.call("desktop_snapshot", json!({})).ok().text("snapshot");
        let line = snapshot.lines().find(|line| line.trim_start().starts_with(start));
        ref_in(line.unwrap_or_else(|| panic!("no {start} in\n{snapshot}")))
    }

    pub fn output(&self) -> String {
        read(&self.output)
    }

    /// Waits for these words, after those last waited for.
    #[track_caller]
    pub fn prints(&self, words: &str) {
        let at = wait_for(words, || self.output()[self.seen.get()..].find(words));
        self.seen.set(self.seen.get() + at + words.len());
    }
}

impl Drop for App<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("window {} printed:\n{}", self.hwnd, self.output());
        }
        crate::signal(self.pid, "KILL");
    }
}

pub fn ref_in(line: &str) -> String {
    line.rsplit_once('[').unwrap().1.trim_end_matches(']').to_owned()
}

/// A screenshot's pixels.
pub struct Picture {
    pub size: [u32; 2],
    rgb: Vec<u8>,
}

impl Picture {
    pub fn open(path: &str) -> Self {
        let mut reader = png::Decoder::new(BufReader::new(File::open(path).unwrap()))
            .read_info()
            .unwrap();
        let mut rgb = vec![0; reader.output_buffer_size().unwrap()];
        let png::OutputInfo { width, height, color_type, .. } =
            reader.next_frame(&mut rgb).unwrap();
        let rgb = rgb
            .chunks(color_type.samples())
            .flat_map(|pixel| &pixel[..3])
            .copied()
            .collect();
        Self { size: [width, height], rgb }
    }

    pub fn at(&self, x: u32, y: u32) -> [u8; 3] {
        self.rgb.as_chunks().0[(y * self.size[0] + x) as usize]
    }

    /// The middle of what is near this colour.
    pub fn middle_of(&self, colour: [u8; 3]) -> Option<[usize; 2]> {
        let is_near = |pixel: &[u8]| {
            pixel
                .iter()
                .zip(colour)
                .all(|(part, wanted)| part.abs_diff(wanted) < 16)
        };
        let found: Vec<_> = self
            .rgb
            .chunks(3)
            .enumerate()
            .filter(|(_, pixel)| is_near(pixel))
            .map(|(at, _)| at)
            .collect();
        let width = self.size[0] as usize;
        let mean = |part: &dyn Fn(&usize) -> usize| {
            found.iter().map(part).sum::<usize>().checked_div(found.len())
        };
        Some([mean(&|at| at % width)?, mean(&|at| at / width)?])
    }
}
