//! Confinement on macOS, by Seatbelt. All of it is compiled and tested on Linux too.
//!
//! The kernel enforces a *profile*, which is fixed before the command starts. Nothing watches the
//! command's writes, so its changes are found afterwards, by a [`Snapshot`].
//!
//! | Module | Job |
//! |---|---|
//! | `policy`, `patterns` | which files the command may read and write |
//! | `profile`, `base.sb` | the profile's text, and its rules about all but files |
//! | `home` | the folder that the command takes for the home folder |
//! | `launch` | the command line |
//! | `supervisor` | the proxy, and what is done once the command has ended |
//! | `refusals` | which rule a complaint is about |

mod home;
mod launch;
mod patterns;
mod policy;
mod profile;
mod refusals;
mod supervisor;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use adom_changes::paths::resolve;
use adom_os::processes::JOB_VARIABLE;
use adom_protocol::Result;
#[cfg_attr(not(target_os = "macos"), allow(unused_imports))]
pub use launch::run_if_init;
pub use supervisor::Supervisor;

use self::launch::Launch;
use self::policy::Policy;
use self::refusals::Refusals;
use crate::diagnosis::Diagnosis;
use crate::environment::{self, OwnPlaces};
use crate::folder::{OwnersSetup, Secrets, Snapshot};
use crate::orders::Orders;
use crate::own_folders::{OwnFolders, copies_folder};
use crate::prepared::{Prepared, Stop};
use crate::request::{Host, Request};
use crate::view::View;

/// What has been found out about one command's surroundings.
struct Survey<'a> {
    request: &'a Request,
    view: &'a View,
    setup: OwnersSetup,
    /// The folder that holds the command's temp folder, caches and home, with its links resolved.
    own: PathBuf,
    /// The folder of files that serve this one command, with its links resolved.
    running: PathBuf,
}

/// Works out a command's profile, and notes how its folder is. It blocks, and starts nothing.
pub fn prepare(request: Request, host: &dyn Host) -> Result<Prepared<Supervisor<'_>>> {
    let mut view = View::of(&request, host)?;
    let secrets = Secrets::find(&view.folder, host)?;
    let hidden = secrets.paths();
    let copies = copies_folder(&request.state_folder)?;
    let snapshot = Snapshot::take(&view.folder, hidden.clone(), &copies)?;
    let own = OwnFolders::open(&request)?;
    let survey = Survey {
        request: &request,
        view: &view,
        setup: OwnersSetup::find(&view.folder, &secrets.repositories, &view.user_home, host),
        own: resolve(own.temp.parent().unwrap_or(&own.temp))?,
        running: resolve(own.running.path())?,
    };

    let mut policy = survey.policy(&own, hidden.clone(), host)?;
    policy.read_only.extend(snapshot.frozen.keys().cloned());
    policy.shared_objects.extend(snapshot.shared_objects.iter().cloned());
    let profile = policy.profile();
    let any_free_port = 0;
    let proxy = TcpListener::bind((Ipv4Addr::LOCALHOST, any_free_port))?;
    let proxy_port = proxy.local_addr()?.port();

    let variables = survey.furnish(&policy, proxy_port)?;
    let mark = variables.get(&OsString::from(JOB_VARIABLE)).cloned();
    let launch = Launch {
        source: &profile.source(proxy_port),
        orders: &Orders::new(&request.command, variables),
        mark: mark.as_deref(),
        running: &survey.running,
    };
    let command = launch.command()?;

    // What a command misses in a place of its own was not hidden from it.
    view.readable.extend([policy.temp, policy.caches]);
    let working_folder = request.command.get_current_dir().unwrap_or(&view.folder).to_owned();
    let Request { folder, obstacles, .. } = request;
    let frozen = snapshot.frozen.clone();
    let refusals = Refusals { profile, folder, working_folder, hidden: hidden.clone(), frozen };
    let explainer = Some(Arc::new(refusals) as _);
    let diagnosis = Diagnosis { view, hidden, obstacles: obstacles.clone(), explainer };

    let (stop, stop_writer) = std::io::pipe()?;
    let mark = mark.and_then(|mark| mark.into_string().ok());
    let running = own.running;
    let supervisor = Supervisor { host, snapshot, proxy, mark, running, obstacles, stop };
    Ok(Prepared { command, supervisor, stop: Stop { _pipe: stop_writer }, diagnosis })
}

impl Survey<'_> {
    fn home(&self) -> PathBuf {
        self.own.join("home")
    }

    fn policy(&self, own: &OwnFolders, hidden: Vec<PathBuf>, host: &dyn Host) -> Result<Policy> {
        let View { folder, user_home, .. } = self.view;
        let is_inside = |place: &PathBuf| place.starts_with(folder) && place != folder;

        let mut readable: Vec<_> = self.view.readable.iter().flat_map(|it| resolve(it)).collect();
        // A link on the way to a toolchain has to be readable too.
        readable.extend(self.view.readable.iter().cloned());
        readable.retain(|place| !user_home.starts_with(place));
        readable.extend([
            self.home(),
            self.running.clone(),
            resolve(adom_os::current_executable()?)?,
        ]);

        let mut granted = host.granted_protected_places();
        granted.retain(is_inside);
        let mut read_only = self.setup.obeyed_places.clone();
        read_only.retain(|place| !host.is_granted_by_name(place));
        // A store of secrets that is not there yet must not be made either.
        let mut stores = host.secret_places();
        stores.retain(|place| is_inside(place) && host.refuses_write(place).is_some());
        read_only.extend(stores);

        Ok(Policy {
            folder: folder.clone(),
            own: self.own.clone(),
            temp: resolve(&own.temp)?,
            caches: resolve(&own.caches)?,
            private: vec![user_home.clone(), resolve(self.request.state_folder.root())?],
            readable,
            names: host.protected_names(),
            hidden,
            read_only,
            fixed: host.places_closed_to_links(folder),
            shared_objects: Vec::new(),
            granted,
        })
    }

    /// Makes the command's home and its git config, and returns its whole environment.
    fn furnish(&self, policy: &Policy, proxy_port: u16) -> Result<BTreeMap<OsString, OsString>> {
        let View { folder, user_home, readable } = self.view;
        let Policy { temp, caches, .. } = policy;
        let home = self.home();
        let mut shown: Vec<&Path> = readable.iter().chain([folder]).map(AsRef::as_ref).collect();
        shown.retain(|place| !place.starts_with(self.request.state_folder.root()));
        home::furnish(&home, user_home, &shown, caches)?;
        let git_config = self.running.join("gitconfig");
        std::fs::write(&git_config, &self.setup.git_config)?;

        let own_places = OwnPlaces { user_home: &home, temp, caches, proxy_port };
        let mut variables = environment::of(&self.request.command, &own_places);
        let additions = [
            ("GIT_CONFIG_GLOBAL", git_config),
            // These three tools would otherwise use the owner's temp folder, whatever TMPDIR says.
            ("xcrun_db", temp.join("xcrun_db")),
            ("CLANG_MODULE_CACHE_PATH", caches.join("clang")),
            ("TMPPREFIX", temp.join("zsh")),
            // No folder can be made in `.git/logs`, so git must add only to the logs that it has.
            ("GIT_CONFIG_COUNT", "1".into()),
            ("GIT_CONFIG_KEY_0", "core.logAllRefUpdates".into()),
            ("GIT_CONFIG_VALUE_0", "false".into()),
        ];
        for (name, value) in additions {
            variables.entry(name.into()).or_insert(value.into());
        }
        Ok(variables)
    }
}
