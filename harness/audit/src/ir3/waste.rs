//! Removes all that `check --waste` names, and holds the result to the static check and to the
//! interpreter.

use std::collections::BTreeMap;

use shadersim::ir3::Shader;
use shadersim::{Finding, Run, RunOptions};

use super::place;
use crate::{Result, Tally};

const CYCLE_LIMIT: u64 = 200_000;

/// Whether `after` has more findings under some rule.
fn has_more(after: &[Finding], before: &[Finding]) -> bool {
    let mut balance = BTreeMap::<_, i32>::new();
    for (findings, sign) in [(after, 1), (before, -1)] {
        for finding in findings {
            *balance.entry(finding.rule).or_default() += sign;
        }
    }
    balance.values().any(|&more| more > 0)
}

pub fn audit(shader: &Shader, tally: &mut Tally) -> Result {
    let waste = shader.waste()?;
    let first = || place(shader, 0);
    let before = shader.counters();
    let after = waste.lean.counters();
    tally.add("shaders", 1);
    tally.add("flags", before.ss + before.sy);
    tally.add("flags named", waste.flags);
    tally.add("nops", before.nops);
    tally.add("nops named", waste.nops);
    tally.add("estimated cycles before", before.estimated_cycles());
    tally.add("estimated cycles after", after.estimated_cycles());
    for finding in &waste.findings {
        tally.note(finding.rule, || {
            format!(
                "{} | {}",
                place(shader, finding.instruction),
                finding.message
            )
        });
    }
    if waste.findings.is_empty() {
        return Ok(());
    }
    let is_worse = has_more(&waste.lean.check_every_use()?, &shader.check_every_use()?);
    tally.note(
        if is_worse {
            "WRONG: a new static finding"
        } else {
            "shaders with waste, no new finding without it"
        },
        first,
    );

    // A value that comes too early must show in the results.
    let mut options = RunOptions::default();
    options.stale_reads = true;
    options.cycle_limit = CYCLE_LIMIT;
    let before = shader.run(&options);
    let after = waste.lean.run(&options);
    if before.fault.is_some() {
        tally.note("of those, cannot run alone", || {
            format!("{} | {:?}", first(), before.fault)
        });
    } else if after.fault.is_some()
        || after.outputs != before.outputs
        || has_more(&after.findings, &before.findings)
    {
        let findings = |run: &Run| {
            Vec::from_iter(
                run.findings
                    .iter()
                    .map(|found| (found.instruction, found.rule)),
            )
        };
        let same = after.outputs == before.outputs;
        let fault = &after.fault;
        let detail = || {
            format!(
                "{} | same outputs: {same}, {fault:?}, {:?} became {:?}",
                first(),
                findings(&before),
                findings(&after)
            )
        };
        tally.note("WRONG: another result", detail);
    } else {
        tally.add("of those, run with the same results", 1);
        tally.add("simulated cycles before", before.cycles);
        tally.add("simulated cycles after", after.cycles);
    }
    Ok(())
}
