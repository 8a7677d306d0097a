//! The work that one wave has in flight.
//!
//! ALU results are ready after a fixed number of slots, so each half of a register remembers its
//! last write. All other work stays on a list until a flag waits for it. One word for each half and
//! each const says which kinds of work touch it, so an access that is in order never sees a list.

use std::ops::Range;

use super::record::Wait;
use super::registers::boxed_array;
use crate::ir3::Distances;
use crate::ir3::semantics::cell::{Cell, HALVES};
use crate::ir3::semantics::lanes::LaneMask;
use crate::ir3::semantics::source::CONST_SLOTS;

bitflags::bitflags! {
    /// The kinds of work that only a flag completes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Work: u16 {
        /// The result of the SFU, of local memory or of `shfl`.
        const SHORT_RESULT = 1 << 0;
        /// The result of a texture or memory instruction.
        const LONG_RESULT = 1 << 1;
        const PREFETCH = 1 << 2;
        /// A shared register, written by the vector ALU.
        const SHARED_WRITE = 1 << 3;
        const SCALAR_FULL = 1 << 4;
        const SCALAR_HALF = 1 << 5;
        const SCALAR_PREDICATE = 1 << 6;
        /// `a1.x`, written in an early preamble.
        const EARLY_ADDRESS = 1 << 7;
        /// A const, written by `stc`.
        const CONST_STORE = 1 << 8;
        /// A const, written by `ldc.k` or `ldg.k`.
        const CONST_LOAD = 1 << 9;
        /// A source that only `(ss)` shows to have been read.
        const SHORT_READ = 1 << 10;
        /// A source of a long result, which either flag shows to have been read.
        const LONG_READ = 1 << 11;
        const SCALAR_READ = 1 << 12;
    }
}

impl Work {
    pub const READS: Work = Work::SHORT_READ
        .union(Work::LONG_READ)
        .union(Work::SCALAR_READ);
    pub const CONSTS: Work = Work::CONST_STORE.union(Work::CONST_LOAD);
    pub const NEEDS_SY: Work = Work::LONG_RESULT
        .union(Work::PREFETCH)
        .union(Work::CONST_LOAD);

    /// The flags that complete it.
    pub fn cure(self) -> &'static str {
        match self {
            Work::LONG_READ => "needs (ss) or (sy)",
            _ if self.intersects(Work::NEEDS_SY) => "needs (sy)",
            _ => "needs (ss)",
        }
    }

    fn list(self) -> usize {
        match self {
            Work::LONG_READ => EITHER_LIST,
            _ if self.intersects(Work::NEEDS_SY) => SY_LIST,
            _ => SS_LIST,
        }
    }
}

const SS_LIST: usize = 0;
const SY_LIST: usize = 1;
const EITHER_LIST: usize = 2;

/// Consts are numbered after the halves of the registers.
pub(super) fn const_storage(slots: Range<usize>) -> Range<usize> {
    HALVES + slots.start.min(CONST_SLOTS)..HALVES + slots.end.min(CONST_SLOTS)
}

/// One piece of work in flight.
#[derive(Clone, Debug)]
pub(super) struct Pending {
    pub work: Work,
    /// Halves of registers, or the result of [`const_storage`].
    pub storage: Range<usize>,
    pub lanes: LaneMask,
    /// The instruction that started it. A prefetch has none.
    pub producer: Option<usize>,
}

/// The last write of one half of a register.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LastWrite {
    pub lanes: LaneMask,
    pub slot: u64,
    pub producer: u32,
    /// Whether the vector ALU made it, so that readers must keep their distance.
    pub by_alu: bool,
    pub half: bool,
}

/// Everything in flight in one wave.
pub(super) struct Flight {
    work: Box<[Work; HALVES + CONST_SLOTS]>,
    last_writes: Box<[LastWrite; HALVES]>,
    /// For each row, a slot from which the ALU may read it at full width. It may be later than need
    /// be.
    settled_from: Box<[u64; HALVES / 2]>,
    lists: [Vec<Pending>; 3],
    /// What the current instruction starts. It cannot conflict with the instruction's own accesses.
    starting: Vec<Pending>,
    has_touched_consts: bool,
}

impl Flight {
    pub fn new() -> Self {
        let work = boxed_array(Work::empty());
        let last_writes = boxed_array(LastWrite::default());
        Self {
            work,
            last_writes,
            settled_from: boxed_array(0),
            lists: Default::default(),
            starting: Vec::new(),
            has_touched_consts: false,
        }
    }

    /// Forgets all work that needs a flag. ALU results age by themselves.
    pub fn reset(&mut self) {
        self.starting.clear();
        self.complete(Wait::Ss);
        self.complete(Wait::Sy);
        self.has_touched_consts = false;
    }

    /// Whether any work of this wave has been on a const.
    #[inline(always)]
    pub fn has_touched_consts(&self) -> bool {
        self.has_touched_consts
    }

    #[inline(always)]
    pub fn work_at(&self, storage: usize) -> Work {
        self.work[storage]
    }

    /// Whether any of the first rows is touched by a kind of work that is listed for it.
    #[inline(always)]
    pub fn has_work_in_rows(&self, kinds: &[Work]) -> bool {
        let mut met = Work::empty();
        for (&[low, high], &kinds) in self.work.as_chunks().0.iter().zip(kinds) {
            met |= (low | high) & kinds;
        }
        !met.is_empty()
    }

    /// Whether the vector ALU surely keeps its distance if it reads a whole row in `slot`.
    #[inline(always)]
    pub fn is_settled(&self, row: u8, slot: u64) -> bool {
        slot >= self.settled_from[usize::from(row)]
    }

    #[inline(always)]
    pub fn last_write(&self, half: usize) -> &LastWrite {
        &self.last_writes[half]
    }

    #[inline(always)]
    pub fn set_last_write(&mut self, cell: Cell, write: LastWrite, distances: &Distances) {
        if write.by_alu {
            let distance = if write.half {
                distances.other
            } else {
                distances.alu
            };
            let settled_from = &mut self.settled_from[usize::from(cell.row)];
            *settled_from = (*settled_from).max(write.slot + u64::from(distance) + 1);
        }
        for half in cell.ends() {
            self.last_writes[half] = write;
        }
    }

    pub fn pending(&self) -> impl Iterator<Item = &Pending> {
        self.lists.iter().flatten()
    }

    pub fn start(&mut self, pending: Pending) {
        self.starting.push(pending);
    }

    /// Puts the current instruction's work in flight.
    #[inline(always)]
    pub fn issue(&mut self) {
        for index in (0..self.starting.len()).rev() {
            self.add(index);
        }
        self.starting.clear();
    }

    /// Puts one piece of it in flight. The piece is read field by field, since to copy it whole so
    /// soon after it was written stalls the host.
    #[inline(always)]
    fn add(&mut self, index: usize) {
        let Pending {
            work,
            ref storage,
            lanes,
            producer,
        } = self.starting[index];
        let storage = storage.clone();
        self.has_touched_consts |= storage.end > HALVES;
        let list = &mut self.lists[work.list()];
        let kinds = &mut self.work[storage.clone()];
        // Without this, a loop that never waits would grow the list on every trip.
        if kinds.first().is_some_and(|kinds| kinds.contains(work)) {
            let subsumed = |old: &&mut Pending| {
                (old.work, &old.storage) == (work, &storage)
                    && (old.producer == producer || old.lanes & !lanes == 0)
            };
            if let Some(old) = list.iter_mut().find(subsumed) {
                old.lanes |= lanes;
                old.producer = producer;
                return;
            }
        }
        for kinds in kinds.iter_mut() {
            kinds.insert(work);
        }
        list.push(Pending {
            work,
            storage,
            lanes,
            producer,
        });
    }

    /// Completes everything that a flag waits for.
    pub fn complete(&mut self, wait: Wait) {
        for list in [
            if wait == Wait::Sy { SY_LIST } else { SS_LIST },
            EITHER_LIST,
        ] {
            for done in self.lists[list].drain(..) {
                for kinds in &mut self.work[done.storage] {
                    kinds.remove(done.work);
                }
            }
        }
    }
}
