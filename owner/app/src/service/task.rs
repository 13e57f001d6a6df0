//! A logon task of Windows's Task Scheduler.

use adom_os::Home;
use anyhow::Result;
use quick_xml::escape::escape;

use super::{Service, stop_daemon, tool};

/// Tasks of all users share one folder.
fn name() -> Result<String> {
    Ok(format!("Adom Bridge for {}", std::env::var("USERNAME")?))
}

/// As a program's start-up code splits its command line: backslashes count only before a quotation mark.
fn quoted(word: &str) -> String {
    let pieces = word
        .split('"')
        .map(|piece| format!("{piece}{}", &piece[piece.trim_end_matches('\\').len()..]));
    format!("\"{}\"", pieces.collect::<Vec<_>>().join("\\\""))
}

/// It runs the window program, which starts the daemon without a console window.
fn description(service: &Service, user: &str) -> String {
    let launcher = adom_os::sibling(service.program.as_ref(), adom_os::WINDOW_PROGRAM);
    let words = [&service.state_folder]
        .into_iter()
        .chain(&service.args)
        .map(|word| quoted(word));
    let [user, command, args] =
        [user.to_owned(), launcher.display().to_string(), words.collect::<Vec<_>>().join(" ")]
            .map(escape);
    format!(
        r#"<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>{user}</UserId></LogonTrigger></Triggers>
  <Principals><Principal id="Owner"><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="Owner"><Exec><Command>{command}</Command><Arguments>daemon {args}</Arguments></Exec></Actions>
</Task>
"#
    )
}

pub fn install(service: &Service, home: &Home) -> Result<()> {
    let user = format!("{}\\{}", std::env::var("USERDOMAIN")?, std::env::var("USERNAME")?);
    let text = format!("\u{feff}{}", description(service, &user));
    let file = tempfile::NamedTempFile::new()?.into_temp_path();
    std::fs::write(&file, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())?;
    tool("schtasks", &["/create", "/tn", &name()?, "/xml", &file.to_string_lossy(), "/f"])?;
    stop_daemon(home)?;
    tool("schtasks", &["/run", "/tn", &name()?]).map(drop)
}

pub fn uninstall(home: &Home) -> Result<()> {
    if tool("schtasks", &["/query", "/tn", &name()?]).is_ok() {
        tool("schtasks", &["/delete", "/tn", &name()?, "/f"])?;
        // Ending the task would leave the daemon, which it only started.
        stop_daemon(home)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_flags_stay_text() {
        assert_eq!([r"C:\a b\", r#"a\"b"#].map(quoted), [r#""C:\a b\\""#, r#""a\\\"b""#]);
        let xml = description(&super::super::awkward(), r"PC\a&b");
        assert!(xml.contains(r"<UserId>PC\a&amp;b<") && xml.contains("/A &amp; B"), "{xml}");
        assert!(
            xml.contains("daemon &quot;/my state&quot; &quot;--client-name=&lt;é&gt;&quot;<"),
            "{xml}"
        );
    }
}
