//! Weighs the evidence for a culprit: the traces, the hazards and the listings.

use shadersim::gpu::Report;
use shadersim::{BoundShader, Stage};
use shadersim_align::{self as align, Alignment, Culprit, Focus, Graph};

use shadersim_equiv::Unproved;

use super::{Explanation, Listing, Suspect};
use crate::compare::{Pair, Pairs};
use crate::{Judgement, is_poison};

/// The most rows of a listing that are kept.
const MOST_ROWS: usize = 4000;

/// The culprit of a judgement's faults. The reports are those of the failing trial, with traces if
/// it could be run.
pub fn suspect_among(
    before: &Report,
    after: &Report,
    focus: Focus,
    judgement: &Judgement,
) -> Option<Explanation> {
    let pairs = Pairs::default().of(before, after);
    let own = &judgement.observation;
    let has_wrong_values = judgement.mismatch.is_some()
        || !own.ending.is_finished()
        || own
            .report
            .findings()
            .any(|finding| finding.is_error() && is_poison(finding));

    let traced = has_wrong_values
        .then(|| align::culprit(before, after, focus))
        .flatten();
    let evident = traced.or_else(|| by_hazard(&pairs, &own.report));
    let culprit = match (lone_difference(&pairs), evident) {
        (Some(lone), Some(evident)) if lone.shader == evident.shader => Culprit {
            instruction: lone.instruction,
            ..evident
        },
        (Some(lone), _) => lone,
        (None, Some(evident)) => evident,
        (None, None) => first_change(&pairs)?,
    };

    let pair = &pairs[culprit.shader];
    let listing = pair.after.shader.listing();
    let suspect = Suspect {
        index: culprit.instruction,
        text: listing
            .instructions()
            .nth(culprit.instruction)?
            .trim()
            .to_owned(),
        line: listing.line_of(culprit.instruction)?,
        stage: pair.after.stage,
        lane: culprit.invocation.map(|invocation| invocation.to_string()),
        story: culprit.story,
        involved: culprit.involved,
        overwriter: culprit.overwriter,
    };
    Some(Explanation::Culprit {
        listing: Listing::around(pair, suspect.index),
        shader: Box::new(pair.after.shader.clone()),
        suspect,
    })
}

fn plain(shader: usize, instruction: usize, story: String) -> Culprit {
    Culprit {
        shader,
        instruction,
        story: vec![story],
        ..Culprit::default()
    }
}

/// The instruction that comes too early, unless that is as it was and its producer is not.
fn by_hazard(pairs: &[Pair<'_>], judged: &Report) -> Option<Culprit> {
    let (report, finding) = judged.shaders.iter().find_map(|report| {
        Some((
            report,
            report.findings.iter().find(|finding| finding.is_error())?,
        ))
    })?;
    let shader = pairs
        .iter()
        .position(|pair| pair.after.shader.has_code_of(&report.shader))?;
    let is_edited = |index| {
        pairs[shader]
            .aligned
            .as_ref()
            .is_some_and(|aligned| aligned.alignment().is_edited(index))
    };
    let edited_producer = finding
        .producer
        .filter(|&producer| is_edited(producer) && !is_edited(finding.instruction));
    Some(Culprit {
        involved: finding
            .producer
            .into_iter()
            .chain([finding.instruction])
            .collect(),
        ..plain(
            shader,
            edited_producer.unwrap_or(finding.instruction),
            format!("{} breaks the rule {}", finding.instruction, finding.rule),
        )
    })
}

/// If the code that runs differs in one instruction alone, no other can go wrong before it.
fn lone_difference(pairs: &[Pair<'_>]) -> Option<Culprit> {
    let mut differences = Vec::new();
    for (shader, pair) in pairs
        .iter()
        .enumerate()
        .filter(|(_, pair)| pair.after.stage != Stage::Binning)
    {
        let differing = differing_instructions(&pair.before?.shader, &pair.after.shader)?;
        differences.extend(
            differing
                .into_iter()
                .map(|instruction| (shader, instruction)),
        );
    }
    let [(shader, instruction)] = differences[..] else {
        return None;
    };
    Some(plain(
        shader,
        instruction,
        format!("{instruction} is the only instruction that differs"),
    ))
}

/// `None` unless the two are of one length.
fn differing_instructions(before: &BoundShader, after: &BoundShader) -> Option<Vec<usize>> {
    fn between<T: PartialEq>(old: &[T], new: &[T]) -> Option<Vec<usize>> {
        (old.len() == new.len()).then(|| {
            (0..new.len())
                .filter(|&index| old[index] != new[index])
                .collect()
        })
    }
    match (before, after) {
        (BoundShader::Ir3(old), BoundShader::Ir3(new)) => {
            between(&old.instructions, &new.instructions)
        }
        (BoundShader::Pp(old), BoundShader::Pp(new)) => {
            between(&old.instructions, &new.instructions)
        }
        _ => None,
    }
}

fn first_change(pairs: &[Pair<'_>]) -> Option<Culprit> {
    pairs.iter().enumerate().find_map(|(shader, pair)| {
        let aligned = pair.aligned.as_ref()?;
        let parting = aligned.proof().as_ref().err().and_then(Unproved::culprit);
        let new_value = || aligned.alignment().aim().to_matter.into_values().next();
        let instruction = parting.or_else(new_value)?;
        let story = format!("no trace shows where the two part; {instruction} is the first instruction that computes something new");
        Some(plain(shader, instruction, story))
    })
}

impl Listing {
    /// `None` if the two shaders are the same.
    pub(crate) fn of_pair(pair: &Pair<'_>) -> Option<Self> {
        pair.aligned.as_ref().map(|_| Self::around(pair, 0))
    }

    /// Of a very long one, only the rows near an instruction of AFTER.
    fn around(pair: &Pair<'_>, instruction: usize) -> Self {
        let after = pair.after;
        let before = pair.before.unwrap_or(after);
        let mut rows = match &pair.aligned {
            Some(aligned) => aligned.alignment().rows(&before.shader, &after.shader),
            None => Alignment::of(Graph::of_report(before), Graph::of_report(after))
                .rows(&before.shader, &after.shader),
        };
        let middle = rows
            .iter()
            .position(|row| row.shows(instruction))
            .unwrap_or(0);
        rows.drain(
            ..middle
                .saturating_sub(MOST_ROWS / 2)
                .min(rows.len().saturating_sub(MOST_ROWS)),
        );
        rows.truncate(MOST_ROWS);
        Self {
            stage: after.stage,
            rows,
        }
    }
}
