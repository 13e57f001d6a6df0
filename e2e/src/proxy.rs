//! A TCP proxy that can cut, stall or hold up what it carries.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use crate::wait_until;

#[derive(Default)]
struct State {
    sockets: Vec<TcpStream>,
    accepted: usize,
    /// Connections numbered below this carry nothing, and never close.
    stalled_below: usize,
    refusing: bool,
    carried: u64,
    /// Nothing more is carried once this much has been.
    limit: Option<u64>,
    /// Before each piece.
    delay: Duration,
    ended: bool,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

pub struct Proxy {
    pub port: u16,
    shared: Arc<Shared>,
}

impl Proxy {
    pub fn to(upstream: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let this = Self { port: listener.local_addr().unwrap().port(), shared: Arc::default() };
        let shared = this.shared.clone();
        std::thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let mut state = shared.state.lock().unwrap();
                if state.ended {
                    return;
                }
                let Some(far) = (!state.refusing)
                    .then(|| TcpStream::connect(("127.0.0.1", upstream)).ok())
                    .flatten()
                else {
                    continue;
                };
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let (from, to, shared, number) = (
                        from.try_clone().unwrap(),
                        to.try_clone().unwrap(),
                        shared.clone(),
                        state.accepted,
                    );
                    std::thread::spawn(move || carry(from, to, &shared, number));
                }
                state.accepted += 1;
                state.sockets.extend([near, far]);
            }
        });
        this
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state.lock().unwrap()
    }

    /// Closes every connection. New ones work.
    pub fn cut(&self) {
        let mut state = self.state();
        state
            .sockets
            .drain(..)
            .for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
        state.limit = None;
        self.shared.changed.notify_all();
    }

    /// While set, new connections are closed at once.
    pub fn refuse(&self, refusing: bool) {
        self.state().refusing = refusing;
    }

    /// Makes the present connections, and the next `more`, swallow all that they are sent.
    pub fn stall(&self, more: usize) {
        let mut state = self.state();
        state.stalled_below = state.accepted + more;
    }

    /// From now on, each piece waits this long.
    pub fn delay(&self, delay: Duration) {
        self.state().delay = delay;
    }

    /// Holds everything up after `bytes` more, until the next cut.
    pub fn hold_after(&self, bytes: u64) {
        let mut state = self.state();
        state.limit = Some(state.carried + bytes);
    }

    #[track_caller]
    pub fn wait_until_held(&self) {
        wait_until("the proxy to reach its limit", || is_held(&self.state()));
    }

    pub fn carried(&self) -> u64 {
        self.state().carried
    }

    pub fn accepted(&self) -> usize {
        self.state().accepted
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.state().ended = true;
        self.cut();
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn is_held(state: &State) -> bool {
    state.limit.is_some_and(|limit| state.carried >= limit)
}

fn carry(mut from: TcpStream, mut to: TcpStream, shared: &Shared, number: usize) {
    let _ = to.set_nodelay(true);
    let mut buffer = vec![0; 256 << 10];
    loop {
        let count = from.read(&mut buffer).unwrap_or(0);
        let mut state = shared
            .changed
            .wait_while(shared.state.lock().unwrap(), |state| is_held(state))
            .unwrap();
        let (is_stalled, delay) = (number < state.stalled_below, state.delay);
        state.carried += count as u64;
        drop(state);
        std::thread::sleep(delay);
        match (count, is_stalled) {
            (0, true) => return,
            (_, true) => {}
            _ if count > 0 && to.write_all(&buffer[..count]).is_ok() => {}
            _ => return drop(to.shutdown(Shutdown::Both)),
        }
    }
}
