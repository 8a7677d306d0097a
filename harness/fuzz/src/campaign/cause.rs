//! Tells one bug from another.
//!
//! A hazard or a crash names its own cause. A wrong value does not, so the program is compiled
//! again with one setting changed at a time, and the cause says which change cures it. A cause
//! depends on its program alone, never on what was found before, so shards agree on it.

use std::sync::Arc;

use shadersim_backend::SetupError;
use shadersim_glsl::{Program, ShaderTest};
use shadersim_judge::{
    Backends, Case, Judgement, Oracle, Setting, Settings, Setup, Symptom, is_poison, model_of,
};

/// Why a program fails.
pub struct Cause {
    /// The same for every program that fails for this reason.
    pub name: String,
    /// How it shows.
    pub symptom: Symptom,
    /// The plainest under which it does.
    pub setup: Setup,
    /// What became of the case under that setup, if it is not the stressed one or only one trial
    /// shows the cause.
    pub judgement: Option<Arc<Judgement>>,
    /// What shows it.
    pub oracle: Oracle,
}

/// The causes of all that is wrong with a case under `stressed`, which is `plain` with further
/// settings.
pub(super) fn diagnose(
    case: &Case,
    judgement: &Judgement,
    backends: &mut Backends,
    plain: &Setup,
    stressed: &Setup,
    oracle: &Oracle,
) -> Result<Vec<Cause>, SetupError> {
    let symptoms = judgement.symptoms();
    let mut causes = Vec::new();
    let may_need_stress = plain != stressed && !symptoms.is_empty();
    let unstressed = may_need_stress
        .then(|| case.judge(backends, plain, oracle))
        .transpose()?
        .map(Arc::new);
    for symptom in symptoms {
        let plainly = unstressed
            .clone()
            .filter(|plainly| plainly.symptoms().contains(&symptom));
        let setup = if plainly.is_some() { plain } else { stressed };
        // A new symptom is no cure, and nor is a refusal.
        let mut is_cured = |case: &Case, setup: &Setup| {
            let changed = case.judge(backends, setup, oracle)?;
            let remaining = changed.symptoms();
            let is_gone =
                !remaining.contains(&symptom) && remaining.is_subset(&judgement.symptoms());
            Ok::<_, SetupError>(changed.observation.ending.is_finished() && is_gone)
        };
        let mut name = symptom.to_string();
        if matches!(symptom, Symptom::Mismatch(_)) && *oracle == Oracle::Reference {
            name += if outputs_poison(judgement) {
                " from an unwritten register"
            } else {
                ""
            };
            // Other switches move registers about, and so hide or show any bug by chance.
            if setup
                .settings
                .without(&plain.settings)
                .iter()
                .any(Setting::forces_spills)
            {
                name += " when spilling";
            }
            let no_preamble = setup.with(&Settings::from_iter([Setting::ir3("nopreamble")]));
            if match in_full_precision(case, setup) {
                Some(precise) => is_cured(&precise, setup),
                None => Ok(false),
            }? {
                name += ", cured by highp";
            } else if no_preamble != *setup && is_cured(case, &no_preamble)? {
                name += ", cured by nopreamble";
            }
        }
        let isolated = if is_static(judgement, &symptom) {
            None
        } else {
            case.isolate(&symptom, backends.get(setup)?)?
        };
        let judgement = isolated.map(Arc::new).or(plainly);
        causes.push(Cause {
            name,
            symptom,
            setup: setup.clone(),
            judgement,
            oracle: oracle.clone(),
        });
    }
    Ok(causes)
}

/// Whether the static check finds it, so that any inputs show it.
fn is_static(judgement: &Judgement, symptom: &Symptom) -> bool {
    let Symptom::Hazard { rule, .. } = symptom else {
        return false;
    };
    let shaders = judgement.observation.report.shaders.iter();
    let mut findings = shaders.flat_map(|shader| &shader.findings[..shader.static_findings]);
    findings.any(|finding| finding.id == *rule && finding.is_error() && !is_poison(finding))
}

fn outputs_poison(judgement: &Judgement) -> bool {
    judgement.observation.report.findings().any(is_poison)
}

/// The same case with no `mediump`, if it has any.
fn in_full_precision(case: &Case, setup: &Setup) -> Option<Case> {
    let source = Some(case.test.to_string()).filter(|source| source.contains("mediump"))?;
    let test = ShaderTest::parse(&case.test.name, &source.replace("mediump", "highp")).ok()?;
    let program = Program::compile(&test).ok()?;
    let scripts = case.trials().iter().map(|trial| trial.script.clone());
    Case::with_scripts(test, program, scripts, model_of(setup.gpu)).ok()
}
