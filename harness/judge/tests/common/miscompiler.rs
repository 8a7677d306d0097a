//! A compiler with a known mistake.

use shadersim_backend::{Abilities, Backend, Observation, SetupError, Workload};
use shadersim_glsl::{Program, ShaderTest};

/// Compiles each shader with one piece of text in place of another.
pub struct Miscompiler<'a> {
    pub sound: &'a mut dyn Backend,
    pub right: &'a str,
    pub wrong: &'a str,
}

impl Backend for Miscompiler<'_> {
    fn observe(&mut self, workload: Workload<'_, '_>) -> Result<Observation, SetupError> {
        let Workload::Trials { test, inputs, .. } = workload else {
            panic!("only trials show a mistake")
        };
        let source = test.to_string();
        assert!(
            source.contains(self.right),
            "no `{}` in\n{source}",
            self.right
        );
        let test = ShaderTest::parse("wrong", &source.replace(self.right, self.wrong)).unwrap();
        let program = Program::compile(&test).unwrap();
        self.sound.observe(Workload::Trials {
            test: &test,
            program: &program,
            inputs,
        })
    }

    fn abilities(&self) -> Abilities {
        self.sound.abilities()
    }
}
