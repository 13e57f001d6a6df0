//! The main window: a sidebar, and one panel at a time. On a first run it shows a welcome instead.

mod activity;
mod activity_cache;
mod activity_row;
mod banners;
mod bridge_details;
mod bridges;
mod connections;
mod consents;
mod folders;
mod pairing;
mod permissions;
mod scrolling;
mod settings;
mod sidebar;
mod sign_ins;
mod welcome;

use adom_owner_api::window::{Panel, ToWindow, TopicFilter};
use adom_protocol::Reply;
use eframe::egui::{self, Frame, Margin, Ui};

use self::activity::ActivityPanel;
use self::banners::Banners;
use self::bridges::BridgesPanel;
use self::connections::ConnectionsPanel;
use self::folders::SharedFolders;
use self::pairing::PairingForm;
use self::scrolling::{Content, Scrolling};
use self::settings::SettingsPanel;
use self::sign_ins::SignIns;
use self::welcome::Welcome;
use crate::daemon::Daemon;
use crate::{theme, window};

const PAGE_MARGIN: Margin = Margin { left: 28, right: 28, top: 24, bottom: 16 };
/// A scroll area clips its content, so this leaves room for the focus ring.
const FOCUS_RING_MARGIN: Margin = Margin { left: 3, right: 4, top: 0, bottom: 3 };

struct MainWindow {
    daemon: Daemon,
    /// The panel that is on show, once the welcome is over.
    panel: Panel,
    welcome: Welcome,
    banners: Banners,
    scrolling: Scrolling,
    activity: ActivityPanel,
    connections: ConnectionsPanel,
    pairing: PairingForm,
    bridges: BridgesPanel,
    folders: SharedFolders,
    sign_ins: SignIns,
    settings: SettingsPanel,
}

pub fn run() -> anyhow::Result<()> {
    let viewport = egui::ViewportBuilder::default()
        .with_title("Adom Bridge")
        .with_inner_size([980.0, 660.0])
        .with_min_inner_size([820.0, 520.0]);
    window::show(viewport, |daemon| MainWindow {
        welcome: Welcome::for_state(&daemon.state.overview),
        daemon,
        panel: Panel::Activity,
        banners: Banners::default(),
        scrolling: Scrolling::default(),
        activity: ActivityPanel::default(),
        connections: ConnectionsPanel::default(),
        pairing: PairingForm::default(),
        bridges: BridgesPanel::default(),
        folders: SharedFolders::default(),
        sign_ins: SignIns::default(),
        settings: SettingsPanel::default(),
    })
}

impl eframe::App for MainWindow {
    fn logic(&mut self, context: &egui::Context, _frame: &mut eframe::Frame) {
        let received = self.daemon.poll(context);
        if received.has_new_state {
            self.activity.cache.mark_stale();
        }
        for message in received.messages {
            match message {
                ToWindow::Reply { serial, reply } => self.deliver(serial, reply),
                ToWindow::Filter { topics, text } => {
                    self.activity.set_filter(topics, text);
                    self.turn_to(Panel::Activity);
                }
                ToWindow::Scroll { panel, by } => {
                    self.turn_to(panel);
                    self.scrolling.request(by);
                }
                // `poll` has handled these.
                ToWindow::State(_) | ToWindow::Raise => {}
            }
        }
        self.scrolling.keep_drawing(context);
    }

    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        let frame = Frame::new().fill(theme::of(ui).page).inner_margin(PAGE_MARGIN);
        let page = egui::CentralPanel::default().frame(frame);
        if self.welcome.is_over() {
            sidebar::show(ui, &mut self.daemon, &mut self.panel);
            page.show(ui, |ui| self.show_page(ui));
            return;
        }
        let parts = welcome::Parts {
            daemon: &mut self.daemon,
            banners: &mut self.banners,
            pairing: &mut self.pairing,
            folders: &mut self.folders,
        };
        page.show(ui, |ui| self.welcome.show(ui, parts));
    }
}

impl MainWindow {
    /// Hands a reply to the part that is waiting for it. If no part is waiting, only the reply's
    /// error is shown.
    fn deliver(&mut self, serial: u64, reply: Reply) {
        if self.activity.cache.awaits(serial) {
            self.activity.cache.receive(serial, reply);
        } else if self.pairing.awaits(serial) {
            self.pairing.receive(reply);
        } else if self.sign_ins.awaits(serial) {
            self.sign_ins.receive(reply);
        } else if self.bridges.awaits(serial) {
            self.bridges.receive(serial, reply);
        } else {
            self.banners.failure = reply.error;
        }
    }

    fn turn_to(&mut self, panel: Panel) {
        self.panel = panel;
        self.welcome.end();
    }

    fn show_page(&mut self, ui: &mut Ui) {
        ui.heading(sidebar::title_of(self.panel));
        ui.add_space(8.0);
        self.banners.show(ui, &mut self.daemon);

        // The Activity panel can have 100,000 rows, so it has its own scroll area and draws only
        // the rows in view.
        if self.panel == Panel::Activity {
            self.show_panel(ui);
            return;
        }
        // Only the Activity panel shifts its scroll position when rows are added at its top.
        let added_above = 0.0;
        let shown = self.scrolling.area(self.panel, added_above).show(ui, |ui| {
            Frame::new()
                .inner_margin(FOCUS_RING_MARGIN)
                .show(ui, |ui| self.show_panel(ui));
        });
        self.scrolling.after_drawing(&shown, Content::Loaded);

        // In the Bridges panel, the owner may just have asked to see one bridge's calls.
        if let Some(bridge) = self.bridges.activity_wanted.take() {
            let topics = TopicFilter { label: bridge.clone(), names: vec![bridge] };
            self.activity.set_filter(Some(topics), String::new());
            self.panel = Panel::Activity;
        }
    }

    fn show_panel(&mut self, ui: &mut Ui) {
        let daemon = &mut self.daemon;
        match self.panel {
            Panel::Activity => self.activity.show(ui, daemon, &mut self.scrolling),
            Panel::Connections => self.connections.show(ui, daemon, &mut self.pairing),
            Panel::Bridges => self.bridges.show(ui, daemon),
            Panel::Permissions => {
                permissions::show(ui, daemon, &mut self.folders, &mut self.sign_ins);
            }
            Panel::Settings => self.settings.show(ui, daemon),
        }
    }
}
