//! The rules that one file can be checked against by itself.

use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Pat, Type};

use super::finding::Finding;
use super::source::{Source, has_attribute, is_test_only, macro_arguments};

const MAX_LINES: usize = 600;

/// Only these folders may call `Code::new`, which makes an error code from a string. The first has
/// the catalog of error codes, and the second shows how a bridge declares one of its own.
const MAY_MAKE_CODES: [&str; 2] = ["common/protocol/", "bridges/hello-rust/"];

pub fn check(source: &Source) -> Vec<Finding> {
    let mut checker = Checker { source, findings: Vec::new() };
    if !has_doc(&source.syntax.attrs) {
        checker.report_line(1, "start the file with a `//!` comment that says what its job is");
    }
    if source.line_count > MAX_LINES {
        checker.report_line(MAX_LINES, "split this file by its jobs");
    }
    checker.visit_file(&source.syntax);
    checker.findings
}

struct Checker<'a> {
    source: &'a Source,
    findings: Vec<Finding>,
}

impl Checker<'_> {
    fn report(&mut self, place: &impl Spanned, advice: &str) {
        self.report_line(place.span().start().line, advice);
    }

    fn report_line(&mut self, line: usize, advice: &str) {
        let path = self.source.path.clone();
        self.findings.push(Finding { path, line, advice: advice.to_owned() });
    }

    /// Reports `let (a, b) = (x, y)` and its like.
    fn check_binding(&mut self, pattern: &Pat, value: &Expr) {
        match (pattern, value) {
            (Pat::Type(typed), _) => self.check_binding(&typed.pat, value),
            (Pat::Tuple(_), Expr::Tuple(_)) | (Pat::Slice(_), Expr::Array(_)) => {
                self.report(pattern, "bind one value in each statement");
            }
            _ => {}
        }
    }

    fn check_condition(&mut self, condition: &Expr) {
        let has_operator = matches!(condition, Expr::Binary(_));
        if has_operator && awaits(condition) {
            self.report(condition, "await in a statement of its own, not inside a condition");
        }
    }

    /// Reports each field that the verb reference shows but that has no doc comment. Those comments
    /// describe a verb's arguments and results to agents.
    fn check_described(&mut self, item: &syn::ItemStruct) {
        for field in &item.fields {
            let is_hidden = has_attribute(&field.attrs, "serde", "flatten")
                || has_attribute(&field.attrs, "serde", "skip")
                || has_attribute(&item.attrs, "serde", "transparent")
                || has_attribute(&field.attrs, "schemars", "skip");
            let needs_doc = field.ident.is_some() && !is_hidden;
            if needs_doc && !has_doc(&field.attrs) {
                self.report(&field.ident, "describe this field, which the verb reference shows");
            }
        }
    }
}

impl<'ast> Visit<'ast> for Checker<'_> {
    fn visit_local(&mut self, local: &'ast syn::Local) {
        if let Some(init) = &local.init {
            self.check_binding(&local.pat, &init.expr);
        }
        visit::visit_local(self, local);
    }

    fn visit_expr(&mut self, expression: &'ast Expr) {
        match expression {
            Expr::Let(binding) => self.check_binding(&binding.pat, &binding.expr),
            Expr::If(branch) => self.check_condition(&branch.cond),
            Expr::While(repetition) => self.check_condition(&repetition.cond),
            Expr::Assign(assign) if is_tuple(&assign.left) && is_tuple(&assign.right) => {
                self.report(expression, "assign one value in each statement");
            }
            // This is `(first(), second()).1`, which squeezes two statements into one expression.
            Expr::Field(field) if is_tuple(&field.base) => {
                self.report(expression, "give each step of this tuple a statement");
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_expr_method_call(&mut self, call: &'ast syn::ExprMethodCall) {
        if let Some(advice) = advice_on_combinator(call) {
            self.report(&call.method, advice);
        }
        visit::visit_expr_method_call(self, call);
    }

    fn visit_expr_path(&mut self, expression: &'ast syn::ExprPath) {
        let names: Vec<_> = expression.path.segments.iter().map(|each| &each.ident).collect();
        let makes_code = matches!(names[..], [.., owner, name] if owner == "Code" && name == "new");
        let is_allowed = MAY_MAKE_CODES
            .iter()
            .any(|folder| self.source.path.starts_with(folder));
        if makes_code && !is_allowed {
            self.report(expression, "add this error code to the catalog in `adom-protocol`");
        }
    }

    fn visit_type_tuple(&mut self, tuple: &'ast syn::TypeTuple) {
        let has_flag = tuple.elems.iter().any(is_bool);
        if tuple.elems.len() > 2 || has_flag {
            self.report(tuple, "use a struct with named fields in place of this tuple");
        }
        visit::visit_type_tuple(self, tuple);
    }

    fn visit_item_struct(&mut self, item: &'ast syn::ItemStruct) {
        if has_attribute(&item.attrs, "derive", "JsonSchema") {
            self.check_described(item);
        }
        visit::visit_item_struct(self, item);
    }

    fn visit_item_mod(&mut self, module: &'ast syn::ItemMod) {
        if !is_test_only(&module.attrs) {
            return visit::visit_item_mod(self, module);
        }
        // The verbs that tests declare do not appear in the verb reference, so the structs in a
        // test module are not checked.
        let items = module.content.iter().flat_map(|(_brace, items)| items);
        for item in items.filter(|item| !matches!(item, syn::Item::Struct(_))) {
            self.visit_item(item);
        }
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        for argument in macro_arguments(call) {
            self.visit_expr(&argument);
        }
    }
}

/// Says what to write in place of a combinator that stands in for control flow.
fn advice_on_combinator(call: &syn::ExprMethodCall) -> Option<&'static str> {
    let argument = call.args.first()?;
    match call.method.to_string().as_str() {
        "filter" | "take_while" if ignores_its_input(argument) => Some("write this as an `if`"),
        "for_each" | "try_for_each" => Some("write this as a `for` loop"),
        "inspect" => Some("give this effect a statement of its own"),
        "map" if is_drop(argument) => Some("end the call with `?;`, and then give `Ok(())`"),
        _ => None,
    }
}

fn ignores_its_input(argument: &Expr) -> bool {
    let Expr::Closure(closure) = argument else { return false };
    closure.inputs.iter().all(is_blank)
}

/// Says whether a pattern is `_` or `()`.
fn is_blank(pattern: &Pat) -> bool {
    match pattern {
        Pat::Wild(_) => true,
        Pat::Tuple(tuple) => tuple.elems.is_empty(),
        _ => false,
    }
}

fn is_drop(argument: &Expr) -> bool {
    matches!(argument, Expr::Path(function) if function.path.is_ident("drop"))
}

fn is_tuple(expression: &Expr) -> bool {
    matches!(expression, Expr::Tuple(_))
}

fn is_bool(element: &Type) -> bool {
    matches!(element, Type::Path(name) if name.path.is_ident("bool"))
}

fn has_doc(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("doc"))
}

fn awaits(expression: &Expr) -> bool {
    let mut search = AwaitSearch { found: false };
    search.visit_expr(expression);
    search.found
}

struct AwaitSearch {
    found: bool,
}

impl Visit<'_> for AwaitSearch {
    fn visit_expr_await(&mut self, _: &syn::ExprAwait) {
        self.found = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn advice_on(code: &str) -> Vec<String> {
        let source = Source::parse("a/src/b.rs", &format!("//! A job.\n{code}")).unwrap();
        check(&source).into_iter().map(|finding| finding.advice).collect()
    }

    #[test]
    fn each_kind_of_squeezed_code_is_found() {
        for code in [
            "fn f() { let (a, b) = (one(), two()); }",
            "fn f() { if let (Some(a), true) = (a, b) {} }",
            "fn f() { (a, b) = (1, 2); }",
            "fn f() { let a = (sleep(), check()).1; }",
            "fn f() { assert!(name.filter(|_| is_shown).is_some()); }",
            "fn f() { names.iter().for_each(print); }",
            "fn f() { send().map(drop) }",
            "async fn f() { if is_open && check().await {} }",
            "fn f() -> (Call, bool) {}",
            r#"fn f() { Code::new("made_up") }"#,
            "#[derive(JsonSchema)] struct Args { path: String }",
        ] {
            assert_eq!(advice_on(code).len(), 1, "{code}");
        }
    }

    #[test]
    fn plain_code_passes() {
        for code in [
            "fn f() { let (sender, receiver) = channel(); }",
            "fn f() { match (old, new) { _ => {} } }",
            "async fn f() { if is_healthy().await {} }",
            "fn f() { names.filter(|name| name.is_empty()); }",
            "#[derive(JsonSchema)] struct Args { /** The file. */ path: String }",
        ] {
            assert!(advice_on(code).is_empty(), "{code}");
        }
    }
}
