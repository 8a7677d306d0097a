//! Proves one compile of a case against another that may differ only in allocation and order.

use shadersim::gpu::{Instruments, Report};
use shadersim_backend::{Inputs, Replay, SetupError, Workload};

use shadersim_glsl::Program;

use super::{Change, Contest, Memory, Pairs};
use crate::{Backends, Case, Judgement, Oracle, Proof, Setup};

impl Judgement {
    /// Adds the proof of its shaders against those that the same trials have bound on a rival.
    pub(crate) fn prove_against(&mut self, program: &Program, rival: &Report) {
        let own = &self.observation.report;
        if self.observation.ending.is_finished() && own.shaders.len() == rival.shaders.len() {
            self.proof = Proof::of(&Pairs::of_program(program).of(rival, own));
        }
    }
}

/// Adds to a judgement the proof of its shaders against those of another setup, which is not run.
pub fn prove_against(
    case: &Case,
    judgement: &mut Judgement,
    backends: &mut Backends,
    plain: &Setup,
) -> Result<(), SetupError> {
    let instruments = Instruments {
        only_binds: true,
        ..Instruments::default()
    };
    let mut guide = Replay::with_instruments(case.trials(), instruments);
    let bound = backends.get(plain)?.observe(Workload::Trials {
        test: &case.test,
        program: &case.program,
        inputs: Inputs::Guided(&mut guide),
    })?;
    if bound.ending.is_finished() {
        judgement.prove_against(&case.program, &bound.report);
    }
    Ok(())
}

/// Searches for inputs that tell two compiles apart, if the proof has found other values and no run
/// has. `sides` are the other setup and the one under test.
///
/// With such inputs, the case and its judgement by the oracle are replaced. If no inputs even reach
/// the instruction at which the two part, that is a doubt.
pub fn pursue(
    case: &mut Case,
    judgement: &mut Judgement,
    backends: &mut Backends,
    sides: [&Setup; 2],
    oracle: &Oracle,
    seed: u64,
) -> Result<(), SetupError> {
    let unproved = judgement.proof.unproved.iter();
    let suspects = Vec::from_iter(unproved.filter(|it| it.is_suspicious()).cloned());
    if suspects.is_empty() || !judgement.symptoms().is_empty() {
        return Ok(());
    }
    let contest = Contest {
        before: sides[0],
        after: sides[1],
        memory: &Memory::none(),
        seed,
        measures: false,
        keeps_listings: false,
    };
    let contrast = contest.judge(&case.test, None, backends)?;
    let is_broken = contrast.change() == Change::Broken;
    if let Some(found) = contrast.case.filter(|_| is_broken) {
        let judged = found.judge(backends, sides[1], oracle)?;
        if !judged.symptoms().is_empty() {
            *case = found;
            *judgement = Judgement {
                proof: std::mem::take(&mut judgement.proof),
                ..judged
            };
            return Ok(());
        }
    }
    for suspect in suspects {
        let Some(culprit) = suspect.culprit else {
            continue;
        };
        let mut unreached = contrast.unreached.iter();
        if unreached.any(|it| (it.stage, it.index, it.ran) == (culprit.stage, culprit.index, false))
        {
            judgement.doubt.get_or_insert(format!(
                "it is not proved to compute the same, and no inputs reach the place: {}",
                suspect.reason
            ));
        }
    }
    Ok(())
}
