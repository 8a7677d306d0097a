//! Random compute shaders that end, with few registers so that their instructions collide.

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shadersim::ir3::{Profile, Shader};

/// In a template, `D` and `R` are full registers, `H` is a half one, and `S` a shared one. `F` and
/// `I` are float and integer sources of any kind, `C` is a register or a const, and `P` a
/// predicate.
const ARITHMETIC: &[&str] = &[
    "mov.u32u32 D, C",
    "cov.u32f32 D, R",
    "cov.f32s32 D, R",
    "add.f D, R, F",
    "mul.f (sat)D, F, R",
    "max.f D, R, F",
    "floor.f D, F",
    "mad.f32 D, C, R, R",
    "add.u D, R, I",
    "sub.u (sat)D, R, I",
    "xor.b D, R, I",
    "and.b (sat)D, R, I",
    "shr.b D, R, I",
    "clz.b D, R",
    "mull.u D, R, I",
    "madsh.m16 D, C, R, R",
    "sel.b32 D, R, R, C",
    "cmps.u.lt P, R, I",
    "cmps.f.ge D, R, F",
    "(rpt2)add.u D, (r)R, I",
    "(rpt3)mul.f D, R, (r)R",
    "(rpt1)mad.f32 D, R, (r)R, (r)R",
];
const OTHERS: &[&str] = &[
    "cov.f32f16 H, R",
    "add.f H, H, H",
    "add.u H, H, 3",
    "cov.u16u32 D, H",
    "swz.u32u32 r1.x, r1.y, r1.y, r1.x",
    "rcp D, R",
    "(rpt1)sqrt D, (r)R",
    "mov.u32u32 S, R",
    "mov.u32u32 S, 5",
    "add.u D, S, R",
    "sam (f32)(xy)D, R, s#0, t#0",
    "dsx (f32)(x)D, R",
    "ldib.b.untyped.1d.u32.2.imm D, R, 1",
    "stib.b.untyped.1d.u32.1.imm R, r0.x, 1",
    "ldc.offset0.1.imm D, R, 0",
    "ldl.u32 D, l[r0.y], 1",
    "stl.u32 l[r0.y], R, 1",
    "ldp.u32 D, p[r0.y], 1",
    "stp.u32 p[r0.y], R, 1",
    "mova a0.x, 1",
    "mov.u32u32 D, c<a0.x + 1>",
];
const SCALAR: &[&str] = &["add.u S, S, 1", "mul.f S, S, c0.y"];
const WAIT_FOR_ALL: &str = "(sy)(ss)(rpt5)nop";
/// Its instructions work on the components from `r1.x` on, and may run on past them by a repeat.
const COMPONENTS: u32 = 9;

struct Writer<'a> {
    random: &'a mut ChaCha8Rng,
    profile: &'static Profile,
    /// The chance that nothing waits for an instruction.
    carelessness: f64,
    labels: u32,
    text: String,
}

/// A shader and its text. Buffer 0 receives every register that it works on.
pub fn shader(random: &mut ChaCha8Rng) -> (Shader, String) {
    let profile = Profile::find(["a630", "a660", "a750"].choose(random).unwrap()).unwrap();
    let lanes = *[3, 64, 100, 128, 160].choose(random).unwrap();
    let carelessness = *[0.0, 0.1, 0.9].choose(random).unwrap();
    let text = format!(
        "@localsize {lanes}, 1, 1\n@buf {}\n@buf {lanes}\n@ubo 4 1, 2, 3, 4\n@invocationid(r0.x)\n@const(c0.x) 0.5, -3.0, 7, 0\n",
        16 * lanes
    );
    let mut writer = Writer {
        random,
        profile,
        carelessness,
        labels: 0,
        text,
    };
    writer
        .line("shl.b r0.y, r0.x, 2\nshl.b r0.z, r0.x, 4\nmov.u32u32 r48.x, 1\nmov.u32u32 r48.y, 2");
    writer.line("cmps.u.lt p0.x, r0.x, 2\ncmps.u.gt p0.y, r0.x, 70");
    for component in 4..16 {
        // The others stay poison.
        if writer.random.random_ratio(15, 16) {
            let opcode = ["cov.u32f32", "mov.u32u32"].choose(writer.random).unwrap();
            writer.line(&format!("{opcode} {}, r0.x", register("r", component)));
        }
    }
    writer.line(WAIT_FOR_ALL);
    writer.statements(2);
    writer.line(WAIT_FOR_ALL);
    for register in 1..4 {
        writer.line(&format!(
            "stib.b.untyped.1d.u32.4.imm r{register}.x, r0.z, 0\n(ss)add.u r0.z, r0.z, 4\n(rpt5)nop"
        ));
    }
    writer.line("end");
    let text = writer.text;
    (
        Shader::assemble(profile, &text).unwrap_or_else(|error| panic!("{error} in\n{text}")),
        text,
    )
}

fn register(file: &str, component: u32) -> String {
    format!(
        "{file}{}.{}",
        component / 4,
        ['x', 'y', 'z', 'w'][component as usize % 4]
    )
}

impl Writer<'_> {
    fn line(&mut self, line: &str) {
        self.text += line;
        self.text += "\n";
    }

    /// `depth` is how deep control flow may still nest.
    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.random_range(1..10) {
            match self.random.random_range(if depth > 0 { 0 } else { 3 }..20) {
                0 => self.branch(depth - 1),
                1 => self.repeat(depth - 1),
                2 => self.predicated(),
                3 if self.profile.features.scalar_alu => self.instruction(SCALAR),
                3..8 => self.instruction(OTHERS),
                _ => self.instruction(ARITHMETIC),
            }
        }
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("l{}", self.labels)
    }

    fn branch(&mut self, depth: u32) {
        let other = self.label();
        let end = self.label();
        let predicate = self.operand('P');
        self.line(&format!("br {predicate}, #{other}"));
        self.statements(depth);
        self.line(&format!("jump #{end}\n{other}:\n(jp)nop"));
        self.statements(depth);
        self.line(&format!("{end}:\n(jp)nop"));
    }

    /// Each lane makes one to four trips.
    fn repeat(&mut self, depth: u32) {
        let start = self.label();
        let trips = register("r", 20 + depth);
        self.line(&format!("(nop3) and.b {trips}, r0.x, 3\n{start}:"));
        self.line(&format!(
            "cmps.u.gt p0.{0}, {trips}, 0\nsub.u {trips}, {trips}, 1\n(rpt4)nop",
            ['z', 'w'][depth as usize]
        ));
        self.statements(depth);
        self.line(&format!(
            "br p0.{}, #{start}\n(jp)nop",
            ['z', 'w'][depth as usize]
        ));
    }

    fn predicated(&mut self) {
        for opener in ["predt", "predf"] {
            self.line(opener);
            let templates = *[ARITHMETIC, OTHERS].choose(self.random).unwrap();
            self.instruction(templates);
        }
        self.line("prede");
    }

    fn instruction(&mut self, templates: &[&str]) {
        let template = templates.choose(self.random).unwrap();
        let line: String = template
            .chars()
            .map(|symbol| self.operand(symbol))
            .collect();
        self.line(&line);
        let is_careful = !self.random.random_bool(self.carelessness);
        let wait = match is_careful {
            true if ARITHMETIC.contains(template) => "(rpt5)nop",
            true => WAIT_FOR_ALL,
            false => [
                "",
                "",
                "",
                "nop",
                "(rpt1)nop",
                "(rpt2)nop",
                "(rpt4)nop",
                "(ss)nop",
                "(sy)nop",
            ]
            .choose(self.random)
            .unwrap(),
        };
        self.line(wait);
    }

    fn operand(&mut self, symbol: char) -> String {
        let component = 4 + self.random.random_range(0..COMPONENTS);
        let choices: &[&str] = match symbol {
            'D' | 'R' => return register("r", component),
            'H' => return register("hr", 4 + component),
            'S' => &["r48.x", "r48.y"],
            'P' => &["p0.x", "p0.y"],
            'C' => &["R", "R", "R", "c0.x", "c0.z", "c1.x"],
            'F' => &["R", "(neg)R", "(absneg)R", "(0.5)", "c0.x", "(neg)c0.y"],
            'I' => &["R", "R", "1", "37", "c0.z"],
            _ => return symbol.to_string(),
        };
        choices
            .choose(self.random)
            .unwrap()
            .replace('R', &register("r", component))
    }
}
