//! What `cargo xtask dist` makes, installed and used; starting at login; and finding the way to a relay.

use std::path::{Path, PathBuf};
use std::process::Command;

use adom_e2e::{
    Agent, Desktop, Pending, executable, names_in, printed, read, scratch, strip, write,
    write_script,
};
use serde_json::json;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PROGRAMS: [&str; 3] = ["adom-bridge", "adom-bridge-window", "adom-desktop"];

fn dist(from: &Path, target: &str) -> PathBuf {
    let (mut xtask, to) = (Command::new(executable("xtask")), from.join("dist"));
    xtask.envs([("GZIP", "-1"), ("DPKG_DEB_COMPRESSOR_LEVEL", "0")]);
    printed(
        xtask
            .args(["dist", "--target", target, "--from"])
            .arg(from)
            .arg("--to")
            .arg(&to),
    );
    to
}

fn install_script(desktop: &Desktop, release: &Path) -> Command {
    let mut script = desktop.program("sh".into(), &[]);
    script.arg(release.join("install.sh")).arg(release);
    script
}

fn does_the_main_job(mut desktop: Desktop, bin: &str) {
    let mut agent = Agent::idle();
    (agent.installed, desktop.installed) = (Some(desktop.path(bin)), Some(desktop.path(bin)));
    let code = agent.run(&["setup_desktop"]).ok().text("pairing_code");
    let connect =
        ["connect", &code, "--grant", "execute,input", "--run", "--virtual-display", "800x600"];
    desktop.start_as(desktop.bridge(&[&connect[..], &desktop.daemon_flags()].concat()));
    agent.wait_for("laptop");
    assert_eq!(
        Path::new(
            agent
                .shell("echo made > Downloads/a; readlink /proc/$PPID/exe")
                .trim()
        ),
        desktop.path(bin).join("adom-bridge")
    );
    assert_eq!(
        read(
            agent.call("pull_file", json!({ "path": "~/Downloads/a" })).ok()["files"][0]["path"]
                .as_str()
                .unwrap()
        ),
        "made\n"
    );
    assert_eq!(agent.run(&["desktop_screenshot_screen"]).ok()["fullSize"], json!([800, 600]));
    agent.run(&["desktop_window_show"]).fails("headless");
    agent
        .call("desktop_caption", json!({ "text": "From the window program" }))
        .ok();
    assert!(agent.run(&["kicad_list_versions"]).ok()["versions"][0]["version"].is_string());
}

#[test]
fn the_archive_and_the_deb_each_install_the_whole_product() {
    let built = scratch();
    PROGRAMS.iter().for_each(|name| strip(name, &built.path().join(name)));
    let target = format!("linux-{}", std::env::consts::ARCH);
    let release = dist(built.path(), &target);
    printed(
        Command::new("sha256sum")
            .args(["--check", "--strict", "SHA256SUMS"])
            .current_dir(&release),
    );

    let desktop = Desktop::new("laptop");
    printed(&mut install_script(&desktop, &release));
    assert_eq!(names_in(desktop.path(".local/bin")), PROGRAMS);
    does_the_main_job(desktop, ".local/bin");

    let (desktop, deb) = (
        Desktop::new("laptop"),
        names_in(&release)
            .into_iter()
            .find(|name| name.ends_with(".deb"))
            .unwrap(),
    );
    assert_eq!(
        printed(
            Command::new("dpkg-deb")
                .arg("--field")
                .arg(release.join(&deb))
                .arg("Version")
        )
        .trim(),
        VERSION
    );
    printed(
        Command::new("dpkg-deb")
            .arg("--extract")
            .arg(release.join(deb))
            .arg(desktop.path("root")),
    );
    does_the_main_job(desktop, "root/usr/bin");

    let desktop = Desktop::new("laptop");
    write(release.join(format!("adom-bridge-{VERSION}-{target}.tar.gz")), "another");
    let refused = install_script(&desktop, &release).output().unwrap();
    assert!(
        !refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains("checksum")
    );
    assert!(names_in(desktop.path(".local/bin")).is_empty());
}

#[test]
fn the_mac_bundle_and_the_windows_archive_are_laid_out_as_documented() {
    let (built, mut mac) = (scratch(), Desktop::new("mac"));
    for name in PROGRAMS {
        write_script(built.path().join(name), &format!("echo {name}"));
        write(built.path().join(format!("{name}.exe")), name);
    }
    let zip = dist(built.path(), "windows-x86_64")
        .join(format!("adom-bridge-{VERSION}-windows-x86_64.zip"));
    printed(
        mac.program("python3".into(), &["-m", "zipfile", "-e"])
            .arg(zip)
            .arg("zip"),
    );
    assert_eq!(PROGRAMS.map(|name| mac.read(&format!("zip/{name}.exe"))), PROGRAMS);

    write_script(mac.path("tools/uname"), "if [ $1 = -s ]; then echo Darwin; else echo arm64; fi");
    mac.env
        .push(("PATH", format!("{}:/usr/bin:/bin", mac.path("tools").display())));
    let release = dist(built.path(), "macos-aarch64");
    for _ in 0..2 {
        printed(&mut install_script(&mac, &release));
    }
    let contents = mac.path("Applications/Adom Bridge.app/Contents");
    assert_eq!(
        names_in(contents.join("MacOS")),
        ["adom-bridge", "adom-bridge-window", "adom-desktop-cli"]
    );
    assert_eq!(printed(&mut Command::new(mac.path(".local/bin/adom-desktop"))), "adom-desktop\n");
    let show = "import plistlib, sys; p = plistlib.load(open(sys.argv[1], 'rb')); print(p['LSUIElement'], p['CFBundleVersion'])";
    assert_eq!(
        printed(
            mac.program("python3".into(), &["-c", show])
                .arg(contents.join("Info.plist"))
        )
        .trim(),
        format!("True {VERSION}")
    );
}

#[test]
fn the_login_service_is_a_unit_that_systemd_accepts_and_is_removed_whole() {
    let mut desktop = Desktop::new("laptop");
    // A script stands in for the user's service manager, which a container lacks.
    write_script(desktop.path("tools/systemctl"), "echo \"$@\" >> ~/asked");
    desktop
        .env
        .push(("PATH", format!("{}:/usr/bin:/bin", desktop.path("tools").display())));
    desktop
        .env
        .push(("XDG_RUNTIME_DIR", desktop.temp("").display().to_string()));
    assert!(
        desktop
            .try_owner(&["service", "install", "--shell-approval", "1h"])
            .unwrap_err()
            .contains("each start")
    );
    desktop.start(&[]);
    printed(&mut desktop.bridge(&["service", "install", "--client-name", "100% \"$mine\""]));
    assert!(desktop.daemon.as_mut().unwrap().wait().success());
    let unit = ".config/systemd/user/adom-bridge.service";
    assert!(desktop.read(unit).contains(r#""--client-name=100%% \"$$mine\"""#));
    let verdict = desktop
        .program("systemd-analyze".into(), &["--user", "verify", unit])
        .output()
        .unwrap();
    assert!(
        verdict.status.success() && !String::from_utf8_lossy(&verdict.stderr).contains("adom"),
        "{verdict:?}"
    );
    assert!(
        desktop
            .read("asked")
            .ends_with("--user reenable adom-bridge.service\n--user restart adom-bridge.service\n")
    );

    printed(&mut desktop.bridge(&["service", "uninstall"]));
    assert!(desktop.read("asked").contains("disable --now"));
    assert!(adom_e2e::tree(desktop.path(".config")).is_empty());
}

#[test]
fn setup_recognises_its_surroundings_and_registering_offers_a_pairing() {
    let agent = Agent::serving();
    let port = agent.link_port();
    let setup = |env: &[(&str, &str)]| {
        Pending::start(agent.cli(&["setup_desktop"]).envs(env.iter().copied()))
            .finish()
            .ok()
    };
    let codespace = setup(&[
        ("CODESPACE_NAME", "box"),
        ("GITHUB_CODESPACES_PORT_FORWARDING_DOMAIN", "example.dev"),
    ]);
    assert_eq!(codespace["server_config"]["url"], format!("wss://box-{port}.example.dev/"));
    let editor = setup(&[("VSCODE_PROXY_URI", "https://box.example/proxy/{{port}}/")]);
    assert_eq!(editor["server_config"]["url"], format!("wss://box.example/proxy/{port}/"));
    let vm = setup(&[("SSH_CONNECTION", "192.0.2.1 5000 192.0.2.7 22"), ("USER", "me")]);
    assert_eq!(vm["via_command"], r#"adom-bridge connect --via "ssh -p 22 me@192.0.2.7" --run"#);
    assert!(
        setup(&[("SSH_CONNECTION", "192.0.2.1 5000 192.0.2.7 22"), ("USER", "$(id)")])["via_command"]
            .is_null()
    );

    let code = agent
        .run(&["register_container"])
        .fails("not_adom_cloud")
        .text("pairing_code");
    let _desktop = Desktop::joining("laptop", &code);
    agent.wait_for("laptop");
}
