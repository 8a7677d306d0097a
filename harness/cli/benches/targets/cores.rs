//! Two cores beside one.

use std::path::Path;
use std::process::Command;

use crate::common::{cost, repeat_file, shadersim};
use crate::{checking, comparing, emulation, row};

const LOG_BYTES: u64 = 1 << 30;

pub fn run(corpus: &Path, folder: &Path) {
    let long_log = folder.join("long.log");
    repeat_file(&checking::log_of(corpus, folder), LOG_BYTES, &long_log);
    let on = |arguments: &str, path: &Path| {
        let mut command = shadersim(arguments);
        command.arg(path);
        command
    };
    let with_jobs = |mut command: Command, jobs: &str| {
        command.args(["--jobs", jobs, "--format", "json"]);
        command
    };
    compare("`check`", "1.85×", |jobs| {
        with_jobs(on("check --gpu a630", &long_log), jobs)
    });
    compare("`test`", "1.85×", |jobs| {
        with_jobs(on("test --gpu a630 --shard 1/4", corpus), jobs)
    });
    compare("`compare`", "1.85×", |jobs| {
        let mut command = comparing::command(corpus, folder);
        command.args(["--shard", "1/4"]);
        with_jobs(command, jobs)
    });
    compare("`fuzz`", "1.85×", |jobs| {
        // A campaign would go on from the state that an earlier run has left.
        let out = tempfile::tempdir_in(folder).unwrap().keep();
        with_jobs(
            on("fuzz --gpu a630 --seed 1 --count 1000 --out", &out),
            jobs,
        )
    });
    let test = emulation::ten_times("alu-loop", folder);
    compare("ten times `alu-loop` under `exec`", "1.7×", |jobs| {
        let mut command = with_jobs(shadersim("exec --gpu a630 --compiler mesa:26.1"), jobs);
        command
            .args(["--", "shader_runner"])
            .arg(&test)
            .args(["-auto", "-fbo"]);
        command
    });
}

/// The middle one of three pairs of runs counts, since other load takes more from two cores.
fn compare(work: &str, target: &str, command: impl Fn(&str) -> Command) {
    let pairs = [(); 3].map(|()| ["1", "2"].map(|jobs| cost(&mut command(jobs), &[0, 1, 3])));
    let runs = pairs.as_flattened();
    let output = if runs.iter().all(|run| run.output == runs[0].output) {
        "the same output"
    } else {
        "DIFFERENT output"
    };
    let mut ratios = pairs.map(|[one, two]| one.wall / two.wall);
    ratios.sort_by(f64::total_cmp);
    let measured = format!("{:.2}×, {output}", ratios[1]);
    row(
        &format!("Two cores against one, for {work}"),
        &measured,
        target,
    );
}
