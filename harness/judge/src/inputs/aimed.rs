//! Trials that aim at some of the machine code: a program's own first, and then seeded ones for
//! whatever those have not reached.

use std::sync::Arc;

use shadersim::gpu::Instruments;
use shadersim::influence::{Aim, Reach};
use shadersim::{BoundShader, Gpu};
use shadersim_backend::{Abilities, Guide, Trial};
use shadersim_glsl::reference::Model;
use shadersim_glsl::{Error, Program, Script};

use super::search::{Found, PROBE_ALLOWANCE, Search};
use crate::expectation::{Expectation, model_of};

/// The inputs that a program brings.
#[derive(Clone, Debug, Default)]
pub(crate) struct OwnScripts {
    pub scripts: Vec<Script>,
    /// So many run in any case, and the others only while the aim is not met.
    pub least: usize,
    /// Whether the program is well defined on no others.
    pub are_all: bool,
}

pub(crate) struct Aimed<'a> {
    program: &'a Program,
    model: Model,
    aims: Arc<[(BoundShader, Aim)]>,
    own: &'a OwnScripts,
    /// Of the own scripts that have been given.
    expectations: Vec<Expectation>,
    given: usize,
    error: Option<Error>,
    search: Search<'a>,
    has_searched: bool,
}

impl<'a> Aimed<'a> {
    pub fn new(
        program: &'a Program,
        own: &'a OwnScripts,
        aims: Arc<[(BoundShader, Aim)]>,
        gpu: Gpu,
        seed: u64,
        abilities: Abilities,
    ) -> Self {
        let mut search = Search::new(program, gpu, seed, abilities);
        if aims.iter().all(|(_, aim)| aim.to_matter.is_empty()) {
            search = search.settling_for_reach();
        }
        Self {
            program,
            model: model_of(gpu),
            aims,
            own,
            expectations: Vec::new(),
            given: 0,
            error: None,
            search,
            has_searched: false,
        }
    }

    /// The trials so far. If no backend has asked for one, the first is found now.
    pub fn finish(mut self) -> Result<Found, Error> {
        if self.own.scripts.is_empty() {
            return self.search.finish();
        }
        if self.expectations.is_empty() {
            self.add_own();
        }
        if let Some(error) = self.error {
            return Err(error);
        }
        let independent = self.expectations.len().min(self.own.least);
        if self.has_searched {
            self.expectations
                .extend(self.search.finish().unwrap_or_default().expectations);
        }
        Ok(Found {
            expectations: self.expectations,
            independent,
            unseen: Vec::new(),
        })
    }

    fn add_own(&mut self) {
        let script = self.own.scripts[self.expectations.len()].clone();
        match Expectation::within(self.program, script, self.model, None) {
            Ok(expectation) => self.expectations.push(expectation),
            Err(error) => self.error = Some(error),
        }
    }
}

impl Guide for Aimed<'_> {
    fn next(&mut self, reach: Reach, instruments: &mut Instruments) -> Option<&Trial> {
        instruments.aims = Some(self.aims.clone());
        let is_wanted = self.given < self.own.least || !reach.is_complete();
        if self.given == self.expectations.len() && self.given < self.own.scripts.len() && is_wanted
        {
            self.add_own();
        }
        if self.error.is_some() {
            return None;
        }
        if self.given < self.expectations.len() {
            let expectation = &self.expectations[self.given];
            self.given += 1;
            // A change in a sample that is not compared would be no progress.
            let share = PROBE_ALLOWANCE / self.own.scripts.len() as u64;
            instruments.probe_allowance = if expectation.count().are_nearly_all_conclusive() {
                share
            } else {
                0
            };
            return Some(&expectation.trial);
        }
        self.has_searched |=
            self.own.scripts.is_empty() || !self.own.are_all && !reach.is_complete();
        self.has_searched
            .then(|| self.search.next(reach, instruments))?
    }

    fn rewind(&mut self) {
        self.given = 0;
        self.search.rewind();
    }
}
