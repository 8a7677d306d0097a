//! Decides whether the proof of a changed program suffices, and has it run if not.

use shadersim::Gpu;
use shadersim_backend::{Abilities, Ending, Observation, SetupError};
use shadersim_glsl::{Error, Script, ShaderTest};

use super::contest::{Round, Runnable, Surveyed};
use super::sighting::Sighting;
use super::survey::Survey;
use super::{Change, Contrast, novelty};
use crate::{Case, Judgement, Proof, inputs};

impl Runnable<'_> {
    /// The draws that may bind other variants than its survey, or take other outputs.
    fn further_scripts(&self, gpu: Gpu, abilities: Abilities) -> Result<Vec<Script>, Error> {
        if self.generated.is_some() {
            return Ok(Vec::new());
        }
        let mut scripts = inputs::special_scripts(&self.program, gpu, abilities)?;
        if self.has_own_inputs {
            scripts.push(inputs::plain_script(&self.program, gpu)?);
        }
        Ok(scripts)
    }
}

impl Round<'_> {
    /// Adds the proofs of the shaders that other kinds of draws bind, since a program that is
    /// proved is not run on those.
    pub(super) fn prove_further_draws(
        &mut self,
        runnable: &Runnable<'_>,
        proof: &mut Proof,
    ) -> Result<(), SetupError> {
        let setup = self.contest.after;
        let abilities = self.backends.get(setup)?.abilities();
        let scripts = match runnable.further_scripts(setup.gpu, abilities) {
            Ok(scripts) if scripts.is_empty() => return Ok(()),
            Ok(scripts) => scripts,
            Err(error) => {
                proof.give_up(format!("not every kind of draw can be made: {error}"));
                return Ok(());
            }
        };
        let survey = Survey::drawn(&runnable.test, &runnable.program, scripts);
        let Surveyed { before, after } = self.survey(&survey)?;
        let old_report = before.report();
        let is_whole = before.ending.is_finished()
            && after.ending.is_finished()
            && old_report.shaders.len() == after.report.shaders.len();
        if !is_whole {
            proof.give_up("the shaders of a special kind of draw cannot be paired".to_owned());
            return Ok(());
        }
        let further = Proof::of(&self.pairs.of(&old_report, &after.report));
        proof.needs_run |= further.needs_run;
        proof.unproved.extend(further.unproved);
        if self.unrun(&before, &after).change() == Change::Broken {
            proof.give_up("a shader of a special kind of draw has a new hazard".to_owned());
        }
        Ok(())
    }

    /// What is new in the findings of the static check.
    fn unrun(&mut self, before: &Sighting, after: &Observation) -> Contrast {
        let mut judgement = Judgement::default();
        judgement.observation.report = after.report.clone();
        novelty::of_code(judgement, before, &mut self.pairs)
    }

    /// Judges a changed program by its proof if that suffices, and otherwise by runs.
    pub(super) fn settle(
        &mut self,
        test: &ShaderTest,
        runnable: Result<Runnable<'_>, Ending>,
        ordinary: Option<Case>,
        surveyed: Surveyed,
        proof: &Proof,
    ) -> Result<Contrast, SetupError> {
        let Surveyed { before, after } = surveyed;
        let mut proved = None;
        if proof.is_complete() {
            let checked = self.unrun(&before, &after);
            // A new hazard is run all the same, so that it can be explained and saved.
            proved = Some(checked).filter(|checked| checked.change() != Change::Broken);
        }
        if let Some(proved) = proved.take_if(|_| !proof.needs_run || runnable.is_err()) {
            return Ok(proved);
        }
        let ran = match runnable {
            Ok(runnable) => self.run(&runnable, ordinary.as_ref())?,
            Err(lack) => Err(lack),
        }
        .or_else(|lack| self.check(test, lack, &before, after))?;
        Ok(proved
            .filter(|_| ran.change() != Change::Broken)
            .unwrap_or(ran))
    }
}
