//! Takes one Vulkan pipeline through both compilers. It has no inputs, so the checker and the
//! prover have the last word.

use shadersim_backend::{Ending, Pipeline, SetupError};

use super::contest::{Round, Surveyed};
use super::survey::Survey;
use super::{Change, Contest, Contrast, Shaders, cost, novelty};
use crate::{Backends, Judgement, Listing, Proof, explanation};

impl Contest<'_> {
    /// The setups must choose turnip.
    pub fn judge_pipeline(
        &self,
        pipeline: &Pipeline,
        backends: &mut Backends,
    ) -> Result<Contrast, SetupError> {
        let mut round = Round::new(self, Some(self.memory), backends);
        let Surveyed { before, after } = round.survey(&Survey::Pipeline(pipeline))?;
        if !after.ending.is_finished() {
            return Ok(Contrast {
                differs: before.ending.is_finished(),
                ..Contrast::ending_with(novelty::new_ending(&before.ending, after.ending))
            });
        }

        let old_report = before.report();
        let pairs = round.pairs.of(&old_report, &after.report);
        let shaders = Shaders {
            changed: pairs.iter().filter(|pair| pair.differs()).count(),
            total: pairs.len(),
        };
        let is_whole = before.ending.is_finished() && old_report.shaders.len() == shaders.total;
        if is_whole && shaders.changed == 0 {
            return Ok(Contrast {
                shaders,
                ..Contrast::default()
            });
        }
        let costs = cost::of_pairs(&pairs, &Default::default());
        let listed = pairs.iter().filter(|_| self.keeps_listings);
        let listings = listed.filter_map(Listing::of_pair).collect();
        let mut proof = Proof::of(&pairs);
        drop(pairs);
        if !is_whole {
            proof.give_up(unpaired(&before.ending));
        }

        let unrun = Judgement {
            observation: after,
            ..Judgement::default()
        };
        let mut contrast = novelty::of_code(unrun, &before, &mut round.pairs);
        explanation::explain_statically(&old_report, &mut contrast.judgement);
        if contrast.change() != Change::Broken {
            contrast.judgement.doubt = contrast.judgement.doubt.or_else(|| doubt(&proof));
        }
        contrast.judgement.proof = proof;
        Ok(Contrast {
            shaders,
            costs,
            listings,
            ..contrast
        })
    }
}

impl Contrast {
    /// What only a draw or a dispatch could have shown.
    pub fn assumptions_about_pipeline(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            (
                self.shaders.total > 0,
                "turnip sets each pipeline's shaders up as they need; only the state that their \
                 listings give is compared",
            ),
            (
                self.judgement.proof.needs_run,
                "proved code of a pipeline that indexes registers has no new hazard that only a \
                 run could show",
            ),
        ];
        all.into_iter()
            .filter_map(|(applies, words)| applies.then_some(words))
    }
}

fn unpaired(before: &Ending) -> String {
    match before {
        Ending::Finished => "the two sides have compiled other numbers of variants".to_owned(),
        ending => format!("BEFORE does not compile it: {ending}"),
    }
}

/// Names each shader that is left unjudged, with the reason.
fn doubt(proof: &Proof) -> Option<String> {
    let mut text = "its new code is not proved, and a pipeline has no inputs to run on".to_owned();
    for unproven in &proof.unproved {
        let stage = unproven
            .stage
            .map(|it| format!("{}: ", it.shader_db_name()));
        text += &format!("\n{}{}", stage.unwrap_or_default(), unproven.reason);
    }
    (!proof.is_complete()).then_some(text)
}
