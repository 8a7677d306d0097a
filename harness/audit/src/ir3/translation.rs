//! A listing's heading has a hash of the bytes that Mesa made. So a log shows both that our
//! assembly of its text equals those bytes, and that our disassembly of those bytes equals its
//! text. The hash also covers a shader's table of constants, which the log leaves out, so such a
//! shader is `WRONG` here.

use shadersim::ir3::Shader;
use shadersim_input::log::ir3::{Listing, LoggedShader};

use super::place;
use crate::{Result, Tally};

pub fn audit(listing: &Listing, logged: &LoggedShader, tally: &mut Tally) -> Result {
    let shader = &logged.shader;
    let code = logged.shader.encode()?;
    let verdict = |is_equal, what: &str| {
        if is_equal {
            format!("{what} equal")
        } else {
            format!("WRONG: {what}")
        }
    };
    let heading = || format!("line {}", listing.first_line);
    tally.add("shaders", 1);
    tally.add("instructions", shader.instructions.len() as u64);

    // The hash covers zeros up to the next boundary of the instruction cache.
    let mut hashed = code.clone();
    hashed.resize(
        code.len()
            .next_multiple_of(if shader.profile.generation == 3 {
                32
            } else {
                128
            }),
        0,
    );
    // 26.1 hashes one more byte, and spells some instructions and counts stalls in ways of its own.
    let Some(is_double) = logged.reported("double_threadsize") else {
        tally.note(
            &verdict(
                sha1_smol::Sha1::from(&hashed).digest().to_string() == logged.hash,
                "bytes",
            ),
            heading,
        );
        return Ok(());
    };
    let hash = blake3::Hasher::new()
        .update(&hashed)
        .update(&[is_double as u8])
        .finalize();
    tally.note(
        &verdict(hash.to_hex().as_str() == logged.hash, "bytes"),
        heading,
    );

    let text = listing.text();
    let decoded = Shader::decode(shader.profile, &code)?;
    let lines: Vec<_> = text
        .lines()
        .map(|line| line.strip_prefix("MESA: info: ").unwrap_or(line))
        .collect();
    let theirs = |index: usize| lines[shader.source_lines[index] - listing.first_line];
    // On a5xx, Mesa emits a few opcodes that its own disassembler does not know there.
    let is_raw = |index: &usize| theirs(*index).starts_with("raw ");
    let (raw, readable): (Vec<_>, Vec<_>) = (0..shader.instructions.len()).partition(is_raw);
    for index in raw {
        tally.note("words that Mesa prints raw", || place(shader, index));
    }
    let differing = readable
        .into_iter()
        .find(|&index| decoded.instruction_text(index) != theirs(index));
    let detail = || {
        differing
            .map(|index| format!("{} | {}", place(shader, index), theirs(index)))
            .unwrap_or_default()
    };
    tally.note(&verdict(differing.is_none(), "text"), detail);

    for (name, ours) in shader.counters().named() {
        // A listing has no stp and ldp, and a line on the preamble only if there is one.
        let Some(theirs) = logged
            .reported(name)
            .or(name.contains("preamble").then_some(0))
        else {
            tally.add(&format!("counter {name} is not in the log"), 1);
            continue;
        };
        // Mesa keeps most counters in 16 bits.
        let class = match (name, theirs == ours || theirs == ours % (1 << 16)) {
            ("full" | "half" | "last-helper", false) => {
                format!("counter {name} differs; the code does not determine it")
            }
            (_, is_equal) => verdict(is_equal, &format!("counter {name}")),
        };
        tally.note(&class, || {
            format!("{}: {ours}, Mesa has {theirs}", heading())
        });
    }
    Ok(())
}
