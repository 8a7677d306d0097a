//! Every input, shader and probe gets a verdict or is counted as passed over, and no fault hides
//! another.

mod common;

use pretty_assertions::assert_eq;

use crate::common::Folder;

const CLEAN: &str = "rcp r0.x, r1.x\n(ss)add.f r0.y, r0.x, r0.x\nend\n";
const HAZARD: &str = "rcp r0.x, r1.x\nadd.f r0.y, r0.x, r0.x\nend\n";
const FRAGMENT: &str =
    "uniform vec4 u;\nvarying vec4 v;\nvoid main() { gl_FragColor = v * sqrt(u); }\n";
const GREY: &str = "[require]\nGLSL >= 1.10\nSIZE 4 4\n[fragment shader]\n\
    void main() { gl_FragColor = vec4(0.5); }\n[test]\ndraw rect -1 -1 2 2\nprobe all rgba 0.5 0.5 0.5 0.5\n";

fn folder(files: &[(&str, &str)]) -> Folder {
    Folder::with(
        &files
            .iter()
            .map(|(name, text)| (*name, text.as_bytes()))
            .collect::<Vec<_>>(),
    )
}

fn twenty_listings() -> Folder {
    let folder = folder(&[]);
    for index in 0..20 {
        folder.write(&format!("{index}.asm"), CLEAN);
    }
    folder
}

#[test]
fn each_shader_of_a_file_is_checked() {
    let folder = folder(&[
        ("pasted.asm", &[CLEAN, HAZARD, CLEAN].join("\n")),
        ("a.frag", FRAGMENT),
    ]);
    let run = folder.run("check --gpu a630 --format json pasted.asm");
    assert_eq!(run.statuses(), ["pass", "hazard", "pass"]);
    assert_eq!(run.objects()[1]["findings"][0]["line"], 6);

    for gpu in ["a630", "mali400"] {
        let compiled = folder.run(&format!("compile --gpu {gpu} a.frag")).stdout;
        let once = folder
            .run(&format!("check --gpu {gpu} --format json a.frag"))
            .statuses();
        folder.write("twice.lst", &compiled.repeat(2));
        assert_eq!(
            folder
                .run(&format!("check --gpu {gpu} --format json twice.lst"))
                .statuses(),
            [&once[..]; 2].concat()
        );
    }
}

#[test]
fn a_probe_counts_however_it_is_spelt() {
    let wrong = GREY.replace("0.5 0.5 0.5 0.5", "0 1 0 1");
    for (usual, unusual) in [
        ("probe ", "probe\t"),
        ("probe ", "probe\u{a0}"),
        ("probe ", "  probe  "),
        ("[test]", "[Test]"),
    ] {
        let run = folder(&[("a.shader_test", &wrong.replace(usual, unusual))])
            .run("test --gpu a630 a.shader_test");
        assert!(
            matches!(run.code, Some(1 | 2)),
            "{unusual:?}: {}",
            run.stdout
        );
    }
}

#[test]
fn a_scan_judges_or_names_every_file() {
    let typo = CLEAN.replace("add.f", "adf.f");
    let folder = folder(&[
        ("shader.fs", FRAGMENT),
        ("typo.txt", &typo),
        ("notes.txt", "Some words.\n"),
    ]);
    let run = folder.run("check --gpu a630 .");
    assert!(
        run.stdout.contains("typo.txt: error")
            && run.stderr.contains("passed over: 1 (./notes.txt)"),
        "{}{}",
        run.stdout,
        run.stderr
    );
    assert!(
        folder
            .run("test --gpu a630 --format json .")
            .stdout
            .contains("shader.fs")
    );
}

#[test]
fn shards_share_the_files_out_whatever_else_appears() {
    let folder = twenty_listings();
    let mut judged = 0;
    for part in 1..=3 {
        let run = folder.run(&format!(
            "check --gpu a630 --format json --shard {part}/3 ."
        ));
        judged += run.statuses().len();
        folder.write(&format!("0-{part}.json"), &run.stdout);
    }
    assert_eq!(judged, 20);

    // With fewer files than shards, an empty shard is a mistake.
    let mut codes = [1, 2].map(|part| {
        folder
            .run(&format!("check --gpu a630 --shard {part}/2 0.asm"))
            .code
    });
    codes.sort_unstable();
    assert_eq!(codes, [Some(0), Some(3)]);
}

#[test]
fn shards_of_a_folder_with_no_shader_do_not_succeed() {
    let folder = folder(&[]);
    for index in 0..20 {
        folder.write(&format!("{index}.txt"), "Some words.\n");
    }
    for command in ["check", "test", "stats"] {
        let codes = [1, 2].map(|part| {
            folder
                .run(&format!("{command} --gpu a630 --shard {part}/2 ."))
                .code
        });
        assert_eq!(codes, [Some(3); 2], "{command}");
    }
}

#[test]
fn a_merge_succeeds_only_on_every_line_of_every_shard() {
    let folder = twenty_listings();
    for command in ["check --format json", "stats --static"] {
        let [first, second] = [1, 2].map(|part| {
            folder
                .run(&format!("{command} --gpu a630 --shard {part}/2 ."))
                .stdout
        });
        let merge = |second: &str| {
            self::folder(&[("1", &first), ("2", second)])
                .run("merge 1 2")
                .code
        };
        assert_eq!(merge(&second), Some(0), "{command}");

        let lines: Vec<_> = second.split_inclusive('\n').collect();
        for damaged in [
            lines[1..].concat(),
            lines[..lines.len() - 1].concat(),
            String::new(),
            first.clone(),
        ] {
            assert_eq!(merge(&damaged), Some(3), "{command}: {damaged}");
        }
    }
}

#[test]
fn a_baseline_knows_a_hazard_by_its_instructions() {
    let sound = "rcp r0.x, r1.x\n(ss)add.f r0.y, r0.x, r0.x\nrsq r2.x, r1.y\n(ss)mul.f r2.y, r2.x, r2.x\nend\n";
    let old = sound.replace("(ss)add", "add");
    let folder = folder(&[("a.asm", &old)]);
    assert_eq!(
        folder
            .run("check --gpu a630 --save-baseline known a.asm")
            .code,
        Some(1)
    );
    folder.write("known", &format!("\u{feff}{}", folder.read("known")));
    for (text, code) in [
        (format!("nop\n{old}"), 0),
        (sound.replace("(ss)mul", "mul"), 1),
    ] {
        folder.write("a.asm", &text);
        assert_eq!(
            folder.run("check --gpu a630 --baseline known a.asm").code,
            Some(code),
            "{text}"
        );
    }
}

#[test]
fn a_baseline_knows_a_mismatch_by_its_probe() {
    let probed = |left, right| {
        format!("{GREY}probe rgb 0 0 {left} 0.5 0.5\nprobe rgb 1 1 {right} 0.5 0.5\n")
    };
    let folder = folder(&[("a.shader_test", &probed(1.0, 0.5))]);
    assert_eq!(
        folder
            .run("test --gpu a630 --save-baseline known a.shader_test")
            .code,
        Some(1)
    );
    for (text, code) in [
        (probed(1.0, 0.5), 0),
        (probed(0.5, 1.0), 1),
        (probed(1.0, 1.0), 1),
    ] {
        folder.write("a.shader_test", &text);
        assert_eq!(
            folder
                .run("test --gpu a630 --baseline known a.shader_test")
                .code,
            Some(code),
            "{text}"
        );
    }
}

#[test]
fn only_a_file_of_the_same_kind_is_replaced() {
    let wrong = GREY.replace("0.5 0.5 0.5 0.5", "0 1 0 1");
    let folder = folder(&[
        ("a.asm", HAZARD),
        ("wrong.shader_test", &wrong),
        ("mine", CLEAN),
        ("small.lst", CLEAN),
    ]);
    for command in [
        "check --save-baseline mine a.asm",
        "reduce wrong.shader_test -o mine",
    ] {
        assert_eq!(
            folder.run(&format!("{command} --gpu a630")).code,
            Some(2),
            "{command}"
        );
    }
    folder.run("reduce --gpu a630 --time 1 wrong.shader_test -o small.shader_test");
    assert_eq!([folder.read("mine"), folder.read("small.lst")], [CLEAN; 2]);

    folder.run("check --gpu a630 --save-baseline known a.asm");
    let known = folder.read("known");
    assert_eq!(
        folder
            .run("test --gpu a630 --compiler mesa:26.1 --save-baseline known wrong.shader_test")
            .code,
        Some(2)
    );
    assert!(known.contains("raw-ss") && folder.read("known") == known);
}

#[test]
fn a_shader_that_never_ends_is_no_win() {
    let looping = |step, trips| {
        format!(
            "mov.u32u32 r0.x, 0\nagain:\n(rpt5)nop\nadd.u r0.x, r0.x, {step}\n(rpt5)nop\n\
            cmps.u.lt p0.x, r0.x, {trips}\n(rpt5)nop\nbr p0.x, #again\nend\n"
        )
    };
    let folder = folder(&[]);
    for (name, text) in [
        ("before", looping(1, 20)),
        ("shorter", looping(1, 10)),
        ("endless", looping(0, 20)),
    ] {
        folder.write("a loop.asm", &text);
        let stats = folder
            .run("stats --gpu a630 --stage compute --cycle-limit 5000 .")
            .stdout;
        folder.write(name, &stats);
    }
    let report = |after| {
        folder
            .run(&format!(
                "report --ignore-loops --measurements cycles before {after}"
            ))
            .stdout
    };
    assert!(
        report("shorter").contains("helped:   ./a loop.asm"),
        "{}",
        report("shorter")
    );
    assert!(
        !report("endless").contains("helped:   "),
        "{}",
        report("endless")
    );
}

#[test]
fn each_junit_case_has_its_own_name() {
    let xml = folder(&[("a.asm", &CLEAN.repeat(2))])
        .run("check --gpu a630 --format junit a.asm a.asm")
        .stdout;
    let cases: std::collections::BTreeSet<_> = xml
        .lines()
        .filter(|line| line.contains("<testcase"))
        .collect();
    assert_eq!(cases.len(), 4, "{xml}");
}

#[test]
fn a_stated_gpu_is_taken_and_a_mistyped_one_is_wrong_usage() {
    let finding =
        format!("# shadersim finding, format 1\n# gpu: a660\n# compiler: builtin\n{GREY}");
    let folder = folder(&[
        ("a750-run.log", CLEAN),
        ("b.a750.frag", FRAGMENT),
        ("c.shader_test", &finding),
    ]);
    for (name, gpu) in [
        ("a750-run.log", "a750"),
        ("b.a750.frag", "a750"),
        ("c.shader_test", "a660"),
    ] {
        assert_eq!(
            folder.run(&format!("check --format json {name}")).objects()[0]["gpu"],
            gpu,
            "{name}"
        );
    }
    assert_eq!(folder.run("check --gpu a63O a750-run.log").code, Some(2));
}

#[test]
fn ordinary_glsl_is_judged() {
    let sources = [
        "precision mediump float;\nvarying vec4 v;\nvoid main() { gl_FragColor = v; }\n",
        "#define TWICE(x) ((x) + (x))\nvarying vec4 v;\nvoid main() { gl_FragColor = TWICE(TWICE(v)); }\n",
        "varying vec4 v;\nvoid main() { gl_FragColor = v * 5e-1+v; }\n",
        "varying vec4 v;\n#ifdef VERTEX\nvoid main() { v = gl_Color; gl_Position = gl_Vertex; }\n#endif\n\
        #ifdef FRAGMENT\nvoid main() { gl_FragColor = v; }\n#endif\n",
        "#version 130\nuniform float weights[4];\nvoid main() {\n    float sum = 0.0;\n\
        for (int i = 0; i < 1500; i++) sum = max(sum, weights[i & 3]);\n    gl_FragColor = vec4(sum);\n}\n",
    ];
    for source in sources {
        let run = folder(&[("a.glsl", source)]).run("test --gpu a630 --format json a.glsl");
        assert_eq!(run.statuses(), ["pass"], "{source}{}", run.stdout);
    }
}
