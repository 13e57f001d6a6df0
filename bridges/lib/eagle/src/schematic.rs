//! A schematic's parts, as one assembly variant has them, and its nets.

use std::collections::BTreeMap;

use adom_protocol::{Code, Error, Result};

use crate::board::Shelf;
use crate::parts::Component;
use crate::{Element, Kind, Source};

const MAX_PARTS: usize = 200_000;
const MAX_MODULE_DEPTH: usize = 20;

pub struct Schematic<'a> {
    pub body: &'a Element,
    devicesets: Shelf<'a>,
}

/// One use of a module, or the top of the schematic.
#[derive(Clone, Default)]
struct Within<'a> {
    prefix: String,
    /// Added to each part's number, in place of a prefix.
    offset: u64,
    variant: &'a str,
    depth: usize,
}

/// The names of the assembly variants, and the one that is chosen.
pub fn variants(body: &Element) -> (Vec<&str>, Option<&str>) {
    let all = body.list("variantdefs");
    let current = all.iter().find(|variant| variant.word("current") == "yes");
    (
        all.iter().map(|variant| variant.word("name")).collect(),
        current.map(|variant| variant.word("name")),
    )
}

/// As the design spells it. The empty name is the default build.
pub fn variant_named<'a>(body: &'a Element, given: &str) -> Result<&'a str> {
    let (all, _) = variants(body);
    let found = all
        .iter()
        .find(|name| **name == given)
        .or_else(|| all.iter().find(|name| name.to_lowercase() == given.to_lowercase()));
    found.copied().or(given.is_empty().then_some("")).ok_or_else(|| {
        Error::new(Code::NOT_FOUND, format!("The design has no variant {given:?}."))
            .with("variants", all)
    })
}

fn named<'a>(list: &'a [Element], name: &str) -> Option<&'a Element> {
    list.iter().find(|item| item.word("name") == name)
}

/// What a library says of one device. Fusion keeps it in `att_sets`, and EAGLE in `technologies`.
pub fn library_attributes<'a>(
    set: &'a Element,
    device: &'a Element,
    technology: &str,
) -> impl Iterator<Item = &'a Element> + use<'a> {
    let own = ["technologies", "att_sets"]
        .into_iter()
        .find_map(|list| named(device.list(list), technology));
    set.list("att_values")
        .iter()
        .chain(device.list("att_values"))
        .chain(own.into_iter().flat_map(|own| &own.children))
}

impl<'a> Schematic<'a> {
    pub fn of(source: &'a Source) -> Result<Self> {
        source.require(Kind::Schematic)?;
        Ok(Self {
            body: source.body(),
            devicesets: Shelf::new(source.body(), "devicesets"),
        })
    }

    /// Every part, with or without a package. With no variant given, the chosen one.
    pub fn components(&self, variant: Option<&str>) -> Result<Vec<Component>> {
        let variant = variant.map_or(Ok(variants(self.body).1.unwrap_or_default()), |given| {
            variant_named(self.body, given)
        })?;
        let mut all = Vec::new();
        self.gather(self.body, &Within { variant, ..Within::default() }, &mut all, &mut 0)?;
        all.sort_by(|a, b| adom_assembly::by_name(&a.name, &b.name));
        Ok(all)
    }

    fn gather(
        &self,
        owner: &'a Element,
        within: &Within<'a>,
        all: &mut Vec<Component>,
        uses: &mut usize,
    ) -> Result<()> {
        *uses += 1;
        if within.depth > MAX_MODULE_DEPTH || all.len().max(*uses) > MAX_PARTS {
            return Err(Error::new(
                Code::TOO_LARGE,
                format!(
                    "The schematic has more than {MAX_PARTS} parts, or a module that holds itself."
                ),
            ));
        }
        for part in owner.list("parts") {
            all.push(self.component(part, within)?);
        }
        for used in owner
            .list("sheets")
            .iter()
            .flat_map(|sheet| sheet.list("moduleinsts"))
        {
            let Some(module) = named(self.body.list("modules"), used.word("module")) else {
                continue;
            };
            let offset = if within.depth == 0 {
                used.number("offset") as u64
            } else {
                0
            };
            let prefix = if offset > 0 {
                String::new()
            } else {
                format!("{}{}:", within.prefix, used.word("name"))
            };
            self.gather(
                module,
                &Within {
                    prefix,
                    offset,
                    variant: used.word("modulevariant"),
                    depth: within.depth + 1,
                },
                all,
                uses,
            )?;
        }
        Ok(())
    }

    fn component(&self, part: &'a Element, within: &Within) -> Result<Component> {
        let set = self.devicesets.find(part, "deviceset")?;
        let device = named(set.list("devices"), part.word("device")).unwrap_or(set.get("device"));
        let varied = part
            .each("variant")
            .find(|variant| !within.variant.is_empty() && variant.word("name") == within.variant);
        let chosen = |attribute| {
            varied
                .and_then(|varied| varied.given(attribute))
                .or(part.given(attribute))
        };
        let technology = chosen("technology").unwrap_or_default();
        let attributes = Component::attributes_of(
            library_attributes(set, device, technology).chain(part.each("attribute")),
        );

        // A part with no value of its own shows its device's name, of which * is the technology and ? the package.
        let mut device_name = set.word("name").to_owned();
        for (mark, text) in [('*', technology), ('?', device.word("name"))] {
            device_name = if device_name.contains(mark) {
                device_name.replace(mark, text)
            } else {
                device_name + text
            };
        }
        let unvalued = attributes
            .get("VALUE")
            .filter(|value| !value.is_empty())
            .cloned()
            .unwrap_or(if set.word("uservalue") == "yes" {
                String::new()
            } else {
                device_name
            });
        let name = part.word("name");
        let (letters, digits) =
            name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let renumbered = digits
            .parse::<u64>()
            .ok()
            .filter(|_| within.offset > 0)
            .map(|number| format!("{letters}{}", number.saturating_add(within.offset)));
        Ok(Component {
            name: renumbered.unwrap_or_else(|| format!("{}{name}", within.prefix)),
            value: chosen("value").map_or(unvalued, str::to_owned),
            package: device.word("package").into(),
            library: part.word("library").into(),
            has_pads: !device.list("connects").is_empty(),
            is_populated: chosen("populate") != Some("no"),
            attributes,
            placement: None,
        })
    }

    /// Each net of the top sheets, with its parts and pins.
    pub fn nets(&self) -> BTreeMap<&'a str, Vec<(&'a str, &'a str)>> {
        let mut nets = BTreeMap::<_, Vec<_>>::new();
        for net in self.body.list("sheets").iter().flat_map(|sheet| sheet.list("nets")) {
            let pins = net.each("segment").flat_map(|segment| segment.each("pinref"));
            nets.entry(net.word("name"))
                .or_default()
                .extend(pins.map(|pin| (pin.word("part"), pin.word("pin"))));
        }
        nets
    }
}
