//! `mesa_log GPU MESA FOLDER` prints Mesa's log of the `.shader_test` files below a folder, for `ir3_audit`.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use shadersim_glsl::ShaderTest;
use shadersim_mesa::compile::Compiler;
use shadersim_mesa::{Cache, Driver, Target};
use walkdir::WalkDir;

const TIME_LIMIT: Duration = Duration::from_secs(600);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, gpu, mesa, tests] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: mesa_log GPU MESA FOLDER, as in mesa_log a630 26.1 shaders".into());
    };
    let driver = Driver::new(&Cache::of_user()?, &mesa.parse()?, Target::Emulated(gpu.parse()?), TIME_LIMIT)?;
    let (mut compiler, mut out) = (Compiler::new(&driver), BufWriter::new(io::stdout().lock()));
    for entry in WalkDir::new(tests).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_none_or(|extension| extension != "shader_test") {
            continue;
        }
        let name = path.strip_prefix(tests)?.display().to_string();
        let test = match ShaderTest::parse(&name, &String::from_utf8_lossy(&std::fs::read(&path)?)) {
            Ok(test) => test,
            Err(error) => {
                eprintln!("{name}: {error}");
                continue;
            }
        };
        let compiled = compiler.compile(&test)?;
        writeln!(out, "==== {name}")?;
        compiled.printed.diagnostics.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        if compiled.refusal.is_some() || compiled.stop.is_some() {
            eprintln!("{name}: {:?} {:?}", compiled.refusal, compiled.stop);
        }
    }
    Ok(out.flush()?)
}
