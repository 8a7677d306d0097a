//! A Mali job whose commands, descriptors or shaders are damaged ends in a fault or a picture,
//! never in a panic.

use rand::Rng;
use rand::seq::{IndexedMutRandom, IndexedRandom};
use rand_chacha::ChaCha8Rng;

use super::*;

/// Flips one bit of a word that the driver wrote. Most of what it writes is padding, so the word is
/// not zero.
fn damage(step: &mut Step, rng: &mut ChaCha8Rng) {
    let bit = rng.random_range(0..32);
    match &mut step.job {
        Job::MaliGp(words) | Job::MaliPp(words) if rng.random_bool(0.2) => {
            *words.choose_mut(rng).unwrap() ^= 1 << bit;
        }
        _ => {
            let chunks = step.written_by_driver.iter_mut();
            let words = chunks.flat_map(|chunk| chunk.bytes.as_chunks_mut::<4>().0);
            if let Some(word) = words
                .filter(|word| **word != [0; 4])
                .collect::<Vec<_>>()
                .choose_mut(rng)
            {
                word[bit / 8] ^= 1 << (bit % 8);
            }
        }
    }
}

#[test]
fn damaged_mali_jobs_do_not_panic() {
    let recordings = [
        "cube-faces",
        "depth-output",
        "points-and-lines",
        "texture-levels",
    ]
    .map(|name| {
        let path = format!(
            "{}/test-vectors/recordings/{name}.mali400.pass.rec",
            env!("CARGO_MANIFEST_DIR")
        );
        Recording::read(&std::fs::read(path).unwrap()).unwrap()
    });
    let mut faults = 0;
    let mut pictures = 0;
    shadersim_seeds::for_each_seed(100, |rng| {
        let recording = recordings.choose(rng).unwrap();
        let mut device = Device::new(
            recording.gpu,
            RunOptions {
                cycle_limit: 1000,
                ..RunOptions::default()
            },
        );
        let mut memory = Memory::private().unwrap();
        let mut is_whole = true;
        for mut step in recording.steps.iter().cloned() {
            for _ in 0..2 {
                damage(&mut step, rng);
            }
            memory.set_buffers(&step.buffers);
            let outcome = apply(&mut memory, &step.written_by_driver)
                .and_then(|()| device.run(&mut memory, &step.job));
            if outcome.is_err() {
                is_whole = false;
                break;
            }
        }
        if is_whole {
            pictures += 1;
        } else {
            faults += 1;
        }
        device.take_report();
    });
    assert!(
        faults > 0 && pictures > 0,
        "{faults} faults and {pictures} pictures"
    );
}
