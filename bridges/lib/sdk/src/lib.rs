//! Writing a bridge in Rust. `docs/bridges.md` is the guide, and `bridges/hello-rust` a whole example.
//!
//! A verb is declared once. Its schemas, class and path arguments go into the manifest, from which the daemon
//! validates and gates each call before the bridge hears of it.

mod context;
mod listing;
mod output;
mod paths;
mod server;
pub mod windows;

use std::process::ExitCode;

pub use adom_protocol::args::{Nothing, OneOrMany};
pub use adom_protocol::bridge::{Cleared, Detect, Health, Led, Placement, Wants};
use adom_protocol::bridge::{Manifest, Spawn};
pub use adom_protocol::{
    Class, Code, Drive, Error, Fields, Reply, Result, Transfer, VerbSpec, text,
};
pub use context::{Cx, Host};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
pub use listing::{Page, Paging, Patterns};
pub use output::{Destination, Made};
pub use paths::{ReadPath, WritePath, found_at};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

type Handler = dyn Fn(&VerbSpec, Cx, Fields) -> Result<BoxFuture<'static, Reply>> + Send + Sync;

pub struct Verb {
    spec: VerbSpec,
    start: Box<Handler>,
}

impl Verb {
    /// Its arguments and result are read off `run`, whose future is dropped if the call times out or is cancelled.
    pub fn new<A, O, F>(spec: VerbSpec, run: fn(Cx, A) -> F) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        O: Serialize + JsonSchema + 'static,
        F: Future<Output = Result<O>> + Send + 'static,
    {
        let start = move |spec: &VerbSpec, cx, args| {
            Ok(run(cx, spec.decode(args)?).map(Reply::from).boxed())
        };
        Self { spec: spec.typed::<A, O>(), start: Box::new(start) }
    }

    /// The same handler, under another name or class.
    #[must_use]
    pub fn redeclared(self, change: impl FnOnce(VerbSpec) -> VerbSpec) -> Self {
        Self { spec: change(self.spec), ..self }
    }
}

/// The start of a declaration. Its class is `app:<bridge>` until it is given another.
pub fn spec(bridge: &str, name: &str, summary: &str) -> VerbSpec {
    VerbSpec::new(bridge, name, summary).class(Class::App(bridge.to_owned()))
}

/// Starts an application that is the owner's from then on, and outlasts the call.
pub fn start_for_owner(mut command: std::process::Command) -> Result<tokio::process::Child> {
    use std::process::Stdio;
    adom_os::detach(
        command
            .env_remove(adom_os::processes::MARK)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null()),
    );
    let program = command.get_program().display().to_string();
    tokio::process::Command::from(command)
        .spawn()
        .map_err(|cause| Error::io(program, cause))
}

pub struct Bridge {
    pub name: &'static str,
    pub display_name: &'static str,
    pub description: &'static str,
    pub version: &'static str,
    /// Each ends in an underscore.
    pub prefixes: &'static [&'static str],
    pub verbs: Vec<Verb>,
    pub detect: Detect,
    /// The text of its `SKILL.md`.
    pub skill: &'static str,
    /// It is asked on a thread that no verb runs on, and must answer at once.
    pub health: fn(&Host) -> Health,
    /// Tidies up when the daemon stops the bridge, or has gone. It has three seconds.
    pub on_stop: fn(Host) -> BoxFuture<'static, ()>,
}

impl Default for Bridge {
    fn default() -> Self {
        Self {
            name: "",
            display_name: "",
            description: "",
            version: "0",
            prefixes: &[],
            verbs: Vec::new(),
            detect: Detect::default(),
            skill: "",
            health: |_| Health::default(),
            on_stop: |_| async {}.boxed(),
        }
    }
}

impl Bridge {
    pub fn manifest(&self, entrypoint: &str) -> Result<Manifest> {
        let declaration = |verb: &Verb| {
            serde_json::from_value(serde_json::json!(verb.spec)).map_err(Error::internal)
        };
        Ok(Manifest {
            name: self.name.into(),
            version: self.version.to_owned().try_into()?,
            display_name: Some(self.display_name.into()),
            description: Some(self.description.into()),
            spawn: Spawn { entrypoint: entrypoint.into(), cooperative: true, ..Spawn::default() },
            verb_prefixes: self.prefixes.iter().map(|prefix| (*prefix).into()).collect(),
            verbs: self.verbs.iter().map(|verb| verb.spec.name.clone()).collect(),
            declarations: self.verbs.iter().map(declaration).collect::<Result<_>>()?,
            languages: vec!["Rust".into()],
            detect: self.detect.clone(),
            ..Manifest::default()
        })
    }

    /// Serves until the daemon closes its input.
    pub fn serve(self, port: u16) -> Result<()> {
        server::serve(self, port)
    }

    /// A whole `main`: `--port N` serves, and `--package FOLDER` writes what `bridge_install` takes.
    pub fn main(self) -> ExitCode {
        let words: Vec<_> = std::env::args_os().skip(1).collect();
        let outcome = match &words[..] {
            [flag, port] if flag == "--port" => port
                .to_string_lossy()
                .parse()
                .map_err(Error::internal)
                .and_then(|port| self.serve(port)),
            [flag, folder] if flag == "--package" => self.package(folder.as_ref()),
            _ => Err(Error::invalid(
                "Give --package FOLDER, and then install that folder with bridge_install.",
            )),
        };
        outcome
            .inspect_err(|error| eprintln!("{error}"))
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
    }

    fn package(&self, folder: &std::path::Path) -> Result<()> {
        let entrypoint = format!("{}{}", self.name, std::env::consts::EXE_SUFFIX);
        std::fs::create_dir_all(folder)?;
        std::fs::copy(std::env::current_exe()?, folder.join(&entrypoint))?;
        std::fs::write(folder.join("SKILL.md"), self.skill)?;
        let manifest =
            serde_json::to_vec_pretty(&self.manifest(&entrypoint)?).map_err(Error::internal)?;
        Ok(std::fs::write(folder.join("bridge.json"), manifest)?)
    }
}
