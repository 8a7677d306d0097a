//! Properties of the PP's translators, checker and interpreter, on seeded random input.

mod checks;
mod generate;
mod plain;
mod translation;
mod vectors;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// Runs a property on `count` seeds, or on `SHADERSIM_TEST_SCALE` times as many.
fn for_each_seed(count: u64, mut property: impl FnMut(&mut ChaCha8Rng)) {
    let scale = std::env::var("SHADERSIM_TEST_SCALE").map_or(1, |scale| scale.parse().expect("a whole number"));
    (0..count * scale).for_each(|seed| property(&mut ChaCha8Rng::seed_from_u64(seed)));
}
