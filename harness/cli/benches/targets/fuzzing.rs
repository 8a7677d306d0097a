//! The rate of `fuzz` and `test`.

use std::path::Path;

use crate::measure::{compare_threads, cost, shadersim};
use crate::row;

const PROGRAMS: usize = 1000;
const MESA_PROGRAMS: usize = 200;

pub fn run(corpus: &Path, folder: &Path) {
    let fuzz = |options: String, out: String| {
        let mut command = shadersim(&format!("fuzz --seed 1 --format json {options} --out"));
        command.arg(folder.join(out));
        command
    };
    let rate = |gpu, seconds: f64| {
        row(
            &format!("Fuzzing the built-in compiler, {gpu}"),
            format!("{:.0} programs a second", PROGRAMS as f64 / seconds),
            "200",
        );
    };
    rate(
        "a630",
        compare_threads("fuzz", &[0], |jobs| fuzz(format!("--gpu a630 --count {PROGRAMS}"), jobs.to_string())).cpu(),
    );
    rate("mali400", cost(&mut fuzz(format!("--gpu mali400 --count {PROGRAMS} --jobs 1"), "mali".into()), &[0]).cpu());

    let options = format!("--gpu a630 --compiler mesa:26.1 --count {MESA_PROGRAMS} --jobs 1");
    let on_mesa = cost(&mut fuzz(options, "mesa".into()), &[0, 1]);
    row(
        "Fuzzing Mesa 26.1, a630",
        format!("{:.0}% of the CPU time is Mesa's", 100.0 * on_mesa.children / on_mesa.cpu()),
        "60%",
    );

    compare_threads("test", &[0, 1, 2, 3], |_| {
        let mut command = shadersim("test --gpu a630 --format json --shard 1/4");
        command.arg(corpus);
        command
    });
}
