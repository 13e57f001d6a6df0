//! Reading and writing this machine's files on behalf of calls.

mod downloads;
mod history;
pub mod janitor;
mod paths;
mod problems;
mod screenshot_cache;
mod screenshots;
mod sync;
mod undo;
mod uploads;

pub use downloads::save_downloads;
pub use history::PullRecord;
pub use paths::local_path;
pub use problems::add_report_to_reply;
pub use screenshots::Screenshots;
pub use sync::FolderSync;
pub use undo::undo_pull;
pub use uploads::Uploads;
