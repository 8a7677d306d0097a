//! `compare` and the explanations of wrong values, with the built-in compiler on both sides.

mod common;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::common::{Finished, Folder};

const BLUR: &[u8] = include_bytes!("../../../shaders/blur.shader_test");
const GRADIENT: &[u8] = include_bytes!("../../../shaders/gradient.shader_test");
const SKINNING: &[u8] = include_bytes!("../../../shaders/skinning.shader_test");
const TEXTURE: &[u8] = include_bytes!("../../../shaders/texture.shader_test");
/// A step that rounds the coordinates of textures, and so cannot be proved.
const ROUNDING: &str = "--gpu mali400 builtin builtin,tex-pipeline=off";
/// A step that changes the code of the larger shaders.
const SPILLING: &str = "builtin builtin,registers=2";

/// No inputs enter its branch.
const DEAD_BRANCH: &str = "[require]\nGLSL >= 1.10\n[fragment shader]
uniform vec4 a, b, c, d;
uniform sampler2D t;
void main() {
    vec4 sum = a;
    if (fract(a.x) > 2.0) {
        vec4 p = sin(a * gl_FragCoord), q = sin(b * gl_FragCoord);
        vec4 r = sin(c * gl_FragCoord), s = sin(d * gl_FragCoord);
        for (float i = 0.0; i < b.x; i++) sum = sum * p + q * sum.yzwx + r * sum.zwxy + s;
        sum += texture2D(t, gl_TexCoord[0].xy);
    }
    gl_FragColor = sum;
}
";

fn corpus() -> Folder {
    Folder::with(&[
        ("gradient.shader_test", GRADIENT),
        ("blur.shader_test", BLUR),
        ("skinning.shader_test", SKINNING),
    ])
}

fn fields(run: &Finished, name: &str) -> Value {
    run.verdicts()
        .iter()
        .map(|verdict| verdict[name].clone())
        .collect()
}

fn last_line(text: &str) -> &str {
    text.lines().last().unwrap_or_default()
}

#[test]
fn one_compiler_on_both_sides_passes_in_a_few_lines_and_says_that_nothing_was_exercised() {
    let run = corpus().run("compare --gpu a630,mali400 builtin builtin .");
    assert_eq!(run.code, Some(0), "{}", run.stdout);
    assert_eq!(
        run.stdout,
        "a630: 0 of 3 programs changed (0 of 6 shaders): 3 identical\n\
         mali400: 0 of 3 programs changed (0 of 3 shaders): 3 identical\n\
         PASS, but the patch was not exercised, since no shader's code or state changed\n"
    );
}

#[test]
fn only_what_changed_is_proved_and_measured() {
    let folder = corpus();
    let run = folder.run(&format!("compare --gpu a630 {SPILLING} . --format json"));
    assert_eq!(run.code, Some(0), "{}", run.stdout);
    assert_eq!(
        fields(&run, "change"),
        json!(["proved", "identical", "proved"])
    );
    let verdicts = run.verdicts();
    assert!(verdicts[1]["cycles"].is_null() && verdicts[1]["counters"].is_null());
    let cost = &verdicts[2]["counters"][0];
    assert!(
        cost["after"]["cycles"].as_u64() > cost["before"]["cycles"].as_u64(),
        "{cost}"
    );

    let text = folder
        .run(&format!("compare --gpu a630 {SPILLING} ."))
        .stdout;
    assert!(
        text.contains("hurt most: ./skinning.shader_test") && text.contains("resident waves"),
        "{text}"
    );
    assert!(text.contains(": 1 identical, 2 proved\n"), "{text}");
    assert_eq!(last_line(&text), "PASS: no new fault in 2 changed cases");
}

#[test]
fn what_is_not_proved_is_tested_and_the_summary_says_why() {
    let folder = Folder::with(&[("a.shader_test", TEXTURE)]);
    let run = folder.run(&format!("compare {ROUNDING} . --format json"));
    let verdict = &run.objects()[0];
    assert_eq!(
        json!([
            run.code,
            verdict["change"],
            verdict["unproved"][0]["obstacle"]
        ]),
        json!([0, "tested", "other-value"])
    );
    assert!(
        run.stderr.contains("not proved: 1 for another value"),
        "{}",
        run.stderr
    );
}

#[test]
fn code_that_no_inputs_reach_is_proved_all_the_same() {
    let folder = Folder::with(&[("a.shader_test", DEAD_BRANCH.as_bytes())]);
    let run = folder.run(&format!("compare --gpu a630 {SPILLING} . --format json"));
    assert_eq!(
        (run.code, fields(&run, "change")),
        (Some(0), json!(["proved"]))
    );
}

#[test]
fn a_change_that_is_neither_proved_nor_reached_is_unjudged_and_named() {
    let folder = Folder::with(&[("a.shader_test", DEAD_BRANCH.as_bytes())]);
    let run = folder.run(&format!("compare {ROUNDING} . --format json"));
    let verdict = &run.objects()[0];
    assert_eq!(
        json!([run.code, verdict["change"], verdict["status"]]),
        json!([3, "unjudged", "inconclusive"])
    );
    let first = verdict["unreached"][0]["text"].as_str().unwrap();
    assert!(
        verdict["message"].as_str().unwrap().contains(first),
        "{verdict}"
    );
    assert_eq!(
        folder.run(&format!("compare {ROUNDING} . --bisect")).code,
        Some(0)
    );
}

#[test]
fn a_shader_that_only_after_fails_to_finish_is_broken_and_the_other_way_round_fixed() {
    let folder = Folder::with(&[("a.shader_test", TEXTURE)]);
    for (sides, code, change) in [
        (
            "builtin builtin,tex-pipeline=off,cycle-limit=1",
            1,
            "broken",
        ),
        ("builtin,tex-pipeline=off,cycle-limit=1 builtin", 0, "fixed"),
    ] {
        let run = folder.run(&format!(
            "compare --gpu mali400 {sides} a.shader_test --format json"
        ));
        assert_eq!(
            (run.code, fields(&run, "change")),
            (Some(code), json!([change]))
        );
    }
}

#[test]
fn shards_merge_into_the_run_and_a_missing_one_is_never_a_pass() {
    let folder = corpus();
    let command = format!(
        "compare --gpu a750,mali400 {SPILLING} blur.shader_test gradient.shader_test skinning.shader_test"
    );
    for shard in [1, 2] {
        let run = folder.run(&format!("{command} --format json --shard {shard}/2"));
        folder.write(&format!("{shard}.json"), &run.stdout);
    }
    for format in ["json", "text", "markdown", "junit"] {
        let whole = folder.run(&format!("{command} --format {format}"));
        let merged = folder.run(&format!("merge 1.json 2.json --format {format}"));
        assert_eq!((merged.code, merged.stdout), (whole.code, whole.stdout));
    }
    let part = folder.run("merge 1.json --format markdown");
    assert_eq!(part.code, Some(3));
    assert!(part.stdout.contains("a shard is missing") && !part.stdout.contains("PASS"));
}

#[test]
fn generated_programs_are_counted_apart_from_files_after_a_merge_too() {
    let folder = corpus();
    let run =
        folder.run("compare --gpu mali400 builtin builtin . --fuzz 0.5 --format json --shard 1/1");
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    folder.write("1.json", &run.stdout);
    let merged = folder.run("merge 1.json --format text").stdout;
    assert!(
        merged.contains("0 of 3 programs") && merged.contains("generated programs"),
        "{merged}"
    );
    assert_eq!(merged, run.stderr);
}

#[test]
fn a_compiler_that_cannot_be_loaded_is_an_error_before_any_case() {
    let folder = corpus();
    for (arguments, code, cause) in [
        ("builtin mesa:. .", 2, "AFTER: "),
        ("mesa:26.1 builtin .", 2, "BEFORE: "),
        ("builtin builtin,spillall . --gpu a630", 2, "means nothing"),
        ("builtin mesa:. . --bisect", 125, "has no libgallium"),
        ("mesa:. builtin . --bisect", 128, "has no libgallium"),
    ] {
        let run = folder.run(&format!("compare {arguments}"));
        assert_eq!((run.code, &*run.stdout), (Some(code), ""), "{arguments}");
        assert!(run.stderr.contains(cause), "{arguments}: {}", run.stderr);
    }
}

#[test]
fn nothing_to_compare_is_no_pass() {
    let run = Folder::with(&[]).run("compare builtin builtin .");
    assert_eq!(
        (run.code, last_line(&run.stdout)),
        (Some(3), "UNJUDGED: nothing could be compared")
    );
}

#[test]
fn names_stay_text_in_the_page_and_in_markdown() {
    let folder = Folder::with(&[("<img>`@you.shader_test", SKINNING)]);
    let run = folder.run(&format!(
        "compare --gpu a630 {SPILLING} . --format markdown --html a.html"
    ));
    assert!(
        run.stdout.contains("`` ./<img>`@you.shader_test"),
        "{}",
        run.stdout
    );
    let page = folder.read("a.html");
    assert!(page.contains("&lt;img&gt;") && !page.contains("<img>"));
}

#[test]
fn values_are_those_of_the_chosen_lane() {
    let listing = "@localsize 4, 1, 1\n@invocationid(r0.x)\n@buf 4\nadd.u r1.x, r0.x, 5\nend\n";
    let folder = Folder::with(&[("a.asm", listing.as_bytes())]);
    let run = folder.run("run --gpu a630 --values=2 a.asm");
    assert!(
        run.stdout.contains("read  r0.x = 2") && run.stdout.contains("wrote r1.x = 7"),
        "{}{}",
        run.stdout,
        run.stderr
    );
    assert_eq!(folder.run("run --gpu a630 --values=4 a.asm").code, Some(2));
}

#[test]
fn a_failing_probe_shows_what_fed_that_very_pixel() {
    let test = "[require]\nGLSL >= 1.10\nSIZE 8 8\n[fragment shader]
void main() { gl_FragColor = vec4(floor(gl_FragCoord.y) * 0.125); }
[test]\ndraw rect -1 -1 2 2\nprobe rgb 1 2 1 0.25 0.25\n";
    let folder = Folder::with(&[("a.shader_test", test.as_bytes())]);
    for gpu in ["a630", "mali400"] {
        let run = folder.run(&format!("test --gpu {gpu} a.shader_test"));
        let output = run
            .stdout
            .lines()
            .find(|line| line.contains("the red of colour 0 is"));
        assert!(
            run.stdout.contains("for pixel (1, 2)")
                && output.is_some_and(|line| line.contains("0.25")),
            "{}",
            run.stdout
        );
    }
}
