//! The port that desktops dial.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use adom_link::handshake::{self, PATIENCE};
use adom_link::{Error, Incoming, Service};
use adom_protocol::PublicKey;
use adom_protocol::text::{clipped, visible};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;

use crate::Shared;
use crate::fleet::Desktop;

/// Past this many unfinished handshakes the oldest is dropped, so idle strangers cannot keep a desktop out.
const MAX_STRANGERS: usize = 1024;

pub async fn serve(listener: TcpListener, shared: Arc<Shared>) {
    let mut strangers = VecDeque::<oneshot::Sender<()>>::new();
    loop {
        let Ok((connection, _)) = listener.accept().await else {
            // Out of descriptors, most likely. Make room, and give it time to take effect.
            strangers.pop_front();
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        strangers.retain(|place| !place.is_closed());
        if strangers.len() >= MAX_STRANGERS {
            strangers.pop_front();
        }
        let (place, evicted) = oneshot::channel();
        strangers.push_back(place);
        tokio::spawn(attend(connection, evicted, shared.clone()));
    }
}

async fn attend(connection: TcpStream, evicted: oneshot::Receiver<()>, shared: Arc<Shared>) {
    // Boxed, so that a long-lived link does not carry the handshake's state.
    let greeting = Box::pin(tokio::time::timeout(PATIENCE, greet(connection, &shared)));
    let (desktop, incoming) = tokio::select! {
        greeted = greeting => match greeted {
            Ok(Ok(Some(admitted))) => admitted,
            _ => return,
        },
        _ = evicted => return,
    };
    tokio::spawn(serve_tunnels(shared.clone(), desktop.key, incoming));
    let name = desktop.hello.name.clone();
    log(&format!("{name} connected"));
    let why = shared.fleet.host(Arc::new(desktop)).await;
    log(&format!("{name} left: {why}"));
}

/// A desktop cannot make calls, so any other stream that it opens is dropped.
async fn serve_tunnels(shared: Arc<Shared>, desktop: PublicKey, mut incoming: Incoming) {
    while let Some(stream) = incoming.recv().await {
        if stream.service == Service::Tunnel {
            tokio::spawn(crate::tunnels::serve(shared.clone(), desktop, stream));
        }
    }
}

async fn greet(
    connection: TcpStream,
    shared: &Arc<Shared>,
) -> Result<Option<(Desktop, Incoming)>, Error> {
    connection.set_nodelay(true)?;
    let applicant = handshake::receive(Box::new(connection), &shared.identity).await?;
    let (key, hello, secret, shared) =
        (applicant.key, applicant.hello.clone(), applicant.secret, shared.clone());
    let decide = move || (shared.fleet.admit(key, &hello, &secret), hello);
    match tokio::task::spawn_blocking(decide)
        .await
        .map_err(std::io::Error::other)?
    {
        (Ok(welcome), hello) => {
            let (link, incoming) = applicant.welcome(welcome).await?;
            Ok(Some((Desktop { key, hello, link, connected_at: jiff::Timestamp::now() }, incoming)))
        }
        (Err(refusal), _) => applicant.refuse(refusal.to_string()).await.map(|()| None),
    }
}

fn log(line: &str) {
    adom_os::say(&format!("{:.0} {}", jiff::Timestamp::now(), visible(&clipped(line, 300))));
}
