//! KiCad's windows.
//!
//! KiCad's API covers only the PCB editor, so most of this works from window titles, lock files
//! and key presses:
//!
//! - `titles` and `window` tell which editor a window is, and `open_files` which file it holds.
//! - `unsaved` tells whether an editor holds changes that are not on the disk.
//! - `loaded_files` and `load_records` keep an editor from overwriting newer files.
//! - `navigator`, `opening` and `library_editor` open windows.
//! - `saving` and `closing` save and close them.

mod closing;
mod library_editor;
mod load_records;
mod loaded_files;
mod navigator;
mod open_files;
mod opening;
mod saving;
mod titles;
mod unsaved;
mod window;

pub use closing::close_windows;
pub use loaded_files::LoadedFiles;
pub use navigator::{Navigator, OpenResult};
pub use open_files::{DesignArg, design_if_open};
pub use saving::{save_windows, wait_until_saved};
pub use titles::Editor;
pub use unsaved::{TitleMark, design_has_unsaved_changes, has_unsaved_changes, wait_for_title};
pub use window::{EditorWindow, WindowFilter, list_windows, read_dialogs};
