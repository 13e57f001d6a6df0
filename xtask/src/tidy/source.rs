//! The repository's Rust files, parsed.

use std::path::Path;

use anyhow::{Context, Result};

pub struct Source {
    /// The path from the repository's root, with `/` between its names.
    pub path: String,
    pub line_count: usize,
    pub syntax: syn::File,
}

impl Source {
    pub fn parse(path: &str, text: &str) -> Result<Self> {
        let syntax = syn::parse_file(text).with_context(|| format!("cannot parse {path}"))?;
        Ok(Self { path: path.to_owned(), line_count: text.lines().count(), syntax })
    }
}

/// Reads every Rust file under `root` that git does not ignore.
pub fn read_all(root: &Path) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    // `.gitignore` applies even if `root` is not a git repository.
    for entry in ignore::WalkBuilder::new(root).require_git(false).build() {
        let path = entry?.into_path();
        let is_rust = path.extension().is_some_and(|extension| extension == "rs");
        if !is_rust {
            continue;
        }
        let name = path.strip_prefix(root)?.to_string_lossy().replace('\\', "/");
        let text = std::fs::read_to_string(&path)?;
        sources.push(Source::parse(&name, &text)?);
    }
    Ok(sources)
}

/// Says whether an item is compiled for tests alone.
pub fn is_test_only(attributes: &[syn::Attribute]) -> bool {
    has_attribute(attributes, "cfg", "test")
}

/// Says whether one of `attributes` is called `name` and has `word` among its arguments.
pub fn has_attribute(attributes: &[syn::Attribute], name: &str, word: &str) -> bool {
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident(name))
        .filter_map(|attribute| attribute.meta.require_list().ok())
        .any(|list| list.tokens.to_string().split(is_separator).any(|each| each == word))
}

/// Gives the arguments of a macro such as `format!` or `vec!`, or none if they are not expressions.
pub fn macro_arguments(call: &syn::Macro) -> Vec<syn::Expr> {
    let parser = syn::punctuated::Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
    match call.parse_body_with(parser) {
        Ok(arguments) => arguments.into_iter().collect(),
        Err(_) => Vec::new(),
    }
}
