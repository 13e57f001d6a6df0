//! The fields that the bridge reads or changes in the items that it sends back to KiCad.
//!
//! Those items have many more fields, and each version of KiCad adds some. A dynamic message keeps
//! whatever is not listed here as it came.
//!
//! Each field is declared with a name and with its number in KiCad's `.proto` files.

use std::sync::LazyLock;

use adom_bridge_sdk::{Error, Result};
use prost_reflect::prost_types::field_descriptor_proto::{Label, Type};
use prost_reflect::prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto};
use prost_reflect::{DescriptorError, DescriptorPool, MessageDescriptor};

static POOL: LazyLock<Result<DescriptorPool, DescriptorError>> = LazyLock::new(|| {
    let mut pool = DescriptorPool::new();
    pool.add_file_descriptor_proto(FileDescriptorProto {
        name: Some("items".into()),
        message_type: [item_messages(), shape_messages()].concat(),
        ..FileDescriptorProto::default()
    })?;
    Ok(pool)
});

/// Returns the description of one of the messages in this file.
pub fn descriptor(name: &str) -> Result<MessageDescriptor> {
    let pool = POOL.as_ref().map_err(Error::internal)?;
    pool.get_message_by_name(name)
        .ok_or_else(|| Error::internal(format!("no message {name}")))
}

/// Declares footprints, what they hold, and zones.
fn item_messages() -> Vec<DescriptorProto> {
    // A placed footprint and its definition both have these fields, under the same numbers.
    let standard_fields = [
        nested("reference_field", 7, "Field"),
        nested("value_field", 8, "Field"),
        nested("datasheet_field", 9, "Field"),
        nested("description_field", 10, "Field"),
    ];
    let placement = [
        encoded("position", 2),
        encoded("orientation", 3),
        integer("locked", 5),
        nested("definition", 6, "FootprintDefinition"),
    ];
    let contents = [repeated(encoded("items", 11))];
    let zone = [
        integer("type", 2),
        nested("outline", 4, "PolygonSet"),
        boolean("filled", 9),
        repeated(encoded("filled_polygons", 10)),
    ];

    vec![
        message("FootprintInstance", placement.into_iter().chain(standard_fields.clone())),
        message("FootprintDefinition", standard_fields.into_iter().chain(contents)),
        message("Field", [nested("board_text", 3, "BoardText")]),
        message("BoardText", [nested("text", 2, "Text")]),
        message(
            "Text",
            [encoded("position", 2), nested("attributes", 3, "TextStyle"), encoded("content", 5)],
        ),
        message("TextStyle", [encoded("angle", 4)]),
        message("Pad", [nested("pad_stack", 6, "PadStack"), encoded("position", 7)]),
        message("PadStack", [encoded("angle", 6)]),
        message("BoardGraphicShape", [nested("shape", 1, "Shape")]),
        message("Zone", zone),
    ]
}

/// Declares the shapes of drawings and of zones' outlines.
fn shape_messages() -> Vec<DescriptorProto> {
    // A shape has exactly one of these.
    let geometries = [
        nested("segment", 4, "Segment"),
        nested("rectangle", 5, "Rectangle"),
        nested("arc", 6, "Arc"),
        nested("circle", 7, "Circle"),
        nested("polygon_set", 8, "PolygonSet"),
        nested("bezier", 9, "Bezier"),
    ];
    let bezier =
        [encoded("start", 1), encoded("control1", 2), encoded("control2", 3), encoded("end", 4)];
    let polygon = [nested("outline", 1, "Polyline"), repeated(nested("holes", 2, "Polyline"))];

    vec![
        message("Shape", geometries),
        message("Segment", [encoded("start", 1), encoded("end", 2)]),
        message("Rectangle", [encoded("top_left", 1), encoded("bottom_right", 2)]),
        message("Arc", [encoded("start", 1), encoded("mid", 2), encoded("end", 3)]),
        message("Circle", [encoded("center", 1), encoded("radius_point", 2)]),
        message("Bezier", bezier),
        message("PolygonSet", [repeated(nested("polygons", 1, "Polygon"))]),
        message("Polygon", polygon),
        message("Polyline", [repeated(nested("nodes", 1, "PolylineNode")), boolean("closed", 2)]),
        message("PolylineNode", [encoded("point", 1), nested("arc", 2, "Arc")]),
    ]
}

fn message(name: &str, fields: impl IntoIterator<Item = FieldDescriptorProto>) -> DescriptorProto {
    DescriptorProto {
        name: Some(name.into()),
        field: fields.into_iter().collect(),
        ..DescriptorProto::default()
    }
}

/// Declares a field that holds another of this file's messages.
fn nested(name: &str, number: i32, message_name: &str) -> FieldDescriptorProto {
    let type_name = Some(format!(".{message_name}"));
    FieldDescriptorProto { type_name, ..field(name, number, Type::Message) }
}

/// Declares a field that is handled whole, as bytes: a text, or a `prost` struct such as a vector.
fn encoded(name: &str, number: i32) -> FieldDescriptorProto {
    field(name, number, Type::Bytes)
}

fn integer(name: &str, number: i32) -> FieldDescriptorProto {
    field(name, number, Type::Int32)
}

fn boolean(name: &str, number: i32) -> FieldDescriptorProto {
    field(name, number, Type::Bool)
}

fn repeated(field: FieldDescriptorProto) -> FieldDescriptorProto {
    FieldDescriptorProto { label: Some(Label::Repeated.into()), ..field }
}

fn field(name: &str, number: i32, field_type: Type) -> FieldDescriptorProto {
    FieldDescriptorProto {
        name: Some(name.into()),
        number: Some(number),
        label: Some(Label::Optional.into()),
        r#type: Some(field_type.into()),
        ..FieldDescriptorProto::default()
    }
}
