//! The parts of the daemon that every call uses, whichever verb it is for.

use std::sync::Arc;

use adom_os::Home;
use adom_owner_api::window::{Recording, WindowKind};
use adom_platform::Desktop;
use adom_protocol::Result;

use crate::calls::{CallTable, InputQueue, Workload};
use crate::config::ConfigFile;
use crate::files::History;
use crate::gate::Gate;
use crate::gui::{Gui, GuiInputs, OverlayChange, Overlays, Window};
use crate::identity::DaemonIdentity;
use crate::journal::Journal;
use crate::support::shared_state::SharedState;
use crate::support::signals::{ChangeSignal, QuitSignal};
use crate::support::system::DesktopEnv;
use crate::vault::Vault;

const CONFIG_FILE: &str = "config.json";

/// The settings of one run that the services depend on.
#[derive(Default)]
pub(crate) struct ServiceOptions {
    /// The computer's name, if it is to differ from the config's.
    pub client_name: Option<String>,
    /// The environment variables that make a program use the virtual display, if there is one.
    pub virtual_display_env: Vec<(String, String)>,
    /// Whether to show the tray item, the prompt and the main window.
    pub has_windows: bool,
}

/// What the daemon offers a verb beyond its own call.
///
/// A verb in another crate sees only the public methods: shared state, windows and overlays. The
/// fields are for the dispatcher, which uses them to plan, gate, journal and run each call.
pub struct Services {
    /// The state folder.
    pub(crate) home: Home,
    /// The daemon's keys, its name, and the id of this run.
    pub(crate) identity: Arc<DaemonIdentity>,
    /// The owner's settings, relays and shared folders.
    pub(crate) config: Arc<ConfigFile>,
    /// The stored calls, grants and notifications. Use it only on a blocking thread.
    pub(crate) journal: Arc<Journal>,
    /// What calls have done to files, kept for an undo.
    pub(crate) history: History,
    /// The sign-ins that the owner has saved.
    pub(crate) vault: Vault,
    /// The grants, the prompts and the pause.
    pub(crate) gate: Arc<Gate>,
    /// The calls that are in memory.
    pub(crate) calls: Arc<CallTable>,
    /// The queue for the mouse and keyboard.
    pub(crate) input: Arc<InputQueue>,
    /// The count of what agents have in progress.
    pub(crate) workload: Arc<Workload>,
    /// The owner's windows, screen, input and clipboard.
    pub(crate) desktop: Arc<Desktop>,
    /// The environment variables that make a program use that desktop.
    pub(crate) desktop_env: Arc<DesktopEnv>,
    /// The daemon's own windows, tray item, notifications and overlays.
    pub(crate) gui: Gui,
    /// Tells the GUI that something has changed.
    pub(crate) changes: ChangeSignal,
    /// Asks the daemon to end.
    pub(crate) quit: QuitSignal,
    shared: SharedState,
}

impl Services {
    /// Reads the config, the journal and the keys from the state folder. It blocks.
    pub(crate) fn open(
        home: &Home,
        options: ServiceOptions,
        desktop: Desktop,
    ) -> anyhow::Result<Self> {
        let changes = ChangeSignal::default();
        let quit = QuitSignal::default();

        let config = Arc::new(ConfigFile::open(home.join(CONFIG_FILE))?);
        let journal = Arc::new(Journal::open(home)?);
        let identity = DaemonIdentity::load(home, config.clone(), options.client_name)?;
        let history = History::open(home, journal.clone())?;
        let gate = Gate::open(home, config.clone(), journal.clone(), changes.clone())?;

        let settings = config.clone();
        let desktop = desktop.with_applications(move || settings.last_good().applications());
        let desktop = Arc::new(desktop);
        let desktop_env = Arc::new(DesktopEnv::new(&options.virtual_display_env));
        let input = Arc::new(InputQueue::default());
        let gui = Gui::new(GuiInputs {
            has_windows: options.has_windows,
            desktop: desktop.clone(),
            desktop_env: desktop_env.clone(),
            config: config.clone(),
            journal: journal.clone(),
            input: input.clone(),
            changes: changes.clone(),
            quit: quit.clone(),
        });

        Ok(Self {
            home: home.clone(),
            identity: Arc::new(identity),
            config,
            journal,
            history,
            vault: Vault::new(home),
            gate: Arc::new(gate),
            calls: Arc::default(),
            input,
            workload: Arc::new(Workload::new(changes.clone())),
            desktop,
            desktop_env,
            gui,
            changes,
            quit,
            shared: SharedState::default(),
        })
    }

    /// Returns the state that a family of verbs keeps between calls. There is one of each type.
    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.shared.get()
    }

    /// Says whether the daemon was started with its tray item, prompt and main window.
    pub fn has_windows(&self) -> bool {
        self.gui.windows.are_enabled()
    }

    /// Returns the daemon's window of this kind, if it is open.
    pub fn window(&self, kind: WindowKind) -> Option<Window> {
        self.gui.windows.get(kind)
    }

    /// Returns the daemon's window of this kind, after starting it if it is not open.
    pub fn open_window(&self, kind: WindowKind) -> Result<Window> {
        self.gui.windows.open(kind)
    }

    /// Sets what the recorder's window and the tray say of a recording. `None` means there is none.
    pub fn set_recording(&self, recording: Option<Recording>) {
        self.workload.set_recording(recording);
    }

    /// Changes the captions and the cursor that agents draw, and waits until the screen shows that.
    pub async fn change_overlays<T>(
        &self,
        change: impl FnOnce(&mut Overlays) -> Result<T>,
    ) -> Result<OverlayChange<T>> {
        self.gui.overlays.change(change).await
    }

    /// Removes every overlay, and any text that agents have added to the tray item's status.
    pub fn clear_overlays(&self) {
        self.gui.overlays.clear();
    }

    /// Returns the id of the window that shows the agent's cursor, if the system has such ids.
    pub fn cursor_window(&self) -> Option<u64> {
        self.gui.overlays.cursor_window()
    }
}
