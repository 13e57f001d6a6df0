//! Checking the macOS and Windows code from Linux.

use anyhow::Result;

use crate::process::{run, write_script};
use crate::setup::rust::{CrossToolchain, LINTED_TARGETS, WINE_TARGET};
use crate::workspace::target_folder;

/// This stands in for the C compiler of macOS. Clippy links nothing, so each C file of a dependency
/// can be compiled as if it were empty, which needs no SDK. The script finds the output file after
/// `-o`, and compiles `/dev/null` into it. A call without `-o` goes to clang as it is.
const EMPTY_CC: &str = r#"for word; do
    [ "$last" = -o ] && exec clang --target=arm64-apple-macos11 -c -x c /dev/null -o "$word"
    last=$word
done
exec clang "$@""#;

/// Runs clippy for macOS and for Windows, with warnings denied.
pub fn lint() -> Result<()> {
    let toolchain = CrossToolchain::installed()?;
    let empty_cc = target_folder().join("empty-cc");
    write_script(&empty_cc, EMPTY_CC)?;

    for target in LINTED_TARGETS {
        let mut clippy = toolchain.cargo()?;
        clippy.args(["clippy", "--workspace", "--all-targets", "--keep-going", "--locked"]);
        clippy.args(["--target", target, "--", "-D", "warnings"]);
        // Dependencies' build scripts compile C for the target, with the tools that these variables
        // name.
        clippy.env("CC_aarch64_apple_darwin", &empty_cc);
        clippy.env("AR_x86_64_pc_windows_msvc", "llvm-lib");
        clippy.env("CC_x86_64_pc_windows_msvc", "x86_64-w64-mingw32-gcc");
        clippy.env("CFLAGS_x86_64_pc_windows_msvc", "-O0");
        run(&mut clippy)?;
    }
    Ok(())
}

/// Builds the Windows executables that the tests run under Wine.
pub fn build_for_wine() -> Result<()> {
    let toolchain = CrossToolchain::installed()?;
    let mut build = toolchain.cargo()?;
    build.args(["build", "--locked", "--profile", "wine", "--target", WINE_TARGET]);
    build.args(["--package", "adom-bridge", "--package", "adom-desktop"]);
    if toolchain == CrossToolchain::Conda {
        // conda-forge has no standard library for this target, so it is built from source.
        build.arg("-Zbuild-std").env("RUSTC_BOOTSTRAP", "1");
    }
    run(&mut build)
}
