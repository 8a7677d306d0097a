//! A test's own `[test]` section as trials, for a subject that `shader_runner` cannot drive.
//!
//! A subject can be read only when a script has ended. So each run of probes gets a trial of its own, which
//! repeats the commands before it.

use std::collections::BTreeSet;

use shadersim_glsl::ir::Scalar;
use shadersim_glsl::script::{Command, Probe, Region, State, Step};
use shadersim_glsl::{Error, Program, Script};

use crate::compare::Mismatch;
use crate::subject::{Readings, Source, Trial};

/// How far `shader_runner` lets a depth be off.
const DEPTH_TOLERANCE: f32 = 0.01;

fn runs_shaders(command: &Command) -> bool {
    matches!(command, Command::Draw(_) | Command::Compute(_))
}

fn is_probe(step: &Step) -> bool {
    matches!(step.command, Command::Probe(_))
}

/// The script, without its probes, up to each draw or dispatch whose results a probe or the end follows.
pub(crate) fn up_to_each_result(script: &Script) -> Vec<Script> {
    let (mut prefix, mut prefixes, mut end) = (Script { steps: Vec::new(), ..script.clone() }, Vec::new(), None);
    let mut cut = |prefix: &Script, end: usize| {
        prefixes.push(Script { steps: prefix.steps[..end].to_vec(), ..prefix.clone() });
    };
    for step in &script.steps {
        if is_probe(step) {
            end.take().into_iter().for_each(|end| cut(&prefix, end));
        } else {
            prefix.steps.push(step.clone());
            end = if runs_shaders(&step.command) { Some(prefix.steps.len()) } else { end };
        }
    }
    end.into_iter().for_each(|end| cut(&prefix, end));
    prefixes
}

/// A probe with the state that it is judged in.
struct Check {
    step: Step,
    trial: usize,
    read: usize,
    size: (u32, u32),
    tolerance: [f32; 4],
}

/// The trials that a test's probes need.
pub(crate) struct OwnProbes {
    pub trials: Vec<Trial>,
    checks: Vec<Check>,
}

impl OwnProbes {
    pub fn new(program: &Program, script: &Script) -> Result<Self, Error> {
        let (mut state, mut own) = (State::new(program, script.window)?, Self { trials: vec![], checks: vec![] });
        let mut is_current = false;
        for (index, step) in script.steps.iter().enumerate() {
            state.apply(&step.command).map_err(|error| placed(error, step))?;
            let Command::Probe(probe) = &step.command else {
                is_current &= matches!(step.command, Command::Tolerance(_) | Command::Remark(_));
                continue;
            };
            if !std::mem::replace(&mut is_current, true) {
                let script = Script { steps: script.steps[..index].to_vec(), ..script.clone() };
                own.trials.push(Trial { script, reads: Vec::new() });
            }
            let source = match *probe {
                Probe::Colour { .. } | Probe::Integers { .. } => Source::Colour(0),
                Probe::Depth { .. } => Source::Depth,
                Probe::Word { kind, binding, .. } => Source::Buffer(kind, binding),
            };
            let trial = own.trials.len() - 1;
            let reads = &mut own.trials[trial].reads;
            let read = reads.iter().position(|&read| read == source).unwrap_or(reads.len());
            reads.extend((read == reads.len()).then_some(source));
            let (size, tolerance) = (state.framebuffer_size(), state.tolerance);
            own.checks.push(Check { step: step.clone(), trial, read, size, tolerance });
        }
        Ok(own)
    }

    pub fn count(&self) -> usize {
        self.checks.len()
    }

    /// The first probe that fails, among the trials that ran. Its marks tell of all that do.
    pub fn first_failure(&self, readings: &[Readings]) -> Option<Mismatch> {
        let mut first = None;
        for check in &self.checks {
            let words = readings.get(check.trial).and_then(|reads| reads.get(check.read));
            let Some((what, observed)) = words.and_then(|words| check.failure(words)) else { continue };
            let complaint = format!("`{}` fails: {observed}", check.step.command);
            let line = check.step.location.map_or(String::new(), |place| format!("line {}: ", place.line));
            let mismatch = first.get_or_insert_with(|| Mismatch {
                what,
                message: format!("{line}{complaint}"),
                script: self.trials[check.trial].script.clone(),
                probes: vec![Command::Tolerance(check.tolerance), check.step.command.clone()],
                marks: BTreeSet::new(),
            });
            mismatch.marks.insert(complaint);
        }
        first
    }
}

fn placed(mut error: Error, step: &Step) -> Error {
    error.location = error.location.or(step.location);
    error
}

impl Check {
    /// What was probed and what was there, if the probe fails.
    fn failure(&self, words: &[u32]) -> Option<(&'static str, String)> {
        let Command::Probe(probe) = &self.step.command else { return None };
        match *probe {
            Probe::Colour { region, expected, alpha } => self.wrong_pixel(region, words, |pixel| {
                let pixel = pixel.map(f32::from_bits);
                let is_near = |lane: usize| (pixel[lane] - expected[lane]).abs() <= self.tolerance[lane];
                (!(0..3 + usize::from(alpha)).all(is_near)).then(|| format!("{pixel:?}"))
            }),
            Probe::Integers { rect, expected } => self.wrong_pixel(Region::RelativeRect(rect), words, |pixel| {
                let pixel = pixel.map(u32::cast_signed);
                (pixel != expected).then(|| format!("{pixel:?}"))
            }),
            Probe::Depth { x, y, expected } => match self.cell(x, y).and_then(|cell| words.get(cell)) {
                Some(&bits) if (f32::from_bits(bits) - expected).abs() < DEPTH_TOLERANCE => None,
                Some(&bits) => Some(("depth", format!("the depth is {:?}", f32::from_bits(bits)))),
                None => Some(("depth", "that is outside the window".to_owned())),
            },
            Probe::Word { offset, scalar, comparison, expected, .. } => {
                let Some(&word) = words.get(offset as usize / 4) else {
                    return Some(("memory", "that is outside the buffer".to_owned()));
                };
                let holds = match scalar {
                    Scalar::Float => comparison.holds(f32::from_bits(expected), f32::from_bits(word)),
                    Scalar::Int => comparison.holds(expected.cast_signed(), word.cast_signed()),
                    Scalar::Uint | Scalar::Bool => comparison.holds(expected, word),
                };
                (!holds).then(|| ("memory", format!("the word is {}", scalar.format(word))))
            }
        }
    }

    fn cell(&self, x: u32, y: u32) -> Option<usize> {
        (x < self.size.0 && y < self.size.1).then(|| y as usize * self.size.0 as usize + x as usize)
    }

    fn wrong_pixel(
        &self,
        region: Region,
        words: &[u32],
        complaint: impl Fn([u32; 4]) -> Option<String>,
    ) -> Option<(&'static str, String)> {
        let ([left, bottom, width, height], pixels) = (region.resolve(self.size), words.as_chunks::<4>().0);
        let columns = left..left.saturating_add(width);
        let mut places = (bottom..bottom.saturating_add(height)).flat_map(|y| columns.clone().map(move |x| (x, y)));
        places.find_map(|(x, y)| {
            let pixel = self.cell(x, y).and_then(|cell| pixels.get(cell));
            let observed = pixel.map_or(Some("outside the framebuffer".to_owned()), |&pixel| complaint(pixel))?;
            Some(("colour", format!("pixel ({x}, {y}) is {observed}")))
        })
    }
}
