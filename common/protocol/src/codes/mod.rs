//! The catalog of error codes, each with its meaning and its remedy.
//!
//! To add a code, add an entry to the file of its topic and run `cargo xtask generate`, which
//! rewrites `docs/errors.md`.

mod code;
mod entry;

pub use code::{Code, Status};
pub use entry::{Entry, Section};

/// Declares one section of the catalog. Each entry becomes a constant of [`Code`], and its doc
/// comment is the code's meaning.
macro_rules! error_codes {
    (
        title: $title:literal;
        $(
            $(#[doc = $meaning:literal])+
            $constant:ident = $name:literal, remedy: $remedy:literal;
        )+
    ) => {
        impl super::Code {
            $(
                $(#[doc = $meaning])+
                pub const $constant: Self = Self::new($name);
            )+
        }

        pub const SECTION: super::Section = super::Section {
            title: $title,
            entries: &[$(
                super::Entry {
                    name: $name,
                    meaning: concat!($($meaning),+).trim_ascii(),
                    remedy: $remedy,
                },
            )+],
        };
    };
}

mod bridges;
mod browser;
mod calls;
mod daemon;
mod desktop;
mod files;
mod fusion;
mod hydrogen;
mod kicad;
mod permissions;
mod programs;

/// Every error code that Adom Bridge gives, by topic.
pub const CATALOG: &[Section] = &[
    calls::SECTION,
    permissions::SECTION,
    daemon::SECTION,
    files::SECTION,
    programs::SECTION,
    desktop::SECTION,
    bridges::SECTION,
    browser::SECTION,
    kicad::SECTION,
    fusion::SECTION,
    hydrogen::SECTION,
];

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_code_is_listed_once_with_a_meaning_and_a_remedy() {
        let mut names = HashSet::new();
        for entry in CATALOG.iter().flat_map(|section| section.entries) {
            let is_new = names.insert(entry.name);
            assert!(is_new, "{} is listed twice", entry.name);
            assert!(entry.meaning.ends_with('.'), "{}", entry.name);
            assert!(entry.remedy.ends_with('.'), "{}", entry.name);
        }
    }
}
