//! Proves that allocated instructions compute what the code did before it was spilled, packed and
//! allocated.
//!
//! The proof runs the instructions on symbols, stage by stage as the machine does. A symbol names a
//! lane of a variable as it was when the block began, or a lane of one operation's result. Walking
//! the original block in order gives the symbol that each operand must be, and the one that each
//! variable ends up as. Spill code only copies symbols. At the end of a block, a location holds a
//! variable's lane if it holds that lane's last symbol; where paths meet, only what all of them
//! agree on is kept.
//!
//! It shares nothing with the allocator's lives or the scheduler's dependences. It does not know
//! the rules about units that run side by side, which are the hazard checker's, nor does it look at
//! the encoding.

use rustc_hash::FxHashMap;
use shadersim::pp::{Register, Slot};
use smallvec::SmallVec;

use super::allocate::Allocation;
use super::ir::*;
use super::schedule::Bundle;

/// A lane of a variable, and the operation of this block that wrote it, if any did.
type Symbol = (usize, Option<usize>);
/// What each location holds: the lanes of all registers, then the arrays, then the lanes of the
/// stack.
type State = Vec<Option<Symbol>>;

const PIPELINE_START: usize = Register::VMUL.0 as usize * 4;
const ARRAYS: usize = (Register::SMUL.0 as usize + 1) * 4;

/// What one block of the original code means.
struct Meaning {
    /// For each operation, the symbols that it reads.
    reads: Vec<SmallVec<[Symbol; 8]>>,
    last_writers: FxHashMap<usize, usize>,
}

impl Meaning {
    fn of(block: &[Operation]) -> Self {
        let mut last_writers = FxHashMap::default();
        let reads = block.iter().enumerate().map(|(index, operation)| {
            let cells = operation
                .reads()
                .into_iter()
                .flat_map(|(slice, _)| slice.cells());
            let symbols = cells
                .map(|cell| (cell, last_writers.get(&cell).copied()))
                .collect();
            last_writers.extend(
                operation
                    .dest
                    .into_iter()
                    .flat_map(Slice::cells)
                    .map(|cell| (cell, index)),
            );
            symbols
        });
        Self {
            reads: reads.collect(),
            last_writers,
        }
    }
}

pub fn prove(original: &Code, allocation: &Allocation) -> Result<(), String> {
    let schedule = allocation.schedule;
    let meanings: Vec<_> = original
        .blocks
        .iter()
        .map(|block| Meaning::of(block))
        .collect();
    let mut start = vec![None; ARRAYS + 4 + schedule.code.stack as usize * 4];
    start[ARRAYS] = Some((Variable::ARRAYS.index() * 4, None));
    let mut entries: Vec<Option<State>> = vec![None; original.blocks.len()];
    entries[0] = Some(start);

    // What is known only shrinks, so a read that fails on the way would also fail at the fixed
    // point.
    let mut pending = std::collections::BTreeSet::from([0]);
    while let Some(id) = pending.pop_first() {
        let Some(state) = entries[id].clone() else {
            continue;
        };
        let mut run = Run {
            allocation,
            block: &original.blocks[id],
            meaning: &meanings[id],
            state,
        };
        for index in schedule.blocks[id].clone() {
            run.bundle(&schedule.bundles[index])
                .map_err(|what| format!("in instruction {index}, {what}"))?;
        }
        let is_last =
            |&(cell, writer): &Symbol| meanings[id].last_writers.get(&cell).copied() == writer;
        let exit: State = run
            .state
            .iter()
            .map(|symbol| symbol.filter(is_last).map(|(cell, _)| (cell, None)))
            .collect();
        for next in original.successors(id) {
            let known = entries[next].as_ref().unwrap_or(&exit);
            let agreed: State = known
                .iter()
                .zip(&exit)
                .map(|(a, b)| a.filter(|_| a == b))
                .collect();
            if entries[next].as_ref() != Some(&agreed) {
                entries[next] = Some(agreed);
                pending.insert(next);
            }
        }
    }
    Ok(())
}

struct Run<'a> {
    allocation: &'a Allocation<'a>,
    block: &'a [Operation],
    meaning: &'a Meaning,
    state: State,
}

impl Run<'_> {
    /// The location of each lane of a slice. A unit with no swizzle ignores the lanes that the
    /// allocator chose.
    fn locations(
        &self,
        slice: Slice,
        operation: &Operation,
    ) -> Result<SmallVec<[usize; 4]>, String> {
        let is_pinned = operation
            .pinned()
            .any(|variable| variable == slice.variable);
        let (first, lanes) = match (
            self.allocation.schedule.code.home(slice),
            self.allocation.places[slice.variable.index()],
        ) {
            (Home::Arrays, _) => (ARRAYS, slice.lanes),
            (Home::Stack(row), _) => (ARRAYS + usize::from(row.unsigned_abs()) * 4, slice.lanes),
            (Home::Register, Some(place)) if is_pinned => {
                (place.register.lane(0).number(), slice.lanes)
            }
            (Home::Register, Some(place)) => (
                place.register.lane(0).number(),
                slice.lanes.through(&place.lanes),
            ),
            (Home::Register, None) => return Err(format!("{slice} has no register")),
        };
        Ok(lanes
            .into_iter()
            .map(|lane| first + usize::from(lane))
            .collect())
    }

    fn bundle(&mut self, bundle: &Bundle) -> Result<(), String> {
        // The units come in the order of the pipeline, so each read finds all the writes that it
        // can see.
        let mut writes: SmallVec<[(Stage, usize, Option<Symbol>); 16]> = SmallVec::new();
        for &(unit, operation) in &bundle.operations {
            let mut symbols: SmallVec<[Option<Symbol>; 8]> = SmallVec::new();
            for (slice, reader) in operation.reads() {
                let stage = reader.stage(self.allocation.schedule.code.home(slice), unit);
                symbols.extend(
                    self.locations(slice, operation)?
                        .into_iter()
                        .map(|location| {
                            let written = writes
                                .iter()
                                .rfind(|write| write.0 < stage && write.1 == location);
                            written.map_or(self.state[location], |write| write.2)
                        }),
                );
            }
            if let Some(index) = operation.original {
                if !symbols
                    .iter()
                    .copied()
                    .eq(self.meaning.reads[index].iter().copied().map(Some))
                {
                    return Err(format!(
                        "`{operation}` does not get the operands of `{}`",
                        self.block[index]
                    ));
                }
                symbols = self.block[index]
                    .dest
                    .into_iter()
                    .flat_map(Slice::cells)
                    .map(|cell| Some((cell, Some(index))))
                    .collect();
            }
            let Some(dest) = operation.dest else { continue };
            if unit == Slot::Store && dest.lanes.len() > 1 {
                let row = self.locations(dest.variable.slice(0..4), operation)?;
                writes.extend(
                    row.into_iter()
                        .map(|location| (Stage::Store, location, None)),
                );
            }
            let results = self.locations(dest, operation)?.into_iter().zip(symbols);
            writes.extend(results.map(|(location, symbol)| (Stage::of(unit), location, symbol)));
        }
        for (_, location, symbol) in writes
            .into_iter()
            .filter(|write| !(PIPELINE_START..ARRAYS).contains(&write.1))
        {
            self.state[location] = symbol;
        }
        Ok(())
    }
}
