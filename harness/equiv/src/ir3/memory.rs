//! The memories that lanes share, and the const file.
//!
//! A memory's value is its history. A load is a function of that, and a store, an atomic or a fence
//! adds to it. Buffers, images and global memory are one memory, since any two may overlap.
//!
//! Accesses whose addresses differ by a constant, and that do not overlap, may change places: a
//! load looks past such stores, and the stores are kept sorted.

use shadersim::ir3::semantics::arithmetic::Function;
use shadersim::ir3::semantics::memory::{
    Address, Base, ConstFill, ConstValues, MemoryAccess, Resource, Space, StorageBuffer, Texel,
};
use shadersim::ir3::semantics::source::{CONST_SLOTS, Results, Source};
use shadersim::storage::Storage;

use super::Issue;
use crate::outcome::Gap;
use crate::state::Place;
use crate::term::{Op, Term, Terms};

/// How many stores an access may pass.
const REORDERING: usize = 16;
/// The number of an instruction's result that is the memory afterwards.
const EFFECT: u8 = u8::MAX;

/// Some bytes at a constant distance from a base.
#[derive(Clone, Copy)]
struct Extent {
    base: Term,
    offset: i32,
    bytes: u16,
}

impl Extent {
    /// If a history ends with a store that is sure to miss this: the history before that, the
    /// store's extent, and all that it takes.
    fn misses_last_store(self, terms: &Terms, history: Term) -> Option<(Term, Self, Term)> {
        let op @ Op::Store { offset, bytes } = terms.op(history) else {
            return None;
        };
        let [earlier, base, store] = terms.parts(history, op)?;
        let other = Self {
            base,
            offset,
            bytes,
        };
        let ends_before = |a: Self, b: Self| a.offset + i32::from(a.bytes) <= b.offset;
        let is_apart = base == self.base && (ends_before(self, other) || ends_before(other, self));
        is_apart.then_some((earlier, other, store))
    }

    fn store(self, terms: &mut Terms, history: Term, store: Term, reach: usize) -> Term {
        let last = self.misses_last_store(terms, history);
        match last.filter(|(_, other, _)| reach > 0 && other.offset > self.offset) {
            Some((earlier, other, its_store)) => {
                let earlier = self.store(terms, earlier, store, reach - 1);
                other.store(terms, earlier, its_store, 0)
            }
            None => {
                let Self { offset, bytes, .. } = self;
                terms.make(Op::Store { offset, bytes }, &[history, self.base, store])
            }
        }
    }
}

/// What an access names.
struct Reference {
    /// Absent for what no shader can write.
    memory: Option<Place>,
    /// All the values that decide the address.
    values: Vec<Term>,
    extent: Option<Extent>,
}

impl Issue<'_, '_> {
    pub fn access_memory(&mut self, access: &MemoryAccess) -> Result<(), Gap> {
        match access {
            MemoryAccess::Load { address, results } if address.space() == Space::Private => {
                self.load_private(address, results)
            }
            MemoryAccess::Store { address, data } if address.space() == Space::Private => {
                self.store_private(address, data)
            }
            MemoryAccess::Load { address, results } => {
                let components = results.destinations.iter().map(|it| it.component + 1);
                let reference = self.refer(address, components.max().unwrap_or(0).into())?;
                self.load(reference, results)
            }
            MemoryAccess::LoadTexel { texel, results } => {
                let reference = self.refer_to_texel(texel)?;
                self.load(reference, results)
            }
            MemoryAccess::Store { address, data } => {
                let reference = self.refer(address, data.len())?;
                self.store(reference, data)
            }
            MemoryAccess::StoreTexel { texel, data } => {
                let reference = self.refer_to_texel(texel)?;
                self.store(reference, data)
            }
            MemoryAccess::Atomic(atomic) => {
                let mut reference = self.refer(&atomic.address, atomic.data.len())?;
                let data = atomic.expected.iter().chain(&atomic.data);
                let (memory, history) = self.prepare_change(&mut reference, data)?;
                reference.values.push(history);
                let changed = self.unit(EFFECT, false, &reference.values);
                self.write_slot(memory.whole(), None, changed);
                self.commit(&atomic.results, false, &reference.values)
            }
            MemoryAccess::ImageSize { image, results } => {
                let index = [self.descriptor(image)?];
                self.commit(results, self.are_uniform(&index), &index)
            }
            MemoryAccess::FillConsts(fill) => self.fill_consts(fill),
        }
    }

    /// A barrier, a fence or an operation on a cache. Nothing in any memory may pass it.
    pub fn fence(&mut self) -> Result<(), Gap> {
        self.refuse_in_preamble()?;
        for memory in Place::MEMORIES {
            let history = self.history(memory);
            let ordered = self.unit(EFFECT, false, &[history]);
            self.write_slot(memory.whole(), None, ordered);
        }
        Ok(())
    }

    fn history(&mut self, memory: Place) -> Term {
        let history = self.walk.history(self.terms, memory);
        self.terms.seen_by(history, self.lanes)
    }

    fn descriptor(&mut self, resource: &Resource) -> Result<Term, Gap> {
        self.fetch_index(&resource.index, resource.is_uniform)
    }

    fn refer_to_texel(&mut self, texel: &Texel) -> Result<Reference, Gap> {
        let mut values = vec![self.descriptor(&texel.image)?];
        self.fetch_all(&texel.coordinates, &mut values)?;
        Ok(Reference {
            memory: Some(Place::GLOBAL_MEMORY),
            values,
            extent: None,
        })
    }

    fn refer(&mut self, address: &Address, components: usize) -> Result<Reference, Gap> {
        let size = i64::from(address.bytes);
        let mut values = Vec::new();
        // All that the base is made of, and the bytes beyond it.
        let (memory, base, offset) = match &address.base {
            Base::Texel(texel) => return self.refer_to_texel(texel),
            Base::Uniform { buffer, row, .. } => {
                values.extend([self.descriptor(buffer)?, self.fetch(row)?]);
                (None, Vec::new(), 0)
            }
            Base::Storage {
                buffer: StorageBuffer::AsTexture(binding),
                index,
                ..
            } => {
                self.fetch_binding(binding, &mut values)?;
                values.push(self.fetch(index)?);
                (None, Vec::new(), 0)
            }
            Base::Storage {
                buffer: StorageBuffer::Direct(buffer),
                index,
                skipped,
                unit,
            } => {
                values.extend([self.descriptor(buffer)?, self.fetch(index)?]);
                let (start, added) = without_addend(self.terms, values[1]);
                let kind = buffer.set.map_or(0, |set| 1 + u32::from(set)) << 8;
                let kind = self.terms.bits(kind | u32::from(*unit));
                let base = vec![kind, values[0], start];
                (
                    Some(Place::GLOBAL_MEMORY),
                    base,
                    (added + i64::from(*skipped)) * i64::from(*unit),
                )
            }
            Base::Scratch { start, offset, .. } => {
                values.push(self.fetch(start)?);
                let (start, added) = without_addend(self.terms, values[0]);
                (
                    Some(Place::LOCAL_MEMORY),
                    vec![start],
                    added + i64::from(*offset),
                )
            }
            Base::Global {
                pointer,
                index,
                shift,
                offset,
                unit,
            } => {
                self.fetch_all(pointer.iter().chain(index), &mut values)?;
                let scale = [*shift, *unit].map(|it| self.terms.bits(it.into()));
                let base = [&values[..], &scale].concat();
                (
                    Some(Place::GLOBAL_MEMORY),
                    base,
                    i64::from(*offset) * i64::from(*unit),
                )
            }
        };
        // Farther offsets could wrap round onto each other.
        let is_near = offset.abs() < 1 << 28 && offset % size == 0;
        let extent = (memory.is_some() && is_near).then(|| Extent {
            base: self.terms.make(Op::Tuple, &base),
            offset: offset as i32,
            bytes: components as u16 * u16::from(address.bytes),
        });
        Ok(Reference {
            memory,
            values,
            extent,
        })
    }

    /// Adds the history that a load sees. Returns whether all lanes load the same.
    fn prepare_load(&mut self, reference: &mut Reference) -> bool {
        let uniform = self.are_uniform(&reference.values);
        let Some(memory) = reference.memory else {
            return uniform;
        };
        let mut history = self.history(memory);
        for _ in 0..REORDERING {
            let extent = reference.extent;
            match extent.and_then(|extent| extent.misses_last_store(self.terms, history)) {
                Some((earlier, ..)) => history = earlier,
                None => break,
            }
        }
        reference.values.push(history);
        uniform
    }

    fn load(&mut self, mut reference: Reference, results: &Results) -> Result<(), Gap> {
        let uniform = self.prepare_load(&mut reference);
        self.commit(results, uniform, &reference.values)
    }

    /// Adds the data, and whether the lane may store. Returns the memory with its history.
    fn prepare_change<'s>(
        &mut self,
        reference: &mut Reference,
        data: impl IntoIterator<Item = &'s Source>,
    ) -> Result<(Place, Term), Gap> {
        self.refuse_in_preamble()?;
        let memory = reference.memory;
        let memory = memory.ok_or_else(|| Gap::unknown("a store to uniforms"))?;
        self.fetch_all(data, &mut reference.values)?;
        let alive = self.walk.read(self.terms, Place::ALIVE.whole());
        reference.values.push(self.terms.seen_by(alive, self.lanes));
        Ok((memory, self.history(memory)))
    }

    fn store(&mut self, mut reference: Reference, data: &[Source]) -> Result<(), Gap> {
        let (memory, history) = self.prepare_change(&mut reference, data)?;
        let changed = match reference.extent {
            Some(extent) => {
                let store = self.unit(EFFECT, false, &reference.values);
                self.journal.write(self.index, None, store);
                extent.store(self.terms, history, store, REORDERING)
            }
            None => {
                reference.values.push(history);
                self.unit(EFFECT, false, &reference.values)
            }
        };
        self.write_slot(memory.whole(), None, changed);
        Ok(())
    }

    fn fill_consts(&mut self, fill: &ConstFill) -> Result<(), Gap> {
        let preamble = self
            .machine
            .preamble
            .filter(|_| self.walk.iterations.is_empty());
        let condition = preamble.map(|preamble| self.terms.within(self.lanes, preamble));
        let Some(condition) = condition.filter(|&it| self.terms.is_uniform(it)) else {
            return Err(Gap::unknown(
                "a write of consts outside a preamble, in a loop, or for some lanes",
            ));
        };
        let mut first = fill.first;
        if let Some(index) = &fill.index {
            let index = self.fetch(index)?;
            let index = self.terms.number(index);
            first += index.ok_or_else(|| Gap::unknown("a write of consts at an unknown place"))?
                as usize;
        }
        let mut values = Vec::new();
        match &fill.values {
            ConstValues::Registers(sources) => self.fetch_all(sources, &mut values)?,
            ConstValues::Pushed(words) => {
                // No instruction can change them, so each is known by its number alone.
                for word in words.clone() {
                    values.push(self.terms.make(Op::Pushed(word as u32), &[]));
                }
            }
            ConstValues::Memory { address, words } => {
                let mut reference = self.refer(address, (*words).into())?;
                let uniform = self.prepare_load(&mut reference);
                let loaded = self.unit(0, uniform, &reference.values);
                for word in 0..*words {
                    let word = self.terms.bits(word.into());
                    values.push(self.terms.make(Op::Tuple, &[loaded, word]));
                }
            }
        }
        self.machine.const_file = None;
        for (slot, value) in (first..CONST_SLOTS).zip(values) {
            let value = self.of_first_lane(value);
            self.journal
                .write(self.index, Some(Storage::Const(slot)), value);
            let old = self.machine.read_const(self.terms, slot);
            let value = self.terms.select(condition, value, old, Term::TRUE);
            self.machine.consts.insert(slot, self.terms.sealed(value));
        }
        Ok(())
    }
}

/// A value as another one plus a constant.
fn without_addend(terms: &Terms, value: Term) -> (Term, i64) {
    let number = |term| terms.number(term).map(|bits| i64::from(bits.cast_signed()));
    if let Some(all) = number(value) {
        return (Term::FALSE, all);
    }
    let sum = Op::Alu {
        function: Function::Add,
        bits: 32,
    };
    let Some([a, b]) = terms.parts(value, sum) else {
        return (value, 0);
    };
    match (number(a), number(b)) {
        (Some(addend), _) => (b, addend),
        (_, Some(addend)) => (a, addend),
        _ => (value, 0),
    }
}
