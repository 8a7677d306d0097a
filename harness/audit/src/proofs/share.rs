//! Counts the pairs of shaders from two compilers that are proved.

use std::time::Duration;

use clap::Args;
use shadersim::{BoundShader, Gpu, pp};
use shadersim_backend::Emulation;
use shadersim_judge::compare::{binaries, compiled_by};
use shadersim_judge::{Backends, Spec, compile_whole};
use shadersim_seeds::cpu_time;

use super::Sources;
use crate::{Result, Tally, corpus};

#[derive(Args)]
pub struct Audit {
    gpu: Gpu,
    before: Spec,
    after: Spec,
    #[command(flatten)]
    sources: Sources,
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        let mut backends = Backends::new(corpus::TIME_LIMIT, Emulation::default());
        let setups = [&self.before, &self.after].map(|spec| spec.on(self.gpu));
        let mut proving = Duration::ZERO;

        for test in self.sources.tests(self.gpu)? {
            let before = compiled_by(&test, self.gpu, backends.get(&setups[0])?)?;
            let after = compiled_by(&test, self.gpu, backends.get(&setups[1])?)?;
            if !before.ending.is_finished() || !after.ending.is_finished() {
                tally.note("programs that a side does not compile", || {
                    test.name.clone()
                });
                continue;
            }
            let program = compile_whole(&test, backends.get(&setups[1])?).ok();
            for pair in binaries(
                program.as_ref().map(|it| &it.1),
                &before.report,
                &after.report,
            ) {
                let [a, b] = pair.code();
                if a.has_code_of(b) {
                    continue;
                }
                tally.add("pairs", 1);
                let started = cpu_time();
                let outcome = pair.prove();
                proving += cpu_time() - started;
                let kind = if has_loop(a) { "with" } else { "without" };
                let stage = a.stage().map_or("", |it| it.shader_db_name());
                match outcome {
                    Ok(_) => tally.add(&format!("pairs {kind} loops: proved"), 1),
                    Err(unproved) => tally.note(
                        &format!("pairs {kind} loops: not proved, for {}", unproved.obstacle),
                        || format!("{} {stage} {:?}: {unproved}", test.name, unproved.culprit()),
                    ),
                }
            }
        }

        tally.add("milliseconds of proving", proving.as_millis() as u64);
        tally.require("pairs")
    }
}

fn has_loop(shader: &BoundShader) -> bool {
    match shader {
        BoundShader::Ir3(shader) => {
            let mut code = shader.instructions.iter().enumerate();
            code.any(|(index, it)| it.target(index).is_some_and(|target| target <= index))
        }
        BoundShader::Pp(shader) => {
            let mut code = shader.instructions.iter().enumerate();
            code.any(|(index, it)| match it.jump_target() {
                Some(pp::Target::Instruction(target)) => target <= index,
                _ => false,
            })
        }
    }
}
