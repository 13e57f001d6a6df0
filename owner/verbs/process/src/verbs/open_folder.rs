//! `desktop_open_folder` shows a folder or a file in the owner's file manager, and runs nothing.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use adom_daemon::{Cx, Plan, Verb, files};
use adom_log::LogError;
use adom_protocol::{Class, Code, Drive, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::command::detached;

/// The D-Bus service of Linux file managers, which shows a path and never opens it.
const FILE_MANAGER: &str = "org.freedesktop.FileManager1";
const MESSAGE_BUS: &str = "org.freedesktop.DBus";

pub fn verb() -> Verb {
    let summary = "Show a folder in the owner's file manager, or a file selected in its folder.";
    let spec = VerbSpec::new("processes", "desktop_open_folder", summary)
        .notes(
            "The file is never opened. Where no file manager offers that promise, this asks as \
             launching does.",
        )
        .example(r#"{"path":"~/Downloads/gerbers.zip"}"#)
        .class(Class::Files)
        .changes()
        .drive(Drive::Foreground);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The folder or file to show.
    path: String,
}

/// The program or service that shows a path.
enum Viewer {
    /// Finder or Explorer.
    Native,
    FileManagerService,
    XdgOpen,
}

struct Planned {
    path: PathBuf,
    viewer: Viewer,
}

#[derive(Serialize, JsonSchema)]
struct Shown {
    /// The full path that was shown.
    path: PathBuf,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Planned> {
    let path = plan.read(&files::expand(&args.path)?)?;
    if !cfg!(target_os = "linux") {
        return Ok(Planned { path, viewer: Viewer::Native });
    }
    if has_file_manager_service(plan) {
        return Ok(Planned { path, viewer: Viewer::FileManagerService });
    }

    // This needs `execute`, because xdg-open opens whatever it finds at the path. The folder could
    // be replaced by a file before xdg-open runs.
    plan.need(Class::Execute)?;
    plan.show("and open its folder with xdg-open");
    plan.refuse_if_missing(&path)?;
    Ok(Planned { path, viewer: Viewer::XdgOpen })
}

fn has_file_manager_service(plan: &Plan<'_>) -> bool {
    let no_args = &[];
    // The first method lists the running services, and the second those that start on demand.
    for method in ["ListNames", "ListActivatableNames"] {
        let names = call_session_bus(plan.desktop_env(), MESSAGE_BUS, method, no_args)
            .or_debug("cannot list the session bus's services");
        if names.is_some_and(|names| names.contains(FILE_MANAGER)) {
            return true;
        }
    }
    false
}

async fn run(cx: Cx, Planned { path, viewer }: Planned) -> Result<Shown> {
    let is_folder = is_folder(&cx, &path).await?;
    match viewer {
        Viewer::Native => {
            // Even a folder is only selected, since on these systems it can be an application.
            let path = path.clone();
            cx.blocking(move |_| Ok(adom_os::reveal(&path)?)).await?;
        }
        Viewer::FileManagerService => {
            let method = if is_folder { "ShowFolders" } else { "ShowItems" };
            call_file_manager(&cx, method, &path).await?;
        }
        Viewer::XdgOpen => {
            let folder = if is_folder {
                &path
            } else {
                path.parent().unwrap_or(&path)
            };
            let mut command = Command::new("xdg-open");
            command.arg(folder);
            detached::start(&cx, command, folder).await?;
        }
    }
    Ok(Shown { path })
}

/// Says whether `path` is a folder, and fails if nothing is there.
async fn is_folder(cx: &Cx, path: &Path) -> Result<bool> {
    let owned_path = path.to_owned();
    let metadata = cx.blocking(move |cx| cx.files()?.metadata(&owned_path)).await?;
    match metadata {
        Some(metadata) => Ok(metadata.is_dir()),
        None => Err(files::about(path, Error::new(Code::NOT_FOUND, "No such file or folder"))),
    }
}

async fn call_file_manager(cx: &Cx, method: &'static str, path: &Path) -> Result<()> {
    let url =
        Url::from_file_path(path).map_err(|()| Error::invalid("The path is not absolute."))?;
    // dbus-send takes a comma to separate the items of a list.
    let urls = format!("array:string:{}", url.as_str().replace(',', "%2C"));
    let no_startup_id = "string:";
    cx.blocking(move |cx| {
        call_session_bus(cx.desktop_env(), FILE_MANAGER, method, &[&urls, no_startup_id])
    })
    .await?;
    Ok(())
}

/// Calls a method of a D-Bus service through `dbus-send`, and returns the printed reply.
fn call_session_bus<'a>(
    env: impl Iterator<Item = (&'a str, Option<&'a str>)>,
    service: &str,
    method: &str,
    args: &[&str],
) -> Result<String> {
    // Both services that are called here name their object and their interface after themselves.
    let mut command = Command::new("dbus-send");
    command
        .args(["--session", "--print-reply", "--reply-timeout=20000"])
        .arg(format!("--dest={service}"))
        .arg(format!("/{}", service.replace('.', "/")))
        .arg(format!("{service}.{method}"))
        .args(args)
        .stdin(Stdio::null());
    adom_os::set_env(&mut command, env);

    let output = command.output()?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(Error::new(Code::LAUNCH_FAILED, message.trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
