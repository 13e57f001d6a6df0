//! The shapes that a board is drawn from, in the board's millimetres, with y upwards.
//!
//! A *pour* is an area that is filled with one net's copper. Layers have EAGLE's numbers.

use std::collections::BTreeMap;

use adom_assembly::Point;

use crate::geometry::{Pose, circle};
use crate::xml::Element;

/// A filled shape or a line.
#[derive(Clone, Default)]
pub struct Figure<'a> {
    /// The lines that make it up. In a filled figure each is closed, and one inside another is a
    /// hole.
    pub contours: Vec<Vec<Point>>,
    pub is_filled: bool,
    /// The width of the stroke along the contours. It makes a filled figure larger.
    pub width: f64,
    /// The net that it belongs to. It is empty for a figure that is on none.
    pub net: &'a str,
    /// This is present for a pad that a pour of its net connects to by spokes.
    pub thermal: Option<Thermal>,
    /// For a via, the copper layers that it passes through.
    pub span: Option<Vec<u16>>,
}

/// Where the four spokes go that connect a pad to a pour.
#[derive(Clone, Copy)]
pub struct Thermal {
    /// The pad's centre and orientation.
    pub pose: Pose,
    /// How far the pad extends from its centre, along its longer axis.
    pub reach: f64,
}

/// A copper pour of which the file holds only the outline, so that its fill must be computed.
pub struct Pour<'a> {
    pub layer: u16,
    /// The element that holds the pour's settings.
    pub polygon: &'a Element,
    pub area: Figure<'a>,
}

/// An area that pours on its layer stay out of.
pub struct Cutout<'a> {
    pub layer: u16,
    pub area: Figure<'a>,
}

/// Everything that can be drawn of a board.
#[derive(Default)]
pub struct Figures<'a> {
    pub by_layer: BTreeMap<u16, Vec<Figure<'a>>>,
    /// Every hole, plated or not. These are cut out of the copper layers.
    pub drills: Vec<Figure<'a>>,
    pub pours: Vec<Pour<'a>>,
    pub cutouts: Vec<Cutout<'a>>,
}

impl Figure<'_> {
    /// Makes a filled figure from an outline around the origin, and puts it at `pose`.
    pub fn filled(pose: Pose, outline: Vec<Point>) -> Self {
        Self {
            contours: vec![pose.place_all(outline)],
            is_filled: true,
            ..Self::default()
        }
    }

    /// Returns the points of all the contours.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.contours.iter().flatten().copied()
    }
}

impl<'a> Figures<'a> {
    /// Adds a figure to a layer.
    pub fn add(&mut self, layer: u16, figure: Figure<'a>) {
        self.by_layer.entry(layer).or_default().push(figure);
    }

    /// Adds a hole that is cut out of the copper and shown on `layer`, and returns its figure.
    pub fn add_drill(&mut self, layer: u16, pose: Pose, diameter: f64) -> Figure<'a> {
        let hole = Figure::filled(pose, circle(diameter));
        self.drills.push(hole.clone());
        self.add(layer, hole.clone());
        hole
    }

    /// Returns the figures on a layer.
    pub fn on(&self, layer: u16) -> &[Figure<'a>] {
        match self.by_layer.get(&layer) {
            Some(figures) => figures,
            None => &[],
        }
    }
}
