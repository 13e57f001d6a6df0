//! One session of remote control, from the owner's consent to its end.
//!
//! The desktop portal, a D-Bus service, grants the session. It streams each shared monitor's
//! picture through PipeWire. Wayland calls a monitor an output.

use std::io;
use std::os::fd::OwnedFd;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use adom_log::LogError;
use ashpd::desktop::PersistMode;
use ashpd::desktop::remote_desktop::{RemoteDesktop, SelectDevicesOptions, SelectedDevices};
use ashpd::desktop::screencast::{SelectSourcesOptions, SourceType, Stream};
use ashpd::enumflags2::BitFlags;
use async_io::block_on;
use futures_lite::{StreamExt, future};

use super::bus::{Bus, POINTER_AND_KEYBOARD};
use super::errors::{call_failed, not_allowed};
use super::token;
use crate::os::linux::errors::could_not;
use crate::os::linux::wayland::outputs::{Output, Outputs};
use crate::{Error, ErrorKind, Result};

/// The portal's name for a session, which each call on the session passes.
pub type Handle = ashpd::desktop::Session<RemoteDesktop>;
/// The outcome of asking the owner for a session.
pub type Answer = Result<Arc<Session>>;

/// A session that the owner has granted.
pub struct Session {
    pub bus: Arc<Bus>,
    pub handle: Arc<Handle>,
    /// Whether the compositor has created the session's pointer and keyboard.
    pub has_devices: AtomicBool,
    /// The devices and the monitors that the owner agreed to.
    granted: SelectedDevices,
}

/// A monitor that the owner has shared.
pub struct SharedOutput<'a> {
    /// The id of the PipeWire node that streams the monitor's picture.
    pub node: u32,
    pub output: &'a Output,
}

impl Session {
    /// Asks the owner for a session, and returns the channel on which the answer will come.
    ///
    /// A new thread does the asking. It waits for as long as the owner takes, and then watches for
    /// the session's end.
    pub fn request() -> io::Result<Receiver<Answer>> {
        let (sender, answer) = mpsc::channel();
        thread::Builder::new().name("portal".into()).spawn(move || {
            let result = block_on(run(&sender));
            if let Err(error) = result {
                tracing::info!(%error, "there is no session with the desktop portal");
                sender
                    .send(Err(error))
                    .or_debug("nobody waits for the desktop portal");
            }
        })?;
        Ok(answer)
    }

    /// Returns whether the session has yet to be ended, by either side.
    pub fn is_open(&self) -> bool {
        self.bus.is_open()
    }

    /// Returns whether the owner allowed input, and did not only share the screen.
    pub fn allows_input(&self) -> bool {
        self.granted.devices().contains(POINTER_AND_KEYBOARD)
    }

    /// Ends the session. The next one may be granted without asking the owner.
    pub fn close(&self) {
        block_on(self.bus.close());
    }

    /// Ends a session that grants too little, so that the next call asks the owner afresh.
    ///
    /// Returns the error to report, whose message is `reason`.
    pub fn abandon(&self, reason: &str) -> Error {
        token::forget();
        self.close();
        not_allowed(reason)
    }

    /// Returns the monitors that the owner shared.
    ///
    /// It ends the session and fails if there are none, or if one is no longer among `outputs`.
    pub fn shared_outputs<'a>(&self, outputs: &'a Outputs) -> Result<Vec<SharedOutput<'a>>> {
        let streams = self.granted.streams();
        if streams.is_empty() {
            return Err(self.abandon("the owner shared no monitor"));
        }

        let mut unmatched: Vec<_> = outputs.iter().collect();
        let mut shared = Vec::new();
        for stream in streams {
            let Some(index) = unmatched.iter().position(|output| could_show(stream, output)) else {
                // The owner has refused nothing here. So this calls `close`, which keeps their
                // remembered consent, and not `abandon`, which forgets it.
                self.close();
                let message = "the monitors have changed since they were shared";
                return Err(Error::new(ErrorKind::Failed, message).with_remedy("Try again."));
            };
            let output = unmatched.remove(index);
            shared.push(SharedOutput { node: stream.pipe_wire_node_id(), output });
        }
        Ok(shared)
    }

    /// Opens a connection to PipeWire on which the shared monitors' nodes can be read.
    pub fn open_pipewire(&self) -> Result<OwnedFd> {
        let call = self
            .bus
            .screencast
            .open_pipe_wire_remote(&self.handle, Default::default());
        block_on(call).map_err(call_failed("OpenPipeWireRemote"))
    }
}

/// Starts a session and sends it to whoever asked, and returns once it has ended.
async fn run(sender: &Sender<Answer>) -> Result<()> {
    let bus = Arc::new(Bus::connect().await?);
    let result = future::or(start_and_watch(&bus, sender), bus.fail_when_portal_exits()).await;
    bus.close().await;
    result
}

async fn start_and_watch(bus: &Arc<Bus>, sender: &Sender<Answer>) -> Result<()> {
    let created = bus.remote_desktop.create_session(Default::default()).await;
    let handle = Arc::new(created.map_err(call_failed("CreateSession"))?);
    // Listening begins before the session starts, so that its end cannot be missed.
    let closed = handle.receive_closed().await;
    let mut closed = pin!(closed.map_err(could_not("listen to the desktop portal"))?);

    select_devices(bus, &handle).await?;
    select_monitors(bus, &handle).await?;
    let granted = ask_owner(bus, &handle).await?;
    tracing::info!("the desktop portal granted a session");

    let session = Session {
        bus: Arc::clone(bus),
        handle: Arc::clone(&handle),
        has_devices: AtomicBool::new(false),
        granted,
    };
    let delivered = sender
        .send(Ok(Arc::new(session)))
        .or_debug("nobody waits for the session");
    if delivered.is_some() {
        closed.next().await;
        tracing::info!("the session with the desktop portal has ended");
    }
    Ok(())
}

async fn select_devices(bus: &Bus, handle: &Handle) -> Result<()> {
    // The token stands for the owner's earlier consent, and spares them the dialog. A portal that
    // is too old to remember consent ignores the token and the persist mode.
    let restore_token = token::take();
    let options = SelectDevicesOptions::default()
        .set_devices(POINTER_AND_KEYBOARD)
        .set_persist_mode(PersistMode::ExplicitlyRevoked)
        .set_restore_token(restore_token.as_deref());

    let request = bus.remote_desktop.select_devices(handle, options).await;
    request
        .and_then(|request| request.response())
        .map_err(call_failed("SelectDevices"))
}

async fn select_monitors(bus: &Bus, handle: &Handle) -> Result<()> {
    let options = SelectSourcesOptions::default()
        .set_sources(BitFlags::from(SourceType::Monitor))
        .set_multiple(true);

    let request = bus.screencast.select_sources(handle, options).await;
    request
        .and_then(|request| request.response())
        .map_err(call_failed("SelectSources"))
}

/// Starts the session, which shows the owner a dialog unless their consent is remembered.
async fn ask_owner(bus: &Bus, handle: &Handle) -> Result<SelectedDevices> {
    let parent_window = None;
    let request = bus
        .remote_desktop
        .start(handle, parent_window, Default::default())
        .await;
    let granted = request
        .and_then(|request| request.response())
        .map_err(call_failed("Start"))?;

    if let Some(restore_token) = granted.restore_token() {
        // Without the token the owner is asked again next time, which is no reason to fail now.
        token::store(restore_token).or_warn("cannot remember the owner's consent to the portal");
    }
    Ok(granted)
}

/// Returns whether a stream could be the picture of this monitor.
///
/// A portal may leave out a stream's position or size. A missing value matches any monitor.
fn could_show(stream: &Stream, output: &Output) -> bool {
    let monitor = output.logical;
    let has_same_position = match stream.position() {
        Some((x, y)) => x == monitor.x && y == monitor.y,
        None => true,
    };
    let has_same_size = match stream.size() {
        Some((width, height)) => {
            width.unsigned_abs() == monitor.w && height.unsigned_abs() == monitor.h
        }
        None => true,
    };
    has_same_position && has_same_size
}
