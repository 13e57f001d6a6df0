//! Fuzz targets for the project's own parsers. This crate runs only on a developer's machine.
//!
//! Each target parses arbitrary bytes, and then does with the result what the product would do
//! next. A parser may reject its input, but it must not panic, hang or use memory without bound.
//!
//! - `wire` covers what arrives over the link: frames and file streams.
//! - `arguments` covers what an agent or a bridge writes: selectors, chords and manifests.
//! - `designs` covers the files of KiCad and EAGLE.
//!
//! The folder `inputs/NAME` holds the seeds of the target `NAME`, and every input that has made it
//! fail. `cargo test` replays those, and `cargo xtask fuzz` searches for more.

mod arguments;
mod designs;
mod outcome;
mod wire;

/// Returns the fuzz target for the parser called `name`, whose inputs are in `inputs/{name}`.
///
/// # Panics
///
/// Panics if there is no such target.
pub fn parser(name: &str) -> fn(&[u8]) {
    match name {
        "frames" => wire::frames,
        "file-stream" => wire::file_stream,
        "selectors" => arguments::selectors,
        "chords" => arguments::chords,
        "manifests" => arguments::manifests,
        "kicad" => designs::kicad,
        "eagle" => designs::eagle,
        _ => panic!("there is no parser called {name}"),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    #[test]
    fn the_seeds_and_all_that_has_been_found_pass() {
        let inputs = Path::new(env!("CARGO_MANIFEST_DIR")).join("inputs");
        for folder in fs::read_dir(inputs).unwrap() {
            let folder = folder.unwrap();
            let target = parser(folder.file_name().to_str().unwrap());

            for file in fs::read_dir(folder.path()).unwrap() {
                let path = file.unwrap().path();
                // If the target panics, the last line printed names the input.
                println!("{}", path.display());
                target(&fs::read(path).unwrap());
            }
        }
    }
}
