//! `desktop_open_url` hands a web address to the owner's browser. It cannot be made to run a file.

use std::path::{Path, PathBuf};

use adom_daemon::{Cx, Plan, Verb, files};
use adom_protocol::{Class, Code, Drive, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::browsers::Browser;
use crate::command::detached::{self, MAC_OPENER};
use crate::program::show_command_line;

const SCHEMES: [&str; 5] = ["http", "https", "mailto", "ftp", "ftps"];
const DEFAULT_BROWSER: &str = "default";

/// The program that hands an address to the default browser, through no shell.
const OPENER: &str = if cfg!(windows) {
    "rundll32"
} else if cfg!(target_os = "macos") {
    MAC_OPENER
} else {
    "xdg-open"
};

pub fn verb() -> Verb {
    let summary = "Open a web address in the owner's own browser, for them to use.";
    let spec = VerbSpec::new("processes", "desktop_open_url", summary)
        .notes(
            "It opens with their sign-ins, so it asks as launching does. Schemes: http, https, \
             mailto, ftp and ftps.",
        )
        .example(concat!(
            r#"{"url":"https://example.com/login","browser":"chrome","profile":"Default","#,
            r#""reason":"You need to sign in."}"#
        ))
        .class(Class::Execute)
        .changes()
        .drive(Drive::Foreground);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The address to open.
    url: String,
    /// The browser: default, chrome, edge, brave, chromium, firefox or safari.
    browser: Option<String>,
    /// A profile's id or name, from desktop_list_browsers. Needs a named browser.
    profile: Option<String>,
}

/// A program and the arguments to start it with.
struct Invocation {
    program: PathBuf,
    args: Vec<String>,
}

struct Planned {
    args: Vec<String>,
    reply: Opened,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Opened {
    /// The browser that was asked for.
    browser: String,
    /// The address as it was handed over.
    url: String,
    /// The program that took the address.
    exe_path: PathBuf,
    /// A note that `profile` was ignored.
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Planned> {
    let url = safe_url(&args.url)?;
    let browser = args.browser.as_deref().unwrap_or(DEFAULT_BROWSER).to_lowercase();
    let is_default = browser == DEFAULT_BROWSER;

    let mut invocation = if is_default {
        default_browser()?
    } else {
        named_browser(&browser, args.profile.as_deref())?
    };
    invocation.args.push(url.clone());
    show_command_line(&invocation.program.to_string_lossy(), &invocation.args, plan)?;

    let mut reply = Opened { browser, url, exe_path: invocation.program, hint: None };
    if is_default && args.profile.is_some() {
        reply.hint = Some("`profile` had no effect; name the browser to use it.");
    }
    Ok(Planned { args: invocation.args, reply })
}

/// Checks an address's scheme, and returns it in a form that is safe as a program's argument.
fn safe_url(text: &str) -> Result<String> {
    match Url::parse(text) {
        Ok(url) if SCHEMES.contains(&url.scheme()) => {
            // Parsing leaves spaces and quotes in a mailto address, and the program that gets it
            // could take what follows them for an option.
            Ok(url.as_str().replace(' ', "%20").replace('"', "%22"))
        }
        _ => Err(Error::invalid(format!(
            "`url` must be a whole address, starting with one of: {}.",
            SCHEMES.join(", ")
        ))),
    }
}

fn default_browser() -> Result<Invocation> {
    let program = which::which(OPENER).map_err(|_| not_installed(DEFAULT_BROWSER))?;
    let mut args = Vec::new();
    if cfg!(windows) {
        args.push("url.dll,FileProtocolHandler".to_owned());
    }
    Ok(Invocation { program, args })
}

fn named_browser(name: &str, profile: Option<&str>) -> Result<Invocation> {
    let browser = Browser::named(name).ok_or_else(|| not_installed(name))?;
    let program = browser.program().ok_or_else(|| not_installed(name))?;
    let Some(wanted) = profile else {
        return Ok(Invocation { program, args: Vec::new() });
    };

    let profiles = browser.profiles();
    let found = profiles
        .iter()
        .find(|profile| profile.id == wanted || profile.name == wanted);
    let Some(profile) = found else {
        return Err(Error::new(Code::PROFILE_NOT_FOUND, format!("{name} has no such profile."))
            .hint("desktop_list_browsers lists them."));
    };
    Ok(Invocation { program, args: browser.profile_args(profile) })
}

fn not_installed(browser: &str) -> Error {
    Error::new(Code::BROWSER_NOT_INSTALLED, format!("The desktop has no {browser:?} browser."))
        .hint("desktop_list_browsers lists those that it has.")
}

async fn run(cx: Cx, Planned { args, reply }: Planned) -> Result<Opened> {
    let home = files::expand("~")?;
    // A macOS application is a folder, called a bundle.
    let is_bundle = reply.exe_path.is_dir();
    let has_only_the_address = args.len() == 1;
    if is_bundle && has_only_the_address {
        // On macOS a running browser accepts an address as a document to open. Safari accepts an
        // address in no other way.
        let mut opener_args = vec!["-a".to_owned(), reply.exe_path.display().to_string()];
        opener_args.extend(args);
        detached::start_program(&cx, Path::new(OPENER), &opener_args, &home).await?;
    } else {
        detached::start_program(&cx, &reply.exe_path, &args, &home).await?;
    }
    Ok(reply)
}
