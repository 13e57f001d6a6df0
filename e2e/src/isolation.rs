//! Commands that are cut off from the user who runs the tests.

use std::path::Path;
use std::process::Command;

/// Makes a command that runs in `home` and inherits no display, proxy or state folder.
pub fn isolated_command(program: &Path, home: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .env("PATH", "/usr/local/bin:/usr/bin:/bin")
        .env("LANG", "C.UTF-8")
        .env("HOME", home)
        .env("ADOM_HOME", home.join(".adom"))
        .current_dir(home);
    command
}

/// Makes an isolated command that joins the network namespace of `namespace_pid`, if one is given.
pub fn isolated_command_in(namespace_pid: Option<u32>, program: &Path, home: &Path) -> Command {
    let Some(pid) = namespace_pid else {
        return isolated_command(program, home);
    };
    let mut command = isolated_command(Path::new("nsenter"), home);
    command
        .args(["--user", "--net", "--preserve-credentials"])
        .args(["-t", &pid.to_string()])
        .arg(program);
    command
}

/// Gives `destination` every environment variable that was set on `source`.
pub fn copy_environment(source: &Command, destination: &mut Command) {
    for (name, value) in source.get_envs() {
        if let Some(value) = value {
            destination.env(name, value);
        }
    }
}
