//! A simulation of a slow, distant network link with a deep buffer.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

use adom_log::LogError;

/// The link's round-trip time when it is idle.
pub const ROUND_TRIP: Duration = Duration::from_millis(80);

/// The link carries 20 Mbit/s in each direction.
const BYTES_PER_SECOND: f64 = 20e6 / 8.0;
const PACKET_BYTES: usize = 4096;
/// The buffer holds over three seconds of traffic.
const BUFFER_BYTES: usize = 8 << 20;

/// Some bytes on their way across the link.
struct Packet {
    arrival: Instant,
    bytes: Vec<u8>,
}

/// Starts a proxy that reaches `upstream_port` over such a link, and returns the proxy's port.
pub fn start_proxy(upstream_port: u16) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(("127.0.0.1", upstream_port)).unwrap();
            start_forwarding(&client, &server);
            start_forwarding(&server, &client);
        }
    });
    port
}

/// Returns how long the link takes to transmit this many bytes, not counting its latency.
pub fn transmission_time(bytes: u64) -> Duration {
    Duration::from_secs_f64(bytes as f64 / BYTES_PER_SECOND)
}

/// Starts the two threads that carry one direction of a connection.
fn start_forwarding(from: &TcpStream, to: &TcpStream) {
    let from = from.try_clone().unwrap();
    let to = to.try_clone().unwrap();
    to.set_nodelay(true).unwrap();

    let (sender, receiver) = mpsc::sync_channel(BUFFER_BYTES / PACKET_BYTES);
    std::thread::spawn(move || queue_packets(from, &sender));
    std::thread::spawn(move || deliver_packets(receiver, to));
}

/// Reads a connection to its end, and queues each packet with the time at which it should arrive.
fn queue_packets(mut from: TcpStream, queue: &SyncSender<Packet>) {
    let mut link_free_at = Instant::now();
    let mut buffer = [0; PACKET_BYTES];
    loop {
        // A read that fails ends the stream, as an empty one does.
        let count = from.read(&mut buffer).unwrap_or(0);
        if count == 0 {
            return;
        }

        let transmission_start = link_free_at.max(Instant::now());
        link_free_at = transmission_start + transmission_time(count as u64);
        let arrival = link_free_at + ROUND_TRIP / 2;
        let packet = Packet { arrival, bytes: buffer[..count].to_vec() };
        queue.send(packet).or_debug("the delivering thread has ended");
    }
}

/// Writes each packet when it is due, and then passes on the end of the stream.
fn deliver_packets(queue: Receiver<Packet>, mut to: TcpStream) {
    for packet in queue {
        std::thread::sleep(packet.arrival.saturating_duration_since(Instant::now()));
        to.write_all(&packet.bytes).or_debug("the receiver has gone");
    }
    to.shutdown(Shutdown::Write).or_debug("the receiver has gone");
}
