//! Drives the reducer with a real subject, so that the smaller program still shows the same symptom.

use std::time::Duration;

use shadersim_glsl::script::Command;
use shadersim_glsl::{Program, Script, ShaderTest};
use shadersim_mesa::Error;

use crate::case::Case;
use crate::expectation::model_of;
use crate::judgement::{Judgement, Symptom};
use crate::oracle::Oracle;
use crate::own_probes::up_to_each_result;
use crate::reduce::reduce;
use crate::setup::{Setup, Subjects};

/// Tried first, since every later step runs each pixel.
const SMALL_WINDOW: (u32, u32) = (8, 8);

/// A case that fails, and all that makes it do so.
#[allow(missing_docs)]
pub struct Failing {
    pub case: Case,
    pub judgement: Judgement,
    pub setup: Setup,
    pub oracle: Oracle,
    pub symptom: Symptom,
}

impl Failing {
    /// Reduces it for as long as `limit` allows. What is returned has been seen to fail in the same way.
    pub fn shrink(mut self, subjects: &mut Subjects, limit: Duration) -> Result<Self, Error> {
        if let Some(isolated) = self.case.isolate(&self.symptom, subjects.get(&self.setup)?)? {
            self.judgement = isolated;
        }
        let mut start = self.case.reproducer(&self.judgement);
        if let Ok(script) = Script::parse(&start) {
            let mut script = Script { window: SMALL_WINDOW, ..script };
            script.steps.retain(|step| !matches!(step.command, Command::Probe(_)));
            let small = script.attached_to(&start);
            if self.adopt(subjects, &small, &self.case.program.clone())? {
                start = small;
            }
        }
        let mut trouble = None;
        let smallest = reduce(&start, model_of(self.setup.gpu), limit, &mut |test, program| {
            self.adopt(subjects, test, program).map_err(|error| trouble = Some(error)).ok()
        });
        // The last program that failed need not be the one that the reducer settled on.
        if let (None, Ok(program)) = (&trouble, Program::compile(&smallest)) {
            self.adopt(subjects, &smallest, &program)?;
        }
        trouble.map_or(Ok(self), Err)
    }

    /// Becomes this program if that is well behaved and shows the symptom.
    fn adopt(&mut self, subjects: &mut Subjects, test: &ShaderTest, program: &Program) -> Result<bool, Error> {
        let scripts = Script::parse(test).map(|script| up_to_each_result(&script)).unwrap_or_default();
        let case = Case::with_scripts(test.clone(), program.clone(), scripts, model_of(self.setup.gpu));
        let Some(case) = case.ok().filter(|case| case.is_tame() && !case.trials().is_empty()) else { return Ok(false) };
        let judgement = case.judge(subjects, &self.setup, &self.oracle)?;
        let is_same = judgement.symptoms().contains(&self.symptom);
        if is_same {
            (self.case, self.judgement) = (case, judgement);
        }
        Ok(is_same)
    }
}
