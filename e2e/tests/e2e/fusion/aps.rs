use adom_e2e::{free_port, sha256, write_large};

use super::*;

/// The owner's browser is curl, which says yes.
struct Cloud(Rig, Site);

impl Cloud {
    fn start() -> Self {
        let descriptions = std::env::var("ADOM_APS_OPENAPI").ok();
        let script = fixture("aps.py");
        let service = Site::serve(
            Command::new(adom_e2e::python()),
            &Vec::from_iter([script.to_str().unwrap()].into_iter().chain(descriptions.as_deref())),
        );
        let rig = rig(&[], |desktop| {
            let browser = desktop.write("bin/xdg-open", "#!/bin/sh\nto=$(curl -s -o /dev/null -w '%{redirect_url}' \"$1\")\ncurl -s \"${to%%&state*}x&state=forged\" \"$to\"\n");
            printed(Command::new("chmod").arg("+x").arg(browser));
            desktop
                .env
                .push(("PATH", format!("{}:/usr/bin:/bin", desktop.path("bin").display())));
        });
        assert_eq!(rig.agent.run(&["aps_status"]).ok()["configured"], false);
        rig.agent.run(&["aps_hubs"]).fails("aps_not_configured");
        for (key, value) in [
            ("aps_client_id", json!("client")),
            ("aps_url", json!(service.url(""))),
            ("aps_callback_port", json!(free_port())),
        ] {
            rig.desktop.configure(key, value);
        }
        rig.agent.run(&["aps_hubs"]).fails("aps_not_signed_in");
        rig.agent.run(&["aps_auth"]).ok();
        Self(rig, service)
    }

    #[track_caller]
    fn in_boards(&self, verb: &str, mut args: Value) -> Reply {
        (args["projectName"], args["folderPath"]) = ("main".into(), "boards & co".into());
        fusion(&self.0, verb, args)
    }
}

impl Drop for Cloud {
    fn drop(&mut self) {
        let faults = Vec::from_iter(
            self.1
                .log()
                .lines()
                .filter(|line| line.contains("MISMATCH") || line.contains("Error"))
                .take(8)
                .map(str::to_owned),
        );
        eprintln!("{faults:#?}");
        assert!(faults.is_empty() || std::thread::panicking());
    }
}

#[test]
fn a_refresh_token_is_spent_once_however_many_calls_need_it() {
    let cloud = Cloud::start();
    let (rig, file) = (&cloud.0, cloud.0.desktop.path(".adom/aps_tokens.json"));
    let expire = || {
        let mut tokens: Value = serde_json::from_str(&read(&file)).unwrap();
        tokens["expires_at"] = 0.into();
        read(write(&file, tokens.to_string()))
    };
    assert_eq!(printed(Command::new("stat").args(["-c", "%a"]).arg(&file)), "600\n");
    let spent = expire();
    let calls: Vec<_> = (0..8).map(|_| rig.agent.begin("aps_hubs", json!({}))).collect();
    calls
        .into_iter()
        .for_each(|call| assert_eq!(call.finish().ok().column("hubs", "name"), ["Team"]));
    assert_eq!(cloud.1.log().matches("POST /authentication/v2/token").count(), 2);

    rig.agent.call("bridge_kill", json!({ "name": "fusion" })).ok();
    write(cloud.1.path("expire"), "");
    assert_eq!(rig.agent.run(&["aps_projects"]).ok().column("projects", "name"), ["Main", "Big"]);
    rig.agent
        .call("read_file", json!({ "path": file }))
        .fails("human_only");
    write(&file, spent);
    rig.agent.run(&["aps_hubs"]).fails("aps_not_signed_in");
    assert_eq!(rig.agent.run(&["aps_status"]).ok()["signedIn"], false);
}

#[test]
fn search_minds_no_letter_case_and_says_when_it_saw_only_part() {
    let cloud = Cloud::start();
    write(cloud.1.path("limit"), "");
    let found = cloud
        .0
        .agent
        .call("aps_search", json!({ "query": "Charger", "projectName": "Main" }))
        .ok();
    assert_eq!(
        (found.column("results", "name"), &found["searchComplete"]),
        (vec!["Qi CHARGER.f3d".into(), "charger case.step".into()], &json!(true))
    );
    assert!(cloud.1.log().contains(" 429 "));
    let everywhere = fusion(&cloud.0, "aps_search", json!({ "query": "Charger" })).ok();
    assert_eq!((&everywhere["count"], &everywhere["searchComplete"]), (&json!(3), &json!(false)));
    assert_eq!(
        fusion(&cloud.0, "aps_search", json!({ "query": "über", "maxProjects": 1 })).ok()["searchComplete"],
        false
    );
    fusion(&cloud.0, "aps_search", json!({ "query": "x", "projectName": "None" }))
        .fails("not_found");
    assert_eq!(cloud.in_boards("aps_browse", json!({})).ok()["total"], 5);
}

#[test]
fn files_go_up_in_parts_come_down_whole_and_are_deleted_only_when_confirmed() {
    let cloud = Cloud::start();
    let (rig, out) = (&cloud.0, cloud.0.agent.path("out"));
    assert_eq!(
        [(); 2].map(|()| cloud
            .in_boards("aps_create_folder", json!({ "folderName": "New" }))
            .ok()["created"]
            .clone()),
        [true, false]
    );
    let (large, name) = (rig.desktop.path("Downloads/a b.step"), json!({ "fileName": "A B.step" }));
    let digest = write_large(&large, 9);
    write(cloud.1.path("lapse"), "");
    let id = cloud.in_boards("aps_upload", json!({ "filePath": large })).ok()["id"].clone();
    assert_eq!(
        cloud
            .in_boards(
                "aps_upload",
                json!({ "agentFiles": [write(rig.agent.path("a b.step"), "second")] })
            )
            .ok()["version"],
        2
    );
    assert_eq!(
        cloud
            .in_boards("aps_versions", name.clone())
            .ok()
            .column("versions", "version"),
        ["2", "1"]
    );
    assert_eq!(cloud.in_boards("aps_file_info", name).ok()["id"], id);
    assert_eq!(cloud.in_boards("aps_recent", json!({ "limit": 1 })).ok()["results"][0]["id"], id);

    cloud
        .in_boards("aps_download", json!({ "itemId": id, "version": 1, "saveTo": out }))
        .ok();
    assert_eq!(sha256(&out.join("a b.step")), digest);
    cloud
        .in_boards(
            "aps_download",
            json!({ "itemId": id, "format": "iges", "outputPath": "~/Downloads/a.iges" }),
        )
        .ok();
    assert_eq!(rig.desktop.read("Downloads/a.iges"), "as iges");

    cloud
        .in_boards("cleanup_cloud_files", json!({ "confirm": true }))
        .fails("invalid_args");
    let clean = |confirm: bool| {
        cloud
            .in_boards("cleanup_cloud_files", json!({ "nameContains": "TEST", "confirm": confirm }))
            .ok()["count"]
            .clone()
    };
    assert_eq!([false, true, false].map(clean), [2, 2, 0]);
    assert_eq!(cloud.in_boards("aps_search", json!({ "query": "test" })).ok()["count"], 0);
}
