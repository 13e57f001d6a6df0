//! As much of accessibility as it takes to operate another application's windows.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use objc2_application_services::{AXError, AXUIElement, AXValue, AXValueType};
use objc2_core_foundation::{
    CFArray, CFBoolean, CFRetained, CFString, CFType, CGPoint, CGRect, CGSize, ConcreteType,
};

use super::{cf, consent, failed};
use crate::os::macos_rules::grid::Spot;
use crate::{Consent, Error, ErrorKind, Rect, Result};

const PATIENCE_SECONDS: f32 = 1.0;
/// What is set on the system-wide element holds for the whole process, so this is what reading controls needs.
const PROCESS_PATIENCE_SECONDS: f32 = 2.0;
const LISTING_TIME: Duration = Duration::from_secs(2);

type GetWindow = unsafe extern "C" fn(&AXUIElement, &mut u32) -> AXError;

/// No public function ties an element to its window's number. Looking this one up keeps its loss from being fatal.
static GET_WINDOW: LazyLock<Option<GetWindow>> = LazyLock::new(|| {
    // SAFETY: the function has that signature, and a null address becomes `None`.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, c"_AXUIElementGetWindow".as_ptr());
        std::mem::transmute::<*mut c_void, Option<GetWindow>>(address)
    }
});

pub struct Element(CFRetained<AXUIElement>);

impl Element {
    fn new(element: CFRetained<AXUIElement>, patience: f32) -> Self {
        // SAFETY: the element is valid and the timeout positive.
        unsafe { element.set_messaging_timeout(patience) };
        Self(element)
    }

    pub fn system() -> Self {
        // SAFETY: it has no preconditions.
        Self::new(unsafe { AXUIElement::new_system_wide() }, PROCESS_PATIENCE_SECONDS)
    }

    pub fn application(pid: i32) -> Self {
        // SAFETY: it takes any process id.
        Self::new(unsafe { AXUIElement::new_application(pid) }, PATIENCE_SECONDS)
    }

    /// The control that a click there would reach.
    pub fn at(spot: Spot) -> Option<Self> {
        let (system, mut found) = (Self::system(), ptr::null());
        // SAFETY: `found` is writable, and what a Copy function leaves in it is ours to release.
        unsafe {
            check(system.0.copy_element_at_position(
                spot.x as f32,
                spot.y as f32,
                NonNull::from(&mut found),
            ))
            .ok()?;
            Some(Self::new(CFRetained::from_raw(NonNull::new(found.cast_mut())?), PATIENCE_SECONDS))
        }
    }

    pub fn pid(&self) -> Option<i32> {
        let mut pid = 0;
        // SAFETY: `pid` is writable.
        check(unsafe { self.0.pid(NonNull::from(&mut pid)) })
            .ok()
            .map(|()| pid)
    }

    pub fn window_number(&self) -> Result<Option<u32>> {
        let get_window =
            GET_WINDOW.ok_or_else(|| failed("this macOS does not say which window is which"))?;
        let mut number = 0;
        // SAFETY: both references outlive the call.
        let is_known = has_answer(unsafe { get_window(&self.0, &mut number) })?;
        Ok((is_known && number != 0).then_some(number))
    }

    /// An application's windows on this Space and its minimized ones, each with its number.
    pub fn windows(&self) -> Result<Vec<(u32, Self)>> {
        let (start, mut windows) = (Instant::now(), Vec::new());
        for window in self
            .read::<CFArray>("AXWindows")?
            .map(|all| cf::items(&all))
            .unwrap_or_default()
        {
            require_in_time(start)?;
            let window = Self::new(window, PATIENCE_SECONDS);
            windows.extend(window.window_number()?.map(|number| (number, window)));
        }
        Ok(windows)
    }

    /// `None` if it has no such attribute, or one of another type.
    fn read<T: ConcreteType>(&self, name: &'static str) -> Result<Option<CFRetained<T>>> {
        let mut value = ptr::null();
        // SAFETY: `value` is writable, and what a Copy function leaves in it is ours to release.
        let value = unsafe {
            let status = self
                .0
                .copy_attribute_value(&CFString::from_static_str(name), NonNull::from(&mut value));
            let is_there = has_answer(status)?;
            NonNull::new(value.cast_mut())
                .filter(|_| is_there)
                .map(|value| CFRetained::from_raw(value))
        };
        Ok(value.and_then(|value| value.downcast().ok()))
    }

    pub fn element(&self, name: &'static str) -> Result<Option<Self>> {
        Ok(self.read(name)?.map(|element| Self::new(element, PATIENCE_SECONDS)))
    }

    pub fn text(&self, name: &'static str) -> Result<String> {
        Ok(self
            .read::<CFString>(name)?
            .map(|text| cf::text(&text))
            .unwrap_or_default())
    }

    pub fn is(&self, name: &'static str) -> Result<bool> {
        Ok(self.read::<CFBoolean>(name)?.is_some_and(|flag| flag.as_bool()))
    }

    /// In points.
    pub fn frame(&self) -> Result<Rect> {
        let mut frame = CGRect::default();
        let parts = self
            .read::<AXValue>("AXPosition")?
            .zip(self.read::<AXValue>("AXSize")?);
        // SAFETY: each destination is of the type named, and a value of another type is refused.
        let is_read = parts.is_some_and(|(position, size)| unsafe {
            position.value(AXValueType::CGPoint, NonNull::from(&mut frame.origin).cast())
                && size.value(AXValueType::CGSize, NonNull::from(&mut frame.size).cast())
        });
        if is_read {
            Ok(cf::rect(frame))
        } else {
            Err(failed("the window does not say where it is"))
        }
    }

    fn write(&self, name: &'static str, value: &CFType) -> Result<()> {
        // SAFETY: the application checks the value's type.
        check(unsafe { self.0.set_attribute_value(&CFString::from_static_str(name), value) })
    }

    pub fn set(&self, name: &'static str, is_on: bool) -> Result<()> {
        self.write(name, CFBoolean::new(is_on))
    }

    pub fn move_to(&self, Rect { x, y, .. }: Rect) -> Result<()> {
        let mut position = CGPoint::new(x.into(), y.into());
        // SAFETY: the source is of the type named.
        let value =
            unsafe { AXValue::new(AXValueType::CGPoint, NonNull::from(&mut position).cast()) };
        self.write(
            "AXPosition",
            value
                .as_deref()
                .ok_or_else(|| failed("macOS would not make a position"))?,
        )
    }

    pub fn resize_to(&self, Rect { w, h, .. }: Rect) -> Result<()> {
        let mut size = CGSize::new(w.into(), h.into());
        // SAFETY: the source is of the type named.
        let value = unsafe { AXValue::new(AXValueType::CGSize, NonNull::from(&mut size).cast()) };
        self.write(
            "AXSize",
            value
                .as_deref()
                .ok_or_else(|| failed("macOS would not make a size"))?,
        )
    }

    /// For an element that has just answered. An action that opens a modal dialog or quits never replies.
    pub fn perform(&self, action: &'static str) -> Result<()> {
        // SAFETY: the element and the name are valid.
        match unsafe { self.0.perform_action(&CFString::from_static_str(action)) } {
            AXError::CannotComplete => Ok(()),
            status => check(status),
        }
    }
}

/// Bounds a series of requests to an application that answers each, but slowly.
pub fn require_in_time(start: Instant) -> Result<()> {
    if start.elapsed() < LISTING_TIME {
        Ok(())
    } else {
        check(AXError::CannotComplete)
    }
}

/// Applications have many ways to say that they lack something, and only these mean more.
fn has_answer(status: AXError) -> Result<bool> {
    match status {
        AXError::CannotComplete | AXError::APIDisabled => check(status).map(|()| false),
        _ => Ok(status == AXError::Success),
    }
}

fn check(status: AXError) -> Result<()> {
    match status {
        AXError::Success => Ok(()),
        AXError::APIDisabled if !consent::is_given(Consent::Accessibility) => {
            Err(consent::refusal(Consent::Accessibility))
        }
        AXError::InvalidUIElement => {
            Err(Error::new(ErrorKind::WindowGone, "the window has closed"))
        }
        AXError::CannotComplete => Err(failed("the window's application is not answering")
            .with_remedy("Wait, then try again.")),
        AXError(code) => {
            Err(failed(format!("the window's application refused (accessibility error {code})")))
        }
    }
}
