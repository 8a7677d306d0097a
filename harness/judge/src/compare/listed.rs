//! Judges two shaders that came as machine code, by the checker and the prover alone.

use shadersim::gpu::ShaderReport;
use shadersim::rule::RuleId;
use shadersim::{Finding, Unsupported};
use shadersim_backend::Ending;
use shadersim_equiv::Proved;
use shadersim_input::Listed;

use super::novelty::Sorted;
use super::pairs::Pairs;
use crate::verdict::title;
use crate::{Proof, Unproven, Verdict, code};

/// The verdict on B. It has the hazards that A lacks, and a doubt unless B is proved to compute
/// what A does.
pub fn prove_listed(a: &Listed, b: &Listed) -> Verdict {
    let mut verdict =
        code::unchecked(b).with_detail("before", title(&a.label.path, a.label.shader.as_deref()));
    for side in [a, b] {
        verdict.label.assumed.extend_from_slice(&side.label.assumed);
        verdict.label.assumed.extend_from_slice(&side.unstated);
    }
    if let Some(damage) = a.damage.as_ref().filter(|_| b.damage.is_none()) {
        verdict = verdict.with_ending(Ending::Unreadable(format!("A: {damage}")));
    }
    let reports = match [checked(a), checked(b)] {
        [Ok(a), Ok(b)] => [a, b],
        [Err(what), _] => {
            return verdict.with_doubt(&format!("not proved: A cannot be checked: {what}"));
        }
        [_, Err(what)] => {
            return verdict.with_doubt(&format!("not proved: B cannot be checked: {what}"));
        }
    };
    let pair = Pairs::default().pair(&reports[0], &reports[1]);
    let sorted = Sorted::of(&pair);
    let old = &reports[0].findings;
    let is_new = |(finding, is_old): &(&Finding, bool)| {
        if finding.is_error() {
            !is_old
        } else {
            old.iter().all(|other| other.id != finding.id)
        }
    };
    let findings = pair.after.findings.iter().zip(sorted.is_old).filter(is_new);
    verdict.findings = code::placed(b, &Vec::from_iter(findings.map(|it| it.0.clone())));

    let is_cut_off = |it: &ShaderReport| {
        it.findings
            .iter()
            .any(|finding| finding.id == RuleId::NoEnd)
    };
    if reports.iter().any(is_cut_off) {
        return verdict.with_doubt("not proved: one of the two has no end, so it may be cut off");
    }
    let mut proof = Proof {
        changed: 1,
        ..Proof::default()
    };
    match pair.proof().unwrap_or(Ok(Proved::default())) {
        Ok(proved) => {
            let assumptions = proved.assumptions.iter().map(|it| (*it).to_owned());
            verdict.label.assumed.extend(assumptions);
            if old.iter().any(Finding::is_error) {
                verdict.remark = Some("proved, as if A's own hazards did no harm".to_owned());
            }
        }
        Err(unproved) => {
            verdict = verdict.with_doubt(&format!("not proved: {}", unproved.reason));
            let mut unproven = Unproven::new(unproved, pair.after);
            if let Some(culprit) = &mut unproven.culprit {
                code::relocate(b, culprit);
            }
            proof.unproved.push(unproven);
        }
    }
    proof.add_to(&mut verdict.details);
    verdict.label.assumed.sort();
    verdict.label.assumed.dedup();
    verdict.with_detail("differs", pair.differs())
}

fn checked(listed: &Listed) -> Result<ShaderReport, Unsupported> {
    let mut report = ShaderReport::of_unbound(listed.shader.clone(), listed.shader.check()?);
    if let Some(linkage) = &listed.linkage {
        report.linkage.clone_from(linkage);
    }
    Ok(report)
}
