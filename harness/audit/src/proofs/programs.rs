//! Random assembly with nested control flow, its own inputs and no hazard.
//!
//! It does what compilers avoid: lanes wait while others write shared registers, and read them
//! afterwards. Only a few values reach the results, so that many mutants are harmless.

use std::fmt::Write;

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shadersim::{Family, Gpu};

const LANES: usize = 16;
const DEEPEST_NEST: usize = 3;

pub fn any(gpu: Gpu, random: &mut ChaCha8Rng) -> String {
    let mut writer = Writer {
        random,
        text: String::new(),
        labels: 0,
        exits: Vec::new(),
        has_scalar_predicates: matches!(gpu.family(), Family::Adreno(it) if it.generation >= 7),
    };
    match gpu.family() {
        Family::Adreno(_) => writer.ir3_program(),
        Family::Mali => writer.pp_program(),
    }
    writer.text
}

struct Writer<'a> {
    random: &'a mut ChaCha8Rng,
    text: String,
    labels: usize,
    /// The label after each loop that is open.
    exits: Vec<usize>,
    has_scalar_predicates: bool,
}

impl Writer<'_> {
    fn one_of(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(self.random).copied().unwrap_or_default()
    }

    fn new_label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    /// Fills in the places of a pattern that are marked with `%` and a letter.
    fn expand(&mut self, pattern: &str) -> String {
        let mut pieces = pattern.split('%');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (letter, rest) = piece.split_at(1);
            text += self.one_of(match letter {
                "r" => &["r1.x", "r1.y", "r1.z", "r1.w", "r2.x", "r2.y"],
                "h" => &["hr3.z", "hr3.w", "hr4.x", "hr4.y"],
                "s" => &["r48.x", "r48.y", "r48.z"],
                "n" => &["0", "1", "2", "3", "16"],
                "o" => &["0", "4", "8", "12"],
                "i" => &[
                    "add.u", "sub.u", "xor.b", "and.b", "or.b", "min.s", "max.u", "shr.b",
                    "mul.u24",
                ],
                "c" => &["lt", "le", "gt", "ge", "eq", "ne"],
                "t" => &["s", "u"],
                "!" => &["", "!"],
                "v" => &["$0", "$1", "$2", "$3"],
                "l" => &["x", "y", "z", "w"],
                "m" => &["", ".x", ".yz", ".xzw"],
                "w" => &["", ".yxwz", ".xxyy", ".wzyx"],
                "-" => &["", "", "-"],
                "f" => &["add", "min", "max", "gt", "ge", "eq", "ne"],
                "u" => &["", "", ".sat", ".pos", ".int"],
                _ => &["-1", "-2"],
            });
            text += rest;
        }
        text
    }

    /// Some lines of ir3, which `;` separates. Each waits for all that came before.
    fn ir3(&mut self, patterns: &str) {
        for pattern in patterns.split(';') {
            let line = self.expand(pattern.trim());
            let _ = writeln!(self.text, "(ss)(sy)(rpt5)nop\n{line}");
        }
    }

    fn ir3_label(&mut self, label: usize) {
        let _ = writeln!(self.text, "l{label}:\n(jp)nop");
    }

    fn ir3_program(&mut self) {
        let words = (0..4 * LANES).map(|_| self.random.random_range(0..6).to_string());
        let words = Vec::from_iter(words).join(", ");
        let _ = writeln!(
            self.text,
            "@localsize {LANES}, 1, 1\n@buf {0} {words}\n@buf {0}\n@invocationid(r0.x)\n@pvtmem 64",
            4 * LANES
        );
        self.ir3(
            "shl.b r0.y, r0.x, 2; mov.u32u32 r0.z, 0; ldib.b.untyped.1d.u32.4.imm r1.x, r0.y, 0; \
             add.u r2.x, r0.x, 1; mov.u32u32 r2.y, 2; stp.u32 p[r0.z], r1.x, 4; \
             mov.u32u32 r48.x, r1.x; mov.u32u32 r48.y, 1; mov.u32u32 r48.z, r1.y",
        );
        self.ir3_block(0);
        self.ir3(
            "add.u r2.z, %r, %s; mov.u32u32 r2.w, %r; stib.b.untyped.1d.u32.2.imm r2.z, r0.y, 1; end",
        );
    }

    fn ir3_plain(&mut self) {
        let pattern = self.one_of(&[
            "%i %r, %r, %r",
            "%i %r, %r, %n",
            "%i %r, %s, %r",
            "%i %h, %h, %h",
            "mov.u32u32 %r, %r",
            "mov.u32u32 %r, %n",
            "mov.u32u32 %r, %s",
            "mov.u32u32 %s, %r",
            "mov.u32u32 %s, %n",
            "mov.u32u32 %s, %s",
            "mov.u16u16 %h, %h",
            "cov.u32u16 %h, %r",
            "cov.u16u32 %r, %h",
            "swz.u32u32 r1.x, r2.y, r2.y, r1.x",
            "(rpt1)add.u r1.z, (r)r1.x, r2.x",
            "cmps.%t.%c %r, %r, %r",
            "sel.b32 %r, %r, %r, %r",
            "stp.u32 p[r0.z+%o], %r, 1",
            "ldp.u32 %r, p[r0.z+%o], 1",
            "stp.u16 p[r0.z+%o], %h, 1",
            "ldp.u16 %h, p[r0.z+6], 1",
            "and.b r2.z, %r, 12; ldp.u32 %r, p[r2.z], 1",
            "and.b r2.z, %r, 12; stp.u32 p[r2.z], %r, 1",
            "and.b r2.z, %r, 3; cov.u32s16 hr5.z, r2.z; mova a0.x, hr5.z; mov.u32u32 %r, r<a0.x + 4>",
            "and.b r2.z, %r, 1; cov.u32s16 hr5.z, r2.z; mova a0.x, hr5.z; mov.u32u32 r<a0.x + 6>, %r",
            "add.u r2.z, r0.y, 2; stib.b.untyped.1d.u32.1.imm %r, r2.z, 1",
            "add.u r2.z, r0.y, 3; stib.b.untyped.1d.u32.1.imm %r, r2.z, 1",
            "add.u r2.z, r0.y, 2; ldib.b.untyped.1d.u32.1.imm %r, r2.z, 1",
            "movmsk.w64 r48.y",
        ]);
        self.ir3(pattern);
    }

    fn ir3_condition(&mut self) {
        let pattern = match self.random.random_range(0..6) {
            0 if self.has_scalar_predicates => "cmps.%t.%c up0.x, %s, %n",
            0 | 1 => "cmps.%t.%c p0.x, %s, %n",
            2 => "and.b r2.z, %r, 3; cmps.%t.%c p0.x, r2.z, %n",
            _ => "cmps.%t.%c p0.x, %r, %r",
        };
        self.ir3(pattern);
    }

    fn ir3_block(&mut self, depth: usize) {
        for _ in 0..self.random.random_range(1..=6 - depth) {
            let [first, second] = [self.new_label(), self.new_label()];
            let kinds = if depth < DEEPEST_NEST { 14 } else { 8 };
            match self.random.random_range(0..kinds) {
                0 => {
                    self.ir3_condition();
                    for side in ["predt", "predf"] {
                        self.ir3(side);
                        self.ir3_plain();
                        self.ir3_plain();
                    }
                    self.ir3("prede; nop");
                }
                1 if !self.exits.is_empty() => {
                    self.ir3_condition();
                    self.ir3(&format!(
                        "br %!p0.x, #l{}",
                        self.exits[self.exits.len() - 1]
                    ));
                }
                8..=11 => {
                    self.ir3_condition();
                    let branch = self.one_of(&[
                        "br %!p0.x,",
                        "br %!p0.x,",
                        "br p0.x,",
                        "bany p0.x,",
                        "ball p0.x,",
                        "getone",
                    ]);
                    self.ir3(&format!("{branch} #l{first}"));
                    self.ir3_block(depth + 1);
                    if self.random.random() {
                        self.ir3(&format!("jump #l{second}"));
                        self.ir3_label(first);
                        self.ir3_block(depth + 1);
                        self.ir3_label(second);
                    } else {
                        self.ir3_label(first);
                    }
                }
                12 | 13 => {
                    let counter = ["r3.x", "r3.y", "r3.z"][depth];
                    self.ir3(&format!(
                        "and.b {counter}, {}, 3",
                        ["%r", "%s"][first / 2 % 2]
                    ));
                    self.ir3_label(first);
                    self.exits.push(second);
                    self.ir3_block(depth + 1);
                    self.exits.pop();
                    self.ir3(&format!("sub.s {counter}, {counter}, 1"));
                    self.ir3(&format!("cmps.s.ge p0.x, {counter}, 0; br p0.x, #l{first}"));
                    self.ir3_label(second);
                }
                _ => self.ir3_plain(),
            }
        }
    }

    fn pp(&mut self, pattern: &str) {
        let line = self.expand(pattern);
        let _ = writeln!(self.text, "{line}");
    }

    fn pp_program(&mut self) {
        const VALUES: [&str; 10] = [
            "0", "-0.0", "1", "-1", "0.5", "2", "1.0001", "60000", "-2.5", "3",
        ];
        self.pp(".stack 2");
        for varying in 0..4 {
            let mut fragment = || [0; 4].map(|_| self.one_of(&VALUES)).join(" ");
            let quad = [0; 4].map(|_| fragment()).join(", ");
            let _ = writeln!(self.text, ".varying {varying} {quad}");
        }
        self.pp("load.v $0 0, store.t -1 $0\nload.v $1 1, store.t -2 $1\nload.v $2 2\nload.v $3 3");
        self.pp("dFdx.v1 $3.x $1.x -$1.x, sync");
        self.pp_block(0);
        self.pp("add.v1 $0.xy $0 %v%w, stop\ndrop: discard, stop");
    }

    fn pp_block(&mut self, depth: usize) {
        for _ in 0..self.random.random_range(1..=6 - depth) {
            let [first, second] = [self.new_label(), self.new_label()];
            let kinds = if depth < DEEPEST_NEST { 14 } else { 9 };
            match self.random.random_range(0..kinds) {
                0 if self.random.random_ratio(1, 4) => self.pp("branch.eq %v.%l %v.%l drop"),
                1 if !self.exits.is_empty() => {
                    self.pp(&format!(
                        "branch.%c %v.%l %v.%l l{}",
                        self.exits[self.exits.len() - 1]
                    ));
                }
                9..=11 => {
                    self.pp(&format!("branch.%c %v.%l %v.%l l{first}"));
                    self.pp_block(depth + 1);
                    self.pp(&format!("branch l{second}\nl{first}: mov.v1 %v%m %v%w"));
                    self.pp_block(depth + 1);
                    self.pp(&format!("l{second}: mov.s1 %v.%l %v.%l"));
                }
                12 | 13 => {
                    let counter = ["$4.x", "$4.y", "$4.z"][depth];
                    self.pp(&format!("gt.s1 {counter} %v.%l %v.%l"));
                    self.pp(&format!(
                        "l{first}: add.s1 {counter} {counter} ^const0.x, const0 1"
                    ));
                    self.exits.push(second);
                    self.pp_block(depth + 1);
                    self.exits.pop();
                    self.pp(&format!("branch.lt {counter} ^const0.x l{first}, const0 3"));
                    self.pp(&format!("l{second}: mov.s1 %v.%l %v.%l"));
                }
                _ => {
                    let pattern = self.one_of(&[
                        "%f%u.v1 %v%m %-%v%w %-%v%w",
                        "mul%u.v0 %v%m %-%v%w abs(%v%w)",
                        "mul.v0 %v%w %v%w, add.v1 %v%m ^v0 %v%w",
                        "mov.v1 %v%m %-%v%w",
                        "mov.v1 %v%m ^const0%w, const0 0 1 -1 0.5",
                        "gt.s0 %v.%l %v.%l, sel.v1 %v%m %v%w %v%w",
                        "sum3.v1 %v.%l %v%w",
                        "rcp.s2 %v.%l %v.%l",
                        "load.v %v 2",
                        "store.t %k %v",
                        "load.t %k, mov.v1 %v%m ^uniform%w",
                    ]);
                    self.pp(pattern);
                }
            }
        }
    }
}
