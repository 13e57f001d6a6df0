use std::time::{Duration, Instant};

use adom_accessibility::Node;
use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::selector::{Filter, descendants, require_whole};
use super::{GONE, OpenWindow, Stirrings, TOPIC, open_windows, outline, service};
use crate::aim::Aim;
use crate::looking;

/// Applications' events wake the wait. A window that sends none is noticed by looking this often.
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(250);
/// A busy application is not read more often than this.
const REST: Duration = Duration::from_millis(50);
const MAX_TEXT: usize = 1_000_000;

pub fn verb() -> Verb {
    let spec = looking(
        TOPIC,
        "desktop_wait_for",
        "Wait until a window, a control or some text appears, or goes.",
    )
    .example(r#"{"window":"DRC","text":"Done","timeoutSeconds":120}"#);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    aim: Aim,
    #[serde(flatten)]
    filter: Filter,
    /// Text in any control's name or content, in any letter case.
    text: Option<String>,
    /// Wait until it is not there.
    #[serde(default)]
    gone: bool,
    /// The same as timeoutSeconds, in milliseconds.
    timeout_ms: Option<u32>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Seen {
    #[serde(skip_serializing_if = "Option::is_none")]
    hwnd: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    /// Its snapshot line.
    #[serde(skip_serializing_if = "Option::is_none")]
    control: Option<String>,
    elapsed_ms: u64,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Args> {
    args.timeout_ms
        .into_iter()
        .for_each(|ms| plan.timeout(Duration::from_millis(ms.max(1).into())));
    args.aim.require_given().map(|()| args)
}

impl Args {
    fn look_in(&self, cx: &Cx, window: &OpenWindow) -> Result<Option<Seen>> {
        let seen = |control| Seen {
            hwnd: window.hwnd(),
            title: Some(window.title().to_owned()),
            control,
            elapsed_ms: 0,
        };
        if !self.filter.is_given() && self.text.is_none() {
            return Ok(Some(seen(None)));
        }
        let surface = window.surface(cx)?;
        let tree = require_whole(surface.tree(cx, false)?)?;
        let wanted = self.text.as_deref().unwrap_or_default().to_lowercase();
        let holds = |text: &str| text.to_lowercase().contains(&wanted);
        let has_long_text = |node: &Node| !node.password && node.role.holds_long_text();
        let has_text = |node: &&Node| {
            holds(&node.name)
                || node.value.as_deref().is_some_and(holds)
                || has_long_text(node)
                    && service(cx)
                        .text(&node.id, MAX_TEXT)
                        .is_ok_and(|content| holds(&content.text))
        };
        let nodes = if self.filter.is_given() {
            self.filter.matches(&tree.root)
        } else {
            descendants(&tree.root).collect()
        };
        Ok(nodes
            .into_iter()
            .find(has_text)
            .map(|node| seen(Some(outline::describe(node, &surface.reference(cx, node))))))
    }

    /// An error means that it cannot be told yet, which is not the same as its having gone.
    fn look(&self, cx: &Cx) -> Result<Option<Seen>> {
        let mut outcome = Ok(None);
        for window in open_windows(cx).iter().filter(|window| window.fits(&self.aim)) {
            match self.look_in(cx, window) {
                Ok(None) => {}
                Ok(seen) => return Ok(seen),
                Err(error) if error.code == GONE => {}
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }
}

async fn run(cx: Cx, args: Args) -> Result<Seen> {
    cx.blocking(move |cx| {
        let (stirrings, since) = (Stirrings::of(cx, None), Instant::now());
        // With no way to see windows at all, everything would seem to have gone.
        if let (Err(_), Some(error)) = (cx.desktop().windows(), stirrings.failure()) {
            return Err(error);
        }
        loop {
            let obstacle = match args.look(cx) {
                Ok(seen) if seen.is_none() == args.gone => {
                    return Ok(Seen {
                        elapsed_ms: since.elapsed().as_millis() as u64,
                        ..seen.unwrap_or_default()
                    });
                }
                other => other.err(),
            };
            if let Err(why) = cx.check_stopped() {
                let unmet = Error::new(
                    Code::TIMED_OUT,
                    if args.gone {
                        "It is still there."
                    } else {
                        "It did not appear."
                    },
                );
                let unmet = unmet.hint(obstacle.map_or_else(
                    || "desktop_snapshot shows what is there.".into(),
                    |error| error.to_string(),
                ));
                return Err(if why.code == Code::TIMED_OUT { unmet } else { why });
            }
            std::thread::sleep(REST);
            stirrings.wait(LOOK_AGAIN_AFTER);
        }
    })
    .await
}
