//! The steps of a call. A batch has one for each of its verbs, and any other call has just one.

use adom_protocol::conversation::protocol_violation;
use adom_protocol::{BatchArgs, Error, OfferedFile, Reply, Result};

use super::local_side::LocalSide;
use crate::catalog;
use crate::request::Request;

const BATCH: &str = "batch";

/// This machine's side of each step, and the step that the desktop has reached.
pub struct Steps {
    sides: Vec<LocalSide>,
    current_index: usize,
    is_batch: bool,
}

impl Steps {
    /// Prepares every step. It fails on a mistake that can be found before the owner is asked.
    pub fn prepare(request: &Request) -> Result<Self> {
        let is_batch = request.call.verb == BATCH;
        let sides = if is_batch {
            prepare_batch(request)?
        } else {
            let mut side = LocalSide::prepare(request.clone())?;
            // A single verb's folder is scanned now. In a batch the scan comes later, because it
            // must see what the earlier steps did.
            side.scan_folder_to_sync()?;
            vec![side]
        };
        Ok(Self { sides, current_index: 0, is_batch })
    }

    /// Lists the files and folders that all of the steps are ready to send.
    pub fn offered_files(&self) -> Vec<OfferedFile> {
        let mut all_offered = Vec::new();
        for (index, side) in self.sides.iter().enumerate() {
            let step = if self.is_batch { Some(index) } else { None };
            for offered in side.offered_files() {
                all_offered.push(OfferedFile { step, ..offered });
            }
        }
        all_offered
    }

    /// Returns the step that the desktop has reached, or `None` if the call has no such step.
    pub fn current(&mut self) -> Option<&mut LocalSide> {
        self.sides.get_mut(self.current_index)
    }

    pub fn go_to(&mut self, index: usize) {
        self.current_index = index;
    }

    /// Goes back to the first step, because the desktop has started the call again.
    pub fn restart(&mut self) -> Result<()> {
        self.current_index = 0;
        let old_sides = std::mem::take(&mut self.sides);
        for side in old_sides {
            self.sides.push(side.restart()?);
        }
        Ok(())
    }

    /// Adds what happened on this machine to the reply of the desktop called `desktop`.
    pub fn complete_reply(mut self, mut reply: Reply, desktop: &str) -> Result<Reply> {
        if self.is_batch {
            self.complete_batch_reply(&mut reply, desktop)?;
        } else if let Some(only_side) = self.sides.pop() {
            only_side.complete_reply(&mut reply, desktop)?;
        }
        Ok(reply)
    }

    fn complete_batch_reply(self, reply: &mut Reply, desktop: &str) -> Result<()> {
        let Some(results) = reply.fields.get("results") else { return Ok(()) };
        let mut results: Vec<Reply> =
            serde_json::from_value(results.clone()).map_err(protocol_violation)?;
        for (result, side) in std::iter::zip(&mut results, self.sides) {
            side.complete_reply(result, desktop)?;
        }

        // A step can fail on this machine after the desktop has counted it as a success.
        if reply.succeeded()
            && let Some(error) = first_failure(&results)
        {
            reply.fail(error);
        }
        reply.set("results", results);
        Ok(())
    }
}

fn prepare_batch(request: &Request) -> Result<Vec<LocalSide>> {
    let spec = catalog::desktop_verb(BATCH);
    let spec = spec.ok_or_else(|| Error::internal("the catalog does not describe `batch`"))?;
    let BatchArgs { calls, .. } = spec.parse(request.call.args.clone())?;

    let mut sides = Vec::new();
    for step in calls {
        let step_request = request.for_verb(&step.verb, step.args);
        sides.push(LocalSide::prepare(step_request)?);
    }
    Ok(sides)
}

/// Returns the error of the first step that did not succeed, with that step's index in it.
fn first_failure(results: &[Reply]) -> Option<Error> {
    let index = results.iter().position(|result| !result.succeeded())?;
    let failed = &results[index];
    let code = failed.error_code.clone()?;
    let message = failed.error.clone().unwrap_or_default();
    Some(Error::new(code, message).with("failedStep", index))
}
