//! The owner's computer, which has the daemon and the owner's command line.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use adom_platform::VirtualDisplay;
use serde_json::Value;
use tempfile::TempDir;

use crate::files::{names_in, read, scratch, write};
use crate::isolation::isolated_command_in;
use crate::loopback::http;
use crate::process::Process;
use crate::programs::{executable, stdout_of, strip};
use crate::wait::{wait_for, wait_until};
use crate::wine::Wine;

const DAEMON: &str = "adom-bridge";
/// The id of the user `nobody`, and of their group.
const NOBODY: u32 = 65534;
const CONFIG_FILE: &str = ".adom/config.json";
/// How much of the end of each bridge's log a failing test prints.
const LOG_TAIL_BYTES: usize = 3000;

/// An owner's computer, with a home folder and a temp folder of its own.
pub struct Desktop {
    /// The daemon's process, while it runs.
    pub daemon: Option<Process>,
    /// Extra environment variables for every program that starts on this computer.
    pub env: Vec<(&'static str, String)>,
    /// The Wine prefix, if this computer runs Windows.
    pub wine: Option<Wine>,
    /// The folder to run the daemon from, in place of the build's.
    pub installed: Option<PathBuf>,
    /// A process whose network namespace this computer shares, from `Agent::network`.
    pub network: Option<u32>,
    /// The user who runs this computer's programs, if that is not the one who runs the tests.
    user: Option<u32>,
    name: String,
    root: TempDir,
}

impl Desktop {
    /// Makes a Linux computer that is not paired, and whose daemon is not running.
    pub fn new(name: &str) -> Self {
        let desktop = Self {
            daemon: None,
            env: Vec::new(),
            wine: None,
            installed: None,
            network: None,
            user: None,
            name: name.to_owned(),
            root: scratch(),
        };
        std::fs::create_dir_all(desktop.path("Downloads")).unwrap();
        std::fs::create_dir_all(desktop.temp("")).unwrap();
        desktop
    }

    /// Makes a Windows computer that is not paired, and whose daemon is not running.
    pub fn under_wine(name: &str) -> Self {
        let mut desktop = Self::new(name);
        desktop.wine = Some(Wine::boot());
        desktop
    }

    /// Makes a computer, pairs it and starts its daemon. It does not wait for the connection.
    pub fn start_paired(name: &str, pairing_code: &str) -> Self {
        let mut desktop = Self::new(name);
        desktop.owner(&["connect", pairing_code]);
        desktop.start(&[]);
        desktop
    }

    /// Returns a path in the owner's home folder.
    pub fn path(&self, relative: &str) -> PathBuf {
        let home = match &self.wine {
            Some(wine) => wine.profile(),
            None => self.root.path().join("home"),
        };
        home.join(relative)
    }

    /// Returns a path in this computer's temp folder.
    pub fn temp(&self, relative: &str) -> PathBuf {
        self.root.path().join("tmp").join(relative)
    }

    /// Writes a file in the owner's home folder, and returns its full path.
    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        write(self.path(relative), content)
    }

    /// Returns the text of a file in the owner's home folder. It is empty if there is no such file.
    pub fn read(&self, relative: &str) -> String {
        read(self.path(relative))
    }

    /// Sets one key in the daemon's configuration file, and keeps the others.
    pub fn configure(&self, key: &str, value: Value) {
        let mut config: Value = serde_json::from_str(&self.read(CONFIG_FILE)).unwrap_or_default();
        config[key] = value;

        // Renaming keeps a running daemon from reading half of the file.
        let staged = self.write(".adom/config.new", config.to_string());
        std::fs::rename(staged, self.path(CONFIG_FILE)).unwrap();
    }

    /// Copies these executables to `~/bin`, from which the daemon will start after this.
    pub fn install(&mut self, names: &[&str]) {
        let folder = self.path("bin");
        for name in names {
            strip(name, &folder.join(name));
        }
        self.installed = Some(folder);
    }

    /// Makes sure that the programs which start after this do not run as root.
    ///
    /// If the tests run as root, this gives the computer and all its files to another user.
    pub fn become_ordinary_user(&mut self) {
        if !adom_os::is_root() {
            return;
        }
        // That user may be unable to reach the build's own folder.
        self.install(&[DAEMON]);
        let owner = format!("{NOBODY}:{NOBODY}");
        stdout_of(Command::new("chown").args(["-hR", &owner]).arg(self.root.path()));
        self.user = Some(NOBODY);
    }

    /// Puts the programs that start after this on a virtual display.
    pub fn use_display(&mut self, display: &VirtualDisplay) {
        for (name, value) in display.env() {
            // `env` takes static names, and a few leaked bytes cost a test nothing.
            let name: &'static str = name.leak();
            self.env.push((name, value));
        }
    }

    /// Writes the file in which Adom Hydrogen publishes its control port.
    pub fn write_hydrogen_port(&self, port: u16) {
        // The byte order mark and the CRLF are what a Windows program may write.
        let ports = format!("\u{feff}{{\"control\": {port}}}\r\n");
        self.write(".config/adom-hydrogen/ports.json", ports);
    }

    /// Makes a command that runs any program as this computer's user.
    pub fn program(&self, program: PathBuf, args: &[&str]) -> Command {
        let mut command = isolated_command_in(self.network, &program, &self.path(""));
        command
            .args(args)
            .env("TMPDIR", self.temp(""))
            .envs(self.env.iter().cloned())
            .stdin(Stdio::null());
        if let Some(user) = self.user {
            run_as(&mut command, user);
        }
        command
    }

    /// Makes a command that runs `adom-bridge`, which is both the daemon and the owner's CLI.
    pub fn bridge(&self, args: &[&str]) -> Command {
        if let Some(wine) = &self.wine {
            return wine.windows_build(DAEMON, args);
        }
        let program = match &self.installed {
            Some(folder) => folder.join(DAEMON),
            None => executable(DAEMON),
        };
        self.program(program, args)
    }

    /// Returns the flags with which [`Self::start`] runs the daemon. The first is `--headless`.
    ///
    /// With port 0, the system picks a free port for the direct API.
    pub fn daemon_flags(&self) -> [&str; 5] {
        ["--headless", "--direct-port", "0", "--client-name", &self.name]
    }

    /// Starts the daemon without windows, and waits until it is ready.
    pub fn start(&mut self, extra_flags: &[&str]) {
        let mut command = self.bridge(&self.daemon_flags());
        command.args(extra_flags);
        self.start_with_command(command);
    }

    /// Starts the daemon with a command of the caller's making, and waits until it is ready.
    pub fn start_with_command(&mut self, mut command: Command) {
        let mut daemon = Process::spawn_with_log(&mut command, &self.log_path());
        wait_until("the daemon to start", || {
            assert!(daemon.is_running(), "the daemon ended: {}", self.log());
            self.log().contains("is running")
        });
        self.daemon = Some(daemon);
    }

    /// Kills the daemon, as a crash would.
    pub fn kill(&mut self) {
        self.daemon.take().unwrap().kill();
    }

    /// Returns the process ID of the daemon, which must be running.
    pub fn pid(&self) -> u32 {
        self.daemon.as_ref().unwrap().id()
    }

    /// Returns everything that the daemon has printed since it last started.
    pub fn log(&self) -> String {
        read(self.log_path())
    }

    /// Waits until the daemon has printed `text`.
    #[track_caller]
    pub fn wait_for_log(&self, text: &str) {
        wait_until(text, || self.log().contains(text));
    }

    /// Runs one of the owner's commands, and returns its JSON, or its error message if it fails.
    pub fn try_owner(&self, args: &[&str]) -> Result<Value, String> {
        let output = self.bridge(args).output().unwrap();
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into_owned());
        }
        Ok(serde_json::from_slice(&output.stdout).unwrap())
    }

    /// Runs one of the owner's commands, asserts that it succeeds, and returns its JSON.
    #[track_caller]
    pub fn owner(&self, args: &[&str]) -> Value {
        self.try_owner(args).unwrap()
    }

    /// Saves a sign-in of the user `ada`, as the owner would from a script.
    pub fn try_save_sign_in(&self, name: &str, site: &str, password: &str) -> Result<(), String> {
        let input = write(self.temp("input"), format!("{password}\n"));
        let mut add = self.bridge(&["credential", "add", name, "--origin", site, "--user", "ada"]);
        let output = add.stdin(std::fs::File::open(input).unwrap()).output().unwrap();
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into_owned());
        }
        Ok(())
    }

    /// Asserts that neither the daemon's output nor any file of the state folder holds `secret`.
    #[track_caller]
    pub fn assert_never_stored(&self, secret: &str) {
        assert!(!self.log().contains(secret), "the daemon printed {secret}");
        let mut search = Command::new("grep");
        search
            .args(["-rlF", "--devices=skip", "-e", secret])
            .arg(self.path(".adom"));
        let files = String::from_utf8(search.output().unwrap().stdout).unwrap();
        assert_eq!(files, "", "these files hold {secret}");
    }

    /// Returns the permission prompts that await the owner's answer, oldest first.
    pub fn prompts(&self) -> Vec<Value> {
        let approvals = self.owner(&["approvals"]);
        approvals["pending"].as_array().unwrap().clone()
    }

    /// Waits for a prompt, answers the oldest, and returns that prompt.
    ///
    /// `command` is the owner's command that gives the answer. The prompt's ID is added to its end.
    #[track_caller]
    pub fn answer(&self, command: &[&str]) -> Value {
        let prompt = wait_for("a prompt", || self.prompts().into_iter().next());

        let mut args = command.to_vec();
        args.push(prompt["id"].as_str().unwrap());
        self.owner(&args);
        prompt
    }

    /// Returns the port of the direct API, which the daemon serves to programs on this computer.
    pub fn direct_port(&self) -> u16 {
        let address = self.read(".adom/direct-api-port");
        let port = address.trim().strip_prefix("127.0.0.1:").unwrap();
        port.parse().unwrap()
    }

    /// Sends `POST /command` to the direct API, and returns the JSON of the response.
    pub fn post(&self, headers: &[(&str, &str)], body: Value) -> Value {
        let body = body.to_string();
        http(self.direct_port(), "/command", headers, Some(&body)).json
    }

    fn log_path(&self) -> PathBuf {
        self.root.path().join("daemon.log")
    }

    /// Prints the daemon's log, and the end of each bridge's.
    fn print_logs(&self) {
        eprintln!("{}'s daemon said:\n{}", self.name, self.log());

        let bridge_logs = self.path(".adom/bridge-logs");
        for name in names_in(&bridge_logs) {
            let log = read(bridge_logs.join(&name));
            let skipped_bytes = log.len().saturating_sub(LOG_TAIL_BYTES);
            let tail_start = log.floor_char_boundary(skipped_bytes);
            eprintln!("{name} ends:\n{}", &log[tail_start..]);
        }
    }
}

/// Makes a command run as the user, and in the group, with this id.
#[cfg(unix)]
fn run_as(command: &mut Command, id: u32) {
    use std::os::unix::process::CommandExt;

    command.uid(id).gid(id);
}

#[cfg(not(unix))]
fn run_as(_command: &mut Command, _id: u32) {
    unreachable!("only Unix has a root to leave");
}

impl Drop for Desktop {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.print_logs();
        }
    }
}
