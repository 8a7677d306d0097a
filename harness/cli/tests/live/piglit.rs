//! A fixed sample of piglit's tests, whose results on real boards are known.

use libtest_mimic::Trial;
use shadersim_mesa::{Cache, piglit_tests};

use crate::common::{finish, shadersim, vectors};

const PASSES: &[&str] = &["pass"];
/// lima's own failures are skips that carry its message, or crashes.
const FAILS: &[&str] = &["mismatch", "hazard", "skip", "crash"];

pub fn trials() -> Vec<Trial> {
    let runs = [
        (
            "adreno-compute",
            &["a618", "a660", "a750", "a830", "a830 --driver turnip"][..],
            PASSES,
        ),
        (
            "adreno-graphics",
            &["a618", "a660", "a750", "a830", "a660 --driver turnip"],
            PASSES,
        ),
        (
            "adreno-stages",
            &["a618", "a750", "a830", "a750 --driver turnip"],
            PASSES,
        ),
        ("mali400", &["mali400"], PASSES),
        ("mali400-fails", &["mali400"], FAILS),
    ];
    let trials = runs.into_iter().flat_map(|(list, gpus, allowed)| {
        gpus.iter().map(move |gpu| {
            crate::trial(format!("piglit {list} {gpu}"), move || {
                run_list(list, gpu, allowed);
            })
        })
    });
    trials.collect()
}

fn run_list(list: &str, gpu: &str, allowed: &[&str]) {
    let root = piglit_tests(&Cache::of_user().unwrap()).expect("piglit is installed");
    let text = std::fs::read_to_string(vectors("piglit").join(list).with_extension("txt")).unwrap();
    // A line may end with the status of a known disagreement with the board, which the docs
    // explain.
    let tests = text.lines().filter(|line| !line.starts_with('#'));
    let tests: Vec<_> = tests
        .map(|line| {
            line.split_once(' ')
                .map_or((line, None), |(name, status)| (name, Some(status)))
        })
        .collect();

    let mut command = shadersim(&format!(
        "test --format json --jobs 1 --gpu {gpu} --compiler mesa:26.1"
    ));
    let run = finish(
        command
            .args(tests.iter().map(|(name, _)| name))
            .current_dir(root),
    );
    assert_eq!(run.objects().len(), tests.len(), "{}", run.stderr);
    let skipped = run
        .objects()
        .iter()
        .filter(|verdict| verdict["status"] == "skip")
        .count();
    assert!(skipped < tests.len(), "nothing ran");
    let wrong = run
        .objects()
        .into_iter()
        .zip(&tests)
        .filter(|(verdict, (_, known))| {
            let status = verdict["status"].as_str().unwrap();
            known.map_or(!allowed.contains(&status), |known| known != status)
        });
    let wrong: Vec<_> = wrong.map(|(verdict, _)| verdict.to_string()).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
