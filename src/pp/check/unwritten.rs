//! Reads of lanes that nothing wrote.
//!
//! Spill code and vector moves copy such lanes all the time, so a read counts only if the value is
//! *needed*: if it can flow on to an output, an address or a branch. Two analyses meet at each
//! read. One runs forward and knows what *some* path, and what *every* path, has written. The other
//! runs backward and knows what is needed. The first also decides the severity: `isa/pp/rules.toml`
//! says which reads a correct compiler makes of a value that GLSL leaves undefined.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::transfer::{self, Place, Sink, Transfer, unit_name};
use super::{Program, error, error_if};
use crate::pp::*;
use crate::rule::RuleId;
use crate::{Finding, Severity, Unsupported};

/// The most temporaries that a program may name, which bounds the size of the sets.
const TEMPORARY_LIMIT: usize = 1024;
/// Each unwritten temporary costs a pass over the program. This is the most instructions in all
/// those passes.
const WORK_LIMIT: usize = 1 << 21;
const GENERAL_END: usize = Register::GENERAL_COUNT as usize * 4;
const COORDINATE_START: usize = (Register::SMUL.0 as usize + 1) * 4;
const TEMPORARY_START: usize = COORDINATE_START + 4;

pub fn check(program: &Program, findings: &mut Vec<Finding>) -> Result<(), Unsupported> {
    let analysis = Analysis::new(program)?;
    let written = analysis.written_before_each();
    let mut needed_without_store_back = BTreeMap::new();
    // The needed reads of one temporary, as an instruction and a lane.
    let reads_of_row = |row: i32| -> BTreeSet<(usize, i32)> {
        let needed = analysis.needed_after_each(Some(row));
        let reads = program.flow.reachable().flat_map(|index| {
            analysis
                .needed_reads(index, &needed[index], Some(row))
                .into_iter()
                .map(move |(_, place)| (index, place))
        });
        let of_row = |(index, place)| match place {
            Place::Temporary(lane) if i32::div_euclid(lane, 4) == row => Some((index, lane)),
            _ => None,
        };
        reads.filter_map(of_row).collect()
    };
    let needed = analysis.needed_after_each(None);
    for index in program.flow.reachable() {
        let reads = analysis.needed_reads(index, &needed[index], None);
        findings.extend(analysis.check_store_after_combiner(index, &reads));
        let Some(entry) = &written[index] else {
            continue;
        };
        let mut groups: Vec<Group> = Vec::new();
        let mut state = entry.clone();
        for stage in transfer::stages(&program.transfers[index]) {
            let unit_reads = reads
                .iter()
                .filter(|(it, _)| transfer::stage(it.unit) == transfer::stage(stage[0].unit));
            for &(transfer, place) in
                unit_reads.filter(|&&(_, place)| analysis.may_be_unwritten(&state, place))
            {
                let is_certain = match place {
                    Place::Temporary(lane) if !state.somewhere.any(analysis.bits(place)) => {
                        let row = lane.div_euclid(4);
                        if needed_without_store_back.len() * program.instructions.len() > WORK_LIMIT
                        {
                            return Err(Unsupported(
                                "a program this long that reads so many unwritten temporaries"
                                    .into(),
                            ));
                        }
                        let reads = needed_without_store_back
                            .entry(row)
                            .or_insert_with(|| reads_of_row(row));
                        reads.contains(&(index, lane))
                    }
                    Place::Register(scalar) => {
                        is_beyond_excuse(&state, scalar.register, transfer.sink)
                    }
                    _ => false,
                };
                Group::add(
                    &mut groups,
                    transfer,
                    place,
                    is_certain,
                    state.somewhere.any(analysis.bits(place)),
                );
            }
            analysis.apply_writes(&mut state, stage);
        }
        findings.extend(groups.iter().map(|group| group.finding(program, index)));
    }
    Ok(())
}

/// Whether no undefined value of GLSL explains an unwritten lane of this register.
fn is_beyond_excuse(state: &Written, register: Register, sink: Option<Sink>) -> bool {
    let is_untouched = !state
        .somewhere
        .any(register.lane(0).number()..register.lane(3).number() + 1);
    match sink {
        Some(Sink::Output(output)) => is_untouched && output.declared,
        _ => is_untouched && register != Register(0),
    }
}

/// The unwritten lanes of one register or temporary that an instruction reads.
struct Group {
    rule: RuleId,
    reader: Slot,
    output: Option<&'static str>,
    /// The register or temporary, with its lane set to x.
    whole: Place,
    lanes: Mask,
    is_certain: bool,
    is_written_somewhere: bool,
}

impl Group {
    fn add(
        groups: &mut Vec<Group>,
        transfer: &Transfer,
        place: Place,
        is_certain: bool,
        is_written_somewhere: bool,
    ) {
        let output = match transfer.sink {
            Some(Sink::Output(output)) => Some(output.name),
            _ => None,
        };
        let (rule, whole, lanes) = match place {
            Place::Register(scalar) => {
                let rule = if output.is_some() {
                    RuleId::UnwrittenOutput
                } else {
                    RuleId::UnwrittenRegister
                };
                (
                    rule,
                    Place::Register(scalar.register.lane(0)),
                    Mask(1 << scalar.lane),
                )
            }
            Place::Temporary(lane) => (
                RuleId::UnwrittenTemporary,
                Place::Temporary(lane & !3),
                Mask(1 << (lane & 3)),
            ),
            _ => (RuleId::UnwrittenTemporary, place, Mask::ALL),
        };
        match groups
            .iter_mut()
            .find(|group| (group.rule, group.whole) == (rule, whole))
        {
            Some(group) => {
                group.lanes.0 |= lanes.0;
                group.is_certain |= is_certain;
                group.is_written_somewhere &= is_written_somewhere;
            }
            None => groups.push(Self {
                rule,
                reader: transfer.unit,
                output,
                whole,
                lanes,
                is_certain,
                is_written_somewhere,
            }),
        }
    }

    fn finding(&self, program: &Program, index: usize) -> Finding {
        let name = match self.whole {
            Place::Register(scalar) => format!("{}{}", scalar.register, self.lanes),
            Place::Temporary(lane) => format!("temporary {}{}", lane / 4, self.lanes),
            _ => "a computed temporary".to_owned(),
        };
        let state = if self.is_written_somewhere {
            "is not written on every path"
        } else {
            "nothing has written"
        };
        let message = match self.output {
            Some(output) => format!("the {output} output is {name}, which {state}"),
            None => format!(
                "{} reads {name}, which {state}, and the value is used",
                unit_name(self.reader)
            ),
        };
        // A write that comes too late is the likeliest producer.
        let is_write = |place: &Place| match (*place, self.whole) {
            (Place::Register(it), Place::Register(whole)) => {
                it.register == whole.register && self.lanes.has(it.lane)
            }
            (Place::Temporary(it), Place::Temporary(whole)) => {
                it & !3 == whole && self.lanes.has((it & 3) as u8)
            }
            _ => false,
        };
        let writes = |&later: &usize| {
            program.transfers[later]
                .iter()
                .flat_map(|it| &it.writes)
                .any(is_write)
        };
        let producer = self
            .is_certain
            .then(|| (index..program.instructions.len()).find(writes))
            .flatten();
        let fix = if producer.is_some() {
            "read it after it is written"
        } else {
            "write it first"
        };
        let finding = error(self.rule, index, message, fix);
        Finding {
            severity: error_if(self.is_certain),
            producer,
            register: Some(name),
            ..finding
        }
    }
}

/// A set of places, by their numbers.
#[derive(Clone, PartialEq, Eq)]
struct Bits(SmallVec<[u64; 4]>);

impl Bits {
    fn has(&self, bit: usize) -> bool {
        self.0[bit / 64] >> (bit % 64) & 1 != 0
    }

    fn any(&self, mut bits: Range<usize>) -> bool {
        bits.any(|bit| self.has(bit))
    }

    fn set(&mut self, bits: Range<usize>, value: bool) {
        for bit in bits {
            self.0[bit / 64] =
                self.0[bit / 64] & !(1 << (bit % 64)) | u64::from(value) << (bit % 64);
        }
    }

    fn merge(&mut self, other: &Bits, combine: fn(u64, u64) -> u64) {
        for (own, &other) in self.0.iter_mut().zip(&other.0) {
            *own = combine(*own, other);
        }
    }
}

/// What has been written on the way to some point.
#[derive(Clone, PartialEq, Eq)]
struct Written {
    somewhere: Bits,
    everywhere: Bits,
}

struct Analysis<'a> {
    program: &'a Program<'a>,
    /// The temporaries that the program names, sorted.
    rows: Vec<i32>,
}

impl<'a> Analysis<'a> {
    fn new(program: &'a Program<'a>) -> Result<Self, Unsupported> {
        let places = program
            .transfers
            .iter()
            .flatten()
            .flat_map(|transfer| transfer.reads.iter().chain(&transfer.writes));
        let rows: BTreeSet<i32> = places
            .filter_map(|place| {
                if let Place::Temporary(lane) = place {
                    Some(lane.div_euclid(4))
                } else {
                    None
                }
            })
            .collect();
        if rows.len() > TEMPORARY_LIMIT {
            return Err(Unsupported(format!(
                "a PP program with more than {TEMPORARY_LIMIT} temporaries"
            )));
        }
        Ok(Self {
            program,
            rows: rows.into_iter().collect(),
        })
    }

    /// One bit more than the named places have: it stands for the temporaries that only a computed
    /// address reaches.
    fn bit_count(&self) -> usize {
        TEMPORARY_START + self.rows.len() * 4 + 1
    }

    fn no_bits(&self) -> Bits {
        Bits(smallvec![0; self.bit_count().div_ceil(64)])
    }

    /// The bits that a place may be.
    fn bits(&self, place: Place) -> Range<usize> {
        let bit = match place {
            Place::Register(scalar) => scalar.number(),
            Place::Coordinate(lane) => COORDINATE_START + usize::from(lane),
            Place::Temporary(lane) => {
                let position = self.rows.partition_point(|&row| row < lane.div_euclid(4));
                TEMPORARY_START + position * 4 + lane.rem_euclid(4) as usize
            }
            Place::SomeTemporary => return TEMPORARY_START..self.bit_count(),
        };
        bit..bit + 1
    }

    /// Other rules cover the pipeline registers and the reserved ones.
    fn may_be_unwritten(&self, state: &Written, place: Place) -> bool {
        self.bits(place)
            .any(|bit| !(GENERAL_END..TEMPORARY_START).contains(&bit) && !state.everywhere.has(bit))
    }

    fn apply_writes(&self, state: &mut Written, transfers: &[Transfer]) {
        for &place in transfers.iter().flat_map(|transfer| &transfer.writes) {
            state.somewhere.set(self.bits(place), true);
            if place != Place::SomeTemporary {
                state.everywhere.set(self.bits(place), true);
            }
        }
    }

    fn written_before_each(&self) -> Vec<Option<Written>> {
        let mut states = vec![None; self.program.instructions.len()];
        let Some(first) = states.first_mut() else {
            return states;
        };
        *first = Some(Written {
            somewhere: self.no_bits(),
            everywhere: self.no_bits(),
        });
        let mut pending = BTreeSet::from([0]);
        while let Some(index) = pending.pop_first() {
            let Some(mut after) = states[index].clone() else {
                continue;
            };
            self.apply_writes(&mut after, &self.program.transfers[index]);
            for next in self.program.flow.successors(index) {
                let mut merged = after.clone();
                if let Some(known) = &states[next] {
                    merged.somewhere.merge(&known.somewhere, |a, b| a | b);
                    merged.everywhere.merge(&known.everywhere, |a, b| a & b);
                }
                if states[next].as_ref() != Some(&merged) {
                    states[next] = Some(merged);
                    pending.insert(next);
                }
            }
        }
        states
    }

    /// Steps back over an instruction, and shows `visit` each read whose value is needed. What is
    /// stored to the temporary `dead_row` counts as not needed.
    fn step_back(
        &self,
        index: usize,
        needed: &mut Bits,
        dead_row: Option<i32>,
        mut visit: impl FnMut(&'a Transfer, Place),
    ) {
        for stage in transfer::stages(&self.program.transfers[index]).rev() {
            let is_needed = |place: &Place| match *place {
                Place::Temporary(lane) if Some(lane.div_euclid(4)) == dead_row => false,
                place => needed.any(self.bits(place)),
            };
            let live: SmallVec<[&Transfer; 8]> = stage
                .iter()
                .filter(|transfer| transfer.sink.is_some() || transfer.writes.iter().any(is_needed))
                .collect();
            for &place in stage
                .iter()
                .flat_map(|it| &it.writes)
                .filter(|&&place| place != Place::SomeTemporary)
            {
                needed.set(self.bits(place), false);
            }
            for (transfer, &place) in live
                .into_iter()
                .flat_map(|it| it.reads.iter().map(move |place| (it, place)))
            {
                needed.set(self.bits(place), true);
                visit(transfer, place);
            }
        }
        // Nothing in a pipeline register comes from an earlier instruction.
        needed.set(GENERAL_END..TEMPORARY_START, false);
    }

    fn needed_reads(
        &self,
        index: usize,
        needed_after: &Bits,
        dead_row: Option<i32>,
    ) -> Vec<(&'a Transfer, Place)> {
        let mut reads = Vec::new();
        self.step_back(
            index,
            &mut needed_after.clone(),
            dead_row,
            |transfer, place| reads.push((transfer, place)),
        );
        reads
    }

    fn needed_after_each(&self, dead_row: Option<i32>) -> Vec<Bits> {
        let count = self.program.instructions.len();
        let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); count];
        for index in self.program.flow.reachable() {
            for next in self.program.flow.successors(index) {
                predecessors[next].push(index);
            }
        }
        let mut after = vec![self.no_bits(); count];
        let mut pending: BTreeSet<usize> = self.program.flow.reachable().collect();
        while let Some(index) = pending.pop_last() {
            let mut before = after[index].clone();
            self.step_back(index, &mut before, dead_row, |_, _| {});
            for &earlier in &predecessors[index] {
                let known = after[earlier].clone();
                after[earlier].merge(&before, |a, b| a | b);
                if after[earlier] != known {
                    pending.insert(earlier);
                }
            }
        }
        after
    }

    /// Lima stores a vec3 as four lanes, and another variable may live in w. So w counts only if it
    /// is needed.
    fn check_store_after_combiner(
        &self,
        index: usize,
        needed_reads: &[(&Transfer, Place)],
    ) -> Option<Finding> {
        let instruction = &self.program.instructions[index];
        let (Some(combiner), Some(Store::Temporary(address, from))) =
            (instruction.combiner, instruction.store)
        else {
            return None;
        };
        let is_needed = |scalar| {
            needed_reads
                .iter()
                .any(|&(it, place)| (it.unit, place) == (Slot::Store, Place::Register(scalar)))
        };
        let stored =
            (0..address.width as u8).map(|lane| (lane, from.register.lane(from.lane + lane)));
        let read = stored.filter(|&(lane, scalar)| lane < 3 || is_needed(scalar));
        let read = read
            .map(|(_, scalar)| (scalar, is_needed(scalar)))
            .chain(address.offset.map(|lane| (lane, true)));
        let clashes =
            read.filter(|&(scalar, _)| combiner.dest.scalars().any(|written| written == scalar));
        let (lane, matters) = clashes.min_by_key(|&(_, matters)| !matters)?;
        let message = format!("the store reads {lane} while the combiner writes it");
        let mut finding = error(
            RuleId::StoreAfterCombiner,
            index,
            message,
            "move one to the next instruction",
        );
        if !matters {
            finding.severity = Severity::Warning;
            finding.message += ", but nothing uses what it stores";
        }
        Some(Finding {
            producer: Some(index),
            register: Some(lane.to_string()),
            ..finding
        })
    }
}
