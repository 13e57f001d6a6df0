//! Confinement on Linux, which has three layers.
//!
//! 1. **bubblewrap** gives the command its own mounts, processes and network. It sees the system
//!    and the toolchains, read-only, and its folder. Its network has only a loopback.
//! 2. **Landlock** lets it write in its own temp folder and caches, and *not even in its folder*.
//! 3. **seccomp** hands each of its writes to the *supervisor*, a thread of the daemon. The
//!    supervisor judges a change to the folder, keeps what it displaces, and then makes it for the
//!    command. Mounts alone could not do that, since they cannot forbid a name that does not exist
//!    yet.
//!
//! A command gains nothing by misleading the supervisor. Whatever path the supervisor judges is the
//! path that it acts on, following no link. And a call that it leaves to the kernel meets Landlock.
//!
//! | Module | Job |
//! |---|---|
//! | `bubblewrap` | the command line that builds the sandbox |
//! | `init`, `filter` | the first program inside it, which adds the other two layers |
//! | `handover` | the messages between `init` and the supervisor |
//! | `supervisor` | the loop that answers system calls |
//! | `syscall`, `caller` | what a system call asks for, and where its paths lead |
//! | `file_calls`, `disk` | the answers to calls about files, and the changes themselves |
//! | `drafts` | the files that steer git, while a command writes them |
//! | `connections` | the answers to `connect` |

mod bubblewrap;
mod caller;
mod connections;
mod disk;
mod drafts;
mod file_calls;
mod filter;
mod handover;
mod init;
mod supervisor;
mod syscall;

use adom_protocol::Result;
pub use init::run_if_init;
pub use supervisor::Supervisor;

use self::bubblewrap::Layout;
use self::file_calls::FileCalls;
use self::handover::{Orders, PROXY_PORT};
use crate::diagnosis::Diagnosis;
use crate::environment::{self, OwnPlaces};
use crate::folder::{OwnersSetup, Rules, Secrets};
use crate::own_folders::OwnFolders;
use crate::prepared::{Prepared, Stop};
use crate::request::{Host, Request};
use crate::view::View;

/// Works out a command's sandbox. It blocks on the disk, and starts nothing.
pub fn prepare(request: Request, host: &dyn Host) -> Result<Prepared<Supervisor<'_>>> {
    let mut view = View::of(&request, host)?;
    let secrets = Secrets::find(&view.folder, host)?;
    let setup = OwnersSetup::find(&view.folder, &secrets.repositories, &view.user_home, host);
    let own = OwnFolders::open(&request)?;

    let layout = Layout { request: &request, view: &view, secrets: &secrets, own: &own };
    let command = layout.command(&setup.git_config)?;
    let own_places = OwnPlaces {
        user_home: &view.user_home,
        temp: layout.temp_inside(),
        caches: bubblewrap::caches_inside(),
        proxy_port: PROXY_PORT,
    };
    let orders = Orders::new(&request.command, environment::of(&request.command, &own_places));
    let own_mounts = layout.own_mounts();
    let own_paths = layout.own_paths();
    // What a command misses in a place of its own was not hidden from it.
    view.readable.extend(own_paths.iter().cloned());

    let Request { folder, obstacles, .. } = request;
    let hidden = secrets.paths();
    let diagnosis = Diagnosis {
        view: view.clone(),
        hidden: secrets.closed,
        obstacles: obstacles.clone(),
        explainer: None,
    };
    let rules = Rules { folder, hidden, obeyed_places: setup.obeyed_places, host };
    let files = FileCalls::new(rules, view, own_paths, obstacles.clone());

    let (stop_reader, stop_writer) = std::io::pipe()?;
    let supervisor = Supervisor::new(supervisor::Parts {
        orders,
        files,
        own,
        own_mounts,
        obstacles,
        stop: stop_reader,
    })?;
    Ok(Prepared { command, supervisor, stop: Stop { _pipe: stop_writer }, diagnosis })
}
