//! Changing a window's state and place, which are the window manager's to grant.

use std::time::Duration;

use x11rb::protocol::xproto::{
    Atom, AtomEnum, ClientMessageEvent, ConfigureWindowAux, ConnectionExt, EventMask, Gravity,
    StackMode, Window,
};
use x11rb::{CURRENT_TIME, NONE};

use super::display::Display;
use super::errors::unless_gone;
use super::manager::FROM_PAGER;
use super::{focus, identity, listing, manager};
use crate::{Error, ErrorKind, Rect, Result, WindowChange};

const CHANGE_TIMEOUT: Duration = Duration::from_secs(2);
const ICONIC_STATE: u32 = 3;
/// Says that a move gives all of x, y, width and height.
const WHOLE_RECT: u32 = 0b1111 << 8;
/// In pixels. A terminal's size is rounded to whole characters.
const SIZE_TOLERANCE: u32 = 32;
/// In pixels. A position that is further off was limited on purpose.
const MAX_BORDER: i32 = 8;

pub fn apply(display: &Display, window: Window, change: &WindowChange) -> Result<()> {
    display.subscribe(window, EventMask::PROPERTY_CHANGE | EventMask::STRUCTURE_NOTIFY)?;
    display.subscribe(display.root, EventMask::PROPERTY_CHANGE | EventMask::SUBSTRUCTURE_NOTIFY)?;
    let target = Target { display, window };
    match change {
        WindowChange::Maximize => target.show().and_then(|()| target.maximize()),
        WindowChange::Minimize | WindowChange::Hide => target.minimize(),
        WindowChange::Restore => target.show().and_then(|()| target.unmaximize()),
        WindowChange::Show => target.show(),
        WindowChange::Bottom => target.lower(),
        WindowChange::Close => return target.close(),
        WindowChange::Bounds(rect) => target.place(*rect),
        WindowChange::Attention(is_wanted) => target.ask_attention(*is_wanted),
        WindowChange::Identity { title, app_id, icon } => {
            identity::set(display, window, title.as_deref(), app_id.as_deref(), icon.as_ref())
        }
    }?;
    // A window manager may announce a state before it has moved the window to match.
    manager::catch_up(display)
}

struct Target<'a> {
    display: &'a Display,
    window: Window,
}

impl Target<'_> {
    fn maximize(&self) -> Result<()> {
        let atoms = &self.display.atoms;
        let both = [atoms._NET_WM_STATE_MAXIMIZED_HORZ, atoms._NET_WM_STATE_MAXIMIZED_VERT];
        self.require_manager("maximize a window")?;
        self.request_states(both, true)?;
        self.confirm("maximized", || Ok(self.has_state(both[0])? && self.has_state(both[1])?))
    }

    fn unmaximize(&self) -> Result<()> {
        let atoms = &self.display.atoms;
        // Leaving full screen comes first, because it may bring an earlier maximized state back.
        for pair in [
            [atoms._NET_WM_STATE_FULLSCREEN, NONE],
            [atoms._NET_WM_STATE_MAXIMIZED_HORZ, atoms._NET_WM_STATE_MAXIMIZED_VERT],
        ] {
            let is_clear = || Ok(!self.has_state(pair[0])? && !self.has_state(pair[1])?);
            if !is_clear()? {
                self.request_states(pair, false)?;
                self.confirm("restored", is_clear)?;
            }
        }
        Ok(())
    }

    fn minimize(&self) -> Result<()> {
        self.require_manager("minimize a window")?;
        self.request(self.display.atoms.WM_CHANGE_STATE, [ICONIC_STATE, 0, 0, 0, 0])?;
        self.confirm("minimized", || self.is_minimized())
    }

    fn show(&self) -> Result<()> {
        if !self.is_minimized()? {
            return Ok(());
        }
        let in_use = focus::focused(self.display)?;
        // Not every window manager honours this, but those that do leave the focus alone.
        self.request_states([self.display.atoms._NET_WM_STATE_HIDDEN, NONE], false)?;
        if self.is_minimized()? {
            self.display.connection.map_window(self.window)?.check()?;
            manager::catch_up(self.display)?;
        }
        self.confirm("shown", || Ok(!self.is_minimized()?))?;
        focus::await_unfolded(self.display, self.window)?;
        if let Some(in_use) = in_use
            && focus::focused(self.display)? == Some(self.window)
        {
            unless_gone(focus::activate(self.display, in_use))?;
        }
        Ok(())
    }

    fn lower(&self) -> Result<()> {
        let restack = self.display.atoms._NET_RESTACK_WINDOW;
        if manager::supports(self.display, restack)? {
            self.request(restack, [FROM_PAGER, NONE, StackMode::BELOW.into(), 0, 0])?;
        } else {
            self.configure(ConfigureWindowAux::new().stack_mode(StackMode::BELOW))?;
        }
        // A dialog stays above its parent, wherever that is.
        if !self
            .display
            .list_property(self.window, AtomEnum::WM_TRANSIENT_FOR)?
            .is_empty()
        {
            return Ok(());
        }
        self.confirm("put behind the others", || {
            for window in listing::bottom_to_top(self.display)?
                .into_iter()
                .take_while(|&w| w != self.window)
            {
                if unless_gone(Target { window, ..*self }.may_stay_below())? == Some(false) {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    fn may_stay_below(&self) -> Result<bool> {
        let atoms = &self.display.atoms;
        let types = self.display.list_property(self.window, atoms._NET_WM_WINDOW_TYPE)?;
        Ok(types.contains(&atoms._NET_WM_WINDOW_TYPE_DESKTOP)
            || self.has_state(atoms._NET_WM_STATE_BELOW)?
            || !focus::is_viewable(self.display, self.window)?)
    }

    /// Asks the application itself, since a window manager kills one that cannot be asked.
    fn close(&self) -> Result<()> {
        let Display { connection, atoms, .. } = self.display;
        if !self
            .display
            .list_property(self.window, atoms.WM_PROTOCOLS)?
            .contains(&atoms.WM_DELETE_WINDOW)
        {
            let message = format!("window {} takes no requests to close", self.window);
            return Err(Error::new(ErrorKind::Unsupported, message)
                .with_remedy("Quit the application by its own means, or end its process."));
        }
        let request = [atoms.WM_DELETE_WINDOW, CURRENT_TIME, 0, 0, 0];
        let message = ClientMessageEvent::new(32, self.window, atoms.WM_PROTOCOLS, request);
        Ok(connection
            .send_event(false, self.window, EventMask::NO_EVENT, message)?
            .check()?)
    }

    /// The window may end up only near `wanted`, as its own limits and the window manager's allow.
    fn place(&self, wanted: Rect) -> Result<()> {
        let is_position = |at| i16::try_from(at).is_ok();
        let is_length = |length| i16::try_from(length).is_ok_and(|length| length > 0);
        if !(is_position(wanted.x)
            && is_position(wanted.y)
            && is_length(wanted.w)
            && is_length(wanted.h))
        {
            return Err(Error::new(ErrorKind::Failed, "no window can have these bounds")
                .with_remedy(
                    "Give a position within 32767 of the origin, and a size from 1 to 32767.",
                ));
        }
        let rect = || listing::describe(self.display, self.window).map(|window| window.rect);
        self.unmaximize()?;
        let before = rect()?;
        self.request_rect(wanted)?;
        // Window managers disagree on whether the position counts the window's own border.
        let first = rect()?;
        let (right, down) = (wanted.x - first.x, wanted.y - first.y);
        if (1..=MAX_BORDER).contains(&right.abs().max(down.abs())) {
            self.request_rect(Rect { x: wanted.x + right, y: wanted.y + down, ..wanted })?;
        }
        self.confirm("moved or resized", || {
            let now = rect()?;
            let size_error = now.w.abs_diff(wanted.w).max(now.h.abs_diff(wanted.h));
            Ok(now != before
                || ((now.x, now.y) == (wanted.x, wanted.y) && size_error < SIZE_TOLERANCE))
        })
    }

    fn request_rect(&self, Rect { x, y, w, h }: Rect) -> Result<()> {
        let action = self.display.atoms._NET_MOVERESIZE_WINDOW;
        if manager::supports(self.display, action)? {
            // Static gravity places the application's own area, whatever the decorations measure.
            let flags = u32::from(Gravity::STATIC) | WHOLE_RECT | FROM_PAGER << 12;
            return self.request(action, [flags, x.cast_unsigned(), y.cast_unsigned(), w, h]);
        }
        self.configure(ConfigureWindowAux::new().x(x).y(y).width(w).height(h).border_width(0))
    }

    fn ask_attention(&self, is_wanted: bool) -> Result<()> {
        let state = self.display.atoms._NET_WM_STATE_DEMANDS_ATTENTION;
        self.require_manager("draw attention to a window")?;
        self.request_states([state, NONE], is_wanted)?;
        // The window in use has the attention already, and window managers do not mark it.
        self.confirm(if is_wanted { "marked" } else { "unmarked" }, || {
            Ok(self.has_state(state)? == is_wanted
                || focus::focused(self.display)? == Some(self.window))
        })
    }

    fn is_minimized(&self) -> Result<bool> {
        self.has_state(self.display.atoms._NET_WM_STATE_HIDDEN)
    }

    fn has_state(&self, state: Atom) -> Result<bool> {
        Ok(self
            .display
            .list_property(self.window, self.display.atoms._NET_WM_STATE)?
            .contains(&state))
    }

    fn require_manager(&self, purpose: &str) -> Result<()> {
        let is_able = manager::supports(self.display, self.display.atoms._NET_WM_STATE)?;
        if is_able {
            Ok(())
        } else {
            Err(Error::unsupported(purpose))
        }
    }

    fn request_states(&self, [first, second]: [Atom; 2], is_on: bool) -> Result<()> {
        self.request(self.display.atoms._NET_WM_STATE, [is_on.into(), first, second, FROM_PAGER, 0])
    }

    fn request(&self, action: Atom, arguments: [u32; 5]) -> Result<()> {
        manager::request(self.display, self.window, action, arguments)?;
        manager::catch_up(self.display)
    }

    fn configure(&self, changes: ConfigureWindowAux) -> Result<()> {
        self.display
            .connection
            .configure_window(self.window, &changes)?
            .check()?;
        manager::catch_up(self.display)
    }

    fn confirm(&self, outcome: &str, holds: impl Fn() -> Result<bool>) -> Result<()> {
        if self.display.await_condition(CHANGE_TIMEOUT, holds)? {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Failed, format!("window {} was not {outcome}", self.window))
            .with_remedy(
                "The window manager or the application does not allow it for this window.",
            ))
    }
}
