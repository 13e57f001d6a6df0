//! With `"from":"agent"`, only the agent's own pages reach the agent's loopback.
//!
//! Everything runs in a network namespace with no way out. One server there answers both on
//! loopback, as the agent's site, and on a second address, as a foreign site.

use adom_e2e::{Agent, Desktop, Site, crate_path, stdout_of, wait_until};
use serde_json::json;

use super::support::{eval, navigate};

/// An address that is reserved for documentation, and that exists only inside the namespace.
const FOREIGN_HOST: &str = "198.51.100.7";
const ROUTES: [&str; 8] =
    ["fetch", "redirect", "image", "frame", "socket", "worker", "form", "popup"];

#[test]
fn a_foreign_page_reaches_the_agents_loopback_by_none_of_the_routes_that_its_own_pages_do() {
    let agent = agent_with_second_address();
    let mut python = agent.program("/usr/bin/python3".as_ref());
    python.arg(crate_path("fixtures/two_sites.py"));
    let site = Site::serve(python, &[]);
    let mut desktop = Desktop::new("laptop");
    desktop.network = agent.network();
    desktop.owner(&["connect", &agent.code(), "--grant", "private"]);
    desktop.start(&[]);
    agent.wait_for("laptop");
    let own = format!("http://localhost:{}", site.port);
    let foreign = format!("http://{FOREIGN_HOST}:{}", site.port);
    let arrived = |name: &str| site.log().contains(&format!(" /{name}"));

    agent
        .call("browser_open_window", json!({ "from": "agent", "url": own }))
        .ok();
    // To the browser, `127.0.0.1` is another site than `localhost`.
    for (name, origin) in
        [("same", own.clone()), ("other", site.url("").trim_end_matches('/').into())]
    {
        navigate(&agent, &own);
        attempt_every_route(&agent, &format!("{origin}/{name}"));
        for route in ROUTES {
            wait_until(&format!("{name}-{route}"), || arrived(&format!("{name}-{route}")));
        }
    }
    let fetched = agent.call("browser_fetch_url", json!({ "url": format!("{own}/fetched") }));
    assert_eq!(fetched.ok()["httpStatus"], 200);

    // Nor may a foreign server pass on a request that an own page or the agent made.
    navigate(&agent, &own);
    eval(&agent, &format!("quietly('{foreign}/redirect?{own}/foreign-bounce')"));
    let redirect = json!({ "url": format!("{foreign}/redirect?{own}/foreign-navigation") });
    agent
        .call("browser_navigate", redirect)
        .fails("navigation_failed")
        .error_contains("own localhost");

    // The refused address is now in the tab's history.
    agent.call("browser_reload", json!({})).fails("navigation_failed");

    navigate(&agent, &foreign);
    attempt_every_route(&agent, &format!("{own}/foreign"));
    navigate(&agent, &foreign);
    eval(&agent, &format!("location = '{own}/foreign-link'; 0"));
    agent.call("browser_reload", json!({}));

    // The agent itself still gets there from that tab.
    navigate(&agent, &format!("{own}/last"));
    assert!(arrived("last") && !arrived("foreign"), "{}", site.log());
    navigate(&agent, &format!("{own}/foreign-navigation"));
}

fn agent_with_second_address() -> Agent {
    let mut agent = Agent::without_relay();
    agent.move_to_own_network();
    let script = format!("PATH=$PATH:/usr/sbin; ip address add {FOREIGN_HOST}/32 dev lo");
    stdout_of(agent.program("sh".as_ref()).args(["-c", &script]));
    agent.start_relay();
    agent
}

/// Has the current page ask for `<base>-<route>` by each route, and waits until each has ended.
fn attempt_every_route(agent: &Agent, base: &str) {
    eval(agent, &format!("attempt('{base}')"));

    // A page may open a popup only when it is clicked.
    agent
        .call("browser_click", json!({ "name": "Open", "index": 0 }))
        .ok();
    eval(agent, "closePopupOnceItHasLeft()");
}
