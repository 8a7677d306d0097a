//! What one side's instructions have read and written, from which a failed proof is explained.

use shadersim::storage::Storage;

use crate::term::Term;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    pub index: usize,
    pub writes: bool,
    /// Absent for a condition, and for the history of a memory.
    pub storage: Option<Storage>,
    pub value: Term,
}

/// A proof is first tried with no journal, since most succeed.
pub struct Journal(Option<Vec<Entry>>);

/// Beyond these, an explanation is less precise.
const MOST_ENTRIES: usize = 1 << 21;

impl Journal {
    pub fn new(is_kept: bool) -> Self {
        Self(is_kept.then(Vec::new))
    }

    pub fn is_kept(&self) -> bool {
        self.0.is_some()
    }

    pub fn read(&mut self, index: usize, storage: Storage, value: Term) {
        self.note(index, false, Some(storage), value);
    }

    pub fn write(&mut self, index: usize, storage: Option<Storage>, value: Term) {
        self.note(index, true, storage, value);
    }

    fn note(&mut self, index: usize, writes: bool, storage: Option<Storage>, value: Term) {
        if let Some(entries) = self.0.as_mut().filter(|it| it.len() < MOST_ENTRIES) {
            entries.push(Entry {
                index,
                writes,
                storage,
                value,
            });
        }
    }

    pub fn entries(&self) -> &[Entry] {
        self.0.as_deref().unwrap_or_default()
    }
}
