//! Keeps a reduction from trading the real fault for undefined behaviour.

use shadersim_glsl::reference::{Model, Range, Reference};
use shadersim_glsl::script::{Capability, Command};
use shadersim_glsl::{Program, Script, ShaderTest};

/// How much longer than the original a candidate may run, as when an edit takes away a loop's early
/// exit.
const STEP_FACTOR: u64 = 4;
const SPARE_STEPS: u64 = 10_000;

/// How well the reference can bound a test's results.
pub(super) struct Definedness {
    model: Model,
    /// The words of the results that may be anything.
    undefined_words: usize,
    is_tame: bool,
    /// With no fragment, any fragment shader would look well defined.
    draws: bool,
    steps: u64,
}

impl Definedness {
    /// `None` if the test has no script that the reference can follow.
    pub fn of(test: &ShaderTest, model: Model) -> Option<Self> {
        let script = Script::parse(test).ok().filter(|_| test.has_test())?;
        Self::measure(&Program::compile(test).ok()?, &script, model, None)
    }

    pub fn is_kept_by(&self, program: &Program, script: &Script) -> bool {
        let candidate = Self::measure(
            program,
            script,
            self.model,
            Some(STEP_FACTOR * self.steps + SPARE_STEPS),
        );
        candidate.is_some_and(|own| {
            own.undefined_words <= self.undefined_words
                && own.is_tame >= self.is_tame
                && own.draws >= self.draws
        })
    }

    fn measure(
        program: &Program,
        script: &Script,
        model: Model,
        step_limit: Option<u64>,
    ) -> Option<Self> {
        let mut reference = Reference::new(program, script, model).ok()?;
        if let Some(limit) = step_limit {
            reference.set_step_limit(limit);
        }
        for command in script.commands() {
            reference.execute(command).ok()?;
        }
        let mut results: Vec<_> = (0..)
            .map_while(|attachment| reference.colours(attachment))
            .collect();
        if reference.state().is_enabled(Capability::DepthTest) {
            results.push(reference.depths());
        }
        results.extend(script.commands().filter_map(|command| match *command {
            Command::Buffer { kind, binding, .. } => reference.buffer(kind, binding),
            Command::Image { unit, .. } => reference.image(unit),
            _ => None,
        }));
        let undefined_words = results
            .iter()
            .flatten()
            .filter(|&&range| range == Range::Any)
            .count();
        let draws = reference.visits().iter().any(|visit| visit.is_sure);
        Some(Self {
            model,
            undefined_words,
            draws,
            is_tame: reference.is_tame(),
            steps: reference.steps(),
        })
    }
}
