//! Between words, instructions and text, nothing is lost and nothing panics.

use pretty_assertions::assert_eq;
use rand::Rng;
use rand::seq::IndexedRandom;

use super::{for_each_seed, generate};
use crate::RunOptions;
use crate::pp::Shader;

#[test]
fn any_words_survive_decoding_printing_and_assembling() {
    for_each_seed(3000, |rng| {
        let words = generate::words(rng);
        let shader = Shader::decode_words(&words).unwrap();
        let text = shader.listing().to_string();
        assert_eq!(
            shader.instruction_words().flatten().collect::<Vec<_>>(),
            words,
            "{text}"
        );
        let assembled = Shader::assemble(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(assembled.instructions, shader.instructions, "{text}");
    });
}

#[test]
fn programs_survive_encoding_and_printing() {
    for_each_seed(500, |rng| {
        let shader = generate::program(rng);
        let text = shader.listing().to_string();
        assert_eq!(
            Shader::decode(&shader.encode()).unwrap().instructions,
            shader.instructions,
            "{text}"
        );
        let assembled = Shader::assemble(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(
            (&assembled.instructions, &assembled.interface),
            (&shader.instructions, &shader.interface)
        );
        assert_eq!(assembled.listing().to_string(), text);
    });
}

#[test]
fn code_that_is_cut_short_is_an_error() {
    for_each_seed(200, |rng| {
        let shader = generate::program(rng);
        let code = shader.encode();
        let first_size = shader.instruction_words().next().unwrap().len() * 4;
        assert!(Shader::decode(&code[..rng.random_range(0..first_size)]).is_err());
    });
}

/// Checks and runs whatever could be read. Every finding must name an instruction and a documented
/// rule.
fn judge(shader: &Shader) {
    let run = shader.run(&RunOptions {
        cycle_limit: 100,
        ..RunOptions::default()
    });
    for finding in shader.check().unwrap().iter().chain(&run.findings) {
        assert!(
            finding.instruction < shader.instructions.len(),
            "{finding:?}"
        );
        assert!(
            crate::rule::of_pp()
                .iter()
                .any(|rule| rule.id == finding.id),
            "{finding:?}"
        );
    }
}

#[test]
fn damaged_code_is_judged_without_a_panic() {
    for_each_seed(1000, |rng| {
        judge(&Shader::decode_words(&generate::words(rng)).unwrap());
        let original = generate::program(rng);
        let mut code = original.encode();
        for _ in 0..rng.random_range(1..4) {
            let bit = rng.random_range(0..code.len() * 8);
            code[bit / 8] ^= 1 << (bit % 8);
        }
        if let Ok(shader) = Shader::decode(&code) {
            judge(&Shader {
                instructions: shader.instructions,
                ..original
            });
        }
    });
}

#[test]
fn damaged_text_is_refused_at_a_line_or_judged() {
    const SPLINTERS: [&str; 15] = [
        ",",
        "\n",
        "-",
        "$15",
        "^s0",
        "^v0",
        ".",
        "<<",
        "é",
        "99999",
        "-32768",
        "+$1.x",
        ":",
        " 0xffffffffffffffffffffffff",
        ", bits.control 128",
    ];
    for_each_seed(3000, |rng| {
        let mut text = generate::program(rng).listing().to_string();
        let start = rng.random_range(0..text.len());
        let end = text.len().min(start + rng.random_range(0..4));
        text.replace_range(start..end, SPLINTERS.choose(rng).unwrap());

        match Shader::assemble(&text) {
            Ok(shader) => judge(&shader),
            Err(error) => assert!(
                matches!(error.place, crate::Place::Line(line) if line <= text.lines().count())
            ),
        }
    });
}
