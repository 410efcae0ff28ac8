//! Typed indices.

/// Declares newtypes of an integer that index one list each.
macro_rules! define_index_types {
    ($($(#[$doc:meta])* $name:ident($integer:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) $integer);

        impl $name {
            /// The entry's position in its list.
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl $crate::base::index::TypedIndex for $name {
            fn from_index(position: usize) -> Self {
                Self(position as $integer)
            }

            fn index(self) -> usize {
                self.index()
            }
        }
    )*};
}
pub(crate) use define_index_types;

/// An index into one list.
pub trait TypedIndex: Copy {
    /// The index of the entry at `position` in its list.
    fn from_index(position: usize) -> Self;

    /// The entry's position in its list.
    fn index(self) -> usize;
}
