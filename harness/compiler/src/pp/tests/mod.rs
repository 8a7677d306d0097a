//! Small shaders whose results are worked out beforehand, compiled in every way and run on the
//! emulator.

#[cfg(feature = "planted-bugs")]
mod planted;

use pretty_assertions::assert_eq;
use shadersim::{RunOptions, Value};
use shadersim_glsl::{Program, ShaderTest, Stage};

use super::*;
use crate::Options;

/// Compiles the body of `main`, which can read the varyings `a` and `b`, the uniforms `u` and the
/// sampler `image`.
fn compiled(body: &str, options: &Options) -> Result<Fragment, Error> {
    let source = format!(
        "varying vec4 a, b; uniform vec4 u[3]; uniform sampler2D image; void main() {{ {body} }}"
    );
    let vertex = "varying vec4 a, b; void main() { a = b = gl_Position = gl_Vertex; }";
    let text = format!(
        "[require]\nGLSL >= 1.20\n[vertex shader]\n{vertex}\n[fragment shader]\n{source}\n"
    );
    let program = Program::compile(&ShaderTest::parse("test", &text).unwrap()).unwrap();
    let shader = program
        .shaders()
        .find(|shader| shader.stage == Stage::Fragment)
        .unwrap();
    compile(&program, shader, &mut Trace::new(options))
}

/// The first fragment's colour and depth, where every varying is `varying` and `u[i]` is
/// `i + (1, 2, 3, 4)`. A hazard or a fault is an error.
fn run(fragment: &Fragment, varying: [f32; 4]) -> Result<Vec<f32>, String> {
    let mut shader = fragment.shader.clone();
    let slots =
        [0.0, 1.0, 2.0].map(|row: f32| [1.0, 2.0, 3.0, 4.0].map(|lane| (row + lane).to_bits()));
    shader.inputs.uniforms = (0..).zip(fragment.uniforms(&slots)).collect();
    shader.inputs.varyings = (0..2).map(|row| (row, [varying; 4])).collect();
    let texels = vec![[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]];
    shader.inputs.textures.insert(
        0,
        pp::TextureData {
            width: 2,
            height: 1,
            texels,
        },
    );

    let mut options = RunOptions::default();
    options.cycle_limit = 2000;
    let run = shader.run(&options);
    let error = shader
        .check()
        .unwrap()
        .into_iter()
        .chain(run.findings)
        .find(|finding| finding.is_error());
    if let Some(what) = error
        .map(|error| error.message)
        .or(run.fault.map(|fault| fault.to_string()))
    {
        return Err(what);
    }
    let lanes = |name: &str| {
        if name == "color" {
            4
        } else {
            usize::from(name == "depth")
        }
    };
    let values = run
        .outputs
        .iter()
        .flat_map(|output| output.values.iter().take(lanes(&output.name)));
    Ok(values
        .map(|&value| {
            if let Value::Float(float) = value {
                float
            } else {
                f32::NAN
            }
        })
        .collect())
}

#[track_caller]
fn expect(body: &str, varying: [f32; 4], expected: &[f32]) {
    for off in [
        &[][..],
        &[Switch::TexPipeline],
        &[Switch::MovElision],
        &Switch::PP,
    ] {
        for limit in [None, Some(2), Some(1)] {
            let mut options = Options::default().without(off);
            options.register_limit = limit;
            let fragment = compiled(body, &options).unwrap();
            assert_eq!(
                run(&fragment, varying),
                Ok(expected.to_vec()),
                "{options:?}\n{}",
                fragment.shader.listing()
            );
        }
    }
}

fn length(body: &str, off: &[Switch]) -> usize {
    compiled(body, &Options::default().without(off))
        .unwrap()
        .shader
        .instructions
        .len()
}

#[test]
fn a_copy_of_a_texel_or_a_varying_is_one_instruction() {
    assert_eq!(length("gl_FragColor = a;", &[]), 1);
    assert_eq!(length("gl_FragColor = texture2D(image, a.zw);", &[]), 1);
    assert_eq!(
        length("gl_FragColor = texture2DProj(image, a) * u[1] + 0.5;", &[]),
        1
    );
}

#[test]
fn each_switch_saves_instructions() {
    assert_eq!(
        length(
            "gl_FragColor = texture2D(image, a.xy);",
            &[Switch::TexPipeline]
        ),
        2
    );
    let select = "gl_FragColor = a.x < 0.5 ? a : u[0];";
    assert_eq!(
        [length(select, &[]), length(select, &[Switch::MovElision])],
        [2, 3]
    );
}

#[test]
fn arithmetic() {
    let varying = [0.5, -2.0, 3.0, -0.25];
    expect(
        "gl_FragColor = u[0] * u[2].wzyx - abs(a);",
        varying,
        &[5.5, 8.0, 9.0, 11.75],
    );
    expect(
        "gl_FragColor = vec4(dot(a.xy, u[0].xy), dot(a.xyz, u[0].xyz), dot(a, u[0]), 1.0);",
        varying,
        &[-3.5, 5.5, 4.5, 1.0],
    );
    expect(
        "vec4 t = a * 2.0; gl_FragColor = clamp(t, 0.0, 1.0) + t + sign(a);",
        varying,
        &[3.0, -5.0, 8.0, -1.5],
    );
    expect(
        "gl_FragColor = vec4(lessThan(a, vec4(0.0))) + vec4(ivec4(a * 3.0));",
        varying,
        &[1.0, -5.0, 9.0, 1.0],
    );
    expect(
        "gl_FragColor = vec4(exp2(a.yz), 1.0 / a.w, sqrt(-a.w));",
        varying,
        &[0.25, 8.0, -4.0, 0.5],
    );
}

#[test]
fn integers_across_the_range_of_fp16_divide_exactly() {
    let fragment = compiled(
        "gl_FragColor = vec4(ivec4(a.x) / ivec4(a.yzw, 1));",
        &Options::default(),
    )
    .unwrap();
    for dividend in (-2047..=2047).step_by(29) {
        let divisors = [3, -7, dividend % 100 + 101, 1];
        let varying =
            [dividend, divisors[0], divisors[1], divisors[2]].map(|integer: i32| integer as f32);
        assert_eq!(
            run(&fragment, varying).unwrap(),
            divisors.map(|divisor| (dividend / divisor) as f32)
        );
    }
}

#[test]
fn textures() {
    let varying = [0.75, 0.5, 0.25, 3.0];
    expect(
        "gl_FragColor = texture2D(image, a.xy) - texture2D(image, a.zy).wzyx;",
        varying,
        &[1.0, 3.0, 5.0, 7.0],
    );
    expect(
        "vec4 t = texture2DProj(image, a); gl_FragColor = t * t.x + t.w;",
        varying,
        &[5.0, 6.0, 7.0, 8.0],
    );
    expect(
        "gl_FragColor = texture2DProj(image, vec3(a.z * 3.0, a.y, u[0].x), a.w);",
        varying,
        &[5.0, 6.0, 7.0, 8.0],
    );
}

#[test]
fn loops_update_their_variables_at_once() {
    let swaps = "vec2 p = a.xy, q = a.zw;
        for (float i = 0.0; i < u[0].z; i++) { vec2 t = p; p = q; q = -t + i; }
        gl_FragColor = vec4(p, q);";
    expect(swaps, [1.0, 2.0, 3.0, 4.0], &[-2.0, -3.0, 3.0, 4.0]);
    let leaves = "float sum = 0.0, step = a.x * 2.0;
        for (float i = 0.0; i < u[2].w; i++) { if (i == a.y) continue; sum += i * step; if (sum > 10.0) break; }
        gl_FragColor = vec4(sum); gl_FragDepth = a.z;";
    expect(leaves, [1.0, 2.0, 0.5, 0.0], &[16.0, 16.0, 16.0, 16.0, 0.5]);
}

#[test]
fn discards() {
    let body = "if (a.x > 0.0) discard; gl_FragColor = a;";
    expect(body, [1.0; 4], &[]);
    expect(body, [0.0; 4], &[0.0; 4]);
    expect("discard;", [0.0; 4], &[]);
}

#[test]
fn indexed_arrays() {
    let body = "vec3 table[6];
        for (int i = 0; i < 6; i++) table[i] = vec3(i);
        table[int(a.x)].y = 9.0;
        gl_FragColor = vec4(table[int(a.y)], u[int(a.z)].y);";
    expect(body, [4.0, 4.0, 2.0, 0.0], &[4.0, 9.0, 4.0, 4.0]);
    expect(body, [4.0, 5.0, 0.0, 0.0], &[5.0, 5.0, 5.0, 2.0]);
}

#[test]
fn operands_that_share_a_fetch_still_do_once_its_address_is_spilled() {
    let body = "int row = int(a.x); vec2 place = a.yy * 0.375; vec4 s = b;
        for (float i = 0.0; i < u[0].y; i++) s = a - s * s.wzyx;
        vec4 uniforms = u[row] * u[row].wzyx, texel = texture2D(image, place);
        gl_FragColor = uniforms + texel * texel.wzyx + s;";
    // `s` stays (1, 2, 0, 0). The uniform is (2, 3, 4, 5), and the texel (5, 6, 7, 8).
    expect(body, [1.0, 2.0, 0.0, 0.0], &[51.0, 56.0, 54.0, 50.0]);
}

#[test]
fn more_live_vectors_than_registers_are_spilled() {
    let products: String = (2..12)
        .map(|factor| format!("vec4 t{factor} = a * {factor}.0;"))
        .collect();
    let sum: String = (2..12)
        .rev()
        .map(|factor| format!("s = t{factor} - s;"))
        .collect();
    let body = format!("{products} vec4 s = b; {sum} gl_FragColor = s;");
    expect(&body, [1.0, 2.0, 3.0, 4.0], &[-4.0, -8.0, -12.0, -16.0]);
    assert!(
        compiled(&body, &Options::default())
            .unwrap()
            .shader
            .counters()
            .spills
            > 0
    );
}

#[test]
fn what_does_not_fit_the_machine_is_refused_by_name() {
    let two_targets = compiled(
        "gl_FragData[0] = a; gl_FragData[1] = b;",
        &Options::default(),
    );
    assert_eq!(
        two_targets.unwrap_err(),
        Error::Lacks("a second render target".to_owned())
    );
    let huge = "vec4 table[2000]; table[int(a.x)] = a; gl_FragColor = table[int(a.y)];";
    assert!(
        compiled(huge, &Options::default())
            .unwrap_err()
            .to_string()
            .contains("more than 1024 vec4")
    );
}

#[test]
fn the_proof_refuses_two_live_variables_in_one_place() {
    use super::ir::{Home, Kind, Operand, Operation};
    let mut code = Code {
        blocks: Vec::new(),
        homes: vec![Home::Arrays],
        stack: 0,
    };
    let [first, second, sum] = [(); 3].map(|()| code.new_variable().slice(0..4));
    let block = [
        Operation::mov(first, Operand::number(1.0, 4)),
        Operation::mov(second, Operand::number(2.0, 4)),
        Operation::new(Kind::Alu(pp::Op::Mul), sum, &[first.into(), second.into()]),
        Operation::new(Kind::Stop, None, &[sum.into()]),
    ];
    code.blocks.push(
        block
            .into_iter()
            .zip(0..)
            .map(|(it, index)| Operation {
                original: Some(index),
                ..it
            })
            .collect(),
    );
    let schedule = schedule::schedule(&code, 1);
    let Ok(mut allocation) = allocate::allocate(&schedule, 6, 0) else {
        panic!("three variables fit")
    };
    assert_eq!(prove::prove(&code, &allocation), Ok(()));

    allocation.places[second.variable.index()] = allocation.places[first.variable.index()];
    assert!(
        prove::prove(&code, &allocation)
            .unwrap_err()
            .contains("does not get the operands of `v3.xyzw = mul")
    );
}
