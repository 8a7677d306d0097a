//! Holds the words that a subject gave against the reference's ranges, or against a rival's words.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use shadersim_glsl::Script;
use shadersim_glsl::program::BlockKind;
use shadersim_glsl::reference::Range;
use shadersim_glsl::script::Command;

use crate::campaign::stable_hash;
use crate::expectation::{Expectation, Plane, Samples};
use crate::reproducer::probes_of;
use crate::subject::{Readings, Source};

/// How many wrong cells a saved test probes.
const PROBED_CELLS: usize = 4;
/// How many of a trial's commands a message quotes.
const QUOTED_INPUTS: usize = 12;

/// A wrong result.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// What is wrong, such as `colour` or `memory`. One bug keeps it while its program is reduced.
    pub what: &'static str,
    /// Where, what was expected and what came.
    pub message: String,
    /// The inputs, with no probes.
    pub script: Script,
    /// Probes that the right result would satisfy.
    pub probes: Vec<Command>,
    /// Short texts that tell all of a case's wrong results from other ones, and that unrelated code leaves alone.
    pub marks: BTreeSet<String>,
}

impl Mismatch {
    /// The commands that set its inputs, up to a screenful.
    pub fn inputs(&self) -> Vec<String> {
        let is_input = |command: &&Command| {
            use Command::*;
            matches!(command, Uniform { .. } | BufferWord { .. } | Texture { .. } | CurrentColour(_) | Draw(_))
        };
        let commands: Vec<_> = self.script.commands().filter(is_input).collect();
        let mut lines: Vec<_> = commands.iter().take(QUOTED_INPUTS).map(ToString::to_string).collect();
        if let more @ 1.. = commands.len() - lines.len() {
            lines.push(format!("... and {more} more"));
        }
        lines
    }
}

/// The words that another compiler gave for the same trials.
#[derive(Clone, Copy)]
pub(crate) struct Rival<'a> {
    pub name: &'a str,
    pub readings: &'a [Readings],
    /// Whether every defined bit must agree.
    pub is_exact: bool,
    /// What the reference allows it, which for another GPU's precision is not what it allows the subject.
    pub expectations: &'a [Expectation],
}

#[derive(Default)]
pub(crate) struct Comparison {
    pub samples: Samples,
    /// The samples in which the rival gave other bits.
    pub changed: usize,
    /// The first, if there are several. One that `shader_runner` can show comes before all others.
    pub mismatch: Option<Mismatch>,
}

/// Compares the trials that ran to their end. The first `independent` are the same whatever the compiler does.
pub(crate) fn compare(
    expectations: &[Expectation],
    independent: usize,
    readings: &[Readings],
    rival: Option<Rival>,
) -> Comparison {
    let mut comparison = Comparison::default();
    let mut marks = Marks::default();
    for (trial, (expectation, readings)) in expectations.iter().zip(readings).enumerate() {
        for (read, (plane, actual)) in expectation.planes.iter().zip(readings).enumerate() {
            let rival = rival.map(|rival| (rival, rival.readings[trial][read].as_slice()));
            let rival_plane = rival.map_or(plane, |(rival, _)| &rival.expectations[trial].planes[read]);
            let words = Words { plane, rival_plane, actual, rival };
            for &cell in &plane.samples {
                let is_same = rival.is_some() && plane.written_words(cell).all(|word| words.is_same(word));
                comparison.samples.add(is_same || plane.is_conclusive(cell) && rival_plane.is_conclusive(cell));
                comparison.changed += usize::from(rival.is_some() && !is_same);
            }
            marks.add(&words, (trial < independent).then_some(trial));
            let script = &expectation.trial.script;
            if comparison.mismatch.as_ref().is_none_or(|known| !known.script.is_portable() && script.is_portable()) {
                comparison.mismatch = words.mismatch(script, trial).or(comparison.mismatch);
            }
        }
    }
    if let Some(mismatch) = &mut comparison.mismatch {
        mismatch.marks = marks.into_texts();
    }
    comparison
}

/// For each channel that is wrong somewhere: its wrong words in the trials that no compiler had a say in.
#[derive(Default)]
struct Marks(BTreeMap<String, Vec<u8>>);

impl Marks {
    fn add(&mut self, words: &Words, independent_trial: Option<usize>) {
        let plane = words.plane;
        for word in (0..plane.ranges.len()).filter(|&word| words.is_wrong(word)) {
            let record = self.0.entry(channel(plane, word)).or_default();
            let Some(trial) = independent_trial else { continue };
            let bits = words.actual.get(word).copied().unwrap_or(0);
            // Of a float only the leading bits count, since the order of evaluation decides the others.
            let is_float = plane.holds_floats() || matches!(plane.ranges[word], Range::Float { .. });
            let value = if is_float { bits.wrapping_add(1 << 10) >> 19 } else { bits };
            record.extend([trial as u32, word as u32, value].map(u32::to_le_bytes).as_flattened());
        }
    }

    fn into_texts(self) -> BTreeSet<String> {
        let mut texts = BTreeSet::new();
        for (channel, record) in self.0 {
            if !record.is_empty() {
                texts.insert(format!("{channel}: {:016x}", stable_hash(&record)));
            }
            texts.insert(channel);
        }
        texts
    }
}

/// One read, as each party has it.
struct Words<'a> {
    plane: &'a Plane,
    rival_plane: &'a Plane,
    actual: &'a [u32],
    rival: Option<(Rival<'a>, &'a [u32])>,
}

impl Words<'_> {
    fn is_same(&self, word: usize) -> bool {
        self.rival.is_some_and(|(_, theirs)| theirs.get(word) == self.actual.get(word))
    }

    fn is_wrong(&self, word: usize) -> bool {
        let (range, Some(&actual)) = (self.plane.ranges[word], self.actual.get(word)) else { return true };
        let Some((rival, theirs)) = self.rival else { return !range.contains(actual) };
        let Some(&theirs) = theirs.get(word) else { return true };
        // The rival says what the value is, and the reference only how far two right answers can lie apart.
        let their_range = self.rival_plane.ranges[word];
        let both_are_right = range.contains(actual) && their_range.contains(theirs);
        let is_near = (f32::from_bits(actual) - f32::from_bits(theirs)).abs() <= range.width().max(their_range.width());
        let may_differ = match (range, their_range) {
            (Range::Any, _) | (_, Range::Any) => true,
            (Range::Bits(_), Range::Bits(_)) => false,
            _ => !rival.is_exact && (is_near || both_are_right),
        };
        actual != theirs && !may_differ
    }

    /// What a probe should demand of a word.
    fn allowed(&self, word: usize) -> Range {
        let range = self.plane.ranges[word];
        match self.rival {
            Some((_, theirs))
                if self.is_wrong(word) && self.actual.get(word).is_some_and(|&own| range.contains(own)) =>
            {
                theirs.get(word).map_or(range, |&bits| Range::Bits(bits))
            }
            _ => range,
        }
    }

    fn mismatch(&self, script: &Script, trial: usize) -> Option<Mismatch> {
        let plane = self.plane;
        let mut cells: Vec<_> = (0..plane.ranges.len()).filter(|&word| self.is_wrong(word)).collect();
        let first = *cells.first()?;
        cells.iter_mut().for_each(|word| *word /= plane.words_per_cell());
        cells.dedup();
        let mut message = format!("{}: {}", place(plane, first), self.difference(first));
        let unit = if plane.format.is_some() { "pixel" } else { "word" };
        let _ = match cells.len() {
            1 => write!(message, "\nthat is the only wrong {unit} with input set {}", trial + 1),
            count => write!(message, "\n{count} {unit}s are wrong with input set {}", trial + 1),
        };
        cells.truncate(PROBED_CELLS);
        let what = match plane.source {
            Source::Colour(_) => "colour",
            Source::Depth => "depth",
            Source::Buffer(..) | Source::Image(_) => "memory",
        };
        let probes = probes_of(plane, &cells, |word| self.allowed(word));
        Some(Mismatch { what, message, script: script.clone(), probes, marks: BTreeSet::new() })
    }

    fn difference(&self, word: usize) -> String {
        let range = self.plane.ranges[word];
        let is_float = self.plane.holds_floats() || matches!(range, Range::Float { .. });
        let show = |bits: Option<&u32>| match bits {
            Some(&bits) if is_float => format!("{:?}", f32::from_bits(bits)),
            Some(bits) => format!("{bits:#010x}"),
            None => "nothing".to_owned(),
        };
        let expected = match range {
            Range::Bits(bits) => show(Some(&bits)),
            Range::Float { low, high } if low < high => format!("{low:?} to {high:?}"),
            Range::Float { low, .. } => format!("{low:?}"),
            Range::Any => "anything".to_owned(),
        };
        let actual = show(self.actual.get(word));
        match self.rival {
            None => format!("expected {expected}, got {actual}"),
            Some((rival, theirs)) => {
                format!(
                    "got {actual}, but {} gives {}; the reference allows {expected}",
                    rival.name,
                    show(theirs.get(word))
                )
            }
        }
    }
}

const CHANNELS: [&str; 4] = ["red", "green", "blue", "alpha"];

/// The place of a word, without its pixel or offset.
fn channel(plane: &Plane, word: usize) -> String {
    match plane.source {
        Source::Colour(attachment) => format!("colour {attachment}, {}", CHANNELS[word % 4]),
        Source::Depth => "depth".to_owned(),
        Source::Image(unit) => format!("image {unit}, {}", CHANNELS[word % 4]),
        Source::Buffer(BlockKind::AtomicCounters, binding) => format!("counter buffer {binding}"),
        Source::Buffer(_, binding) => format!("buffer {binding}"),
    }
}

fn place(plane: &Plane, word: usize) -> String {
    let (cell, width) = (word / plane.words_per_cell(), plane.size.0.max(1) as usize);
    let (x, y, channel) = (cell % width, cell / width, CHANNELS[word % 4]);
    match plane.source {
        Source::Colour(attachment) => format!("colour {attachment} at pixel ({x}, {y}), {channel}"),
        Source::Depth => format!("depth at pixel ({x}, {y})"),
        Source::Image(unit) => format!("image {unit} at texel ({x}, {y}), {channel}"),
        Source::Buffer(BlockKind::AtomicCounters, binding) => format!("counter buffer {binding} at byte {}", 4 * word),
        Source::Buffer(_, binding) => format!("buffer {binding} at byte {}", 4 * word),
    }
}
