//! The ids of controls. A number is never used twice, so a forgotten control is gone rather than mistaken.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use super::control::Control;
use super::element::Element;
use super::status::gone;
use crate::{NodeId, Result, Role};

/// Half of it holds more than the largest tree that is read.
const CAPACITY: usize = 100_000;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key<E> {
    element: E,
    process_start: u64,
    menu_window: Option<E>,
}

struct Entry {
    number: u64,
    role: Option<Role>,
    last_used: u64,
}

struct Table<E> {
    entries: HashMap<Key<E>, Entry>,
    keys: HashMap<u64, Key<E>>,
    clock: u64,
}

pub struct Names<E> {
    /// Keeps an id from an earlier run from naming something in this one.
    prefix: String,
    capacity: usize,
    table: Mutex<Table<E>>,
}

impl<E: Element> Default for Names<E> {
    fn default() -> Self {
        Self::holding(CAPACITY)
    }
}

impl<E: Element> Names<E> {
    pub fn holding(capacity: usize) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let table = Table { entries: HashMap::new(), keys: HashMap::new(), clock: 0 };
        Self {
            prefix: format!("{:x}:", now.as_micros()),
            capacity,
            table: Mutex::new(table),
        }
    }

    pub fn of_control(&self, control: &Control<E>) -> NodeId {
        self.name(&control.element, control.menu_window.clone(), Some(control.role))
    }

    /// For an element that has not been read, and may be gone already.
    pub fn of_element(&self, element: &E) -> NodeId {
        self.name(element, None, None)
    }

    /// The control as it is now. An application may reuse an element, which a new role gives away.
    pub fn resolve(&self, id: &NodeId) -> Result<Control<E>> {
        let number = id.0.strip_prefix(&self.prefix).and_then(|number| number.parse().ok());
        let (key, role) = number
            .and_then(|number| self.table().recall(number))
            .ok_or_else(gone)?;
        if key.element.process_start() != key.process_start {
            return Err(gone());
        }
        let control = Control::read(key.element, key.menu_window)?;
        if role.is_none_or(|role| role == control.role) {
            Ok(control)
        } else {
            Err(gone())
        }
    }

    fn name(&self, element: &E, menu_window: Option<E>, role: Option<Role>) -> NodeId {
        let key = Key {
            element: element.clone(),
            process_start: element.process_start(),
            menu_window,
        };
        NodeId(format!("{}{}", self.prefix, self.table().number(key, role, self.capacity)))
    }

    fn table(&self) -> MutexGuard<'_, Table<E>> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<E: Element> Table<E> {
    fn number(&mut self, key: Key<E>, role: Option<Role>, capacity: usize) -> u64 {
        self.clock += 1;
        if let Some(entry) = self.entries.get_mut(&key) {
            if entry.role.zip(role).is_none_or(|(before, now)| before == now) {
                (entry.role, entry.last_used) = (entry.role.or(role), self.clock);
                return entry.number;
            }
            self.keys.remove(&entry.number);
        }
        if self.entries.len() >= capacity {
            self.forget_older_half();
        }
        self.keys.insert(self.clock, key.clone());
        self.entries
            .insert(key, Entry { number: self.clock, role, last_used: self.clock });
        self.clock
    }

    fn recall(&mut self, number: u64) -> Option<(Key<E>, Option<Role>)> {
        let key = self.keys.get(&number)?;
        let entry = self.entries.get_mut(key)?;
        self.clock += 1;
        entry.last_used = self.clock;
        Some((key.clone(), entry.role))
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
    use proptest::test_runner::RngSeed;

    use super::super::fake::Fake;
    use super::*;
    use crate::ErrorKind;

    fn id(names: &Names<Fake>, element: &Fake) -> NodeId {
        names.of_control(&Control::read(element.clone(), None).unwrap())
    }

    #[test]
    fn a_reused_element_or_process_id_is_another_control() {
        let (names, element) = (Names::default(), Fake::new("AXButton"));
        let fault = |id| names.resolve(id).err().map(|error| error.kind);
        let first = id(&names, &element);
        assert_eq!((names.of_element(&element), fault(&first)), (first.clone(), None));
        element.clone().text("AXRole", "AXSlider");
        assert_eq!(fault(&first), Some(ErrorKind::Gone));
        let second = id(&names, &element);
        element.state().process_start += 1;
        assert_eq!(fault(&second), Some(ErrorKind::Gone));
        assert!(first != second && second != id(&names, &element));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_table_is_bounded_and_an_id_names_its_control_or_none(uses in prop::collection::vec(0..30usize, 1..90)) {
            let (names, elements) = (Names::holding(8), [(); 30].map(|()| Fake::new("AXButton")));
            let mut given = Vec::new();
            for index in uses {
                let id = id(&names, &elements[index]);
                prop_assert!(names.resolve(&id).is_ok());
                given.push((id, index));
                let table = names.table();
                prop_assert!(table.entries.len() <= 8 && table.keys.len() == table.entries.len());
            }
            for (id, index) in given {
                prop_assert!(names.resolve(&id).ok().is_none_or(|control| control.element == elements[index]));
            }
        }
    }
}
