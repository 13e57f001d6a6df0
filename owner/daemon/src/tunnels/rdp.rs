//! Starting the owner's remote desktop client on a tunnel.

use std::ffi::OsString;
use std::io::Write;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::Stdio;

use adom_protocol::tunnel::TunnelArgs;
use adom_protocol::{Code, Error, Result};
use tokio::process::{Child, Command};

use crate::spool::SpoolFile;
use crate::verb::Cx;

/// The clients to look for on the `PATH`, each with the flags that go before an `.rdp` file.
const CLIENTS: [(&str, &[&str]); 6] = [
    ("mstsc", &[]),
    ("xfreerdp3", &[]),
    ("xfreerdp", &[]),
    ("sdl-freerdp3", &[]),
    ("sdl-freerdp", &[]),
    ("remmina", &["-c"]),
];
const MAC_APPLICATIONS: [&str; 2] = ["Windows App", "Microsoft Remote Desktop"];

const DEFAULT_SIZE: &str = "90%";
const PERCENTAGES: RangeInclusive<u32> = 10..=100;
const SIDE_PIXELS: RangeInclusive<u32> = 200..=8192;

/// The values of `screen mode id` in an `.rdp` file.
const WINDOWED_MODE: u8 = 1;
const FULLSCREEN_MODE: u8 = 2;

/// A remote desktop client that is installed, and how its window is to open.
pub struct RdpClient {
    /// The program that will be run.
    pub program: PathBuf,
    flags: Vec<OsString>,
    size: WindowSize,
    /// The monitor that the size is measured against. The primary one is 0.
    monitor: usize,
}

impl RdpClient {
    /// Finds a client, and checks the size that the arguments ask for.
    pub fn find(args: &TunnelArgs) -> Result<Self> {
        let size = WindowSize::from_args(args)?;
        let Some((program, flags)) = find_on_path().or_else(find_mac_application) else {
            let hint = "Ask the owner to install FreeRDP, or on a Mac the Windows App. \
                        `tunnel open` alone serves any other client.";
            let message = "The desktop has no remote desktop client.";
            return Err(Error::new(Code::RDP_CLIENT_NOT_FOUND, message).hint(hint));
        };
        Ok(Self { program, flags, size, monitor: args.monitor.unwrap_or(0) })
    }

    /// Starts the client on the tunnel that listens on `port`. It blocks.
    pub fn start(&self, cx: &Cx, port: u16) -> Result<Child> {
        let settings = self.settings(self.monitor_size(cx)?, port);
        let SpoolFile { mut file, path } = cx.spool().create(".rdp")?;
        file.write_all(settings.as_bytes())?;

        let mut command = std::process::Command::new(&self.program);
        command.args(&self.flags).arg(path);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        adom_os::set_env(&mut command, cx.desktop_env());
        adom_os::new_session(&mut command);
        let spawned = Command::from(command).spawn();
        spawned.map_err(|cause| Error::io(self.program.display(), cause))
    }

    /// Returns the width and the height of the chosen monitor.
    fn monitor_size(&self, cx: &Cx) -> Result<(u32, u32)> {
        let listed = cx.desktop().monitors();
        let mut monitors = listed.map_err(|cause| Error::new(Code::NO_DISPLAY, cause.message))?;
        // `false` sorts first, so this puts the primary monitor at index 0.
        monitors.sort_by_key(|monitor| !monitor.primary);
        let Some(monitor) = monitors.get(self.monitor) else {
            let count = monitors.len();
            return Err(Error::invalid(format!(
                "The desktop has {count} monitors, counted from 0."
            )));
        };
        Ok((monitor.rect.w, monitor.rect.h))
    }

    /// Returns the content of the `.rdp` file. Each line has the form `name:type:value`.
    fn settings(&self, monitor_size: (u32, u32), port: u16) -> String {
        let (width, height) = self.size.in_pixels(monitor_size);
        let mode = if self.size == WindowSize::Fullscreen {
            FULLSCREEN_MODE
        } else {
            WINDOWED_MODE
        };
        // The far side is the agent's, so it gets none of this computer's clipboard or disks.
        format!(
            "full address:s:127.0.0.1:{port}\r\n\
             screen mode id:i:{mode}\r\n\
             desktopwidth:i:{width}\r\n\
             desktopheight:i:{height}\r\n\
             redirectclipboard:i:0\r\n\
             redirectdrives:i:0\r\n"
        )
    }
}

/// Returns the program and the flags of the first client that is on the `PATH`.
fn find_on_path() -> Option<(PathBuf, Vec<OsString>)> {
    for (name, flags) in CLIENTS {
        let Ok(program) = which::which(name) else { continue };
        return Some((program, flags.iter().map(OsString::from).collect()));
    }
    None
}

/// Returns the program and the flags that open a Mac's client, and wait for it to quit.
fn find_mac_application() -> Option<(PathBuf, Vec<OsString>)> {
    if !cfg!(target_os = "macos") {
        return None;
    }
    let bundle = MAC_APPLICATIONS.into_iter().find_map(adom_os::applications::find)?;
    // `-W` waits until the application quits, and `-a` names it.
    Some(("/usr/bin/open".into(), vec!["-W".into(), "-a".into(), bundle.into()]))
}

/// The size of the client's window.
#[derive(Clone, Copy, Debug, PartialEq)]
enum WindowSize {
    PercentOfMonitor(u32),
    Pixels { width: u32, height: u32 },
    Fullscreen,
}

impl WindowSize {
    fn from_args(args: &TunnelArgs) -> Result<Self> {
        let size = match (args.width, args.height) {
            (None, None) => Self::from_name(args.size.as_deref().unwrap_or(DEFAULT_SIZE)),
            (Some(width), Some(height)) => Self::from_pixels(width, height),
            // A width needs a height, and a height needs a width.
            _ => None,
        };
        size.ok_or_else(|| {
            Error::invalid(
                "Give `size` as 10% to 100%, fullscreen or maximized; \
                 or `width` and `height` from 200 to 8192.",
            )
        })
    }

    fn from_name(name: &str) -> Option<Self> {
        let percent = match name.trim().to_lowercase().as_str() {
            "fullscreen" => return Some(Self::Fullscreen),
            "maximized" => 100,
            other => other.strip_suffix('%')?.parse().ok()?,
        };
        if PERCENTAGES.contains(&percent) {
            Some(Self::PercentOfMonitor(percent))
        } else {
            None
        }
    }

    fn from_pixels(width: u32, height: u32) -> Option<Self> {
        let is_in_range = SIDE_PIXELS.contains(&width) && SIDE_PIXELS.contains(&height);
        if is_in_range {
            Some(Self::Pixels { width, height })
        } else {
            None
        }
    }

    /// Returns the window's width and height on a monitor of this width and height.
    fn in_pixels(self, (monitor_width, monitor_height): (u32, u32)) -> (u32, u32) {
        match self {
            Self::PercentOfMonitor(percent) => {
                (monitor_width * percent / 100, monitor_height * percent / 100)
            }
            Self::Pixels { width, height } => (width, height),
            Self::Fullscreen => (monitor_width, monitor_height),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MONITOR: (u32, u32) = (2560, 1600);

    fn size_for(args: &str) -> Result<(u32, u32)> {
        let args = serde_json::from_str(args).unwrap();
        Ok(WindowSize::from_args(&args)?.in_pixels(MONITOR))
    }

    #[test]
    fn a_size_is_measured_against_the_real_monitor() {
        // The default is 90% of each side of the monitor.
        assert_eq!(size_for("{}"), Ok((2304, 1440)));
        assert_eq!(size_for(r#"{"size":"Fullscreen"}"#), Ok(MONITOR));
        assert_eq!(size_for(r#"{"width":800,"height":600}"#), Ok((800, 600)));
    }

    #[test]
    fn a_size_that_is_out_of_range_or_incomplete_is_refused() {
        assert!(size_for(r#"{"size":"900%"}"#).is_err());
        assert!(size_for(r#"{"width":800}"#).is_err());
    }
}
