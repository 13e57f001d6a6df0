//! The entry point that leaves the main thread free for macOS.

/// Runs a program's work, and returns its result. Call it from `main`.
///
/// macOS keeps the main thread for itself, so `work` runs on another one beside it.
pub fn beside_main_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match adom_macos::main_thread::serve_during(work) {
        Ok(value) => value,
        Err(error) => {
            eprintln!("cannot start a thread: {error}");
            std::process::exit(1);
        }
    }
}
