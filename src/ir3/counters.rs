//! Mesa's static counters, recomputed from machine code.
//!
//! Mesa walks the code once in address order: a loop counts once, and both sides of a branch count.
//! Most counters cover the *body*, which leaves out the preamble and the padding after the last
//! `end`.
//!
//! The code does not determine `constlen`, `waves` and `loops`: a driver adds consts of its own,
//! the compiler chooses the wave size, and Mesa counts the loops of its IR. So these three are
//! Mesa's own if its log gave them, and otherwise what the code and its state show.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::semantics::flow::{self, falls_through, kill_of_exit};
use super::{AtomicOp, AtomicSpace, Flags, Instruction, Kind, Opcode, Profile, Shader, Type};
use crate::Stage;

/// Mesa leaves at least this many nops after the code.
const LEAST_PADDING: usize = 4;

/// The counters of shader-db. The fields have its names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// The slots of the body.
    pub inst: u64,
    /// Those of them that are idle.
    pub nops: u64,
    /// The slots of moves between equal types.
    pub mov: u64,
    /// The slots of moves between different types.
    pub cov: u64,
    /// The size of the code with its padding.
    pub dwords: u64,
    /// The slots before the varying fetch with `(ei)`.
    pub last_baryf: u64,
    /// The slots for which helper lanes run.
    pub last_helper: u64,
    /// The vec4 half registers, on a split file.
    pub half: u64,
    /// The vec4 registers, with the halves that overlay them. A register array may reach further
    /// than the code shows.
    pub full: u64,
    /// The vec4 consts.
    pub constlen: u64,
    /// The slots of each category. They add up to `inst`.
    pub categories: [u64; 8],
    /// The components that `stp` stores.
    pub stp: u64,
    /// The components that `ldp` loads.
    pub ldp: u64,
    /// Mesa's estimate of the cycles spent waiting at `(ss)`.
    pub sstall: u64,
    /// The instructions with `(ss)`.
    pub ss: u64,
    /// Mesa's estimate of the cycles spent waiting at `(sy)`.
    pub systall: u64,
    /// The instructions with `(sy)`.
    pub sy: u64,
    /// How many waves can be resident.
    pub waves: u64,
    /// The loops.
    pub loops: u64,
    /// The slots from `shps` through `shpe`.
    pub preamble_inst: u64,
    /// Whether the preamble is an early one.
    pub early_preamble: bool,
}

impl Counters {
    /// Each counter with its name, in the order of shader-db's lines.
    pub fn named(&self) -> Vec<(&'static str, u64)> {
        let mut named = vec![
            ("inst", self.inst),
            ("nops", self.nops),
            ("non-nops", self.inst - self.nops),
        ];
        named.extend([
            ("mov", self.mov),
            ("cov", self.cov),
            ("dwords", self.dwords),
            ("last-baryf", self.last_baryf),
        ]);
        named.extend([
            ("last-helper", self.last_helper),
            ("half", self.half),
            ("full", self.full),
            ("constlen", self.constlen),
        ]);
        named.extend(
            [
                "cat0", "cat1", "cat2", "cat3", "cat4", "cat5", "cat6", "cat7",
            ]
            .into_iter()
            .zip(self.categories),
        );
        named.extend([
            ("stp", self.stp),
            ("ldp", self.ldp),
            ("sstall", self.sstall),
            ("(ss)", self.ss),
        ]);
        named.extend([
            ("systall", self.systall),
            ("(sy)", self.sy),
            ("waves", self.waves),
            ("loops", self.loops),
            ("preamble-inst", self.preamble_inst),
        ]);
        named.push(("early-preamble", self.early_preamble.into()));
        named
    }

    /// The cycles of one pass through the body, if Mesa's estimate of the stalls is right.
    pub fn estimated_cycles(&self) -> u64 {
        self.inst + self.sstall + self.systall
    }

    fn count_in_body(&mut self, instruction: &Instruction) {
        let issues = u64::from(instruction.issues());
        let nops = u64::from(instruction.nops);
        match instruction.opcode {
            Opcode::Nop => {
                self.nops += issues;
                self.last_helper = if instruction.has(Flags::EQ) {
                    self.inst
                } else {
                    self.last_helper
                };
            }
            Opcode::Mov if instruction.src_type == instruction.ty => self.mov += issues,
            Opcode::Mov => self.cov += issues,
            Opcode::BaryF | Opcode::FlatB if instruction.has(Flags::EI) => {
                self.last_baryf = self.inst;
            }
            _ => {}
        }
        self.inst += issues + nops;
        self.nops += nops;
        self.categories[0] += nops;
        self.categories[usize::from(instruction.opcode.category())] += issues;
        self.ss += u64::from(instruction.has(Flags::SS));
        self.sy += u64::from(instruction.has(Flags::SY));
    }
}

/// `N inst, N nops, ...`, as in shader-db's lines.
impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self
                .named()
                .iter()
                .map(|(name, value)| format!("{value} {name}"))
                .collect::<Vec<_>>()
                .join(", "),
        )
    }
}

impl Shader {
    /// Its counters as Mesa 26.1 defines them. `systall` takes an unknown stage for a geometry
    /// stage.
    pub fn counters(&self) -> Counters {
        let is_last =
            |instruction: &Instruction| matches!(instruction.opcode, Opcode::End | Opcode::Chsh);
        let code = &self.instructions[..self
            .instructions
            .iter()
            .rposition(is_last)
            .map_or(self.instructions.len(), |last| last + 1)];
        let preamble = flow::preamble(code);
        let alignment = if self.profile.generation == 3 { 4 } else { 16 };
        let dwords = 2 * code
            .len()
            .next_multiple_of(alignment)
            .max(code.len() + LEAST_PADDING) as u64;
        let [full, half] = self.footprint().map(u64::from);
        let mut counters = Counters {
            dwords,
            full,
            half,
            constlen: self
                .logged("constlen")
                .unwrap_or_else(|| self.const_length()),
            waves: self
                .logged("waves")
                .unwrap_or_else(|| self.resident_waves(full)),
            loops: self.logged("loops").unwrap_or_else(|| loop_heads(code)),
            early_preamble: self.early_preamble,
            ..Counters::default()
        };

        let mut stalls = Stalls::new(self, code);
        for (index, instruction) in code.iter().enumerate() {
            match instruction.opcode {
                Opcode::Stp => counters.stp += u64::from(instruction.count),
                Opcode::Ldp => counters.ldp += u64::from(instruction.count),
                _ => {}
            }
            if preamble.contains(&index) {
                counters.preamble_inst += u64::from(instruction.slots());
            } else {
                counters.count_in_body(instruction);
                stalls.step(index);
            }
        }
        [counters.sstall, counters.systall] = stalls.totals;
        let keeps_helpers =
            code.iter().any(takes_derivative) && !code.iter().any(|at| at.has(Flags::EQ));
        if keeps_helpers && self.stage == Some(Stage::Fragment) {
            counters.last_helper = counters.inst.saturating_sub(1);
        }
        counters
    }

    fn logged(&self, counter: &str) -> Option<u64> {
        let mut logged = self.logged_counters.iter();
        logged
            .find(|(name, _)| name == counter)
            .map(|&(_, value)| value)
    }

    /// What its state grants, or else as far as its sources reach.
    fn const_length(&self) -> u64 {
        let sources = self.instructions.iter().flat_map(Instruction::sources);
        let named = sources.filter_map(|source| match source.kind {
            Kind::Const(slot) => Some(u32::from(slot) / 4 + 1),
            _ => None,
        });
        let stated = self
            .directives
            .grants
            .consts
            .or(self.directives.const_length);
        stated.or_else(|| named.max()).unwrap_or(0).into()
    }

    /// Fragment and compute waves are taken to be double wherever the registers allow that.
    fn resident_waves(&self, footprint: u64) -> u64 {
        let occupancy = &self.profile.occupancy;
        let footprint = footprint as u32;
        let is_double = matches!(self.stage, Some(Stage::Fragment | Stage::Compute))
            && self.profile.features.double_waves
            && 2 * footprint <= occupancy.register_file;
        occupancy
            .resident_waves(footprint << u32::from(is_double))
            .into()
    }
}

/// How many instructions some branch at or after them goes back to.
fn loop_heads(code: &[Instruction]) -> u64 {
    let heads =
        (0..code.len()).filter_map(|index| code[index].target(index).filter(|&head| head <= index));
    heads.collect::<BTreeSet<_>>().len() as u64
}

fn takes_derivative(instruction: &Instruction) -> bool {
    use Opcode::*;
    matches!(
        instruction.opcode,
        Sam | Samb | Getlod | Dsx | Dsy | Dsxpp1 | Dsypp1
    ) && !matches!(instruction.dst.kind, Kind::Null(_))
}

/// The cycles left until the latest `(ss)` producer, and the latest `(sy)` producer, is done.
type Countdowns = [u32; 2];

/// Mesa's stall estimate. It is blind to registers, and a new producer replaces the pending one. A
/// block starts with the largest countdowns of its predecessors at lower addresses; each side of a
/// predicated region is a block.
struct Stalls<'a> {
    profile: &'a Profile,
    code: &'a [Instruction],
    double_wave: bool,
    left: Countdowns,
    totals: [u64; 2],
    /// What flows into later instructions, other than from the one before.
    arriving: BTreeMap<usize, Countdowns>,
    /// In a predicated region: the countdowns of the side that is not running.
    other_side: Option<Countdowns>,
}

fn larger(one: Countdowns, other: Countdowns) -> Countdowns {
    [one[0].max(other[0]), one[1].max(other[1])]
}

impl<'a> Stalls<'a> {
    fn new(shader: &'a Shader, code: &'a [Instruction]) -> Self {
        let double_wave = matches!(shader.stage, Some(Stage::Fragment | Stage::Compute));
        let (left, totals, arriving, other_side) = Default::default();
        Self {
            profile: shader.profile,
            code,
            double_wave,
            left,
            totals,
            arriving,
            other_side,
        }
    }

    fn step(&mut self, index: usize) {
        let instruction = &self.code[index];
        self.left = larger(self.left, self.arriving.remove(&index).unwrap_or_default());
        let latencies = [self.ss_latency(instruction), self.sy_latency(instruction)];
        for (class, flag) in [Flags::SS, Flags::SY].into_iter().enumerate() {
            if instruction.has(flag) {
                self.totals[class] += u64::from(std::mem::take(&mut self.left[class]));
            }
            self.left[class] = latencies[class]
                .unwrap_or(self.left[class].saturating_sub(instruction.slots().into()));
        }

        match (instruction.opcode, self.other_side) {
            (Opcode::Predt | Opcode::Predf, None) => self.other_side = Some(self.left),
            (Opcode::Predt | Opcode::Predf, Some(before)) => {
                self.other_side = Some(std::mem::replace(&mut self.left, before));
            }
            (Opcode::Prede, Some(other)) => {
                // Both sides lead to where the block of `prede` leads.
                let jump = self
                    .code
                    .get(index + 1)
                    .filter(|next| next.opcode == Opcode::Jump);
                self.send(
                    jump.map_or(Some(index + 1), |jump| jump.target(index + 1)),
                    other,
                );
                self.other_side = None;
            }
            _ if kill_of_exit(self.code, index).is_some() => {}
            _ => self.send(instruction.target(index), self.left),
        }
        if !falls_through(instruction) {
            self.left = Countdowns::default();
        }
    }

    fn send(&mut self, target: Option<usize>, countdowns: Countdowns) {
        if let Some(target) = target {
            self.arriving
                .entry(target)
                .and_modify(|known| *known = larger(*known, countdowns))
                .or_insert(countdowns);
        }
    }

    fn ss_latency(&self, instruction: &Instruction) -> Option<u32> {
        let opcode = instruction.opcode;
        let latencies = &self.profile.latencies;
        let writes_shared = matches!(
            instruction.dst.kind,
            Kind::Shared(_) | Kind::ScalarPredicate(_)
        ) && opcode.category() != 7;
        match opcode {
            _ if opcode.category() == 4 || opcode == Opcode::Getfiberid => {
                Some(latencies.sfu.value)
            }
            Opcode::Ldl | Opcode::Ldlw | Opcode::Ldlv => Some(latencies.local_load.value),
            _ => (writes_shared || opcode.is_shuffle()).then_some(latencies.shared_write.value),
        }
    }

    fn sy_latency(&self, instruction: &Instruction) -> Option<u32> {
        use Opcode::*;
        let all = &self.profile.latencies;
        let ubo = [&all.ubo, &all.ubo_double];
        let memory = [&all.memory, &all.memory_double];
        let words = if instruction.ty == Type::U64 { 2 } else { 1 };
        let (tables, components) = match (instruction.opcode, instruction.opcode.atomic()) {
            (Tcinv, _) => return None,
            (opcode, _) if opcode.category() == 5 => (
                [&all.texture, &all.texture_double],
                u8::BITS - instruction.mask.leading_zeros(),
            ),
            (Ldc, _) if !matches!(instruction.dst.kind, Kind::Null(_)) => {
                (ubo, instruction.count.into())
            }
            (Ldg | LdgA | Ldgb | Ldib | LdibB | Ldp, _) => (memory, instruction.count.into()),
            (RayIntersection, _) => (memory, 5),
            (_, Some((AtomicSpace::Buffer, AtomicOp::Cmpxchg))) => (memory, 3 * words),
            (_, Some((AtomicSpace::Buffer, _))) => (memory, 2 * words),
            (_, Some(_)) => (memory, words),
            _ => return None,
        };
        // Each component past the table's four takes one more cycle.
        let cycles = tables[usize::from(self.double_wave)].value
            [components.clamp(1, 4) as usize - 1]
            + components.saturating_sub(4);
        Some(if self.double_wave { cycles / 2 } else { cycles })
    }
}
