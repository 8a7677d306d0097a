//! What a release stored opens whole. `test-vectors/stored/` has one sample of each format from
//! each release.

mod common;

use std::fs;

use serde_json::Value;

use crate::common::{Finished, Folder, finish, shadersim, vectors};

/// A copy of what each release wrote, since some commands write beside their inputs.
fn releases() -> Vec<Folder> {
    let mut copies = Vec::new();
    for release in fs::read_dir(vectors("stored")).unwrap() {
        let release = release.unwrap().path();
        let copy = Folder::with(&[]);
        for entry in walkdir::WalkDir::new(&release).min_depth(1) {
            let entry = entry.unwrap();
            let name = entry
                .path()
                .strip_prefix(&release)
                .unwrap()
                .to_str()
                .unwrap();
            if entry.file_type().is_dir() {
                fs::create_dir(copy.path(name)).unwrap();
            } else {
                fs::copy(entry.path(), copy.path(name)).unwrap();
            }
        }
        copies.push(copy);
    }
    assert!(!copies.is_empty());
    copies
}

#[test]
fn recordings_replay() {
    for release in releases() {
        for (gpu, status) in [("a630", "hazard"), ("a750", "pass"), ("mali400", "pass")] {
            let run = release.run(&format!("run --format json {gpu}.rec"));
            assert_eq!(run.statuses(), [status], "{gpu}");
            assert_eq!(run.verdicts()[0].get("also"), None, "{gpu}");
        }
    }
}

#[test]
fn a_model_file_changes_the_cycles() {
    for release in releases() {
        let cycles = |options: &str| {
            let run = release.run(&format!("run --format json {options} a630.rec"));
            run.verdicts()[0]["cycles"].as_u64().unwrap()
        };
        assert!(cycles("--model model.toml") > cycles(""));
    }
}

/// Runs a command in a release's folder, with the user's own cache of Mesa.
fn run_with_mesa(release: &Folder, arguments: &str) -> Finished {
    finish(shadersim(arguments).current_dir(release.path("")))
}

#[test]
fn a_baseline_opens_and_covers_no_other_hazard() {
    for release in releases() {
        release.write("new.asm", "rcp r0.x, r1.x\nadd.f r0.y, r0.x, r0.x\nend\n");
        let run = release.run("check --gpu a630 --format json --baseline baseline.json new.asm");
        assert_eq!(run.statuses(), ["hazard"], "{}", run.stderr);
        assert_eq!(run.code, Some(1));
    }
}

#[test]
#[ignore = "needs Mesa 26.1"]
fn a_baseline_covers_its_hazard() {
    for release in releases() {
        let check = "check --gpu a630 --compiler mesa:26.1 sync-lost-before-loop.shader_test texture.shader_test";
        assert_eq!(run_with_mesa(&release, check).code, Some(1));
        assert_eq!(
            run_with_mesa(&release, &format!("{check} --baseline baseline.json")).code,
            Some(0)
        );
    }
}

#[test]
fn a_finding_names_its_gpu() {
    for release in releases() {
        let run = release.run("test --compiler builtin --format json finding.shader_test");
        assert_eq!(run.statuses(), ["pass"], "{}", run.stderr);
        assert_eq!(run.verdicts()[0]["gpu"], "mali400");
    }
}

#[test]
#[ignore = "needs Mesa 26.1"]
fn a_finding_fails_again() {
    for release in releases() {
        let run = run_with_mesa(&release, "test --format json finding.shader_test");
        assert_eq!(run.statuses(), ["mismatch"], "{}", run.stderr);
    }
}

#[test]
fn a_campaign_resumes_and_keeps_its_counts() {
    for release in releases() {
        let run = release.run("fuzz --gpu a630 --seed 5 --count 33 --out campaign --format json");
        assert_eq!(run.verdicts().len(), 3, "{}", run.stderr);
        assert_eq!(run.verdicts()[0]["path"], "seed 5 program 30");

        let state: Value =
            serde_json::from_str(&release.read("campaign/campaign-a630-0646cf69.json")).unwrap();
        assert_eq!(state["next"], 33);
        assert_eq!(state["statuses"]["pass"], 33);
    }
}

#[test]
fn a_cache_lists_its_build() {
    for release in releases() {
        let run = release.run("mesa list");
        assert!(
            run.stdout.contains("26.1.6"),
            "{}{}",
            run.stdout,
            run.stderr
        );
    }
}
