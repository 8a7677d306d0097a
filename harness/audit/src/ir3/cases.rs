//! The words and texts with which Mesa tests its own disassembler and assembler. Many come from the
//! vendor's compiler.

use shadersim::ir3::{Instruction, Profile, Shader};

use crate::{Result, Tally};

/// `INSTR_6XX(00000200_00000000, "(rpt2)nop"),`
fn case(line: &str) -> Option<(&str, u64, &str)> {
    let (generation, rest) = line
        .trim_start()
        .strip_prefix("INSTR_")?
        .split_once("XX(")?;
    let (word, rest) = rest.split_once(',')?;
    let text = rest.split('"').nth(1)?;
    Some((
        generation,
        u64::from_str_radix(&word.replace('_', ""), 16).ok()?,
        text,
    ))
}

pub fn audit(source: &str, tally: &mut Tally) -> Result {
    for (generation, word, text) in source.lines().filter_map(case) {
        // Mesa's disassembler does not hold an instruction to the generation that its case names.
        let names = match generation {
            "4" => ["a420", "a540"],
            "5" => ["a540", "a630"],
            "6" => ["a660", "a750"],
            "7" => ["a750", "a660"],
            "8" => ["a830", "a840"],
            _ => {
                tally.add("cases of a later GPU", 1);
                continue;
            }
        };
        let profiles = names.map(Profile::find).into_iter().flatten();
        let decodings = profiles.map(|profile| (profile, Instruction::decode(profile, word)));
        let (profile, decoded) = decodings
            .min_by_key(|(_, decoded)| decoded.raw_word().is_some())
            .ok_or("no GPU")?;
        // What follows a tab is a remark on bits that mean nothing.
        let text = text.split("\\t").next().unwrap_or(text);
        let ours = decoded.display(profile).to_string();
        let detail = || format!("{word:016x} on {}: {text} | {ours}", profile.name);
        tally.note(
            if ours == text {
                "disassembly equal"
            } else {
                "WRONG: disassembly"
            },
            detail,
        );
        match Shader::assemble(profile, text).map(|shader| shader.instructions[0]) {
            Ok(parsed) if parsed.encode(profile) == Ok(word) => tally.add("assembly equal", 1),
            Ok(parsed) if parsed == decoded => {
                tally.note("assembly equal, but for bits that mean nothing", detail);
            }
            Ok(parsed) => tally.note("WRONG: assembly", || {
                format!("{} | {}", detail(), parsed.display(profile))
            }),
            Err(error) => tally.note("WRONG: assembly refused", || {
                format!("{} | {error}", detail())
            }),
        }
    }
    Ok(())
}
