//! What the owner's keyboard layouts can type.
//!
//! The compositor drops, without a word, any keysym that its active layout lacks, and tells only the
//! focused window which layout that is. So a character counts only if all of them have it.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

use wayland_client::protocol::wl_keyboard;
use wayland_client::protocol::wl_seat::Capability;
use xkeysym::Keysym;

use super::super::client::Client;
use super::super::codes::{UNICODE_KEYSYMS, XKB_OFFSET, character_keysym};
use super::super::events::Event;
use super::super::failed;
use crate::{Error, ErrorKind, Result};

/// Plain, Shift and AltGr: mutter reaches no further.
const REACHABLE_LEVELS: usize = 3;

struct KeySymbols {
    code: Option<u32>,
    /// By layout, then by level.
    symbols: Vec<Vec<Option<Keysym>>>,
}

pub struct Layouts(Vec<KeySymbols>);

impl Layouts {
    pub fn read() -> Result<Self> {
        let unknown =
            || Error::new(ErrorKind::Failed, "the compositor did not give its keyboard layout");
        let mut client = Client::connect()?;
        let (seat, devices) = client.seat()?;
        if !devices.contains(Capability::Keyboard) {
            return Err(unknown());
        }
        seat.get_keyboard(&client.handle(), ());
        let keymap = client.sync()?.into_iter().find_map(|event| match event {
            Event::Keyboard(_, wl_keyboard::Event::Keymap { fd, size, .. }) => {
                Some((File::from(fd), size))
            }
            _ => None,
        });
        let (file, size) = keymap.ok_or_else(unknown)?;
        let mut text = vec![0; size as usize];
        file.read_exact_at(&mut text, 0)
            .map_err(failed("read the keyboard layout"))?;
        Ok(Self::parse(&String::from_utf8_lossy(&text)))
    }

    /// Reads a keymap as libxkbcommon prints it. Whatever is not understood counts as untypeable.
    fn parse(keymap: &str) -> Self {
        let (head, symbols) = keymap.split_once("xkb_symbols").unwrap_or_default();
        let codes: HashMap<&str, u32> = head
            .split(';')
            .filter_map(|statement| {
                let (name, code) = statement.rsplit_once('<')?.1.split_once('>')?;
                Some((
                    name,
                    code.trim()
                        .strip_prefix('=')?
                        .trim()
                        .parse::<u32>()
                        .ok()?
                        .checked_sub(XKB_OFFSET)?,
                ))
            })
            .collect();
        let key = |statement: &str| {
            let (name, body) = statement.split_once("key <")?.1.split_once('>')?;
            // A list follows `{` or `symbols[layout]=`. Other brackets hold indices or actions.
            let pieces: Vec<_> = body.split('[').collect();
            let is_list = |index: usize| {
                let before = pieces[index - 1].trim_end();
                before.ends_with('{')
                    || (before.ends_with('=')
                        && index > 1
                        && pieces[index - 2].ends_with("symbols"))
            };
            let levels = |index: usize| {
                pieces[index]
                    .split(']')
                    .take(1)
                    .flat_map(|list| list.split(','))
                    .map(keysym_named)
                    .collect()
            };
            let symbols = (1..pieces.len())
                .filter(|&index| is_list(index))
                .map(levels)
                .collect();
            Some(KeySymbols { code: codes.get(name).copied(), symbols })
        };
        Self(symbols.split(';').filter_map(key).collect())
    }

    /// The keysym that gives this character whichever layout is active.
    pub fn keysym(&self, character: char) -> Result<Keysym> {
        let count = self.0.iter().map(|key| key.symbols.len()).max().unwrap_or(0).max(1);
        let is_everywhere = |&keysym: &Keysym| {
            (0..count).all(|layout| {
                self.level_of(keysym, layout)
                    .is_some_and(|level| level < REACHABLE_LEVELS)
            })
        };
        spellings(character).into_iter().find(is_everywhere).ok_or_else(|| {
            let message = format!(
                "this desktop types only what all of its keyboard layouts have, and not {character:?}"
            );
            Error::new(ErrorKind::Untypeable, message)
                .with_remedy("Set the text with `desktop_ui_set` instead.")
        })
    }

    /// The key that bears this character on some layout, which is how applications match a shortcut.
    pub fn code(&self, character: char) -> Option<u32> {
        let spellings = spellings(character).map(Some);
        let bears = |levels: &Vec<_>| levels.first().is_some_and(|plain| spellings.contains(plain));
        self.0.iter().find(|key| key.symbols.iter().any(bears))?.code
    }

    /// On the first key that has it, which is the one that the compositor takes.
    fn level_of(&self, keysym: Keysym, layout: usize) -> Option<usize> {
        self.0.iter().find_map(|key| {
            let levels = key.symbols.get(layout.checked_rem(key.symbols.len())?)?;
            levels.iter().position(|&symbol| symbol == Some(keysym))
        })
    }
}

fn spellings(character: char) -> [Keysym; 2] {
    [Keysym::from_char(character), character_keysym(character)].map(|keysym| {
        if keysym == Keysym::NoSymbol {
            character_keysym(character)
        } else {
            keysym
        }
    })
}

fn keysym_named(name: &str) -> Option<Keysym> {
    static BY_NAME: LazyLock<HashMap<&str, Keysym>> = LazyLock::new(|| {
        let named = |keysym: Keysym| Some((keysym.name()?.strip_prefix("XK_")?, keysym));
        (0..0x1_0000)
            .chain(UNICODE_KEYSYMS..UNICODE_KEYSYMS + 0x3000)
            .map(Keysym::new)
            .filter_map(named)
            .collect()
    });
    let name = name.trim();
    let number = |prefix| u32::from_str_radix(name.strip_prefix(prefix)?, 16).ok();
    let numbered = || {
        number("0x")
            .or_else(|| Some(UNICODE_KEYSYMS | number("U")?))
            .map(Keysym::new)
    };
    BY_NAME.get(name).copied().or_else(numbered)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWO_LAYOUTS: &str = r#"xkb_keycodes "x" { minimum = 8; <AE01> = 10; <AB03> = 54; <AB04> = 55; };
        xkb_symbols "x" {
            name[Group1]="English"; name[Group2]="Russian";
            key <AE01> { [ 1, 0x21, U2116, onehalf ] };
            key <AB03> {
                type[Group1]= "ALPHABETIC",
                symbols[Group1]= [ c, C, Cyrillic_ZHE ],
                actions[Group1]= [ NoAction() ],
                symbols[Group2]= [ Cyrillic_es, Cyrillic_ZHE ]
            };
        };"#;

    #[test]
    fn only_what_every_layout_reaches_is_typed() {
        let layouts = Layouts::parse(TWO_LAYOUTS);
        let typed: String = "1!№½cсЖ中"
            .chars()
            .filter(|&character| layouts.keysym(character).is_ok())
            .collect();
        assert_eq!(typed, "1!№Ж");
    }

    #[test]
    fn a_shortcut_finds_its_key_on_any_layout() {
        let layouts = Layouts::parse(TWO_LAYOUTS);
        assert_eq!(
            ['c', 'с', 'v'].map(|character| layouts.code(character)),
            [Some(46), Some(46), None]
        );
    }
}
