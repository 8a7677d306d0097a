//! Where a shader's cycles went, in the same terms for both families.
//!
//! Every cycle of a run is either an instruction's issue or a stall, and every stall is charged to
//! the instruction that waited and to the one that it waited for. `docs/timing.md` describes the
//! model.

mod model;

use std::ops::Range;

pub use model::Model;
pub(crate) use model::{Ir3Figures, PpFigures};

use crate::{Family, Gpu};

/// What holds a wave or a thread up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// ir3: `(ss)`.
    Ss,
    /// ir3: `(sy)`.
    Sy,
    /// ir3: `bar`, until the last wave of the workgroup arrives.
    Barrier,
    /// PP: the varying unit.
    Varying,
    /// PP: the sampler.
    Texture,
    /// PP: a uniform load.
    Uniform,
    /// PP: loads and stores of temporaries.
    Spill,
}

impl Cause {
    /// The causes that a GPU has.
    pub fn all(gpu: Gpu) -> &'static [Self] {
        match gpu.family() {
            Family::Adreno(_) => &[Self::Ss, Self::Sy, Self::Barrier],
            Family::Mali => &[Self::Varying, Self::Texture, Self::Uniform, Self::Spill],
        }
    }

    /// Its name in counters and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ss => "ss",
            Self::Sy => "sy",
            Self::Barrier => "barrier",
            Self::Varying => "varying",
            Self::Texture => "texture",
            Self::Uniform => "uniform",
            Self::Spill => "spill",
        }
    }
}

/// The cycles that one instruction spent waiting for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stall {
    /// The instruction that waited.
    pub waiter: usize,
    /// The instruction whose work finished last: on the PP, the waiter itself. `None` for a
    /// prefetch and at a barrier.
    pub producer: Option<usize>,
    /// What it waited with, or for.
    pub cause: Cause,
    /// The sum over all waves or threads.
    pub cycles: u64,
}

/// What one instruction's issue took, summed over all waves or threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Issue {
    /// How often it issued, whether or not a lane took part.
    pub count: u64,
    /// The cycles of those issues.
    pub cycles: u64,
    /// The part of `cycles` that `nop` and `(nopN)` took.
    pub nop_cycles: u64,
}

/// What an instruction does during a [`Span`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// It waits for this producer.
    Stall(Cause, Option<usize>),
    /// It issues.
    Issue,
    /// Its nops pass.
    Idle,
    /// The named unit works on it, while the wave goes on.
    InFlight(&'static str),
}

/// A stretch of one wave's or thread's time, counted from its start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// `None` for a prefetch.
    pub instruction: Option<usize>,
    /// What it does.
    pub activity: Activity,
    /// When.
    pub cycles: Range<u64>,
}

/// What a shader costs once other waves hide its stalls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Throughput {
    /// How many waves the register file holds.
    pub resident_waves: u32,
    /// The lanes of each.
    pub lanes: u32,
    /// The cycles between the end of one wave and that of the next, with the core kept full.
    pub cycles_per_wave: f64,
}

/// The cycles of all runs of one shader.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Timing {
    /// The waves or threads that ran the main shader.
    pub runs: u64,
    /// One for each instruction.
    pub issues: Vec<Issue>,
    /// In the order of the waiters.
    pub stalls: Vec<Stall>,
    /// The instructions from `shps` through `shpe`, which run once for each draw.
    pub preamble: Range<usize>,
    /// `None` on the PP, whose threads hide all latency whatever the shader is.
    pub throughput: Option<Throughput>,
    /// The beginnings of the first few waves or threads. An instruction's spans follow one another.
    pub traces: Vec<Vec<Span>>,
}

/// Throughput is stated for this many lanes, so that single and double waves compare.
const COMMON_LANES: f64 = 64.0;

impl Timing {
    /// The issue cycles plus all stalls.
    pub fn total(&self) -> u64 {
        self.cycles_within(0..self.issues.len())
    }

    fn cycles_within(&self, instructions: Range<usize>) -> u64 {
        let stalls = self
            .stalls
            .iter()
            .filter(|stall| instructions.contains(&stall.waiter));
        let stalled: u64 = stalls.map(|stall| stall.cycles).sum();
        stalled
            + self.issues[instructions]
                .iter()
                .map(|issue| issue.cycles)
                .sum::<u64>()
    }

    /// The counters of `stats`: the main shader's cycles for the average wave or thread. Each part
    /// is rounded before they are added, so they add up. All are 0 if nothing ran.
    pub fn counters(&self, gpu: Gpu) -> Vec<(String, u64)> {
        let mean = |total: u64, runs: u64| (total + runs / 2).checked_div(runs).unwrap_or(0);
        let in_main = |instruction: &usize| !self.preamble.contains(instruction);
        let issues = || {
            (0..self.issues.len())
                .filter(in_main)
                .map(|index| self.issues[index])
        };
        let nops = mean(issues().map(|issue| issue.nop_cycles).sum(), self.runs);
        let work = mean(
            issues().map(|issue| issue.cycles - issue.nop_cycles).sum(),
            self.runs,
        );
        let stalls = Cause::all(gpu).iter().map(|&cause| {
            let stalls = self
                .stalls
                .iter()
                .filter(|stall| stall.cause == cause && in_main(&stall.waiter));
            (
                format!("{}-stall-cycles", cause.name()),
                mean(stalls.map(|stall| stall.cycles).sum(), self.runs),
            )
        });
        let stalls: Vec<_> = stalls.collect();

        let mut counters = vec![(
            "cycles".to_owned(),
            work + nops + stalls.iter().map(|stall| stall.1).sum::<u64>(),
        )];
        if gpu.family() == Family::Mali {
            counters.extend(stalls);
            return counters;
        }
        // Every wave issues `shps`, and only one goes on from there.
        let entered = self.preamble.end.min(self.preamble.start + 1)..self.preamble.end;
        let draws = entered
            .clone()
            .next_back()
            .map_or(0, |shpe| self.issues[shpe].count);
        let hidden = self.throughput.map_or(0.0, |it| {
            it.cycles_per_wave * COMMON_LANES / f64::from(it.lanes)
        });
        counters.push(("nop-cycles".to_owned(), nops));
        counters.extend(stalls);
        counters.push(("throughput-cycles".to_owned(), hidden.round() as u64));
        counters.push((
            "preamble-cycles".to_owned(),
            mean(self.cycles_within(entered), draws),
        ));
        counters
    }
}
