//! The loop over every test with two compilers.

use std::path::Path;
use std::sync::OnceLock;

use shadersim_glsl::ShaderTest;
use shadersim_input::{Hints, InputPath, Label, Rejected, Source};

use super::{Batch, Rest, read_source};
use crate::compare::{Change, Contest, Contrast, Memory};
use crate::evidence::Evidence;
use crate::{Backends, Oracle, Plan, Request, Result, Spec, Verdict, guarded, parallel};

/// What only a comparison needs.
pub struct CompareOptions<'a> {
    pub hints: &'a Hints,
    /// BEFORE and AFTER, as the user named them.
    pub sides: [&'a Spec; 2],
    pub memory: &'a Memory,
    /// Chooses the inputs of shaders that have none.
    pub seed: u64,
    /// Where each broken case is saved, if anywhere.
    pub findings_folder: Option<&'a Path>,
    /// Whether every changed case is to have its listings.
    pub keeps_listings: bool,
    /// The test on standard input, which can be read only once for all GPUs.
    pub piped: &'a OnceLock<ShaderTest>,
}

impl Batch<'_> {
    /// Judges each test under BEFORE and under the request's compiler, and gives the verdicts to
    /// `consume` in order.
    pub fn for_each_contest(
        self,
        options: &CompareOptions<'_>,
        mut consume: impl FnMut(Verdict) -> Result<()>,
    ) -> Result<Rest> {
        let Self {
            files,
            request,
            threads,
            progress,
        } = self;
        let mut passed_over = Vec::new();
        let run = |backends: &mut Backends,
                   path: InputPath,
                   emit: &mut dyn FnMut((String, Result<Option<Verdict>>))| {
            let name = path.name();
            let verdict = guarded(|| options.judge_file(path, request, backends))
                .unwrap_or_else(|bug| Ok(Some(options.unread(*Rejected::new(&name, bug)))));
            progress();
            emit((name, verdict));
        };
        let take = |(name, verdict): (String, Result<Option<Verdict>>)| match verdict? {
            Some(verdict) => consume(verdict),
            None => {
                passed_over.push(name);
                Ok(())
            }
        };
        parallel::for_each_in_order(
            threads,
            files.own.into_iter(),
            || request.backends(),
            run,
            take,
        )?;
        Ok(Rest {
            passed_over,
            is_empty_by_chance: files.are_none_by_chance,
        })
    }
}

impl CompareOptions<'_> {
    /// `None` for a file that was found in a folder and is not GLSL.
    pub fn judge_file(
        &self,
        path: InputPath,
        request: &Request,
        backends: &mut Backends,
    ) -> Result<Option<Verdict>> {
        let planned = self.read(path).and_then(|source| {
            let Some(source) = source else {
                return Ok(None);
            };
            Ok(Some((request.plan(&source)?, source.test)))
        });
        match planned {
            Ok(Some((plan, test))) => self.judge(&test, &plan, request, backends).map(Some),
            Ok(None) => Ok(None),
            Err(rejected) => Ok(Some(self.unread(*rejected))),
        }
    }

    fn read(&self, path: InputPath) -> std::result::Result<Option<Source>, Box<Rejected>> {
        let is_piped = path.path == Path::new("-");
        if let Some(test) = self.piped.get().filter(|_| is_piped) {
            return Ok(Some(Source {
                test: test.clone(),
                gpu: self.hints.gpu.clone(),
            }));
        }
        let source = read_source(path, self.hints)?;
        if let Some(source) = source.as_ref().filter(|_| is_piped) {
            self.piped.get_or_init(|| source.test.clone());
        }
        Ok(source)
    }

    fn unread(&self, rejected: Rejected) -> Verdict {
        let Rejected { label, ending } = rejected;
        let gpu = label.gpu.or(self.hints.gpu.named().ok().flatten());
        Contrast::ending_with(ending).verdict(Label { gpu, ..label }, self.sides)
    }

    fn judge(
        &self,
        test: &ShaderTest,
        plan: &Plan,
        request: &Request,
        backends: &mut Backends,
    ) -> Result<Verdict> {
        let before = request.before(self.sides[0].clone());
        let contest = Contest {
            before: &before.beside(&plan.setup),
            after: &plan.setup,
            memory: self.memory,
            seed: self.seed,
            measures: request.emulation.options.timing,
            keeps_listings: self.keeps_listings,
        };
        let contrast = contest.judge(test, None, backends)?;
        let verdict = contrast.verdict(plan.label(&test.name), self.sides);
        let is_broken = contrast.change() == Change::Broken;
        let Some((case, folder)) = contrast
            .case
            .as_ref()
            .zip(self.findings_folder)
            .filter(|_| is_broken)
        else {
            return Ok(verdict);
        };
        let symptoms = Vec::from_iter(
            contrast
                .judgement
                .symptoms()
                .iter()
                .map(ToString::to_string),
        );
        let evidence = Evidence {
            case,
            judgement: &contrast.judgement,
            setup: &plan.setup,
            oracle: &Oracle::Before(before),
            notes: vec![
                ("cause", symptoms.join(", and ")),
                ("origin", format!("{}, seed {}", test.name, self.seed)),
            ],
        };
        Ok(evidence.save_for(verdict, folder))
    }
}
