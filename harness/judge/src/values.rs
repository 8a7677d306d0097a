//! Holds the words that a backend gave against the reference's ranges, or against a rival's words.

use std::collections::{BTreeMap, BTreeSet};

use shadersim_backend::Readings;
use shadersim_glsl::Script;
use shadersim_glsl::reference::Range;
use shadersim_input::stable_hash;

use crate::expectation::{Expectation, Plane, Samples};
use crate::mismatch::{Difference, Mismatch, Place, RivalValue, WrongValue};
use crate::reproducer::probes_of;

/// How many wrong cells a saved test probes.
const PROBED_CELLS: usize = 4;

/// What makes a word wrong when another compiler has given one too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standard {
    /// Any defined bit differs.
    Exact,
    /// They differ by more than the reference's range is wide.
    Near,
    /// It lies outside the reference's range, and the other's does not.
    Earlier,
}

/// The words that another compiler gave for the same trials.
#[derive(Clone, Copy)]
pub(crate) struct Rival<'a> {
    pub name: &'a str,
    pub readings: &'a [Readings],
    pub standard: Standard,
    /// What the reference allows it, which for another GPU's precision is not what it allows the
    /// backend.
    pub expectations: &'a [Expectation],
}

#[derive(Default)]
pub(crate) struct Comparison {
    pub samples: Samples,
    /// The samples in which the rival gave other bits.
    pub changed: usize,
    /// The first, if there are several. One that `shader_runner` can show comes before all others.
    pub mismatch: Option<Mismatch>,
    /// Under [`Standard::Earlier`]: whether both sides are wrong in some channel, each in its own
    /// way. An old fault that reads stray registers does that, and so would a new one behind it.
    pub is_murky: bool,
}

/// Compares the trials that ran to their end. The first `independent` are the same whatever the
/// compiler does.
pub(crate) fn compare(
    expectations: &[Expectation],
    independent: usize,
    readings: &[Readings],
    rival: Option<Rival>,
) -> Comparison {
    let mut comparison = Comparison::default();
    let mut marks = Marks::default();
    let earlier = rival.filter(|rival| rival.standard == Standard::Earlier);
    let murky = earlier
        .map(|earlier| murky_channels(expectations, readings, earlier.readings))
        .unwrap_or_default();
    comparison.is_murky = !murky.is_empty();
    for (trial, (expectation, readings)) in expectations.iter().zip(readings).enumerate() {
        for (read, (plane, actual)) in expectation.planes.iter().zip(readings).enumerate() {
            let rival = rival.map(|rival| (rival, rival.readings[trial][read].as_slice()));
            let rival_plane =
                rival.map_or(plane, |(rival, _)| &rival.expectations[trial].planes[read]);
            let words = Words {
                plane,
                rival_plane,
                actual,
                rival,
                murky: &murky,
            };
            for &cell in &plane.samples {
                let is_same =
                    rival.is_some() && plane.written_words(cell).all(|word| words.is_same(word));
                comparison
                    .samples
                    .add(is_same || plane.is_conclusive(cell) && rival_plane.is_conclusive(cell));
                comparison.changed += usize::from(rival.is_some() && !is_same);
            }
            marks.add(&words, (trial < independent).then_some(trial));
            let script = &expectation.trial.script;
            let is_bettered = |known: &Mismatch| !known.is_portable() && script.is_portable();
            if comparison.mismatch.as_ref().is_none_or(is_bettered) {
                comparison.mismatch = words.mismatch(script, trial).or(comparison.mismatch);
            }
        }
    }
    if let Some(mismatch) = &mut comparison.mismatch {
        mismatch.marks = marks.into_texts();
    }
    comparison
}

/// The channels that are wrong on both sides, and in which a wrong word of the earlier side has
/// changed.
fn murky_channels(
    expectations: &[Expectation],
    readings: &[Readings],
    earlier: &[Readings],
) -> BTreeSet<String> {
    let mut still_wrong = BTreeSet::new();
    let mut unsettled = BTreeSet::new();
    for (expectation, (now, then)) in expectations.iter().zip(readings.iter().zip(earlier)) {
        for (plane, (now, then)) in expectation.planes.iter().zip(now.iter().zip(then)) {
            for (word, (range, (&now, &then))) in
                plane.ranges.iter().zip(now.iter().zip(then)).enumerate()
            {
                if !range.contains(now) {
                    still_wrong.insert(Place::of(plane, word).channel());
                }
                if !range.contains(then) && now != then {
                    unsettled.insert(Place::of(plane, word).channel());
                }
            }
        }
    }
    &still_wrong & &unsettled
}

/// For each channel that is wrong somewhere: its wrong words in the trials that no compiler had a
/// say in.
#[derive(Default)]
struct Marks(BTreeMap<String, Vec<u8>>);

impl Marks {
    fn add(&mut self, words: &Words, independent_trial: Option<usize>) {
        let plane = words.plane;
        for word in (0..plane.ranges.len()).filter(|&word| words.is_wrong(word)) {
            let record = self.0.entry(Place::of(plane, word).channel()).or_default();
            let Some(trial) = independent_trial else {
                continue;
            };
            let bits = words.actual.get(word).copied().unwrap_or(0);
            // Of a float only the leading bits count, since the order of evaluation decides the
            // others.
            let value = if plane.is_float(word) {
                bits.wrapping_add(1 << 10) >> 19
            } else {
                bits
            };
            record.extend(
                [trial as u32, word as u32, value]
                    .map(u32::to_le_bytes)
                    .as_flattened(),
            );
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
    /// The channels of which nothing can be said.
    murky: &'a BTreeSet<String>,
}

impl Words<'_> {
    fn is_same(&self, word: usize) -> bool {
        self.rival
            .is_some_and(|(_, theirs)| theirs.get(word) == self.actual.get(word))
    }

    fn is_wrong(&self, word: usize) -> bool {
        let range = self.plane.ranges[word];
        let Some(&actual) = self.actual.get(word) else {
            return true;
        };
        let Some((rival, theirs)) = self.rival else {
            return !range.contains(actual);
        };
        let Some(&theirs) = theirs.get(word) else {
            return true;
        };
        if rival.standard == Standard::Earlier {
            let is_murky = || self.murky.contains(&Place::of(self.plane, word).channel());
            return !range.contains(actual) && range.contains(theirs) && !is_murky();
        }
        // The rival says what the value is, and the reference only how far two right answers can
        // lie apart.
        let their_range = self.rival_plane.ranges[word];
        let both_are_right = range.contains(actual) && their_range.contains(theirs);
        let is_near = (f32::from_bits(actual) - f32::from_bits(theirs)).abs()
            <= range.width().max(their_range.width());
        let may_differ = match (range, their_range) {
            (Range::Any, _) | (_, Range::Any) => true,
            (Range::Bits(_), Range::Bits(_)) => false,
            _ => rival.standard == Standard::Near && (is_near || both_are_right),
        };
        actual != theirs && !may_differ
    }

    /// What a probe should demand of a word.
    fn allowed(&self, word: usize) -> Range {
        let range = self.plane.ranges[word];
        match self.rival {
            Some((_, theirs))
                if self.is_wrong(word)
                    && self
                        .actual
                        .get(word)
                        .is_some_and(|&own| range.contains(own)) =>
            {
                theirs.get(word).map_or(range, |&bits| Range::Bits(bits))
            }
            _ => range,
        }
    }

    fn mismatch(&self, script: &Script, trial: usize) -> Option<Mismatch> {
        let plane = self.plane;
        let mut cells: Vec<_> = (0..plane.ranges.len())
            .filter(|&word| self.is_wrong(word))
            .collect();
        let first = *cells.first()?;
        for word in &mut cells {
            *word /= plane.words_per_cell();
        }
        cells.dedup();
        let value = WrongValue {
            place: Place::of(plane, first),
            allowed: plane.ranges[first],
            actual: self.actual.get(first).copied(),
            rival: self.rival.map(|(rival, theirs)| RivalValue {
                name: rival.name.to_owned(),
                value: theirs.get(first).copied(),
            }),
            is_float: plane.is_float(first),
            trial,
            wrong_cells: cells.len(),
        };
        cells.truncate(PROBED_CELLS);
        Some(Mismatch {
            difference: Difference::Value(value),
            script: Some(script.clone()),
            probes: probes_of(plane, &cells, |word| self.allowed(word)),
            marks: BTreeSet::new(),
        })
    }
}
