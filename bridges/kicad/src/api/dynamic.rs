//! Reading and changing the fields of a dynamic message by the names that `schema` gives them.
//!
//! A name or a type that the schema lacks is a mistake in this crate, and gives an internal error.
//!
//! An *encoded* field is one that the schema declares as plain bytes, which hold a whole `prost`
//! struct or a text.

use adom_bridge_sdk::{Error, Result};
use prost::Message;
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, ReflectMessage, Value};

use super::schema;
use super::types::{decode, unreadable};

/// Decodes `bytes` as the schema's message called `message_name`.
pub fn decode_dynamic(message_name: &str, bytes: &[u8]) -> Result<DynamicMessage> {
    DynamicMessage::decode(schema::descriptor(message_name)?, bytes).map_err(unreadable)
}

/// Access to a dynamic message's fields by name.
pub trait NamedFields {
    /// Returns an integer field, which is 0 if it is not set.
    fn integer(&self, name: &str) -> Result<i32>;

    /// Decodes a field that the schema declares as encoded. One that is not set gives the default.
    fn read<M: Message + Default>(&self, name: &str) -> Result<M>;

    /// Sets a field that the schema declares as encoded.
    fn write(&mut self, name: &str, value: &impl Message) -> Result<()>;

    /// Sets a field of any type.
    fn set(&mut self, name: &str, value: Value) -> Result<()>;

    /// Removes a field, and returns what it held.
    fn remove(&mut self, name: &str) -> Result<Option<Value>>;

    /// Returns every message that is reached by following the fields in `path`. A repeated field
    /// leads to several, and one that is not set leads to none.
    fn nested_mut(&mut self, path: &[&str]) -> Result<Vec<&mut DynamicMessage>>;

    /// Does what [`Self::nested_mut`] does, for a `path` on which no field is repeated. Returns
    /// `None` if one of the fields is not set.
    fn optional_mut(&mut self, path: &[&str]) -> Result<Option<&mut DynamicMessage>> {
        Ok(self.nested_mut(path)?.pop())
    }

    /// Sets a field to an empty message, or adds one to it if it is repeated. Returns that message.
    fn add_nested(&mut self, name: &str) -> Result<&mut DynamicMessage>;
}

impl NamedFields for DynamicMessage {
    fn integer(&self, name: &str) -> Result<i32> {
        let field = field_of(self, name)?;
        self.get_field(&field).as_i32().ok_or_else(|| wrong_type(name))
    }

    fn read<M: Message + Default>(&self, name: &str) -> Result<M> {
        let field = field_of(self, name)?;
        let value = self.get_field(&field);
        decode(value.as_bytes().ok_or_else(|| wrong_type(name))?)
    }

    fn write(&mut self, name: &str, value: &impl Message) -> Result<()> {
        self.set(name, Value::Bytes(value.encode_to_vec().into()))
    }

    fn set(&mut self, name: &str, value: Value) -> Result<()> {
        let field = field_of(self, name)?;
        self.try_set_field(&field, value).map_err(|_| wrong_type(name))
    }

    fn remove(&mut self, name: &str) -> Result<Option<Value>> {
        let field = field_of(self, name)?;
        Ok(self.take_field(&field))
    }

    fn nested_mut(&mut self, path: &[&str]) -> Result<Vec<&mut DynamicMessage>> {
        let mut reached = vec![self];
        for name in path {
            let mut children = Vec::new();
            for parent in reached {
                children.extend(children_of(parent, name)?);
            }
            reached = children;
        }
        Ok(reached)
    }

    fn add_nested(&mut self, name: &str) -> Result<&mut DynamicMessage> {
        let field = field_of(self, name)?;
        let Kind::Message(descriptor) = field.kind() else { return Err(wrong_type(name)) };
        let empty = Value::Message(DynamicMessage::new(descriptor));

        let added = match self.get_field_mut(&field) {
            Value::List(values) => values.push_mut(empty),
            value => {
                *value = empty;
                value
            }
        };
        added.as_message_mut().ok_or_else(|| wrong_type(name))
    }
}

/// Returns the messages that one field of `parent` holds.
fn children_of<'a>(
    parent: &'a mut DynamicMessage,
    name: &str,
) -> Result<Vec<&'a mut DynamicMessage>> {
    let field = field_of(parent, name)?;
    if !parent.has_field(&field) {
        return Ok(Vec::new());
    }
    match parent.get_field_mut(&field) {
        Value::Message(child) => Ok(vec![child]),
        Value::List(values) => Ok(values.iter_mut().filter_map(Value::as_message_mut).collect()),
        _ => Err(wrong_type(name)),
    }
}

fn field_of(message: &DynamicMessage, name: &str) -> Result<FieldDescriptor> {
    let field = message.descriptor().get_field_by_name(name);
    field.ok_or_else(|| Error::internal(format!("no field {name}")))
}

fn wrong_type(name: &str) -> Error {
    Error::internal(format!("the field {name} has another type"))
}
