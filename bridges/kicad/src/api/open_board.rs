//! Finding the boards that are open in editors, and reading and operating on one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use adom_bridge_sdk::{Code, Error, Result};
use adom_log::LogError;
use tokio::time::timeout;

use super::commands::{
    Document, GetItems, GetNets, GetOpenDocuments, ItemHeader, ItemType, RefillZones, RunAction,
    STATUS_OK, SaveDocument, SaveDocumentToString,
};
use super::connection::Connection;
use super::socket::socket_paths;
use super::types::{Any, Encoded, Net, decode, to_string};
use crate::formats::files::is_same_file;
use crate::installation::Kicad;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const FILL_TIMEOUT: Duration = Duration::from_secs(600);

/// A board in a running editor.
pub struct OpenBoard {
    /// The board's file.
    pub path: PathBuf,
    /// KiCad's description of the board, which each command repeats.
    document: Encoded,
    pub(super) connection: Connection,
}

impl OpenBoard {
    /// Connects to every editor that has its API switched on and answers.
    pub async fn all(kicad: &Kicad) -> Vec<Self> {
        let mut boards = Vec::new();
        for socket in socket_paths(kicad) {
            let attempt = timeout(CONNECT_TIMEOUT, Self::connect(&socket)).await;
            let Some(connected) = attempt.or_warn("KiCad's API did not answer") else { continue };
            if let Some(board) = connected.or_debug("no board is open at a socket of KiCad's") {
                boards.push(board);
            }
        }
        boards
    }

    /// Connects to the editor that has `file` open, if there is one.
    pub async fn find(kicad: &Kicad, file: &Path) -> Option<Self> {
        let boards = Self::all(kicad).await;
        boards.into_iter().find(|board| is_same_file(&board.path, file))
    }

    async fn connect(socket: &Path) -> Result<Self> {
        let mut connection = Connection::open(socket).await?;
        let open = connection.send_once(&GetOpenDocuments::BOARDS).await?;
        let document = open.documents.into_iter().next().unwrap_or_default();

        let Document { board_filename, project } = decode(&document)?;
        let folder = to_string(&project.unwrap_or_default().folder);
        let path = Path::new(&folder).join(to_string(&board_filename));
        Ok(Self { path, document, connection })
    }

    /// Returns the header for a command about this board's items.
    pub(super) fn item_header(&self) -> ItemHeader {
        ItemHeader { document: self.document.clone() }
    }

    /// Returns the board's text as it would be saved.
    pub async fn text(&mut self) -> Result<String> {
        let command = SaveDocumentToString { document: self.document.clone() };
        let response = self.connection.send(&command).await?;
        Ok(to_string(&response.contents))
    }

    /// Returns the board's nets, by name.
    pub async fn nets(&mut self) -> Result<HashMap<String, Net>> {
        let command = GetNets { document: self.document.clone() };
        let response = self.connection.send(&command).await?;

        let mut nets = HashMap::new();
        for description in response.nets {
            let net = Net { description };
            nets.insert(net.name()?, net);
        }
        Ok(nets)
    }

    /// Returns the board's footprints, by id.
    pub async fn footprints(&mut self) -> Result<HashMap<String, Any>> {
        self.items(ItemType::Footprint).await
    }

    /// Returns the board's zones, by id.
    pub async fn zones(&mut self) -> Result<HashMap<String, Any>> {
        self.items(ItemType::Zone).await
    }

    async fn items(&mut self, item_type: ItemType) -> Result<HashMap<String, Any>> {
        let command = GetItems { header: self.item_header(), item_type: item_type as i32 };
        let response = self.connection.send(&command).await?;

        let mut items = HashMap::new();
        for item in response.items {
            items.insert(item.item_id()?, item);
        }
        Ok(items)
    }

    /// Tells the editor to save. It answers the same whether or not it could write the file.
    pub async fn save(&mut self) -> Result<()> {
        let command = SaveDocument { document: self.document.clone() };
        self.connection.send(&command).await
    }

    /// Takes back the editor's latest undo step.
    pub async fn undo(&mut self) -> Result<()> {
        self.run_action("common.Interactive.undo").await
    }

    /// Starts to refill every zone, as an undo step of its own.
    pub async fn refill_all_zones(&mut self) -> Result<()> {
        let command = RefillZones { document: self.document.clone() };
        self.connection.send(&command).await
    }

    /// Starts to fill the zones that the latest commit emptied, within that commit's undo step.
    pub async fn fill_emptied_zones(&mut self) -> Result<()> {
        self.run_action("pcbnew.ZoneFiller.zoneFillDirty").await
    }

    /// Waits until any filling of zones has finished.
    pub async fn wait_for_zones(&mut self) -> Result<()> {
        // KiCad answers every command with "busy" while it fills, so this retries a harmless
        // command until it succeeds.
        let command = GetItems { header: self.item_header(), item_type: ItemType::Zone as i32 };
        self.connection.send_retrying_for(FILL_TIMEOUT, &command).await?;
        Ok(())
    }

    async fn run_action(&mut self, action: &str) -> Result<()> {
        let result = self.connection.send(&RunAction { action: action.into() }).await?;
        if result.status != STATUS_OK {
            let message = format!("This KiCad has no action {action}.");
            return Err(Error::new(Code::KICAD_UNSUPPORTED, message));
        }
        Ok(())
    }
}
