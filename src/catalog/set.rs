//! Typed indices into a [`Catalog`](super::Catalog), and bit sets of them.

use crate::base::index::{TypedIndex, define_index_types};
use std::marker::PhantomData;

define_index_types! {
    /// An affix. Ascending indices are the order in which effects run.
    AffixId(u8);
    /// An interaction between affixes.
    InteractionId(u8);
    /// A prop that an affix drops.
    PropId(u8);
}

/// A set of affixes.
pub type AffixSet = IndexSet<AffixId>;
/// A set of interactions.
pub type InteractionSet = IndexSet<InteractionId>;

const WORD_COUNT: usize = 4;

/// A set of catalog indices, as bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IndexSet<T> {
    words: [u64; WORD_COUNT],
    member_type: PhantomData<T>,
}

impl<T: TypedIndex> IndexSet<T> {
    /// The maximum length of a catalog's list.
    pub const CAPACITY: usize = 64 * WORD_COUNT;
    pub const EMPTY: Self = Self { words: [0; WORD_COUNT], member_type: PhantomData };
    pub const ALL: Self = Self { words: [!0; WORD_COUNT], member_type: PhantomData };

    pub fn with(mut self, member: T) -> Self {
        self.words[member.index() / 64] |= 1 << (member.index() % 64);
        self
    }

    pub fn without(self, member: T) -> Self {
        self.difference(Self::EMPTY.with(member))
    }

    fn combine(self, other: Self, operator: impl Fn(u64, u64) -> u64) -> Self {
        Self { words: std::array::from_fn(|word| operator(self.words[word], other.words[word])), ..self }
    }

    pub fn intersection(self, other: Self) -> Self {
        self.combine(other, |left, right| left & right)
    }

    pub fn union(self, other: Self) -> Self {
        self.combine(other, |left, right| left | right)
    }

    pub fn difference(self, other: Self) -> Self {
        self.combine(other, |left, right| left & !right)
    }

    pub fn contains(self, member: T) -> bool {
        self.words[member.index() / 64] >> (member.index() % 64) & 1 == 1
    }

    pub fn is_superset(self, other: Self) -> bool {
        other.difference(self).is_empty()
    }

    pub fn is_empty(self) -> bool {
        self.words.iter().fold(0, |bits, word| bits | word) == 0
    }

    /// The words folded into one, for hashing.
    #[inline]
    pub fn fold_words(&self) -> u64 {
        self.words.iter().rfold(0, |folded: u64, word| folded.rotate_left(17) ^ word)
    }

    pub fn len(self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The members, by ascending index.
    pub fn iter(self) -> impl Iterator<Item = T> + Clone {
        let (mut words, mut word) = (self.words, 0);
        std::iter::from_fn(move || {
            while *words.get(word)? == 0 {
                word += 1;
            }
            let bit = words[word].trailing_zeros() as usize;
            words[word] &= words[word] - 1;
            Some(T::from_index(64 * word + bit))
        })
    }
}

impl<T: TypedIndex> FromIterator<T> for IndexSet<T> {
    fn from_iter<I: IntoIterator<Item = T>>(members: I) -> Self {
        members.into_iter().fold(Self::EMPTY, Self::with)
    }
}
