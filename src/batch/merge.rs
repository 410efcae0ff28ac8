//! Element-wise addition of the integers that aggregates consist of.

use crate::stats::{Moments, PartMoments};

pub(super) trait Merge {
    fn merge(&mut self, other: &Self);
}

impl Merge for u64 {
    fn merge(&mut self, other: &Self) {
        *self += other;
    }
}

impl Merge for Moments {
    fn merge(&mut self, other: &Self) {
        Self::merge(self, other);
    }
}

impl Merge for PartMoments {
    fn merge(&mut self, other: &Self) {
        Self::merge(self, other);
    }
}

impl<T: Merge> Merge for Vec<T> {
    fn merge(&mut self, other: &Self) {
        self.iter_mut().zip(other).for_each(|(total, partial)| total.merge(partial));
    }
}

impl<T: Merge, const N: usize> Merge for [T; N] {
    fn merge(&mut self, other: &Self) {
        self.iter_mut().zip(other).for_each(|(total, partial)| total.merge(partial));
    }
}

/// `None` is data that was not recorded, so a total that includes it is unknown.
impl<T: Merge> Merge for Option<T> {
    fn merge(&mut self, other: &Self) {
        match (self.as_mut(), other) {
            (Some(total), Some(partial)) => total.merge(partial),
            _ => *self = None,
        }
    }
}

/// Implements [`Merge`] for a struct by merging each field. A field that is not listed is a compile error.
macro_rules! impl_merge {
    ($name:ident { $($field:ident),* }) => {
        impl Merge for $name {
            fn merge(&mut self, Self { $($field),* }: &Self) {
                $(Merge::merge(&mut self.$field, $field);)*
            }
        }
    };
}
pub(super) use impl_merge;
