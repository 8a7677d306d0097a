//! The identities of the prover hold in the emulator, bit for bit.
//!
//! Each test has a family of small expressions. All are run on every pair of awkward values, and
//! any two that are proved equal must have given the same bits. So an identity that is added later
//! is tested too. The identities that are meant to be there are listed, and must be found.

use std::fmt::Write;

use pretty_assertions::assert_eq;
use shadersim::{BoundShader, RunOptions, Value};
use shadersim_equiv::prove;

/// Zeros, NaNs, infinities, a denormal, and the edges of integers and of halves.
const WORDS: [u32; 16] = [
    0,
    0x8000_0000,
    0x7fc0_0000,
    0xffc1_2345,
    0x7f80_0000,
    0xff80_0000,
    0x3f80_0000,
    0xbf00_0000,
    1,
    16,
    3,
    0xffff_ffff,
    0x7fff_ffff,
    0x0000_8000,
    0x3c00_7e01,
    0x00ff_fc00,
];
const HALVES: [&str; 12] = [
    "0",
    "-0.0",
    "nan",
    "inf",
    "-inf",
    "1",
    "-1",
    "0.5",
    "65504",
    "0.00000006",
    "-2.5",
    "1.0009766",
];
const RELATIONS: [&str; 6] = ["lt", "le", "gt", "ge", "eq", "ne"];

struct Expression {
    text: String,
    shader: BoundShader,
    results: Vec<Option<u32>>,
}

fn results_of(shader: &BoundShader, output: &str) -> Vec<Option<u32>> {
    let run = shader.run(&RunOptions::default());
    assert_eq!(run.fault, None, "{}", shader.listing());
    let output = run.outputs.iter().find(|it| it.name == output).unwrap();
    let bits = |value: &Value| match *value {
        Value::Word(word) => Some(word),
        Value::Float(float) => Some(float.to_bits()),
        _ => None,
    };
    output.values.iter().map(bits).collect()
}

fn is_proved(a: &Expression, b: &Expression) -> bool {
    prove((&a.shader).into(), (&b.shader).into()).is_ok()
}

/// Instructions, which `;` separates, from the three inputs `A`, `B` and `C` to the result `D`.
/// With an `h` before it, a name is the low half.
fn on_ir3(text: &str) -> Expression {
    let inputs = (0..256).flat_map(|lane| [lane % 16, lane / 16, (lane + lane / 16) % 16, 0]);
    let inputs = Vec::from_iter(inputs.map(|index| format!("{:#x}", WORDS[index]))).join(", ");
    let mut listing =
        format!("@localsize 256, 1, 1\n@invocationid(r0.x)\n@buf 256\n@buf 1024 {inputs}\n");
    let lines = format!(
        "shl.b r0.y, r0.x, 2; mov.u32u32 D, 0; ldib.b.untyped.1d.u32.3.imm A, r0.y, 1; {text}; \
         stib.b.untyped.1d.u32.1.imm D, r0.x, 0; end"
    );
    let names = [
        ("hA", "hr2.x"),
        ("hB", "hr2.z"),
        ("hD", "hr4.x"),
        ("A", "r1.x"),
        ("B", "r1.y"),
        ("C", "r1.z"),
        ("D", "r2.x"),
    ];
    for line in lines.split(';') {
        let named = |line: String, (name, register)| line.replace::<&str>(name, register);
        let line = names.into_iter().fold(line.trim().to_owned(), named);
        writeln!(listing, "(ss)(sy)(rpt5)nop\n{line}").unwrap();
    }
    let shader = BoundShader::assemble("a630".parse().unwrap(), &listing).expect(text);
    Expression {
        text: text.to_owned(),
        results: results_of(&shader, "buf0"),
        shader,
    }
}

/// Instructions from the vectors `A` and `B` to the result `D`. A run has sixteen pairs of values.
fn on_pp(text: &str) -> Expression {
    let code = text
        .replace("; ", "\n")
        .replace('A', "$1")
        .replace('B', "$2")
        .replace('D', "$0");
    let code = format!("load.v $1 0\nload.v $2 1\n{code}, stop\n");
    let assemble =
        |listing: &str| BoundShader::assemble("mali400".parse().unwrap(), listing).expect(text);
    let pairs = Vec::from_iter(HALVES.iter().flat_map(|&a| HALVES.map(|b| [a, b])));
    let mut results = Vec::new();
    for quad in pairs.chunks(16) {
        let [a, b] = [0, 1].map(|side| {
            let fragment =
                |pairs: &[[&str; 2]]| Vec::from_iter(pairs.iter().map(|it| it[side])).join(" ");
            Vec::from_iter(quad.chunks(4).map(fragment)).join(", ")
        });
        let shader = assemble(&format!(".varying 0 {a}\n.varying 1 {b}\n{code}"));
        results.extend(results_of(&shader, "color"));
    }
    Expression {
        text: text.to_owned(),
        shader: assemble(&code),
        results,
    }
}

fn try_family(make: fn(&str) -> Expression, identities: &[[&str; 2]], others: &[String]) {
    let mut family = Vec::new();
    for identity in identities {
        let [a, b] = identity.map(make);
        assert!(is_proved(&a, &b), "{identity:?} is not proved");
        family.extend([a, b]);
    }
    family.extend(others.iter().map(|text| make(text)));
    for (index, a) in family.iter().enumerate() {
        assert!(!a.results.contains(&None), "`{}` gives poison", a.text);
        for b in family[..index].iter().filter(|b| a.results != b.results) {
            assert!(
                !is_proved(a, b),
                "`{}` is proved to be `{}`",
                a.text,
                b.text
            );
        }
    }
}

/// Each text with its operands `X` and `Y` as `A` and `B`, and the other way round.
fn in_both_orders(texts: impl IntoIterator<Item = String>) -> Vec<String> {
    let orders =
        |text: String| [["A", "B"], ["B", "A"]].map(|[x, y]| text.replace('X', x).replace('Y', y));
    texts.into_iter().flat_map(orders).collect()
}

const ON_INTEGERS: [&str; 16] = [
    "add.u", "add.s", "sub.u", "min.s", "max.s", "min.u", "max.u", "mul.u24", "mul.s24", "mull.u",
    "and.b", "or.b", "xor.b", "shl.b", "shr.b", "ashr.b",
];

#[test]
fn ir3_operands_commute_only_where_the_bits_do() {
    let binary = ON_INTEGERS
        .iter()
        .chain(&["add.f", "mul.f", "min.f", "max.f"]);
    let ternary = [
        "mad.f32",
        "mad.u24",
        "mad.s24",
        "madsh.m16",
        "sad.s32",
        "sel.b32",
    ];
    let mut texts =
        Vec::from_iter(binary.flat_map(|op| [format!("{op} D, X, Y"), format!("{op} hD, hX, hY")]));
    texts.extend(ternary.map(|op| format!("{op} D, X, Y, C")));
    texts.extend(
        [
            "mad.f16 hD, hX, hY, hr3.x",
            "add.f D, X, (neg)Y",
            "(sat)mul.f D, X, Y",
        ]
        .map(str::to_owned),
    );
    let identities = [
        ["add.f D, A, (neg)B", "add.f D, (neg)B, A"],
        ["min.f D, A, B", "min.f D, B, A"],
        ["mad.f32 D, A, B, C", "mad.f32 D, B, A, C"],
        ["add.u D, A, B", "add.s D, B, A"],
    ];
    try_family(on_ir3, &identities, &in_both_orders(texts));
}

#[test]
fn ir3_comparisons_are_mirrored_and_only_those_of_integers_inverted() {
    let mut texts = Vec::new();
    for kind in ["f", "s", "u"] {
        for relation in RELATIONS {
            let compare = format!("cmps.{kind}.{relation}");
            texts.push(format!("{compare} D, X, Y"));
            texts.push(format!("{compare} D, X, Y; xor.b D, D, 1"));
            texts.push(format!("{compare} D, hX, hY"));
        }
    }
    let identities = [
        ["cmps.f.lt D, A, B", "cmps.f.gt D, B, A"],
        ["cmps.f.ne D, A, B", "cmps.f.eq D, B, A; xor.b D, D, 1"],
        ["cmps.s.ge D, A, B", "cmps.s.lt D, A, B; sub.u D, 1, D"],
        ["cmps.s.eq D, A, B", "cmps.u.eq D, A, B"],
        [
            "sel.b32 D, A, C, B",
            "cmps.u.eq D, C, 0; sel.b32 D, B, D, A",
        ],
    ];
    try_family(on_ir3, &identities, &in_both_orders(texts));
}

#[test]
fn ir3_small_fields_are_compared_bit_by_bit() {
    let mut texts = Vec::new();
    for field in [
        "and.b C, A, 7",
        "shr.b C, A, 30",
        "and.b C, A, 1; and.b B, B, 3; shlg C, 1, B, C",
    ] {
        for relation in RELATIONS {
            for number in [0, 3, -1] {
                texts.extend(
                    ["s", "u"]
                        .map(|kind| format!("{field}; cmps.{kind}.{relation} D, C, {number}")),
                );
            }
        }
    }
    let identities = [
        [
            "and.b C, A, 3; cmps.u.gt D, C, 2",
            "and.b C, A, 3; cmps.s.eq D, 3, C",
        ],
        ["and.b C, A, 3; cmps.u.gt D, C, 3", "mov.u32u32 D, 0"],
    ];
    try_family(on_ir3, &identities, &texts);
}

#[test]
fn ir3_moves_halves_and_swaps_keep_every_bit() {
    let identities = [
        ["mov.u32u32 D, A", "mov.f32f32 D, A"],
        ["mov.u32u32 D, A", "xor.b D, A, B; xor.b D, B, D"],
        [
            "mov.u32u32 D, A",
            "mov.u16u16 hD, hA; mov.u16u16 hr4.y, hr2.y",
        ],
        ["mov.u32u32 D, A", "sel.b32 D, A, B, A"],
        ["mov.u16u16 hD, hA", "cov.u32u16 hD, A"],
        ["mov.u16u16 hD, hA", "cov.u16u32 D, hA"],
        ["mov.u16u16 hD, hr2.y", "shr.b D, A, 16"],
    ];
    let others = [
        "absneg.f D, A",
        "absneg.s D, A",
        "absneg.f D, (neg)A; absneg.f D, (neg)D",
        "add.f D, A, (0.0)",
        "mul.f D, A, (1.0)",
        "max.f D, A, A",
        "mov.f16f16 hD, hA",
        "cov.f32f16 hD, A",
        "cov.s16s32 D, hA",
        "cov.f16f32 D, hA; cov.f32f16 hr6.x, D; cov.u16u32 D, hr6.x",
        "ashr.b D, A, 16",
        "shr.b hD, hA, 16",
        "xor.b D, A, B; xor.b D, D, C",
        "cov.u32f32 D, A",
        "cov.u32u8 hD, A",
    ];
    try_family(on_ir3, &identities, &others.map(str::to_owned));
}

#[test]
fn ir3_functions_of_numbers_are_computed_as_a_run_does() {
    for op in ON_INTEGERS {
        for (lane, known) in on_ir3(&format!("{op} D, A, B"))
            .results
            .iter()
            .enumerate()
            .step_by(23)
        {
            let [a, b] = [lane % 16, lane / 16].map(|index| WORDS[index]);
            let computed = on_ir3(&format!(
                "mov.u32u32 A, {a:#x}; mov.u32u32 B, {b:#x}; {op} D, A, B"
            ));
            let stated = on_ir3(&format!("mov.u32u32 D, {:#x}", known.unwrap()));
            assert!(is_proved(&computed, &stated), "{}", computed.text);
        }
    }
}

/// A register may be overwritten exactly if the index cannot reach it.
#[test]
fn ir3_indices_stay_within_their_bounds() {
    let indices = [
        "and.b C, A, 5",
        "min.u C, A, 6",
        "max.s C, A, -2; min.s C, C, 3",
        "shr.b C, A, 29",
        "ashr.b C, A, 30",
        "and.b C, A, 3; shl.b C, C, 1",
        "and.b C, A, 3; sub.u C, 1, C",
        "and.b C, A, 1; or.b C, C, 4",
        "and.b C, A, 1; and.b B, B, 3; shlg C, 1, B, C",
        "and.b C, A, 4; shrg C, 30, B, C",
        "and.b C, A, 4; mov.u32u32 A, 3; andg C, A, B, C",
        "and.b C, A, 3; mul.s24 C, C, -1",
        "cmps.f.lt C, A, B; and.b A, B, 3; mov.u32u32 B, 3; mad.u24 C, C, B, A",
        "and.b C, A, 1; sel.b32 B, C, B, C; max.u C, B, 2",
    ];
    for index in indices {
        let with = |damage: &str| {
            let fill = "(rpt3)mov.u32u32 r4.x, 1; (rpt3)mov.u32u32 r5.x, 2; (rpt3)mov.u32u32 r6.x, 3; (rpt3)mov.u32u32 r7.x, 4";
            on_ir3(&format!(
                "{fill}; {damage}; {index}; cov.u32s16 hr6.x, C; mova a0.x, hr6.x; mov.u32u32 D, r<a0.x + 20>"
            ))
        };
        let whole = with("nop");
        let mut proved = 0;
        for number in 16..32 {
            let damaged = with(&format!(
                "mov.u32u32 r{}.{}, 9",
                number / 4,
                ["x", "y", "z", "w"][number % 4]
            ));
            if is_proved(&whole, &damaged) {
                assert_eq!(whole.results, damaged.results, "{}", damaged.text);
                proved += 1;
            }
        }
        assert!(proved >= 8, "`{index}` has loose bounds");
    }
}

#[test]
fn pp_identities_respect_zeros_and_nans() {
    let mut texts = Vec::new();
    for op in ["add", "min", "max", "gt", "ge", "eq", "ne"] {
        texts.push(format!("{op}.v1 D X Y"));
        texts.push(format!("{op}.v1 D -X -Y"));
        texts.push(format!("{op}.v1 D X Y; not.v0 D D"));
    }
    texts.extend(["mul", "and", "or", "xor", "min", "max"].map(|op| format!("{op}.v0 D X Y")));
    let mut texts = in_both_orders(texts);
    for op in ["min", "max", "add"] {
        for number in ["0", "-0.0", "0.5", "-inf", "nan"] {
            texts.push(format!("{op}.v1 D A ^const0.x, const0 {number}"));
            texts.push(format!("{op}.v1 D ^const0.x A, const0 {number}"));
        }
    }
    let unary = [
        "mov.v1 D -A",
        "mov.v1 D -abs(A)",
        "mov.sat.v1 D A",
        "mov.pos.v1 D A",
        "mov.int.v1 D A",
        "mul.v0 D A ^const0.x, const0 1",
    ];
    texts.extend(unary.map(str::to_owned));
    let identities = [
        ["add.v1 D A -B", "mov.v0 D -B; add.v1 D D A"],
        ["mul.v0 D A B", "mul.v0 D B A"],
        ["mov.v0 D A", "mov.v1 D -A; mov.v0 D -D"],
        ["mov.v0 D abs(A)", "mov.v1 D -abs(A); mov.v0 D abs(D)"],
        ["add.sat.v1 D A B", "add.v1 D A B; mov.sat.v0 D D"],
        [
            "max.v0 D A ^const0.x, const0 2",
            "max.v1 D ^const0.x A, const0 2",
        ],
        ["not.v0 D A", "eq.v1 D ^const0.x A, const0 0"],
        ["gt.v0 D A B; not.v0 D D; not.v0 D D", "gt.v1 D A B"],
        [
            "mov.v0 D ^const0.x, const0 2048",
            "add.v1 D ^const0.x ^const0.y, const0 2048 1",
        ],
        [
            "gt.s0 A.x B.x, sel.v1 D A B",
            "mov.v0 D A; branch.lt B.x A.x done; mov.v0 D B; done: mov.v0 D D",
        ],
    ];
    try_family(on_pp, &identities, &texts);
}
