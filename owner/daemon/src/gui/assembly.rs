//! Building the parts of the GUI, and starting their background tasks.
//!
//! The *presence* is the process that shows the tray item, the notifications and the overlays. Its
//! *reports* say what the owner has done in those.

use std::sync::{Arc, Weak};

use adom_platform::Desktop;

use super::child::Launcher;
use super::controller::{Controller, ControllerSlot};
use super::notifications::Notifier;
use super::overlays::OverlayLayer;
use super::presence::Presence;
use super::prompt_window::PromptWindowKeeper;
use super::reports::ReportHandler;
use super::tray::TrayKeeper;
use super::windows::Windows;
use crate::calls::{InputQueue, Workload};
use crate::config::ConfigFile;
use crate::gate::Gate;
use crate::journal::Journal;
use crate::support::signals::{ChangeSignal, QuitSignal};
use crate::support::system::DesktopEnv;

/// The parts of the daemon that the GUI is built on.
pub struct GuiInputs {
    /// Whether the tray item, the prompt and the main window are shown at all.
    pub has_windows: bool,
    pub desktop: Arc<Desktop>,
    pub desktop_env: Arc<DesktopEnv>,
    pub config: Arc<ConfigFile>,
    pub journal: Arc<Journal>,
    pub input: Arc<InputQueue>,
    pub changes: ChangeSignal,
    pub quit: QuitSignal,
}

/// The parts of the GUI. No process is started until something is to be shown.
pub struct Gui {
    /// The main window, the prompt and the recorder's indicator.
    pub windows: Arc<Windows>,
    /// The captions and the cursor that agents draw over the screen.
    pub overlays: Arc<OverlayLayer>,
    /// The desktop's notifications.
    pub notifier: Notifier,
    presence: Arc<Presence>,
    reports: Arc<ReportHandler>,
    controller: ControllerSlot,
    changes: ChangeSignal,
}

impl Gui {
    /// Builds the parts. They cannot show a window until [`Self::set_controller`] is called.
    pub fn new(inputs: GuiInputs) -> Self {
        let GuiInputs {
            has_windows,
            desktop,
            desktop_env,
            config,
            journal,
            input,
            changes,
            quit,
        } = inputs;
        let controller = ControllerSlot::default();
        let launcher = Launcher { desktop: desktop.clone(), desktop_env };

        let windows = Arc::new(Windows::new(
            has_windows,
            launcher.clone(),
            controller.clone(),
            input,
            changes.clone(),
        ));
        let reports = Arc::new(ReportHandler::new(
            windows.clone(),
            controller.clone(),
            config,
            journal,
            changes.clone(),
            quit,
        ));
        let presence = Arc::new(Presence::new(launcher, reports.clone(), changes.clone()));
        let overlays = Arc::new(OverlayLayer::new(
            presence.clone(),
            windows.clone(),
            desktop,
            changes.clone(),
        ));
        let notifier = Notifier::new(presence.clone());

        Self { windows, overlays, notifier, presence, reports, controller, changes }
    }

    /// Connects the GUI to the part of the daemon that carries out the owner's requests.
    pub fn set_controller(&self, controller: Weak<dyn Controller>) {
        self.controller.set(controller);
    }

    /// Keeps the main window from opening at launch, unless the owner's settings ask for it.
    pub fn start_hidden(&self) {
        // The presence will soon report whether there is a tray, and that calls `finish_launch`,
        // which may open the window. Only the first call counts, so this one is made before it.
        let needs_window = false;
        self.reports.finish_launch(needs_window);
    }

    /// Starts the tasks that keep the tray item, the prompt and the overlays up to date.
    pub fn start(&self, gate: &Arc<Gate>, workload: &Arc<Workload>) {
        if self.windows.are_enabled() {
            let prompt_keeper =
                PromptWindowKeeper::new(gate.clone(), self.windows.clone(), self.notifier.clone());
            tokio::spawn(prompt_keeper.run(self.changes.subscribe()));

            let tray_keeper = TrayKeeper {
                presence: self.presence.clone(),
                overlays: self.overlays.clone(),
                controller: self.controller.clone(),
                gate: gate.clone(),
                workload: workload.clone(),
            };
            tokio::spawn(tray_keeper.run(self.changes.subscribe()));
        }
        tokio::spawn(self.overlays.clone().keep_current());
    }
}
