//! Judges a test by the probes of its own `[test]` section.
//!
//! On Mesa, piglit's `shader_runner` carries the section out, since it knows every command.
//! Otherwise the section becomes trials. A backend can be read only when a script has ended, so
//! each run of probes gets a trial of its own, which repeats the commands before it. Either way,
//! [`conclude`] decides what the result is worth.

use std::collections::BTreeSet;

use shadersim::Gpu;
use shadersim_backend::{Backend, Observation, Readings, SetupError, Source, Trial, Workload};
use shadersim_glsl::ir::Scalar;
use shadersim_glsl::probe::{self, Results};
use shadersim_glsl::program::BlockKind;
use shadersim_glsl::reference::Range;
use shadersim_glsl::script::{Command, Probe, Size, State};
use shadersim_glsl::shader_test::SectionKind;
use shadersim_glsl::{Program, Script, ShaderTest};
use shadersim_input::stable_hash;

use crate::case::{CaseError, compile_for};
use crate::judgement::Judgement;
use crate::mismatch::{Difference, FailedProbe, Mismatch};
use crate::suspicion::confirm_suspicions;

/// A probe that is misspelled counts too, so that whoever runs the test refuses it.
fn is_probe(command: &str) -> bool {
    command.split_whitespace().take(2).any(|word| {
        word.get(..5)
            .is_some_and(|start| start.eq_ignore_ascii_case("probe"))
    }) && !command.starts_with("uniform")
}

fn runs_shaders(command: &str) -> bool {
    command.starts_with("compute")
        || command
            .split(' ')
            .take(2)
            .any(|word| word.ends_with("draw"))
}

/// Whether the test says what must come out, so that seeded inputs would miss its point.
pub(crate) fn has_expectations(test: &ShaderTest) -> bool {
    test.commands()
        .any(|command| is_probe(command) || command.starts_with("link error"))
}

/// Whether it has expectations, and no command that only shadersim knows.
pub(crate) fn is_for_shader_runner(test: &ShaderTest) -> bool {
    // Our parser is asked only about tests that may have such a command.
    let may_be_own = test.commands().any(|command| {
        ["state ", "noise ", "SHADERSIM_"]
            .iter()
            .any(|word| command.contains(word))
    }) || test
        .section(&SectionKind::VertexData)
        .is_some_and(|data| data.text.contains("gl_"));
    has_expectations(test)
        && !(may_be_own && Script::parse(test).is_ok_and(|script| !script.is_portable()))
}

/// Judges a test that `shader_runner` carries out. The `upcoming` tests may share its process.
pub(crate) fn judge_by_runner(
    test: &ShaderTest,
    upcoming: &[ShaderTest],
    gpu: Gpu,
    backend: &mut dyn Backend,
) -> Result<Judgement, SetupError> {
    let mut observation = backend.observe(Workload::AsWritten { test, upcoming })?;
    let mismatch = observation.complaint.take().map(|complaint| {
        let mark = format!("probes: {:016x}", stable_hash(complaint.essence.as_bytes()));
        Mismatch::bare(Difference::Runner(complaint.words), Some(mark))
    });
    Ok(conclude(test, gpu, observation, mismatch))
}

/// Judges a test whose commands become trials.
pub fn judge_by_probes(
    test: &ShaderTest,
    gpu: Gpu,
    backend: &mut dyn Backend,
) -> Result<Judgement, CaseError> {
    let program = compile_for(test, backend)?;
    let probes = OwnProbes::new(&program, &Script::parse(test)?)?;
    let observation = backend.observe(Workload::fixed(test, &program, &probes.trials))?;
    let mismatch = probes.first_failure(&observation.readings);
    Ok(conclude(test, gpu, observation, mismatch))
}

fn conclude(
    test: &ShaderTest,
    gpu: Gpu,
    mut observation: Observation,
    mismatch: Option<Mismatch>,
) -> Judgement {
    confirm_suspicions(&mut observation.report, test, gpu);
    // The driver clears and reads back with shaders of its own, which say nothing about the test's.
    let has_run = observation.report.invocations() > 0 && test.commands().any(runs_shaders);
    let doubt = if !test.commands().any(is_probe) {
        Some("it has no probe, so nothing was compared".to_owned())
    } else if !has_run {
        Some("its probes hold, but no shader ran".to_owned())
    } else {
        None
    };
    Judgement {
        observation,
        mismatch,
        doubt,
        ..Judgement::default()
    }
}

/// The script, without its probes, up to each draw or dispatch whose results a probe or the end
/// follows.
pub fn up_to_each_result(script: &Script) -> Vec<Script> {
    let mut steps = Vec::new();
    let mut ends = Vec::new();
    let mut unread_end = None;
    for step in &script.steps {
        if matches!(step.command, Command::Probe(_)) {
            ends.extend(unread_end.take());
            continue;
        }
        steps.push(step.clone());
        if matches!(step.command, Command::Draw(_) | Command::Compute(_)) {
            unread_end = Some(steps.len());
        }
    }
    ends.extend(unread_end);
    let frame = Script {
        steps: Vec::new(),
        ..script.clone()
    };
    ends.into_iter()
        .map(|end| Script {
            steps: steps[..end].to_vec(),
            ..frame.clone()
        })
        .collect()
}

/// The inputs that a test brings itself. There are none unless it draws or dispatches.
pub(crate) fn own_scripts(test: &ShaderTest) -> Result<Vec<Script>, shadersim_glsl::Error> {
    Ok(up_to_each_result(&Script::parse(test)?))
}

/// What a probe reads.
pub(crate) fn source_of(probe: &Probe) -> Source {
    match *probe {
        Probe::Colour { .. } | Probe::Integers { .. } => Source::Colour(0),
        Probe::Depth { .. } => Source::Depth,
        Probe::Word { kind, binding, .. } => Source::Buffer(kind, binding),
    }
}

/// A probe with the state that it is judged in.
struct Check {
    probe: Probe,
    line: Option<u32>,
    trial: usize,
    read: usize,
    size: Size,
    tolerance: [f32; 4],
}

/// The trials that a test's probes need.
#[derive(Default)]
struct OwnProbes {
    trials: Vec<Trial>,
    checks: Vec<Check>,
}

impl OwnProbes {
    fn new(program: &Program, script: &Script) -> Result<Self, shadersim_glsl::Error> {
        let mut state = State::new(program, script.window)?;
        let mut own = Self::default();
        let mut is_current = false;
        for (index, step) in script.steps.iter().enumerate() {
            if let Err(mut error) = state.apply(&step.command) {
                error.location = error.location.or(step.location);
                return Err(error);
            }
            let Command::Probe(probe) = &step.command else {
                is_current &= matches!(step.command, Command::Tolerance(_) | Command::Remark(_));
                continue;
            };
            if !is_current {
                is_current = true;
                let script = Script {
                    steps: script.steps[..index].to_vec(),
                    ..script.clone()
                };
                own.trials.push(Trial {
                    script,
                    reads: Vec::new(),
                });
            }
            let trial = own.trials.len() - 1;
            let reads = &mut own.trials[trial].reads;
            let source = source_of(probe);
            let read = reads
                .iter()
                .position(|&read| read == source)
                .unwrap_or(reads.len());
            if read == reads.len() {
                reads.push(source);
            }
            own.checks.push(Check {
                probe: probe.clone(),
                line: step.location.map(|location| location.line),
                trial,
                read,
                size: state.framebuffer_size(),
                tolerance: state.tolerance,
            });
        }
        Ok(own)
    }

    /// The first probe that fails, among the trials that ran. Its marks tell of all that do.
    fn first_failure(&self, readings: &[Readings]) -> Option<Mismatch> {
        let mut first = None;
        for check in &self.checks {
            let words = readings
                .get(check.trial)
                .and_then(|reads| reads.get(check.read));
            let Some(failed) = words.and_then(|words| check.failure(words)) else {
                continue;
            };
            let mark = failed.complaint();
            let mismatch = first.get_or_insert_with(|| Mismatch {
                difference: Difference::Probe(failed),
                script: Some(self.trials[check.trial].script.clone()),
                probes: vec![
                    Command::Tolerance(check.tolerance),
                    Command::Probe(check.probe.clone()),
                ],
                marks: BTreeSet::new(),
            });
            mismatch.marks.insert(mark);
        }
        first
    }
}

impl Check {
    fn failure(&self, words: &[u32]) -> Option<FailedProbe> {
        let read = Read {
            words,
            size: self.size,
        };
        let finding = self.probe.judge(&read, self.size, self.tolerance);
        if finding.judgement != probe::Judgement::Fails {
            return None;
        }
        let found = match self.probe {
            Probe::Colour { .. } | Probe::Integers { .. } => read.cell(finding.pixel?, 4),
            Probe::Depth { x, y, .. } => read.cell([x, y], 1),
            Probe::Word { offset, .. } => words.get(offset as usize / 4).map(std::slice::from_ref),
        };
        Some(FailedProbe {
            probe: self.probe.clone(),
            line: self.line,
            pixel: finding.pixel,
            found: found.unwrap_or_default().to_vec(),
        })
    }
}

/// The words of whatever one probe reads.
struct Read<'a> {
    words: &'a [u32],
    size: Size,
}

impl<'a> Read<'a> {
    fn cell(&self, position: [u32; 2], words_per_cell: usize) -> Option<&'a [u32]> {
        let [x, y] = position;
        let Size { width, height } = self.size;
        if x >= width || y >= height {
            return None;
        }
        self.words
            .chunks_exact(words_per_cell)
            .nth(y as usize * width as usize + x as usize)
    }
}

impl Results for Read<'_> {
    fn pixel(&self, position: [u32; 2], _: Scalar) -> Option<[Range; 4]> {
        Some(self.cell(position, 4)?.first_chunk()?.map(Range::Bits))
    }

    fn depth(&self, position: [u32; 2]) -> Option<Range> {
        Some(Range::Bits(self.cell(position, 1)?[0]))
    }

    fn word(&self, _: BlockKind, _: u32, index: usize, _: Scalar) -> Option<Range> {
        self.words.get(index).copied().map(Range::Bits)
    }
}
