//! The dynamic rules: which accesses conflict with which work in flight.
//!
//! A conflict on a per-lane register needs a lane that takes part on both sides. A killed lane
//! takes part in none, since nothing that it computes is kept.

use std::ops::Range;

use super::flight::{LastWrite, Pending, Work, const_storage};
use super::machine::Machine;
use super::record::Breach;
use crate::finding::more_nops;
use crate::ir3::semantics::cell::Cell;
use crate::ir3::semantics::lanes::{ALL_LANES, LaneMask, Lanes, first_lane, whole_quads};
use crate::ir3::semantics::source::{Place, Source};
use crate::ir3::{Kind, Opcode, Operand};
use crate::rule::RuleId;

/// What an instruction does to storage.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
    /// `end` hands it to the next stage.
    Output,
}

impl Machine<'_> {
    /// Checks a read `delay` slots after issue, and returns the lanes for which it is too early.
    pub fn note_read(&mut self, cell: Cell, lanes: LaneMask, delay: u8) -> LaneMask {
        let slot = self.wave.clock.slot + u64::from(delay);
        let flight = &self.wave.flight;
        let [first, last] = cell.ends();
        let conflicts = (flight.work_at(first) | flight.work_at(last))
            & self.op.blocked_by(cell)
            & !Work::READS;
        let mut too_early = 0;
        if !conflicts.is_empty() {
            too_early = self.report_conflicts(
                cell.halves(),
                cell.operand(),
                conflicts,
                Access::Read,
                lanes,
            );
        }
        for half in [first, last] {
            let write = self.wave.flight.last_write(half);
            if write.by_alu && slot <= write.slot + self.distance_needed(cell, write) {
                too_early |= self.report_distance(cell, *write, slot, lanes);
            }
        }
        if !self.op.holds_sources.is_empty()
            && (!self.op.meaning.is_scalar || cell.is_shared() || cell == Cell::A0)
        {
            self.start(self.op.holds_sources, cell, lanes);
        }
        too_early
    }

    /// Checks a read of a const, and returns whether it is too early.
    #[inline(always)]
    pub fn note_const_read(&mut self, slot: usize, lanes: LaneMask) -> bool {
        let storage = const_storage(slot..slot + 1);
        let conflicts = self.wave.flight.work_at(storage.start);
        !conflicts.is_empty()
            && self.report_conflicts(
                storage,
                Operand::constant(slot as u16),
                conflicts,
                Access::Read,
                lanes,
            ) != 0
    }

    /// Checks a write `delay` slots after issue, and puts its result in flight.
    pub fn note_write(&mut self, cell: Cell, lanes: LaneMask, delay: u8) {
        let flight = &self.wave.flight;
        let [first, last] = cell.ends();
        let conflicts = (flight.work_at(first) | flight.work_at(last))
            & self.op.blocked_by(cell)
            & !Work::EARLY_ADDRESS;
        if !conflicts.is_empty() {
            self.report_conflicts(
                cell.halves(),
                cell.operand(),
                conflicts,
                Access::Write,
                lanes,
            );
        }
        let write = LastWrite {
            lanes: if cell.is_uniform() { ALL_LANES } else { lanes },
            slot: self.wave.clock.slot + u64::from(delay),
            producer: self.wave.flow.pc as u32,
            by_alu: self.op.has_fixed_latency,
            half: cell.is_half(),
        };
        self.wave
            .flight
            .set_last_write(cell, write, &self.program.profile.distances);
        if !self.op.result.is_empty() {
            self.start(self.op.result, cell, lanes);
        }
    }

    fn start(&mut self, work: Work, cell: Cell, lanes: LaneMask) {
        let lanes = if cell.is_uniform() || self.op.meaning.is_scalar {
            ALL_LANES
        } else {
            lanes
        };
        self.wave.flight.start(Pending {
            work,
            storage: cell.halves(),
            lanes,
            producer: Some(self.wave.flow.pc),
        });
    }

    /// The slots that must lie between an ALU's write and this instruction's read.
    #[inline(always)]
    fn distance_needed(&self, cell: Cell, write: &LastWrite) -> u64 {
        let distances = &self.program.profile.distances;
        let forwarded = self.op.is_alu && write.half == cell.is_half() && !cell.is_address();
        u64::from(if forwarded {
            distances.alu
        } else {
            distances.other
        })
    }

    #[cold]
    fn report_distance(
        &mut self,
        cell: Cell,
        write: LastWrite,
        slot: u64,
        lanes: LaneMask,
    ) -> LaneMask {
        let lanes = self.exposed(lanes, cell.is_uniform()) & write.lanes;
        let rule = match (cell.is_general(), self.op.is_alu) {
            _ if write.slot < self.wave.clock.settled => return 0,
            _ if cell.is_address() => RuleId::AddrDelay,
            // No distance is known for an ALU that reads a predicate.
            (false, true) => return 0,
            (false, false) => RuleId::PredDelay,
            (true, false) => RuleId::AluOther,
            (true, true) if write.half == cell.is_half() => RuleId::AluAlu,
            (true, true) => RuleId::AluWidth,
        };
        let needed = self.distance_needed(cell, &write);
        let missing = write.slot + needed + 1 - slot;
        let register = cell.operand();
        self.report(
            Breach {
                rule,
                lanes,
                producer: Some(write.producer as usize),
                register: Some(register),
            },
            || {
                let between = needed.saturating_sub(missing);
                let fix = more_nops(missing.cast_signed());
                (
                    format!(
                        "{register} is read with {between} of the {needed} slots that its result \
                         takes"
                    ),
                    Some(fix),
                )
            },
        );
        if cell.is_uniform() && lanes != 0 {
            ALL_LANES
        } else {
            lanes
        }
    }

    /// The lanes on whose behalf storage is accessed. An instruction that is predicated off still
    /// issues, and so still reaches what the wave has only once.
    fn exposed(&self, lanes: LaneMask, whole_wave: bool) -> LaneMask {
        let flow = &self.wave.flow;
        (if whole_wave && lanes == 0 {
            flow.active
        } else {
            lanes
        }) & !flow.killed
    }

    #[cold]
    fn report_conflicts(
        &mut self,
        storage: Range<usize>,
        register: Operand,
        kinds: Work,
        access: Access,
        lanes: LaneMask,
    ) -> LaneMask {
        let whole_wave =
            self.op.meaning.is_scalar || Cell::of(register).is_none_or(Cell::is_uniform);
        let lanes = self.exposed(lanes, whole_wave);
        let overlaps = |pending: &&Pending| {
            kinds.contains(pending.work)
                && pending.storage.start < storage.end
                && storage.start < pending.storage.end
                && pending.lanes & lanes != 0
        };
        let conflicts: Vec<Pending> = self
            .wave
            .flight
            .pending()
            .filter(overlaps)
            .cloned()
            .collect();
        let mut too_early = 0;
        for Pending {
            work,
            lanes: pending_lanes,
            producer,
            ..
        } in conflicts
        {
            too_early |= pending_lanes;
            let is_ahead = |index: usize| {
                self.op
                    .instruction
                    .opcode
                    .queues_behind(self.program.ops[index].instruction.opcode)
            };
            let rule = match access {
                Access::Output => RuleId::EndOutputs,
                _ if Work::READS.contains(work) && producer.is_some_and(is_ahead) => {
                    RuleId::WarInOrder
                }
                _ => match self.rule_for(work, access) {
                    RuleId::SaluWar
                        if self.op.instruction.is_mova()
                            && producer.is_some_and(|index| self.has_branched_since(index)) =>
                    {
                        RuleId::IndexAfterBranch
                    }
                    rule => rule,
                },
            };
            let source = self.name_of(producer);
            self.report(
                Breach {
                    rule,
                    lanes: lanes & pending_lanes,
                    producer,
                    register: Some(register),
                },
                || {
                    let verb = match access {
                        Access::Read => "read",
                        Access::Write => "overwritten",
                        Access::Output => "handed on",
                    };
                    let unfinished = if work.intersects(Work::READS) {
                        "read"
                    } else {
                        "written"
                    };
                    let message = format!(
                        "{register} is {verb} while {source} may not have {unfinished} it yet"
                    );
                    (message, Some(work.cure().to_owned()))
                },
            );
        }
        too_early
    }

    /// Whether a branch lies on the way here from an instruction.
    fn has_branched_since(&self, index: usize) -> bool {
        let between = self.program.ops.get(index + 1..self.wave.flow.pc);
        between.is_none_or(|between| between.iter().any(|op| op.instruction.opcode.has_target()))
    }

    fn rule_for(&self, work: Work, access: Access) -> RuleId {
        match work {
            Work::SHORT_RESULT | Work::LONG_RESULT if access == Access::Write => RuleId::WawAsync,
            Work::SHORT_RESULT => RuleId::RawSs,
            Work::LONG_RESULT => RuleId::RawSy,
            Work::PREFETCH => RuleId::Prefetch,
            Work::SHARED_WRITE => RuleId::SharedWrite,
            Work::SCALAR_FULL | Work::SCALAR_HALF if self.op.meaning.is_scalar => RuleId::SaluWidth,
            Work::SCALAR_FULL | Work::SCALAR_HALF => RuleId::SaluOut,
            Work::SCALAR_PREDICATE => RuleId::SaluPred,
            Work::EARLY_ADDRESS => RuleId::EarlyA1,
            Work::CONST_STORE => RuleId::ConstSs,
            Work::CONST_LOAD => RuleId::ConstSy,
            Work::SHORT_READ => RuleId::WarSs,
            Work::LONG_READ => RuleId::WarEither,
            _ => RuleId::SaluWar,
        }
    }

    fn name_of(&self, producer: Option<usize>) -> &'static str {
        producer.map_or("a prefetch", |index| {
            self.program.ops[index].instruction.opcode.mnemonic()
        })
    }

    /// At `end`: no output may still be in flight.
    pub fn check_outputs(&mut self) {
        for index in 0..self.context.launch.outputs.len() {
            let Some(cell) = self.context.launch.outputs[index].cell() else {
                continue;
            };
            self.let_poison_out(self.wave.registers.poison(cell) & self.wave.flow.kept());
            let [first, last] = cell.ends().map(|half| self.wave.flight.work_at(half));
            let conflicts = (first | last) & !Work::READS;
            if !conflicts.is_empty() {
                let lanes = self.wave.flow.kept();
                let too_early = self.report_conflicts(
                    cell.halves(),
                    cell.operand(),
                    conflicts,
                    Access::Output,
                    lanes,
                );
                self.wave.roll_back(cell, too_early);
            }
        }
    }

    /// At `shpe`: other waves may read the consts from here on.
    pub fn check_preamble_end(&mut self) {
        let unfinished = self
            .wave
            .flight
            .pending()
            .find(|pending| Work::CONSTS.contains(pending.work))
            .cloned();
        if let Some(Pending { work, producer, .. }) = unfinished {
            let source = self.name_of(producer);
            self.report(
                Breach {
                    rule: RuleId::PreambleEnd,
                    lanes: self.wave.flow.active,
                    producer,
                    register: None,
                },
                || {
                    (
                        format!(
                            "the preamble ends while {source} may not have written its consts yet"
                        ),
                        Some(work.cure().into()),
                    )
                },
            );
        }
    }

    /// At `shpe`, before its flags wait: on a8xx they do not hold back the end of an early
    /// preamble.
    #[cold]
    pub fn check_shared_loads_are_done(&mut self) {
        if !self.program.early_preamble || self.program.profile.generation < 8 {
            return;
        }
        let loads_shared = |pending: &&Pending| {
            let is_shared = |index: usize| {
                matches!(
                    self.program.ops[index].instruction.dst.kind,
                    Kind::Shared(_)
                )
            };
            pending.work == Work::LONG_RESULT && pending.producer.is_some_and(is_shared)
        };
        let Some(&Pending { producer, .. }) = self.wave.flight.pending().find(loads_shared) else {
            return;
        };
        let source = self.name_of(producer);
        let breach = Breach {
            rule: RuleId::EarlySy,
            lanes: self.wave.flow.active,
            producer,
            register: None,
        };
        self.report(breach, || {
            (
                format!(
                    "the early preamble ends while {source} may not have written its result yet"
                ),
                Some("needs (sy)nop before it".into()),
            )
        });
    }

    /// At a narrowing into a shared register, which takes the value of the first lane.
    #[cold]
    pub fn check_narrowing(&mut self, values: &Lanes, poison: LaneMask) {
        let first = first_lane(self.executing());
        let value = values[first];
        let breach = Breach {
            rule: RuleId::SharedNarrowing,
            lanes: LaneMask::from(value >> 16 != 0) << first & self.executing() & !poison,
            producer: None,
            register: Some(self.op.instruction.dst),
        };
        self.report(breach, || {
            (
                format!("{value:#x} saturates on its way to a shared half"),
                Some("move it to a shared register first, and narrow that".into()),
            )
        });
    }

    /// At a varying fetch: `(ei)` must not have freed the varyings.
    pub fn check_varyings_exist(&mut self) {
        if let producer @ Some(_) = self.wave.varyings_freed_by {
            let lanes = self.exposed(self.executing(), false);
            self.report(
                Breach {
                    rule: RuleId::EiLast,
                    lanes,
                    producer,
                    register: None,
                },
                || {
                    (
                        "a varying is fetched after (ei) has freed the varyings".into(),
                        Some("move (ei) to the last fetch".into()),
                    )
                },
            );
        }
    }

    /// At `(ei)`: no `ldlv` may still be reading the varyings.
    pub fn check_varyings_are_idle(&mut self) {
        let is_ldlv = |index: &usize| self.program.ops[*index].instruction.opcode == Opcode::Ldlv;
        let producer = self
            .wave
            .flight
            .pending()
            .filter_map(|pending| pending.producer)
            .find(is_ldlv);
        if producer.is_some() {
            self.report(
                Breach {
                    rule: RuleId::EiLdlv,
                    lanes: self.exposed(0, true),
                    producer,
                    register: None,
                },
                || {
                    (
                        "(ei) frees the varyings while ldlv may not have read them yet".into(),
                        Some("needs (ss)".into()),
                    )
                },
            );
        }
    }

    /// At a derivative: helper lanes must have computed the source before `(eq)` ended them.
    pub fn check_helpers_computed(&mut self, source: &Source) {
        let Some(end) = self.wave.helpers_end else {
            return;
        };
        let Ok(Source {
            place: Place::Register(cell),
            ..
        }) = self.unaliased(source)
        else {
            return;
        };
        let is_late = |half| {
            let write = self.wave.flight.last_write(half);
            write.slot > end.slot && write.lanes & self.executing() != 0
        };
        if cell.is_general() && cell.ends().into_iter().any(is_late) {
            let lanes = self.exposed(self.executing(), false) & whole_quads(end.lanes);
            let register = cell.operand();
            self.report(
                Breach {
                    rule: RuleId::EqEarly,
                    lanes,
                    producer: Some(end.instruction),
                    register: Some(register),
                },
                || {
                    let message = format!(
                        "{register} feeds a derivative, but was written after (eq) ended the \
                         helper lanes"
                    );
                    (message, Some("move (eq) behind that write".into()))
                },
            );
        }
    }

    /// Where parked lanes rejoin.
    pub fn check_join_is_marked(&mut self, lanes: LaneMask) {
        self.report(
            Breach {
                rule: RuleId::JpJoin,
                lanes,
                producer: None,
                register: None,
            },
            || {
                (
                    "lanes that a divergent branch parked rejoin here, with no (jp)".into(),
                    Some("needs (jp)".into()),
                )
            },
        );
    }

    /// After a branch: each place at which lanes wait takes an entry of the branch stack.
    pub fn check_branch_stack(&mut self) {
        let needed = self.wave.flow.parked_groups();
        let lanes = self.wave.flow.launched;
        if let Some(entries) = self
            .program
            .branch_stack
            .filter(|&entries| needed > entries as usize)
        {
            self.report(
                Breach {
                    rule: RuleId::BranchStack,
                    lanes,
                    producer: None,
                    register: None,
                },
                || {
                    let message = format!(
                        "lanes are parked at {needed} places, but the state's branch stack holds \
                         {entries}"
                    );
                    (message, Some(format!("the state needs {needed}")))
                },
            );
        }
    }

    /// Where lanes store beyond the end of a binding.
    pub fn warn_of_dropped_store(&mut self, lanes: LaneMask) {
        self.report(
            Breach {
                rule: RuleId::BindingRange,
                lanes,
                producer: None,
                register: None,
            },
            || {
                (
                    "the store lies outside the range that is bound, and is dropped".into(),
                    None,
                )
            },
        );
    }

    /// Where poison lanes choose a path, an address or a descriptor.
    #[inline(always)]
    pub fn warn_of_poison_choice(&mut self, poison: LaneMask, what: &'static str) {
        self.let_poison_out(poison & self.executing());
        let lanes = poison & self.executing() & self.wave.flow.kept();
        if lanes != 0 {
            self.report(
                Breach {
                    rule: RuleId::PoisonControl,
                    lanes,
                    producer: None,
                    register: None,
                },
                || (format!("{what} comes from state that nothing wrote"), None),
            );
        }
    }

    /// Where poison lanes are stored to a buffer or an image.
    pub fn warn_of_poison_store(&mut self, poison: LaneMask, register: Operand) {
        self.let_poison_out(poison & self.executing());
        let lanes = poison & self.executing() & self.wave.flow.kept();
        self.report(
            Breach {
                rule: RuleId::PoisonOutput,
                lanes,
                producer: None,
                register: Some(register),
            },
            || {
                (
                    format!("{register} is stored, but comes from state that nothing wrote"),
                    None,
                )
            },
        );
    }

    /// Where lanes address local or private memory beyond its end.
    pub fn warn_of_overrun(&mut self, lanes: LaneMask, memory: &'static str, size: u32) {
        let lanes = lanes & self.wave.flow.kept();
        self.report(
            Breach {
                rule: RuleId::ScratchBounds,
                lanes,
                producer: None,
                register: None,
            },
            || {
                (
                    format!("the access lies outside the {size} bytes of {memory} memory"),
                    None,
                )
            },
        );
    }
}
