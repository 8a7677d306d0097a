//! The commands with `--driver turnip`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use libtest_mimic::Trial;
use pretty_assertions::assert_eq;
use shadersim_mesa::{Cache, DriverKind, Installed, Series};

use crate::common::{Finished, finish, shadersim, vectors};

const ON_TURNIP: &str = "--gpu a660 --compiler mesa:26.1 --driver turnip";

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 6] = [
        ("compiles a program each time", each_program_is_compiled),
        ("tells a demote from a kill", a_demote_needs_no_branch),
        ("is on both sides of compare", compare_has_it_on_both_sides),
        ("is in a finding's header", a_finding_records_the_driver),
        (
            "is found in a folder",
            a_folder_serves_or_says_what_it_lacks,
        ),
        (
            "is refused where it means nothing",
            other_compilers_refuse_it,
        ),
    ];
    let trial = |(name, test)| crate::trial(format!("turnip {name}"), test);
    tests.into_iter().map(trial).collect()
}

fn gradient() -> PathBuf {
    vectors("live/harness/gradient.shader_test")
}

fn on_text(command: &str, text: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.shader_test"), text).unwrap();
    finish(shadersim(&format!("{command} --format json a.shader_test")).current_dir(&folder))
}

fn each_program_is_compiled() {
    let mut command = shadersim(&format!("check {ON_TURNIP} --jobs 1 --format json"));
    assert_eq!(
        finish(command.arg(gradient()).arg(gradient())).statuses(),
        ["pass"; 6]
    );

    let lone =
        "[require]\nGLSL >= 1.10\n[fragment shader]\nvoid main() { gl_FragColor = vec4(0.5); }\n";
    assert_eq!(
        on_text(&format!("check {ON_TURNIP}"), lone).statuses(),
        ["pass"]
    );
}

fn a_demote_needs_no_branch() {
    let test = |requirement: &str, statement: &str| {
        format!(
            "[require]\nGLSL >= 1.40\n[vertex shader passthrough]\n[fragment shader]\n#version 140\n{requirement}\n\
            uniform int count, last;\nvoid main() {{\nfor (int i = 0; i < count; i++) {{ if (i > last) {statement}; }}\n\
            gl_FragColor = vec4(0.0, 1.0, 0.0, 1.0);\n}}\n[test]\nuniform int count 3\nuniform int last 5\n\
            draw rect -1 -1 2 2\nprobe all rgba 0 1 0 1\n"
        )
    };
    // Zink makes a demote of every discard.
    let discards = test("", "discard");
    let demotes = test(
        "#extension GL_EXT_demote_to_helper_invocation : require",
        "demote",
    );
    for gpu in ["a618", "a660", "a750"] {
        for (driver, text) in [("turnip", &discards), ("freedreno", &demotes)] {
            let options = format!("--gpu {gpu} --compiler mesa:26.1 --driver {driver}");
            for command in ["check", "test"] {
                let run = on_text(&format!("{command} {options}"), text);
                assert_eq!(run.code, Some(0), "{command} {options}: {}", run.stdout);
            }
        }
    }
}

fn compare_has_it_on_both_sides() {
    let change = |sides: &str| {
        let mut command = shadersim(&format!("compare --gpu a660 --format json {sides}"));
        let run = finish(command.arg(vectors("../shaders/lighting.shader_test")));
        assert_eq!(run.statuses(), ["pass"], "{}", run.stderr);
        run.objects()[0]["change"].as_str().unwrap().to_owned()
    };
    assert_eq!(change("--driver turnip mesa:26.1 mesa:26.1"), "identical");
    assert_eq!(
        change("--driver turnip mesa:26.1 mesa:26.1,spillall"),
        "proved"
    );
    assert_eq!(change("mesa:26.1 mesa:26.1,driver=turnip"), "tested");
}

fn a_finding_records_the_driver() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| finish(shadersim(arguments).current_dir(&folder));
    let fails = vectors("live/regressions/clamp-folded-into-integer-add.shader_test");
    fs::copy(fails, folder.path().join("a.shader_test")).unwrap();
    let campaign = run(&format!(
        "fuzz {ON_TURNIP} --seed 1 --count 6 --format json --out found"
    ));
    assert_eq!(campaign.objects().len(), 6, "{}", campaign.stderr);
    for program in campaign.objects() {
        assert!(
            program["settings"].to_string().contains("driver=turnip"),
            "{program}"
        );
    }

    let reduced = run(&format!(
        "reduce {ON_TURNIP} --time 1 a.shader_test -o small.shader_test"
    ));
    let text = fs::read_to_string(folder.path().join("small.shader_test")).expect(&reduced.stderr);
    assert!(text.contains("# settings: driver=turnip\n"), "{text}");
    let replay = run("test --format json --record small.rec small.shader_test");
    assert_eq!(replay.statuses(), ["mismatch"]);
    assert!(run("run small.rec").stdout.contains("turnip 26.1"));
}

fn a_folder_serves_or_says_what_it_lacks() {
    let series = Series::named("26.1").unwrap();
    let installed = Installed::for_driver(&Cache::of_user().unwrap(), series, DriverKind::Turnip);
    let installed = installed.unwrap().unwrap();
    let (vulkan, _) = installed.vulkan.unwrap();
    let build = tempfile::tempdir().unwrap();
    let add = |root: &PathBuf| {
        let architectures = fs::read_dir(root.join("usr/lib")).unwrap().flatten();
        for file in architectures
            .filter_map(|it| fs::read_dir(it.path()).ok())
            .flatten()
            .flatten()
        {
            let _ = symlink(file.path(), build.path().join(file.file_name()));
        }
    };
    let test = || {
        let mut command = shadersim("test --gpu a660 --driver turnip --format json --compiler");
        finish(
            command
                .arg(format!("mesa:{}", build.path().display()))
                .arg(gradient()),
        )
    };
    add(&installed.root);
    let run = test();
    assert!((run.stdout + &run.stderr).contains("-Dvulkan-drivers=freedreno"));
    add(&vulkan);
    let vendors = "usr/share/glvnd/egl_vendor.d/50_mesa.json";
    symlink(
        installed.root.join(vendors),
        build.path().join("50_mesa.json"),
    )
    .unwrap();
    assert_eq!(test().statuses(), ["pass"]);
}

fn other_compilers_refuse_it() {
    for options in [
        "--gpu a660",
        "--gpu a530 --compiler mesa:26.1",
        "--gpu mali400 --compiler mesa:26.1",
    ] {
        let run = finish(shadersim(&format!("test --driver turnip {options}")).arg(gradient()));
        assert_eq!(run.code, Some(2));
        assert!((run.stdout + &run.stderr).contains("--driver turnip means nothing"));
    }
}
