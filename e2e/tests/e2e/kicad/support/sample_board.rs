//! Small boards in KiCad's file format, on which a test places its own parts.

/// Returns the text of a board that has only these parts.
pub fn board_of(chips: &[Chip]) -> String {
    board_with(chips, "")
}

/// Returns the text of a board with these parts, and `other_items` such as tracks or zones.
///
/// The board measures 60 by 40 mm from (100, 100), with y pointing down. Fabrication files are
/// measured from (90, 150), with y pointing up. Its one net is `(net 1 "SIG")`.
pub fn board_with(chips: &[Chip], other_items: &str) -> String {
    let footprints: String = chips.iter().map(Chip::to_footprint).collect();
    format!(
        r#"(kicad_pcb (version 20241229) (generator "pcbnew") (general (thickness 1.6))
  (layers
    (0 "F.Cu" signal) (2 "B.Cu" signal)
    (1 "F.Mask" user) (3 "B.Mask" user)
    (5 "F.SilkS" user) (7 "B.SilkS" user)
    (13 "F.Paste" user) (15 "B.Paste" user)
    (25 "Edge.Cuts" user))
  (setup (aux_axis_origin 90 150))
  (net 0 "") (net 1 "SIG")
  (gr_rect (start 100 100) (end 160 140) (stroke (width 0.1) (type solid)) (layer "Edge.Cuts"))
  {footprints}
  {other_items})"#
    )
}

/// Returns a hidden field of a footprint, such as its value or a part number.
pub fn footprint_field(name: &str, text: &str) -> String {
    format!(r#"(property "{name}" "{text}" (at 0 0) (layer "F.SilkS") (hide yes))"#)
}

/// A surface-mounted part with two pads, 1 mm to either side of its origin.
pub struct Chip {
    pub reference: String,
    pub value: String,
    /// The footprint's library and name.
    pub footprint: &'static str,
    /// Further items of the footprint, in KiCad's format.
    pub items: String,
    /// Further items of each pad, in KiCad's format.
    pad_items: &'static str,
    /// The first letter of its layers' names: F for the front, or B for the back.
    side: char,
    position_mm: [f64; 2],
    angle_degrees: f64,
}

impl Chip {
    /// Makes a part on the front of the board.
    pub fn new(reference: &str, value: &str, position_mm: [f64; 2]) -> Self {
        Self {
            reference: reference.to_owned(),
            value: value.to_owned(),
            footprint: "Lib:Chip",
            items: String::new(),
            pad_items: "",
            side: 'F',
            position_mm,
            angle_degrees: 0.0,
        }
    }

    /// Moves the part to the back of the board.
    pub fn on_back(self) -> Self {
        Self { side: 'B', ..self }
    }

    /// Turns the part anticlockwise.
    pub fn rotated(self, angle_degrees: f64) -> Self {
        Self { angle_degrees, ..self }
    }

    /// Adds an item to the footprint, such as `(locked yes)`.
    pub fn with(mut self, item: &str) -> Self {
        self.items.push_str(item);
        self
    }

    /// Adds a hidden field to the footprint.
    pub fn with_field(self, name: &str, text: &str) -> Self {
        self.with(&footprint_field(name, text))
    }

    /// Gives both pads these items, such as a net.
    pub fn with_pad_items(self, pad_items: &'static str) -> Self {
        Self { pad_items, ..self }
    }

    fn to_footprint(&self) -> String {
        let Self { footprint, items, pad_items, side, angle_degrees, .. } = self;
        let [x, y] = self.position_mm;
        let reference = footprint_field("Reference", &self.reference);
        let value = footprint_field("Value", &self.value);
        let pad_shape = format!(r#"(size 0.8 0.8) {pad_items} (layers "{side}.Cu" "{side}.Mask")"#);
        format!(
            r#"
  (footprint "{footprint}" (layer "{side}.Cu") (at {x} {y} {angle_degrees})
    {reference}
    {value}
    {items}
    (pad "1" smd rect (at -1 0) {pad_shape})
    (pad "2" smd rect (at 1 0) {pad_shape}))"#
        )
    }
}
