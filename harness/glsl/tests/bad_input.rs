//! Damaged and oversized input gets an error with a place, never a panic or a hang.

use std::path::Path;

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shadersim_glsl::outline::Outline;
use shadersim_glsl::reference::{Model, Reference};
use shadersim_glsl::script::Command;
use shadersim_glsl::{Error, ErrorKind, Program, Script, ShaderTest};

const AWKWARD: &[&str] = &[
    "0",
    "-1",
    "4294967295",
    "2147483648",
    "65536",
    "1e39",
    "1e-45",
    "nan",
    "0x7fc00000",
    "\n",
    "\\\n",
    "#",
    "##",
    "/*",
    "é",
    "\0",
    "[",
    "]",
    "[]",
    "{",
    "}",
    "(",
    ")",
    ".",
    "\n#define a a a\n",
    "\n#if 1/0\n",
    "\n#line 4294967295\n",
    "struct",
    "void",
    "const",
    "inout",
    "return",
    "break",
    ".length()",
    ".wzyx",
    "mat3x2",
    "sampler2D",
    "gl_TexCoord",
];

/// Takes a file as far as it goes.
fn process(name: &str, text: &str) -> Result<(), Error> {
    let test = ShaderTest::read(name, text)?;
    let script = Script::parse(&test);
    let program = Program::compile(&test)?;
    let script = script?;
    for outline in Outline::of(&test)? {
        Program::compile(&outline.edited(&test, &[]))
            .unwrap_or_else(|error| panic!("printed wrongly: {error}\n{text}"));
    }
    // A large script is valid, and only slow.
    let is_small = |command: &Command| match command {
        Command::Compute(groups) => groups.iter().all(|&count| count < 9),
        Command::Texture { spec, .. } => spec.size.iter().all(|&side| side < 99),
        _ => true,
    };
    for model in [Model::ADRENO, Model::MALI400, Model::NOMINAL] {
        let mut reference = Reference::new(&program, &script, model)?;
        reference.set_step_limit(2000);
        for command in script
            .commands()
            .take_while(|command| is_small(command) && script.window.width < 999)
        {
            reference.execute(command)?;
        }
        reference.colours(0);
    }
    Ok(())
}

/// Runs of letters and digits, and single other characters.
fn pieces(text: &str) -> Vec<&str> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    text.as_bytes()
        .chunk_by(|a, b| is_letter(a) && is_letter(b))
        .map(|piece| str::from_utf8(piece).unwrap())
        .collect()
}

fn damaged(text: &str, other: &str, random: &mut ChaCha8Rng) -> String {
    let mut own = pieces(text);
    let others = pieces(other);
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..own.len() as u32) as usize;
        let is_like = |piece: &&&str| {
            piece.starts_with(char::is_alphabetic) == own[at].starts_with(char::is_alphabetic)
        };
        let alike: Vec<_> = others.iter().chain(&own).filter(is_like).copied().collect();
        match random.random_range(0..6) {
            0 => own[at] = "",
            1 => own.insert(at, AWKWARD.choose(random).unwrap()),
            2 => own[at] = AWKWARD.choose(random).unwrap(),
            _ => own[at] = alike.choose(random).unwrap(),
        }
    }
    own.concat()
}

#[test]
fn damaged_files_are_refused_or_run() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-vectors/glsl");
    let files = walkdir::WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let read = |path: &Path| {
        (
            path.display().to_string(),
            std::fs::read_to_string(path).unwrap(),
        )
    };
    let seeds: Vec<_> = files
        .filter(|path| path.is_file())
        .map(|path| read(&path))
        .collect();
    let mut ran = 0;
    let cases = shadersim_seeds::for_each_seed(400, |random| {
        let [(name, text), (_, other)] = [(); 2].map(|()| seeds.choose(random).unwrap());
        let text = damaged(text, other, random);
        match std::panic::catch_unwind(|| process(name, &text))
            .unwrap_or_else(|_| panic!("on\n{text}"))
        {
            Ok(()) => ran += 1,
            Err(error) => assert!(!error.message.contains("itself fails"), "{error}\n{text}"),
        }
    });
    assert!(
        cases == 1 || ran > cases / 20 && ran < cases,
        "{ran} of {cases} ran"
    );
}

#[test]
fn each_limit_is_refused_by_name() {
    let main = |body: String| format!("#version 130\nvoid main() {{ {body} }}");
    let doubling = |line: &dyn Fn(u32) -> String| (1..40).map(line).collect::<String>();
    let macros = doubling(&|n| format!("#define M{n} M{0} M{0}\n", n - 1));
    let calls = doubling(&|n| format!("float f{n}(float x) {{ return f{0}(f{0}(x)); }}\n", n - 1));
    let cases = [
        (" ".repeat(1 << 20) + "void main() {}", "bytes"),
        (
            format!("{macros}void main() {{ M39 }}"),
            "macros that expand",
        ),
        (
            format!("#define F(x) x\n{}{}", "F(".repeat(300), ")".repeat(300)),
            "nested over",
        ),
        (
            format!("#if {}1{}\n#endif\n", "(".repeat(300), ")".repeat(300)),
            "nested over",
        ),
        (
            main("if (gl_FragCoord.x > 0.0) ".repeat(200) + "discard;"),
            "nests this deeply",
        ),
        (
            main(format!("float a = {}1.0;", "- ".repeat(3000))),
            "nests this deeply",
        ),
        (main("vec4 a[100000]; a[0] = a[1];".into()), "vectors"),
        (
            format!(
                "float f0(float x) {{ float a[60000]; return x; }}\n{calls}void main() {{ f39(1.0); }}"
            ),
            "once inlined",
        ),
    ];
    for (source, limit) in cases {
        let error = process("big.frag", &source).unwrap_err();
        assert!(error.message.contains(limit), "expected `{limit}`: {error}");
        assert_eq!(
            (error.kind, error.location.is_some()),
            (ErrorKind::Unsupported, true),
            "{error}"
        );
    }
}

#[test]
fn instances_of_nothing_count_against_the_limit() {
    let test = "[require]\nGLSL >= 1.30\n[vertex shader passthrough]\n[fragment shader]\nvoid main() {}\n\
        [test]\ndraw arrays instanced GL_POINTS 0 0 4294967295\n";
    assert!(
        process("empty", test)
            .unwrap_err()
            .message
            .contains("vertices")
    );
}

#[test]
fn an_endless_loop_is_given_up() {
    let test = "[require]\nGLSL >= 4.30\n[compute shader]\nlayout(local_size_x = 1) in;\nvoid main() { for (;;) {} }\n\
        [test]\ncompute 1 1 1\n";
    assert!(
        process("endless", test)
            .unwrap_err()
            .message
            .contains("more than 2000 steps")
    );
}
