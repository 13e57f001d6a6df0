//! The service on Windows, which is a logon task of the Task Scheduler.

use adom_os::Home;
use anyhow::Result;
use quick_xml::escape::escape;

use super::definition::Service;
use super::system::{run_tool, stop_daemon};

pub fn install(service: &Service, home: &Home) -> Result<()> {
    let user = format!(r"{}\{}", std::env::var("USERDOMAIN")?, std::env::var("USERNAME")?);
    let file = tempfile::NamedTempFile::new()?.into_temp_path();
    std::fs::write(&file, utf16_with_bom(&task_xml(service, &user)))?;

    let name = task_name()?;
    run_tool("schtasks", &["/create", "/tn", &name, "/xml", &file.to_string_lossy(), "/f"])?;
    stop_daemon(home)?;
    run_tool("schtasks", &["/run", "/tn", &name])?;
    Ok(())
}

pub fn uninstall(home: &Home) -> Result<()> {
    let name = task_name()?;
    let is_installed = run_tool("schtasks", &["/query", "/tn", &name]).is_ok();
    if is_installed {
        run_tool("schtasks", &["/delete", "/tn", &name, "/f"])?;
        // The task only started the daemon, so ending the task would leave the daemon running.
        stop_daemon(home)?;
    }
    Ok(())
}

/// Returns the task's name. It includes the user's name, since all users' tasks share one folder.
fn task_name() -> Result<String> {
    Ok(format!("Adom Bridge for {}", std::env::var("USERNAME")?))
}

/// Describes the task. It runs the window program, which starts the daemon without a console.
///
/// The time limit `PT0S` means no limit. Priority 5 is normal, whereas a task's default is lower.
fn task_xml(service: &Service, user: &str) -> String {
    let launcher = adom_os::sibling_executable(service.program.as_ref(), adom_os::WINDOW_PROGRAM);
    let mut args = vec![quoted(&service.state_folder)];
    args.extend(service.args.iter().map(|arg| quoted(arg)));

    let user = escape(user);
    let command = escape(launcher.display().to_string());
    let args = escape(args.join(" "));
    format!(
        r#"<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>{user}</UserId></LogonTrigger></Triggers>
  <Principals>
    <Principal id="Owner"><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="Owner">
    <Exec><Command>{command}</Command><Arguments>daemon {args}</Arguments></Exec>
  </Actions>
</Task>
"#
    )
}

/// Quotes an argument for a Windows command line.
///
/// A backslash is special there only before a quotation mark, so only the backslashes in that
/// position are doubled. That includes those at the very end, before the closing mark.
fn quoted(arg: &str) -> String {
    let mut pieces = Vec::new();
    for piece in arg.split('"') {
        let without_backslashes = piece.trim_end_matches('\\');
        let trailing_backslashes = &piece[without_backslashes.len()..];
        pieces.push(format!("{piece}{trailing_backslashes}"));
    }
    let escaped_quote = r#"\""#;
    let escaped = pieces.join(escaped_quote);
    format!(r#""{escaped}""#)
}

/// Encodes text as the Task Scheduler reads it: little-endian UTF-16, with a byte-order mark.
fn utf16_with_bom(text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backslashes_are_doubled_only_before_a_quotation_mark() {
        assert_eq!(quoted(r"C:\a b\"), r#""C:\a b\\""#);
        assert_eq!(quoted(r#"a\"b"#), r#""a\\\"b""#);
    }

    #[test]
    fn paths_and_flags_stay_text() {
        let xml = task_xml(&Service::with_awkward_names(), r"PC\a&b");

        assert!(xml.contains(r"<UserId>PC\a&amp;b<"), "{xml}");
        assert!(xml.contains("/A &amp; B"), "{xml}");
        let args = "daemon &quot;/my state&quot; &quot;--client-name=&lt;é&gt;&quot;<";
        assert!(xml.contains(args), "{xml}");
    }
}
