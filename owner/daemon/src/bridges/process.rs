//! A bridge's one process: started on first use, watched, and started again no faster than is sensible.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use adom_link::Backoff;
use adom_os::processes::{self, Identity};
use adom_protocol::bridge::{API_VARIABLE, DATA_VARIABLE, Health, Kind, Led, TOKEN_VARIABLE};
use adom_protocol::text::{clipped, visible, visible_lines};
use adom_protocol::{Code, Error, Fields, Result, secret};
use parking_lot::Mutex;
use tokio::process::Child;
use tokio::sync::{Notify, SetOnce};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::http::{self, Address};
use super::{Bridge, runtimes};
use crate::Daemon;

const STARTING: Duration = Duration::from_secs(45);
const HEALTH_EVERY: Duration = Duration::from_secs(15);
/// Two checks in a row that take this long end the process.
const HEALTH_PATIENCE: Duration = Duration::from_secs(5);
const TIDYING: Duration = Duration::from_secs(4);
/// A process that lasted this long was no part of a crash loop.
const STEADY: Duration = Duration::from_secs(30);
/// A call waits this long for a restart that is being put off.
const WORTH_WAITING: Duration = Duration::from_secs(2);

pub const UNAVAILABLE: Code = Code::BRIDGE_UNAVAILABLE;

pub struct Life {
    pub process: Option<Arc<Process>>,
    /// Why the last process ended, unless it was told to.
    pub failure: Option<String>,
    /// This version is not to be started.
    pub is_retired: bool,
    backoff: Backoff,
    not_before: Instant,
}

impl Default for Life {
    fn default() -> Self {
        Self {
            process: None,
            failure: None,
            is_retired: false,
            backoff: Backoff::new(Duration::from_millis(250), Duration::from_secs(60)),
            not_before: Instant::now(),
        }
    }
}

#[derive(Default)]
pub struct Process {
    pub token: String,
    pub started: SetOnce<Started>,
    pub health: Mutex<Health>,
    pub check_now: Notify,
    pub gone: SetOnce<Error>,
    is_ready: SetOnce<()>,
    is_ending: SetOnce<()>,
    stop: SetOnce<Stop>,
}

#[derive(Clone, Copy)]
pub struct Started {
    pub identity: Identity,
    pub port: u16,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// A persistent bridge comes straight back.
    Kill,
    UntilNextUse,
}

impl Process {
    pub fn address(&self) -> Address<'_> {
        Address {
            port: self.started.get().map_or(0, |started| started.port),
            token: &self.token,
        }
    }

    pub fn is_ready(&self) -> bool {
        self.is_ready.initialized()
    }
}

impl Bridge {
    pub fn process(&self) -> Option<Arc<Process>> {
        self.life.lock().process.clone()
    }

    /// Starts it if need be, and waits until it answers.
    pub async fn running(self: &Arc<Self>, daemon: &Arc<Daemon>) -> Result<Arc<Process>> {
        if let Some(old) = self.process().filter(|process| process.is_ending.initialized()) {
            old.gone.wait().await;
        }
        let (wait, failure) = {
            let life = self.life.lock();
            (
                life.not_before.saturating_duration_since(Instant::now()),
                life.failure.clone().unwrap_or_default(),
            )
        };
        if wait > WORTH_WAITING {
            let error = Error::new(
                UNAVAILABLE,
                format!("The {} bridge keeps failing. {failure}", self.name()),
            );
            return Err(error
                .with("retryAfterSeconds", wait.as_secs() + 1)
                .hint("bridge_log_read shows why; after bridge_kill it is tried again at once."));
        }
        let process = self.launch(daemon).ok_or_else(|| {
            Error::new(Code::BUSY, format!("The {} bridge is being replaced.", self.name()))
                .hint("Try again.")
        })?;
        tokio::select! {
            _ = process.is_ready.wait() => {}
            why = process.gone.wait() => return Err(why.clone()),
        }
        Ok(process)
    }

    fn launch(self: &Arc<Self>, daemon: &Arc<Daemon>) -> Option<Arc<Process>> {
        let mut life = self.life.lock();
        if life.process.is_none() && !life.is_retired {
            let process =
                Arc::new(Process { token: secret::random_hex::<32>(), ..Process::default() });
            tokio::spawn(
                self.clone()
                    .supervise(daemon.clone(), process.clone(), life.not_before),
            );
            life.process = Some(process);
        }
        life.process.clone().filter(|_| !life.is_retired)
    }

    /// Returns once the process has gone. Says whether there was one.
    pub async fn stop(&self, how: Stop) -> bool {
        let Some(process) = self.process() else {
            self.life.lock().forgive();
            return false;
        };
        let _ = process.stop.set(how);
        process.gone.wait().await;
        true
    }

    pub async fn kill(&self) -> bool {
        self.stop(Stop::Kill).await
    }

    pub async fn stop_until_used(&self) -> bool {
        self.stop(Stop::UntilNextUse).await
    }

    pub async fn retire(&self) -> bool {
        self.life.lock().is_retired = true;
        self.stop_until_used().await
    }

    async fn supervise(
        self: Arc<Self>,
        daemon: Arc<Daemon>,
        process: Arc<Process>,
        not_before: Instant,
    ) {
        let stopped =
            || Error::new(UNAVAILABLE, format!("The {} bridge was stopped.", self.name()));
        let spawned = tokio::select! {
            () = sleep_until(not_before) => Ok((self.clone(), process.clone())),
            _ = process.stop.wait() => Err(stopped()),
        };
        let spawned = async {
            daemon
                .blocking(move |daemon| {
                    spawned.and_then(|(bridge, process)| bridge.spawn(daemon, &process))
                })
                .await
        }
        .await;
        let since = Instant::now();
        let why = match spawned {
            Err(why) => why,
            Ok(mut child) => {
                // Waiting would close it, which a cooperative bridge takes as its order to end.
                let input = child.stdin.take();
                let why = tokio::select! {
                    status = child.wait() => self.failed(&format!("ended ({})", status.map_or_else(|cause| cause.to_string(), |status| status.to_string()))),
                    words = self.watch_health(&daemon, &process) => self.failed(words),
                    _ = process.stop.wait() => stopped(),
                };
                let _ = process.is_ending.set(());
                drop(input);
                self.put_down(&daemon, &process, child).await;
                why
            }
        };
        self.log.note(&why.message);
        let order = process.stop.get().copied();
        let comes_back = {
            let mut life = self.life.lock();
            if order.is_some() || since.elapsed() > STEADY {
                life.forgive();
            }
            if order.is_none() {
                (life.not_before, life.failure) =
                    (Instant::now() + life.backoff.wait(), Some(why.message.clone()));
            }
            life.process = None;
            self.manifest.spawn.persistent && order != Some(Stop::UntilNextUse)
        };
        if comes_back {
            self.launch(&daemon);
        }
        let _ = process.gone.set(why);
        daemon.note_change();
    }

    fn failed(&self, words: &str) -> Error {
        Error::new(UNAVAILABLE, format!("The {} bridge {words}.", self.name()))
            .hint("bridge_log_read shows what it printed.")
    }

    async fn put_down(&self, daemon: &Arc<Daemon>, process: &Process, mut child: Child) {
        if self.manifest.spawn.cooperative {
            let _ = timeout(TIDYING, child.wait()).await;
        }
        if let Some(&Started { identity, .. }) = process.started.get() {
            let kill = move |daemon: &Arc<Daemon>| {
                processes::kill_family(identity, || daemon.processes_with_windows());
                processes::kill_orphans(identity.pid, || daemon.processes_with_windows());
                Ok(())
            };
            let _ = daemon.blocking(kill).await;
        }
        let _ = child.kill().await;
    }

    fn command(&self, daemon: &Daemon) -> Result<Command> {
        let Some(folder) = &self.folder else {
            let mut command = Command::new(adom_os::program()?);
            command.args(["bridge", self.name()]).current_dir(daemon.home.root());
            return Ok(command);
        };
        let entrypoint = super::install::entrypoint(folder, &self.manifest)?;
        let mut command = match self.manifest.spawn.kind {
            Kind::Exe => Command::new(&entrypoint),
            kind => Command::new(runtimes::of(kind).require(&daemon.home)?.path),
        };
        command
            .args(Some(entrypoint).filter(|_| self.manifest.spawn.kind != Kind::Exe))
            .current_dir(folder)
            .envs([("PYTHONUNBUFFERED", "1"), ("PYTHONUTF8", "1")]);
        Ok(command)
    }

    /// It blocks.
    fn spawn(&self, daemon: &Arc<Daemon>, process: &Process) -> Result<Child> {
        if let Some(why) = self.manifest.unsupported() {
            return Err(Error::new(
                Code::UNSUPPORTED_PLATFORM,
                format!("The {} bridge does not run on {}: {why}", self.name(), crate::os_name()),
            ));
        }
        let (mut command, records) = (self.command(daemon)?, &daemon.bridges.records);
        let (port, (output, pipe)) =
            (records.claim_port(self.name(), self.manifest.spawn.port)?, std::io::pipe()?);
        command
            .args(["--port", &port.to_string()])
            .stdin(Stdio::piped())
            .stdout(pipe.try_clone()?)
            .stderr(pipe);
        command
            .env("ADOM_BIND_HOST", "127.0.0.1")
            .env(TOKEN_VARIABLE, &process.token);
        command.env(
            API_VARIABLE,
            format!("http://127.0.0.1:{}", daemon.direct_port.get().unwrap_or(&0)),
        );
        command.env(
            DATA_VARIABLE,
            daemon
                .home
                .folder(std::path::Path::new(super::DATA_FOLDER).join(self.name()))?,
        );
        adom_os::set_env(&mut command, daemon.desktop_env());
        adom_os::new_session(&mut command);
        let mark = secret::random_hex::<16>();
        command.env(processes::MARK, &mark);
        records.edit(self.name(), |record| {
            record.starting = Some(mark);
            Ok(())
        })?;
        self.log
            .note(&format!("Starting version {} on port {port}.", self.manifest.version));
        let child = tokio::process::Command::from(command)
            .kill_on_drop(true)
            .spawn()
            .map_err(|cause| self.failed(&format!("cannot be started: {cause}")))?;

        let (log, told) = (self.log.clone(), Arc::downgrade(daemon));
        std::thread::Builder::new().spawn(move || {
            log.take_from(output, || told.upgrade().iter().for_each(|daemon| daemon.note_change()))
        })?;
        let identity = Identity::of(child.id().unwrap_or_default());
        let _ = process.started.set(Started { identity, port });
        records.edit(self.name(), |record| {
            (record.process, record.starting) = (Some(identity), None);
            Ok(())
        })?;
        Ok(child)
    }

    /// Resolves, with what went wrong, when the process is no more use.
    async fn watch_health(&self, daemon: &Daemon, process: &Process) -> &'static str {
        let since = Instant::now();
        while !self.check(daemon, process).await {
            if since.elapsed() > STARTING {
                return "did not pass its health check";
            }
            sleep(
                (since.elapsed() / 10).clamp(Duration::from_millis(5), Duration::from_millis(250)),
            )
            .await;
        }
        self.life.lock().failure = None;
        let _ = process.is_ready.set(());
        daemon.note_change();
        loop {
            let _ = timeout(HEALTH_EVERY, process.check_now.notified()).await;
            let check = async || self.check(daemon, process).await;
            if !check().await && !(sleep(Duration::from_secs(1)).await, check().await).1 {
                return "stopped answering its health check";
            }
        }
    }

    async fn check(&self, daemon: &Daemon, process: &Process) -> bool {
        let path = self.manifest.health_path();
        let Ok(Ok((status, body))) =
            timeout(HEALTH_PATIENCE, http::exchange(process.address(), &path, &[], None)).await
        else {
            return false;
        };
        let said: Fields = serde_json::from_slice(&body).unwrap_or_default();
        let text = |name: &str, most| {
            clipped(said.get(name).and_then(|text| text.as_str()).unwrap_or_default(), most)
        };
        let led = said
            .get("led")
            .and_then(|led| serde_json::from_value(led.clone()).ok())
            .filter(|led| *led != Led::Gray)
            .unwrap_or_default();
        let health = Health {
            led,
            summary: visible(&text("summary", 80)),
            tooltip: visible_lines(&text("tooltip", 2000)),
            app: said
                .get("app")
                .filter(|app| app.to_string().len() <= 1000)
                .and_then(|app| app.as_object().cloned())
                .unwrap_or_default(),
        };
        if std::mem::replace(&mut *process.health.lock(), health.clone()) != health {
            daemon.note_change();
        }
        status.is_success()
    }
}

impl Life {
    fn forgive(&mut self) {
        self.backoff.reset();
        (self.not_before, self.failure) = (Instant::now(), None);
    }
}

impl Daemon {
    /// An application that the bridge opened may hold unsaved work, so whatever has a window is spared.
    pub(super) fn processes_with_windows(&self) -> Option<Vec<u32>> {
        match self.desktop.windows() {
            Ok(windows) => Some(windows.iter().filter_map(|window| window.pid).collect()),
            Err(_) => (self.desktop.session() == "none").then(Vec::new),
        }
    }

    pub(crate) async fn retire_bridges(&self) {
        futures_util::future::join_all(self.bridges.all().iter().map(|bridge| bridge.retire()))
            .await;
    }
}
