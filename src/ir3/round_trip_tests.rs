//! Properties of the ir3 decoder, encoder, printer and assembler, on seeded random words and text.

use std::collections::BTreeSet;

use pretty_assertions::assert_eq;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::encoding::table::ROWS;
use super::{Flags, Instruction, Kind, Opcode, Profile, Shader};

const GPUS: [&str; 6] = ["a307", "a420", "a530", "a630", "a750", "a830"];

/// Random words that fit each row in turn. Some have few bits set, since many fields refuse most
/// values.
fn words(profile: &'static Profile, count: usize) -> impl Iterator<Item = u64> {
    let mut rng = ChaCha8Rng::seed_from_u64(profile.gpu_id.into());
    ROWS.iter().cycle().take(count).map(move |row| {
        let noise =
            (0..rng.random_range(1..5)).fold(u64::MAX, |noise, _| noise & rng.random::<u64>());
        row.pattern ^ noise & !row.mask
    })
}

pub(super) fn instructions(
    profile: &'static Profile,
    count: usize,
) -> impl Iterator<Item = Instruction> {
    words(profile, count).map(|word| Instruction::decode(profile, word))
}

#[test]
fn the_common_forms_decode_as_their_rows_do() {
    for profile in GPUS.map(|name| Profile::find(name).unwrap()) {
        let words = Vec::from_iter(words(profile, 150_000).map(u64::to_le_bytes));
        for (instruction, word) in Instruction::decode_all(profile, &words).iter().zip(words) {
            let word = u64::from_le_bytes(word);
            assert_eq!(
                *instruction,
                Instruction::decode(profile, word),
                "{word:#018x}"
            );
        }
    }
}

/// Mesa's text shows a width only by an `h`, which `r63`, `a0`, `p0` and the immediate row of
/// `ldc` do not take.
fn hides_a_width(instruction: &Instruction) -> bool {
    let typed_by_destination = matches!(instruction.opcode, Opcode::Dsxpp1 | Opcode::Dsypp1);
    let in_destination = match instruction.dst.kind {
        Kind::Null(_) => true,
        Kind::Address(_) | Kind::Predicate(_) => typed_by_destination,
        _ => false,
    };
    let in_row = matches!(instruction.opcode, Opcode::Ldc | Opcode::LdcK)
        && matches!(instruction.address().kind, Kind::Immediate(_));
    in_destination
        || in_row
        || (instruction.opcode.category() >= 2
            && instruction
                .sources()
                .any(|source| matches!(source.kind, Kind::Address(_) | Kind::Predicate(_))))
}

#[test]
fn every_decoded_instruction_survives_encoding_and_printing() {
    let mut seen = BTreeSet::new();
    for profile in GPUS.map(|name| Profile::find(name).unwrap()) {
        for mut instruction in instructions(profile, 40_000) {
            seen.insert(instruction.opcode);
            let text = instruction.display(profile).to_string();
            let word = instruction
                .encode(profile)
                .unwrap_or_else(|error| panic!("{text}: {error}\n{instruction:?}"));
            assert_eq!(
                Instruction::decode(profile, word)
                    .display(profile)
                    .to_string(),
                text,
                "{word:#018x}"
            );

            instruction.flags.remove(Flags::OLD_ALIAS);
            let parsed =
                Shader::assemble(profile, &text).unwrap_or_else(|error| panic!("{text}: {error}"));
            assert_eq!(parsed.instructions[0].display(profile).to_string(), text);
            if !hides_a_width(&instruction) {
                assert_eq!(
                    parsed.instructions[0].encode(profile),
                    instruction.encode(profile),
                    "{text}"
                );
            }
        }
    }
    assert_eq!(
        Opcode::all()
            .filter(|opcode| !seen.contains(opcode))
            .collect::<Vec<_>>(),
        []
    );
}

#[test]
fn damaged_text_is_an_error_or_encodes() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let scraps = [
        "(",
        ")",
        ",",
        ".",
        "-",
        "9999999999",
        "0x",
        "h",
        "é",
        " ",
        "#",
        "@",
        ":",
        "<",
        "(rpt9)",
        "255",
        "(r)",
    ];
    let profile = Profile::find("a750").unwrap();
    let mut accepted = 0;
    let mut refused = 0;
    for instruction in instructions(profile, 20_000) {
        let mut text = instruction.display(profile).to_string();
        let start = rng.random_range(0..text.len());
        text.replace_range(
            start..text.len().min(start + rng.random_range(0..3)),
            scraps.choose(&mut rng).unwrap(),
        );
        match Shader::assemble(profile, &text) {
            Ok(shader) => {
                accepted += usize::from(
                    shader
                        .encode()
                        .unwrap_or_else(|e| panic!("{text}: {e}"))
                        .len()
                        == 8,
                );
            }
            Err(_) => refused += 1,
        }
    }
    assert!(
        accepted > 100 && refused > 10_000,
        "{accepted} accepted, {refused} refused"
    );
}

#[test]
fn directives_and_labels_survive_a_listing() {
    let text = "@localsize 8, 2, 1\n@buf 4 (c2.x) 1, -2, 0.5\n@ubo 16\n@const(c1.x) 1.0, 2, 0x3, -4\n@invocationid(r0.x)\n\
                @wgid(r48.x)\n@numwg(c4.x)\n@pvtmem 64\n@earlypreamble\n@in(hr1.x) in0\n@out(r2.x) colour (wrmask=0xf)\n\
                @tex(r0.z) src=2, bindless=0, samp=1, tex=3, wrmask=0x7, opc=sam\n\
                top: nop(sy)\nbr !p0.y, #top ; back\njump #done\ndone:\nend\n";
    let profile = Profile::find("a750").unwrap();
    let shader = Shader::assemble(profile, text).unwrap();
    assert_eq!(
        shader.directives.buffers[0].initial,
        [1, -2_i32 as u32, 0.5_f32.to_bits()]
    );
    let listing = shader.listing();
    assert_eq!(
        listing.instructions().collect::<Vec<_>>(),
        ["nop", "(sy)br !p0.y, #l0", "jump #l3", "end"]
    );
    let again = Shader::assemble(profile, &listing.to_string()).unwrap();
    assert_eq!(
        (again.instructions, again.directives, again.early_preamble),
        (shader.instructions, shader.directives, true)
    );
}

#[test]
fn errors_say_what_is_wrong() {
    let profile = Profile::find("a630").unwrap();
    for (text, message) in [
        ("nop\nfrob r0.x", "line 2: unknown instruction `frob`"),
        (
            "add.f r0.x, r0.y",
            "line 1: add.f: expected `,`, found the end of the line",
        ),
        (
            "add.f r0.x, hr0.y, r0.z",
            "line 1: add.f needs hr0.z in place of r0.z",
        ),
        (
            "add.u r0.x, r0.y, 1024",
            "line 1: add.u cannot take 1024 there",
        ),
        (
            "(ss)sam (f32)(x)r0.x, r0.x, s#0, t#0",
            "line 1: sam has no (ss) bit: put (ss)nop in front of it",
        ),
        (
            "(rpt1)(nop1) add.u r0.x, r0.y, 1",
            "line 1: add.u cannot have (nop1) with a repeat",
        ),
        ("ccinv", "line 1: a630 has no ccinv of this form"),
        ("jump #away", "line 1: the label `away` is not defined"),
        ("@localsize 1, 2", "line 1: expected @localsize X, Y, Z"),
        ("; nothing", "line 1: there is no instruction"),
    ] {
        assert_eq!(
            Shader::assemble(profile, text).unwrap_err().to_string(),
            message
        );
    }
}

#[test]
fn no_part_of_a_line_is_dropped_in_silence() {
    let assembles = |text: &str| Shader::assemble(Profile::find("a630").unwrap(), text).is_ok();
    for (right, wrong) in [
        ("raw 0x0300000000000000", "(ss)raw 0x0300000000000000"),
        ("mov.s16s16 hr0.x, -32768", "mov.s16s16 hr0.x, -70000"),
        ("@out(r0.x) out0\nend", "@out(c0.x) out0\nend"),
        ("@numwg(c0.x)\nend", "@numwg(r0.x)\nend"),
        (
            "0000[40100000x_00020001x] add.f r0.x, r0.y, r0.z",
            "0000[40100000x_00020001x] add.f r0.x, r0.y, r0.w",
        ),
        (
            "0000[40100000x_00020001x] add.f r0.x, r0.y, r0.z",
            "0000[40100000x_00020001x] (jp)add.f r0.x, r0.y, r0.z",
        ),
    ] {
        assert!(assembles(right) && !assembles(wrong), "{wrong}");
    }
}
