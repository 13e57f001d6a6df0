//! A harness that runs the real executables, each in a scratch home, on free loopback ports.

mod agent;
mod desktop;
mod fleet;
mod mcp;
mod owner;
mod process;
mod proxy;
mod screen;
mod site;
mod soak;
mod sshd;
mod wine;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

pub use agent::{Agent, Pending, Reply};
pub use desktop::Desktop;
pub use fleet::Fleet;
pub use mcp::{McpClient, ToolResult};
pub use owner::{PROMPT, Seat};
pub use process::{
    Process, cpu_seconds, data_kb, descriptors, is_alive, peak_data_mb, peak_memory_mb, signal,
};
pub use proxy::Proxy;
pub use screen::{App, GTK, Picture, QT, ref_in};
pub use site::{Site, bridge_folder};
pub use soak::soak;
pub use sshd::Sshd;
use tempfile::TempDir;
pub use wine::Wine;

/// Long enough for a loaded machine. Nothing that passes waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// An agent with a relay, and a desktop that reaches it through a proxy. Nothing is granted.
pub struct Rig {
    pub desktop: Desktop,
    pub proxy: Proxy,
    pub agent: Agent,
}

impl Rig {
    pub fn start() -> Self {
        Self::with(&[], |_| {})
    }

    /// With lasting grants, such as `execute,input`.
    pub fn granting(scopes: &str) -> Self {
        let rig = Self::start();
        rig.desktop.owner(&["grant", scopes]);
        rig
    }

    /// With the hello-rust bridge installed, and leave to run commands.
    pub fn with_hello_rust() -> Self {
        let rig = Self::granting("execute");
        let folder = rig.desktop.path("Downloads/hello");
        let package = rig
            .desktop
            .program(executable("hello-rust"), &["--package"])
            .arg(&folder)
            .status();
        assert!(package.unwrap().success());
        rig.agent
            .call("bridge_install", serde_json::json!({ "path": folder }))
            .ok();
        rig
    }

    /// `prepare` may change the desktop before its daemon starts with `flags`.
    pub fn with(flags: &[&str], prepare: impl FnOnce(&mut Desktop)) -> Self {
        let agent = Agent::serving();
        let proxy = Proxy::to(agent.link_port());
        let mut desktop = Desktop::new("laptop");
        desktop.owner(&["connect", &agent.code_for(&format!("ws://127.0.0.1:{}", proxy.port))]);
        prepare(&mut desktop);
        desktop.start(flags);
        agent.wait_for("laptop");
        Self { desktop, proxy, agent }
    }
}

/// Polls until `probe` gives something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let since = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(since.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(
            (since.elapsed() / 10).clamp(Duration::from_millis(5), Duration::from_millis(200)),
        );
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// One of our executables, from the same build as the caller.
pub fn executable(name: &str) -> PathBuf {
    let caller = std::env::current_exe().unwrap();
    let found = caller
        .ancestors()
        .skip(1)
        .take(2)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{name} is not built; run `cargo xtask test`"))
}

/// The Python that has the MCP SDK, gerbonara and the other peers.
pub fn python() -> PathBuf {
    let python = executable("adom-desktop")
        .parent()
        .unwrap()
        .with_file_name("python")
        .join("bin/python");
    assert!(python.exists(), "the Python peers are not installed; run `cargo xtask test`");
    python
}

/// A file of this crate's, such as `fixtures/shop.py`.
pub fn own_file(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// What a command prints. It must succeed.
#[track_caller]
pub fn printed(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// A system program, which may be outside an ordinary user's PATH.
pub fn system_program(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path)
        .chain(["/usr/sbin".into()])
        .map(|folder| folder.join(name))
        .find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{name} is not installed; run `cargo xtask test`"))
}

pub fn scratch() -> TempDir {
    tempfile::Builder::new().prefix("adom-test-").tempdir().unwrap()
}

/// For programs that cannot pick a port themselves. It lies below those that the system hands out, and is
/// given once, so that no other test takes it while the program starts.
pub fn free_port() -> u16 {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| fastrand::u16(12_000..28_000).into());
    let candidates = std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed));
    candidates
        .take(1000)
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

/// Writes a file, and its folders.
pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
    let path = path.as_ref();
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
    path.to_owned()
}

/// Writes a shell script that can be run. Another process does it, since a file that one of our threads has open for
/// writing while another forks cannot be executed.
pub fn write_script(path: impl AsRef<Path>, body: &str) -> PathBuf {
    let source = scratch();
    let source = write(source.path().join("script"), format!("#!/bin/sh\n{body}\n"));
    printed(
        std::process::Command::new("install")
            .arg("-D")
            .arg(source)
            .arg(path.as_ref()),
    );
    path.as_ref().to_owned()
}

/// Copies one of our executables, less its symbols.
pub fn strip(name: &str, to: &Path) {
    std::fs::create_dir_all(to.parent().unwrap()).unwrap();
    printed(
        std::process::Command::new("strip")
            .arg("-o")
            .arg(to)
            .arg(executable(name)),
    );
}

/// A file's text; empty when there is none.
pub fn read(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
}

/// The names in a folder, sorted.
pub fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    names.sort();
    names
}

/// Every file under a folder, by relative name, with its content. A link stands as its target.
pub fn tree(folder: impl AsRef<Path>) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for name in names_in(&folder) {
        let path = folder.as_ref().join(&name);
        match path.read_link() {
            Ok(target) => files.extend([(name, format!("-> {}", target.display()))]),
            Err(_) if path.is_dir() => files.extend(
                tree(path)
                    .into_iter()
                    .map(|(inner, content)| (format!("{name}/{inner}"), content)),
            ),
            Err(_) => files.extend([(name, read(path))]),
        }
    }
    files
}

/// Writes incompressible content in which no two mebibytes are alike, and gives its SHA-256.
pub fn write_large(path: &Path, mebibytes: u32) -> String {
    let mut block = vec![0; 1 << 20];
    fastrand::Rng::with_seed(9).fill(&mut block);
    let mut file = BufWriter::new(File::create(path).unwrap());
    for index in 0..mebibytes {
        block[..4].copy_from_slice(&index.to_be_bytes());
        file.write_all(&block).unwrap();
    }
    file.flush().unwrap();
    sha256(path)
}

pub fn sha256(path: &Path) -> String {
    let (mut file, mut block) = (File::open(path).unwrap(), vec![0; 1 << 20]);
    let mut hash = ring::digest::Context::new(&ring::digest::SHA256);
    while let count @ 1.. = file.read(&mut block).unwrap() {
        hash.update(&block[..count]);
    }
    hex::encode(hash.finish())
}

/// One HTTP request to a loopback port: a POST when there is a body. Gives the status and the JSON.
pub fn http(
    port: u16,
    path: &str,
    headers: &[(&str, &str)],
    body: Option<&str>,
) -> (u16, serde_json::Value) {
    let request =
        ureq::http::Request::builder().method(if body.is_some() { "POST" } else { "GET" });
    let request = headers
        .iter()
        .fold(request, |request, (name, value)| request.header(*name, *value));
    let request = request
        .uri(format!("http://127.0.0.1:{port}{path}"))
        .body(body.unwrap_or_default())
        .unwrap();
    let config = ureq::config::Config::builder()
        .proxy(None)
        .http_status_as_error(false)
        .timeout_global(Some(PATIENCE));
    let mut response = config.build().new_agent().run(request).unwrap();
    (response.status().as_u16(), response.body_mut().read_json().unwrap_or_default())
}
