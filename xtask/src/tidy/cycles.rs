//! The search for import cycles between the modules of a crate.
//!
//! Only siblings are compared: a folder, with all that is in it, counts as one module beside the
//! files and folders next to it. The items of a `mod.rs` or `lib.rs` count as one more sibling of
//! the files beside it. A name that is re-exported belongs to the module that defines it. Tests are
//! left out.

use std::collections::{BTreeMap, BTreeSet};

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

use super::finding::Finding;
use super::source::{Source, is_test_only, macro_arguments};

/// A path from a crate's root, such as `["gate", "prompts"]`.
type ModulePath = Vec<String>;

/// For each module, the siblings that it uses, with the file and name of one such use.
type Graph = BTreeMap<ModulePath, BTreeMap<ModulePath, String>>;

/// Stands for the items of a `mod.rs` or `lib.rs` among that module's children.
const OWN_ITEMS: &str = "self";
/// Re-exports that lead to each other do not compile, so this only guards against a hang.
const MAX_REEXPORT_HOPS: usize = 8;

pub fn find(sources: &[Source]) -> Vec<Finding> {
    let mut crates: BTreeMap<&str, Crate> = BTreeMap::new();
    for source in sources {
        let Some((folder, file)) = source.path.split_once("/src/") else { continue };
        let is_separate_program = file.starts_with("bin/");
        let is_test = file.split(['/', '.']).any(|name| name == "tests");
        if is_separate_program || is_test {
            continue;
        }
        let path = module_path(file);
        let module = Module::read(source, &path);
        crates.entry(folder).or_default().modules.insert(path, module);
    }
    crates
        .iter()
        .flat_map(|(folder, found)| cycles_in(folder, &found.graph()))
        .collect()
}

fn module_path(file: &str) -> ModulePath {
    let names = file.trim_end_matches(".rs").split('/');
    names
        .filter(|name| !["lib", "main", "mod"].contains(name))
        .map(String::from)
        .collect()
}

#[derive(Default)]
struct Crate {
    modules: BTreeMap<ModulePath, Module>,
}

impl Crate {
    fn graph(&self) -> Graph {
        let mut graph = Graph::new();
        for (user, module) in &self.modules {
            for name in &module.uses {
                let Some(home) = self.home_of(name) else { continue };
                if home == *user {
                    continue;
                }
                // The edge links the siblings at which the two paths first differ. So if `a::b::c`
                // uses an item of `a::d`, the edge goes from `a::b` to `a::d`.
                let shared_depth = user
                    .iter()
                    .zip(&home)
                    .take_while(|(left, right)| left == right)
                    .count();
                let example = format!("{} uses {}", module.file, name.join("::"));
                let edges = graph.entry(sibling_at(user, shared_depth)).or_default();
                edges.entry(sibling_at(&home, shared_depth)).or_insert(example);
            }
        }
        graph
    }

    /// Finds the module that defines `name`, or gives `None` if another crate does.
    fn home_of(&self, name: &[String]) -> Option<ModulePath> {
        let mut name = name.to_vec();
        for _ in 0..MAX_REEXPORT_HOPS {
            // The item is looked up in the longest prefix of `name` that is a module.
            let depth =
                (0..=name.len()).rfind(|depth| self.modules.contains_key(&name[..*depth]))?;
            let (home, rest) = name.split_at(depth);
            let import = rest.first().and_then(|item| self.modules[home].imports.get(item));
            match import {
                // That module only imports the item, so the search goes on at its origin.
                Some(Some(origin)) => name.clone_from(origin),
                // The item is imported from another crate.
                Some(None) => return None,
                None => return Some(home.to_vec()),
            }
        }
        None
    }
}

/// Gives the module that stands for `module` among the siblings at `depth`.
///
/// At depth 1, that is `a::b` for `a::b::c`, and `a::self` for `a` itself.
fn sibling_at(module: &[String], depth: usize) -> ModulePath {
    let mut path = module[..depth].to_vec();
    path.push(module.get(depth).map_or(OWN_ITEMS, String::as_str).to_owned());
    path
}

fn cycles_in(folder: &str, graph: &Graph) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (user, edges) in graph {
        for (used, example) in edges {
            if reaches(graph, used, user) {
                findings.push(Finding {
                    path: format!("{folder}/src/{}", user.join("/")),
                    line: 1,
                    advice: format!("break the import cycle with `{}`: {example}", used.join("::")),
                });
            }
        }
    }
    findings
}

fn reaches(graph: &Graph, start: &ModulePath, goal: &ModulePath) -> bool {
    let mut seen = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(module) = pending.pop() {
        if module == goal {
            return true;
        }
        let is_new = seen.insert(module);
        if is_new {
            pending.extend(graph.get(module).into_iter().flat_map(BTreeMap::keys));
        }
    }
    false
}

/// What one file imports and uses.
#[derive(Default)]
struct Module {
    file: String,
    path: ModulePath,
    /// The names of the modules that it declares.
    children: BTreeSet<String>,
    /// The origin of each name that it imports, which is `None` for a name of another crate.
    imports: BTreeMap<String, Option<ModulePath>>,
    /// The names in this crate that it depends on. To re-export a name is not to depend on it.
    uses: BTreeSet<ModulePath>,
}

impl Module {
    fn read(source: &Source, path: &[String]) -> Self {
        let mut module = Self { file: source.path.clone(), path: path.to_vec(), ..Self::default() };
        for item in &source.syntax.items {
            if let Item::Mod(child) = item {
                module.children.insert(child.ident.to_string());
            }
        }
        for item in &source.syntax.items {
            if let Item::Use(import) = item {
                module.note_import(&import.tree, Vec::new());
            }
        }
        module.visit_file(&source.syntax);
        module
    }

    /// Records each name that a `use` brings in. `prefix` is the part of its path before `tree`.
    fn note_import(&mut self, tree: &UseTree, mut prefix: Vec<String>) {
        let (original, local) = match tree {
            UseTree::Name(leaf) => (&leaf.ident, &leaf.ident),
            UseTree::Rename(leaf) => (&leaf.ident, &leaf.rename),
            UseTree::Glob(_) => return,
            UseTree::Path(step) => {
                prefix.push(step.ident.to_string());
                return self.note_import(&step.tree, prefix);
            }
            UseTree::Group(group) => {
                for item in &group.items {
                    self.note_import(item, prefix.clone());
                }
                return;
            }
        };
        // In `use a::{self}`, the thing imported is `a`, which `prefix` already ends with.
        if original != "self" {
            prefix.push(original.to_string());
        }
        let name = if local == "self" {
            prefix.last().cloned()
        } else {
            Some(local.to_string())
        };
        let origin = self.resolve(&prefix);
        self.imports.insert(name.unwrap_or_default(), origin);
    }

    /// Turns a path as this file writes it into one from the crate's root.
    fn resolve(&self, written: &[String]) -> Option<ModulePath> {
        let (first, rest) = written.split_first()?;
        let mut path = match first.as_str() {
            "crate" => Vec::new(),
            "self" => self.path.clone(),
            "super" => {
                let (_own_name, parent) = self.path.split_last()?;
                parent.to_vec()
            }
            // A child module's name counts only if more follows it. Alone, it may be a variable.
            child if self.children.contains(child) && !rest.is_empty() => {
                [self.path.as_slice(), std::slice::from_ref(first)].concat()
            }
            imported => self.imports.get(imported)?.clone()?,
        };
        for name in rest {
            if name == "super" {
                path.pop();
            } else {
                path.push(name.clone());
            }
        }
        Some(path)
    }
}

impl Visit<'_> for Module {
    fn visit_path(&mut self, path: &syn::Path) {
        let written: Vec<_> = path.segments.iter().map(|each| each.ident.to_string()).collect();
        if let Some(name) = self.resolve(&written) {
            self.uses.insert(name);
        }
        visit::visit_path(self, path);
    }

    fn visit_expr_path(&mut self, expression: &syn::ExprPath) {
        // In an expression, `self` is a method's receiver and not this module.
        if !expression.path.is_ident("self") {
            visit::visit_expr_path(self, expression);
        }
    }

    /// The path in `pub(super)` or `pub(crate)` is not a use, so it is not visited.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if !is_test_only(&module.attrs) {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        for argument in macro_arguments(call) {
            self.visit_expr(&argument);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn modules_in_cycles(files: &[(&str, &str)]) -> Vec<String> {
        let parse = |(name, text): &(&str, &str)| Source::parse(&format!("a/src/{name}"), text);
        let sources: Vec<_> = files.iter().map(parse).collect::<Result<_, _>>().unwrap();
        find(&sources).into_iter().map(|finding| finding.path).collect()
    }

    #[test]
    fn a_cycle_is_found_through_a_folder_and_a_reexport() {
        let found = modules_in_cycles(&[
            ("lib.rs", "mod call; mod gate; pub use call::Call;"),
            ("call.rs", "use crate::gate::Prompt; pub struct Call(Prompt);"),
            ("gate/mod.rs", "mod prompt; pub use prompt::Prompt;"),
            ("gate/prompt.rs", "pub struct Prompt(crate::Call);"),
        ]);

        assert_eq!(found, ["a/src/call", "a/src/gate"]);
    }

    #[test]
    fn a_parents_own_items_can_be_in_a_cycle() {
        let found = modules_in_cycles(&[
            ("lib.rs", "mod gate; pub struct Daemon(gate::Gate);"),
            ("gate.rs", "use super::Daemon; pub struct Gate(Daemon);"),
        ]);

        assert_eq!(found, ["a/src/gate", "a/src/self"]);
    }

    #[test]
    fn layers_and_their_tests_make_no_cycle() {
        let found = modules_in_cycles(&[
            ("lib.rs", "mod call; mod gate; pub use call::Call; pub use gate::Gate;"),
            ("call.rs", "use crate::Gate; pub struct Call(Gate);"),
            ("gate.rs", "pub struct Gate; #[cfg(test)] mod tests { struct A(crate::Call); }"),
        ]);

        assert!(found.is_empty(), "{found:?}");
    }
}
