//! Judges machine code that has no oracle: by the static check, or by what happens when it runs.

use serde_json::json;
use shadersim::gpu::recording::Replay;
use shadersim::rule::RuleId;
use shadersim::{Finding, Listing, Run, RunOptions, ir3};
use shadersim_backend::Ending;
use shadersim_input::{Label, Listed, Origin};
use shadersim_mesa::exec::{Claim, Test};

use crate::Suspect;
use crate::mismatch::{Difference, Mismatch};
use crate::verdict::{PlacedFinding, ShaderText, Verdict};

/// A shader that runs longer than this on its own has only an estimate of what its waste costs.
const WASTE_CYCLE_LIMIT: u64 = 200_000;

/// The verdict on a shader that has only been read.
pub fn unchecked(listed: &Listed) -> Verdict {
    let ending = listed.damage.clone().map(Ending::Unreadable);
    Verdict::new(listed.label.clone()).with_ending(ending.unwrap_or_default())
}

/// Its verdict after the static check, with any further findings, such as those of a run.
pub fn check(listed: &Listed, further: &[Finding]) -> Verdict {
    let mut verdict = unchecked(listed);
    verdict.label.assumed.extend_from_slice(&listed.unstated);
    let mut findings = Vec::new();
    match listed.shader.check() {
        Ok(found) => findings = found,
        Err(what) => verdict = verdict.with_ending(what),
    }
    if findings.iter().any(|finding| finding.id == RuleId::NoEnd) {
        verdict = verdict
            .with_ending(Ending::Finished)
            .with_doubt("it has no end, so it may be cut off");
    }
    findings.extend_from_slice(further);
    verdict.findings.extend(placed(listed, &findings));
    verdict
}

fn text_of(listed: &Listed, listing: impl FnOnce() -> Listing) -> ShaderText {
    match &listed.origin {
        Origin::Assembly(piece) => ShaderText::of_source(&listed.shader, piece),
        Origin::Log => ShaderText::of_log(&listed.shader, &listing()),
        Origin::Elsewhere => ShaderText::of_listing(&listing()),
    }
}

/// Findings of a shader, placed in the text that the user has of it.
pub(crate) fn placed(listed: &Listed, findings: &[Finding]) -> Vec<PlacedFinding> {
    if findings.is_empty() {
        return Vec::new();
    }
    let text = text_of(listed, || ShaderText::listing_for(&listed.shader, findings));
    findings
        .iter()
        .map(|finding| text.place(finding, None))
        .collect()
}

/// Gives a suspect the line and the words that it has in that text.
pub(crate) fn relocate(listed: &Listed, suspect: &mut Suspect) {
    let listing = || {
        listed
            .shader
            .partial_listing(|index| index == suspect.index)
    };
    if let Some(site) = text_of(listed, listing).site(suspect.index) {
        suspect.line = site.line;
        suspect.text = site.text;
    }
}

/// As [`check`], and also names the flags and nops that no path needs. The PP has neither.
pub fn check_with_waste(listed: &Listed) -> Verdict {
    let Some(shader) = listed.shader.as_ir3() else {
        return check(listed, &[]);
    };
    let Ok(waste) = shader.waste() else {
        return check(listed, &[]);
    };
    let ir3::Waste { flags, nops, .. } = waste;
    let estimate = |shader: &ir3::Shader| shader.counters().estimated_cycles().cast_signed();
    let estimated = estimate(shader) - estimate(&waste.lean);

    let mut verdict = check(listed, &waste.findings);
    let mut simulated = Some(0);
    if !waste.findings.is_empty() {
        simulated =
            cycles_alone(shader).and_then(|before| Some(before - cycles_alone(&waste.lean)?));
        let in_a_run = simulated
            .map(|cycles| format!(", and {cycles} in a run"))
            .unwrap_or_default();
        verdict.remark = Some(format!(
            "needless flags: {flags}, needless nops: {nops}; cycles saved without them: \
             {estimated} by the static estimate{in_a_run}"
        ));
    }
    let totals =
        json!({"flags": flags, "nops": nops, "estimated_cycles": estimated, "cycles": simulated});
    verdict.with_detail("waste", totals)
}

fn cycles_alone(shader: &ir3::Shader) -> Option<i64> {
    let mut options = RunOptions::default();
    options.cycle_limit = WASTE_CYCLE_LIMIT;
    let run = shader.run(&options);
    run.fault.is_none().then_some(run.cycles.cast_signed())
}

/// The verdict on a shader that has run on the inputs that its directives give.
pub fn of_run(listed: &Listed, run: &Run) -> Verdict {
    let verdict = check(listed, &run.findings).with_detail("cycles", run.cycles);
    match &run.fault {
        Some(fault) => verdict.with_ending(fault.clone()),
        None => verdict,
    }
}

/// The verdict on a recording that has been replayed.
pub fn of_replay(label: Label, replay: &Replay) -> Verdict {
    let mut verdict = Verdict::new(label).with_report(&replay.report);
    if let Some(fault) = &replay.fault {
        return verdict.with_ending(fault.clone());
    }
    verdict.mismatch = replay
        .difference
        .map(|difference| Mismatch::bare(Difference::Replay(difference), None));
    if replay.report.invocations() == 0 {
        verdict.with_doubt("no shader ran")
    } else {
        verdict
    }
}

/// The verdict on a test of a GL program. Whether its results are right is for itself to say.
pub fn of_test(label: Label, test: &Test) -> Verdict {
    let observation = &test.observation;
    let mut verdict = Verdict::new(label)
        .with_report(&observation.report)
        .with_ending(observation.ending.clone())
        .with_detail("jobs", observation.jobs);
    match &test.claim {
        // After a job that did not finish, the test has seen nothing that it could judge.
        _ if !observation.ending.is_finished() => {}
        Some(Claim::Failed(words)) => {
            verdict.mismatch = Some(Mismatch::bare(Difference::Runner(words.clone()), None));
        }
        Some(Claim::Skipped(words)) => verdict = verdict.with_ending(Ending::lacks(words)),
        Some(Claim::Passed) | None => {}
    }
    verdict
}
