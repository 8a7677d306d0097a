//! Prints the typed IR of one shader or test, or checks that each of several compiles.
//!
//!     cargo run --release -p shadersim-glsl --example ir -- FILE...

use std::process::ExitCode;

use shadersim_glsl::{Program, ShaderTest};

fn compile(path: &str) -> Result<Program, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("{path}: {error}"))?;
    let test = ShaderTest::read(path, &String::from_utf8_lossy(&bytes));
    test.and_then(|test| Program::compile(&test)).map_err(|error| error.to_string())
}

fn main() -> ExitCode {
    let paths: Vec<_> = std::env::args().skip(1).collect();
    let mut compiled = 0;
    for path in &paths {
        match compile(path) {
            Ok(program) => {
                compiled += 1;
                program.shaders().filter(|_| paths.len() == 1).for_each(|shader| println!("{shader}"));
            }
            Err(error) => eprintln!("{error}"),
        }
    }
    eprintln!("{compiled} of {} compiled", paths.len());
    if compiled == paths.len() && compiled > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
