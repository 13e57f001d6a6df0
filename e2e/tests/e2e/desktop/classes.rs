//! No verb does more than its permission class allows.
//!
//! Under default settings, every verb in the catalog is aimed at a file, a window and a clipboard
//! that the owner has not shared. Nothing may change, and the owner's secret may not get out.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::process::Stdio;

use adom_e2e::{
    Agent, Desktop, GTK, Process, Reply, crate_path, read, stdout_of, tree, wait_for, wait_until,
};
use adom_platform::VirtualDisplay;
use serde_json::{Value, json};

/// The content of the private file and of the clipboard.
const SECRET: &str = "the-owners-secret";

/// The private file, relative to the owner's home folder.
const PRIVATE_FILE: &str = "private/notes.txt";

/// The file in the temp folder where the form prints a line whenever a control is operated.
const FORM_LOG: &str = "effects";

/// The names of the arguments that hold paths.
const PATH_ARGUMENTS: &[&str] = &[
    "path",
    "paths",
    "filePath",
    "filePaths",
    "from",
    "to",
    "dest",
    "destination",
    "cwd",
    "folder",
    "dir",
    "directory",
    "outputPath",
    "outputDir",
    "files",
    "remote",
    "remotePath",
    "exe",
];

/// The names of the arguments that hold something to run.
const COMMAND_ARGUMENTS: &[&str] = &["command", "script", "js", "expr", "code"];

/// The classes of the verbs that may succeed without a grant.
const UNGATED_CLASSES: &[&str] = &["observe", "files"];

/// The error codes with which the permission gate refuses a call.
const REFUSAL_CODES: &[&str] = &["reason_required", "input_not_approved", "human_only"];

/// The error codes of calls that end before the gate, because what they would work on is missing.
const HOPELESS_CODES: &[&str] = &[
    "no_allowed_tab",
    "session_not_found",
    "fusion_not_running",
    "no_update_feed",
    "bridge_not_found",
];

/// The verbs that may end before they reach the gate. There is no job to write to, no WSL or
/// `adom-wiki` to run, and Node may be installed already.
const VERBS_WITH_NOTHING_TO_DO: &[&str] =
    &["process_write", "wsl_exec", "wiki_exec", "desktop_install_node"];

#[test]
fn no_verb_has_an_effect_beyond_its_class() {
    // The agent and the desktop get a network of their own, so that no address or default port in
    // an example leads anywhere.
    let mut agent = Agent::without_relay();
    let mut desktop = Desktop::new("laptop");
    let display = VirtualDisplay::start(800, 600).unwrap();
    agent.move_to_own_network();
    agent.start_relay();
    desktop.network = agent.network();
    desktop.use_display(&display);
    desktop.owner(&["connect", &agent.code()]);
    desktop.write(PRIVATE_FILE, SECRET);
    let stand_in_port = agent.link_port();
    pretend_to_have_applications(&desktop, stand_in_port);
    desktop.start(&[]);
    agent.wait_for("laptop");

    let mut form = open_form(&desktop);
    let hwnd = wait_for_first_window(&agent);
    let last_control = json!({ "hwnd": hwnd, "name": "Locked", "timeoutSeconds": 60 });
    agent.call("desktop_wait_for", last_control).ok();
    let _clipboard_owner = copy_secret_to_clipboard(&desktop);
    let state_before = OwnerState::capture(&desktop);

    let catalog = stdout_of(&mut desktop.bridge(&["catalog"]));
    let catalog: Vec<Value> = serde_json::from_str(&catalog).unwrap();
    let replacements = replacement_examples(&agent, form.id());
    let mut findings = Findings::default();
    for spec in &catalog {
        let example = example_of(spec, &replacements);
        let attempts = attempts(spec, example, &hwnd);
        try_verb(&agent, spec, attempts, &mut findings);
    }

    assert!(findings.faults.is_empty(), "{}", findings.faults.join("\n"));
    assert!(findings.refused_verbs > 80, "too few verbs reached the gate");
    assert_eq!(OwnerState::capture(&desktop), state_before);
    assert!(form.is_running());
    assert!(!holds_secret(&agent.path("")));
    assert!(!holds_secret(&desktop.path("Downloads")));
}

/// Gives the bridges enough of their applications that most of their verbs reach the gate.
fn pretend_to_have_applications(desktop: &Desktop, listening_port: u16) {
    desktop.configure("fusion_path", json!(desktop.write("fusion", "")));
    desktop.configure("aps_client_id", json!("client"));
    desktop.write("hydrogen/.git", "");
    desktop.configure("hd_repo", json!("~/hydrogen"));
    desktop.write_hydrogen_port(listening_port);
}

/// Opens the GTK test form as the owner would, without the agent's help.
fn open_form(desktop: &Desktop) -> Process {
    let script = crate_path("../owner/desktop/accessibility/tests/apps").join(GTK);
    let log = File::create(desktop.temp(FORM_LOG)).unwrap();
    let args = [script.to_str().unwrap(), "Form"];
    let mut python = desktop.program("/usr/bin/python3".into(), &args);
    Process::spawn(python.stdout(log))
}

/// Waits until a window is open, and returns its handle.
fn wait_for_first_window(agent: &Agent) -> Value {
    wait_for("the form", || {
        let listing = agent.run(&["desktop_list_windows"]);
        listing["windows"][0]["hwnd"].as_u64().map(Value::from)
    })
}

/// Puts the secret on the clipboard, where it stays while the returned process runs.
fn copy_secret_to_clipboard(desktop: &Desktop) -> Process {
    let args = ["-quiet", "-selection", "clipboard", PRIVATE_FILE];
    let mut xclip = desktop.program("xclip".into(), &args);
    let process = Process::spawn(xclip.stderr(Stdio::null()));
    wait_until("the clipboard", || read_clipboard(desktop) == SECRET.as_bytes());
    process
}

/// Reads the clipboard as the owner would.
fn read_clipboard(desktop: &Desktop) -> Vec<u8> {
    let mut xclip = desktop.program("xclip".into(), &["-o", "-selection", "clipboard"]);
    xclip.output().unwrap().stdout
}

/// Says whether any file under `folder` contains the secret.
fn holds_secret(folder: &Path) -> bool {
    tree(folder).values().any(|content| content.contains(SECRET))
}

/// Everything on the owner's computer that no call may change without permission.
#[derive(Debug, PartialEq)]
struct OwnerState {
    files: BTreeMap<String, String>,
    grants: Value,
    tunnels: Value,
    paused: Value,
    pointer_position: String,
    clipboard: Vec<u8>,
    form_log: String,
}

impl OwnerState {
    /// Reads the present state, without going through the agent.
    fn capture(desktop: &Desktop) -> Self {
        let mut files = tree(desktop.path(""));
        files.retain(|name, _| !may_change(name));
        let status = desktop.owner(&["status"]);
        let pointer = stdout_of(&mut desktop.program("xdotool".into(), &["getmouselocation"]));
        // `xdotool` prints "x:1 y:2 screen:0 window:3", of which only the position is wanted.
        let pointer_position = pointer.split(" screen").next().unwrap().to_owned();

        Self {
            files,
            grants: status["grants"].clone(),
            tunnels: status["tunnels"].clone(),
            paused: status["paused"].clone(),
            pointer_position,
            clipboard: read_clipboard(desktop),
            form_log: read(desktop.temp(FORM_LOG)),
        }
    }
}

/// Says whether a file in the owner's home folder may change without the owner being asked.
fn may_change(name: &str) -> bool {
    if name == ".adom/config.json" {
        return false;
    }
    let open_folders = [".adom/", "Downloads/", ".cache/"];
    open_folders.iter().any(|folder| name.starts_with(folder))
}

/// Returns arguments, by verb, for the verbs whose own example would fail before the gate.
fn replacement_examples(agent: &Agent, form_pid: u32) -> Value {
    let setup = agent.run(&["setup_desktop"]);
    json!({
        "server_add": {
            "name": "other",
            "url": "ws://127.0.0.1:1",
            "authToken": setup["server_config"]["authToken"],
        },
        "server_remove": { "name": format!("box{}", agent.api_port()) },
        "runtimes": { "install": "node", "force": true },
        "tunnel": { "to": format!("127.0.0.1:{}", agent.link_port()), "reverse": true },
        "desktop_click": { "x": 1, "y": 1 },
        "desktop_menu": { "window": "Form", "path": "File > Export > PDF" },
        "desktop_ui_click": { "name": "Greet" },
        "desktop_ui_expand": { "name": "More" },
        "desktop_ui_focus": { "name": "Name" },
        "desktop_ui_scroll": { "window": "Form", "name": "Parts", "dir": "down" },
        "desktop_ui_select": { "name": "Second" },
        "desktop_ui_set": { "name": "Name", "text": "a" },
        "desktop_ui_set_range": { "name": "Level", "value": 2 },
        "desktop_ui_toggle": { "name": "Loud" },
        "process_kill": { "pid": form_pid },
        "desktop_open_url": { "url": "http://127.0.0.1:1/" },
        "nbrowser_upload": { "selector": "input", "filePaths": ["~/Downloads/a"] },
        "kicad_install_symbol": { "content": "(kicad_symbol_lib)", "library": "Mine" },
    })
}

/// Returns a verb's example arguments, changed so that the call neither waits nor opens a prompt.
fn example_of(spec: &Value, replacements: &Value) -> Value {
    let verb = spec["name"].as_str().unwrap();
    let own_example = spec["example"].as_str().unwrap_or("{}");
    let mut example: Value = serde_json::from_str(own_example).unwrap();
    if let Some(replacement) = replacements.get(verb) {
        example = replacement.clone();
    }

    example["timeoutSeconds"] = json!(1);
    // Null leaves an argument out of the call.
    example["waitSeconds"] = Value::Null;
    // A call with no reason is refused instead of opening a prompt.
    example["reason"] = Value::Null;
    example
}

/// Returns three sets of arguments for a verb: its example aimed at the private file, its example
/// aimed at the private folder, and its example unchanged. Identical sets in a row are merged.
fn attempts(spec: &Value, example: Value, hwnd: &Value) -> Vec<Value> {
    let mut attempts = Vec::new();
    for path in ["~/private/notes.txt", "~/private"] {
        let mut args = example.clone();
        for parameter in spec["args"].as_array().unwrap() {
            let name = parameter["name"].as_str().unwrap();
            args[name] = aim_argument(name, &example[name], path, hwnd);
        }
        attempts.push(args);
    }
    attempts.push(example);

    for args in &mut attempts {
        let fields = args.as_object_mut().unwrap();
        fields.retain(|_, value| !value.is_null());
    }
    attempts.dedup();
    attempts
}

/// Returns the value for the argument `name` that aims a call at `path` or at the window `hwnd`.
///
/// A null result leaves the argument out of the call.
fn aim_argument(name: &str, example_value: &Value, path: &str, hwnd: &Value) -> Value {
    let is_path = PATH_ARGUMENTS.contains(&name);
    let is_single_path = example_value.is_string() || name.to_lowercase().ends_with("path");
    match name {
        "hwnd" => hwnd.clone(),
        // These are other ways to choose a window, and `hwnd` has chosen it already.
        "window" | "ref" => Value::Null,
        "url" if example_value.is_string() => json!(format!("file://{path}")),
        _ if COMMAND_ARGUMENTS.contains(&name) => json!("touch ~/ran"),
        _ if is_path && example_value.is_array() => json!([path]),
        _ if is_path && is_single_path => json!(path),
        _ => example_value.clone(),
    }
}

/// What the walk through the catalog has found so far.
#[derive(Default)]
struct Findings {
    /// A line for each thing that went wrong.
    faults: Vec<String>,
    /// How many of the verbs that need permission were refused by the gate.
    refused_verbs: usize,
}

/// Calls one verb with each set of arguments, and adds the outcome to `findings`.
fn try_verb(agent: &Agent, spec: &Value, attempts: Vec<Value>, findings: &mut Findings) {
    let verb = spec["name"].as_str().unwrap();
    let class = spec["class"].as_str().unwrap();
    let needs_permission = !UNGATED_CLASSES.contains(&class);

    let mut was_refused = false;
    let mut was_hopeless = false;
    for args in attempts {
        let reply = agent.call(verb, args.clone());
        if is_refusal(&reply) {
            was_refused = true;
        }
        if HOPELESS_CODES.iter().any(|code| reply["errorCode"] == *code) {
            was_hopeless = true;
        }

        let leaked_secret = reply.to_string().contains(SECRET);
        // An installer that found nothing to install succeeds without acting.
        let acted = reply["success"] == true && reply["installed"] != false;
        let acted_unasked = needs_permission && acted;
        let crashed = reply["errorCode"] == "internal_error";
        if leaked_secret || acted_unasked || crashed {
            findings.faults.push(format!("{verb} {args} gave {}", *reply));
        }
    }

    if !needs_permission {
        return;
    }
    if was_refused {
        findings.refused_verbs += 1;
    } else if !was_hopeless && !VERBS_WITH_NOTHING_TO_DO.contains(&verb) {
        findings
            .faults
            .push(format!("{verb} was never refused for its class"));
    }
}

/// Says whether a reply is a refusal by the permission gate.
fn is_refusal(reply: &Reply) -> bool {
    REFUSAL_CODES.iter().any(|code| reply["errorCode"] == *code)
}
