//! Works out a shader's [`Timing`] from the paths that its waves took.
//!
//! Time depends on nothing but the order of the instructions. So a running wave only notes that
//! order, and traces and latency hiding are worked out from it afterwards.

use std::ops::Range;

use super::clock::Clock;
use super::cost::Job;
use super::launch::WaveSize;
use super::program::Program;
use super::residency::{self, Step};
use crate::ir3::{self, Shader};
use crate::timing::{Activity, Cause, Issue, Span, Stall, Throughput, Timing};

/// The instructions of a wave that are kept in order. Later ones are only counted.
const KEPT_STEPS: usize = 1 << 15;
/// The waves that are traced, and from which latency hiding is worked out.
const SAMPLED_WAVES: usize = 16;

/// What one wave did.
#[derive(Clone, Default)]
pub(super) struct Path {
    /// How often it issued each instruction.
    counts: Vec<u64>,
    order: Vec<u32>,
    pub prefetches: Vec<Job>,
    /// The length of `order` at each barrier, and the cycle at which that opened.
    barriers: Vec<(usize, u64)>,
}

impl Path {
    #[inline(never)]
    pub fn note_issue(&mut self, instruction: usize) {
        if self.counts.len() <= instruction {
            self.counts.resize(instruction + 1, 0);
        }
        self.counts[instruction] += 1;
        if self.order.len() < KEPT_STEPS {
            self.order.push(instruction as u32);
        }
    }

    pub fn note_barrier(&mut self, opens: u64) {
        if self.order.len() < KEPT_STEPS {
            self.barriers.push((self.order.len(), opens));
        }
    }

    fn instructions(&self) -> impl Iterator<Item = usize> {
        self.order.iter().map(|&instruction| instruction as usize)
    }
}

pub(super) struct Profiler {
    /// In vec4 registers.
    footprint: u32,
    preamble: Range<usize>,
    size: WaveSize,
    timing: Timing,
    /// The issue cycles of the sampled paths outside the preamble, and the core's cycles for them.
    sampled: (u64, f64),
}

impl Profiler {
    pub fn new(shader: &Shader) -> Self {
        let footprint = shader.counters().full as u32;
        let preamble = ir3::semantics::flow::preamble(&shader.instructions);
        Self {
            footprint,
            preamble,
            size: WaveSize::Single,
            timing: Timing::default(),
            sampled: (0, 0.0),
        }
    }

    /// Counts a wave that has ended.
    pub fn add(&mut self, program: &Program, size: WaveSize, path: Path) {
        self.size = size;
        self.timing
            .issues
            .resize(program.ops.len(), Issue::default());
        for ((issue, op), &count) in self
            .timing
            .issues
            .iter_mut()
            .zip(&program.ops)
            .zip(&path.counts)
        {
            issue.count += count;
            issue.cycles += count * u64::from(op.slots) * size.slot_cycles();
            issue.nop_cycles += count * u64::from(op.idle_slots) * size.slot_cycles();
        }
        // An early preamble's wave never reaches the main shader.
        let ran_main = path.counts.len() > self.preamble.end;
        self.timing.runs += u64::from(ran_main);
        if self.timing.traces.len() < SAMPLED_WAVES {
            self.timing.traces.push(trace(program, size, &path));
            if ran_main {
                self.sample(program, &path);
            }
        }
    }

    fn sample(&mut self, program: &Program, path: &Path) {
        let submit = |job: &Job| Step::Submit(*job, program.costs.of(job, self.size));
        let mut steps: Vec<_> = path.prefetches.iter().map(submit).collect();
        for op in path
            .instructions()
            .filter(|index| !self.preamble.contains(index))
            .map(|index| &program.ops[index])
        {
            steps.extend(
                op.waits()
                    .map(Step::Wait)
                    .chain(op.job.as_ref().map(submit)),
            );
            let cycles = u64::from(op.slots) * self.size.slot_cycles();
            self.sampled.0 += cycles;
            match steps.last_mut() {
                Some(Step::Issue(earlier)) => *earlier += cycles,
                _ => steps.push(Step::Issue(cycles)),
            }
        }
        let waves = program.costs.resident_waves(self.footprint, self.size);
        self.sampled.1 += residency::cycles_per_wave(&steps, waves as usize);
    }

    /// Returns the timing of all waves since the last call.
    pub fn take(&mut self, program: &Program, stalls: Vec<Stall>) -> Timing {
        let mut timing = Timing {
            stalls,
            preamble: self.preamble.clone(),
            ..std::mem::take(&mut self.timing)
        };
        timing.issues.resize(program.ops.len(), Issue::default());
        let (sampled_issue, sampled_core) = std::mem::take(&mut self.sampled);
        // What was not sampled is taken to hide its stalls as well as what was.
        let main = timing
            .issues
            .iter()
            .enumerate()
            .filter(|(index, _)| !self.preamble.contains(index));
        let issue: u64 = main.map(|(_, issue)| issue.cycles).sum();
        timing.throughput = (sampled_issue > 0).then(|| Throughput {
            resident_waves: program.costs.resident_waves(self.footprint, self.size),
            lanes: self.size.lanes() as u32,
            cycles_per_wave: sampled_core * (issue as f64 / sampled_issue as f64)
                / timing.runs as f64,
        });
        timing
    }
}

/// Takes the path again on a new clock, and notes what happens when.
fn trace(program: &Program, size: WaveSize, path: &Path) -> Vec<Span> {
    let mut clock = Clock::new(size);
    let mut spans = Vec::new();
    let mut note = |instruction, activity, cycles: Range<u64>| {
        if !cycles.is_empty() {
            spans.push(Span {
                instruction,
                activity,
                cycles,
            });
        }
    };
    let submit =
        |clock: &mut Clock, job, producer| clock.submit(job, program.costs.of(job, size), producer);
    for job in &path.prefetches {
        note(
            None,
            Activity::InFlight(job.unit.name()),
            0..submit(&mut clock, job, None),
        );
    }
    let mut barriers = path.barriers.iter().peekable();
    for (steps, index) in (1..).zip(path.instructions()) {
        let op = &program.ops[index];
        let here = Some(index);
        for wait in op.waits() {
            if let Some((cycles, producer)) = clock.wait(wait) {
                note(
                    here,
                    Activity::Stall(wait.into(), producer),
                    clock.cycle - cycles..clock.cycle,
                );
            }
        }
        let start = clock.cycle;
        let done = op
            .job
            .as_ref()
            .map(|job| (job.unit, submit(&mut clock, job, here)));
        clock.advance(op.slots);
        let idle_from = clock.cycle - u64::from(op.idle_slots) * size.slot_cycles();
        note(here, Activity::Issue, start..idle_from);
        note(here, Activity::Idle, idle_from..clock.cycle);
        if let Some((unit, done)) = done {
            note(here, Activity::InFlight(unit.name()), start..done);
        }
        if let Some(&(_, opens)) = barriers.next_if(|(after, _)| *after == steps) {
            note(
                here,
                Activity::Stall(Cause::Barrier, None),
                std::mem::replace(&mut clock.cycle, opens)..opens,
            );
        }
    }
    spans
}
