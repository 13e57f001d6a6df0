//! The command-line flags that say how the daemon is to run.

use std::ops::RangeInclusive;
use std::time::Duration;

use adom_owner_api::GrantDuration;

/// The lengths that a side of the virtual display may have, in pixels.
const ALLOWED_SIDE_LENGTHS: RangeInclusive<u32> = 64..=8192;

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct DaemonOptions {
    /// What agents call this computer [default: client_name in config.json, or the host name]
    #[arg(long, value_name = "NAME")]
    pub client_name: Option<String>,
    /// Allow every agent everything, for this run: prompt, 1h, 24h or permanent
    #[arg(long, value_name = "FOR", value_parser = parse_approval)]
    pub shell_approval: Option<GrantDuration>,
    /// The direct API's port; 0 takes any [default: the first free of 47200 to 47209]
    #[arg(long, value_name = "PORT")]
    pub direct_port: Option<u16>,
    /// Show no tray item, prompt or window
    #[arg(long)]
    pub headless: bool,
    /// Open no window at launch
    #[arg(long)]
    pub start_hidden: bool,
    /// Start a desktop of its own, for a machine with no screen
    #[arg(
        long,
        value_name = "WxH",
        num_args = 0..=1,
        default_missing_value = "1920x1080",
        value_parser = parse_screen_size
    )]
    pub virtual_display: Option<ScreenSize>,
}

/// The size of the virtual display, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScreenSize {
    pub width: u32,
    pub height: u32,
}

impl DaemonOptions {
    /// Writes the options back as flags, for starting another daemon in the same way.
    pub fn to_flags(&self) -> Vec<String> {
        // Every field is named, so that a new field causes a compile error until it is handled
        // here.
        let Self {
            client_name,
            shell_approval,
            direct_port,
            headless,
            start_hidden,
            virtual_display,
        } = self;

        let mut flags = Vec::new();
        if let Some(name) = client_name {
            flags.push(format!("--client-name={name}"));
        }
        if let Some(duration) = shell_approval {
            flags.push(format!("--shell-approval={duration}"));
        }
        if let Some(port) = direct_port {
            flags.push(format!("--direct-port={port}"));
        }
        if *headless {
            flags.push("--headless".into());
        }
        if *start_hidden {
            flags.push("--start-hidden".into());
        }
        if let Some(ScreenSize { width, height }) = virtual_display {
            flags.push(format!("--virtual-display={width}x{height}"));
        }
        flags
    }
}

fn parse_approval(text: &str) -> adom_protocol::Result<GrantDuration> {
    // `prompt` is a grant for no time at all, and it overrides any stored grant.
    if text == "prompt" {
        return Ok(GrantDuration::For(Duration::ZERO));
    }
    text.parse()
}

fn parse_screen_size(text: &str) -> Result<ScreenSize, &'static str> {
    const INVALID: &str = "a size is like 1920x1080, from 64 to 8192 a side";
    let parse_side = |side: &str| match side.parse() {
        Ok(pixels) if ALLOWED_SIDE_LENGTHS.contains(&pixels) => Ok(pixels),
        _ => Err(INVALID),
    };
    let (width, height) = text.split_once('x').ok_or(INVALID)?;
    Ok(ScreenSize { width: parse_side(width)?, height: parse_side(height)? })
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    fn parse(flags: Vec<String>) -> DaemonOptions {
        let program = std::iter::once("adom-bridge".to_owned());
        crate::CommandLine::parse_from(program.chain(flags)).daemon
    }

    #[test]
    fn options_come_back_from_their_own_flags() {
        for duration in ["prompt", "permanent", "90m"] {
            let command_line = format!(
                "--client-name=-é --shell-approval {duration} --direct-port 0 \
                 --headless --start-hidden --virtual-display"
            );
            let options = parse(command_line.split(' ').map(str::to_owned).collect());

            assert_eq!(parse(options.to_flags()), options);
        }
    }
}
