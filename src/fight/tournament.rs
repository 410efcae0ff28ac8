//! A priority queue of integer keys with fixed leaves, so that any key can be changed or removed.
//!
//! Each node of a binary tree holds the minimum of those below it. A change replays one path to the root, with no
//! branch that depends on the keys. For keys in random order that is faster than a heap.

/// The key of an empty leaf.
pub const EMPTY_KEY: u64 = u64::MAX;

pub struct Tournament {
    /// Node n's children are at 2n and 2n + 1, and the leaves fill the second half. The root, at 1, is not stored.
    nodes: Vec<u64>,
    min_key: u64,
}

impl Tournament {
    /// Reserves memory for `leaf_count` leaves, but the tree is only as deep as [`Self::grow_to`] has needed.
    pub fn new(leaf_count: usize) -> Self {
        let mut nodes = Vec::with_capacity(2 * leaf_count.next_power_of_two());
        nodes.resize(2, EMPTY_KEY);
        Self { nodes, min_key: EMPTY_KEY }
    }

    /// Keeps only the depth that `leaf_count` needs, so that one crowded fight does not slow all the later ones.
    pub fn clear(&mut self, leaf_count: usize) {
        self.nodes.truncate(2 * leaf_count.next_power_of_two());
        self.nodes.fill(EMPTY_KEY);
        self.min_key = EMPTY_KEY;
    }

    #[inline]
    pub fn min_key(&self) -> u64 {
        self.min_key
    }

    #[inline(always)]
    pub fn set(&mut self, leaf_index: usize, mut key: u64) {
        let nodes = self.nodes.as_mut_slice();
        let mut node = nodes.len() / 2 + leaf_index;
        while node > 1 {
            nodes[node] = key;
            key = key.min(nodes[node ^ 1]);
            node /= 2;
        }
        self.min_key = key;
    }

    #[inline]
    pub fn grow_to(&mut self, leaf_count: usize) {
        while leaf_count > self.nodes.len() / 2 {
            self.double();
        }
    }

    /// The tree becomes the left half of one that is a level deeper.
    #[cold]
    fn double(&mut self) {
        let mut level = self.nodes.len() / 2;
        self.nodes[1] = self.min_key;
        self.nodes.resize(4 * level, EMPTY_KEY);
        while level > 0 {
            self.nodes.copy_within(level..2 * level, 2 * level);
            self.nodes[level..2 * level].fill(EMPTY_KEY);
            level /= 2;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::StreamKey;

    #[test]
    fn minimum_key_is_tracked_through_updates_and_growth() {
        let (mut tournament, mut keys) = (Tournament::new(100), [EMPTY_KEY; 100]);
        for step in 0..5000 {
            let leaf_index = StreamKey::new("leaf").draw(step).below((1 + step as usize / 20).min(100));
            keys[leaf_index] = StreamKey::new("key").draw(step).between(1, 5000) as u64;
            tournament.grow_to(leaf_index + 1);
            tournament.set(leaf_index, keys[leaf_index]);
            assert_eq!(Some(tournament.min_key()), keys.into_iter().min());
        }
    }
}
