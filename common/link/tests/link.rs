//! Two real ends of a link, joined in memory, on a clock that jumps ahead whenever both are idle.
#![cfg(test)]

use std::time::Duration;

use adom_link::handshake::{self, Hello, Identity, PROTOCOL, Welcome};
use adom_link::{Closed, Error, Incoming, Link, Rx, Service, Tx};
use adom_protocol::JoinToken;
use bytes::Bytes;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};
use tokio::time::{Instant, sleep, timeout};

const SECRET: [u8; 16] = *b"sixteen byte key";

fn hello() -> Hello {
    let text = || "plainly-a-name".to_owned();
    Hello {
        protocol: PROTOCOL,
        name: text(),
        hostname: text(),
        os: text(),
        version: text(),
        instance: text(),
    }
}

/// The relay's link, and the desktop's with the streams that reach it.
async fn joined(desktop_io: DuplexStream, relay_io: DuplexStream) -> (Link, Link, Incoming) {
    let (relay, desktop) = (Identity::generate().unwrap(), Identity::generate().unwrap());
    let token = JoinToken { relay: relay.public, secret: SECRET };
    let (joined, relay_link) = tokio::join!(
        handshake::join(Box::new(desktop_io), "ws://relay/", &desktop, &token, hello()),
        async {
            let applicant = handshake::receive(Box::new(relay_io), &relay).await.unwrap();
            assert_eq!((applicant.key, applicant.secret), (desktop.public, SECRET));
            applicant.welcome(Welcome::default()).await.unwrap().0
        }
    );
    let (desktop_link, incoming, _) = joined.unwrap();
    (relay_link, desktop_link, incoming)
}

async fn pair() -> (Link, Link, Incoming) {
    let (desktop_io, relay_io) = duplex(1 << 16);
    joined(desktop_io, relay_io).await
}

/// Joins two ends through `meddle`, which sees what the relay sends and may change or withhold it.
async fn pair_through(
    mut meddle: impl FnMut(&mut Vec<u8>) + Send + 'static,
) -> (Link, Link, Incoming) {
    let ((desktop_io, near), (far, relay_io)) = (duplex(1 << 16), duplex(1 << 16));
    let ((mut from_desktop, mut to_desktop), (mut from_relay, mut to_relay)) =
        (tokio::io::split(near), tokio::io::split(far));
    tokio::spawn(async move { tokio::io::copy(&mut from_desktop, &mut to_relay).await });
    tokio::spawn(async move {
        let mut bytes = Vec::with_capacity(1 << 16);
        while from_relay.read_buf(&mut bytes).await.is_ok_and(|count| count > 0) {
            meddle(&mut bytes);
            let _ = to_desktop.write_all(&bytes).await;
            bytes.clear();
        }
    });
    joined(desktop_io, relay_io).await
}

#[tokio::test(start_paused = true)]
async fn messages_of_any_size_arrive_whole_and_a_finished_stream_still_reads() {
    let (relay, _desktop, mut incoming) = pair().await;
    let mut random = fastrand::Rng::with_seed(5);
    let sizes = [0, 1, 4096, 65_512, 65_513, 3 << 20]
        .into_iter()
        .chain((0..100).map(|step| step * 91));
    let messages: Vec<Bytes> =
        sizes.map(|size| (0..size).map(|_| random.u8(..)).collect()).collect();

    let (mut near, sent) = (relay.open(Service::Call).unwrap(), messages.clone());
    tokio::spawn(async move {
        for message in sent {
            near.tx.send(message).await.unwrap();
        }
        near.tx.finish();
    });
    let mut far = incoming.recv().await.unwrap();
    for message in messages {
        assert_eq!(far.rx.next().await, Ok(Some(message)));
    }
    assert_eq!(far.rx.next().await, Ok(None));
    far.tx.send("after the end".into()).await.unwrap();
    drop(far);
    assert_eq!(near.rx.recv().await.unwrap(), "after the end");
    assert_eq!(near.rx.next().await, Err(Closed));
}

#[tokio::test(start_paused = true)]
async fn a_stalled_reader_holds_little_and_delays_no_other_stream() {
    let (relay, _desktop, mut incoming) = pair().await;
    let mut stalled = relay.open(Service::Call).unwrap();
    let _unread = incoming.recv().await.unwrap();
    let mut accepted = 0;
    while timeout(Duration::from_secs(1), stalled.tx.send(vec![0; 10_000].into()))
        .await
        .is_ok()
    {
        accepted += 10_000;
    }
    assert!(accepted < 1 << 20, "{accepted}");

    let mut other = relay.open(Service::Call).unwrap();
    other.tx.send(vec![1; 100_000].into()).await.unwrap();
    assert_eq!(incoming.recv().await.unwrap().rx.recv().await.unwrap().len(), 100_000);
}

#[tokio::test(start_paused = true)]
async fn an_idle_link_lives_and_a_silent_one_is_dropped_within_30_seconds() {
    let silent_from = Instant::now() + Duration::from_secs(600);
    let (_relay, desktop, _incoming) =
        pair_through(move |bytes| bytes.retain(|_| Instant::now() < silent_from)).await;
    assert!(matches!(*desktop.ended().await, Error::Silent));
    assert!((silent_from..silent_from + Duration::from_secs(30)).contains(&Instant::now()));
}

#[tokio::test(start_paused = true)]
async fn a_proxy_cannot_read_or_change_what_it_carries() {
    let tamper_from = Instant::now() + Duration::from_secs(1);
    let (relay, desktop, mut incoming) = pair_through(move |bytes| {
        if Instant::now() >= tamper_from || bytes.windows(7).any(|window| window == b"private") {
            *bytes.last_mut().unwrap() ^= 1;
        }
    })
    .await;
    let mut stream = relay.open(Service::Call).unwrap();
    stream.tx.send("private words".into()).await.unwrap();
    let mut far = incoming.recv().await.unwrap();
    assert_eq!(far.rx.recv().await.unwrap(), "private words");

    sleep(Duration::from_secs(2)).await;
    stream.tx.send("more".into()).await.unwrap();
    assert_eq!(far.rx.recv().await, Err(Closed));
    assert!(matches!(*desktop.ended().await, Error::Noise(_)));
}

#[tokio::test(start_paused = true)]
async fn another_relay_never_learns_the_join_secret() {
    let [real, impostor, desktop] = [(); 3].map(|()| Identity::generate().unwrap());
    let token = JoinToken { relay: real.public, secret: SECRET };
    let (desktop_io, relay_io) = duplex(1 << 16);
    let (joined, received) = tokio::join!(
        handshake::join(Box::new(desktop_io), "ws://relay/", &desktop, &token, hello()),
        handshake::receive(Box::new(relay_io), &impostor)
    );
    assert!(matches!(joined, Err(Error::WrongRelay)));
    assert!(received.is_err());
}
