//! A dispatcher in a state folder of its own, and the verbs that its tests call.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use adom_os::Home;
use adom_owner_api::Activity;
use adom_platform::Desktop;
use adom_protocol::args::Nothing;
use adom_protocol::{Call, Class, Code, Error, Reply, Result, VerbSpec};
use parking_lot::{Condvar, Mutex};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::calls::{ActiveCall, CallSource};
use crate::dispatch::Dispatcher;
use crate::principal::{Origin, Principal};
use crate::services::{ServiceOptions, Services};
use crate::verb::{Cx, Plan, Registry, Verb, VerbSource};

/// No test should come near this, so reaching it means that something hangs.
const TEST_TIMEOUT: Duration = Duration::from_secs(30);

/// A dispatcher with its services. A test runs on its own thread, where it may block, and the calls
/// run on the runtime's one worker thread.
pub struct Fixture {
    // This is dropped first, which ends the tasks that hold the services.
    runtime: Runtime,
    pub services: Arc<Services>,
    dispatcher: Dispatcher,
    folder: TempDir,
}

impl Fixture {
    pub fn new() -> Self {
        Self::open(tempfile::tempdir().unwrap())
    }

    fn open(folder: TempDir) -> Self {
        // With one worker, anything that blocks it stalls every call.
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        let home = Home::at(folder.path().into());
        let services = Services::open(&home, ServiceOptions::default(), Desktop::detect());
        let services = Arc::new(services.unwrap());
        let dispatcher = Dispatcher::new(services.clone(), Arc::new(Registry::new(verbs())));
        Self { runtime, services, dispatcher, folder }
    }

    /// Ends every call without a trace, as a crash does, and starts again on the same files.
    pub fn crash_and_restart(self) -> Self {
        drop(self.runtime);
        drop(self.dispatcher);
        drop(self.services);

        let restarted = Self::open(self.folder);
        let services = &restarted.services;
        services
            .journal
            .close_interrupted(&services.identity.instance)
            .unwrap();
        restarted
    }

    /// Submits a call from a local program, and returns without waiting for it.
    pub fn start(&self, call: &Call) -> Arc<ActiveCall> {
        self.submit(Origin::local(), call, CallSource::Caller).unwrap()
    }

    pub fn submit(
        &self,
        origin: Origin,
        call: &Call,
        source: CallSource<'_>,
    ) -> Result<Arc<ActiveCall>> {
        let _context = self.runtime.enter();
        Ok(self.dispatcher.submit(origin, call.clone(), source)?.call)
    }

    /// Makes a call from a local program, and waits for its reply.
    pub fn call(&self, call: &Call) -> Reply {
        self.reply_of(&self.start(call))
    }

    /// Waits for a call's reply, and then until the dispatcher has forgotten the call.
    pub fn reply_of(&self, call: &ActiveCall) -> Reply {
        wait_until(|| self.services.calls.find(call.origin.principal, &call.id).is_none());
        self.runtime.block_on(call.reply())
    }

    /// Waits for a call's answer, which may come before its reply.
    pub fn answer_of(&self, call: &ActiveCall) -> Reply {
        wait_until(|| call.is_answered());
        self.runtime.block_on(call.answer())
    }

    /// Returns how many times a verb's handler has begun to run.
    pub fn runs(&self) -> usize {
        self.services.shared::<RunCount>().begun.load(Ordering::SeqCst)
    }

    /// Lists the calls in the journal, newest first.
    pub fn activity(&self) -> Vec<Activity> {
        let any_principal = None;
        let any_text = String::new();
        let limit = 100;
        self.services
            .journal
            .recent_activity(any_principal, any_text, limit)
            .unwrap()
    }

    /// Waits until a call has raised its prompt, and returns the prompt's id.
    pub fn wait_for_prompt(&self, call: &ActiveCall) -> String {
        wait_until(|| call.channel.prompt_id().is_some());
        call.channel.prompt_id().unwrap()
    }

    /// Approves a prompt for its one call, and grants nothing.
    pub fn approve_once(&self, prompt_id: &str) {
        let grant_duration = None;
        self.services.gate.approve(prompt_id, grant_duration).unwrap();
    }

    /// Waits until a plan of the `slow_plan` verb has begun.
    pub fn wait_for_slow_plan(&self) {
        let latch = self.services.shared::<PlanLatch>();
        wait_until(|| latch.is_reached.load(Ordering::SeqCst));
    }

    /// Lets the plans of the `slow_plan` verb finish.
    pub fn release_slow_plans(&self) {
        let latch = self.services.shared::<PlanLatch>();
        *latch.is_open.lock() = true;
        latch.opened.notify_all();
    }
}

/// Makes a call with a new id.
pub fn call_of(verb: &str, args: Value) -> Call {
    Call::new(verb, serde_json::from_value(args).unwrap())
}

#[track_caller]
pub fn assert_fails(reply: &Reply, code: Code) {
    assert_eq!(reply.error_code, Some(code), "{reply:?}");
}

#[track_caller]
pub fn wait_until(is_met: impl Fn() -> bool) {
    let deadline = Instant::now() + TEST_TIMEOUT;
    while !is_met() {
        assert!(Instant::now() < deadline, "the condition was never met");
        std::thread::sleep(Duration::from_millis(1));
    }
}

impl VerbSource for Registry {
    fn find(&self, name: &str) -> Result<Arc<Verb>> {
        self.get(name)
            .ok_or_else(|| Error::new(Code::UNKNOWN_VERB, "No such verb."))
    }
}

fn verbs() -> Vec<Verb> {
    let spec = |name| VerbSpec::new("test", name, "A verb for tests.");
    vec![
        Verb::new(spec("ping"), count_run).quiet(),
        Verb::new(spec("look"), count_run),
        Verb::new(spec("change").changes(), count_run),
        Verb::new(spec("execute").class(Class::Execute).changes(), count_run),
        Verb::new(spec("hang").changes(), wait_for_stop),
        Verb::new(spec("ignore_stop").changes(), ignore_stop),
        Verb::new(spec("read_own_row").changes(), read_own_row),
        Verb::new(spec("panic"), panic_in_handler),
        Verb::new(spec("bridge_only"), count_run).for_bridges(),
        Verb::planned(spec("slow_plan").changes(), wait_for_latch, count_run),
    ]
}

#[derive(Default)]
struct RunCount {
    begun: AtomicUsize,
}

/// Holds the plans of the `slow_plan` verb until a test releases them.
#[derive(Default)]
struct PlanLatch {
    is_reached: AtomicBool,
    is_open: Mutex<bool>,
    opened: Condvar,
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Any number, by which two calls can differ.
    #[serde(rename = "value")]
    _value: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct Ran {
    /// How many handlers had begun before this one.
    earlier_runs: usize,
}

async fn count_run(cx: Cx, _: Args) -> Result<Ran> {
    let earlier_runs = cx.shared::<RunCount>().begun.fetch_add(1, Ordering::SeqCst);
    Ok(Ran { earlier_runs })
}

async fn wait_for_stop(cx: Cx, args: Args) -> Result<Nothing> {
    count_run(cx.clone(), args).await?;
    Err(cx.stopped().await.with("cleanedUp", true))
}

async fn ignore_stop(_: Cx, _: Nothing) -> Result<Nothing> {
    std::future::pending().await
}

async fn panic_in_handler(_: Cx, _: Nothing) -> Result<Nothing> {
    panic!("the verb is broken");
}

/// Replies with the call's own row in the activity log, as it is while the call runs.
async fn read_own_row(cx: Cx, _: Nothing) -> Result<Activity> {
    cx.blocking(|cx| {
        let journal = &cx.services().journal;
        let any_text = String::new();
        let limit = 1;
        let mut newest_first = journal.recent_activity(Some(Principal::Local), any_text, limit)?;
        Ok(newest_first.remove(0))
    })
    .await
}

fn wait_for_latch(args: Args, plan: &mut Plan<'_>) -> Result<Args> {
    let latch = plan.shared::<PlanLatch>();
    latch.is_reached.store(true, Ordering::SeqCst);
    latch
        .opened
        .wait_while_for(&mut latch.is_open.lock(), |is_open| !*is_open, TEST_TIMEOUT);
    Ok(args)
}
