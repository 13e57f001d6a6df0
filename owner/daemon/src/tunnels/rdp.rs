//! Starting the owner's remote desktop client on a tunnel.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use adom_protocol::tunnel::TunnelArgs;
use adom_protocol::{Code, Error, Result};
use tokio::process::{Child, Command};

use crate::Cx;

/// Each with the flag that comes before an `.rdp` file.
const CLIENTS: [(&str, Option<&str>); 6] = [
    ("mstsc", None),
    ("xfreerdp3", None),
    ("xfreerdp", None),
    ("sdl-freerdp3", None),
    ("sdl-freerdp", None),
    ("remmina", Some("-c")),
];

const MAC_CLIENTS: [&str; 2] = ["Windows App", "Microsoft Remote Desktop"];

pub struct Client {
    pub program: PathBuf,
    flags: Vec<OsString>,
    size: Size,
    monitor: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Size {
    Percent(u32),
    Exact(u32, u32),
    Fullscreen,
}

impl Size {
    fn of(args: &TunnelArgs) -> Result<Self> {
        let size = match (
            args.width,
            args.height,
            args.size.as_deref().unwrap_or("90%").trim().to_lowercase().as_str(),
        ) {
            (Some(width @ 200..=8192), Some(height @ 200..=8192), _) => {
                Some(Self::Exact(width, height))
            }
            (None, None, "fullscreen") => Some(Self::Fullscreen),
            (None, None, "maximized") => Some(Self::Percent(100)),
            (None, None, share) => share
                .strip_suffix('%')
                .and_then(|share| share.parse().ok())
                .filter(|share| (10..=100).contains(share))
                .map(Self::Percent),
            _ => None,
        };
        size.ok_or_else(|| Error::invalid("Give `size` as 10% to 100%, fullscreen or maximized; or `width` and `height` from 200 to 8192."))
    }

    fn on(self, (width, height): (u32, u32)) -> (u32, u32) {
        match self {
            Self::Percent(share) => (width * share / 100, height * share / 100),
            Self::Exact(width, height) => (width, height),
            Self::Fullscreen => (width, height),
        }
    }
}

impl Client {
    pub fn find(args: &TunnelArgs) -> Result<Self> {
        let size = Size::of(args)?;
        let on_path = CLIENTS.iter().find_map(|(name, flag)| {
            Some((which::which(name).ok()?, flag.iter().map(OsString::from).collect()))
        });
        let bundle = || {
            MAC_CLIENTS
                .into_iter()
                .filter(|_| cfg!(target_os = "macos"))
                .find_map(adom_os::applications::find)
        };
        let opened =
            || Some(("/usr/bin/open".into(), vec!["-W".into(), "-a".into(), bundle()?.into()]));
        let (program, flags) = on_path.or_else(opened).ok_or_else(|| {
            Error::new(Code::RDP_CLIENT_NOT_FOUND, "The desktop has no remote desktop client.")
                .hint("Ask the owner to install FreeRDP, or on a Mac the Windows App. `tunnel open` alone serves any other client.")
        })?;
        Ok(Self { program, flags, size, monitor: args.monitor.unwrap_or(0) })
    }

    /// For a blocking thread.
    pub fn start(&self, cx: &Cx, port: u16) -> Result<Child> {
        let mut monitors = cx
            .desktop()
            .monitors()
            .map_err(|cause| Error::new(Code::NO_DISPLAY, cause.message))?;
        monitors.sort_by_key(|monitor| !monitor.primary);
        let monitor = monitors.get(self.monitor).ok_or_else(|| {
            Error::invalid(format!("The desktop has {} monitors, counted from 0.", monitors.len()))
        })?;
        let (width, height) = self.size.on((monitor.rect.w, monitor.rect.h));
        let mode = if self.size == Size::Fullscreen { 2 } else { 1 };
        let (mut file, path) = cx.spool().create(".rdp")?;
        // The far side is the agent's, so it gets none of this computer's clipboard or disks.
        write!(
            file,
            "full address:s:127.0.0.1:{port}\r\nscreen mode id:i:{mode}\r\ndesktopwidth:i:{width}\r\ndesktopheight:i:{height}\r\n\
             redirectclipboard:i:0\r\nredirectdrives:i:0\r\n"
        )?;
        let mut command = std::process::Command::new(&self.program);
        command
            .args(&self.flags)
            .arg(path)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        adom_os::set_env(&mut command, cx.desktop_env());
        adom_os::new_session(&mut command);
        Command::from(command)
            .spawn()
            .map_err(|cause| Error::io(self.program.display(), cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_taken_against_the_real_screen() {
        let on_screen = |args| {
            Size::of(&serde_json::from_str(args).unwrap())
                .map(|size| size.on((2560, 1600)))
                .ok()
        };
        assert_eq!(on_screen("{}"), Some((2304, 1440)));
        assert_eq!(on_screen(r#"{"size":"Fullscreen"}"#), Some((2560, 1600)));
        assert_eq!(on_screen(r#"{"width":800,"height":600}"#), Some((800, 600)));
        assert_eq!([r#"{"size":"900%"}"#, r#"{"width":800}"#].map(on_screen), [None, None]);
    }
}
