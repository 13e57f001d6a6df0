//! Pointing new symbols at their footprints, and new footprints at their 3D models.
//!
//! A vendor's files refer to each other by the vendor's own library names and paths, or not at all.

use std::path::Path;

use super::new_parts::{FOOTPRINT_HEADS, NewParts};
use crate::formats::files::{has_extension, stem};
use crate::formats::sexpr::{self, Node, quoted};

/// Makes each symbol name its footprint as `library:Name`, if that footprint is among the parts.
pub fn link_symbols_to_footprints(parts: &mut NewParts, library: &str) {
    // A lone symbol that names no footprint is taken to mean the lone footprint that came with it.
    let is_single_pair = parts.symbols.len() == 1 && parts.footprints.len() == 1;

    for text in parts.symbols.values_mut() {
        let Some(field) = Node::new(text).property_value_node(&["Footprint"]) else { continue };
        let old_value = field.text();
        let wanted = old_value.rsplit(':').next().unwrap_or_default();

        let mut footprints = parts.footprints.keys();
        let footprint = if wanted.is_empty() && is_single_pair {
            footprints.next()
        } else {
            footprints.find(|name| name.eq_ignore_ascii_case(wanted))
        };
        if let Some(footprint) = footprint {
            let edit = field.replacing(text, quoted(&format!("{library}:{footprint}")));
            *text = sexpr::edited(text, vec![edit]);
        }
    }
}

/// Makes each footprint name its model by a path in `model_folder`, if that model is among the
/// parts.
pub fn link_footprints_to_models(parts: &mut NewParts, model_folder: &str) {
    // STEP files go first, since those are the ones that exports can use. (`false` sorts first.)
    let mut models: Vec<&str> = parts.models.keys().map(String::as_str).collect();
    models.sort_by_key(|name| !has_extension(name, &["step", "stp"]));
    let model_path = |model: &str| quoted(&format!("{model_folder}/{model}"));

    let fallback = model_of_single_part(parts, &models);

    for (name, text) in &mut parts.footprints {
        let Ok(footprint) = sexpr::parse(text, &FOOTPRINT_HEADS, Path::new(name)) else { continue };

        let mut edits = Vec::new();
        for model_item in footprint.find_all("model") {
            let Some(old_path) = model_item.items().next() else { continue };
            if let Some(model) = find_model(&models, &old_path.text()) {
                edits.push(old_path.replacing(text, model_path(model)));
            }
        }
        if footprint.find("model").is_none()
            && let Some(model) = find_model(&models, &format!("{name}.step")).or(fallback)
        {
            let item = format!(
                "(model {} (offset (xyz 0 0 0)) (scale (xyz 1 1 1)) (rotate (xyz 0 0 0)))",
                model_path(model)
            );
            edits.push(footprint.appending(text, &item));
        }
        *text = sexpr::edited(text, edits);
    }
}

/// Returns the model if the files describe one part with one model. Such a model need not be named
/// like its footprint.
fn model_of_single_part<'a>(parts: &NewParts, models: &[&'a str]) -> Option<&'a str> {
    let first = *models.first()?;
    // Files with the same stem are one model in several formats.
    let has_one_model = models.iter().all(|name| stem(name) == stem(first));
    // A symbol is one part, however many footprints it has. With no symbol, each footprint is one.
    let part_count = if parts.symbols.is_empty() {
        parts.footprints.len()
    } else {
        parts.symbols.len()
    };
    if has_one_model && part_count == 1 {
        Some(first)
    } else {
        None
    }
}

/// Returns the model with the same file name as `path`, or failing that with the same stem.
fn find_model<'a>(models: &[&'a str], path: &str) -> Option<&'a str> {
    let wanted = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let same_name = models.iter().find(|model| model.eq_ignore_ascii_case(wanted));
    let same_stem = models
        .iter()
        .find(|model| stem(model).eq_ignore_ascii_case(&stem(wanted)));
    same_name.or(same_stem).copied()
}
