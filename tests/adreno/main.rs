//! Properties of the ir3 interpreter and of the GPU around it, on seeded random input.

mod bad_input;
mod generate;
mod interpreter;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use shadersim::RunOptions;

/// Runs a property on `count` seeds, or on `SHADERSIM_TEST_SCALE` times as many.
fn for_each_seed(count: u64, mut property: impl FnMut(&mut ChaCha8Rng)) {
    let scale = std::env::var("SHADERSIM_TEST_SCALE").map_or(1, |scale| scale.parse().expect("a whole number"));
    (0..count * scale).for_each(|seed| property(&mut ChaCha8Rng::seed_from_u64(seed)));
}

/// Options under which an endless loop ends soon.
fn impatient() -> RunOptions {
    let mut options = RunOptions::default();
    options.cycle_limit = 4000;
    options
}
