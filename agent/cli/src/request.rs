//! A call, together with all that this machine needs to know in order to make it.

use adom_os::Home;
use adom_protocol::{Call, Caller, Fields, Reply};
use serde::Serialize;
use serde_json::Value;

use crate::command_line::CallFlags;
use crate::observer::Observer;

/// The target that stands for every connected desktop.
const ALL_TARGETS: &str = "all";

#[derive(Clone)]
pub struct Request {
    /// This machine's state folder.
    pub home: Home,
    /// The name of the desktop to call, if the caller chose one.
    pub target: Option<String>,
    pub call: Call,
    /// Whether other desktops are getting the same call.
    pub is_part_of_broadcast: bool,
    /// Whether the caller is a mirror, which keeps a local copy of a desktop's folder. A mirror's
    /// sync removes only the files that its earlier syncs brought.
    pub is_from_mirror: bool,
    pub observer: Observer,
}

impl Request {
    pub fn new(home: Home, target: Option<String>, call: Call) -> Self {
        Self {
            home,
            target,
            call,
            is_part_of_broadcast: false,
            is_from_mirror: false,
            observer: Observer::default(),
        }
    }

    /// Makes the request of an agent on this machine.
    pub fn from_agent(home: Home, flags: CallFlags, verb: &str, args: Fields) -> Self {
        let hostname = gethostname::gethostname().to_string_lossy().into_owned();
        let caller = Caller {
            ai_thread: flags.ai_thread,
            container_name: Some(hostname),
            delegate: None,
        };
        let target = flags.target.filter(|target| !target.is_empty());
        Self::new(home, target, new_call(caller, verb, args))
    }

    /// Makes a request for another verb, from the same caller to the same desktop.
    pub fn for_verb(&self, verb: &str, args: Fields) -> Self {
        let call = new_call(self.call.caller.clone(), verb, args);
        Self { call, ..self.clone() }
    }

    /// Directs the request to another desktop.
    pub fn with_target(self, target: Option<String>) -> Self {
        Self { target, ..self }
    }

    /// Says whether the request is for every connected desktop.
    pub fn is_broadcast(&self) -> bool {
        self.target
            .as_ref()
            .is_some_and(|target| target.eq_ignore_ascii_case(ALL_TARGETS))
    }

    /// Returns one of the call's arguments, if it was given and is a string.
    pub fn text_arg(&self, name: &str) -> Option<&str> {
        self.call.args.get(name)?.as_str()
    }
}

/// Makes a call that can move files and can be resumed, as every call from the CLI can.
pub fn new_call(caller: Caller, verb: &str, args: Fields) -> Call {
    Call { caller, streams: true, ..Call::new(verb, args) }
}

/// Makes the arguments of a call that has only one argument.
pub fn one_arg(name: &str, value: impl Into<Value>) -> Fields {
    let mut args = Fields::new();
    args.insert(name.to_owned(), value.into());
    args
}

/// Turns a struct into a call's arguments.
pub fn to_args(args: impl Serialize) -> Fields {
    // A reply's fields are its result as a JSON object, which is also what arguments are.
    Reply::of(args).fields
}
