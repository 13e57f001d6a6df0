//! What a picture is to be centred on.

use adom_assembly::{Bounds, Extent, Point};

/// The subject of a picture. With no part and no finding, that is the whole board or sheet.
pub struct Zoom {
    /// The reference of the part to show.
    pub part: Option<String>,
    /// The positions, in millimetres, of the rule violation to show. Each gets a ring.
    pub finding: Option<Vec<Point>>,
    /// How many millimetres to show around the subject, if the caller said.
    pub margin: Option<f64>,
}

impl Zoom {
    /// Returns the places to draw rings around.
    pub(super) fn rings(&self) -> Vec<Point> {
        self.finding.clone().unwrap_or_default()
    }

    /// Returns `subject` with the margin around it, or `None` if it is empty.
    pub(super) fn area_around(&self, subject: Bounds, default_margin: f64) -> Option<Extent> {
        let margin = self.margin.unwrap_or(default_margin);
        Some(subject.extent()?.grown(margin))
    }
}
