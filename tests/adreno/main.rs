//! Properties of the ir3 interpreter and of the GPU around it, on seeded random input.

mod bad_input;
mod generate;
mod interpreter;
mod observer;

use shadersim::RunOptions;
use shadersim_seeds::for_each_seed;

/// Options under which an endless loop ends soon.
fn impatient() -> RunOptions {
    let mut options = RunOptions::default();
    options.cycle_limit = 4000;
    options
}
