//! Other names by which the Fusion bridge calls some of this crate's methods.

use adom_assembly::Bounds;

use crate::board::Board;
use crate::layers::{Copper, Stratum};
use crate::{Element, Kind};

impl Element {
    /// Calls [`Self::find_attr`].
    pub fn given(&self, name: &str) -> Option<&str> {
        self.find_attr(name)
    }

    /// Calls [`Self::attr`].
    pub fn word(&self, name: &str) -> &str {
        self.attr(name)
    }

    /// Calls [`Self::children_named`].
    pub fn each<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> + Clone {
        self.children_named(name)
    }

    /// Calls [`Self::child`].
    pub fn get(&self, name: &str) -> &Self {
        self.child(name)
    }
}

impl Kind {
    /// Calls [`Self::name`].
    pub fn word(self) -> &'static str {
        self.name()
    }
}

impl Board<'_> {
    /// Calls [`Self::outline_bounds`].
    pub fn outline(&self) -> [Bounds; 2] {
        let outline = self.outline_bounds();
        [outline.own, outline.with_packages]
    }
}

impl Copper {
    /// Calls [`Self::stackup`].
    pub fn strata(&self, rules: &Element) -> (Vec<Stratum>, bool) {
        let stackup = self.stackup(rules);
        (stackup.strata, !stackup.is_from_design_rules)
    }
}
