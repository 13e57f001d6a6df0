//! State that a family of verbs keeps between calls, such as the table of running jobs.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

/// At most one value of each type.
#[derive(Default)]
pub struct SharedState {
    values: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl SharedState {
    /// Returns the value of type `T`, which is made on first use.
    pub fn get<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut values = self.values.lock();
        let value = values
            .entry(TypeId::of::<T>())
            .or_insert_with(|| Arc::new(T::default()));
        // The key is the value's own type, so the downcast succeeds.
        value.clone().downcast().unwrap_or_default()
    }
}
