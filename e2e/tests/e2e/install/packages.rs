//! The packages that `cargo xtask dist` makes, installed and used.

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};
use std::process::Command;

use adom_e2e::{
    Agent, Desktop, executable, names_in, read, scratch, stdout_of, strip, write, write_script,
};
use serde_json::json;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The executables that a package holds, sorted by name.
const PROGRAMS: [&str; 3] = ["adom-bridge", "adom-bridge-window", "adom-desktop"];

/// Packages the executables in `build_dir` for `target`, and returns the release's folder.
fn make_release(build_dir: &Path, target: &str) -> PathBuf {
    let release = build_dir.join("dist");
    let mut xtask = Command::new(executable("xtask"));
    xtask.args(["dist", "--target", target]);
    xtask.arg("--from").arg(build_dir);
    xtask.arg("--to").arg(&release);
    // Compressing a debug build well would take most of the test's time.
    xtask.env("GZIP", "-1").env("DPKG_DEB_COMPRESSOR_LEVEL", "0");
    stdout_of(&mut xtask);
    release
}

/// Returns the command that runs a release's `install.sh` as the owner of `desktop`.
fn install_command(desktop: &Desktop, release: &Path) -> Command {
    let mut shell = desktop.program("sh".into(), &[]);
    shell.arg(release.join("install.sh")).arg(release);
    shell
}

#[test]
fn the_archive_and_the_deb_each_install_the_whole_product() {
    let build_dir = scratch();
    for name in PROGRAMS {
        strip(name, &build_dir.path().join(name));
    }

    let release = make_release(build_dir.path(), &format!("linux-{ARCH}"));

    let mut verify_checksums = Command::new("sha256sum");
    verify_checksums.args(["--check", "--strict", "SHA256SUMS"]);
    stdout_of(verify_checksums.current_dir(&release));
    the_script_installs_the_archive(&release);
    the_deb_holds_the_product(&release);
    the_script_refuses_a_changed_archive(&release);
}

fn the_script_installs_the_archive(release: &Path) {
    let desktop = Desktop::new("laptop");

    stdout_of(&mut install_command(&desktop, release));

    let bin_dir = desktop.path(".local/bin");
    assert_eq!(names_in(&bin_dir), PROGRAMS);
    assert_installation_works(desktop, &bin_dir);
}

fn the_deb_holds_the_product(release: &Path) {
    let desktop = Desktop::new("laptop");
    let names = names_in(release);
    let deb_name = names.iter().find(|name| name.ends_with(".deb")).unwrap();
    let deb = release.join(deb_name);

    let version = stdout_of(Command::new("dpkg-deb").arg("--field").arg(&deb).arg("Version"));
    assert_eq!(version.trim(), VERSION);

    let root = desktop.path("root");
    stdout_of(Command::new("dpkg-deb").arg("--extract").arg(&deb).arg(&root));
    assert_installation_works(desktop, &root.join("usr/bin"));
}

fn the_script_refuses_a_changed_archive(release: &Path) {
    let desktop = Desktop::new("laptop");
    let archive = release.join(format!("adom-bridge-{VERSION}-linux-{ARCH}.tar.gz"));
    write(archive, "another");

    let output = install_command(&desktop, release).output().unwrap();

    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("checksum"));
    assert!(names_in(desktop.path(".local/bin")).is_empty());
}

/// Pairs an agent with `desktop`, both running the executables in `bin_dir`, and uses each part of
/// the product once.
fn assert_installation_works(mut desktop: Desktop, bin_dir: &Path) {
    let mut agent = Agent::without_relay();
    agent.installed = Some(bin_dir.to_owned());
    desktop.installed = Some(bin_dir.to_owned());
    let code = agent.run(&["setup_desktop"]).ok().text("pairing_code");
    let mut connect = desktop.bridge(&["connect", &code, "--grant", "execute,input", "--run"]);
    connect.args(["--virtual-display", "800x600"]);
    connect.args(desktop.daemon_flags());
    desktop.start_with_command(connect);
    agent.wait_for("laptop");

    // This makes a file for the pull below, and prints the executable of the command's parent.
    // That parent is the daemon, which must be the installed one.
    let daemon_path = agent.shell("echo made > Downloads/a; readlink /proc/$PPID/exe");
    assert_eq!(Path::new(daemon_path.trim()), bin_dir.join("adom-bridge"));

    let pulled = agent.call("pull_file", json!({ "path": "~/Downloads/a" })).ok();
    let local_path = pulled["files"][0]["path"].as_str().unwrap();
    assert_eq!(read(local_path), "made\n");

    let screenshot = agent.run(&["desktop_screenshot_screen"]).ok();
    assert_eq!(screenshot["fullSize"], json!([800, 600]));

    // A headless daemon has no main window, but `adom-bridge-window` still draws its captions.
    agent.run(&["desktop_window_show"]).fails("headless");
    agent
        .call("desktop_caption", json!({ "text": "From the window program" }))
        .ok();

    // The KiCad bridge is one of those that come inside the daemon's executable.
    let kicad = agent.run(&["kicad_list_versions"]).ok();
    assert!(kicad["versions"][0]["version"].is_string());
}

#[test]
fn the_windows_archive_is_laid_out_as_documented() {
    // Each executable's stand-in is a file that holds its name.
    let build_dir = scratch();
    for name in PROGRAMS {
        write(build_dir.path().join(format!("{name}.exe")), name);
    }

    let release = make_release(build_dir.path(), "windows-x86_64");

    let desktop = Desktop::new("pc");
    let archive = release.join(format!("adom-bridge-{VERSION}-windows-x86_64.zip"));
    let mut unzip = desktop.program("python3".into(), &["-m", "zipfile", "-e"]);
    stdout_of(unzip.arg(archive).arg("unpacked"));
    for name in PROGRAMS {
        assert_eq!(desktop.read(&format!("unpacked/{name}.exe")), name);
    }
}

/// A stand-in for `uname` that makes `install.sh` take this machine for a Mac.
const MAC_UNAME_SCRIPT: &str = "if [ $1 = -s ]; then echo Darwin; else echo arm64; fi";

/// A Python script that prints two keys of the property list that its argument names.
const PRINT_PLIST_SCRIPT: &str = "
import plistlib, sys
plist = plistlib.load(open(sys.argv[1], 'rb'))
print(plist['LSUIElement'], plist['CFBundleVersion'])
";

#[test]
fn the_mac_bundle_is_laid_out_as_documented() {
    // Each executable's stand-in is a script that prints its name.
    let build_dir = scratch();
    for name in PROGRAMS {
        write_script(build_dir.path().join(name), &format!("echo {name}"));
    }
    let mut mac = Desktop::new("mac");
    write_script(mac.path("tools/uname"), MAC_UNAME_SCRIPT);
    let search_path = format!("{}:/usr/bin:/bin", mac.path("tools").display());
    mac.env.push(("PATH", search_path));
    let release = make_release(build_dir.path(), "macos-aarch64");

    // The second run installs over the first.
    for _ in 0..2 {
        stdout_of(&mut install_command(&mac, &release));
    }

    let contents = mac.path("Applications/Adom Bridge.app/Contents");
    let bundled_programs = names_in(contents.join("MacOS"));
    assert_eq!(bundled_programs, ["adom-bridge", "adom-bridge-window", "adom-desktop-cli"]);

    let mut cli = Command::new(mac.path(".local/bin/adom-desktop"));
    assert_eq!(stdout_of(&mut cli), "adom-desktop\n");

    // `LSUIElement` keeps an application out of the Dock.
    let mut print_plist = mac.program("python3".into(), &["-c", PRINT_PLIST_SCRIPT]);
    let plist_values = stdout_of(print_plist.arg(contents.join("Info.plist")));
    assert_eq!(plist_values.trim(), format!("True {VERSION}"));
}
