//! A Windows of a test's own: a Wine prefix on a virtual display.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use adom_platform::VirtualDisplay;
use tempfile::TempDir;

use crate::process::isolated;
use crate::{executable, names_in, scratch, write};

/// Rust's standard library needs this, and Wine 8 lacks it.
const RANDOM_LIBRARY: &str = "#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T length) { return SystemFunction036(buffer, length); }";

pub struct Wine {
    display: VirtualDisplay,
    home: TempDir,
}

impl Wine {
    pub fn boot() -> Self {
        let this = Self { display: VirtualDisplay::start(1280, 800).unwrap(), home: scratch() };
        assert!(
            this.tool("wineboot")
                .arg("--init")
                .stderr(Stdio::null())
                .status()
                .unwrap()
                .success()
        );
        let library = this.drive_c().join("windows/system32/bcryptprimitives.dll");
        if !library.exists() {
            let source = write(this.home.path().join("random.c"), RANDOM_LIBRARY);
            assert!(
                Command::new("x86_64-w64-mingw32-gcc")
                    .arg("-shared")
                    .arg("-o")
                    .arg(library)
                    .arg(source)
                    .status()
                    .unwrap()
                    .success()
            );
        }
        this
    }

    fn tool(&self, name: &str) -> Command {
        let mut command = isolated(name.as_ref(), self.home.path());
        command
            .env_remove("ADOM_HOME")
            .envs(self.display.env())
            .env("WINEDEBUG", "-all")
            .stdin(Stdio::null());
        command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=");
        command
    }

    /// The Windows build of one of our executables.
    pub fn ours(&self, name: &str, args: &[&str]) -> Command {
        let target = executable(name).ancestors().nth(2).unwrap().to_owned();
        let program = target.join(format!("x86_64-pc-windows-gnu/wine/{name}.exe"));
        assert!(program.exists(), "{} is not built; run `cargo xtask test`", program.display());
        self.program(&program, args)
    }

    pub fn program(&self, program: &Path, args: &[&str]) -> Command {
        let mut command = self.tool("wine");
        command.arg(program).args(args);
        command
    }

    fn drive_c(&self) -> PathBuf {
        self.home.path().join(".wine/drive_c")
    }

    /// The Windows user's folder, as Linux sees it.
    pub fn profile(&self) -> PathBuf {
        let users = self.drive_c().join("users");
        users.join(names_in(&users).iter().find(|name| *name != "Public").unwrap())
    }
}

impl Drop for Wine {
    /// Ends the programs of this prefix alone.
    fn drop(&mut self) {
        for flag in ["-k", "-w"] {
            let _ = self.tool("wineserver").arg(flag).status();
        }
    }
}
