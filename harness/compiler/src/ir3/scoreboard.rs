//! What is in flight at one point of allocated code, and so which flags and nops the next
//! instruction needs.
//!
//! This is the compiler's own statement of the machine's timing. It shares nothing with shadersim's
//! hazard checks. Only ALU instructions and nops are counted as slots, which is right on either
//! reading of the hardware.

use std::ops::Range;

use shadersim::ir3::{Flags, Instruction, Kind, Opcode, Operand, Profile};
use smallvec::SmallVec;

use super::cells::Cells;
use super::code::{Exit, Instr, Part, Unit};
use crate::plant::ir3 as bug;

/// The half registers that `r0.x` to `r47.w` lie in.
pub const REGISTER_CELLS: usize = 48 * 4 * 2;
const ADDRESS_CELL: usize = REGISTER_CELLS;
const FIRST_PREDICATE_CELL: usize = REGISTER_CELLS + 1;
/// The whole const file. Only an indexed read can follow a write of it, and such a read may hit any
/// const.
const CONSTS: Range<usize> = FIRST_PREDICATE_CELL + 4..FIRST_PREDICATE_CELL + 5;

/// What [`Scoreboard::rehearse`] counts a nop, a flag and a cycle of waiting for.
const NOP_COST: u32 = 8;
const FLAG_COST: u32 = 16;
const WAIT_COST: u32 = 1;

/// The slots that must lie between an ALU's write and an instruction's read of one of its parts.
pub fn distance(profile: &Profile, reader: &Instr, part: &Part, written_half: bool) -> u8 {
    let distances = profile.distances;
    let is_forwarded = reader.unit() == Unit::Alu && written_half == part.reg.half;
    let opcode = reader.machine.opcode;
    let is_late = part.operand == 2
        && (opcode.reads_third_source_late()
            || opcode == Opcode::SelB32 && bug::SEL_READS_LATE.is_planted());
    (if is_forwarded {
        distances.alu
    } else {
        distances.other
    }) - if is_late { distances.late_source } else { 0 }
}

/// The slots that an instruction is sure to take.
pub fn slots(instr: &Instr) -> u32 {
    if instr.unit() == Unit::Alu {
        instr.machine.issues().into()
    } else {
        0
    }
}

/// About how many slots of a double wave pass until an instruction is done.
pub fn latency(profile: &Profile, instr: &Instr) -> u32 {
    let latencies = &profile.latencies;
    let components = instr.defs.len().clamp(1, 4) - 1;
    match (instr.unit(), instr.machine.opcode) {
        (Unit::Flow, _) => 0,
        (Unit::Alu, _) => 1,
        (Unit::Short, _) => latencies.sfu.value,
        (_, Opcode::Ldc) => latencies.ubo_double.value[components] / 2,
        (_, opcode) if opcode.category() == 5 => latencies.texture_double.value[components] / 2,
        _ => latencies.memory_double.value[components] / 2,
    }
}

pub fn has_ss_bit(instr: &Instr) -> bool {
    !matches!(instr.machine.opcode.category(), 5 | 6)
}

/// The cell of `a0.x` or of a predicate, if an operand reads or writes one.
fn special_cell(operand: Operand) -> Option<Range<usize>> {
    let cell = match operand.kind {
        Kind::Address(_) | Kind::RelativeConst(_) => ADDRESS_CELL,
        Kind::Predicate(component) => FIRST_PREDICATE_CELL + usize::from(component),
        _ => return None,
    };
    Some(cell..cell + 1)
}

/// What must come before an instruction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    pub flags: Flags,
    pub nops: u8,
}

/// A result of the ALU that may not be readable yet.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Recent {
    cells: Range<usize>,
    /// The slots since it was written.
    age: u8,
}

impl Recent {
    fn overlaps(&self, cells: &Range<usize>) -> bool {
        (cells.start < self.cells.end) & (self.cells.start < cells.end)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scoreboard {
    recent: SmallVec<[Recent; 8]>,
    /// What only `(ss)` waits for: results of the short units, and their sources.
    short_writes: Cells,
    short_reads: Cells,
    /// What only `(sy)` waits for, and what either flag does.
    long_writes: Cells,
    long_reads: Cells,
}

impl Scoreboard {
    pub fn needs(&self, profile: &Profile, instr: &Instr) -> Needs {
        let mut short = instr.machine.has(Flags::SS);
        let mut long = instr.machine.has(Flags::SY);
        let mut is_read_long = false;
        for part in &instr.uses {
            short |= self.short_writes.overlaps(part.reg.cells());
            long |= self.long_writes.overlaps(part.reg.cells());
        }
        for part in &instr.defs {
            short |= self.short_writes.overlaps(part.reg.cells());
            short |= self.short_reads.overlaps(part.reg.cells());
            long |= self.long_writes.overlaps(part.reg.cells());
            is_read_long |= self.long_reads.overlaps(part.reg.cells());
        }
        short |= is_read_long & !long;
        short |= instr.is_relative() && self.short_writes.overlaps(CONSTS);
        let mut flags = Flags::empty();
        flags.set(Flags::SS, short);
        flags.set(Flags::SY, long);
        Needs {
            flags,
            nops: self.nops(profile, instr),
        }
    }

    fn nops(&self, profile: &Profile, instr: &Instr) -> u8 {
        if instr.machine.opcode == Opcode::End {
            return 0;
        }
        let mut nops = 0;
        for part in &instr.uses {
            for write in self
                .recent
                .iter()
                .filter(|write| write.overlaps(&part.reg.cells()))
            {
                let distance = distance(profile, instr, part, write.cells.len() == 1);
                nops = nops.max(distance.saturating_sub(write.age));
            }
        }
        if let Some(special) = special_cell(instr.machine.srcs[0]) {
            for write in self.recent.iter().filter(|write| write.overlaps(&special)) {
                nops = nops.max(profile.distances.other.saturating_sub(write.age));
            }
        }
        nops
    }

    /// Follows an instruction that has been given what it needs.
    pub fn issue(&mut self, profile: &Profile, instr: &Instr, needs: Needs) {
        if needs.flags.contains(Flags::SS) {
            (self.short_writes, self.short_reads, self.long_reads) = Default::default();
        }
        if needs.flags.contains(Flags::SY) {
            (self.long_writes, self.long_reads) = Default::default();
            if bug::SY_FREES_SFU_SOURCES.is_planted() {
                self.short_reads = Cells::default();
            }
        }
        let unit = instr.unit();
        let passed = needs.nops + slots(instr) as u8;
        let written = || {
            instr
                .defs
                .iter()
                .map(|part| part.reg.cells())
                .chain(special_cell(instr.machine.dst))
        };
        self.recent.retain(|write| {
            write.age += passed;
            let covers = |cells: Range<usize>| {
                cells.start <= write.cells.start && write.cells.end <= cells.end
            };
            write.age < profile.distances.other && !written().any(covers)
        });
        let (writes, reads) = match unit {
            Unit::Flow => return,
            Unit::Short if instr.defs.is_empty() && bug::STORE_FREES_ITS_SOURCES.is_planted() => {
                return;
            }
            Unit::Alu => {
                return self
                    .recent
                    .extend(written().map(|cells| Recent { cells, age: 0 }));
            }
            Unit::Short => (&mut self.short_writes, &mut self.short_reads),
            Unit::Long => (&mut self.long_writes, &mut self.long_reads),
        };
        for cells in written().chain((instr.machine.opcode == Opcode::Stc).then_some(CONSTS)) {
            writes.insert(cells);
        }
        for part in &instr.uses {
            reads.insert(part.reg.cells());
        }
    }

    /// Adds what is in flight on another path to the same point. Returns whether any of it is new.
    pub fn merge(&mut self, other: &Self) -> bool {
        let sets = |board: &Self| {
            [
                board.short_writes,
                board.short_reads,
                board.long_writes,
                board.long_reads,
            ]
        };
        let before = sets(self);
        if !bug::JOIN_FORGETS_SFU.is_planted() {
            self.short_writes |= &other.short_writes;
        }
        self.short_reads |= &other.short_reads;
        self.long_writes |= &other.long_writes;
        self.long_reads |= &other.long_reads;
        let mut grew = sets(self) != before;
        for write in &other.recent {
            match self
                .recent
                .iter_mut()
                .find(|known| known.cells == write.cells)
            {
                Some(known) if known.age <= write.age => continue,
                Some(known) => known.age = write.age,
                None => self.recent.push(write.clone()),
            }
            grew = true;
        }
        grew
    }

    /// What a block's nops, flags and waits would cost from here, and what it would leave in
    /// flight.
    pub fn rehearse<'a>(
        &self,
        profile: &Profile,
        body: impl Iterator<Item = &'a Instr>,
        exit: &Exit,
    ) -> (u32, Self) {
        let branch = Instr::new(Instruction::with_operands(
            Opcode::Br,
            Operand::NONE,
            [Operand::predicate(0)],
        ));
        let mut board = self.clone();
        let mut cost = 0;
        // The cycles until the work of (ss) and of (sy) is done.
        let mut left = [0u32; 2];
        let mut step = |instr: &Instr| {
            let needs = board.needs(profile, instr);
            let waits = [Flags::SS, Flags::SY].map(|flag| needs.flags.contains(flag));
            let nops = u32::from(needs.nops).max((waits[0] && !has_ss_bit(instr)).into());
            let wait = (0..2)
                .filter(|&class| waits[class])
                .map(|class| left[class])
                .max()
                .unwrap_or(0);
            cost +=
                NOP_COST * nops + FLAG_COST * needs.flags.bits().count_ones() + WAIT_COST * wait;
            left = left.map(|cycles| cycles.saturating_sub(wait + nops + 1));
            if let Some(class) = [Unit::Short, Unit::Long]
                .iter()
                .position(|&unit| unit == instr.unit())
            {
                left[class] = left[class].max(latency(profile, instr));
            }
            board.issue(profile, instr, needs);
        };
        for instr in body {
            step(instr);
        }
        if matches!(exit, Exit::Branch { .. }) {
            step(&branch);
        }
        (cost, board)
    }
}
