//! Building a page of Markdown.

/// A generated page of the documentation.
pub struct Page {
    /// The page's path from the repository's root.
    pub path: String,
    pub text: String,
}

impl Page {
    pub fn new(path: &str, title: &str) -> Self {
        let notice = "<!-- `cargo xtask generate` writes this page. Do not edit it by hand. -->";
        Self { path: path.to_owned(), text: format!("{notice}\n# {title}\n") }
    }

    /// Adds a paragraph, a heading or any other block, after a blank line.
    pub fn block(&mut self, block: &str) {
        self.text += &format!("\n{block}\n");
    }

    /// Adds a table of three columns, unless it has no rows.
    pub fn table(&mut self, headings: [&str; 3], rows: &[[String; 3]]) {
        if rows.is_empty() {
            return;
        }
        let mut lines = vec![format!("| {} |", headings.join(" | ")), "|---|---|---|".to_owned()];
        for row in rows {
            let cells: Vec<_> = row.iter().map(|cell| escaped(cell).replace('|', "\\|")).collect();
            lines.push(format!("| {} |", cells.join(" | ")));
        }
        self.block(&lines.join("\n"));
    }
}

/// Keeps a `<placeholder>` from being read as HTML. Between backticks it needs no help.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    let mut is_in_code = false;
    for character in text.chars() {
        if character == '`' {
            is_in_code = !is_in_code;
        }
        if character == '<' && !is_in_code {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
