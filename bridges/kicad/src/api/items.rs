//! Board items as the API has them. The numbers are its fields', and lengths are nanometres.

use adom_assembly::Point;
use adom_bridge_sdk::{Error, Result};

use super::Message;
use crate::board::placed;

pub const FOOTPRINT: i64 = 1;
pub const ZONE: i64 = 16;
const FRONT_COPPER: i64 = 3;
const BACK_COPPER: i64 = 34;
/// KiCad keeps coordinates in 32 bits.
const MAX_MM: f64 = 2000.0;

fn new() -> Message {
    Message::default()
}

fn nanometres(mm: f64) -> i64 {
    (mm * 1e6).round() as i64
}

fn vector([x, y]: Point) -> Message {
    new().with_whole(1, nanometres(x)).with_whole(2, nanometres(y))
}

fn point(vector: &Message) -> Point {
    [1, 2].map(|axis| vector.whole(axis) as f64 / 1e6)
}

pub fn check_point(at: Point) -> Result<Point> {
    match at.iter().all(|mm| mm.abs() <= MAX_MM) {
        true => Ok(at),
        false => Err(Error::invalid(format!(
            "{at:?} is off KiCad's canvas; positions are in millimetres."
        ))),
    }
}

pub fn id_of(item: &Message) -> String {
    item.get(1).text(1)
}

pub fn id(id: &str) -> Message {
    new().with_text(1, id)
}

pub fn is_locked(footprint: &Message) -> bool {
    footprint.whole(5) == 2
}

/// `layer` is a copper layer's own name.
pub fn track(start: Point, end: Point, width: f64, layer: &str, net: &Message) -> Message {
    let inner = layer
        .trim_start_matches("In")
        .trim_end_matches(".Cu")
        .parse()
        .unwrap_or(0);
    let layer = if layer == "B.Cu" {
        BACK_COPPER
    } else {
        FRONT_COPPER + inner
    };
    let track = new()
        .with(2, vector(start))
        .with(3, vector(end))
        .with(4, new().with_whole(1, nanometres(width)));
    track
        .with_whole(6, layer)
        .with(7, net.clone())
        .packed("board.types.Track")
}

/// Round, and through the whole board.
pub fn via(at: Point, diameter: f64, drill: f64, net: &Message) -> Message {
    let hole = new()
        .with_whole(1, FRONT_COPPER)
        .with_whole(2, BACK_COPPER)
        .with(3, vector([drill; 2]))
        .with_whole(4, 1);
    let ring = new()
        .with_whole(1, FRONT_COPPER)
        .with_whole(2, 1)
        .with(3, vector([diameter; 2]));
    let stack = new().with_whole(1, 1).with(3, hole).with_whole(4, 1).with(5, ring);
    new()
        .with(2, vector(at))
        .with(3, stack)
        .with(5, net.clone())
        .with_whole(6, 1)
        .packed("board.types.Via")
}

/// `None` for a rule area or a teardrop.
pub fn emptied(zone: Message) -> Option<Message> {
    [1, 2]
        .contains(&zone.whole(2))
        .then(|| zone.without(9).without(10).packed("board.types.Zone"))
}

pub fn with_value(footprint: Message, value: &str) -> Message {
    footprint.changing(&[8, 3, 2], &|text| text.with_text(5, value))
}

/// A footprint's move. The API gives its pads and drawings in the board's coordinates, so each must be moved too.
pub struct Motion {
    from: Point,
    to: Point,
    turn: f64,
}

impl Motion {
    pub fn of(footprint: &Message, to: Point, rotation: f64) -> Self {
        Self {
            from: point(&footprint.get(2)),
            to,
            turn: rotation - footprint.get(3).double(1),
        }
    }

    pub fn apply(&self, footprint: Message) -> Result<Message> {
        let (mut definition, mut items) = (footprint.get(6), Vec::new());
        for packed in definition.each(11) {
            let item = match packed.unpacked() {
                (kind, field) if kind == "Field" => self.field(field),
                (kind, text) if kind == "BoardText" => text.changing(&[2], &|text| self.text(text)),
                (kind, pad) if kind == "Pad" => {
                    self.points(pad, &[7]).changing(&[6], &|stack| self.angle(stack, 6))
                }
                (kind, drawing) if kind == "BoardGraphicShape" => {
                    drawing.changing(&[1], &|shape| self.shape(shape))
                }
                (kind, zone) if kind == "Zone" => {
                    zone.without(10).changing(&[4], &|outline| self.polygons(outline))
                }
                (kind, model) if kind == "Footprint3DModel" => model,
                (kind, _) => {
                    let message = format!(
                        "A footprint that holds a {kind} cannot be moved through KiCad's API."
                    );
                    return Err(Error::new(crate::cli::UNSUPPORTED, message)
                        .hint("Ask the owner to move it."));
                }
            };
            items.push(packed.with(2, item));
        }
        let fields = |owner: Message| {
            (7..=10)
                .fold(owner, |owner, number| owner.changing(&[number], &|field| self.field(field)))
        };
        definition = fields(definition.with_all(11, items));
        Ok(self
            .angle(fields(footprint), 3)
            .with(2, vector(self.to))
            .with(6, definition))
    }

    fn moved(&self, [x, y]: Point) -> Message {
        vector(placed([x - self.from[0], y - self.from[1]], self.to, self.turn))
    }

    fn points(&self, owner: Message, numbers: &[u32]) -> Message {
        numbers.iter().fold(owner, |owner, number| {
            let moved = self.moved(point(&owner.get(*number)));
            owner.with(*number, moved)
        })
    }

    fn angle(&self, owner: Message, number: u32) -> Message {
        let degrees = (owner.get(number).double(1) + self.turn).rem_euclid(360.0);
        owner.with(number, new().with_double(1, degrees))
    }

    fn field(&self, field: Message) -> Message {
        field.changing(&[3, 2], &|text| self.text(text))
    }

    fn text(&self, text: Message) -> Message {
        self.points(text, &[2])
            .changing(&[3], &|attributes| self.angle(attributes, 4))
    }

    fn shape(&self, mut shape: Message) -> Message {
        // A rectangle can only be upright.
        if shape.has(5) && self.turn % 90.0 != 0.0 {
            let [a, b] = [1, 2].map(|corner| point(&shape.get(5).get(corner)));
            let corners =
                [a, [b[0], a[1]], b, [a[0], b[1]]].map(|corner| new().with(1, vector(corner)));
            let outline = new().with_all(1, corners).with_whole(2, 1);
            shape = shape.without(5).with(8, new().with(1, new().with(1, outline)));
        }
        for (kind, numbers) in
            [(4, &[1, 2][..]), (5, &[1, 2]), (6, &[1, 2, 3]), (7, &[1, 2]), (9, &[1, 2, 3, 4])]
        {
            shape = shape.changing(&[kind], &|geometry| self.points(geometry, numbers));
        }
        shape.changing(&[8], &|polygons| self.polygons(polygons))
    }

    fn polygons(&self, set: Message) -> Message {
        let corner = |corner: Message| match corner.has(2) {
            true => corner.changing(&[2], &|arc| self.points(arc, &[1, 2, 3])),
            false => self.points(corner, &[1]),
        };
        set.changing(&[1, 1, 1], &corner).changing(&[1, 2, 1], &corner)
    }
}
