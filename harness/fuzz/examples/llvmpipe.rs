//! Tests the reference from outside: llvmpipe's results must lie inside its ranges.
//!
//!     cargo run --release -p shadersim-fuzz --example llvmpipe -- FOLDER
//!
//! It runs the shaders of a folder on the inputs that `test` gives them on Adreno. Each disagreement is printed.

use std::error::Error;
use std::time::Duration;
use std::{env, fs};

use shadersim_fuzz::{Case, Subjects, compile_for};
use shadersim_glsl::ShaderTest;
use shadersim_glsl::reference::Model;
use shadersim_mesa::Emulation;
use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::args().nth(1).ok_or("usage: llvmpipe FOLDER")?;
    let mut subjects = Subjects::new(Duration::from_secs(60), Emulation::default());
    let (llvmpipe, gpu) = (subjects.llvmpipe()?, "a630".parse()?);
    let [mut agreed, mut disagreed, mut unjudged, mut samples] = [0; 4];
    let files = WalkDir::new(folder).sort_by_file_name().into_iter().flatten().map(walkdir::DirEntry::into_path);
    for path in files.filter(|path| path.extension().is_some_and(|own| own == "shader_test")) {
        let test = ShaderTest::read(&path.to_string_lossy(), &String::from_utf8_lossy(&fs::read(&path)?))?;
        let case = compile_for(&test, llvmpipe).and_then(|program| Case::new(test, program, gpu, 0));
        let case = case.and_then(|case| {
            let scripts: Vec<_> = case.trials().iter().map(|trial| trial.script.clone()).collect();
            Case::with_scripts(case.test, case.program, scripts, Model::FP32)
        });
        let Ok(case) = case else {
            unjudged += 1;
            continue;
        };
        let judgement = case.judge_on(llvmpipe)?;
        samples += judgement.samples.map_or(0, |samples| samples.conclusive);
        match &judgement.mismatch {
            Some(mismatch) => {
                println!("{}: {}", case.test.name, mismatch.message.replace('\n', "; "));
                disagreed += 1;
            }
            None if judgement.is_pass() => agreed += 1,
            None => unjudged += 1,
        }
    }
    println!(
        "{agreed} programs agree, in {samples} conclusive samples; {disagreed} disagree; {unjudged} were not judged"
    );
    Ok(())
}
