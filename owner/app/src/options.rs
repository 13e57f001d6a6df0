//! How the daemon is to run.

use std::time::Duration;

use adom_owner_api::GrantDuration;

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct Options {
    /// What agents call this computer [default: client_name in config.json, or the host name]
    #[arg(long, value_name = "NAME")]
    pub client_name: Option<String>,
    /// Allow every agent everything, for this run: prompt, 1h, 24h or permanent
    #[arg(long, value_name = "FOR", value_parser = approval)]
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
    #[arg(long, value_name = "WxH", num_args = 0..=1, default_missing_value = "1920x1080", value_parser = size)]
    pub virtual_display: Option<(u32, u32)>,
}

impl Options {
    /// The command line that gives these.
    pub fn words(&self) -> Vec<String> {
        let Self {
            client_name,
            shell_approval,
            direct_port,
            headless,
            start_hidden,
            virtual_display,
        } = self;
        let words = [
            client_name.as_ref().map(|name| format!("--client-name={name}")),
            shell_approval.map(|lasting| format!("--shell-approval={lasting}")),
            direct_port.map(|port| format!("--direct-port={port}")),
            headless.then(|| "--headless".into()),
            start_hidden.then(|| "--start-hidden".into()),
            virtual_display.map(|(width, height)| format!("--virtual-display={width}x{height}")),
        ];
        words.into_iter().flatten().collect()
    }
}

/// `prompt` is a grant for no time at all, which overrides a stored one.
fn approval(text: &str) -> adom_protocol::Result<GrantDuration> {
    if text == "prompt" {
        Ok(GrantDuration::For(Duration::ZERO))
    } else {
        text.parse()
    }
}

fn size(text: &str) -> Result<(u32, u32), &'static str> {
    let side = |side: &str| side.parse().ok().filter(|side| (64..=8192).contains(side));
    text.split_once('x')
        .and_then(|(w, h)| side(w).zip(side(h)))
        .ok_or("a size is like 1920x1080, from 64 to 8192 a side")
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    #[test]
    fn options_come_back_from_their_own_words() {
        let parse = |words: Vec<String>| {
            crate::CommandLine::parse_from([vec![String::new()], words].concat()).daemon
        };
        for lasting in ["prompt", "permanent", "90m"] {
            let line = format!(
                "--client-name=-é --shell-approval {lasting} --direct-port 0 --headless --start-hidden --virtual-display"
            );
            let options = parse(line.split(' ').map(str::to_owned).collect());
            assert_eq!(parse(options.words()), options);
        }
    }
}
