//! An array that is allocated in pages, on demand.

const PAGE_LENGTH: usize = 128;

/// A `u64` for each index, 0 by default.
#[derive(Clone, Debug, Default)]
pub struct PagedArray {
    pages: Vec<Option<Box<[u64; PAGE_LENGTH]>>>,
}

impl PagedArray {
    #[inline]
    pub fn get_mut(&mut self, index: u32) -> &mut u64 {
        let page = index as usize / PAGE_LENGTH;
        if page >= self.pages.len() {
            self.pages.resize(page + 1, None);
        }
        &mut self.pages[page].get_or_insert_with(|| Box::new([0; PAGE_LENGTH]))[index as usize % PAGE_LENGTH]
    }

    /// Whether no entry has been written.
    pub fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    /// The entries that are not 0, by ascending index.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u64)> {
        let pages =
            self.pages.iter().enumerate().filter_map(|(number, page)| Some((number * PAGE_LENGTH, page.as_ref()?)));
        pages.flat_map(|(start, page)| (start as u32..).zip(page.iter().copied())).filter(|(_, value)| *value != 0)
    }
}
