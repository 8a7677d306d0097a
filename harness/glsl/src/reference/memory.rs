//! Buffers, texels and shared variables, and the races on them.
//!
//! Invocations run in one order here, and in any on a GPU. So each word remembers who has touched
//! it during the current draw or dispatch. A read that races with a write is undefined. If the read
//! came first, that is known too late: the word is marked, and the caller starts again. Racing
//! writes leave any of their values, but racing atomic operations of one commutative kind leave the
//! one total.

use rustc_hash::{FxHashMap, FxHashSet};

use super::number::Lane;
use crate::error::{Error, Result};
use crate::ir::{AtomicOp, BinaryOp, Scalar};

/// The most words in all buffers, textures and framebuffers together.
const MAX_WORDS: usize = 1 << 24;

/// Names an array of words.
pub(super) type Area = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Word {
    pub area: Area,
    pub index: usize,
}

/// Who makes an access, and when. A field is `None` where several accesses differ in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Accessor {
    /// Each vertex and each fragment is a group of its own.
    pub group: Option<u32>,
    pub invocation: Option<u32>,
    /// The number of barriers that its group has passed.
    pub epoch: u32,
}

impl Accessor {
    fn races_with(self, later: Self) -> bool {
        self.group != later.group
            || (self.invocation != later.invocation && self.epoch == later.epoch)
    }

    /// Stands for the accesses in `earlier` that still matter, and for this one.
    fn after(self, earlier: Option<Self>) -> Self {
        match earlier {
            Some(earlier) if earlier.group != self.group => Self {
                group: None,
                ..self
            },
            Some(earlier) if earlier.races_with(self) => Self {
                invocation: None,
                ..self
            },
            _ => self,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct History {
    readers: Option<Accessor>,
    writers: Option<Accessor>,
    /// The operation of all the writes in `writers`, if they were atomic and of one kind.
    atomic: Option<(AtomicOp, Scalar)>,
}

#[derive(Default)]
pub(super) struct Memory {
    areas: Vec<Vec<Lane>>,
    words: usize,
    /// What shaders can write now, as it was before. It is empty if races are not followed.
    originals: Vec<(Area, Vec<Lane>)>,
    histories: FxHashMap<Word, History>,
    racy: FxHashSet<Word>,
    written: FxHashSet<Area>,
    /// The areas that helper invocations have read.
    peeked: FxHashSet<Area>,
    /// Whether some write could not be followed, so that any word may have changed.
    is_spoilt: bool,
    must_repeat: bool,
}

impl Memory {
    pub fn allocate(&mut self, words: usize, fill: Lane) -> Result<Area> {
        self.words = self.words.saturating_add(words);
        if self.words > MAX_WORDS {
            return Err(Error::unsupported(format!(
                "more than {MAX_WORDS} words of buffers, texels and pixels"
            )));
        }
        self.areas.push(vec![fill; words]);
        Ok(self.areas.len() - 1)
    }

    pub fn area(&self, area: Area) -> &[Lane] {
        &self.areas[area]
    }

    /// An area, unless a write that could not be followed may have changed it.
    pub fn unspoilt(&self, area: Area) -> Option<&[Lane]> {
        (!self.is_spoilt).then(|| self.area(area))
    }

    pub fn area_mut(&mut self, area: Area) -> &mut [Lane] {
        &mut self.areas[area]
    }

    /// Starts to follow the races on these areas.
    pub fn begin(&mut self, writable: impl Iterator<Item = Area>) {
        self.originals = writable
            .map(|area| (area, self.areas[area].clone()))
            .collect();
        self.racy.clear();
        self.written.clear();
        self.peeked.clear();
        self.is_spoilt = false;
    }

    /// Ends a draw or dispatch, unless it must run again from the start, which is what `false` asks
    /// for.
    pub fn commit(&mut self) -> bool {
        self.histories.clear();
        let is_done = !std::mem::take(&mut self.must_repeat);
        for (area, original) in &self.originals {
            if !is_done {
                self.areas[*area].copy_from_slice(original);
            } else if self.is_spoilt {
                self.areas[*area].fill(Lane::Undefined);
            }
        }
        is_done
    }

    /// Makes an area undefined and untouched, as shared memory is for a new group.
    pub fn forget(&mut self, area: Area) {
        self.areas[area].fill(Lane::Undefined);
        for index in 0..self.areas[area].len() {
            self.histories.remove(&Word { area, index });
        }
    }

    /// Allows for writes of unknown values to unknown places.
    pub fn spoil(&mut self) {
        self.must_repeat |=
            !std::mem::replace(&mut self.is_spoilt, true) && !self.originals.is_empty();
    }

    fn is_followed(&self, word: Word) -> bool {
        self.originals.iter().any(|(area, _)| *area == word.area)
    }

    pub fn read(&mut self, word: Word, reader: Accessor) -> Lane {
        if self.is_followed(word) {
            let history = self.histories.entry(word).or_default();
            history.readers = Some(reader.after(history.readers));
            let races = history
                .writers
                .is_some_and(|writers| writers.races_with(reader));
            if races || self.is_spoilt || self.racy.contains(&word) {
                return Lane::Undefined;
            }
        }
        self.areas[word.area][word.index]
    }

    /// A read by a helper invocation, whose own writes are dropped: undefined if anyone writes the
    /// area.
    pub fn peek(&mut self, word: Word) -> Lane {
        if self.is_spoilt || self.written.contains(&word.area) {
            return Lane::Undefined;
        }
        self.peeked.insert(word.area);
        self.areas[word.area][word.index]
    }

    pub fn write(&mut self, word: Word, writer: Accessor, value: Lane, scalar: Scalar) {
        let earlier = self.record_write(word, writer, None);
        let slot = &mut self.areas[word.area][word.index];
        *slot = match earlier {
            None => value,
            Some(None) => slot.or(value, scalar),
            Some(Some(_)) => Lane::Undefined,
        };
    }

    /// The write of an atomic operation. Read the word first if its old value is used.
    pub fn update(
        &mut self,
        word: Word,
        writer: Accessor,
        op: AtomicOp,
        scalar: Scalar,
        operands: [Lane; 2],
    ) {
        let earlier = self.record_write(word, writer, Some((op, scalar)));
        let slot = &mut self.areas[word.area][word.index];
        let [operand, compare] = operands;
        let combine =
            |op: BinaryOp| Some(Lane::Bits(op.fold(scalar, slot.bits()?, operand.bits()?)));
        let result = match op {
            _ if earlier.is_some_and(|kind| kind != Some((op, scalar))) => None,
            AtomicOp::Add => combine(BinaryOp::Add),
            AtomicOp::Min => combine(BinaryOp::Min),
            AtomicOp::Max => combine(BinaryOp::Max),
            AtomicOp::And => combine(BinaryOp::And),
            AtomicOp::Or => combine(BinaryOp::Or),
            AtomicOp::Xor => combine(BinaryOp::Xor),
            AtomicOp::Exchange => Some(if earlier.is_some() {
                slot.or(operand, scalar)
            } else {
                operand
            }),
            AtomicOp::CompareExchange if earlier.is_some() => None,
            AtomicOp::CompareExchange => slot
                .bits()
                .zip(compare.bits())
                .map(|(old, compare)| if old == compare { operand } else { *slot }),
        };
        *slot = result.unwrap_or(Lane::Undefined);
    }

    /// If the write races with earlier ones, gives the atomic operation that they share, if any.
    fn record_write(
        &mut self,
        word: Word,
        writer: Accessor,
        atomic: Option<(AtomicOp, Scalar)>,
    ) -> Option<Option<(AtomicOp, Scalar)>> {
        let history = self
            .is_followed(word)
            .then(|| self.histories.entry(word).or_default())?;
        self.must_repeat |= self.written.insert(word.area) && self.peeked.contains(&word.area);
        if history
            .readers
            .is_some_and(|readers| readers.races_with(writer))
        {
            self.must_repeat |= self.racy.insert(word);
        }
        let racing = history
            .writers
            .filter(|writers| writers.races_with(writer))
            .map(|_| history.atomic);
        let is_same_epoch = history
            .writers
            .is_some_and(|writers| writers.epoch == writer.epoch);
        history.atomic =
            atomic.filter(|_| history.atomic == atomic || !(is_same_epoch || racing.is_some()));
        history.writers = Some(writer.after(history.writers));
        racing
    }
}
