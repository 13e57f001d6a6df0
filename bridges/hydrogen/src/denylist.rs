//! The endpoints that destroy the owner's workspace, under any spelling that a server might take for them.

use percent_encoding::percent_decode_str;

const DENIED: [&str; 6] = [
    "/wsl/unregister",
    "/setup/virgin-reset",
    "/container/destroy",
    "/container/reset",
    "/workspace/reset",
    "/workspace/destroy",
];

fn fully_decoded(path: &str) -> String {
    let decoded = percent_decode_str(path).decode_utf8_lossy();
    if decoded == path {
        path.to_owned()
    } else {
        fully_decoded(&decoded)
    }
}

/// The entry that `target` would reach, or lie under.
pub fn matching(target: &str) -> Option<&'static str> {
    let path = fully_decoded(target.split(['?', '#']).next()?).to_lowercase();
    let mut reached = Vec::new();
    // Each step is judged, since servers differ on whether `..` takes it back.
    path.split(['/', '\\']).find_map(|segment| {
        match segment.split([';', '?', '#', '\0']).next()?.trim() {
            "" | "." => {}
            ".." => drop(reached.pop()),
            name => reached.push(name),
        }
        let [parent, name] = reached.last_chunk()?;
        DENIED
            .into_iter()
            .find(|denied| *denied == format!("/{parent}/{name}"))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn neighbours_and_queries_pass() {
        for path in
            ["/workspace/health", "/workspace/resets", "/health?from=/workspace/reset", "/", "/%"]
        {
            assert_eq!(matching(path), None, "{path}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_spelling_passes(
            denied in prop::sample::select(&DENIED[..]),
            slash in prop::sample::select(&["/", "//", "/./", "/x/../", "\\", "%2F", ";a=b/"][..]),
            disguises in prop::collection::vec(0..4, 20),
            ending in prop::sample::select(&["", "/", "?a=/b", "#x", "%20", "/now", "/.."][..]),
        ) {
            let spell = |(letter, disguise): (char, i32)| match disguise {
                _ if letter == '/' => slash.to_owned(),
                0 => letter.to_uppercase().to_string(),
                1 => format!("%{:02x}", letter as u8),
                2 => format!("%25{:02X}", letter as u8),
                _ => letter.to_string(),
            };
            let path: String = denied.chars().zip(disguises).map(spell).collect();
            prop_assert_eq!(matching(&(path + ending)), Some(denied));
        }
    }
}
