//! The main window: a sidebar, and one panel at a time.

mod activity;
mod bridges;
mod connections;
mod feed;
mod permissions;
mod scrolling;
mod settings;
mod sidebar;
mod welcome;

use adom_owner_api::Request;
use adom_owner_api::window::{FromWindow, Panel, ToWindow, TopicFilter};
use eframe::egui::{self, Frame, Margin, Ui};

use self::activity::Activity;
use self::bridges::Bridges;
use self::connections::Connections;
use self::permissions::Folders;
use self::scrolling::Scrolling;
use self::settings::Settings;
use self::welcome::Step;
use crate::link::{self, Link};
use crate::theme::{self, icon};
use crate::widgets;

struct MainWindow {
    link: Link,
    panel: Panel,
    welcome: Option<Step>,
    activity: Activity,
    connections: Connections,
    bridges: Bridges,
    folders: Folders,
    settings: Settings,
    /// Why the last thing that the owner asked for was not done.
    failure: Option<String>,
    scrolling: Scrolling,
}

pub fn run() -> anyhow::Result<()> {
    let viewport = egui::ViewportBuilder::default()
        .with_title("Adom Bridge")
        .with_inner_size([980.0, 660.0])
        .with_min_inner_size([820.0, 520.0]);
    link::show(viewport, |link: Link| MainWindow {
        welcome: (link.state.overview.servers.is_empty()
            && link.state.overview.managed_by.is_none())
        .then_some(Step::Pair),
        link,
        panel: Panel::Activity,
        activity: Activity::default(),
        connections: Connections::default(),
        bridges: Bridges::default(),
        folders: Folders::default(),
        settings: Settings::default(),
        failure: None,
        scrolling: Scrolling::default(),
    })
}

impl eframe::App for MainWindow {
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        let (messages, is_new) = self.link.poll(context);
        self.activity.feed.note_change(is_new);
        for message in messages {
            match message {
                ToWindow::Reply { serial, reply } => {
                    if let Some(reply) = self
                        .activity
                        .feed
                        .take(serial, reply)
                        .and_then(|reply| self.connections.take(serial, reply))
                        .and_then(|reply| self.bridges.take(serial, reply))
                    {
                        self.failure = reply.error;
                    }
                }
                ToWindow::Filter { topics, text } => {
                    self.activity.narrow(topics, text);
                    (self.panel, self.welcome) = (Panel::Activity, None);
                }
                ToWindow::Scroll { panel, by } => {
                    self.panel = panel;
                    self.welcome = None;
                    self.scrolling.request(by);
                }
                ToWindow::State(_) | ToWindow::Raise => {}
            }
        }
        self.scrolling.keep_drawing(context);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let page = Frame::new().fill(theme::of(ui).page).inner_margin(Margin {
            left: 28,
            right: 28,
            top: 24,
            bottom: 16,
        });
        if self.welcome.is_some() {
            egui::CentralPanel::default()
                .frame(page)
                .show(ui, |ui| self.welcome(ui));
            return;
        }
        sidebar::show(ui, &mut self.link, &mut self.panel);
        egui::CentralPanel::default().frame(page).show(ui, |ui| {
            ui.heading(format!("{:?}", self.panel));
            ui.add_space(8.0);
            self.banners(ui);
            if self.panel == Panel::Activity {
                return self.activity.show(ui, &mut self.link, &mut self.scrolling);
            }
            let shown = self.scrolling.area(self.panel, 0.0).show(ui, |ui| {
                Frame::new()
                    .inner_margin(Margin { right: 4, left: 3, bottom: 3, top: 0 })
                    .show(ui, |ui| match self.panel {
                        Panel::Connections => self.connections.show(ui, &mut self.link),
                        Panel::Bridges => self.bridges.show(ui, &mut self.link),
                        Panel::Permissions => {
                            permissions::show(ui, &mut self.link, &mut self.folders)
                        }
                        _ => self.settings.show(ui, &mut self.link),
                    })
            });
            self.scrolling.note(&shown, true);
            if let Some(name) = self.bridges.activity_wanted.take() {
                self.activity.narrow(
                    Some(TopicFilter { label: name.clone(), names: vec![name] }),
                    String::new(),
                );
                self.panel = Panel::Activity;
            }
        });
    }
}

impl MainWindow {
    fn banners(&mut self, ui: &mut Ui) {
        let (palette, state) = (theme::of(ui), &self.link.state);
        let waiting = match state.overview.pending {
            0 => None,
            1 => Some("An agent is waiting for your answer.".to_owned()),
            count => Some(format!("{count} requests are waiting for your answer.")),
        };
        if waiting.is_some_and(|words| {
            widgets::banner(ui, palette.warn, icon::HAND, &words, |ui| {
                widgets::button(ui, "Review").clicked()
            })
        }) {
            link::say(&FromWindow::Review);
        }
        if let Some(trouble) = &state.config_error {
            widgets::banner(
                ui,
                palette.bad,
                icon::WARNING,
                &format!("Agents are refused until this is mended. {trouble}"),
                |_| (),
            );
        }
        self.failure.take_if(|failure| {
            widgets::banner(ui, palette.bad, icon::WARNING, failure, |ui| {
                widgets::button(ui, "Dismiss").clicked()
            })
        });
        if let Some(version) = &state.update {
            let words = format!("Version {version} is ready. Installing it restarts Adom Bridge.");
            let [now, later] = widgets::banner(ui, palette.accent, icon::CHECK, &words, |ui| {
                [
                    widgets::primary(ui, "Install now").clicked(),
                    widgets::button(ui, "Later").clicked(),
                ]
            });
            if now || later {
                self.link.ask(Request::Update { now });
            }
        }
    }
}
