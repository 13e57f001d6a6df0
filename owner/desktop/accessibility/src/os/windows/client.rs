//! The connection to UI Automation, and the elements that node ids stand for. For worker threads.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use windows::Win32::System::Com::{CLSCTX_INPROC_SERVER, CoCreateInstance, CoIncrementMTAUsage};
use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::*;
use windows::Win32::UI::HiDpi::{
    DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2, SetProcessDpiAwarenessContext,
};
use windows::Win32::UI::WindowsAndMessaging::STATE_SYSTEM_FOCUSED;

use super::element::{self, Element};
use super::errors::{gone, optional};
use super::worker::PATIENCE;
use super::{Call, window};
use crate::os::windows_rules::address::Part;
use crate::os::windows_rules::control::unsupported;
use crate::os::windows_rules::events::is_whole_window;
use crate::os::windows_rules::table::Table;
use crate::{Error, ErrorKind, NodeId, Result};

/// More than the largest tree that is read at once.
const GENERATION_SIZE: usize = 25_000;

#[derive(Default)]
pub struct Connection {
    client: OnceLock<Arc<Client>>,
    /// UI Automation fails when two threads are the first to start it.
    starting: Mutex<()>,
}

impl Connection {
    pub fn current(&self) -> Option<Arc<Client>> {
        self.client.get().cloned()
    }

    pub fn establish(&self) -> Result<Arc<Client>> {
        let _alone = self.starting.lock();
        if let Some(client) = self.current() {
            return Ok(client);
        }
        let client = Client::new().map_err(|cause| {
            Error::new(ErrorKind::Unavailable, format!("UI Automation is not available: {cause}"))
        })?;
        Ok(self.client.get_or_init(|| Arc::new(client)).clone())
    }
}

pub struct Client {
    automation: IUIAutomation2,
    walker: IUIAutomationTreeWalker,
    request: IUIAutomationCacheRequest,
    /// Shared, so that nothing is asked of COM under the lock.
    elements: Mutex<Table<Arc<Remembered>>>,
}

struct Remembered(IUIAutomationElement);

// SAFETY: these objects are made in the multithreaded apartment, which never ends, and any thread may call them.
unsafe impl Send for Client {}
// SAFETY: as above.
unsafe impl Sync for Client {}
// SAFETY: as above.
unsafe impl Send for Remembered {}
// SAFETY: as above.
unsafe impl Sync for Remembered {}

impl Client {
    fn new() -> windows::core::Result<Self> {
        // Just longer than a caller waits, so that an abandoned thread soon ends.
        let timeout = PATIENCE.as_millis() as u32 + 500;
        // SAFETY: takes constants, on a thread in the multithreaded apartment.
        unsafe {
            // UI Automation scales its rectangles by the process's awareness. This fails if that is set already.
            _ = SetProcessDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2);
            let automation: IUIAutomation2 =
                CoCreateInstance(&CUIAutomation8, None, CLSCTX_INPROC_SERVER)?;
            automation.SetConnectionTimeout(timeout)?;
            automation.SetTransactionTimeout(timeout)?;
            automation.SetAutoSetFocus(false)?;
            let (walker, request) =
                (automation.ControlViewWalker()?, automation.CreateCacheRequest()?);
            element::PROPERTIES
                .iter()
                .try_for_each(|&property| request.AddProperty(property))?;
            // Elements die with their apartment, which would otherwise end with the last worker.
            CoIncrementMTAUsage()?;
            Ok(Self {
                automation,
                walker,
                request,
                elements: Mutex::new(Table::new(GENERATION_SIZE)),
            })
        }
    }
}

impl Call<'_> {
    /// The element as it is now.
    pub fn element(&self, part: &Part) -> Result<Element> {
        let Client { automation, request, elements, .. } = self.client;
        let window = window::raw(self.host.window);
        // SAFETY: every argument is a live object, a local, or a window handle, which the system checks.
        let found = unsafe {
            match part {
                Part::Element(key) | Part::ScrollBar(_, key) => {
                    let known = elements
                        .lock()
                        .get(&self.host.id(Part::Element(key.clone())))
                        .ok_or_else(gone)?;
                    let element =
                        self.answered(known.0.BuildUpdatedCache(request))?.ok_or_else(gone)?;
                    // Lists reuse an element for another row.
                    if !element.may_have_key(key) {
                        return Err(gone());
                    }
                    self.remember(key.clone(), &element);
                    return Ok(element);
                }
                &Part::Announced { object, child } if !is_whole_window(object, child) => {
                    let (mut holder, mut index) = (None, VARIANT::default());
                    let (object, child) = (object.cast_unsigned(), child.cast_unsigned());
                    AccessibleObjectFromEvent(
                        window,
                        object,
                        child,
                        &raw mut holder,
                        &raw mut index,
                    )
                    .map_err(|_| gone())?;
                    let holder = holder.ok_or_else(gone)?;
                    automation
                        .ElementFromIAccessibleBuildCache(&holder, i32::try_from(&index)?, request)
                        .or_else(|refusal| self.if_focused(&holder, &index).ok_or(refusal))
                }
                Part::Window | Part::Announced { .. } => {
                    automation.ElementFromHandleBuildCache(window, request)
                }
                Part::Menu { .. } => return Err(unsupported("a menu item cannot do that")),
            }
        };
        self.answered(found)?.ok_or_else(gone)
    }

    /// UI Automation refuses an object that the system made on a control's behalf, as for classic lists and
    /// for XAML. The one that has the focus can be found another way.
    fn if_focused(&self, holder: &IAccessible, index: &VARIANT) -> Option<IUIAutomationElement> {
        // SAFETY: takes live objects.
        unsafe {
            let state = i32::try_from(&holder.get_accState(index).ok()?).ok()?;
            if state.cast_unsigned() & STATE_SYSTEM_FOCUSED == 0 {
                return None;
            }
            let focused = self
                .client
                .automation
                .GetFocusedElementBuildCache(&self.client.request)
                .ok()?;
            (focused.CurrentProcessId().ok()?.cast_unsigned() == self.host.pid).then_some(focused)
        }
    }

    /// One at a time, so that a list of a million rows neither looks hung nor is read beyond the limits.
    pub fn first_child(&self, parent: &Element) -> Result<Option<Element>> {
        // SAFETY: takes live objects.
        self.answered(unsafe {
            self.client
                .walker
                .GetFirstChildElementBuildCache(&parent.raw, &self.client.request)
        })
    }

    pub fn next_sibling(&self, element: &Element) -> Result<Option<Element>> {
        // SAFETY: takes live objects.
        self.answered(unsafe {
            self.client
                .walker
                .GetNextSiblingElementBuildCache(&element.raw, &self.client.request)
        })
    }

    /// For an element that a pattern gave, which comes without its properties.
    pub fn described(&self, bare: &IUIAutomationElement) -> Result<Element> {
        // SAFETY: takes live objects.
        self.answered(unsafe { bare.BuildUpdatedCache(&self.client.request) })?
            .ok_or_else(gone)
    }

    pub fn remember(&self, key: Vec<i32>, element: &Element) -> NodeId {
        let (id, element) =
            (self.host.id(Part::Element(key)), Arc::new(Remembered(element.raw.clone())));
        let forgotten = self.client.elements.lock().insert(id.clone(), element);
        for element in forgotten {
            drop(element);
            _ = self.progress.note_answer();
        }
        id
    }

    fn answered(
        &self,
        answer: windows::core::Result<IUIAutomationElement>,
    ) -> Result<Option<Element>> {
        self.progress.note_answer()?;
        Ok(optional(answer)?.map(Element::new))
    }
}
