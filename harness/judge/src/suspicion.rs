//! Turns the emulator's suspicions into faults, where the reference shows that the source is not to
//! blame.
//!
//! The emulator only warns of poison in an output, or of an access beyond a binding, since a
//! shader's source may ask for just that. The reference knows whether it does.

use shadersim::gpu::{Report, ShaderReport};
use shadersim::rule::RuleId;
use shadersim::{Finding, Gpu, Severity};
use shadersim_glsl::{Program, Script, ShaderTest};

use crate::expectation::{Expectation, Plane, model_of};

/// Whether a run has carried poison to a result.
pub fn is_poison(finding: &Finding) -> bool {
    finding.occurrence.is_some() && finding.id.is_about_poison()
}

fn is_suspicion(finding: &Finding) -> bool {
    let is_suspect = matches!(
        finding.id,
        RuleId::LastOutput | RuleId::ScratchBounds | RuleId::BindingRange
    );
    !finding.is_error() && (is_suspect || is_poison(finding))
}

/// `expectations` must be those of all that has run.
pub(crate) fn confirm(report: &mut Report, expectations: &[Expectation]) {
    if expectations.is_empty() || !expectations.iter().all(Expectation::is_tame) {
        return;
    }
    let undefined = expectations
        .iter()
        .fold(0, |channels, each| channels | each.undefined_channels);
    let is_all_defined = undefined == 0
        && expectations
            .iter()
            .flat_map(|each| &each.planes)
            .all(Plane::is_defined);
    for ShaderReport {
        findings,
        poisoned_channels,
        ..
    } in &mut report.shaders
    {
        for finding in findings {
            let is_confirmed = match finding.id {
                RuleId::LastOutput => is_all_defined,
                RuleId::ScratchBounds | RuleId::BindingRange => true,
                _ => is_poison(finding) && (is_all_defined || *poisoned_channels & !undefined != 0),
            };
            if is_confirmed {
                finding.severity = Severity::Error;
            }
        }
    }
}

/// The same for a test that has run its own script. One that the reference cannot follow keeps its
/// warnings.
pub(crate) fn confirm_suspicions(report: &mut Report, test: &ShaderTest, gpu: Gpu) {
    if !report.findings().any(is_suspicion) {
        return;
    }
    let followed = Program::compile(test).and_then(|program| {
        Expectation::within(&program, Script::parse(test)?, model_of(gpu), None)
    });
    if let Ok(expectation) = followed {
        confirm(report, &[expectation]);
    }
}
