//! Arbitrary machine code and damaged jobs end in a verdict: no panic, and no hang.

use std::collections::HashSet;
use std::fs;
use std::mem::discriminant;

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shadersim::gpu::recording::Recording;
use shadersim::ir3::exec::Core;
use shadersim::ir3::semantics::is_known;
use shadersim::ir3::{Instruction, Opcode, Profile};
use shadersim::{Family, Stage};

use crate::{for_each_seed, generate, impatient};

/// Mostly one that is executed, since any other ends the run at once.
fn meaningful_instruction(
    random: &mut ChaCha8Rng,
    profile: &'static Profile,
    executed: &HashSet<Opcode>,
) -> Instruction {
    let category = random.random_range(0..8) << 61;
    loop {
        let word = (0..random.random_range(1..4))
            .fold(u64::MAX >> 3, |word, _| word & random.random::<u64>());
        let instruction = Instruction::decode(profile, category | word);
        if executed.contains(&instruction.opcode) || random.random_ratio(1, 200) {
            return instruction;
        }
    }
}

#[test]
fn arbitrary_instructions_end_in_a_verdict() {
    let executed: HashSet<_> = Opcode::all().filter(|&opcode| is_known(opcode)).collect();
    let mut issued = HashSet::new();
    for_each_seed(2000, |random| {
        let (mut shader, _) = generate::shader(random);
        for _ in 0..random.random_range(1..8) {
            let place = random.random_range(0..shader.instructions.len());
            shader.instructions.insert(
                place,
                meaningful_instruction(random, shader.profile, &executed),
            );
        }
        shader.stage = Some(*[Stage::Compute, Stage::Fragment].choose(random).unwrap());
        shader.early_preamble = random.random();
        let mut options = impatient();
        options.stale_reads = random.random_ratio(1, 4);
        options.timing = random.random_ratio(1, 4);
        let (_, counts) = shader.run_counted(Core::new(&shader, &options), None);
        let counts = shader.instructions.iter().zip(counts);
        issued.extend(
            counts
                .filter(|&(_, count)| count > 0)
                .map(|(instruction, _)| instruction.opcode),
        );
    });
    assert!(
        issued.len() > 100,
        "only {} opcodes were issued",
        issued.len()
    );
}

fn adreno_recordings() -> Vec<Recording> {
    let folder = fs::read_dir(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/test-vectors/recordings"
    ))
    .unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let recordings = paths
        .iter()
        .map(|path| Recording::read(&fs::read(path).unwrap()).unwrap());
    recordings
        .filter(|recording| recording.gpu().family() != Family::Mali)
        .collect()
}

/// The damage falls on packets, state, descriptors and shaders alike.
#[test]
fn damaged_jobs_end_in_a_verdict() {
    let recordings = adreno_recordings();
    let mut endings = HashSet::new();
    for_each_seed(150, |random| {
        let mut recording = recordings.choose(random).unwrap().clone();
        let mut words: Vec<_> = recording
            .inputs_mut()
            .flat_map(|bytes| bytes.as_chunks_mut().0)
            .collect();
        for _ in 0..1 << random.random_range(0..6) {
            let place = random.random_range(0..words.len());
            let word = u32::from_le_bytes(*words[place]);
            let bit = random.random_range(0..32);
            // A broken packet header mostly hides the rest of its stream.
            if matches!(word >> 28, 4 | 7) && random.random_ratio(7, 8) {
                continue;
            }
            let choices = [
                word ^ 1 << bit,
                word ^ 1 << bit,
                word | u32::MAX >> bit,
                random.random(),
                0,
                u32::MAX,
            ];
            *words[place] = choices.choose(random).unwrap().to_le_bytes();
        }
        endings.insert(
            recording
                .replay(&impatient())
                .unwrap()
                .fault
                .as_ref()
                .map(discriminant),
        );
    });
    assert_eq!(
        endings.len(),
        4,
        "jobs finish, are unsupported, time out and leave their buffers"
    );
}
