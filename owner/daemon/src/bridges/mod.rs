//! The bridge host. A bridge is a program that adds verbs, usually for one application.
//!
//! A bridge's verb is planned and gated like any other, and is then posted to the bridge's process
//! over HTTP. While it serves that call, the bridge may call the daemon back.
//!
//! | Job | Modules |
//! |---|---|
//! | knowing the bridges | `host`, `table`, `bridge`, `bundled`, `names`, `records`, `layout` |
//! | running its process | `supervisor`, `launcher`, `process`, `health`, `log`, [`runtimes`] |
//! | sending it a call | `forward`, `exchange`, `envelope`, `artifacts`, `http` |
//! | taking its callbacks | `served`, `callback` |
//! | installing and updating | `installer`, `package`, `updates` |
//! | describing them | `view`, `apps` |

mod apps;
mod artifacts;
mod bridge;
mod bundled;
mod callback;
mod envelope;
mod exchange;
mod feasibility;
mod forward;
mod health;
mod host;
mod http;
mod installer;
mod launcher;
mod layout;
mod log;
mod names;
mod package;
mod process;
mod records;
pub mod runtimes;
mod served;
mod supervisor;
mod table;
mod updates;
mod view;

pub use apps::{AppStatus, app_statuses};
pub use bridge::Bridge;
pub use bundled::Bundled;
pub use callback::answer_callback;
pub use host::{BridgeHost, BridgeSetup};
pub use installer::{BridgeInstaller, InstallMode};
pub use package::{Package, SourceFolder};
pub use records::{PausedBy, Records};
pub use updates::{UpdateReport, UpdateStep, keep_bridges_current, update_bridge};
