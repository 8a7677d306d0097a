//! Editing only the preamble leaves the main shader's registers alone, with `preamble-reset` and
//! not without it.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shadersim::ir3::{Instruction, Kind, Opcode};
use shadersim_compiler::{Options, Switch};

const PAIRS: u64 = 60;

/// An expression that uses `leaves`, and that no algebra can shorten to one of them.
fn expression(random: &mut ChaCha8Rng, leaves: &[&str], depth: u32) -> String {
    if depth == 0 {
        return format!(
            "{}.{}",
            leaves.choose(random).unwrap(),
            ['x', 'y', 'z', 'w'].choose(random).unwrap()
        );
    }
    let [a, b] =
        [depth - 1, random.random_range(0..depth)].map(|depth| expression(random, leaves, depth));
    match random.random_range(0..5) {
        0 => format!("({a} + {b})"),
        1 => format!("({a} * {b})"),
        2 => format!("({a} + exp2({b}))"),
        3 => format!("({a} / {b})"),
        _ => format!("({a} - sqrt({b}))"),
    }
}

/// Two shaders that differ only in how `k` follows from the uniforms.
fn pair(seed: u64) -> [String; 2] {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let lanes: Vec<_> = (0..4)
        .map(|_| format!("k * {}", expression(&mut random, &["v", "w", "texel"], 3)))
        .collect();
    [1, 5].map(|depth| {
        format!(
            "#version 130
            uniform vec4 a, b; uniform sampler2D image; in vec4 v, w;
            void main() {{ float k = {}; vec4 texel = texture(image, v.xy); gl_FragColor = vec4({}); }}",
            expression(&mut random, &["a", "b"], depth),
            lanes.join(", ")
        )
    })
}

/// What follows the preamble. Which consts it reads is no matter of registers.
fn main_shader(source: &str, options: &Options) -> Vec<Instruction> {
    let mut code = super::ir3(source, options).instructions;
    code.truncate(
        code.iter()
            .position(|instruction| instruction.opcode == Opcode::End)
            .unwrap(),
    );
    code.drain(
        ..=code
            .iter()
            .position(|instruction| instruction.opcode == Opcode::Shpe)
            .unwrap(),
    );
    for source in code
        .iter_mut()
        .flat_map(|instruction| &mut instruction.srcs)
    {
        if let Kind::Const(place) = &mut source.kind {
            *place = 0;
        }
    }
    code
}

fn differs(seed: u64, options: &Options) -> bool {
    let [small, large] = pair(seed).map(|source| main_shader(&source, options));
    small != large
}

#[test]
fn with_the_reset_no_edit_of_the_preamble_moves_a_register() {
    assert_eq!(
        (0..PAIRS)
            .find(|&seed| differs(seed, &Options::default()))
            .map(pair),
        None
    );
}

#[test]
fn without_the_reset_some_edit_does() {
    assert!(
        (0..PAIRS).any(|seed| differs(seed, &Options::default().without(&[Switch::PreambleReset])))
    );
}
