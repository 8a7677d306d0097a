//! What the seeded tests share: their length, and damage for the files that readers must survive.

use std::env;
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// In a long run, a seed that takes more than this counts as a hang.
const PATIENCE: Duration = Duration::from_secs(10);

const SCRAPS: [&[u8]; 14] = [
    b"",
    b"\n",
    b"\r",
    b"\xff",
    b"\xff\xff\xff\xff",
    b"\0\0\0\0",
    "é".as_bytes(),
    b"\x1b[",
    b"99999999999",
    b"18446744073709551615",
    b"255",
    b"-",
    b"```\n",
    b"> ",
];

/// Runs a property on `count` seeds, and on more until it has used the CPU time that
/// `SHADERSIM_TEST_SECONDS` gives. `SHADERSIM_TEST_SEED` makes it run that seed alone. Returns the
/// number of seeds.
pub fn for_each_seed(count: u64, mut property: impl FnMut(&mut ChaCha8Rng)) -> u64 {
    let number = |name| {
        env::var(name)
            .ok()
            .map(|text| text.parse().expect("a whole number"))
    };
    let mut run = |seed| {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            property(&mut ChaCha8Rng::seed_from_u64(seed));
        }));
        assert!(outcome.is_ok(), "seed {seed} fails");
    };
    if let Some(seed) = number("SHADERSIM_TEST_SEED") {
        run(seed);
        return 1;
    }
    for seed in 0..count {
        run(seed);
    }
    let Some(seconds) = number("SHADERSIM_TEST_SECONDS") else {
        return count;
    };
    let mut now = cpu_time();
    let mut seed = count;
    let end = now + Duration::from_secs(seconds);
    while now < end {
        run(seed);
        let started = std::mem::replace(&mut now, cpu_time());
        assert!(
            now - started < PATIENCE,
            "seed {seed} takes {:?}",
            now - started
        );
        seed += 1;
    }
    println!("{seed} seeds");
    seed
}

/// That of the whole process, since the GLSL front end runs on a thread of its own. So run one long
/// test at a time.
pub fn cpu_time() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    Duration::new(time.tv_sec.cast_unsigned(), time.tv_nsec as u32)
}

/// One of the samples, with a few pieces replaced by pieces of others or by scraps.
pub fn damaged(random: &mut ChaCha8Rng, samples: &[Vec<u8>]) -> Vec<u8> {
    let any_sample = |random: &mut ChaCha8Rng| samples.choose(random).expect("there is a sample");
    let mut bytes = any_sample(random).clone();
    for _ in 0..random.random_range(1..4) {
        let other = any_sample(random);
        let at = random.random_range(0..=bytes.len());
        let piece = &other[random.random_range(0..other.len())..];
        let piece = &piece[..piece.len().min(random.random_range(0..60))];
        let insertion = if random.random() {
            piece
        } else {
            SCRAPS[random.random_range(0..SCRAPS.len())]
        };
        // A binary format stays in step only if its length does.
        let replaced = if random.random_ratio(1, 3) {
            insertion.len()
        } else {
            random.random_range(0..4)
        };
        bytes.splice(
            at..bytes.len().min(at + replaced),
            insertion.iter().copied(),
        );
    }
    bytes
}
