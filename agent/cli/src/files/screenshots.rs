//! Saving the screenshots that a call brings, each with a JSON sidecar that describes it.
//!
//! A *shot* is the fields of a reply that describe one picture: that of the screen or window, or
//! that of one of its popups. Each shot names a *full* image, and a *safe* image that is small
//! enough to show to a model.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use adom_os::Home;
use adom_protocol::conversation::protocol_violation;
use adom_protocol::{Error, Fields, Reply, Result};
use adom_transfer::{Attributes, Item, Receiver, Staged, disk};
use cap_std::fs::Dir;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::{Value, json};

use super::screenshot_cache::{KINDS, TIME_FORMAT, cache_folder};
use crate::observer::CallEvent;
use crate::request::Request;

const CACHE_HINT: &str =
    "Screenshots are cached here and pruned for you; `adom-desktop janitor` shows how.";
const OWNER_ONLY_MODE: u32 = 0o600;

/// The reply's field for the image at full size.
const FULL_PATH_FIELD: &str = "localFullPath";
/// The reply's field for the image that is small enough to show to a model.
const SAFE_PATH_FIELD: &str = "localSafePath";

/// The images of one capture: of a screen, or of a window and its popups.
pub struct Screenshots {
    taken_at: Timestamp,
    /// This is made when the first image comes.
    main_sidecar: Option<MainSidecar>,
    /// The images that have been saved, by their names in the stream.
    saved: HashMap<String, SavedImage>,
    /// Whether the cache had never been used, in which case the reply explains it.
    is_first_in_cache: bool,
}

/// The sidecar of the screen or window itself, as opposed to those of its popups.
struct MainSidecar {
    kind: String,
    path: PathBuf,
}

struct SavedImage {
    path: PathBuf,
    bytes: u64,
}

/// The parts of an image's name in the stream, which is `<kind>/shot<suffix>`.
struct ImageName<'a> {
    kind: &'a str,
    /// This ends with the extension, as in `.safe.png`.
    suffix: &'a str,
}

impl<'a> ImageName<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let (kind, suffix) = name.split_once("/shot")?;
        let is_valid = KINDS.contains(&kind) && suffix.ends_with(".png") && !suffix.contains('/');
        if is_valid { Some(Self { kind, suffix }) } else { None }
    }

    /// Returns the part of the suffix before its first dot, such as `-12` for the window with the
    /// id 12. It is empty for a screen.
    fn label(&self) -> &str {
        self.suffix.split('.').next().unwrap_or_default()
    }
}

/// The content of a sidecar file.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Sidecar<'a> {
    /// The verb that took the screenshot.
    source: &'a str,
    desktop: &'a str,
    timestamp: Timestamp,
    kind: &'a str,
    full: SidecarImage<'a>,
    safe: SidecarImage<'a>,
    coord_map: &'a Value,
    rect: &'a Value,
    /// The sidecar of the window that a popup belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<&'a Path>,
    #[serde(skip_serializing_if = "Option::is_none")]
    popup_index: Option<usize>,
}

#[derive(Serialize)]
struct SidecarImage<'a> {
    path: Option<&'a Path>,
    size: &'a Value,
    bytes: Option<u64>,
}

impl Screenshots {
    /// Saves the images of a stream in the folder `save_to`, or in the cache if that is `None`.
    pub fn receive(
        home: &Home,
        save_to: Option<PathBuf>,
        receiver: &mut Receiver<impl BufRead>,
    ) -> Result<Self> {
        let cache = cache_folder(home);
        let uses_cache = save_to.is_none();
        let is_first_in_cache = uses_cache && !has_been_used(&cache);
        if uses_cache && cache.starts_with(home.root()) {
            // The state folder may not exist yet. `create_folder` makes it closed to other users.
            home.create_folder(&cache)?;
        }

        let mut screenshots = Self {
            taken_at: Timestamp::now(),
            main_sidecar: None,
            saved: HashMap::new(),
            is_first_in_cache,
        };
        while let Some(item) = receiver.next_item()? {
            let Item::File { name, .. } = item else {
                return Err(protocol_violation("a screenshot was a folder"));
            };
            let Some(image_name) = ImageName::parse(&name) else {
                return Err(protocol_violation("a screenshot had an unexpected name"));
            };
            let folder = save_to.clone().unwrap_or_else(|| cache.join(image_name.kind));
            let image = screenshots.save_image(&image_name, &folder, receiver)?;
            screenshots.saved.insert(name, image);
        }
        Ok(screenshots)
    }

    fn save_image(
        &mut self,
        name: &ImageName<'_>,
        folder: &Path,
        receiver: &mut Receiver<impl BufRead>,
    ) -> Result<SavedImage> {
        let open_folder =
            create_and_open(folder).map_err(|cause| Error::io(folder.display(), cause))?;
        if self.main_sidecar.is_none() {
            let path = self.reserve_sidecar(folder, name.label())?;
            self.main_sidecar = Some(MainSidecar { kind: name.kind.to_owned(), path });
        }

        let file_name = self.file_name(name.suffix);
        let mut staged = Staged::new(&open_folder)?;
        let content = receiver.content(staged.file())?;
        staged.set_attributes(Attributes { mode: Some(OWNER_ONLY_MODE), modified: None })?;
        staged.publish(file_name.as_ref())?;
        Ok(SavedImage { path: folder.join(file_name), bytes: content.size })
    }

    /// Makes an empty sidecar, which reserves the capture's time as a name.
    ///
    /// If another agent took a capture in the same millisecond, this capture gets a later time.
    fn reserve_sidecar(&mut self, folder: &Path, label: &str) -> io::Result<PathBuf> {
        loop {
            let path = folder.join(self.file_name(&format!("{label}.json")));
            match File::create_new(&path) {
                Ok(_empty_file) => return Ok(path),
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
                    self.taken_at += SignedDuration::from_millis(1);
                }
                Err(cause) => return Err(cause),
            }
        }
    }

    fn file_name(&self, suffix: &str) -> String {
        format!("{}{suffix}", self.taken_at.strftime(TIME_FORMAT))
    }

    /// Writes the sidecars, and replaces the stream's names in the reply with the saved paths.
    pub fn complete_reply(self, reply: &mut Reply, desktop: &str, request: &Request) -> Result<()> {
        let Some(main_sidecar) = &self.main_sidecar else { return Ok(()) };
        let finisher = ShotFinisher { screenshots: &self, main_sidecar, desktop, request };

        let not_a_popup = None;
        finisher.finish(&mut reply.fields, not_a_popup)?;
        // The reply's `screenshots` list holds the shots of the popups.
        for (index, popup) in reply.screenshots().enumerate() {
            let popup_index = Some(index + 1);
            finisher.finish(popup, popup_index)?;
        }
        if self.is_first_in_cache {
            reply.set("_cacheHint", CACHE_HINT);
        }
        Ok(())
    }

    /// Describes the saved image that a field of `shot` names, if there is such an image.
    fn image<'a>(
        &'a self,
        shot: &'a Fields,
        path_field: &str,
        size_field: &str,
    ) -> SidecarImage<'a> {
        let name_in_stream = field(shot, path_field).as_str();
        let saved = name_in_stream.and_then(|name| self.saved.get(name));
        SidecarImage {
            path: saved.map(|image| image.path.as_path()),
            size: field(shot, size_field),
            bytes: saved.map(|image| image.bytes),
        }
    }
}

/// Finishes each shot of one reply: the main shot, and the shots of its popups.
struct ShotFinisher<'a> {
    screenshots: &'a Screenshots,
    main_sidecar: &'a MainSidecar,
    desktop: &'a str,
    request: &'a Request,
}

impl ShotFinisher<'_> {
    /// Writes one shot's sidecar, and puts the saved paths into its fields. Popups count from 1.
    fn finish(&self, shot: &mut Fields, popup_index: Option<usize>) -> io::Result<()> {
        let sidecar = self.describe(shot, popup_index);
        if let Some(path) = sidecar.safe.path {
            self.request
                .observer
                .report(|| CallEvent::ScreenshotSaved(path.to_owned()));
        }

        let main_path = &self.main_sidecar.path;
        let sidecar_path = match popup_index {
            Some(index) => main_path.with_extension(format!("popup-{index:02}.json")),
            None => main_path.clone(),
        };
        std::fs::write(sidecar_path, serde_json::to_vec_pretty(&sidecar)?)?;

        let full_path = json!(sidecar.full.path);
        let safe_path = json!(sidecar.safe.path);
        // A bridge's reply may also name the image in `savedTo`.
        if let Some(saved_to) = shot.get_mut("savedTo") {
            *saved_to = safe_path.clone();
        }
        shot.insert(FULL_PATH_FIELD.into(), full_path);
        shot.insert(SAFE_PATH_FIELD.into(), safe_path);
        Ok(())
    }

    fn describe<'a>(&'a self, shot: &'a Fields, popup_index: Option<usize>) -> Sidecar<'a> {
        let coord_map = field(shot, "coordMap");
        let is_popup = popup_index.is_some();
        Sidecar {
            source: &self.request.call.verb,
            desktop: self.desktop,
            timestamp: self.screenshots.taken_at,
            kind: &self.main_sidecar.kind,
            full: self.screenshots.image(shot, FULL_PATH_FIELD, "fullSize"),
            safe: self.screenshots.image(shot, SAFE_PATH_FIELD, "safeSize"),
            coord_map,
            rect: &coord_map["screenRect"],
            parent: if is_popup { Some(&self.main_sidecar.path) } else { None },
            popup_index,
        }
    }
}

fn has_been_used(cache: &Path) -> bool {
    KINDS.iter().any(|kind| cache.join(kind).exists())
}

/// Returns a field of a shot, or `null` if the shot does not have it.
fn field<'a>(shot: &'a Fields, name: &str) -> &'a Value {
    shot.get(name).unwrap_or(&Value::Null)
}

fn create_and_open(folder: &Path) -> io::Result<Dir> {
    std::fs::create_dir_all(folder)?;
    disk::open_ambient(folder)
}
