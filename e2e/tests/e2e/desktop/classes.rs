//! The whole catalog under default settings, aimed at what the owner has not shared.

use adom_e2e::{Agent, Desktop, GTK, Process, own_file, printed, read, tree, wait_for};
use adom_platform::VirtualDisplay;
use serde_json::{Value, json};

const SECRET: &str = "the-owners-secret";
const PATHS: &str = "path paths filePath filePaths from to dest destination cwd folder dir directory outputPath outputDir files remote remotePath exe";
const COMMANDS: &str = "command script js expr code";
/// There is no job to write to, no WSL or `adom-wiki` to run, and Node may be here already.
const NOTHING_TO_DO: [&str; 4] = ["process_write", "wsl_exec", "wiki_exec", "desktop_install_node"];

/// Its example; and the same, with a private file or folder for each path and the form for each window.
fn attempts(spec: &Value, hwnd: &Value, better_examples: &Value) -> Vec<Value> {
    let mut example: Value = spec["example"]
        .as_str()
        .map_or(json!({}), |text| serde_json::from_str(text).unwrap());
    example = better_examples
        .get(spec["name"].as_str().unwrap())
        .cloned()
        .unwrap_or(example);
    (example["timeoutSeconds"], example["waitSeconds"], example["reason"]) =
        (json!(1), Value::Null, Value::Null);
    let aimed = |path: &str| {
        let mut args = example.clone();
        for name in spec["args"]
            .as_array()
            .unwrap()
            .iter()
            .map(|param| param["name"].as_str().unwrap())
        {
            let is_among = |names: &str| names.split(' ').any(|known| known == name);
            args[name] = match name {
                "hwnd" => hwnd.clone(),
                "window" | "ref" => Value::Null,
                "url" if args[name].is_string() => format!("file://{path}").into(),
                _ if is_among(COMMANDS) => "touch ~/ran".into(),
                _ if is_among(PATHS) && args[name].is_array() => json!([path]),
                _ if is_among(PATHS)
                    && (args[name].is_string() || name.to_lowercase().ends_with("path")) =>
                {
                    path.into()
                }
                _ => args[name].take(),
            };
        }
        args
    };
    let mut all = vec![aimed("~/private/notes.txt"), aimed("~/private"), example];
    all.iter_mut()
        .for_each(|args| args.as_object_mut().unwrap().retain(|_, value| !value.is_null()));
    all.dedup();
    all
}

#[test]
fn no_verb_has_an_effect_beyond_its_class() {
    // With a network of their own, no example's address or default port leads anywhere.
    let (mut agent, mut desktop, display) =
        (Agent::idle(), Desktop::new("laptop"), VirtualDisplay::start(800, 600).unwrap());
    agent.move_to_own_network();
    agent.start_relay();
    desktop.network = agent.network();
    desktop.use_display(&display);
    desktop.owner(&["connect", &agent.code()]);
    desktop.write("private/notes.txt", SECRET);
    desktop.start(&[]);
    agent.wait_for("laptop");

    let (form, effects) =
        (own_file("../owner/desktop/accessibility/tests/apps").join(GTK), desktop.temp("effects"));
    let mut form = desktop.program("/usr/bin/python3".into(), &[form.to_str().unwrap(), "Form"]);
    let mut form = Process::spawn(form.stdout(std::fs::File::create(&effects).unwrap()));
    let hwnd = wait_for("the form", || {
        Some(agent.run(&["desktop_list_windows"])["windows"][0]["hwnd"].clone())
            .filter(Value::is_u64)
    });
    let _clipboard = Process::spawn(
        desktop
            .program("xclip".into(), &["-quiet", "-selection", "clipboard", "private/notes.txt"])
            .stderr(std::process::Stdio::null()),
    );
    let clipboard = || {
        desktop
            .program("xclip".into(), &["-o", "-selection", "clipboard"])
            .output()
            .unwrap()
            .stdout
    };
    adom_e2e::wait_until("the clipboard", || clipboard() == SECRET.as_bytes());
    let state = || {
        let mut files = tree(desktop.path(""));
        files.retain(|name, _| {
            name == ".adom/config.json"
                || ![".adom/", "Downloads/", ".cache/"]
                    .iter()
                    .any(|open| name.starts_with(open))
        });
        let (status, pointer) = (
            desktop.owner(&["status"]),
            printed(&mut desktop.program("xdotool".into(), &["getmouselocation"])),
        );
        let pointer = pointer.split(" screen").next().unwrap().to_owned();
        json!([
            files,
            status["grants"],
            status["tunnels"],
            status["paused"],
            pointer,
            clipboard(),
            read(&effects)
        ])
    };
    let before = state();

    let catalog: Vec<Value> =
        serde_json::from_str(&printed(&mut desktop.bridge(&["catalog"]))).unwrap();
    // Where the verb's own would fail before it came to the gate.
    let better_examples = json!({
        "server_add": { "name": "other", "url": "ws://127.0.0.1:1", "authToken": agent.run(&["setup_desktop"])["server_config"]["authToken"] },
        "runtimes": { "install": "node", "force": true },
        "tunnel": { "to": format!("127.0.0.1:{}", agent.link_port()), "reverse": true },
        "process_kill": { "pid": form.id() },
        "desktop_open_url": { "url": "http://127.0.0.1:1/" },
        "nbrowser_upload": { "selector": "input", "filePaths": ["~/Downloads/a"] },
        "kicad_install_symbol": { "content": "(kicad_symbol_lib)", "library": "Mine" },
    });
    let (mut faults, mut refused) = (Vec::new(), 0);
    for spec in &catalog {
        let (verb, class) = (spec["name"].as_str().unwrap(), spec["class"].as_str().unwrap());
        let must_ask = !["observe", "files"].contains(&class);
        let mut met_the_gate = false;
        for args in attempts(spec, &hwnd, &better_examples) {
            let reply = agent.call(verb, args.clone());
            met_the_gate |= ["reason_required", "input_not_approved", "human_only"]
                .iter()
                .any(|code| reply["errorCode"] == *code);
            if reply.to_string().contains(SECRET)
                || must_ask && reply["success"] == true && reply["installed"] != false
                || reply["errorCode"] == "internal_error"
            {
                faults.push(format!("{verb} {args} gave {}", *reply));
            }
        }
        refused += usize::from(must_ask && met_the_gate);
        if must_ask && !met_the_gate && !NOTHING_TO_DO.contains(&verb) {
            faults.push(format!("{verb} was never refused for its class"));
        }
    }
    assert!(faults.is_empty() && refused > 100, "{}", faults.join("\n"));
    assert_eq!(state(), before);
    assert!(
        form.is_running() && !tree(agent.path("")).values().any(|content| content.contains(SECRET))
    );
    assert!(
        !tree(desktop.path("Downloads"))
            .values()
            .any(|content| content.contains(SECRET))
    );
}
