//! `adom-bridge service`, which has systemd start the daemon at each login.

use adom_e2e::{Desktop, stdout_of, tree, write_script};

/// The unit file, relative to the owner's home folder.
const UNIT_FILE: &str = ".config/systemd/user/adom-bridge.service";

/// The file in the owner's home folder where the stand-in for `systemctl` logs its arguments.
const SYSTEMCTL_LOG: &str = "systemctl.log";

/// Makes a desktop on which a script stands in for `systemctl`, since a container has no systemd.
fn desktop_with_fake_systemctl() -> Desktop {
    let mut desktop = Desktop::new("laptop");
    write_script(desktop.path("tools/systemctl"), &format!(r#"echo "$@" >> ~/{SYSTEMCTL_LOG}"#));

    let search_path = format!("{}:/usr/bin:/bin", desktop.path("tools").display());
    let runtime_dir = desktop.temp("").display().to_string();
    desktop.env.push(("PATH", search_path));
    desktop.env.push(("XDG_RUNTIME_DIR", runtime_dir));
    desktop
}

#[test]
fn the_login_service_refuses_a_shell_approval_that_each_start_would_renew() {
    let desktop = desktop_with_fake_systemctl();

    let outcome = desktop.try_owner(&["service", "install", "--shell-approval", "1h"]);

    assert!(outcome.unwrap_err().contains("each start"));
}

#[test]
fn the_login_service_is_a_unit_that_systemd_accepts_and_is_removed_whole() {
    let mut desktop = desktop_with_fake_systemctl();
    desktop.start(&[]);

    // A unit file gives a special meaning to percent signs, quotes and dollar signs.
    let awkward_name = r#"100% "$mine""#;
    stdout_of(&mut desktop.bridge(&["service", "install", "--client-name", awkward_name]));

    // The running daemon ends, to make way for the one that systemd starts.
    let daemon = desktop.daemon.as_mut().unwrap();
    assert!(daemon.wait().success());

    let escaped_argument = r#""--client-name=100%% \"$$mine\"""#;
    assert!(desktop.read(UNIT_FILE).contains(escaped_argument));
    assert_systemd_accepts_the_unit(&desktop);
    let last_commands = "--user reenable adom-bridge.service\n--user restart adom-bridge.service\n";
    assert!(desktop.read(SYSTEMCTL_LOG).ends_with(last_commands));

    stdout_of(&mut desktop.bridge(&["service", "uninstall"]));

    assert!(desktop.read(SYSTEMCTL_LOG).contains("disable --now"));
    assert!(tree(desktop.path(".config")).is_empty());
}

/// Checks that systemd's own verifier has neither an error nor a warning about the unit.
fn assert_systemd_accepts_the_unit(desktop: &Desktop) {
    let mut verify = desktop.program("systemd-analyze".into(), &["--user", "verify", UNIT_FILE]);
    let output = verify.output().unwrap();

    assert!(output.status.success(), "{output:?}");
    let warnings = String::from_utf8_lossy(&output.stderr);
    let mentions_our_unit = warnings.contains("adom");
    assert!(!mentions_our_unit, "{output:?}");
}
