//! A bounded memory of what the most recently used node ids stand for.

use std::collections::HashMap;

use crate::NodeId;

/// Holds two generations of values, and forgets the older one whenever the newer one is full.
pub struct RecentlyUsed<T> {
    generation_size: usize,
    newer: HashMap<NodeId, T>,
    older: HashMap<NodeId, T>,
}

impl<T: Clone> RecentlyUsed<T> {
    pub fn new(generation_size: usize) -> Self {
        Self { generation_size, newer: HashMap::new(), older: HashMap::new() }
    }

    pub fn get(&self, id: &NodeId) -> Option<T> {
        self.newer.get(id).or_else(|| self.older.get(id)).cloned()
    }

    /// Stores a value, and returns those that it displaces.
    ///
    /// The caller drops them outside its lock, because the values are UI Automation's elements, and
    /// releasing an element may wait for its application.
    #[must_use]
    pub fn insert(&mut self, id: NodeId, value: T) -> Vec<T> {
        let mut evicted = Vec::new();
        if let Some(replaced) = self.newer.insert(id, value) {
            evicted.push(replaced);
        }
        if self.newer.len() >= self.generation_size {
            let full_generation = std::mem::take(&mut self.newer);
            let oldest_generation = std::mem::replace(&mut self.older, full_generation);
            evicted.extend(oldest_generation.into_values());
        }
        evicted
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::os::native_rules::fixed_seed::fixed_seed;

    const GENERATION_SIZE: usize = 5;

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn it_is_bounded_and_keeps_the_latest(numbers in prop::collection::vec(0..30u8, 0..100)) {
            let ids: Vec<_> = numbers.iter().map(|number| NodeId(number.to_string())).collect();
            let mut recent = RecentlyUsed::new(GENERATION_SIZE);

            for (time, id) in ids.iter().enumerate() {
                let _evicted = recent.insert(id.clone(), time);

                prop_assert!(recent.newer.len() + recent.older.len() < 2 * GENERATION_SIZE);
                prop_assert_eq!(recent.get(id), Some(time));
                let inserted_so_far = &ids[..=time];
                for latest in inserted_so_far.iter().rev().take(GENERATION_SIZE) {
                    prop_assert!(recent.get(latest).is_some());
                }
            }
        }
    }
}
