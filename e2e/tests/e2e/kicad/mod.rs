//! The KiCad bridge, on real KiCad 9 and 10 and their demo projects.

/// Makes two tests, `kicad_9` and `kicad_10`, from each function that takes a `Version`.
macro_rules! on_both_kicads {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use crate::kicad::support::Version;

            #[test]
            fn kicad_9() {
                super::$test(Version::Nine);
            }

            #[test]
            fn kicad_10() {
                super::$test(Version::Ten);
            }
        }
    )*};
}

mod checks;
mod editing;
mod exports;
mod fabrication;
mod installation;
mod libraries;
mod opening;
mod parts_lists;
mod reading;
mod saving;
mod support;
mod workflow;
mod zones;
