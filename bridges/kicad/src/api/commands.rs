//! The commands that the bridge sends, and the responses to them.
//!
//! A field called `document` holds the board's description, exactly as [`GetOpenDocuments`] gave
//! it.
//!
//! The `tag`s and the other numbers are those of KiCad's own `.proto` files.

use prost::Message;

use super::types::{Any, Encoded, Id, RawText};

/// A request that KiCad carries out.
pub trait Command: Message {
    /// The name of the message's type.
    const NAME: &'static str;
    /// What KiCad sends back.
    type Response: Message + Default;
}

/// Lists the documents of one type that the editor has open.
#[derive(Message)]
pub struct GetOpenDocuments {
    #[prost(int32, tag = "1")]
    document_type: i32,
}

impl GetOpenDocuments {
    /// The request for boards, which are KiCad's document type 3.
    pub const BOARDS: Self = Self { document_type: 3 };
}

impl Command for GetOpenDocuments {
    const NAME: &'static str = "common.commands.GetOpenDocuments";
    type Response = OpenDocuments;
}

/// The response to [`GetOpenDocuments`].
#[derive(Message)]
pub struct OpenDocuments {
    /// Each is a [`Document`].
    #[prost(bytes = "vec", repeated, tag = "1")]
    pub documents: Vec<Encoded>,
}

/// The description of an open board.
#[derive(Message)]
pub struct Document {
    /// The board's file name, without its folder.
    #[prost(bytes = "vec", tag = "4")]
    pub board_filename: RawText,
    #[prost(message, optional, tag = "5")]
    pub project: Option<Project>,
}

/// The project that a [`Document`] belongs to.
#[derive(Message)]
pub struct Project {
    #[prost(bytes = "vec", tag = "2")]
    pub folder: RawText,
}

/// Gets the text that saving the board would write, without writing it.
#[derive(Message)]
pub struct SaveDocumentToString {
    #[prost(bytes = "vec", tag = "1")]
    pub document: Encoded,
}

impl Command for SaveDocumentToString {
    const NAME: &'static str = "common.commands.SaveDocumentToString";
    type Response = DocumentText;
}

/// The response to [`SaveDocumentToString`].
#[derive(Message)]
pub struct DocumentText {
    #[prost(bytes = "vec", tag = "2")]
    pub contents: RawText,
}

/// Saves the board to its file.
#[derive(Message)]
pub struct SaveDocument {
    #[prost(bytes = "vec", tag = "1")]
    pub document: Encoded,
}

impl Command for SaveDocument {
    const NAME: &'static str = "common.commands.SaveDocument";
    type Response = ();
}

/// Runs one of the editor's own actions, as its menus do.
#[derive(Message)]
pub struct RunAction {
    #[prost(string, tag = "1")]
    pub action: String,
}

impl Command for RunAction {
    const NAME: &'static str = "common.commands.RunAction";
    type Response = ActionResult;
}

/// The response to [`RunAction`].
#[derive(Message)]
pub struct ActionResult {
    #[prost(int32, tag = "1")]
    pub status: i32,
}

/// The status by which an [`ActionResult`] or an [`ItemStatus`] reports success.
pub const STATUS_OK: i32 = 1;

/// Lists the board's nets.
#[derive(Message)]
pub struct GetNets {
    #[prost(bytes = "vec", tag = "1")]
    pub document: Encoded,
}

impl Command for GetNets {
    const NAME: &'static str = "board.commands.GetNets";
    type Response = Nets;
}

/// The response to [`GetNets`].
#[derive(Message)]
pub struct Nets {
    #[prost(bytes = "vec", repeated, tag = "1")]
    pub nets: Vec<Encoded>,
}

/// Starts to refill every zone, as an undo step of its own.
#[derive(Message)]
pub struct RefillZones {
    #[prost(bytes = "vec", tag = "1")]
    pub document: Encoded,
}

impl Command for RefillZones {
    const NAME: &'static str = "board.commands.RefillZones";
    type Response = ();
}

/// Says which board a command about items is for.
#[derive(Message)]
pub struct ItemHeader {
    #[prost(bytes = "vec", tag = "1")]
    pub document: Encoded,
}

/// Lists the board's items of one type.
#[derive(Message)]
pub struct GetItems {
    #[prost(message, required, tag = "1")]
    pub header: ItemHeader,
    /// An [`ItemType`].
    #[prost(int32, tag = "2")]
    pub item_type: i32,
}

/// The types of item that the bridge lists, with KiCad's numbers for them.
#[derive(Clone, Copy)]
pub enum ItemType {
    Footprint = 1,
    Zone = 16,
}

impl Command for GetItems {
    const NAME: &'static str = "common.commands.GetItems";
    type Response = Items;
}

/// The response to [`GetItems`].
#[derive(Message)]
pub struct Items {
    #[prost(message, repeated, tag = "3")]
    pub items: Vec<Any>,
}

/// Replaces the items that have the same ids as these.
#[derive(Message)]
pub struct UpdateItems {
    #[prost(message, required, tag = "1")]
    pub header: ItemHeader,
    #[prost(message, repeated, tag = "2")]
    pub items: Vec<Any>,
}

impl Command for UpdateItems {
    const NAME: &'static str = "common.commands.UpdateItems";
    type Response = ItemResults;
}

/// Adds items to the board. KiCad gives them their ids.
#[derive(Message)]
pub struct CreateItems {
    #[prost(message, required, tag = "1")]
    pub header: ItemHeader,
    #[prost(message, repeated, tag = "2")]
    pub items: Vec<Any>,
}

impl Command for CreateItems {
    const NAME: &'static str = "common.commands.CreateItems";
    type Response = ItemResults;
}

/// The response to [`UpdateItems`] and [`CreateItems`].
#[derive(Message)]
pub struct ItemResults {
    #[prost(message, repeated, tag = "3")]
    pub results: Vec<ItemResult>,
}

/// What became of one item.
#[derive(Message)]
pub struct ItemResult {
    #[prost(message, required, tag = "1")]
    pub status: ItemStatus,
    /// The item as the board has it afterwards.
    #[prost(message, required, tag = "2")]
    pub item: Any,
}

/// Whether KiCad accepted an item, and if it did not, the reason.
#[derive(Message)]
pub struct ItemStatus {
    #[prost(int32, tag = "1")]
    pub code: i32,
    #[prost(bytes = "vec", tag = "2")]
    pub error_message: RawText,
}

/// Removes items from the board.
#[derive(Message)]
pub struct DeleteItems {
    #[prost(message, required, tag = "1")]
    pub header: ItemHeader,
    #[prost(message, repeated, tag = "2")]
    pub ids: Vec<Id>,
}

impl Command for DeleteItems {
    const NAME: &'static str = "common.commands.DeleteItems";
    type Response = ();
}

/// Starts to collect this client's changes into one undo step.
#[derive(Message)]
pub struct BeginCommit {}

impl Command for BeginCommit {
    const NAME: &'static str = "common.commands.BeginCommit";
    type Response = CommitStarted;
}

/// The response to [`BeginCommit`].
#[derive(Message)]
pub struct CommitStarted {
    #[prost(bytes = "vec", tag = "1")]
    pub commit_id: Encoded,
}

/// Applies or discards the changes since [`BeginCommit`].
#[derive(Message)]
pub struct EndCommit {
    #[prost(bytes = "vec", tag = "1")]
    pub commit_id: Encoded,
    /// A [`CommitAction`].
    #[prost(int32, tag = "2")]
    pub action: i32,
    /// What the editor's Undo menu calls the step.
    #[prost(string, tag = "3")]
    pub description: String,
}

/// The ways to end a commit, with KiCad's numbers for them.
#[derive(Clone, Copy)]
pub enum CommitAction {
    Apply = 1,
    Discard = 2,
}

impl Command for EndCommit {
    const NAME: &'static str = "common.commands.EndCommit";
    type Response = ();
}
