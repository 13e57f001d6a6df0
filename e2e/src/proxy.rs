//! A TCP proxy that can break the traffic that it forwards.
//!
//! A *cut* closes connections. A *stall* discards their data and leaves them open. A *hold* stops
//! forwarding after a set number of bytes, so that a test can act in the middle of a transfer.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use adom_log::LogError;

use crate::wait::wait_until;

const BUFFER_BYTES: usize = 256 << 10;

/// A proxy from one loopback port to another. It stops when it is dropped.
pub struct Proxy {
    /// The port that clients connect to.
    pub port: u16,
    shared: Arc<Shared>,
}

impl Proxy {
    /// Starts a proxy that forwards every connection to `upstream_port`.
    pub fn start(upstream_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let shared = Arc::new(Shared::default());

        let thread_shared = shared.clone();
        std::thread::spawn(move || serve_clients(&listener, upstream_port, &thread_shared));
        Self { port, shared }
    }

    /// Closes every open connection, and ends any hold. New connections work.
    pub fn cut(&self) {
        let mut state = self.shared.lock();
        for socket in state.sockets.drain(..) {
            close(&socket);
        }
        state.hold_at_bytes = None;
        self.shared.hold_ended.notify_all();
    }

    /// Closes each new connection at once, until [`Self::accept_connections`].
    pub fn refuse_connections(&self) {
        self.shared.lock().is_refusing = true;
    }

    /// Forwards new connections again, after [`Self::refuse_connections`].
    pub fn accept_connections(&self) {
        self.shared.lock().is_refusing = false;
    }

    /// Makes the open connections discard all that they get. New connections work.
    pub fn stall_open_connections(&self) {
        let mut state = self.shared.lock();
        state.stalled_count = state.accepted_count;
    }

    /// Stalls the open connections, and also the next one that is made.
    pub fn stall_open_and_next_connection(&self) {
        let mut state = self.shared.lock();
        state.stalled_count = state.accepted_count + 1;
    }

    /// Delays each chunk of data by this long, in both directions.
    pub fn delay(&self, delay: Duration) {
        self.shared.lock().delay = delay;
    }

    /// Lets `bytes` more through, and then holds back all traffic until the next [`Self::cut`].
    pub fn hold_after(&self, bytes: u64) {
        let mut state = self.shared.lock();
        state.hold_at_bytes = Some(state.total_bytes + bytes);
    }

    /// Waits until the bytes that [`Self::hold_after`] allowed have passed.
    #[track_caller]
    pub fn wait_until_held(&self) {
        wait_until("the proxy to reach its limit", || self.shared.lock().is_holding());
    }

    /// Returns how many bytes the proxy has taken in, over both directions.
    pub fn total_bytes(&self) -> u64 {
        self.shared.lock().total_bytes
    }

    /// Returns how many connections the proxy has passed on to the upstream port.
    pub fn accepted(&self) -> usize {
        self.shared.lock().accepted_count
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.shared.lock().is_stopped = true;
        self.cut();

        // The accepting thread only notices that it should stop when a connection wakes it.
        TcpStream::connect(("127.0.0.1", self.port)).or_debug("cannot wake the proxy");
    }
}

/// What the proxy shares with its threads.
#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    hold_ended: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Waits for any hold to end, and takes the lock.
    fn lock_after_hold(&self) -> MutexGuard<'_, State> {
        self.hold_ended
            .wait_while(self.lock(), |state| state.is_holding())
            .unwrap()
    }
}

#[derive(Default)]
struct State {
    /// Both ends of every connection since the last cut.
    sockets: Vec<TcpStream>,
    accepted_count: usize,
    /// Connections are numbered from 0 as they are accepted, and each one with a number below this
    /// is stalled. It forwards nothing, not even the end of the stream.
    stalled_count: usize,
    is_refusing: bool,
    total_bytes: u64,
    /// Nothing is forwarded once `total_bytes` reaches this.
    hold_at_bytes: Option<u64>,
    /// How long each chunk waits before it is forwarded.
    delay: Duration,
    is_stopped: bool,
}

impl State {
    fn is_holding(&self) -> bool {
        self.hold_at_bytes.is_some_and(|limit| self.total_bytes >= limit)
    }
}

/// Connects each client to the upstream port, until the proxy stops.
fn serve_clients(listener: &TcpListener, upstream_port: u16, shared: &Arc<Shared>) {
    for client in listener.incoming().flatten() {
        let mut state = shared.lock();
        if state.is_stopped {
            return;
        }
        if state.is_refusing {
            continue;
        }
        let Ok(server) = TcpStream::connect(("127.0.0.1", upstream_port)) else {
            // Dropping the client's connection passes the refusal on.
            continue;
        };

        let connection_index = state.accepted_count;
        spawn_forwarder(&client, &server, shared, connection_index);
        spawn_forwarder(&server, &client, shared, connection_index);
        state.accepted_count += 1;
        state.sockets.extend([client, server]);
    }
}

fn spawn_forwarder(
    from: &TcpStream,
    to: &TcpStream,
    shared: &Arc<Shared>,
    connection_index: usize,
) {
    let from = from.try_clone().unwrap();
    let to = to.try_clone().unwrap();
    let shared = shared.clone();
    std::thread::spawn(move || forward(from, to, &shared, connection_index));
}

/// Copies one direction of a connection until it ends, applying whichever faults are set.
fn forward(mut from: TcpStream, mut to: TcpStream, shared: &Shared, connection_index: usize) {
    to.set_nodelay(true).or_debug("cannot turn off Nagle's algorithm");
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        // A read that fails ends the stream, as an empty one does.
        let count = from.read(&mut buffer).unwrap_or(0);
        let has_ended = count == 0;

        let mut state = shared.lock_after_hold();
        let is_stalled = connection_index < state.stalled_count;
        let delay = state.delay;
        state.total_bytes += count as u64;
        drop(state);
        std::thread::sleep(delay);

        if has_ended {
            // A stalled connection hides even its end from the other side.
            if !is_stalled {
                close(&to);
            }
            return;
        }
        if is_stalled {
            continue;
        }
        let written = to.write_all(&buffer[..count]);
        if written.is_err() {
            close(&to);
            return;
        }
    }
}

fn close(socket: &TcpStream) {
    socket
        .shutdown(Shutdown::Both)
        .or_debug("the socket is already closed");
}
