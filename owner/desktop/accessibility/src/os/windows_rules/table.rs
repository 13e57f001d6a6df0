//! Remembers the most recently used of what node ids stand for.

use std::collections::HashMap;

use crate::NodeId;

/// Holds two generations, and forgets the older whenever the newer is full.
pub struct Table<T> {
    generation_size: usize,
    newer: HashMap<NodeId, T>,
    older: HashMap<NodeId, T>,
}

impl<T: Clone> Table<T> {
    pub fn new(generation_size: usize) -> Self {
        Self { generation_size, newer: HashMap::new(), older: HashMap::new() }
    }

    pub fn get(&self, id: &NodeId) -> Option<T> {
        self.newer.get(id).or_else(|| self.older.get(id)).cloned()
    }

    /// Returns what it forgot, since letting go of an element may wait for its application.
    #[must_use]
    pub fn insert(&mut self, id: NodeId, value: T) -> Vec<T> {
        let mut forgotten: Vec<_> = self.newer.insert(id, value).into_iter().collect();
        if self.newer.len() >= self.generation_size {
            forgotten.extend(
                std::mem::replace(&mut self.older, std::mem::take(&mut self.newer)).into_values(),
            );
        }
        forgotten
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(super::super::seeded())]

        #[test]
        fn it_is_bounded_and_keeps_the_latest(keys in prop::collection::vec(0..30u8, 0..100)) {
            let (mut table, id) = (Table::new(5), |key: u8| NodeId(key.to_string()));
            for (time, &key) in keys.iter().enumerate() {
                _ = table.insert(id(key), time);
                prop_assert!(table.newer.len() + table.older.len() < 10);
                prop_assert_eq!(table.get(&id(key)), Some(time));
                prop_assert!(keys[..=time].iter().rev().take(5).all(|&key| table.get(&id(key)).is_some()));
            }
        }
    }
}
