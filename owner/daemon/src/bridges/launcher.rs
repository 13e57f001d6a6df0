//! Starting a bridge's process, and killing what it leaves behind. Everything here blocks.

use std::io::{self, PipeReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};

use adom_log::LogError;
use adom_os::Home;
use adom_os::processes::{self, Identity};
use adom_platform::{Desktop, WindowSystem};
use adom_protocol::bridge::{API_VARIABLE, DATA_VARIABLE, Kind, Manifest, TOKEN_VARIABLE};
use adom_protocol::{Code, Error, Result, secret};
use tokio::process::Child;

use super::layout::{DATA_FOLDER, find_entrypoint};
use super::log::BridgeLog;
use super::process::{Process, Started};
use super::records::Records;
use super::runtimes::{NODE, PYTHON, Runtime};
use crate::support::signals::ChangeSignal;
use crate::support::system::{DesktopEnv, os_name};

/// What is needed to run one version of a bridge.
pub struct BridgeProgram {
    /// Its manifest, without the declarations of its verbs.
    pub manifest: Arc<Manifest>,
    /// The folder of its code, or `None` if it is bundled.
    pub folder: Option<PathBuf>,
    /// Where its output goes.
    pub log: Arc<BridgeLog>,
}

impl BridgeProgram {
    /// Makes the error for a failure of the process. `what` is the rest of a sentence that starts
    /// "The NAME bridge".
    pub fn failure(&self, what: &str) -> Error {
        Error::new(Code::BRIDGE_UNAVAILABLE, format!("The {} bridge {what}.", self.manifest.name))
            .hint("bridge_log_read shows what it printed.")
    }
}

/// Starts and kills the processes of all bridges.
pub struct Launcher {
    pub home: Home,
    pub records: Arc<Records>,
    pub desktop: Arc<Desktop>,
    pub desktop_env: Arc<DesktopEnv>,
    /// The port of the direct API, to which bridges send their callbacks.
    pub direct_port: Arc<OnceLock<u16>>,
    pub changes: ChangeSignal,
}

impl Launcher {
    /// Starts a process of `program`, and records it so that it can be found after a crash.
    pub fn spawn(&self, program: &BridgeProgram, process: &Process) -> Result<Child> {
        let manifest = &program.manifest;
        let name = &manifest.name;
        check_platform(manifest)?;

        let mut command = self.base_command(program)?;
        let port = self.records.claim_port(name, manifest.spawn.port)?;
        command.args(["--port", &port.to_string()]);
        let output = connect_pipes(&mut command)?;
        self.set_environment(&mut command, name, &process.token)?;
        adom_os::new_session(&mut command);

        // If the daemon crashes before it has recorded the process's id, its next run finds the
        // process by this random value in its environment.
        let mark = secret::random_hex::<16>();
        command.env(processes::JOB_VARIABLE, &mark);
        self.records.edit(name, |record| {
            record.starting = Some(mark);
            Ok(())
        })?;

        program
            .log
            .note(&format!("Starting version {} on port {port}.", manifest.version));
        let spawned = tokio::process::Command::from(command).kill_on_drop(true).spawn();
        let child =
            spawned.map_err(|cause| program.failure(&format!("cannot be started: {cause}")))?;
        self.start_copying_output(output, program.log.clone())?;

        let identity = Identity::of(child.id().unwrap_or_default());
        let version = manifest.version.to_string();
        tracing::info!(bridge = name, version, pid = identity.pid, port, "bridge started");
        process
            .started
            .set(Started { identity, port })
            .or_warn("a bridge was started twice");
        self.records.edit(name, |record| {
            record.process = Some(identity);
            record.starting = None;
            Ok(())
        })?;
        Ok(child)
    }

    /// Kills a process and its descendants, except those that have a window.
    pub fn kill_family(&self, identity: Identity) {
        processes::kill_family(identity, || self.pids_with_windows());
    }

    /// Kills the surviving descendants of an ended process, except those that have a window.
    pub fn kill_orphans(&self, identity: Identity) {
        processes::kill_orphans(identity.pid, || self.pids_with_windows());
    }

    /// Lists the processes that have a window, or returns `None` if that cannot be known.
    ///
    /// Those processes are spared, since an application that a bridge opened may hold unsaved work.
    fn pids_with_windows(&self) -> Option<Vec<u32>> {
        if self.desktop.window_system() == WindowSystem::Headless {
            return Some(Vec::new());
        }
        let windows = self.desktop.windows().or_debug("cannot list the windows to spare")?;
        Some(windows.iter().filter_map(|window| window.pid).collect())
    }

    fn base_command(&self, program: &BridgeProgram) -> Result<Command> {
        let manifest = &program.manifest;
        // A bridge with no folder is part of the daemon's own executable.
        let Some(folder) = &program.folder else {
            let mut command = Command::new(adom_os::current_executable()?);
            command.args(["bridge", &manifest.name]).current_dir(self.home.root());
            return Ok(command);
        };

        let entrypoint = find_entrypoint(folder, manifest)?;
        let mut command = match manifest.spawn.kind {
            Kind::Exe => Command::new(entrypoint),
            Kind::Node => self.script_command(&NODE, &entrypoint)?,
            Kind::Python => self.script_command(&PYTHON, &entrypoint)?,
        };
        command
            .current_dir(folder)
            .env("PYTHONUNBUFFERED", "1")
            .env("PYTHONUTF8", "1");
        Ok(command)
    }

    fn script_command(&self, runtime: &Runtime, script: &Path) -> Result<Command> {
        let mut command = Command::new(runtime.require(&self.home)?.path);
        command.arg(script);
        Ok(command)
    }

    fn set_environment(&self, command: &mut Command, name: &str, token: &str) -> Result<()> {
        let direct_port = self.direct_port.get().copied().unwrap_or_default();
        let data_folder = self.home.create_folder(Path::new(DATA_FOLDER).join(name))?;
        command
            .env("ADOM_BIND_HOST", "127.0.0.1")
            .env(TOKEN_VARIABLE, token)
            .env(API_VARIABLE, format!("http://127.0.0.1:{direct_port}"))
            .env(DATA_VARIABLE, data_folder);
        adom_os::set_env(command, self.desktop_env.iter());
        Ok(())
    }

    fn start_copying_output(&self, output: PipeReader, log: Arc<BridgeLog>) -> io::Result<()> {
        let changes = self.changes.clone();
        std::thread::Builder::new().spawn(move || log.copy_from(output, &changes))?;
        Ok(())
    }
}

/// Fails if a bridge's manifest says that it does not run on this system.
pub fn check_platform(manifest: &Manifest) -> Result<()> {
    let Some(reason) = manifest.unsupported() else { return Ok(()) };
    let message = format!("The {} bridge does not run on {}: {reason}", manifest.name, os_name());
    Err(Error::new(Code::UNSUPPORTED_PLATFORM, message))
}

/// Gives a command a pipe for its input, and returns one pipe that carries both of its outputs.
///
/// The input pipe is there only to be closed. A bridge whose manifest says `cooperative` takes
/// that as the signal to exit.
fn connect_pipes(command: &mut Command) -> io::Result<PipeReader> {
    let (reader, writer) = io::pipe()?;
    command
        .stdin(Stdio::piped())
        .stdout(writer.try_clone()?)
        .stderr(writer);
    Ok(reader)
}
