//! Tests of both ends of a real link, joined in memory.
//!
//! The clock is paused, so it jumps ahead whenever both ends are idle.
#![cfg(test)]

use std::time::Duration;

use adom_link::handshake::{self, Hello, Identity, PROTOCOL, Welcome};
use adom_link::{Closed, Error, Incoming, Link, Rx, Service, Tx};
use adom_protocol::JoinToken;
use bytes::Bytes;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};
use tokio::time::{Instant, sleep, timeout};

const JOIN_SECRET: [u8; 16] = *b"sixteen byte key";
const RELAY_URL: &str = "ws://relay/";
const PIPE_BYTES: usize = 64 << 10;

/// Both ends of one link.
struct Pair {
    relay: Link,
    desktop: Link,
    /// The streams that the relay opens, as the desktop receives them.
    desktop_incoming: Incoming,
}

impl Pair {
    /// Joins the two ends directly.
    async fn new() -> Self {
        let (desktop_io, relay_io) = duplex(PIPE_BYTES);
        Self::over(desktop_io, relay_io).await
    }

    /// Joins the two ends through a proxy, whose `tamper` may change or drop what the relay sends.
    async fn through_proxy(mut tamper: impl FnMut(&mut Vec<u8>) + Send + 'static) -> Self {
        let (desktop_io, proxy_desktop_io) = duplex(PIPE_BYTES);
        let (relay_io, proxy_relay_io) = duplex(PIPE_BYTES);
        let (mut from_desktop, mut to_desktop) = tokio::io::split(proxy_desktop_io);
        let (mut from_relay, mut to_relay) = tokio::io::split(proxy_relay_io);

        tokio::spawn(async move { tokio::io::copy(&mut from_desktop, &mut to_relay).await });
        tokio::spawn(async move {
            loop {
                let mut bytes = Vec::with_capacity(PIPE_BYTES);
                from_relay.read_buf(&mut bytes).await?;
                if bytes.is_empty() {
                    return std::io::Result::Ok(());
                }
                tamper(&mut bytes);
                to_desktop.write_all(&bytes).await?;
            }
        });
        Self::over(desktop_io, relay_io).await
    }

    async fn over(desktop_io: DuplexStream, relay_io: DuplexStream) -> Self {
        let relay_identity = Identity::generate().unwrap();
        let desktop_identity = Identity::generate().unwrap();
        let token = JoinToken { relay: relay_identity.public, secret: JOIN_SECRET };

        let joining =
            handshake::join(Box::new(desktop_io), RELAY_URL, &desktop_identity, &token, hello());
        let accepting = async {
            let request = handshake::receive(Box::new(relay_io), &relay_identity).await.unwrap();
            assert_eq!(request.key, desktop_identity.public);
            assert_eq!(request.secret, JOIN_SECRET);
            request.accept(Welcome::default()).await
        };
        let (joined, accepted) = tokio::join!(joining, accepting);

        let handshake::Joined { link: desktop, incoming: desktop_incoming, .. } = joined.unwrap();
        let (relay, _relay_incoming) = accepted.unwrap();
        Self { relay, desktop, desktop_incoming }
    }
}

fn hello() -> Hello {
    Hello {
        protocol: PROTOCOL,
        name: "laptop".into(),
        hostname: "laptop.example".into(),
        os: "linux".into(),
        version: "1.0.0".into(),
        instance: "first".into(),
    }
}

/// Returns messages of many sizes, among them one that fills a frame and one a byte longer.
fn random_messages() -> Vec<Bytes> {
    // A Noise message holds 65,535 bytes, of which its tag takes 16 and the frame's header 7.
    let full_frame = 65_535 - 16 - 7;
    let largest_to_overtake_bulk_data = 4096;
    let more_than_a_streams_credit = 3 << 20;
    let mut sizes = vec![
        0,
        1,
        largest_to_overtake_bulk_data,
        full_frame,
        full_frame + 1,
        more_than_a_streams_credit,
    ];
    let assorted_small_sizes = (0..100).map(|step| step * 91);
    sizes.extend(assorted_small_sizes);

    let mut random = fastrand::Rng::with_seed(5);
    let mut messages = Vec::new();
    for size in sizes {
        let mut message = vec![0; size];
        random.fill(&mut message);
        messages.push(message.into());
    }
    messages
}

#[tokio::test(start_paused = true)]
async fn messages_of_any_size_arrive_whole_and_a_finished_stream_still_reads() {
    let mut pair = Pair::new().await;
    let messages = random_messages();

    let mut at_relay = pair.relay.open(Service::Call).unwrap();
    let to_send = messages.clone();
    tokio::spawn(async move {
        for message in to_send {
            at_relay.tx.send(message).await.unwrap();
        }
        at_relay.tx.finish();
    });

    let mut at_desktop = pair.desktop_incoming.recv().await.unwrap();
    for message in messages {
        assert_eq!(at_desktop.rx.next().await, Ok(Some(message)));
    }
    assert_eq!(at_desktop.rx.next().await, Ok(None));

    at_desktop.tx.send("after the end".into()).await.unwrap();
    drop(at_desktop);
    assert_eq!(at_relay.rx.recv().await.unwrap(), "after the end");
    assert_eq!(at_relay.rx.next().await, Err(Closed));
}

#[tokio::test(start_paused = true)]
async fn a_stalled_reader_holds_little_and_delays_no_other_stream() {
    let mut pair = Pair::new().await;
    let mut stalled = pair.relay.open(Service::Call).unwrap();
    let _never_read = pair.desktop_incoming.recv().await.unwrap();

    let message = Bytes::from(vec![0; 10_000]);
    let mut accepted_bytes = 0;
    loop {
        let sent = timeout(Duration::from_secs(1), stalled.tx.send(message.clone())).await;
        let is_blocked = sent.is_err();
        if is_blocked {
            break;
        }
        accepted_bytes += message.len();
    }
    // A stream starts with 512 KiB of credit, and gets more only as its reader reads.
    assert!(accepted_bytes < (1 << 20), "{accepted_bytes}");

    let mut other = pair.relay.open(Service::Call).unwrap();
    other.tx.send(vec![1; 100_000].into()).await.unwrap();
    let mut other_at_desktop = pair.desktop_incoming.recv().await.unwrap();
    let received = other_at_desktop.rx.recv().await.unwrap();
    assert_eq!(received.len(), 100_000);
}

#[tokio::test(start_paused = true)]
async fn an_idle_link_lives_and_a_silent_one_is_dropped_within_30_seconds() {
    let silent_from = Instant::now() + Duration::from_secs(600);
    let pair = Pair::through_proxy(move |bytes| {
        if Instant::now() >= silent_from {
            bytes.clear();
        }
    })
    .await;

    let reason = pair.desktop.ended().await;

    assert!(matches!(*reason, Error::Silent));
    assert!(Instant::now() >= silent_from);
    assert!(Instant::now() < silent_from + Duration::from_secs(30));
}

#[tokio::test(start_paused = true)]
async fn closing_a_link_ends_the_incoming_streams_and_refuses_new_ones() {
    let mut pair = Pair::new().await;

    pair.desktop.close();

    assert!(pair.desktop_incoming.recv().await.is_none());
    assert!(pair.desktop.open(Service::Call).is_err());
    assert!(matches!(*pair.relay.ended().await, Error::Closed));
}

#[tokio::test(start_paused = true)]
async fn a_proxy_cannot_read_or_change_what_it_carries() {
    let tamper_from = Instant::now() + Duration::from_secs(1);
    // The proxy corrupts any message in which it can read "private". Once a second has passed, it
    // corrupts every message.
    let mut pair = Pair::through_proxy(move |bytes| {
        let word = b"private";
        let is_readable = bytes.windows(word.len()).any(|window| window == word);
        if is_readable || Instant::now() >= tamper_from {
            *bytes.last_mut().unwrap() ^= 1;
        }
    })
    .await;

    let mut at_relay = pair.relay.open(Service::Call).unwrap();
    at_relay.tx.send("private words".into()).await.unwrap();
    let mut at_desktop = pair.desktop_incoming.recv().await.unwrap();
    assert_eq!(at_desktop.rx.recv().await.unwrap(), "private words");

    sleep(Duration::from_secs(2)).await;
    at_relay.tx.send("more".into()).await.unwrap();
    assert_eq!(at_desktop.rx.recv().await, Err(Closed));
    assert!(matches!(*pair.desktop.ended().await, Error::Noise(_)));
}

#[tokio::test(start_paused = true)]
async fn another_relay_never_learns_the_join_secret() {
    let real_relay = Identity::generate().unwrap();
    let impostor = Identity::generate().unwrap();
    let desktop = Identity::generate().unwrap();
    let token = JoinToken { relay: real_relay.public, secret: JOIN_SECRET };
    let (desktop_io, impostor_io) = duplex(PIPE_BYTES);

    let (joined, received) = tokio::join!(
        handshake::join(Box::new(desktop_io), RELAY_URL, &desktop, &token, hello()),
        handshake::receive(Box::new(impostor_io), &impostor)
    );

    assert!(matches!(joined, Err(Error::WrongRelay)));
    assert!(received.is_err());
}
