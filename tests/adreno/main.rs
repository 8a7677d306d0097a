//! Properties of the ir3 interpreter and of the GPU around it, on seeded random input.

mod bad_input;
mod generate;
mod interpreter;
mod observer;

use std::fs;
use std::path::{Path, PathBuf};

use shadersim::RunOptions;
use shadersim::ir3::{Profile, Shader};
use shadersim_seeds::for_each_seed;

/// Options under which an endless loop ends soon.
fn impatient() -> RunOptions {
    let mut options = RunOptions::default();
    options.cycle_limit = 4000;
    options
}

/// The test vectors that execute instructions, each with its path.
fn execute_vectors() -> Vec<(PathBuf, Shader)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("test-vectors/ir3/execute");
    let mut vectors = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.to_str().unwrap();
        let profile = name.rsplit('.').find_map(Profile::find).unwrap();
        let shader = Shader::assemble(profile, &fs::read_to_string(&path).unwrap()).unwrap();
        vectors.push((path, shader));
    }
    vectors
}
