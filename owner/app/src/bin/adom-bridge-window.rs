//! The windows have an executable of their own, so that the daemon loads no graphics.
#![windows_subsystem = "windows"]

fn main() -> anyhow::Result<()> {
    adom_ui::run()
}
