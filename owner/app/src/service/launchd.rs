//! The service on macOS, which is a LaunchAgent.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use adom_os::{Home, store};
use anyhow::Result;
use serde::Serialize;

use super::definition::Service;
use super::system::{run_tool, stop_daemon, write_file};

const LABEL: &str = "inc.adom.bridge";
const LAUNCHCTL: &str = "/bin/launchctl";

const UNLOAD_TIMEOUT: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// The content of the LaunchAgent's property list, as `man launchd.plist` describes it.
#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct LaunchAgent<'a> {
    label: &'a str,
    program_arguments: Vec<&'a String>,
    environment_variables: BTreeMap<&'a str, &'a String>,
    run_at_load: bool,
    keep_alive: KeepAlive,
    process_type: &'a str,
    abandon_process_group: bool,
    standard_error_path: String,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct KeepAlive {
    successful_exit: bool,
}

pub fn install(service: &Service, home: &Home) -> Result<()> {
    uninstall()?;
    stop_daemon(home)?;
    let file = plist_file()?;
    write_file(&file, &property_list(service)?)?;
    run_tool(LAUNCHCTL, &["bootstrap", &user_domain()?, &file.to_string_lossy()])?;
    Ok(())
}

pub fn uninstall() -> Result<()> {
    let target = format!("{}/{LABEL}", user_domain()?);
    if is_loaded(&target) {
        run_tool(LAUNCHCTL, &["bootout", &target])?;
        // `bootout` does not wait for the daemon to end. The label cannot be reused until it has.
        let deadline = Instant::now() + UNLOAD_TIMEOUT;
        while is_loaded(&target) && Instant::now() < deadline {
            std::thread::sleep(POLL_INTERVAL);
        }
    }
    store::remove(&plist_file()?)?;
    Ok(())
}

fn property_list(service: &Service) -> Result<Vec<u8>> {
    let mut command_line = vec![&service.program];
    command_line.extend(&service.args);
    let agent = LaunchAgent {
        label: LABEL,
        program_arguments: command_line,
        environment_variables: BTreeMap::from([("ADOM_HOME", &service.state_folder)]),
        run_at_load: true,
        // launchd restarts the daemon only after an unsuccessful exit, so Quit ends it for good.
        keep_alive: KeepAlive { successful_exit: false },
        // launchd throttles a process of any other type.
        process_type: "Interactive",
        // Applications that an agent opened for the owner may hold unsaved work, so they live on.
        abandon_process_group: true,
        standard_error_path: format!("{}/daemon.log", service.state_folder),
    };
    let mut xml = Vec::new();
    plist::to_writer_xml(&mut xml, &agent)?;
    Ok(xml)
}

fn plist_file() -> Result<PathBuf> {
    Ok(adom_os::user_home_dir()?.join(format!("Library/LaunchAgents/{LABEL}.plist")))
}

/// Returns launchd's name for this user's graphical session.
fn user_domain() -> Result<String> {
    let user_id = run_tool("/usr/bin/id", &["-u"])?;
    Ok(format!("gui/{user_id}"))
}

fn is_loaded(target: &str) -> bool {
    run_tool(LAUNCHCTL, &["print", target]).is_ok()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn paths_and_flags_stay_text() {
        let xml = property_list(&Service::with_awkward_names()).unwrap();

        let agent: Value = plist::from_bytes(&xml).unwrap();
        assert_eq!(agent["ProgramArguments"], json!(["/A & B/adom-bridge", "--client-name=<é>"]));
        assert_eq!(agent["EnvironmentVariables"]["ADOM_HOME"], "/my state");
        assert_eq!(agent["KeepAlive"], json!({ "SuccessfulExit": false }));
    }
}
