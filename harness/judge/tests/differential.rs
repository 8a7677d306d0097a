//! Seeded inputs, the comparison and the saved tests, on the built-in compiler and on one that
//! miscompiles.

use std::time::Duration;

use pretty_assertions::assert_eq;
use shadersim::rule::RuleId;
use shadersim::{Finding, Gpu};
use shadersim_backend::{Backend, Emulation};
use shadersim_glsl::{Program, ShaderTest};
use shadersim_judge::{
    Backends, Case, CompilerName, MismatchKind, Setup, Symptom, judge_by_probes,
};

use self::miscompiler::Miscompiler;

#[path = "common/miscompiler.rs"]
mod miscompiler;

/// The matrices move the triangle unless it is placed, and the branch needs a value far from the
/// plain ones.
const LIT: &str = "[require]
GLSL >= 1.20
[vertex shader]
uniform mat4 model, projection;
attribute vec3 normal, position;
varying vec3 n;
void main() { n = normal; gl_Position = projection * model * vec4(position, 1.0); }
[fragment shader]
uniform sampler2D albedo;
uniform float mode;
varying vec3 n;
void main() {
    vec4 colour = texture2D(albedo, n.xy) * n.z;
    if (mode > 7.0) colour.g = 0.5 * n.x;
    gl_FragColor = colour;
}
";

const SUMS: &str = "[require]
GLSL >= 4.30
[compute shader]
layout(local_size_x = 16) in;
layout(std430, binding = 0) buffer A { vec2 a[]; };
layout(std430, binding = 1) buffer B { float b[]; };
void main() { uint i = gl_GlobalInvocationID.x; b[i] = sqrt(abs(a[i].x)) + 2.0 * a[i].y; }
";

fn case(source: &str, gpu: Gpu, seed: u64) -> Case {
    let test = ShaderTest::parse("test", source).unwrap();
    Case::new(test.clone(), Program::compile(&test).unwrap(), gpu, seed).unwrap()
}

fn with_builtin(gpu: &str, test: impl FnOnce(Gpu, &mut dyn Backend)) {
    let setup = Setup {
        gpu: gpu.parse().unwrap(),
        compiler: CompilerName::Builtin,
        settings: Default::default(),
    };
    test(
        setup.gpu,
        Backends::new(Duration::MAX, Emulation::default())
            .get(&setup)
            .unwrap(),
    );
}

#[test]
fn the_inputs_depend_on_the_seed_alone() {
    let trials = |gpu: &str, seed| case(LIT, gpu.parse().unwrap(), seed).trials().to_vec();
    assert_eq!(trials("a630", 1), trials("a750", 1));
    assert_ne!(trials("a630", 1), trials("a630", 2));
}

#[test]
fn a_wrong_value_is_found_and_its_probes_tell_the_two_compilers_apart() {
    let cases = [
        (
            "a630",
            LIT,
            ("0.5 * n.x", "0.5 * n.y"),
            MismatchKind::Colour,
        ),
        (
            "mali400",
            LIT,
            ("0.5 * n.x", "0.5 * n.y"),
            MismatchKind::Colour,
        ),
        ("a630", SUMS, ("2.0 *", "2.001 *"), MismatchKind::Memory),
    ];
    for (gpu, source, change, what) in cases {
        with_builtin(gpu, |gpu, sound| {
            let case = case(source, gpu, 0);
            let right = case.judge_on(sound).unwrap();
            assert!(
                right.is_pass(),
                "{gpu}: {:?} {:?} {:?}",
                right.observation.ending,
                right.mismatch,
                right.doubt
            );

            let mut wrong = Miscompiler {
                sound,
                right: change.0,
                wrong: change.1,
            };
            let judgement = case.judge_on(&mut wrong).unwrap();
            assert_eq!(
                Vec::from_iter(judgement.symptoms()),
                [Symptom::Mismatch(what)],
                "{gpu}"
            );
            let saved =
                ShaderTest::parse("saved", &case.reproducer(&judgement).to_string()).unwrap();
            assert!(
                judge_by_probes(&saved, gpu, &mut wrong)
                    .unwrap()
                    .mismatch
                    .is_some(),
                "{saved}"
            );
            assert!(
                judge_by_probes(&saved, gpu, wrong.sound).unwrap().is_pass(),
                "{saved}"
            );
        });
    }
}

#[test]
fn what_shows_nothing_is_no_pass() {
    let colours = [
        "if (n.x < 1e6) discard; gl_FragColor = colour;",
        "float unset; gl_FragColor = colour * unset;",
    ];
    for colour in colours {
        with_builtin("a630", |gpu, backend| {
            let judgement = case(&LIT.replace("gl_FragColor = colour;", colour), gpu, 0)
                .judge_on(backend)
                .unwrap();
            assert!(
                judgement.doubt.is_some() && judgement.symptoms().is_empty(),
                "{colour}"
            );
        });
    }
}

#[test]
fn an_output_that_is_given_up_is_a_hazard_only_if_it_is_defined() {
    for (colour, is_hazard) in [
        ("gl_FragColor = colour;", true),
        ("gl_FragColor.rgb = colour.rgb;", false),
    ] {
        with_builtin("a750", |gpu, backend| {
            let case = case(&LIT.replace("gl_FragColor = colour;", colour), gpu, 0);
            let mut observation = case.run(backend).unwrap();
            observation.report.shaders[0]
                .findings
                .push(Finding::new(RuleId::LastOutput, 0, ""));
            assert_eq!(
                !case.judge_observation(observation).symptoms().is_empty(),
                is_hazard,
                "{colour}"
            );
        });
    }
}

#[test]
fn an_image_that_nothing_changes_earns_no_pass() {
    let source = "[require]\nGLSL >= 4.30\n[compute shader]\nlayout(local_size_x = 1) in;\n\
        layout(rgba8, binding = 0) uniform image2D picture;\n\
        void main() { if (gl_WorkGroupID.x > LAST) imageStore(picture, ivec2(0), vec4(0.2)); }\n\
        [test]\ntexture rgbw 0 (4, 4) GL_RGBA8\nimage texture 0 GL_RGBA8\ncompute 2 1 1\n";
    with_builtin("a630", |gpu, backend| {
        for (last, passes) in [("0u", true), ("1u", false)] {
            let judgement = case(&source.replace("LAST", last), gpu, 0)
                .judge_on(backend)
                .unwrap();
            assert_eq!(judgement.is_pass(), passes, "{:?}", judgement.doubt);
        }
    });
}
