//! Keeping a bridge's one process: started on first use, watched, and restarted with a backoff.
//!
//! A manifest may call its bridge *persistent*, to have it restarted whenever it ends. It may call
//! it *cooperative*, if the bridge exits by itself when its standard input is closed.

use std::sync::Arc;
use std::time::Duration;

use adom_link::Backoff;
use adom_log::LogError;
use adom_protocol::{Code, Error, Result};
use parking_lot::Mutex;
use tokio::process::Child;
use tokio::time::{Instant, sleep_until};

use super::health::HealthMonitor;
use super::launcher::{BridgeProgram, Launcher};
use super::process::{Process, Started, StopKind};
use crate::support::blocking::run_blocking;
use crate::support::wait::wait_at_most;

const MIN_RESTART_DELAY: Duration = Duration::from_millis(250);
const MAX_RESTART_DELAY: Duration = Duration::from_secs(60);
/// A call waits this long for a restart that is being delayed, and fails if it would take longer.
const MAX_WAIT_FOR_RESTART: Duration = Duration::from_secs(2);
/// A process that lasted this long was not part of a crash loop.
const STABLE_AFTER: Duration = Duration::from_secs(30);
/// How long a cooperative bridge has to end by itself once its input is closed.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(4);

/// Runs at most one process of one version of a bridge.
pub struct Supervisor {
    program: BridgeProgram,
    launcher: Arc<Launcher>,
    state: Mutex<State>,
}

struct State {
    process: Option<Arc<Process>>,
    /// Why the last process ended. It is `None` if the daemon asked that process to stop.
    last_failure: Option<String>,
    /// Whether this version is not to be started, because it is being replaced or removed.
    is_retired: bool,
    backoff: Backoff,
    /// The next process is not started before this time.
    next_start: Instant,
}

impl State {
    fn forget_failures(&mut self) {
        self.backoff.reset();
        self.next_start = Instant::now();
        self.last_failure = None;
    }
}

impl Supervisor {
    /// Makes a supervisor that has started nothing yet.
    pub fn new(program: BridgeProgram, launcher: Arc<Launcher>) -> Self {
        let state = State {
            process: None,
            last_failure: None,
            is_retired: false,
            backoff: Backoff::new(MIN_RESTART_DELAY, MAX_RESTART_DELAY),
            next_start: Instant::now(),
        };
        Self { program, launcher, state: Mutex::new(state) }
    }

    /// Returns the current process, which may still be starting.
    pub fn process(&self) -> Option<Arc<Process>> {
        self.state.lock().process.clone()
    }

    /// Returns why the last process ended. It returns `None` if the daemon asked that process to
    /// stop, or if a later process has come up.
    pub fn last_failure(&self) -> Option<String> {
        self.state.lock().last_failure.clone()
    }

    /// Starts a process if there is none, and waits until it passes its health check.
    pub async fn ensure_running(self: &Arc<Self>) -> Result<Arc<Process>> {
        // A process that is being shut down is of no use, so its successor is waited for.
        if let Some(old) = self.process()
            && old.ending.initialized()
        {
            old.gone.wait().await;
        }
        self.check_restart_is_near()?;

        let Some(process) = self.start_if_absent() else {
            let message = format!("The {} bridge is being replaced.", self.name());
            return Err(Error::new(Code::BUSY, message).hint("Try again."));
        };
        tokio::select! {
            _ = process.ready.wait() => {}
            error = process.gone.wait() => return Err(error.clone()),
        }
        Ok(process)
    }

    /// Ends the process, and says whether there was one. A persistent bridge comes straight back.
    pub async fn kill(&self) -> bool {
        self.stop(StopKind::Kill).await
    }

    /// Ends the process until a call needs it, and says whether there was one.
    pub async fn stop_until_next_use(&self) -> bool {
        self.stop(StopKind::UntilNextUse).await
    }

    /// Ends the process and starts no other, and says whether there was one.
    pub async fn retire(&self) -> bool {
        self.state.lock().is_retired = true;
        self.stop_until_next_use().await
    }

    /// Lets a retired version be started again.
    pub fn reinstate(&self) {
        self.state.lock().is_retired = false;
    }

    async fn stop(&self, kind: StopKind) -> bool {
        let Some(process) = self.process() else {
            // Stopping a bridge that has crashed ends the delay before its next start.
            self.state.lock().forget_failures();
            return false;
        };
        process
            .stop_request
            .set(kind)
            .or_debug("the bridge is already being stopped");
        process.gone.wait().await;
        true
    }

    /// Fails if the bridge has crashed so often that its next start is a long way off.
    fn check_restart_is_near(&self) -> Result<()> {
        let state = self.state.lock();
        let delay = state.next_start.saturating_duration_since(Instant::now());
        if delay <= MAX_WAIT_FOR_RESTART {
            return Ok(());
        }
        let failure = state.last_failure.as_deref().unwrap_or_default();
        let message = format!("The {} bridge keeps failing. {failure}", self.name());
        let seconds_rounded_up = delay.as_secs() + 1;
        Err(Error::new(Code::BRIDGE_UNAVAILABLE, message)
            .with("retryAfterSeconds", seconds_rounded_up)
            .hint("bridge_log_read shows why; after bridge_kill it is tried again at once."))
    }

    /// Returns the current process or a new one, or `None` if this version is retired.
    fn start_if_absent(self: &Arc<Self>) -> Option<Arc<Process>> {
        let mut state = self.state.lock();
        if state.is_retired {
            return None;
        }
        if state.process.is_none() {
            let process = Arc::new(Process::with_new_token());
            tokio::spawn(self.clone().supervise(process.clone(), state.next_start));
            state.process = Some(process);
        }
        state.process.clone()
    }

    /// Sees one process through its whole life, and starts the next if the bridge is persistent.
    async fn supervise(self: Arc<Self>, process: Arc<Process>, start_at: Instant) {
        let spawned = self.spawn_at(&process, start_at).await;
        let started_at = Instant::now();
        let error = match spawned {
            Ok(child) => self.run_to_end(&process, child).await,
            Err(error) => error,
        };
        self.program.log.note(&error.message);

        let stop_request = process.stop_request.get().copied();
        self.record_end(stop_request, started_at.elapsed(), &error);
        let must_stay_down = stop_request == Some(StopKind::UntilNextUse);
        if self.program.manifest.spawn.persistent && !must_stay_down {
            tracing::info!(bridge = self.name(), "restarting a persistent bridge");
            self.start_if_absent();
        }
        process.gone.set(error).or_warn("a bridge's process ended twice");
        self.launcher.changes.notify();
    }

    async fn spawn_at(
        self: &Arc<Self>,
        process: &Arc<Process>,
        start_at: Instant,
    ) -> Result<Child> {
        tokio::select! {
            () = sleep_until(start_at) => {}
            _ = process.stop_request.wait() => return Err(self.stopped_error()),
        }
        let supervisor = self.clone();
        let process = process.clone();
        run_blocking(move || supervisor.launcher.spawn(&supervisor.program, &process)).await
    }

    /// Waits until the process exits, stops answering or is asked to stop, and then shuts it down.
    /// The error that it returns says which of those happened.
    async fn run_to_end(&self, process: &Process, mut child: Child) -> Error {
        // The standard input is taken out of `child`, because `wait` would close it. Closing it
        // makes a cooperative bridge exit.
        let input = child.stdin.take();
        let error = tokio::select! {
            exit = child.wait() => match exit {
                Ok(status) => self.program.failure(&format!("ended ({status})")),
                Err(cause) => self.program.failure(&format!("ended ({cause})")),
            },
            error = self.watch_health(process) => error,
            _ = process.stop_request.wait() => self.stopped_error(),
        };

        process
            .ending
            .set(())
            .or_warn("a bridge's process was shut down twice");
        drop(input);
        self.shut_down(process, child).await;
        error
    }

    /// Marks the process as ready once it passes a health check. Returns only if the process never
    /// passes one, or stops answering later.
    async fn watch_health(&self, process: &Process) -> Error {
        let changes = &self.launcher.changes;
        let path = self.program.manifest.health_path();
        let monitor = HealthMonitor { process, path: &path, changes };
        if !monitor.wait_until_ready().await {
            return self.program.failure("did not pass its health check");
        }

        self.state.lock().last_failure = None;
        process.ready.set(()).or_warn("a bridge's process became ready twice");
        changes.notify();

        monitor.wait_until_unhealthy().await;
        self.program.failure("stopped answering its health check")
    }

    async fn shut_down(&self, process: &Process, mut child: Child) {
        if self.program.manifest.spawn.cooperative {
            wait_at_most(SHUTDOWN_TIMEOUT, child.wait()).await;
        }
        if let Some(&Started { identity, .. }) = process.started.get() {
            let launcher = self.launcher.clone();
            let killing = run_blocking(move || {
                launcher.kill_family(identity);
                launcher.kill_orphans(identity);
                Ok(())
            });
            killing.await.or_warn("cannot kill a bridge's processes");
        }
        child.kill().await.or_debug("cannot kill a bridge's process");
    }

    /// Notes that the process has gone. If the daemon did not ask it to stop, the next start is
    /// delayed.
    fn record_end(&self, stop_request: Option<StopKind>, uptime: Duration, error: &Error) {
        let mut state = self.state.lock();
        state.process = None;
        if stop_request.is_some() {
            state.forget_failures();
            tracing::info!(bridge = self.name(), "bridge stopped");
            return;
        }

        if uptime > STABLE_AFTER {
            state.forget_failures();
        }
        state.next_start = Instant::now() + state.backoff.next_delay();
        state.last_failure = Some(error.message.clone());
        // The message may be logged, since it is about the process and quotes nothing of a call.
        tracing::warn!(bridge = self.name(), ?uptime, cause = error.message, "bridge crashed");
    }

    fn stopped_error(&self) -> Error {
        Error::new(Code::BRIDGE_UNAVAILABLE, format!("The {} bridge was stopped.", self.name()))
    }

    fn name(&self) -> &str {
        &self.program.manifest.name
    }
}
