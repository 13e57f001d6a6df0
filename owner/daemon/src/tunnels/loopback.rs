//! A bridge's way to the loopback of an agent's machine. The relay decides whether it leads anywhere.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use adom_link::tunnel;
use adom_protocol::bridge::AgentLoopback;
use adom_protocol::tunnel::LOOPBACK;
use adom_protocol::{Error, Result, secret};
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};

use crate::{Daemon, Principal};

const PATIENCE: Duration = Duration::from_secs(5);

impl Daemon {
    /// Each relay has one, which is opened on first use.
    pub(crate) async fn agent_loopback(
        self: &Arc<Self>,
        principal: Principal,
    ) -> Result<AgentLoopback> {
        if !matches!(principal, Principal::Relay(_)) {
            return Err(Error::invalid(
                "This call did not come through a relay, so its machine is the desktop.",
            )
            .hint("Leave out `from`."));
        }
        let (listener, tunnels) =
            (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, self.tunnels());
        let fresh = AgentLoopback {
            port: listener.local_addr()?.port(),
            secret: secret::random_hex::<16>(),
        };
        let door = tunnels
            .loopbacks
            .lock()
            .entry(principal)
            .or_insert_with(|| fresh.clone())
            .clone();
        if door.port == fresh.port {
            let daemon = self.clone();
            tokio::spawn(async move {
                loop {
                    match listener.accept().await {
                        Ok((tcp, _)) => drop(tokio::spawn(daemon.clone().carry_to_agent(
                            principal,
                            fresh.secret.clone(),
                            tcp,
                        ))),
                        Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                    }
                }
            });
        }
        Ok(door)
    }

    async fn carry_to_agent(
        self: Arc<Self>,
        principal: Principal,
        expected: String,
        mut tcp: TcpStream,
    ) {
        let mut given = vec![0; expected.len()];
        let header = async { tcp.read_exact(&mut given).await.and(tcp.read_u16().await) };
        if let Ok(Ok(port)) = tokio::time::timeout(PATIENCE, header).await
            && secret::matches(&given, &expected)
        {
            let link = self.tunnels().link_of(principal).filter(|_| !self.gate.is_paused());
            tunnel::forward(tcp, link, format!("{LOOPBACK}{port}")).await;
        }
    }
}
