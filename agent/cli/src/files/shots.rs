//! Saving screenshots: `<cache>/<screen or window>/<time>[.full|.safe].png`, with a `<time>.json` beside them.

use std::collections::HashMap;
use std::io::BufRead;
use std::path::PathBuf;

use adom_os::Home;
use adom_protocol::conversation::broken;
use adom_protocol::{Error, Fields, Reply, Result};
use adom_transfer::{Attributes, Item, Receiver, Staged, disk};
use serde::Serialize;
use serde_json::Value;

use crate::client::endpoint::variable;
use crate::invocation::Request;
use crate::observer::News;

pub const KINDS: [&str; 2] = ["screen", "window"];
pub const STAMP: &str = "%Y-%m-%dT%H-%M-%S%.3f";
const CACHE_HINT: &str =
    "Screenshots are cached here and pruned for you; `adom-desktop janitor` shows how.";

pub fn cache_folder(home: &Home) -> PathBuf {
    let project = Home::of_user()
        .map(|user| user.join("project"))
        .ok()
        .filter(|project| project.is_dir());
    let chosen = variable("ADOM_SHOTS_DIR").and_then(|folder| super::local_path(&folder).ok());
    chosen
        .or(project.map(|project| project.join("screenshots/adom-desktop")))
        .unwrap_or_else(|| home.join("screenshots"))
}

/// The images of one capture.
pub struct Shots {
    taken: jiff::Timestamp,
    sidecar: Option<(String, PathBuf)>,
    /// By name in the stream: where it was saved, and its size.
    saved: HashMap<String, (PathBuf, u64)>,
    is_first_in_cache: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Sidecar<'a> {
    source: &'a str,
    desktop: &'a str,
    timestamp: jiff::Timestamp,
    kind: &'a str,
    full: Image<'a>,
    safe: Image<'a>,
    coord_map: &'a Value,
    rect: &'a Value,
    /// For a popup: its window's sidecar.
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<&'a PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    popup_index: Option<usize>,
}

#[derive(Serialize)]
struct Image<'a> {
    path: Option<&'a PathBuf>,
    size: &'a Value,
    bytes: Option<u64>,
}

impl Shots {
    pub fn receive(
        home: &Home,
        save_to: Option<PathBuf>,
        receiver: &mut Receiver<impl BufRead>,
    ) -> Result<Self> {
        let cache = cache_folder(home);
        let is_first_in_cache =
            save_to.is_none() && !KINDS.iter().any(|kind| cache.join(kind).exists());
        if save_to.is_none() && cache.starts_with(home.root()) {
            home.folder(&cache)?;
        }
        let mut this = Self {
            taken: jiff::Timestamp::now(),
            sidecar: None,
            saved: HashMap::new(),
            is_first_in_cache,
        };
        while let Some(item) = receiver.next_item()? {
            let Item::File { name, .. } = item else {
                return Err(broken("a screenshot was a folder"));
            };
            let parts = name.split_once("/shot").filter(|(kind, ending)| {
                KINDS.contains(kind) && ending.ends_with(".png") && !ending.contains('/')
            });
            let (kind, ending) =
                parts.ok_or_else(|| broken("a screenshot had an unexpected name"))?;
            let path = save_to.clone().unwrap_or_else(|| cache.join(kind));
            let folder = std::fs::create_dir_all(&path)
                .and_then(|()| disk::open_ambient(&path))
                .map_err(|cause| Error::io(path.display(), cause))?;
            // Making the sidecar reserves the name against other agents' captures in the same millisecond.
            while this.sidecar.is_none() {
                let sidecar = path.join(format!(
                    "{}{}.json",
                    this.stamp(),
                    ending.split('.').next().unwrap_or_default()
                ));
                match std::fs::File::create_new(&sidecar) {
                    Err(cause) if cause.kind() == std::io::ErrorKind::AlreadyExists => {
                        this.taken += jiff::SignedDuration::from_millis(1)
                    }
                    reserved => {
                        this.sidecar = reserved.map(|_| Some((kind.to_owned(), sidecar)))?
                    }
                }
            }
            let leaf = format!("{}{ending}", this.stamp());
            let mut staged = Staged::new(&folder)?;
            let checked = receiver.content(staged.file())?;
            staged.seal(Attributes { mode: Some(0o600), modified: None })?;
            staged.publish(leaf.as_ref())?;
            this.saved.insert(name, (path.join(leaf), checked.size));
        }
        Ok(this)
    }

    fn stamp(&self) -> String {
        self.taken.strftime(STAMP).to_string()
    }

    /// Writes the sidecars, and puts the saved paths in place of the stream's names.
    pub fn amend(self, reply: &mut Reply, desktop: &str, request: &Request) -> Result<()> {
        let Some((kind, first_sidecar)) = &self.sidecar else { return Ok(()) };
        let describe = |shot: &mut Fields, popup_index: Option<usize>| {
            let field = |name: &str| shot.get(name).unwrap_or(&Value::Null);
            let saved = |path_field: &str| self.saved.get(field(path_field).as_str()?);
            let image = |path_field, size_field| Image {
                path: saved(path_field).map(|(path, _)| path),
                size: field(size_field),
                bytes: saved(path_field).map(|(_, bytes)| *bytes),
            };
            let (full, safe) =
                (image("localFullPath", "fullSize"), image("localSafePath", "safeSize"));
            safe.path
                .into_iter()
                .for_each(|path| request.observer.tell(|| News::Shot(path.clone())));
            let paths =
                [("localFullPath", full.path.cloned()), ("localSafePath", safe.path.cloned())];
            let (coord_map, parent) = (field("coordMap"), popup_index.map(|_| first_sidecar));
            let rect = &coord_map["screenRect"];
            let sidecar = Sidecar {
                source: &request.call.verb,
                desktop,
                timestamp: self.taken,
                kind,
                full,
                safe,
                coord_map,
                rect,
                parent,
                popup_index,
            };
            let path = popup_index.map_or(first_sidecar.clone(), |index| {
                first_sidecar.with_extension(format!("popup-{index:02}.json"))
            });
            std::fs::write(path, serde_json::to_vec_pretty(&sidecar)?)?;
            shot.get_mut("savedTo")
                .into_iter()
                .for_each(|saved| *saved = serde_json::json!(paths[1].1));
            shot.extend(paths.map(|(name, path)| (name.to_owned(), serde_json::json!(path))));
            std::io::Result::Ok(())
        };
        describe(&mut reply.fields, None)?;
        reply
            .screenshots()
            .zip(1..)
            .try_for_each(|(popup, index)| describe(popup, Some(index)))?;
        if self.is_first_in_cache {
            reply.set("_cacheHint", CACHE_HINT);
        }
        Ok(())
    }
}
