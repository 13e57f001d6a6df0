//! A schematic's parts, nets and assembly variants.
//!
//! An *assembly variant* is a named version of the design, in which some parts have other values or
//! are left off.

use std::collections::BTreeMap;

use adom_assembly::natural_order;
use adom_protocol::{Code, Error, Result};

use crate::component::{Component, attr_in_variant, read_attributes};
use crate::library::{LibraryIndex, device_attributes};
use crate::source::{Kind, Source};
use crate::xml::Element;

/// The limit on parts, and also on the instances of modules.
const MAX_PARTS: usize = 200_000;
const MAX_MODULE_DEPTH: usize = 20;
/// The name of the variant that has no overrides.
const DEFAULT_VARIANT: &str = "";

/// A view of a schematic file.
pub struct Schematic<'a> {
    /// The `schematic` element.
    pub body: &'a Element,
    device_sets: LibraryIndex<'a>,
}

/// One use of a module, which is a reusable sub-circuit. The schematic itself counts as one.
#[derive(Default)]
struct ModuleInstance<'a> {
    /// What goes before the name of each part, such as `FILTER:`.
    name_prefix: String,
    /// If it is not 0, this is added to each part's number, and there is no prefix.
    number_offset: u64,
    variant: &'a str,
    depth: usize,
}

/// What a walk through the modules has found so far.
#[derive(Default)]
struct Collected {
    components: Vec<Component>,
    instance_count: usize,
}

/// The assembly variants of a design.
pub struct Variants<'a> {
    /// The name of each variant, in the file's order.
    pub names: Vec<&'a str>,
    /// The variant that was chosen when the file was saved, unless that was the default build.
    pub chosen: Option<&'a str>,
}

/// Returns the assembly variants that a design defines.
pub fn variants(body: &Element) -> Variants<'_> {
    let definitions = body.list("variantdefs");
    let names = definitions.iter().map(|variant| variant.attr("name")).collect();
    let chosen = definitions.iter().find(|variant| variant.attr("current") == "yes");
    Variants { names, chosen: chosen.map(|variant| variant.attr("name")) }
}

/// Finds a variant by its name in any letter case, and returns the name as the design spells it.
/// The empty name is the default build.
pub fn variant_named<'a>(body: &'a Element, wanted: &str) -> Result<&'a str> {
    let names = variants(body).names;
    let exact = names.iter().find(|name| **name == wanted);
    let in_any_case = names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase());
    if let Some(name) = exact.or(in_any_case) {
        return Ok(name);
    }
    if wanted == DEFAULT_VARIANT {
        return Ok(DEFAULT_VARIANT);
    }

    let message = format!("The design has no variant {wanted:?}.");
    Err(Error::new(Code::NOT_FOUND, message).with("variants", names))
}

impl<'a> Schematic<'a> {
    /// Reads a schematic. Fails for another kind of file.
    pub fn of(source: &'a Source) -> Result<Self> {
        source.require(Kind::Schematic)?;
        let body = source.body();
        Ok(Self { body, device_sets: LibraryIndex::of_device_sets(body) })
    }

    /// Returns every part, with or without a package, in order of name. With no `variant`, the one
    /// that was chosen when the file was saved applies.
    pub fn components(&self, variant: Option<&str>) -> Result<Vec<Component>> {
        let variant = match variant {
            Some(name) => variant_named(self.body, name)?,
            None => variants(self.body).chosen.unwrap_or(DEFAULT_VARIANT),
        };

        let top_level = ModuleInstance { variant, ..ModuleInstance::default() };
        let mut collected = Collected::default();
        self.collect_parts(self.body, &top_level, &mut collected)?;

        let mut components = collected.components;
        components.sort_by(|left, right| natural_order(&left.name, &right.name));
        Ok(components)
    }

    /// Adds the parts of `module`, and those of the modules that it uses, to `collected`.
    fn collect_parts(
        &self,
        module: &'a Element,
        instance: &ModuleInstance<'a>,
        collected: &mut Collected,
    ) -> Result<()> {
        collected.instance_count += 1;
        let is_too_large = instance.depth > MAX_MODULE_DEPTH
            || collected.components.len() > MAX_PARTS
            || collected.instance_count > MAX_PARTS;
        if is_too_large {
            let message = format!(
                "The schematic has more than {MAX_PARTS} parts, or a module that holds itself."
            );
            return Err(Error::new(Code::TOO_LARGE, message));
        }

        for part in module.list("parts") {
            collected.components.push(self.component(part, instance)?);
        }
        for sheet in module.list("sheets") {
            for usage in sheet.list("moduleinsts") {
                if let Some(inner) = self.body.find_in_list("modules", usage.attr("module")) {
                    self.collect_parts(inner, &instance.nested(usage), collected)?;
                }
            }
        }
        Ok(())
    }

    fn component(&self, part: &'a Element, instance: &ModuleInstance) -> Result<Component> {
        let device_set = self.device_sets.find(part)?;
        // If no device has that name, `child` gives an empty element, and so the part has no
        // package.
        let device = device_set
            .find_in_list("devices", part.attr("device"))
            .unwrap_or(device_set.child("device"));
        let variant = match instance.variant {
            DEFAULT_VARIANT => None,
            name => Some(name),
        };
        let technology = attr_in_variant(part, variant, "technology").unwrap_or_default();

        let from_library = device_attributes(device_set, device, technology);
        let attributes = read_attributes(from_library.chain(part.children_named("attribute")));
        let own_value = attr_in_variant(part, variant, "value");
        let value_attribute = attributes.get("VALUE").filter(|text| !text.is_empty());
        let value = match own_value.or(value_attribute.map(String::as_str)) {
            Some(value) => value.to_owned(),
            None => default_value(device_set, device, technology),
        };

        Ok(Component {
            name: instance.full_name(part.attr("name")),
            value,
            package: device.attr("package").into(),
            library: part.attr("library").into(),
            // `connects` joins the symbol's pins to the package's pads.
            has_pads: !device.list("connects").is_empty(),
            is_populated: attr_in_variant(part, variant, "populate") != Some("no"),
            attributes,
            placement: None,
        })
    }

    /// Returns the part and the name of each pin on each net, by the net's name. Nets inside
    /// modules are not included.
    pub fn nets(&self) -> BTreeMap<&'a str, Vec<(&'a str, &'a str)>> {
        let mut nets: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for net in self.body.list("sheets").iter().flat_map(|sheet| sheet.list("nets")) {
            let pins = nets.entry(net.attr("name")).or_default();
            for segment in net.children_named("segment") {
                for pin in segment.children_named("pinref") {
                    pins.push((pin.attr("part"), pin.attr("pin")));
                }
            }
        }
        nets
    }
}

impl<'a> ModuleInstance<'a> {
    /// Returns the instance that a `moduleinst` element makes inside this one.
    fn nested(&self, usage: &'a Element) -> Self {
        let is_on_top_level = self.depth == 0;
        let number_offset = if is_on_top_level {
            usage.number("offset") as u64
        } else {
            0
        };
        let name_prefix = match number_offset {
            0 => format!("{}{}:", self.name_prefix, usage.attr("name")),
            _ => String::new(),
        };
        Self {
            name_prefix,
            number_offset,
            variant: usage.attr("modulevariant"),
            depth: self.depth + 1,
        }
    }

    /// Returns the name that a part of the module has on the board.
    fn full_name(&self, name_in_module: &str) -> String {
        let letters = name_in_module.trim_end_matches(|c: char| c.is_ascii_digit());
        let digits = &name_in_module[letters.len()..];
        match digits.parse::<u64>() {
            Ok(number) if self.number_offset > 0 => {
                format!("{letters}{}", number.saturating_add(self.number_offset))
            }
            _ => format!("{}{name_in_module}", self.name_prefix),
        }
    }
}

/// Returns the value that EAGLE shows for a part that has none: the full name of its device,
/// unless the library expects the designer to give a value.
fn default_value(device_set: &Element, device: &Element, technology: &str) -> String {
    if device_set.attr("uservalue") == "yes" {
        return String::new();
    }
    // In a device set's name, `*` stands for the technology and `?` for the device's name.
    let with_technology = fill_or_append(device_set.attr("name"), '*', technology);
    fill_or_append(&with_technology, '?', device.attr("name"))
}

/// Puts `text` in place of `placeholder` in `name`, or after `name` if it has no placeholder.
fn fill_or_append(name: &str, placeholder: char, text: &str) -> String {
    if name.contains(placeholder) {
        return name.replace(placeholder, text);
    }
    format!("{name}{text}")
}
