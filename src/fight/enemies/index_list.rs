//! An ordered list of enemies' indices, with a removal that is cheap while it is short.

/// Up to this many entries are shifted by a copy of fixed length, which needs no call.
const WINDOW_LENGTH: usize = 8;

pub struct IndexList {
    /// The first `length` are in use. A whole window follows them.
    entries: Vec<u32>,
    length: usize,
}

impl IndexList {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { entries: vec![0; capacity + WINDOW_LENGTH], length: 0 }
    }

    pub fn clear(&mut self) {
        self.length = 0;
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[u32] {
        &self.entries[..self.length]
    }

    #[inline(always)]
    pub fn get(&self, position: usize) -> usize {
        debug_assert!(position < self.length);
        self.entries[position] as usize
    }

    #[inline(always)]
    pub fn push(&mut self, index: usize) {
        self.entries[self.length] = index as u32;
        self.length += 1;
    }

    #[inline]
    pub fn insert(&mut self, position: usize, index: usize) {
        if position < self.length {
            self.entries.copy_within(position..self.length, position + 1);
        }
        self.entries[position] = index as u32;
        self.length += 1;
    }

    /// Removes `index`, and returns whether it was there.
    #[inline(always)]
    pub fn remove(&mut self, index: usize) -> bool {
        let Some(position) = self.as_slice().iter().position(|other| *other == index as u32) else { return false };
        match self.entries[position..].first_chunk_mut::<{ WINDOW_LENGTH + 1 }>() {
            Some(window) if self.length - position <= WINDOW_LENGTH => window.copy_within(1.., 0),
            _ => self.entries.copy_within(position + 1..self.length, position),
        }
        self.length -= 1;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removal_keeps_the_order_at_every_length_and_position() {
        for length in 1..=3 * WINDOW_LENGTH {
            for removed in 0..length {
                let mut list = IndexList::with_capacity(length);
                (0..length).for_each(|index| list.push(index));
                assert!(list.remove(removed) && !list.remove(removed));
                assert!(
                    list.as_slice().iter().copied().eq((0..length as u32).filter(|index| *index != removed as u32))
                );
            }
        }
    }
}
