//! Reads and writes the number of a slider, a spin box or a scroll bar.

use futures_util::future::try_join3;
use zbus::zvariant::Value;

use super::client::Client;
use super::protocol::interface::{PROPERTIES, VALUE};
use super::summary::Summary;
use crate::{Range, Result};

/// Reads a control's number and its limits, or returns `None` if it has none.
pub async fn read_range(client: &Client<'_>, control: &Summary) -> Option<Range> {
    if !control.offers(VALUE) || control.is_password() {
        return None;
    }
    let value = client.property(&control.object, VALUE, "CurrentValue");
    let minimum = client.property(&control.object, VALUE, "MinimumValue");
    let maximum = client.property(&control.object, VALUE, "MaximumValue");
    let (value, minimum, maximum) = try_join3(value, minimum, maximum).await.ok()?;
    Some(Range { value, minimum, maximum })
}

/// Asks a control to take `number`, and does not check that it did.
pub async fn write(client: &Client<'_>, control: &Summary, number: f64) -> Result<()> {
    let setting = (VALUE, "CurrentValue", Value::from(number));
    client.command(&control.object, PROPERTIES, "Set", &setting).await
}
