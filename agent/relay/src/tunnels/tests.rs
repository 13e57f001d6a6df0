//! Tests of the relay's tunnels, on real loopback ports.
//!
//! A *forward* tunnel leads to a service on this machine, and a *reverse* tunnel to one on the
//! desktop.

use std::sync::Arc;

use adom_link::tunnel::read_tunnel_id;
use adom_protocol::tunnel::{TunnelAction, TunnelArgs, TunnelView};
use adom_protocol::{Code, PublicKey, Result};
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};

use super::table::{MAX_TUNNELS_PER_DESKTOP, TunnelRequest, Tunnels};
use crate::desktops::Desktops;
use crate::testing::{TempStore, TestDesktop, connect, key, paired_desktops, read_json};

/// `paired_desktops` gives `key(0)` to its first name.
fn laptop_key() -> PublicKey {
    key(0)
}

fn other_desktops_key() -> PublicKey {
    key(7)
}

/// A relay's tunnels, with one desktop connected and one service listening.
struct Fixture {
    temp: TempStore,
    desktops: Arc<Desktops>,
    tunnels: Tunnels,
    laptop: TestDesktop,
    service: TcpListener,
}

impl Fixture {
    async fn new() -> Self {
        let temp = TempStore::new();
        let desktops = paired_desktops(&["laptop"]);
        let laptop = connect(&desktops, "laptop").await;
        let tunnels = Tunnels::restore(temp.store.tunnels_file(), desktops.clone()).unwrap();
        let service = TcpListener::bind("127.0.0.1:0").await.unwrap();
        Self { temp, desktops, tunnels, laptop, service }
    }

    fn forward_args(&self) -> TunnelArgs {
        let address = self.service.local_addr().unwrap();
        TunnelArgs { to: Some(address.to_string()), ..TunnelArgs::default() }
    }

    /// Returns the arguments of a reverse tunnel that listens on any free port.
    fn reverse_args(&self) -> TunnelArgs {
        TunnelArgs { reverse: true, local: Some(0), ..self.forward_args() }
    }

    async fn call(&self, args: TunnelArgs) -> Result<Vec<TunnelView>> {
        let views = self.tunnels.answer(TunnelRequest { target: None, args }).await?;
        Ok(views.tunnels)
    }

    async fn open(&self, args: TunnelArgs) -> TunnelView {
        self.call(args).await.unwrap().remove(0)
    }

    async fn list(&self) -> Vec<TunnelView> {
        let args = TunnelArgs { sub: Some(TunnelAction::List), ..TunnelArgs::default() };
        self.call(args).await.unwrap()
    }

    fn stored_records(&self) -> serde_json::Value {
        read_json(&self.temp.home.join("relay/tunnels.json"))["tunnels"].take()
    }
}

#[tokio::test]
async fn the_same_request_twice_stores_one_record() {
    let fixture = Fixture::new().await;

    let first = fixture.open(fixture.forward_args()).await;
    let second = fixture.open(fixture.forward_args()).await;

    assert_eq!(first.tunnel_id, second.tunnel_id);
    let record = json!({
        "id": first.tunnel_id,
        "desktop": laptop_key(),
        "name": "laptop",
        "to": first.to,
        "reversePort": null,
    });
    assert_eq!(fixture.stored_records(), json!([record]));
}

#[tokio::test]
async fn closing_a_tunnel_removes_only_its_own_record() {
    let fixture = Fixture::new().await;
    let closed = fixture.open(fixture.forward_args()).await;
    let kept = fixture.open(fixture.reverse_args()).await;

    let tunnel_id = Some(closed.tunnel_id);
    let args = TunnelArgs { sub: Some(TunnelAction::Close), tunnel_id, ..TunnelArgs::default() };
    fixture.call(args).await.unwrap();

    let records = fixture.stored_records();
    assert_eq!(records.as_array().unwrap().len(), 1);
    assert_eq!(records[0]["id"], kept.tunnel_id);
}

#[tokio::test]
async fn closing_a_desktops_tunnels_leaves_those_of_others() {
    let fixture = Fixture::new().await;
    fixture.open(fixture.forward_args()).await;

    fixture.tunnels.close_all_of(other_desktops_key()).unwrap();
    assert_eq!(fixture.list().await.len(), 1);

    fixture.tunnels.close_all_of(laptop_key()).unwrap();
    assert_eq!(fixture.stored_records(), json!([]));
}

#[tokio::test]
async fn a_desktop_may_use_only_its_own_forward_tunnels() {
    let fixture = Fixture::new().await;
    let forward_id = fixture.open(fixture.forward_args()).await.tunnel_id.to_string();
    let reverse_id = fixture.open(fixture.reverse_args()).await.tunnel_id.to_string();

    let may_use =
        |desktop: PublicKey, id: &str| fixture.tunnels.forward_tunnel_of(desktop, id).is_some();
    assert!(may_use(laptop_key(), &forward_id));
    assert!(!may_use(other_desktops_key(), &forward_id));
    assert!(!may_use(laptop_key(), &reverse_id));
}

#[tokio::test]
async fn a_reverse_tunnel_sends_each_connection_to_its_desktop() {
    let mut fixture = Fixture::new().await;
    let view = fixture.open(fixture.reverse_args()).await;

    let _client = TcpStream::connect(("127.0.0.1", view.local_port.unwrap()))
        .await
        .unwrap();

    let mut stream = fixture.laptop.incoming.recv().await.unwrap();
    assert_eq!(read_tunnel_id(&mut stream).await, Some(view.tunnel_id.to_string()));
}

#[tokio::test]
async fn a_restart_restores_each_tunnel_with_its_id_and_port() {
    let mut fixture = Fixture::new().await;
    let before = fixture.open(fixture.reverse_args()).await;

    let file = fixture.temp.store.tunnels_file();
    fixture.tunnels = Tunnels::restore(file, fixture.desktops.clone()).unwrap();

    let after = fixture.list().await.remove(0);
    assert_eq!(after.tunnel_id, before.tunnel_id);
    assert_eq!(after.local_port, before.local_port);
    // The tunnel from before the restart lives on in this process, and still holds the port.
    assert_eq!(after.listening, Some(false));
}

#[tokio::test]
async fn a_tunnel_that_cannot_be_stored_is_not_left_open() {
    let fixture = Fixture::new().await;
    // A folder in the file's place makes saving fail.
    std::fs::create_dir(fixture.temp.store.tunnels_file()).unwrap();

    fixture.call(fixture.forward_args()).await.unwrap_err();

    assert!(fixture.list().await.is_empty());
}

#[tokio::test]
async fn a_desktop_has_a_limited_number_of_tunnels() {
    let fixture = Fixture::new().await;
    for number in 0..MAX_TUNNELS_PER_DESKTOP {
        // The relay never connects to the service of a reverse tunnel, so it need not exist.
        let to = Some(format!("service-{number}.invalid:80"));
        fixture.open(TunnelArgs { to, ..fixture.reverse_args() }).await;
    }

    let error = fixture.call(fixture.forward_args()).await.unwrap_err();

    assert_eq!(error.code, Code::BUSY);
}
