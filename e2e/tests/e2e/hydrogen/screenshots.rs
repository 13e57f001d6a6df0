//! Screenshots of Hydrogen's window, and of the named regions in it.
//!
//! Chromium plays the window, at a scale of 2. Its page has one red panel of 200 by 120 CSS pixels.

use adom_e2e::{Agent, App, Picture, Reply, Rig, Site, wait_for};
use serde_json::json;

const RED: [u8; 3] = [255, 0, 0];

/// The panel's size on the screen, in pixels.
const PANEL_SIZE: [u32; 2] = [400, 240];

const CHROMIUM_FLAGS: &[&str] = &[
    "--no-sandbox",
    "--test-type",
    "--disable-gpu",
    "--no-first-run",
    "--password-store=basic",
    "--disable-background-networking",
    "--disable-component-update",
    "--class=adom-hydrogen",
    "--force-device-scale-factor=2",
    "--window-size=500,350",
    "--user-data-dir=view",
];

#[test]
fn a_named_region_is_cropped_from_the_window_where_the_page_says_it_is() {
    let rig = Rig::with_screen("1280x900");
    let hydrogen = Site::hydrogen();
    let Rig { agent, desktop, .. } = &rig;
    desktop.write_hydrogen_port(hydrogen.port);
    agent.run(&["hd_screenshot"]).fails("window_not_found");

    let window = open_window(&rig, &hydrogen);
    let title = agent.call("hd_eval", json!({ "js": "document.title" })).ok();
    assert_eq!(title["body"]["result"], "Hydrogen");

    let panel = wait_for_exact_capture_of_panel(agent);
    assert_eq!(panel["regionFound"], true);
    assert_eq!(panel["runningBuildSha"], "4f2a9c1");

    // The picture is also kept on the desktop, where it can be pulled from.
    let args = json!({ "path": panel["safePath"], "saveTo": "shots" });
    let pulled_paths = agent.call("pull_file", args).ok().column("files", "path");
    assert_eq!(Picture::open(&pulled_paths[0]).size, PANEL_SIZE);

    let title_bar = capture_region(agent, "titlebar").ok();
    let title_bar_height = &title_bar["fullSize"][1];
    // The bridge takes the title bar to be 40 CSS pixels high, which the scale doubles.
    assert_eq!(*title_bar_height, 80);

    // A known region that the page does not show gives the whole window.
    let absent = capture_region(agent, "wiki").ok();
    assert_eq!(absent["regionFound"], false);
    assert_eq!(absent["fullSize"], absent["windowOuter"]);

    // The owner can redefine a region with a CSS selector. This one points "wiki" at the panel.
    desktop.configure("hd_regions", json!({ "wiki": r#"div[class="setup-panel"]"# }));
    let redefined = capture_region(agent, "wiki").ok();
    assert_eq!(redefined["clipRect"], panel["clipRect"]);

    let unknown = capture_region(agent, "nowhere").fails("invalid_args");
    assert_eq!(unknown["knownRegions"][0], "full");

    let whole_window = agent.run(&["hd_screenshot"]).ok();
    assert_eq!(whole_window["hwnd"], window.hwnd);
}

/// Shows the stand-in's page in a window that has Hydrogen's title and class.
fn open_window<'a>(rig: &'a Rig, hydrogen: &Site) -> App<'a> {
    let flags = CHROMIUM_FLAGS.join(" ");
    rig.open("Hydrogen", &format!("chromium {flags} --app={}", hydrogen.url("")))
}

/// Captures the panel until the picture shows it and nothing else, since painting takes time.
fn wait_for_exact_capture_of_panel(agent: &Agent) -> Reply {
    wait_for("the panel, and nothing else", || {
        let shot = capture_region(agent, "setup-panel").ok();
        let picture = Picture::open(&shot.text("localSafePath"));
        if picture.size != PANEL_SIZE {
            return None;
        }
        let [width, height] = PANEL_SIZE;
        let inset = 2;
        let top_left = picture.at(inset, inset);
        let bottom_right = picture.at(width - 1 - inset, height - 1 - inset);
        let are_corners_red = top_left == RED && bottom_right == RED;
        if are_corners_red { Some(shot) } else { None }
    })
}

#[track_caller]
fn capture_region(agent: &Agent, region: &str) -> Reply {
    agent.call("hd_shot", json!({ "region": region }))
}
