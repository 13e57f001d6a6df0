//! A LaunchAgent.

use std::collections::BTreeMap;
use std::path::PathBuf;

use adom_os::{Home, store};
use anyhow::Result;
use serde::Serialize;

use super::{Service, stop_daemon, tool, write};

const LABEL: &str = "inc.adom.bridge";

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Agent<'a> {
    label: &'a str,
    program_arguments: Vec<&'a String>,
    environment_variables: BTreeMap<&'a str, &'a String>,
    run_at_load: bool,
    keep_alive: BTreeMap<&'a str, bool>,
    /// Any other kind is throttled.
    process_type: &'a str,
    /// Applications that an agent opened for the owner may hold unsaved work.
    abandon_process_group: bool,
    standard_error_path: String,
}

fn description(service: &Service) -> Result<Vec<u8>> {
    let agent = Agent {
        label: LABEL,
        program_arguments: [&service.program].into_iter().chain(&service.args).collect(),
        environment_variables: [("ADOM_HOME", &service.state_folder)].into(),
        run_at_load: true,
        // So a crash restarts it, and Quit does not.
        keep_alive: [("SuccessfulExit", false)].into(),
        process_type: "Interactive",
        abandon_process_group: true,
        standard_error_path: format!("{}/daemon.log", service.state_folder),
    };
    let mut xml = Vec::new();
    plist::to_writer_xml(&mut xml, &agent)?;
    Ok(xml)
}

fn file() -> Result<PathBuf> {
    Ok(Home::of_user()?.join(format!("Library/LaunchAgents/{LABEL}.plist")))
}

fn domain() -> Result<String> {
    Ok(format!("gui/{}", tool("/usr/bin/id", &["-u"])?))
}

pub fn install(service: &Service, home: &Home) -> Result<()> {
    uninstall()?;
    stop_daemon(home)?;
    write(&file()?, &description(service)?)?;
    tool("/bin/launchctl", &["bootstrap", &domain()?, &file()?.to_string_lossy()]).map(drop)
}

pub fn uninstall() -> Result<()> {
    let service = format!("{}/{LABEL}", domain()?);
    let is_loaded = || tool("/bin/launchctl", &["print", &service]).is_ok();
    if is_loaded() {
        tool("/bin/launchctl", &["bootout", &service])?;
        // It returns before the daemon has ended, and until then the label cannot be loaded again.
        (0..100)
            .take_while(|_| is_loaded())
            .for_each(|_| std::thread::sleep(std::time::Duration::from_millis(200)));
    }
    Ok(store::remove(&file()?).map(drop)?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_and_flags_stay_text() {
        let read: serde_json::Value =
            plist::from_bytes(&super::description(&super::super::awkward()).unwrap()).unwrap();
        assert_eq!(
            read["ProgramArguments"],
            serde_json::json!(["/A & B/adom-bridge", "--client-name=<é>"])
        );
        assert_eq!(read["EnvironmentVariables"]["ADOM_HOME"], "/my state");
    }
}
