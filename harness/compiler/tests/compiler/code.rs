//! What the code looks like.

use shadersim::ir3::{Kind, Opcode};
use shadersim_compiler::{
    Compiled, Error, Options, Switch, Trace, compile, compile_traced, passes,
};
use shadersim_glsl::{Program, ShaderTest};

use super::{gpu, ir3, program};

/// The mnemonics from the end of any preamble to the end of the shader, less the nops.
fn mnemonics(source: &str) -> Vec<&'static str> {
    let code = ir3(source, &Options::default()).instructions;
    let start = code
        .iter()
        .position(|instruction| instruction.opcode == Opcode::Shpe)
        .map_or(0, |shpe| shpe + 1);
    let mut names: Vec<_> = code[start..]
        .iter()
        .map(|it| it.name())
        .filter(|&it| it != "nop" && it != "end")
        .collect();
    names.sort_unstable();
    names
}

/// The highest full register component that the code writes.
fn highest_component(source: &str, options: &Options) -> u8 {
    let code = ir3(source, options).instructions;
    let written = code.iter().map(|instruction| {
        if let Kind::Gpr(number) = instruction.dst.kind {
            number
        } else {
            0
        }
    });
    written.max().unwrap()
}

#[test]
fn copying_a_texel_or_a_varying_is_one_pp_instruction() {
    for value in ["texture2D(image, v.xy)", "v"] {
        let source = format!(
            "uniform sampler2D image; varying vec4 v; void main() {{ gl_FragColor = {value}; }}"
        );
        let Ok(Compiled::Mali(fragment)) =
            compile(gpu("mali400"), &program(&source), &Options::default())
        else {
            panic!("{value} does not compile");
        };
        assert_eq!(fragment.shader.instructions.len(), 1, "{value}");
    }
}

#[test]
fn modifiers_constants_and_saturation_fold_into_one_instruction() {
    let source =
        "varying vec2 v; void main() { gl_FragDepth = clamp(-v.x * 3.5 - v.y, 0.0, 1.0); }";
    assert_eq!(mnemonics(source), ["bary.f", "bary.f", "mad.f32"]);
}

#[test]
fn uniform_work_leaves_the_main_shader() {
    let source =
        "uniform vec4 u; varying float v; void main() { gl_FragDepth = v * sin(u.x / u.y); }";
    assert_eq!(mnemonics(source), ["bary.f", "mul.f"]);
}

#[test]
fn mediump_stays_in_half_registers_from_varying_to_colour() {
    let source = "#version 100
        precision mediump float; uniform sampler2D image; varying vec2 uv; varying vec4 tint;
        void main() { gl_FragColor = texture2D(image, uv) * tint + 0.3; }";
    assert_eq!(
        mnemonics(source),
        [&["bary.f"; 6][..], &["mad.f16"; 4], &["sam"]].concat()
    );
}

#[test]
fn a_counted_loop_is_unrolled_and_a_short_if_is_flattened() {
    let source = "varying float v;
        void main() { float x = v; for (int i = 0; i < 3; i++) x *= v; if (v > 0.5) x += 1.0; gl_FragDepth = x; }";
    assert_eq!(
        mnemonics(source),
        [
            "add.f", "bary.f", "cmps.f", "mul.f", "mul.f", "mul.f", "sel.b32"
        ]
    );
}

#[test]
fn the_second_pass_uses_the_dead_components_of_vectors() {
    // Three components of each texel die at once, and the fourth lives to the end.
    let fetch = |n| {
        format!("vec4 t{n} = texture2D(image, p); p = t{n}.xy * t{n}.z + vec2(sin(p.x), cos(p.y));")
    };
    let source = format!(
        "uniform sampler2D image; varying vec2 v; void main() {{ vec2 p = v; {} gl_FragColor = vec4(t0.w, t1.w, t2.w, t3.w) * p.x; }}",
        (0..4).map(fetch).collect::<String>()
    );
    let tight = Options::default().without(&[Switch::RoundRobin]);
    assert!(
        highest_component(&source, &tight)
            < highest_component(&source, &tight.clone().without(&[Switch::TwoPassRa]))
    );
}

#[test]
fn more_live_values_than_registers_are_spilled() {
    let source = "#version 130
        in float v; uniform int n;
        void main() {
            float a[250];
            $
            gl_FragDepth = a[0];
        }";
    let first: String = (0..250).map(|i| format!("a[{i}] = v + {i}.0;")).collect();
    let each: String = (0..250)
        .map(|i| format!("a[{i}] *= a[{}];", (i + 1) % 250))
        .collect();
    let shader = ir3(
        &source.replace(
            '$',
            &format!("{first} for (int i = 0; i < n; i++) {{ {each} }}"),
        ),
        &Options::default(),
    );
    assert!(
        shader
            .instructions
            .iter()
            .any(|instruction| instruction.opcode == Opcode::Ldp)
    );
    assert_eq!(shader.check().unwrap(), []);
}

#[test]
fn every_pass_can_be_dumped() {
    let program =
        program("uniform vec4 u; varying vec4 v; void main() { gl_FragColor = v * sqrt(u); }");
    for pass in passes(gpu("a630")) {
        let mut options = Options::default();
        options.dump_after = Some(pass.to_owned());
        let mut trace = Trace::new(&options);
        compile_traced(gpu("a630"), &program, &mut trace).unwrap();
        assert!(
            trace
                .dump
                .contains(&format!("; fragment shader after {pass}\n")),
            "{pass}"
        );
    }
}

#[test]
fn what_cannot_be_compiled_is_named() {
    let refusal =
        |name, source| compile(gpu(name), &program(source), &Options::default()).unwrap_err();
    assert!(
        matches!(refusal("a530", "void main() {}"), Error::Unsupported(what) if what.starts_with("a530"))
    );
    let shared = "[compute shader]\n#version 430
        layout(local_size_x = 1) in; shared int a[9000]; buffer B { int x; }; void main() { x = a[x]; }";
    assert_eq!(
        refusal("a630", shared),
        Error::Lacks("36000 bytes of shared memory".into())
    );
}

#[test]
fn the_optional_stages_are_refused_by_name() {
    let stages = [
        (
            "geometry",
            "layout(points) in; layout(points, max_vertices = 1) out;",
        ),
        ("tessellation evaluation", "layout(quads) in;"),
    ];
    for (stage, layout) in stages {
        let text = format!(
            "[require]\nGLSL >= 4.00\n[vertex shader passthrough]\n\
             [{stage} shader]\n{layout} void main() {{}}\n"
        );
        let program = Program::compile(&ShaderTest::parse("a", &text).unwrap()).unwrap();
        for name in ["a630", "mali400"] {
            let error = compile(gpu(name), &program, &Options::default())
                .err()
                .unwrap();
            assert_eq!(
                error.to_string(),
                format!("the built-in compiler does not support {stage} shaders")
            );
        }
    }
}
