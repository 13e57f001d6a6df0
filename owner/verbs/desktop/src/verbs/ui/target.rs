//! The arguments and the result that are shared by all verbs that operate a control.

use adom_accessibility::Node;
use adom_daemon::Cx;
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aim::{Aim, Aimed};
use crate::controls::{Control, Selector, refs};
use crate::observe::{Observe, Observed};

/// The arguments that name the control to operate.
#[derive(Deserialize, JsonSchema)]
pub struct ControlTarget {
    #[serde(flatten)]
    selector: Selector,
    #[serde(flatten)]
    observe: Observe,
}

/// A control as an action has left it.
#[derive(Serialize, JsonSchema)]
pub struct Operated {
    /// The control's snapshot line, afterwards.
    control: String,
}

impl Aimed for ControlTarget {
    fn aim(&self, cx: &Cx) -> Result<Aim> {
        self.aim_if(cx, |_node| Ok(()))
    }
}

impl ControlTarget {
    /// Aims at the control, unless `check` finds that the operation does not suit it.
    pub fn aim_if(&self, cx: &Cx, check: impl FnOnce(&Node) -> Result<()>) -> Result<Aim> {
        let control = self.selector.find_one(cx)?;
        check(&control.node)?;
        Aim::at_control(cx, &control)
    }

    /// Finds the control, and runs `operation` on a blocking thread.
    ///
    /// `operation` returns the control's new state, which the reply describes.
    pub async fn operate(
        self,
        cx: Cx,
        operation: impl FnOnce(&Cx, &Control) -> Result<Node> + Send + 'static,
    ) -> Result<Observed<Operated>> {
        cx.blocking(move |cx| {
            let control = self.selector.find_one(cx)?;
            self.observe.around_window(cx, Some(&control.window), || {
                let node = operation(cx, &control)?;
                Ok(Operated { control: refs::snapshot_line(cx, &control.window, &node) })
            })
        })
        .await
    }
}
