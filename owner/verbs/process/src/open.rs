//! Handing a web address or a folder to the owner's own applications. Neither can be made to run a file.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use adom_daemon::{Cx, Plan, Verb, files};
use adom_protocol::{Class, Code, Drive, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::browsers::KINDS;
use crate::launch::{detached, start};

const SCHEMES: [&str; 5] = ["http", "https", "mailto", "ftp", "ftps"];
/// What hands an address to the default browser, through no shell.
const OPENER: &[&str] = if cfg!(windows) {
    &["rundll32", "url.dll,FileProtocolHandler"]
} else if cfg!(target_os = "macos") {
    &["/usr/bin/open"]
} else {
    &["xdg-open"]
};
const FILE_MANAGER: &str = "org.freedesktop.FileManager1";

pub fn open_url() -> Verb {
    let spec = VerbSpec::new("processes", "desktop_open_url", "Open a web address in the owner's own browser, for them to use.")
        .notes("It opens with their sign-ins, so it asks as launching does. Schemes: http, https, mailto, ftp and ftps.")
        .example(r#"{"url":"https://example.com/login","browser":"chrome","profile":"Default","reason":"You need to sign in."}"#)
        .class(Class::Execute)
        .changes()
        .drive(Drive::Foreground);
    Verb::planned(spec, plan_url, run_url)
}

#[derive(Deserialize, JsonSchema)]
struct UrlArgs {
    url: String,
    /// default, chrome, edge, brave, chromium, firefox or safari.
    browser: Option<String>,
    /// An id or name from desktop_list_browsers. Needs a named browser.
    profile: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OpenedUrl {
    browser: String,
    url: String,
    exe_path: PathBuf,
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

fn plan_url(args: UrlArgs, plan: &mut Plan<'_>) -> Result<(Vec<String>, OpenedUrl)> {
    let url = Url::parse(&args.url)
        .ok()
        .filter(|url| SCHEMES.contains(&url.scheme()));
    let url: String = url
        .ok_or_else(|| {
            Error::invalid(format!(
                "`url` must be a whole address, starting with one of: {}.",
                SCHEMES.join(", ")
            ))
        })?
        .as_str()
        // A mailto address may keep these, and a handler could take what follows them for an option.
        .replace(' ', "%20")
        .replace('"', "%22");
    let browser = args.browser.map_or("default".into(), |name| name.to_lowercase());
    let missing = || {
        Error::new(Code::BROWSER_NOT_INSTALLED, format!("The desktop has no {browser:?} browser."))
            .hint("desktop_list_browsers lists those that it has.")
    };
    let (exe_path, mut flags) = match KINDS.iter().find(|kind| kind.name == browser) {
        None if browser == "default" => (
            which::which(OPENER[0]).map_err(|_| missing())?,
            OPENER[1..].iter().map(|flag| (*flag).to_owned()).collect(),
        ),
        None => return Err(missing()),
        Some(kind) => {
            let choose = |wanted: &String| {
                let profile = kind
                    .profiles()
                    .into_iter()
                    .find(|profile| profile.id == *wanted || profile.name == *wanted);
                let unknown = || {
                    Error::new(Code::PROFILE_NOT_FOUND, format!("{browser} has no such profile."))
                        .hint("desktop_list_browsers lists them.")
                };
                profile.map(|profile| kind.choosing(&profile)).ok_or_else(unknown)
            };
            (
                kind.program().ok_or_else(missing)?,
                args.profile.as_ref().map(choose).transpose()?.unwrap_or_default(),
            )
        }
    };
    let hint = (args.profile.is_some() && browser == "default")
        .then_some("`profile` had no effect; name the browser to use it.");
    flags.push(url.clone());
    crate::executable::show_command_line(&exe_path.to_string_lossy(), &flags, plan)?;
    Ok((flags, OpenedUrl { browser, url, exe_path, hint }))
}

async fn run_url(cx: Cx, (args, opened): (Vec<String>, OpenedUrl)) -> Result<OpenedUrl> {
    // A Mac's browser that is running takes an address as a document, and Safari no other way.
    let (program, args) = if opened.exe_path.is_dir() && args.len() == 1 {
        (
            OPENER[0].into(),
            [vec!["-a".into(), opened.exe_path.display().to_string()], args].concat(),
        )
    } else {
        (opened.exe_path.clone(), args)
    };
    start(&cx, &program, &args, &files::expand("~")?)
        .await
        .map(|_| opened)
}

pub fn open_folder() -> Verb {
    let spec = VerbSpec::new(
        "processes",
        "desktop_open_folder",
        "Show a folder in the owner's file manager, or a file selected in its folder.",
    )
    .notes(
        "The file is never opened. Where no file manager offers that promise, this asks as launching does.",
    )
    .example(r#"{"path":"~/Downloads/gerbers.zip"}"#)
    .class(Class::Files)
    .changes()
    .drive(Drive::Foreground);
    Verb::planned(spec, plan_folder, run_folder)
}

#[derive(Deserialize, JsonSchema)]
struct FolderArgs {
    path: String,
}

#[derive(Serialize, JsonSchema)]
struct OpenedFolder {
    path: PathBuf,
}

fn on_session_bus<'a>(
    env: impl Iterator<Item = (&'a str, Option<&'a str>)>,
    service: &str,
    args: &[&str],
) -> Result<String> {
    let mut command = Command::new("dbus-send");
    command.args([
        "--session",
        "--print-reply",
        "--reply-timeout=20000",
        &format!("--dest={service}"),
        &format!("/{}", service.replace('.', "/")),
    ]);
    adom_os::set_env(command.args(args).stdin(Stdio::null()), env);
    let output = command.output()?;
    let said = String::from_utf8_lossy(if output.status.success() {
        &output.stdout
    } else {
        &output.stderr
    })
    .into_owned();
    if output.status.success() {
        Ok(said)
    } else {
        Err(Error::new(Code::LAUNCH_FAILED, said.trim()))
    }
}

/// Also says whether a file manager will only show it.
fn plan_folder(args: FolderArgs, plan: &mut Plan<'_>) -> Result<(PathBuf, bool)> {
    let path = plan.read(&files::expand(&args.path)?)?;
    let lists = |method| {
        on_session_bus(plan.desktop_env(), "org.freedesktop.DBus", &[method])
            .is_ok_and(|names| names.contains(FILE_MANAGER))
    };
    let has_file_manager = !cfg!(target_os = "linux")
        || lists("org.freedesktop.DBus.ListNames")
        || lists("org.freedesktop.DBus.ListActivatableNames");
    if !has_file_manager {
        // It opens whatever is at the path by the time that it looks, which need no longer be a folder.
        plan.need(Class::Execute)?;
        plan.show("and open its folder with xdg-open");
    }
    Ok((path, has_file_manager))
}

async fn run_folder(cx: Cx, (path, has_file_manager): (PathBuf, bool)) -> Result<OpenedFolder> {
    let looked_at = path.clone();
    let found = cx.blocking(move |cx| cx.files()?.metadata(&looked_at)).await?;
    let is_folder = found
        .ok_or_else(|| files::about(&path, Error::new(Code::NOT_FOUND, "No such file or folder")))?
        .is_dir();
    if !cfg!(target_os = "linux") {
        // A folder too is only selected, since there it can be an application.
        let shown = path.clone();
        cx.blocking(move |_| Ok(adom_os::reveal(&shown)?)).await?;
    } else if has_file_manager {
        let url =
            Url::from_file_path(&path).map_err(|()| Error::invalid("The path is not absolute."))?;
        // To dbus-send a comma parts the items of a list.
        let items = format!("array:string:{}", url.as_str().replace(',', "%2C"));
        let method =
            format!("{FILE_MANAGER}.{}", if is_folder { "ShowFolders" } else { "ShowItems" });
        cx.blocking(move |cx| {
            on_session_bus(cx.desktop_env(), FILE_MANAGER, &[&method, &items, "string:"])
        })
        .await?;
    } else {
        let folder = if is_folder {
            &path
        } else {
            path.parent().unwrap_or(&path)
        };
        let mut command = Command::new("xdg-open");
        command.arg(folder);
        detached(&cx, command, folder).await?;
    }
    Ok(OpenedFolder { path })
}
