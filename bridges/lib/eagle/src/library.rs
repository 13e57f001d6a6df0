//! Looking things up in the libraries that a board or a schematic embeds.
//!
//! A *package* is a footprint. A *device set* is a kind of part, with a *device* for each of its
//! packages, and each device may come in several *technologies*, such as 74LS and 74HC.

use std::collections::HashMap;

use adom_protocol::{Code, Error, Result};

use crate::xml::Element;

/// The URN in a key that stands for any library of that name.
const ANY_URN: &str = "";

/// The packages of a board's libraries, or the device sets of a schematic's.
pub struct LibraryIndex<'a> {
    /// The attribute by which a part names one of the items.
    attribute: &'static str,
    items: HashMap<Key<'a>, &'a Element>,
}

/// Two libraries may share a name, and then their URNs tell them apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key<'a> {
    library: &'a str,
    urn: &'a str,
    item: &'a str,
}

impl<'a> LibraryIndex<'a> {
    /// Indexes the packages under a `board` element.
    pub fn of_packages(board: &'a Element) -> Self {
        Self::new(board, "packages", "package")
    }

    /// Indexes the device sets under a `schematic` element.
    pub fn of_device_sets(schematic: &'a Element) -> Self {
        Self::new(schematic, "devicesets", "deviceset")
    }

    fn new(body: &'a Element, list_name: &str, attribute: &'static str) -> Self {
        let mut items = HashMap::new();
        for library in body.list("libraries") {
            for item in library.list(list_name) {
                let key = Key {
                    library: library.attr("name"),
                    urn: library.attr("urn"),
                    item: item.attr("name"),
                };
                items.insert(key, item);
                // The fallback for a part whose URN matches no library is the first of that name.
                items.entry(Key { urn: ANY_URN, ..key }).or_insert(item);
            }
        }
        Self { attribute, items }
    }

    /// Returns the item that `part` uses.
    pub fn find(&self, part: &'a Element) -> Result<&'a Element> {
        let key = Key {
            library: part.attr("library"),
            urn: part.attr("library_urn"),
            item: part.attr(self.attribute),
        };
        let found = self
            .items
            .get(&key)
            .or_else(|| self.items.get(&Key { urn: ANY_URN, ..key }));
        if let Some(item) = found {
            return Ok(item);
        }

        let message = format!(
            "{} uses the {} {:?} of {:?}, which the file lacks.",
            part.attr("name"),
            self.attribute,
            key.item,
            key.library
        );
        Err(Error::new(Code::INVALID_FILE, message))
    }
}

/// Returns the attributes that a library gives to one technology of a device, from the most
/// general to the most specific. Of two with the same name, the later applies.
pub fn device_attributes<'a>(
    device_set: &'a Element,
    device: &'a Element,
    technology_name: &str,
) -> impl Iterator<Item = &'a Element> + use<'a> {
    // EAGLE calls the list `technologies`, and Fusion `att_sets`.
    let technology = device
        .find_in_list("technologies", technology_name)
        .or_else(|| device.find_in_list("att_sets", technology_name));
    let of_technology = match technology {
        Some(technology) => technology.children.as_slice(),
        None => &[],
    };

    let of_device_set = device_set.list("att_values");
    let of_device = device.list("att_values");
    of_device_set.iter().chain(of_device).chain(of_technology)
}
