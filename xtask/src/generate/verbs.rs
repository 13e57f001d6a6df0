//! The verb reference: an index, and a page for each topic.

use adom_protocol::VerbSpec;
use adom_protocol::args::{COMMON, Param};
use anyhow::{Result, ensure};

use super::markdown::{Page, escaped};

/// The folder of the topics' pages, from the repository's root.
pub const TOPIC_FOLDER: &str = "docs/verbs";

const INTRODUCTION: &str = "\
A verb is one thing that an agent can ask for. Each topic below has a page with its verbs' arguments
and results, and `adom-desktop help <verb>` prints the same for one verb. [Using the CLI](cli.md)
explains the fields that every reply has, [Security](security.md) explains the permissions, and
[Error codes](errors.md) explains the failures.";

/// Writes the reference. It fails if an argument or a result's field has no description.
pub fn pages(verbs: &[VerbSpec]) -> Result<Vec<Page>> {
    check_described(verbs)?;

    let mut pages = Vec::new();
    let mut index = Page::new("docs/verbs.md", "Verbs");
    index.block(INTRODUCTION);
    for topic in topics(verbs) {
        let in_topic: Vec<_> = verbs.iter().filter(|verb| verb.topic == topic).collect();
        index.block(&format!("## [{topic}](verbs/{topic}.md)"));
        index.block(&links(&in_topic, &format!("verbs/{topic}.md")).join(", "));
        pages.push(topic_page(topic, &in_topic));
    }
    index.block("## Arguments that every verb takes");
    argument_table(&mut index, &COMMON);
    pages.push(index);
    Ok(pages)
}

/// Lists the topics in the order in which they first occur.
fn topics(verbs: &[VerbSpec]) -> Vec<&str> {
    let mut topics = Vec::new();
    for verb in verbs {
        if !topics.contains(&verb.topic.as_str()) {
            topics.push(&verb.topic);
        }
    }
    topics
}

/// Returns a Markdown link to each verb's heading on `page`.
fn links(verbs: &[&VerbSpec], page: &str) -> Vec<String> {
    verbs
        .iter()
        .map(|verb| format!("[`{0}`]({page}#{0})", verb.name))
        .collect()
}

fn topic_page(topic: &str, verbs: &[&VerbSpec]) -> Page {
    let mut page = Page::new(&format!("{TOPIC_FOLDER}/{topic}.md"), &format!("Verbs: {topic}"));
    page.block(
        "[The index](../verbs.md) has the other topics, and the arguments that all verbs take.",
    );

    let mut contents = Vec::new();
    let this_page = "";
    for (verb, link) in verbs.iter().zip(links(verbs, this_page)) {
        contents.push([link, format!("`{}`", verb.class), verb.summary.clone()]);
    }
    page.table(["Verb", "Permission", "What it does"], &contents);

    for verb in verbs {
        describe_verb(&mut page, verb);
    }
    page
}

fn describe_verb(page: &mut Page, verb: &VerbSpec) {
    page.block(&format!("## {}", verb.name));
    let notes = verb.notes.as_deref().unwrap_or_default();
    page.block(escaped(&format!("{} {notes}", verb.summary)).trim());

    let mut facts = format!(
        "Its permission is `{}`, and its timeout is {} s.",
        verb.class, verb.timeout_seconds
    );
    if !verb.aliases.is_empty() {
        facts += &format!(" It is also called `{}`.", verb.aliases.join("`, `"));
    }
    page.block(&facts);
    page.block(&format!("```sh\n{}\n```", verb.usage()));

    argument_table(page, &verb.args);
    let results: Vec<_> = flatten(&verb.returns).iter().map(row).collect();
    page.table(["Result", "Type", "Meaning"], &results);
}

fn argument_table(page: &mut Page, args: &[Param]) {
    let mut rows = Vec::new();
    for arg in flatten(args) {
        let [name, mut type_name, meaning] = row(&arg);
        if arg.required {
            type_name += ", required";
        }
        rows.push([name, type_name, meaning]);
    }
    page.table(["Argument", "Type", "Meaning"], &rows);
}

/// Returns the cells of a field's row: its name, its type and its meaning.
fn row(field: &Param) -> [String; 3] {
    let mut meaning = field.description();
    let aliases: Vec<_> = field.aliases().collect();
    if !aliases.is_empty() {
        meaning += &format!(" It is also called `{}`.", aliases.join("`, `"));
    }
    [format!("`{}`", field.name), type_name(field), meaning]
}

/// Names a field's type. The fields of an object are left out, since they get rows of their own.
fn type_name(field: &Param) -> String {
    let mut name = String::new();
    // `shape` gives the type as text. That text lists an object's fields in braces, and separates
    // alternatives with `|`.
    let mut brace_depth = 0;
    for character in field.shape().chars() {
        match character {
            '{' => brace_depth += 1,
            '}' => {
                brace_depth -= 1;
                name += "object";
            }
            _ if brace_depth == 0 => name.push(character),
            _ => {}
        }
    }
    name.replace('|', " or ")
}

/// Lists fields with the fields inside them, which get names such as `windows.title`.
fn flatten(fields: &[Param]) -> Vec<Param> {
    flatten_with_prefix(fields, "")
}

fn flatten_with_prefix(fields: &[Param], prefix: &str) -> Vec<Param> {
    let mut flat = Vec::new();
    for field in fields {
        let name = format!("{prefix}{}", field.name);
        let inner = flatten_with_prefix(&field.inner_fields(), &format!("{name}."));
        flat.push(Param { name, ..field.clone() });
        flat.extend(inner);
    }
    flat
}

fn check_described(verbs: &[VerbSpec]) -> Result<()> {
    let mut undescribed = Vec::new();
    for verb in verbs {
        let fields = [flatten(&verb.args), flatten(&verb.returns)].concat();
        for field in fields.iter().filter(|field| field.description().is_empty()) {
            undescribed.push(format!("{}: {}", verb.name, field.name));
        }
    }
    ensure!(undescribed.is_empty(), "give these fields a doc comment:\n{}", undescribed.join("\n"));
    Ok(())
}
