//! The static check beside the compiler that feeds it.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use shadersim::{Gpu, Shader};
use shadersim_glsl::ShaderTest;
use shadersim_mesa::{Compiler, Target};

use crate::measure::{compare_threads, cpu_time_of, driver, median_cost, shadersim};
use crate::row;

const GIGABYTE: u64 = 1 << 30;
/// One pass over a small corpus is too short to time.
const PASSES: usize = 20;

pub fn run(corpus: &Path, folder: &Path) {
    let gpu = "a630".parse().unwrap();
    let log = folder.join("corpus.log");
    let [_, mesa] = cpu_time_of(|| compile(corpus, gpu, &log));
    let check = |log: &Path| {
        let mut command = shadersim("check --gpu a630 --quiet");
        command.arg(log);
        command
    };
    let seconds = median_cost(check(&log).arg("--jobs=1"), &[0, 1]).cpu();
    let share = format!(
        "{seconds:.2} s: {:.1}% of Mesa's {mesa:.1} s",
        100.0 * seconds / mesa
    );
    row("`check` on Mesa's log of the corpus", &share);

    let shaders = shadersim_input::log::read(gpu, BufReader::new(File::open(&log).unwrap()));
    let codes: Vec<_> = shaders
        .map(|read| read.unwrap().1.encode().unwrap())
        .collect();
    let [seconds, _] = cpu_time_of(|| {
        for code in (0..PASSES).flat_map(|_| &codes) {
            std::hint::black_box(Shader::decode(gpu, code).unwrap().check().unwrap());
        }
    });
    let millions = (PASSES * codes.iter().map(|code| code.len() / 8).sum::<usize>()) as f64 / 1e6;
    row(
        "Decoding and checking machine code",
        &format!("{:.1} million instructions a second", millions / seconds),
    );

    let long_log = repeated(&log, GIGABYTE.div_ceil(fs::metadata(&log).unwrap().len()));
    let size = fs::metadata(&long_log).unwrap().len() as f64 / GIGABYTE as f64;
    let on_two = compare_threads("check", &[0, 1], |_| check(&long_log));
    row(
        &format!("`check` on a log of {size:.1} GB"),
        &format!("{:.0} MB", on_two.megabytes),
    );
}

fn compile(corpus: &Path, gpu: Gpu, log: &Path) {
    let mut compiler = Compiler::new(&driver(Target::Emulated(gpu)));
    let mut log = BufWriter::new(File::create(log).unwrap());
    let paths = walkdir::WalkDir::new(corpus)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    for path in paths.filter(|path| {
        path.extension()
            .is_some_and(|extension| extension == "shader_test")
    }) {
        let test =
            ShaderTest::parse("", &String::from_utf8_lossy(&fs::read(path).unwrap())).unwrap();
        let (_, printed) = compiler.log(&test).unwrap();
        writeln!(log, "{}\n", printed.diagnostics.join("\n")).unwrap();
    }
}

fn repeated(path: &Path, times: u64) -> PathBuf {
    let long_path = path.with_extension("long");
    let mut long = File::create(&long_path).unwrap();
    for _ in 0..times {
        io::copy(&mut File::open(path).unwrap(), &mut long).unwrap();
    }
    long_path
}
