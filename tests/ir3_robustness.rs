//! Damaged listings and machine code never cause a panic, and removing waste never causes a
//! finding.

use std::path::Path;

use pretty_assertions::assert_eq;
use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shadersim::ir3::{Flags, Instruction, Opcode, Profile, Shader};
use shadersim_seeds::{damaged, for_each_seed};
use walkdir::WalkDir;

const GPUS: [&str; 5] = ["a307", "a530", "a630", "a660", "a750"];

/// Returns for how many of the rounds `round` returned true.
fn rounds(count: u64, mut round: impl FnMut(&mut ChaCha8Rng) -> bool) -> usize {
    let mut hits = 0;
    for_each_seed(count, |rng| hits += usize::from(round(rng)));
    hits
}

fn vectors(folder: &str) -> Vec<Vec<u8>> {
    let files = WalkDir::new(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("test-vectors/ir3")
            .join(folder),
    );
    let files = files
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    files
        .map(|entry| std::fs::read(entry.path()).unwrap())
        .collect()
}

fn any_gpu(rng: &mut ChaCha8Rng) -> &'static Profile {
    Profile::find(GPUS.choose(rng).unwrap()).unwrap()
}

/// Does all that a command can do with a shader short of running it, and returns whether it could
/// be judged.
fn exercise(shader: &Shader) -> bool {
    let again = Shader::assemble(shader.profile, &shader.listing().to_string()).unwrap();
    assert_eq!(again.instructions.len(), shader.instructions.len());
    let counters = shader.counters();
    assert_eq!(counters.categories.iter().sum::<u64>(), counters.inst);
    assert_eq!(shader.check().is_ok(), shader.waste().is_ok());
    shader.check().is_ok()
}

#[test]
fn damaged_listings() {
    let samples = vectors("");
    let accepted = rounds(2000, |rng| {
        let text = String::from_utf8_lossy(&damaged(rng, &samples)).into_owned();
        Shader::assemble(any_gpu(rng), &text).is_ok_and(|shader| exercise(&shader))
    });
    assert!(accepted > 100, "{accepted}");
}

/// Instructions of the vectors in any order, with any flags, nops and branch targets.
fn program(rng: &mut ChaCha8Rng, pool: &[Instruction]) -> Shader {
    let profile = any_gpu(rng);
    let length = rng.random_range(2..24);
    let mut code = Vec::new();
    while code.len() < length {
        let mut instruction = match rng.random_range(0..3) {
            0 => Instruction {
                repeat: rng.random_range(0..7),
                ..Instruction::new(Opcode::Nop)
            },
            _ => *pool.choose(rng).unwrap(),
        };
        for flag in [Flags::SS, Flags::SY, Flags::JP] {
            instruction.flags.set(flag, rng.random_ratio(1, 4));
        }
        if instruction.opcode.has_target() {
            instruction.offset = rng.random_range(0..=length) as i32 - code.len() as i32;
        }
        if instruction.encode(profile).is_ok() {
            code.push(instruction);
        }
    }
    code.push(Instruction::new(Opcode::End));
    Shader::new(profile, code)
}

fn pool() -> Vec<Instruction> {
    let assemble = |text: &Vec<u8>| {
        Shader::assemble(Profile::find("a750")?, &String::from_utf8_lossy(text)).ok()
    };
    let all = vectors("")
        .iter()
        .filter_map(assemble)
        .flat_map(|shader| shader.instructions)
        .collect::<Vec<_>>();
    all.into_iter()
        .filter(|instruction| {
            !matches!(instruction.opcode, Opcode::End | Opcode::Nop | Opcode::Raw)
        })
        .collect()
}

#[test]
fn damaged_machine_code() {
    let pool = pool();
    let judged = rounds(2000, |rng| {
        let shader = program(rng, &pool);
        let mut code = shader.encode().unwrap();
        for _ in 0..rng.random_range(1..8) {
            let at = rng.random_range(0..code.len());
            code[at] ^= if rng.random() {
                rng.random()
            } else {
                1 << rng.random_range(0..8)
            };
        }
        let damaged = Shader::decode(shader.profile, &code).unwrap();
        let one_by_one = code
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_le_bytes(word));
        assert!(
            one_by_one
                .map(|word| Instruction::decode(shader.profile, word))
                .eq(damaged.instructions.clone())
        );
        exercise(&Shader {
            early_preamble: rng.random(),
            ..damaged
        })
    });
    assert!(judged > 300, "{judged}");
}

/// Holds the checker to its plain twin, and tells whether a finding took a search.
fn check_both_ways(shader: &Shader) -> bool {
    let findings = shader.check().unwrap();
    assert_eq!(
        findings,
        shader.check_plainly().unwrap(),
        "{}",
        shader.listing()
    );
    findings.iter().any(|finding| finding.producer.is_some())
}

#[test]
fn the_checker_agrees_with_its_plain_twin() {
    let pool = pool();
    let with_findings = rounds(2000, |rng| check_both_ways(&program(rng, &pool)));
    assert!(with_findings > 100, "{with_findings}");
}

/// Short blocks on a few registers, so that many a write is still recent behind a branch.
fn branchy_program(rng: &mut ChaCha8Rng) -> Shader {
    let length = rng.random_range(3..20);
    let mut text = String::new();
    for index in 0..length {
        let [a, b, c, d] = [(); 4].map(|()| *["0.x", "0.y", "0.z", "16.x"].choose(rng).unwrap());
        let offset = rng.random_range(index - 2..=length).max(0) - index;
        text += ["", "", "", "", "(jp)", "(ss)"].choose(rng).unwrap();
        text += &match rng.random_range(0..16) {
            0..3 => format!("(nop{}) add.f r{a}, r{b}, c0.x\n", rng.random_range(1..4)),
            3 => format!("mad.f32 r{a}, r{b}, r{c}, r{d}\n"),
            4 => format!("mov.u32u32 r{a}, 1\n"),
            5 => format!("add.f hr{a}, hr{b}, hc0.x\n"),
            6 => format!("(rpt1)mul.f r{a}, (r)r{b}, r{c}\n"),
            7 => format!("rcp r{a}, r{b}\n"),
            8 => format!("cmps.f.lt p0.x, r{a}, c0.x\n"),
            9..11 => format!("br p0.x, #{offset}\n"),
            11 => format!("jump #{offset}\n"),
            _ => format!("(rpt{})nop\n", rng.random_range(1..5)),
        };
    }
    Shader::assemble(any_gpu(rng), &(text + "end\n")).unwrap()
}

#[test]
fn the_checker_agrees_with_its_plain_twin_across_branches() {
    let with_findings = rounds(6000, |rng| check_both_ways(&branchy_program(rng)));
    assert!(with_findings > 1000, "{with_findings}");
}

#[test]
fn removing_waste_adds_no_error() {
    let pool = pool();
    let errors = |shader: &Shader| {
        shader
            .check_every_use()
            .unwrap()
            .into_iter()
            .filter(|finding| finding.is_error())
            .count()
    };
    let with_waste = rounds(2000, |rng| {
        let shader = program(rng, &pool);
        let waste = shader.waste().unwrap();
        assert!(
            errors(&waste.lean) <= errors(&shader),
            "{}\nbecame\n{}",
            shader.listing(),
            waste.lean.listing()
        );
        errors(&shader) == 0 && waste.flags > 0 && waste.nops > 0
    });
    assert!(with_waste > 100, "{with_waste}");
}

#[test]
fn of_two_waits_or_delays_that_cover_each_other_one_stays() {
    let text = "@out(r4.x) out0\nrcp r1.x, r0.x\n(ss)nop\n(sy)(ss)(nop3) add.f r2.x, r1.x, r0.y\n(rpt1)nop\n\
                mul.f r3.x, r2.x, r2.x\njump #out\nout:\n(rpt2)nop\nend";
    let waste = Shader::assemble(Profile::find("a630").unwrap(), text)
        .unwrap()
        .waste()
        .unwrap();
    let lean = [
        "rcp r1.x, r0.x",
        "(ss)(nop1) add.f r2.x, r1.x, r0.y",
        "(rpt1)nop",
        "mul.f r3.x, r2.x, r2.x",
        "jump #l5",
        "end",
    ];
    assert_eq!(
        waste.lean.listing().instructions().collect::<Vec<_>>(),
        lean
    );
    assert_eq!((waste.flags, waste.nops), (2, 6));
}
