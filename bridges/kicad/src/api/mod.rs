//! KiCad's API, from version 9: one request and one answer at a time, on a local socket in NNG's framing.

mod enable;
pub mod items;
mod wire;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use adom_bridge_sdk::{Code, Error, Result};
pub use enable::enable_api;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, sleep, timeout};
pub use wire::Message;

use crate::design::files_in;
use crate::editors::is_same_file;
use crate::installed::Kicad;

pub const FIRST_MAJOR: u32 = 9;
pub const BUSY: Code = Code::KICAD_BUSY;
/// Names the protocol as REQ0.
const GREETING: [u8; 8] = *b"\0SP\0\0\x30\0\0";
const MAX_ANSWER: u64 = 1 << 30;
const BOARD: i64 = 3;

#[cfg(unix)]
type Stream = tokio::net::UnixStream;
#[cfg(windows)]
type Stream = tokio::net::windows::named_pipe::NamedPipeClient;

#[cfg(unix)]
async fn dial(socket: &Path) -> io::Result<Stream> {
    Stream::connect(socket).await
}

#[cfg(windows)]
async fn dial(socket: &Path) -> io::Result<Stream> {
    tokio::net::windows::named_pipe::ClientOptions::new()
        .open(format!(r"\\.\pipe\{}", socket.display()))
}

/// The first instance has `api.sock`, and each later one `api-<pid>.sock`.
fn sockets(kicad: &Kicad) -> Vec<PathBuf> {
    let folder = kicad.socket_folder();
    let listed = files_in(if cfg!(windows) {
        Path::new(r"\\.\pipe\")
    } else {
        &folder
    });
    let names = listed
        .iter()
        .filter_map(|path| path.file_name()?.to_str())
        .filter(|name| name.starts_with("api-") && name.ends_with(".sock"));
    ["api.sock"]
        .into_iter()
        .chain(names)
        .map(|name| folder.join(name))
        .collect()
}

/// A board in an editor.
pub struct OpenBoard {
    pub path: PathBuf,
    document: Message,
    stream: Stream,
    /// KiCad keeps an unfinished commit under it.
    client: String,
}

impl OpenBoard {
    async fn at(socket: &Path) -> Result<Self> {
        let mut stream = dial(socket).await?;
        stream.write_all(&GREETING).await?;
        stream.read_exact(&mut [0; GREETING.len()]).await?;
        let client = format!("adom-bridge-{}", adom_protocol::secret::random_hex::<4>());
        let mut this = Self { path: PathBuf::new(), document: Message::default(), stream, client };
        this.document = this
            .ask_once("common.commands.GetOpenDocuments", Message::default().with_whole(1, BOARD))
            .await?
            .get(1);
        this.path = Path::new(&this.document.get(5).text(2)).join(this.document.text(4));
        Ok(this)
    }

    pub async fn find(kicad: &Kicad, file: &Path) -> Option<Self> {
        open_boards(kicad)
            .await
            .into_iter()
            .find(|board| is_same_file(&board.path, file))
    }

    async fn ask_once(&mut self, name: &str, command: Message) -> Result<Message> {
        let request = Message::default()
            .with(1, Message::default().with_text(2, &self.client))
            .with(2, command.packed(name))
            .encode();
        let id = 0x8000_0001_u32.to_be_bytes();
        self.stream
            .write_all(
                &[&[1][..], &(request.len() as u64 + 4).to_be_bytes(), &id, &request].concat(),
            )
            .await?;
        let (_, length, mut answer) =
            (self.stream.read_u8().await?, self.stream.read_u64().await?, Vec::new());
        (&mut self.stream)
            .take(length.min(MAX_ANSWER))
            .read_to_end(&mut answer)
            .await?;
        let answer = Message::decode(answer.get(id.len()..).unwrap_or_default())?;
        match (answer.get(2).whole(1), answer.get(2).text(2)) {
            (1, _) => Ok(answer.get(3).get(2)),
            (4 | 7, _) => Err(Error::new(BUSY, "KiCad is busy, with a dialog or a tool in use.")
                .hint("kicad_window_info shows its dialogs.")),
            (_, why) => {
                Err(Error::new(Code::KICAD_REFUSED, format!("KiCad refused {name}: {why}")))
            }
        }
    }

    /// A busy KiCad has done nothing, so it is asked again for a while.
    pub async fn ask_within(
        &mut self,
        patience: Duration,
        name: &str,
        command: Message,
    ) -> Result<Message> {
        let until = Instant::now() + patience;
        loop {
            match self.ask_once(name, command.clone()).await {
                Err(why) if why.code == BUSY && Instant::now() < until => {
                    sleep(Duration::from_millis(100)).await
                }
                answer => return answer,
            }
        }
    }

    pub async fn ask(&mut self, name: &str, command: Message) -> Result<Message> {
        self.ask_within(Duration::from_secs(5), name, command).await
    }

    /// The start of a command about the board as a whole.
    pub fn about(&self) -> Message {
        Message::default().with(1, self.document.clone())
    }

    /// The start of a command about its items.
    pub fn about_items(&self) -> Message {
        Message::default().with(1, self.about())
    }

    /// As it would be saved.
    pub async fn text(&mut self) -> Result<String> {
        Ok(self
            .ask("common.commands.SaveDocumentToString", self.about())
            .await?
            .text(2))
    }

    /// Runs one of the editor's own actions.
    pub async fn act(&mut self, action: &str) -> Result<()> {
        match self
            .ask("common.commands.RunAction", Message::default().with_text(1, action))
            .await?
            .whole(1)
        {
            1 => Ok(()),
            _ => Err(Error::new(
                crate::cli::UNSUPPORTED,
                format!("This KiCad has no action {action}."),
            )),
        }
    }
}

pub async fn open_boards(kicad: &Kicad) -> Vec<OpenBoard> {
    let mut boards = Vec::new();
    for socket in sockets(kicad) {
        boards.extend(
            timeout(Duration::from_secs(10), OpenBoard::at(&socket))
                .await
                .ok()
                .and_then(Result::ok),
        );
    }
    boards
}
