//! Each planted bug breaks a shader that has its situation, and spares a plain one.

use super::{compiled, run};
use crate::Options;
use crate::plant::pp::*;
use crate::plant::{self, Bug};

const PLAIN: &str = "gl_FragColor = a * u[0] + texture2D(image, b.xy);";
const LOOP: &str = "for (float i = 0.0; i < u[0].z; i++)";

/// The body of a shader, in which `LOOP` runs three times, and the registers that it may use.
const SITUATIONS: [(&Bug, &str, u32); 17] = [
    (
        &SELECT_TEST_LOSES_ABS,
        "gl_FragColor = abs(a.x - 4.0) > 1.0 ? a : u[1];",
        6,
    ),
    (
        &PARAMETERS_COPIED_IN_TURN,
        "vec2 p = a.xy, q = a.zw; LOOP { vec2 t = p; p = q; q = t; } gl_FragColor = vec4(p, q);",
        6,
    ),
    (
        &TEXEL_LOSES_SIGN,
        "gl_FragColor = a - texture2D(image, b.xy);",
        6,
    ),
    (
        &MODIFIER_REACHES_OTHER_READERS,
        "vec4 t = a * 2.0; gl_FragColor = clamp(t, 0.0, 1.0) + t;",
        6,
    ),
    (
        &INVERSE_BRANCH_FORGETS_EQUAL,
        "gl_FragColor = a; if (a.x > u[0].x) gl_FragColor = texture2D(image, b.xy * 0.75);",
        6,
    ),
    (
        &COALESCING_OVERLOOKS_READS,
        "vec4 p = a, s = b; LOOP { vec4 t = p * 2.0; s += p; p = t; } gl_FragColor = p + s;",
        6,
    ),
    (
        &WRITE_OVERTAKES_READ,
        "float s = a.x; LOOP s += exp2(exp2(s * 0.0625)) * i; gl_FragColor = vec4(s);",
        6,
    ),
    (
        &CONSTANTS_MERGED_DESPITE_SIGN,
        "gl_FragColor = a * vec4(2.0, -2.0, 3.0, 4.0);",
        6,
    ),
    (
        &BRANCH_JOINS_COMBINER,
        "if (sqrt(a.w) > 9.0) discard; gl_FragColor = a;",
        6,
    ),
    (
        &SCALAR_DERIVATIVE_LACKS_SYNC,
        "gl_FragColor = vec4(dFdx(a.x));",
        6,
    ),
    (
        &SHARED_PRODUCT_IS_NOT_KEPT,
        "vec4 t = a * u[0]; gl_FragColor = (t + 1.0) * t;",
        6,
    ),
    (
        &NEIGHBOUR_TAKES_READ_LANE,
        "vec4 t = floor(a); gl_FragColor = min(t.x, t.y) * min(t.yzw, t.zwy).xyzx;",
        6,
    ),
    (&VARYING_IS_SWIZZLED, "gl_FragColor = a.xyzx * u[0];", 6),
    (
        &LIFE_ENDS_INSIDE_LOOP,
        "vec4 k = a * 0.5, s = b; LOOP s = floor((s + k) * u[1]) - s; gl_FragColor = s;",
        6,
    ),
    (
        &STORE_JOINS_COMBINER,
        "float r = sqrt(a.w); vec4 s = b; LOOP s = s * 0.5 + a; gl_FragColor = s * r;",
        1,
    ),
    (
        &FILL_BESIDE_ITS_SPILL,
        "vec4 t = a * 2.0, v = floor(t), w = v * v; gl_FragColor = w * v + t;",
        1,
    ),
    (
        &PARTIAL_SPILL_STORES_ALL,
        "vec4 t = b, s = b; if (a.x > 0.0) t = vec4(texture2D(image, a.xy).xy * 3.0, (b * a).xy);
        LOOP s = a - s * s.wzyx; gl_FragColor = s + t;",
        1,
    ),
];

fn outcome(body: &str, registers: u32, bug: Option<&'static Bug>) -> Result<Vec<f32>, String> {
    let mut options = Options::default();
    options.register_limit = Some(registers);
    options.bug = bug;
    run(
        &compiled(&body.replace("LOOP", LOOP), &options).unwrap(),
        [1.0, 2.0, 3.0, 4.0],
    )
}

#[test]
fn each_bug_needs_its_situation() {
    assert_eq!(
        plant::all()
            .filter(|bug| bug.family == plant::Family::Pp)
            .count(),
        SITUATIONS.len()
    );
    let mut wrong = Vec::new();
    for (bug, body, registers) in SITUATIONS {
        if outcome(body, registers, Some(bug)) == Ok(outcome(body, registers, None).unwrap()) {
            wrong.push(format!("{} does not show", bug.name()));
        }
        if outcome(PLAIN, 6, Some(bug)) != outcome(PLAIN, 6, None) {
            wrong.push(format!("{} breaks a plain shader", bug.name()));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
