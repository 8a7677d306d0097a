//! Times the proofs of ever longer shaders, as a compiler makes them with and without spilling.

use std::fmt::Write;
use std::time::Duration;

use clap::Args;
use shadersim::{BoundShader, Gpu};
use shadersim_backend::Emulation;
use shadersim_glsl::ShaderTest;
use shadersim_judge::compare::{Binaries, binaries, compiled_by};
use shadersim_judge::{Backends, Spec};
use shadersim_seeds::cpu_time;

use crate::{Result, Tally, corpus};

/// The best of so many proofs counts.
const REPEATS: usize = 9;

/// Statements on the vectors `a` and `b`. `N` is the number of the repeat.
const SHAPES: [(&str, &str); 3] = [
    (
        "straight",
        "a = a * b.yzwx + N.5; b = fract(b + a.wxyz * u);",
    ),
    (
        "branches",
        "if (a.x > b.y) { a = fract(a * b + N.5); b = b.yzwx + texture2D(t, a.xy); } else { b = sqrt(abs(b + a * u)) - N.25; }",
    ),
    (
        "loops",
        "for (float i = a.x; i < u.x; i += 1.0) { b = fract(b * a + N.5); if (b.x > a.y) break; a.yz = b.xw * i; }",
    ),
];

#[derive(Args)]
pub struct Audit {
    gpu: Gpu,
    before: Spec,
    after: Spec,
    /// The repeats of the shorter shader. The longer has ten times as many
    #[arg(long, value_name = "N", default_value_t = 30)]
    repeats: usize,
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        let mut backends = Backends::new(corpus::TIME_LIMIT, Emulation::default());
        println!(
            "| Shape | Instructions | Milliseconds | Instructions | Milliseconds | Ratio of the times |"
        );
        println!("|---|--:|--:|--:|--:|--:|");
        for (name, statements) in SHAPES {
            let (few, short) = self.measure(statements, self.repeats, &mut backends)?;
            let (many, long) = self.measure(statements, 10 * self.repeats, &mut backends)?;
            let [short, long] = [short, long].map(|time| 1e3 * time.as_secs_f64());
            println!(
                "| {name} | {few} | {short:.2} | {many} | {long:.2} | {:.1} |",
                long / short
            );
            tally.add("shapes that are proved at both lengths", 1);
        }
        Ok(())
    }

    /// The instructions of both sides, and the time of their proof.
    fn measure(
        &self,
        statements: &str,
        repeats: usize,
        backends: &mut Backends,
    ) -> Result<(usize, Duration)> {
        let mut source = "[require]\nGLSL >= 1.10\n[vertex shader]\nvarying vec4 v;\n\
            void main() { v = gl_Vertex; gl_Position = gl_Vertex; }\n[fragment shader]\n\
            varying vec4 v; uniform vec4 u; uniform sampler2D t;\n\
            void main() { vec4 a = v; vec4 b = v.wzyx * u;\n"
            .to_owned();
        for repeat in 0..repeats {
            writeln!(source, "{}", statements.replace('N', &repeat.to_string()))?;
        }
        source += "gl_FragColor = a + b; }\n";
        let test = ShaderTest::read("scaling.shader_test", &source)?;
        let mut compile =
            |spec: &Spec| compiled_by(&test, self.gpu, backends.get(&spec.on(self.gpu))?);
        let before = compile(&self.before)?;
        let after = compile(&self.after)?;
        let pairs = binaries(None, &before.report, &after.report);
        let length = |pair: &Binaries| {
            pair.code()
                .iter()
                .map(BoundShader::instruction_count)
                .sum::<usize>()
        };
        let pair = pairs.iter().max_by_key(|pair| length(pair));
        let pair = pair.ok_or_else(|| format!("no shader differs: {}", after.ending))?;
        let mut best = Duration::MAX;
        for _ in 0..REPEATS {
            let started = cpu_time();
            pair.prove()
                .map_err(|unproved| format!("not proved: {unproved}"))?;
            best = best.min(cpu_time() - started);
        }
        Ok((length(pair), best))
    }
}
