//! The verbs that read the pixels of the screen or of a window.

mod ocr;
mod screenshot;
mod tesseract;

use adom_daemon::Verb;

/// Returns the verbs of this folder, in the order in which `help` lists them.
pub fn verbs() -> Vec<Verb> {
    let families = [screenshot::verbs(), ocr::verbs()];
    families.into_iter().flatten().collect()
}
