//! The Windows build, under Wine.

mod windows_build;
