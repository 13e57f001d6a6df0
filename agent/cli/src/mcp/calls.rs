//! Answering within a client's patience, and keeping the calls that outlast it.
//!
//! The desktop keeps a call that was given `waitSeconds`. It cannot keep one that moves files, which needs its
//! connection to this machine, so any call that might do so goes on here.

use std::time::Duration;

use adom_protocol::{CallId, Code, Error, Options, Reply, Result, Transfer};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use tokio::task::JoinSet;

use super::running::Running;
use super::tools::takes;
use crate::invocation::Request;
use crate::{catalog, verbs};

const MAX_CALLS: usize = 200;
const WAIT: &str = "waitSeconds";
const COLLECT: &str = "get_deferred_result";
const CANCEL: &str = "call_cancel";
/// For the desktop's own word that it has stopped waiting to arrive.
const GRACE: Duration = Duration::from_secs(3);

pub struct Calls {
    patience: Duration,
    /// Those whose replies have not been given out, oldest first.
    open: Mutex<Vec<Running>>,
}

pub enum Plan {
    Wait {
        call: Running,
        limit: Duration,
        /// The tool call started it, so cancelling the one cancels the other.
        is_own: bool,
    },
    Done(Reply),
}

impl Calls {
    pub fn new(patience: Duration) -> Self {
        Self { patience, open: Mutex::default() }
    }

    pub async fn begin(&self, mut request: Request) -> Result<Plan> {
        let (verb, args) = (request.call.verb.as_str(), &mut request.call.args);
        let spec = catalog::find(verb);
        let has_own_wait = verb != COLLECT && spec.is_some_and(|spec| takes(spec, WAIT));
        let asked = (!has_own_wait)
            .then(|| args.shift_remove(WAIT))
            .flatten()
            .unwrap_or_default();
        let wait_seconds = serde_json::from_value(asked)
            .map_err(|_| Error::invalid("`waitSeconds` must be a number."))?;
        let mut limit = Options { wait_seconds, ..Options::default() }
            .wait()?
            .map_or(self.patience, |asked| asked.min(self.patience));

        if let Some(spec) = spec.filter(|_| [COLLECT, CANCEL].contains(&verb)) {
            #[derive(Deserialize)]
            #[serde(rename_all = "camelCase")]
            struct Earlier {
                call_id: CallId,
            }
            let Earlier { call_id } = spec.parse(args.clone())?;
            match self.find(&call_id) {
                Some(call) if verb == COLLECT => {
                    return Ok(Plan::Wait { call, limit, is_own: false });
                }
                Some(call) if !call.is_finished() => {
                    return Ok(Plan::Done(Reply::of(json!({ "cancelled": call.cancel().await? }))));
                }
                _ => {}
            }
        }
        let moves_no_files =
            spec.is_some_and(|spec| spec.transfer == Transfer::None && spec.name != "batch");
        if moves_no_files && !has_own_wait && !verbs::is_local(verb) {
            args.insert(WAIT.into(), limit.as_secs_f64().into());
            limit += GRACE;
        }
        Ok(Plan::Wait { call: self.start(request)?, limit, is_own: true })
    }

    fn find(&self, id: &CallId) -> Option<Running> {
        self.open.lock().iter().find(|call| call.id == *id).cloned()
    }

    fn start(&self, request: Request) -> Result<Running> {
        let mut open = self.open.lock();
        if open.len() >= MAX_CALLS {
            let busy = || {
                Error::new(Code::BUSY, format!("{MAX_CALLS} calls are in progress."))
                    .hint("Try again.")
            };
            let oldest = open.iter().position(Running::is_finished).ok_or_else(busy)?;
            open.remove(oldest);
        }
        Running::start(request).inspect(|call| open.push(call.clone()))
    }

    pub fn forget(&self, id: &CallId) {
        self.open.lock().retain(|call| call.id != *id);
    }

    /// For when the client has gone, and nobody could take their replies.
    pub async fn cancel_all(&self) {
        let open = std::mem::take(&mut *self.open.lock());
        open.into_iter()
            .map(|call| async move { call.cancel().await })
            .collect::<JoinSet<_>>()
            .join_all()
            .await;
    }
}
