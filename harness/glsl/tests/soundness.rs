//! The ranges hold every way in which a compiler may evaluate a sum of products.
//!
//! The other evaluations are worked out here, in real binary32 and binary16 arithmetic.

use half::f16;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shadersim_glsl::reference::{Model, Range, Reference};
use shadersim_glsl::{Program, Script, ShaderTest};

const TERMS: usize = 4;
const FACTORS: usize = 3;

const TEST: &str =
    "[require]\nGLSL >= 1.20\nSIZE 2 2\n[vertex shader passthrough]\n[fragment shader]
uniform vec3 t[4];
float product(vec3 f) { return f.x * f.y * f.z; }
void main() { gl_FragColor = vec4(product(t[0]) + product(t[1]) + product(t[2]) + product(t[3])); }
[test]\ntexture storage 0 2D GL_RGBA32F (1 2 2)\nfb tex 2d 0\n";

fn single(value: f64) -> f64 {
    f64::from(value as f32)
}

fn flushed_half(value: f64) -> f64 {
    Some(f16::from_f64(value))
        .filter(|half| half.is_normal() || half.is_infinite())
        .map_or(0.0, f16::to_f64)
}

/// Combines neighbours at random until one value is left.
fn in_any_order(
    mut values: Vec<f64>,
    random: &mut ChaCha8Rng,
    combine: impl Fn(f64, f64) -> f64,
) -> f64 {
    while values.len() > 1 {
        values.shuffle(random);
        let last = values.pop().unwrap();
        values[0] = combine(values[0], last);
    }
    values[0]
}

#[test]
fn every_order_of_a_sum_of_products_is_in_range() {
    let program = Program::compile(&ShaderTest::parse("sum", TEST).unwrap()).unwrap();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (model, round) in [
        (Model::ADRENO, single as fn(f64) -> f64),
        (Model::MALI400, flushed_half),
    ] {
        let mut exact = 0;
        let mut bounded = 0;
        for _ in 0..1500 {
            // Few digits give exact cases, and a wide spread gives cancellation and flushing.
            let digits = random.random_range(1..9);
            let spread = random.random_range(0..6);
            let mut factor = || {
                let mantissa =
                    random.random_range(-(1 << digits)..=1 << digits) as f32 / (1 << digits) as f32;
                mantissa * 2f32.powi(random.random_range(-spread..=spread))
            };
            let terms = [(); TERMS].map(|()| [(); FACTORS].map(|()| factor()));
            let uniforms = terms
                .iter()
                .enumerate()
                .map(|(i, [x, y, z])| format!("uniform vec3 t[{i}] {x} {y} {z}\n"));
            let text = format!(
                "{TEST}{}draw rect -1 -1 2 2\n",
                uniforms.collect::<String>()
            );
            let script = Script::parse(&ShaderTest::parse("sum", &text).unwrap()).unwrap();
            let range = Reference::run(&program, &script, model)
                .unwrap()
                .colours(0)
                .unwrap()[0];
            exact += usize::from(range.width() == 0.0);
            bounded += usize::from(range != Range::Any);

            for _ in 0..12 {
                // A product that is fused with its sum does not round.
                let is_fused = random.random_ratio(1, 4);
                let multiply = |a: f64, b: f64| if is_fused { a * b } else { round(a * b) };
                let products = terms.map(|factors| {
                    in_any_order(factors.map(f64::from).into(), &mut random, multiply)
                });
                let sum = in_any_order(products.into(), &mut random, |a, b| round(a + b)) as f32;
                assert!(
                    range.contains(sum.to_bits()),
                    "{sum} is outside {range} for {terms:?}"
                );
            }
        }
        assert!(
            exact > 100 && bounded > 1400,
            "{exact} are exact and {bounded} are bounded"
        );
    }
}
