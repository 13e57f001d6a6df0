//! The life of a bridge's process: its command line, its threads and its shutdown.

use std::io;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use adom_log::LogError;
use adom_protocol::{Error, Result};
use tokio::runtime::Builder;
use tokio::sync::oneshot;

use crate::server::Server;
use crate::{Bridge, Host};

const VERB_THREADS: usize = 2;
/// How long [`Bridge::on_stop`] may take.
const ON_STOP_TIMEOUT: Duration = Duration::from_secs(3);
/// How long blocking work may hold up the exit after that.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(200);

impl Bridge {
    /// Runs the bridge as a whole program.
    ///
    /// `--port N` serves the daemon, and `--package FOLDER` writes what `bridge_install` takes.
    pub fn main(self) -> ExitCode {
        match self.run_command_line() {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("{error}");
                ExitCode::FAILURE
            }
        }
    }

    fn run_command_line(self) -> Result<()> {
        let args: Vec<_> = std::env::args_os().skip(1).collect();
        match args.as_slice() {
            [flag, port] if flag == "--port" => {
                let port = port.to_string_lossy().parse().map_err(Error::internal)?;
                self.serve(port)
            }
            [flag, folder] if flag == "--package" => self.package(Path::new(folder)),
            _ => Err(Error::invalid(
                "Give --package FOLDER, and then install that folder with bridge_install.",
            )),
        }
    }

    /// Serves the daemon on a loopback port, until the daemon closes this process's input.
    ///
    /// The log goes to standard error, which the daemon keeps as the bridge's log.
    pub fn serve(self, port: u16) -> Result<()> {
        adom_log::to_stderr();

        // HTTP has this thread to itself, so that health checks are answered whatever verbs do.
        let http_runtime = Builder::new_current_thread().enable_all().build()?;
        let verb_runtime = Builder::new_multi_thread()
            .worker_threads(VERB_THREADS)
            .enable_all()
            .build()?;

        let on_stop = self.on_stop;
        let host = Host::from_env()?;
        let server = Arc::new(Server::new(self, host.clone(), verb_runtime.handle().clone()));
        let input_closed = watch_input();
        let outcome = http_runtime.block_on(async {
            tokio::select! {
                outcome = server.listen(port) => outcome,
                _ = input_closed => Ok(()),
            }
        });
        // Dropping the connections cancels the calls in progress. That must happen before the
        // clean-up.
        drop(http_runtime);

        let stopped = verb_runtime
            .block_on(async { tokio::time::timeout(ON_STOP_TIMEOUT, on_stop(host.clone())).await });
        stopped.or_warn("the bridge did not finish its clean-up in time");
        verb_runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
        Ok(outcome?)
    }
}

/// Returns a channel that completes when standard input ends, as it does when the daemon exits.
fn watch_input() -> oneshot::Receiver<()> {
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || {
        io::copy(&mut io::stdin(), &mut io::sink()).or_debug("cannot read standard input");
        sender.send(()).or_debug("the server stopped before its input ended");
    });
    receiver
}
