//! The steps of a campaign that looks only for what a patch has broken.

use std::sync::Arc;

use rand::Rng;
use rand_chacha::ChaCha8Rng;
use shadersim_backend::SetupError;
use shadersim_judge::compare::{Change, Contest, Contrast, Memory};
use shadersim_judge::{Backends, Before, Oracle, Setting, Settings, Setup, Spec, Symptom};

use super::{Campaign, Cause, Odds};
use crate::generate::{self, Recipe};

/// How many recipes are weighed for a steered program.
const CANDIDATES: usize = 32;
/// One program in so many is not steered, so that the odds go on learning.
const UNSTEERED_SHARE: u32 = 4;
/// The sets of inputs of each program. The later ones run only while changed code is untested.
const TRIALS: usize = 6;

/// The other side of such a campaign.
pub struct Since {
    /// The compiler without the patch.
    pub before: Before,
    /// The one with it, as the user named it.
    pub after: Spec,
    /// Keeps BEFORE's results.
    pub memory: Arc<Memory>,
}

/// What became of one program on both sides.
pub(super) struct Contested {
    pub origin: String,
    pub setup: Setup,
    pub contrast: Contrast,
    /// Present if it is broken.
    pub cause: Option<Cause>,
    pub lesson: Odds,
}

/// A program that has not been written yet.
struct Candidate {
    seed: u64,
    recipe: Recipe,
    stress: Settings,
}

impl Candidate {
    fn traits(&self) -> Vec<bool> {
        let spills = self.stress.iter().any(Setting::forces_spills);
        let is_plain = self.stress == Settings::default();
        self.recipe.traits().chain([spills, is_plain]).collect()
    }
}

impl Campaign {
    /// Makes program `index`, and judges it on both sides.
    pub(super) fn contest(
        &self,
        index: u64,
        since: &Since,
        odds: &Odds,
        backends: &mut Backends,
    ) -> Result<Contested, SetupError> {
        let mut random = self.random_for(index);
        let candidate = self.choose(odds, &mut random);
        let setup = self.setup.with(&candidate.stress);
        let contest = Contest {
            before: &since.before.beside(&setup),
            after: &setup,
            memory: &since.memory,
            seed: candidate.seed,
            measures: false,
            keeps_listings: false,
        };

        let origin;
        let contrast;
        let mut lesson = Odds::default();
        if let Some((mutant, name)) = self.mutant(candidate.seed, &mut random) {
            origin = name;
            contrast = contest.judge(&mutant, None, backends)?;
        } else {
            let generated =
                generate::program_with_trials(candidate.seed, &candidate.recipe, TRIALS);
            let scripts = Vec::from_iter(generated.trials.into_iter().map(|trial| trial.script));
            origin = format!("profile {}", candidate.recipe.profile);
            contrast = contest.judge(&generated.test, Some(&scripts), backends)?;
            lesson = Odds::of_program(&candidate.traits(), contrast.differs);
        }
        let cause = cause_of(&contrast, &candidate.stress).map(|(symptom, name)| Cause {
            name,
            symptom,
            setup: setup.clone(),
            judgement: None,
            oracle: Oracle::Before(since.before.clone()),
        });
        Ok(Contested {
            origin,
            setup,
            contrast,
            cause,
            lesson,
        })
    }

    fn choose(&self, odds: &Odds, random: &mut ChaCha8Rng) -> Candidate {
        let is_steered = !random.random_ratio(1, UNSTEERED_SHARE) && odds.are_telling();
        let mut draw = || {
            let seed = random.random();
            Candidate {
                seed,
                recipe: Recipe::draw(seed, self.target(), self.profile),
                stress: self.stress(random),
            }
        };
        let mut best = draw();
        for _ in (1..CANDIDATES).filter(|_| is_steered) {
            let next = draw();
            if odds.of(&next.traits()) > odds.of(&best.traits()) {
                best = next;
            }
        }
        best
    }
}

/// All of a broken program's faults are new, so one finding serves for them. It keeps the wrong
/// value if there is one, which only reduction explains.
fn cause_of(contrast: &Contrast, stress: &Settings) -> Option<(Symptom, String)> {
    let symptoms =
        Some(contrast.judgement.symptoms()).filter(|_| contrast.change() == Change::Broken)?;
    let wrong_value = symptoms
        .iter()
        .find(|symptom| matches!(symptom, Symptom::Mismatch(_)));
    let symptom = wrong_value.or(symptoms.first())?.clone();
    let mut name = symptom.to_string();
    if stress.iter().any(Setting::forces_spills) {
        name += " when spilling";
    }
    if let Some(bug) = contrast.known_bug() {
        name += &format!(", like the known bug {bug}");
    }
    Some((symptom, name))
}
