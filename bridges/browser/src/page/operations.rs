//! The operations of `script.js`, each with the types of its arguments and its result.
//!
//! That script runs inside the page, on one element or document. Points and sizes are in CSS
//! pixels, from the top left corner of the frame's view.

use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::cdp::page::Rect;

/// The arguments of a function of `script.js`, tied to its name and its result.
pub trait Operation: Serialize {
    /// The function's name in `script.js`.
    const NAME: &'static str;

    /// The function's result: a type that is read from JSON, or else [`AnElement`].
    type Output;
}

/// The marker for a result that is an element, which stays in the page.
pub enum AnElement {}

/// Searches a document and its open shadow roots. The result is the element if exactly one matches,
/// and otherwise the number of matches.
#[derive(Serialize)]
pub struct Find<'a> {
    pub selector: &'a str,
    /// Which of several matches to take, from 0.
    pub index: Option<usize>,
}

impl Operation for Find<'_> {
    const NAME: &'static str = "find";
    type Output = AnElement;
}

/// Says whether the element is in the page and can be seen.
#[derive(Serialize)]
pub struct IsVisible {}

impl Operation for IsVisible {
    const NAME: &'static str = "isVisible";
    type Output = bool;
}

/// Scrolls the element into view if need be, and finds a point in its frame at which the mouse
/// would hit it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Aim {
    /// Whether being disabled counts as an obstacle.
    pub needs_enabled: bool,
    /// Whether the element is in an `<iframe>`. If so it is always scrolled, because the script
    /// cannot tell whether the `<iframe>` itself is in view.
    pub is_in_iframe: bool,
}

impl Operation for Aim {
    const NAME: &'static str = "aim";
    type Output = PointReport;
}

/// Converts a point within an `<iframe>` to a point of the frame around it.
#[derive(Serialize)]
pub struct ToParentFrame {
    pub x: f64,
    pub y: f64,
}

impl Operation for ToParentFrame {
    const NAME: &'static str = "toParentFrame";
    type Output = PointReport;
}

/// A point at which the mouse would reach an element, or the reason why there is none.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PointReport {
    pub x: Option<f64>,
    pub y: Option<f64>,
    /// What is in the way, such as "it is disabled".
    pub obstacle: Option<String>,
    /// Whether the element has left the page.
    pub is_gone: bool,
}

/// Measures the element within its frame's view.
#[derive(Serialize)]
pub struct BoundingBox {}

impl Operation for BoundingBox {
    const NAME: &'static str = "boundingBox";
    type Output = Rect;
}

/// Gives the element the keyboard focus.
#[derive(Serialize)]
pub struct Focus {}

impl Operation for Focus {
    const NAME: &'static str = "focus";
    type Output = IgnoredAny;
}

/// Prepares a field to have its text replaced.
#[derive(Serialize)]
pub struct BeginFill<'a> {
    pub text: &'a str,
}

impl Operation for BeginFill<'_> {
    const NAME: &'static str = "beginFill";
    type Output = FillStep;
}

/// How far [`BeginFill`] has come.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FillStep {
    /// The old text is selected, and the new text is still to be typed.
    ReadyForTyping,
    /// The same, in a field that takes a password.
    ReadyForPassword,
    /// The field is a picker, such as one for a date, and so its value has been set directly.
    Done,
}

/// Reads a field's value. A password, or a field that has left the page, has none.
#[derive(Serialize)]
pub struct ReadValue {}

impl Operation for ReadValue {
    const NAME: &'static str = "readValue";
    type Output = Option<String>;
}

/// Says whether a document's focus is in a password field, through shadow roots and frames.
#[derive(Serialize)]
pub struct ReadFocus {}

impl Operation for ReadFocus {
    const NAME: &'static str = "readFocus";
    type Output = FocusPlace;
}

/// The result of [`ReadFocus`].
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FocusPlace {
    /// A password field, which holds this text.
    Password(String),
    /// A frame of another origin, which the document cannot look into.
    InForeignFrame,
    Elsewhere,
}

/// Says what kind of field the element is, and where its form sends it.
#[derive(Serialize)]
pub struct DescribeField {}

impl Operation for DescribeField {
    const NAME: &'static str = "describeField";
    type Output = FieldDescription;
}

/// The result of [`DescribeField`].
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FieldDescription {
    pub is_password: bool,
    /// The name under which its form sends it, which may be empty.
    pub name: String,
    /// The most characters that it takes, if it has a limit.
    pub max_length: Option<usize>,
    /// The address that its form goes to, if it is in one.
    pub form_target: Option<String>,
}

/// Finds the field for the user's name that goes with a password field, if that is still empty.
#[derive(Serialize)]
pub struct FindUserField {}

impl Operation for FindUserField {
    const NAME: &'static str = "findUserField";
    type Output = AnElement;
}

/// Chooses options of a `<select>`, and returns their labels.
#[derive(Serialize)]
pub struct SelectOptions {
    /// The label or the value of each option.
    pub wanted: Vec<String>,
}

impl Operation for SelectOptions {
    const NAME: &'static str = "selectOptions";
    type Output = Vec<String>;
}

/// Finds a file input: the element itself, the input that it labels, or an input inside it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FindFileInput {
    /// How many files the input must take.
    pub file_count: usize,
}

impl Operation for FindFileInput {
    const NAME: &'static str = "findFileInput";
    type Output = AnElement;
}

/// Reads the visible text of an element or a document.
#[derive(Serialize)]
pub struct ReadText {}

impl Operation for ReadText {
    const NAME: &'static str = "readText";
    type Output = String;
}

/// Waits until the document stops changing, and says whether it did in time.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WaitUntilSettled {
    /// How long the document must go without a change.
    pub quiet_ms: u64,
    pub timeout_ms: u64,
}

impl Operation for WaitUntilSettled {
    const NAME: &'static str = "waitUntilSettled";
    type Output = bool;
}

/// Waits until the page stops scrolling, and reads its scroll position.
#[derive(Serialize)]
pub struct ReadScrollPosition {}

impl Operation for ReadScrollPosition {
    const NAME: &'static str = "readScrollPosition";
    type Output = ScrollPosition;
}

/// How far a page is scrolled.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScrollPosition {
    /// How far right the page itself is scrolled, in pixels.
    scroll_x: i64,
    /// How far down the page itself is scrolled, in pixels.
    scroll_y: i64,
    /// The height of the whole page, in pixels.
    scroll_height: i64,
}
