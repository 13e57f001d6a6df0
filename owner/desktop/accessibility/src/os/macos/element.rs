//! `AXUIElement` behind the rules' trait.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use objc2_application_services::{
    AXCopyMultipleAttributeOptions, AXError, AXUIElement, AXValue, AXValueType,
};
use objc2_core_foundation::{CFArray, CFRange, CFRetained, CFString, Type};

use super::{processes, values};
use crate::Result;
use crate::os::macos_rules::element::{Element, Value};
use crate::os::macos_rules::status::{self, Circumstances};

const PATIENCE: Duration = Duration::from_secs(2);

type GetWindow = unsafe extern "C" fn(&AXUIElement, &mut u32) -> AXError;

/// No public function ties an element to its window's number. Looking this one up keeps its loss from being fatal.
static GET_WINDOW: LazyLock<Option<GetWindow>> = LazyLock::new(|| {
    // SAFETY: the function has that signature, and a null address becomes `None`.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, c"_AXUIElementGetWindow".as_ptr());
        std::mem::transmute::<*mut c_void, Option<GetWindow>>(address)
    }
});

/// Two are equal when they stand for the same control.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Ax(CFRetained<AXUIElement>);

// SAFETY: an element is a token for something in another process, tied to no thread, and is not changed after `new`.
unsafe impl Send for Ax {}
// SAFETY: as above.
unsafe impl Sync for Ax {}

impl Ax {
    pub fn new(element: CFRetained<AXUIElement>) -> Self {
        // SAFETY: the element is valid and the timeout positive. It holds for this reference alone.
        unsafe { element.set_messaging_timeout(PATIENCE.as_secs_f32()) };
        Self(element)
    }

    pub fn of_process(pid: i32) -> Self {
        // SAFETY: it takes any process id.
        Self::new(unsafe { AXUIElement::new_application(pid) })
    }

    pub fn raw(&self) -> &AXUIElement {
        &self.0
    }

    pub fn pid(&self) -> Option<i32> {
        let mut pid = 0;
        // SAFETY: `pid` is writable.
        (unsafe { self.0.pid(NonNull::from(&mut pid)) } == AXError::Success).then_some(pid)
    }

    pub fn window_number(&self) -> Result<Option<u32>> {
        let (Some(get_window), mut number) = (*GET_WINDOW, 0) else { return Ok(None) };
        // SAFETY: both references outlive the call.
        let is_known = self.ask(|| unsafe { get_window(&self.0, &mut number) })?;
        Ok((is_known && number != 0).then_some(number))
    }

    fn circumstances(&self, start: Instant) -> Circumstances {
        Circumstances {
            has_waited: start.elapsed() >= PATIENCE / 2,
            is_running: self.pid().is_some_and(processes::is_running),
        }
    }

    /// Whether the application had an answer, as opposed to lacking what was asked for.
    pub fn ask(&self, request: impl FnOnce() -> AXError) -> Result<bool> {
        let start = Instant::now();
        match request().0 {
            code if status::is_fault(code) => Err(status::explain(code, self.circumstances(start))),
            code => Ok(code == status::SUCCESS),
        }
    }

    /// # Safety
    ///
    /// `request` must be a Copy function, which on success leaves null or an object that is ours to release.
    unsafe fn copy<T: Type>(
        &self,
        request: impl FnOnce(NonNull<*const T>) -> AXError,
    ) -> Result<Option<CFRetained<T>>> {
        let mut copied = ptr::null();
        let has_answer = self.ask(|| request(NonNull::from(&mut copied)))?;
        // SAFETY: the caller's promise.
        Ok(NonNull::new(copied.cast_mut())
            .filter(|_| has_answer)
            .map(|copied| unsafe { CFRetained::from_raw(copied) }))
    }
}

fn name(name: &'static str) -> CFRetained<CFString> {
    CFString::from_static_str(name)
}

fn index(number: usize) -> isize {
    number.min(i32::MAX as usize).cast_signed()
}

fn each<T>(array: Option<CFRetained<CFArray>>, pick: fn(Value<Ax>) -> Option<T>) -> Option<Vec<T>> {
    Some(
        values::items(&*array?)
            .iter()
            .filter_map(|item| pick(values::decode(item)))
            .collect(),
    )
}

impl Element for Ax {
    fn read<const N: usize>(&self, attributes: [&'static str; N]) -> Result<[Value<Self>; N]> {
        let (start, names) = (Instant::now(), attributes.map(name));
        let (batch, go_on) =
            (CFArray::from_retained_objects(&names), AXCopyMultipleAttributeOptions::empty());
        // SAFETY: a Copy function, given an array of strings.
        let answers = unsafe {
            self.copy(|out| self.0.copy_multiple_attribute_values(batch.as_opaque(), go_on, out))
        }?;
        let mut read = [const { Value::Missing }; N];
        match answers
            .map(|answers| values::items(&answers))
            .filter(|answers| answers.len() == N)
        {
            Some(answers) => {
                // An unread subrole must not pass for none, or a password field would pass for a plain one.
                if answers
                    .iter()
                    .any(|answer| values::error_code(answer) == Some(status::CANNOT_COMPLETE))
                {
                    return Err(status::explain(
                        status::CANNOT_COMPLETE,
                        self.circumstances(start),
                    ));
                }
                read.iter_mut()
                    .zip(answers)
                    .for_each(|(slot, answer)| *slot = values::decode(&answer));
            }
            // Some applications take only one attribute at a time.
            None => {
                for (slot, name) in read.iter_mut().zip(&names) {
                    // SAFETY: a Copy function.
                    let answer =
                        unsafe { self.copy(|out| self.0.copy_attribute_value(name, out)) }?;
                    *slot = answer.map_or(Value::Missing, |answer| values::decode(&answer));
                }
            }
        }
        Ok(read)
    }

    fn list(
        &self,
        attribute: &'static str,
        start: usize,
        most: usize,
    ) -> Result<Option<Vec<Self>>> {
        // SAFETY: a Copy function. It refuses a start beyond the end, and shortens a length.
        let part = unsafe {
            self.copy(|out| {
                self.0
                    .copy_attribute_values(&name(attribute), index(start), index(most), out)
            })
        }?;
        Ok(each(part, Value::element))
    }

    fn count(&self, attribute: &'static str) -> Result<Option<usize>> {
        let mut count = 0;
        // SAFETY: `count` is writable.
        let is_list = self.ask(|| unsafe {
            self.0
                .attribute_value_count(&name(attribute), NonNull::from(&mut count))
        })?;
        Ok(count.try_into().ok().filter(|_| is_list))
    }

    fn text_start(&self, units: usize) -> Result<Option<String>> {
        let mut range = CFRange { location: 0, length: index(units) };
        // SAFETY: the source is of the type named, and the request is a Copy function.
        let text = unsafe {
            let Some(range) = AXValue::new(AXValueType::CFRange, NonNull::from(&mut range).cast())
            else {
                return Ok(None);
            };
            self.copy(|out| {
                self.0
                    .copy_parameterized_attribute_value(&name("AXStringForRange"), &range, out)
            })
        }?;
        Ok(text.and_then(|text| values::decode(&text).text()))
    }

    fn attributes(&self) -> Result<Vec<String>> {
        // SAFETY: a Copy function.
        Ok(each(unsafe { self.copy(|out| self.0.copy_attribute_names(out)) }?, Value::text)
            .unwrap_or_default())
    }

    fn actions(&self) -> Result<Vec<String>> {
        // SAFETY: a Copy function.
        Ok(each(unsafe { self.copy(|out| self.0.copy_action_names(out)) }?, Value::text)
            .unwrap_or_default())
    }

    fn is_settable(&self, attribute: &'static str) -> Result<bool> {
        let mut answer = 0;
        // SAFETY: `answer` is writable.
        Ok(self.ask(|| unsafe {
            self.0
                .is_attribute_settable(&name(attribute), NonNull::from(&mut answer))
        })? && answer != 0)
    }

    fn write(&self, attribute: &'static str, value: Value<Self>) -> Result<()> {
        let value = values::encode(&value)
            .ok_or_else(|| status::unsupported("such a value cannot be set"))?;
        let start = Instant::now();
        // SAFETY: the application checks the value's type.
        match unsafe { self.0.set_attribute_value(&name(attribute), &value) }.0 {
            status::SUCCESS => Ok(()),
            code => Err(status::explain(code, self.circumstances(start))),
        }
    }

    fn perform(&self, action: &'static str) -> Result<()> {
        let start = Instant::now();
        // SAFETY: the element and the name are valid.
        let code = unsafe { self.0.perform_action(&name(action)) }.0;
        let circumstances = self.circumstances(start);
        if status::is_accepted(code, circumstances) {
            Ok(())
        } else {
            Err(status::explain(code, circumstances))
        }
    }

    fn application(&self) -> Option<Self> {
        self.pid().map(Self::of_process)
    }

    fn process_start(&self) -> u64 {
        self.pid().and_then(processes::start_time).unwrap_or(0)
    }
}
