//! Trials that aim at some of the machine code: those that are at hand first, and then seeded ones
//! for whatever they have not reached.

use std::sync::Arc;

use shadersim::gpu::Instruments;
use shadersim::influence::{Aim, Reach};
use shadersim::{BoundShader, Gpu};
use shadersim_backend::{Abilities, Guide, Trial};
use shadersim_glsl::reference::Model;
use shadersim_glsl::{Error, Program, Script};

use super::search::{Found, PROBE_ALLOWANCE, Search};
use crate::expectation::{Expectation, Samples, model_of};

/// How many of a generated program's scripts run even if the first reaches all that changed.
const LEAST_GENERATED: usize = 2;

/// The inputs that come before any search.
#[derive(Clone, Copy)]
pub(crate) enum Opening<'a> {
    /// The only ones on which a generated program is sure to be well defined.
    Generated(&'a [Script]),
    /// Those of a test's own `[test]` section.
    Own(&'a [Expectation]),
    /// Ordinary ones that shadersim has chosen. There may be none.
    Ordinary(&'a [Expectation]),
}

pub(crate) struct Aimed<'a> {
    program: &'a Program,
    model: Model,
    aims: Arc<[(BoundShader, Aim)]>,
    opening: Opening<'a>,
    /// Of the opening, as far as it has been needed.
    expectations: Vec<Expectation>,
    given: usize,
    error: Option<Error>,
    search: Search<'a>,
    /// Whether some instruction computes something new, and does not merely have to run.
    has_new_values: bool,
    has_searched: bool,
}

impl<'a> Aimed<'a> {
    pub fn new(
        program: &'a Program,
        opening: Opening<'a>,
        aims: Arc<[(BoundShader, Aim)]>,
        gpu: Gpu,
        seed: u64,
        abilities: Abilities,
    ) -> Self {
        let has_new_values = aims.iter().any(|(_, aim)| !aim.to_matter.is_empty());
        let search = Search::new(program, gpu, seed, abilities);
        let expectations = match opening {
            Opening::Generated(_) => Vec::new(),
            Opening::Own(all) => all.to_vec(),
            Opening::Ordinary(all) => all
                .iter()
                .filter(|it| it.is_tame() && it.count().suffice())
                .cloned()
                .collect(),
        };
        Self {
            program,
            model: model_of(gpu),
            aims,
            opening,
            expectations,
            given: 0,
            error: None,
            search: if has_new_values {
                search
            } else {
                search.settling_for_reach()
            },
            has_new_values,
            has_searched: false,
        }
    }

    /// The trials so far. If no backend has asked for one, the first is found now.
    pub fn finish(mut self) -> Result<Found, Error> {
        if self.expectations.is_empty() {
            self.add_generated();
        }
        if let Some(error) = self.error {
            return Err(error);
        }
        let mut found = match (self.expectations.is_empty(), self.has_searched) {
            (true, _) => self.search.finish()?,
            (false, true) => self.search.finish().unwrap_or_default(),
            (false, false) => Found::default(),
        };
        // An input that was not driven matters only where a new value could hide behind it.
        if !self.has_new_values || !matches!(self.opening, Opening::Ordinary(_)) {
            found.unseen.clear();
        }
        found.independent += self.expectations.len();
        found.expectations.splice(..0, self.expectations);
        Ok(found)
    }

    fn add_generated(&mut self) {
        let Opening::Generated(scripts) = self.opening else {
            return;
        };
        if let Some(script) = scripts.get(self.expectations.len()) {
            match Expectation::within(self.program, script.clone(), self.model, None) {
                Ok(expectation) => self.expectations.push(expectation),
                Err(error) => self.error = Some(error),
            }
        }
    }

    /// Whether the opening, which has run, leaves something to search for.
    fn needs_search(&self, reach: Reach) -> bool {
        let samples: Samples = self.expectations.iter().map(Expectation::count).sum();
        let is_lacking = !reach.is_complete() || !samples.suffice();
        match self.opening {
            Opening::Generated(_) => false,
            Opening::Own(_) => is_lacking,
            Opening::Ordinary(_) => is_lacking || self.has_new_values,
        }
    }
}

impl Guide for Aimed<'_> {
    fn next(&mut self, reach: Reach, instruments: &mut Instruments) -> Option<&Trial> {
        /// The share of the allowance for probing that one trial of the opening gets.
        const SHARE: u64 = 4;
        instruments.aims = Some(self.aims.clone());
        if self.given == self.expectations.len()
            && (self.given < LEAST_GENERATED || !reach.is_complete())
        {
            self.add_generated();
        }
        if self.error.is_some() {
            return None;
        }
        if self.given < self.expectations.len() {
            let expectation = &self.expectations[self.given];
            self.given += 1;
            // A change in a sample that is not compared would be no progress.
            let is_probed = self.has_new_values && expectation.count().are_nearly_all_conclusive();
            instruments.probe_allowance = if is_probed {
                PROBE_ALLOWANCE / SHARE
            } else {
                0
            };
            return Some(&expectation.trial);
        }
        self.has_searched = self.has_searched || self.needs_search(reach);
        self.has_searched
            .then(|| self.search.next(reach, instruments))?
    }

    fn rewind(&mut self) {
        self.given = 0;
        self.search.rewind();
    }
}
