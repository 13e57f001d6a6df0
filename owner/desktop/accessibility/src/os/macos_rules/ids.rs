//! The ids of controls.
//!
//! An id is a prefix followed by a number that this table hands out. A number is never used twice,
//! so a forgotten control is reported as gone and never mistaken for another.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use super::control::Control;
use super::element::Element;
use crate::os::failures::gone;
use crate::{NodeId, Result, Role};

/// A full table forgets its older half. The newer half is still large enough to hold the ids of any
/// one tree.
const DEFAULT_CAPACITY: usize = 100_000;

/// The most recently used controls, by their ids.
pub struct IdTable<E> {
    /// This keeps an id from an earlier run of the program from naming something in this one.
    prefix: String,
    numbers: Mutex<Numbers<E>>,
}

impl<E: Element> Default for IdTable<E> {
    fn default() -> Self {
        Self::with_capacity(DEFAULT_CAPACITY)
    }
}

impl<E: Element> IdTable<E> {
    fn with_capacity(capacity: usize) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let numbers = Numbers { entries: HashMap::new(), keys: HashMap::new(), clock: 0, capacity };
        Self {
            prefix: format!("{:x}:", now.as_micros()),
            numbers: Mutex::new(numbers),
        }
    }

    pub fn id_of_control(&self, control: &Control<E>) -> NodeId {
        self.id_of(Key::new(&control.element, control.menu_window.clone()), Some(control.role))
    }

    /// Returns the id of an element that has not been read, and may be gone already.
    pub fn id_of_element(&self, element: &E) -> NodeId {
        // Only a part of the menu bar has a menu window: the window through which it was reached.
        // This element came from an event or a list of windows, so it has none.
        let menu_window = None;
        let unknown_role = None;
        self.id_of(Key::new(element, menu_window), unknown_role)
    }

    /// Reads the control that has this id, as it is at present.
    pub fn resolve(&self, id: &NodeId) -> Result<Control<E>> {
        let number = self.parse(id).ok_or_else(gone)?;
        let Known { key, role } = self.lock().look_up(number).ok_or_else(gone)?;
        if key.element.process_start() != key.process_start {
            return Err(gone());
        }

        let control = Control::read(key.element, key.menu_window)?;
        if is_reused(role, Some(control.role)) {
            return Err(gone());
        }
        Ok(control)
    }

    fn id_of(&self, key: Key<E>, role: Option<Role>) -> NodeId {
        let number = self.lock().number_for(key, role);
        NodeId(format!("{}{number}", self.prefix))
    }

    fn parse(&self, id: &NodeId) -> Option<u64> {
        id.0.strip_prefix(&self.prefix)?.parse().ok()
    }

    fn lock(&self) -> MutexGuard<'_, Numbers<E>> {
        self.numbers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Says whether an application has reused an element for another control, as a new role shows.
fn is_reused(earlier_role: Option<Role>, role: Option<Role>) -> bool {
    earlier_role.is_some() && role.is_some() && earlier_role != role
}

/// Everything that makes two controls the same one.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key<E> {
    element: E,
    /// When its process started, which tells that process from a later one with the same id.
    process_start: u64,
    /// For a part of the application's menu bar, the window through which it was reached.
    menu_window: Option<E>,
}

impl<E: Element> Key<E> {
    fn new(element: &E, menu_window: Option<E>) -> Self {
        Self {
            element: element.clone(),
            process_start: element.process_start(),
            menu_window,
        }
    }
}

struct Entry {
    number: u64,
    /// This is `None` until the control has been read.
    role: Option<Role>,
    last_used: u64,
}

/// What is remembered of a numbered control.
struct Known<E> {
    key: Key<E>,
    role: Option<Role>,
}

/// The mapping between controls and numbers, in both directions.
struct Numbers<E> {
    entries: HashMap<Key<E>, Entry>,
    keys: HashMap<u64, Key<E>>,
    /// This goes up by one at every use of the table. Its value serves as the time in `last_used`,
    /// and also as the number of a new control, since it never repeats.
    clock: u64,
    capacity: usize,
}

impl<E: Element> Numbers<E> {
    fn number_for(&mut self, key: Key<E>, role: Option<Role>) -> u64 {
        self.clock += 1;
        if let Some(entry) = self.entries.get_mut(&key) {
            if !is_reused(entry.role, role) {
                entry.role = entry.role.or(role);
                entry.last_used = self.clock;
                return entry.number;
            }
            // The element is now another control, so its old number must no longer find it.
            self.keys.remove(&entry.number);
        }

        if self.entries.len() >= self.capacity {
            self.forget_older_half();
        }
        let number = self.clock;
        self.keys.insert(number, key.clone());
        self.entries
            .insert(key, Entry { number, role, last_used: self.clock });
        number
    }

    fn look_up(&mut self, number: u64) -> Option<Known<E>> {
        let key = self.keys.get(&number)?;
        let entry = self.entries.get_mut(key)?;
        self.clock += 1;
        entry.last_used = self.clock;
        Some(Known { key: key.clone(), role: entry.role })
    }

    fn forget_older_half(&mut self) {
        let mut times: Vec<_> = self.entries.values().map(|entry| entry.last_used).collect();
        times.sort_unstable();
        let median = times.get(times.len() / 2).copied().unwrap_or(0);

        for (_, entry) in self.entries.extract_if(|_, entry| entry.last_used < median) {
            self.keys.remove(&entry.number);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::ErrorKind;
    use crate::os::macos_rules::fake::Fake;
    use crate::os::native_rules::fixed_seed::fixed_seed;

    const CAPACITY: usize = 8;
    const BUTTON_COUNT: usize = 30;

    fn read_id(ids: &IdTable<Fake>, element: &Fake) -> NodeId {
        ids.id_of_control(&element.control())
    }

    fn is_gone(ids: &IdTable<Fake>, id: &NodeId) -> bool {
        ids.resolve(id).is_err_and(|error| error.kind == ErrorKind::Gone)
    }

    #[test]
    fn a_reused_element_or_process_id_is_another_control() {
        let ids = IdTable::default();
        let element = Fake::new("AXButton");
        let button_id = read_id(&ids, &element);
        assert_eq!(ids.id_of_element(&element), button_id);
        assert!(ids.resolve(&button_id).is_ok());

        element.set("AXRole", "AXSlider");
        assert!(is_gone(&ids, &button_id));
        let slider_id = read_id(&ids, &element);
        assert_ne!(slider_id, button_id);

        element.state().process_start += 1;
        assert!(is_gone(&ids, &slider_id));
        assert_ne!(read_id(&ids, &element), slider_id);
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn the_table_is_bounded_and_an_id_names_its_control_or_none(
            indexes in prop::collection::vec(0..BUTTON_COUNT, 1..90),
        ) {
            let ids = IdTable::with_capacity(CAPACITY);
            let buttons: Vec<_> = (0..BUTTON_COUNT).map(|_| Fake::new("AXButton")).collect();

            let mut issued = Vec::new();
            for index in indexes {
                let id = read_id(&ids, &buttons[index]);
                prop_assert!(ids.resolve(&id).is_ok());
                issued.push((id, &buttons[index]));

                let numbers = ids.lock();
                prop_assert!(numbers.entries.len() <= CAPACITY);
                prop_assert_eq!(numbers.keys.len(), numbers.entries.len());
            }

            for (id, button) in issued {
                if let Ok(control) = ids.resolve(&id) {
                    prop_assert!(control.element == *button);
                }
            }
        }
    }
}
