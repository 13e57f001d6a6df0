//! A stand-in for Windows: a Wine prefix of a test's own, on a virtual display.
//!
//! A *prefix* is the folder in which Wine keeps one Windows installation.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use adom_log::LogError;
use adom_platform::VirtualDisplay;
use tempfile::TempDir;

use crate::files::{names_in, scratch, write};
use crate::isolation::isolated_command;
use crate::programs::{run_to_success, target_folder};

/// The source of `bcryptprimitives.dll`, which Rust's standard library needs and Wine 8 lacks.
/// It gets its random bytes from `SystemFunction036`, which is Windows's older function for that.
const RANDOM_LIBRARY_SOURCE: &str = "\
#include <windows.h>

BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T length) {
    return SystemFunction036(buffer, length);
}
";

/// Keeps Wine from offering to install Mono and Gecko, and from adding to the user's menus.
const DISABLED_LIBRARIES: &str = "mscoree,mshtml,winemenubuilder.exe=";

/// A fresh Wine prefix. Its programs are stopped when this is dropped.
pub struct Wine {
    display: VirtualDisplay,
    home: TempDir,
}

impl Wine {
    /// Creates the prefix, and starts its display.
    pub fn boot() -> Self {
        let display = VirtualDisplay::start(1280, 800).unwrap();
        let wine = Self { display, home: scratch() };
        run_to_success(wine.tool("wineboot").arg("--init").stderr(Stdio::null()));
        wine.install_random_library();
        wine
    }

    /// Makes a command that runs the Windows build of one of the project's executables.
    pub fn windows_build(&self, name: &str, args: &[&str]) -> Command {
        let program = target_folder().join(format!("x86_64-pc-windows-gnu/wine/{name}.exe"));
        assert!(program.exists(), "{} is not built; run `cargo xtask test`", program.display());
        self.program(&program, args)
    }

    /// Makes a command that runs any Windows program.
    pub fn program(&self, program: &Path, args: &[&str]) -> Command {
        let mut command = self.tool("wine");
        command.arg(program).args(args);
        command
    }

    /// Returns the Linux path of the Windows user's profile folder.
    pub fn profile(&self) -> PathBuf {
        let users = self.drive_c().join("users");
        let user_name = names_in(&users).into_iter().find(|name| name != "Public");
        users.join(user_name.unwrap())
    }

    /// Builds `bcryptprimitives.dll` into the prefix, unless this version of Wine has one.
    fn install_random_library(&self) {
        let library = self.drive_c().join("windows/system32/bcryptprimitives.dll");
        if library.exists() {
            return;
        }
        let source = write(self.home.path().join("random.c"), RANDOM_LIBRARY_SOURCE);
        let mut compiler = Command::new("x86_64-w64-mingw32-gcc");
        compiler.args(["-shared", "-o"]).arg(library).arg(source);
        run_to_success(&mut compiler);
    }

    /// Makes a command that runs one of Wine's own Linux programs on this prefix.
    fn tool(&self, name: &str) -> Command {
        // Without `ADOM_HOME`, the product keeps its state in the Windows user's profile.
        // `WINEDEBUG=-all` silences Wine's own messages.
        let mut command = isolated_command(Path::new(name), self.home.path());
        command
            .env_remove("ADOM_HOME")
            .envs(self.display.env())
            .env("WINEDEBUG", "-all")
            .env("WINEDLLOVERRIDES", DISABLED_LIBRARIES)
            .stdin(Stdio::null());
        command
    }

    fn drive_c(&self) -> PathBuf {
        self.home.path().join(".wine/drive_c")
    }
}

impl Drop for Wine {
    /// Kills the programs of this prefix alone, and waits until they are gone.
    fn drop(&mut self) {
        let killed = self.tool("wineserver").arg("-k").status();
        killed.or_warn("cannot stop Wine");

        let waited = self.tool("wineserver").arg("-w").status();
        waited.or_warn("cannot wait for Wine to stop");
    }
}
