//! The rate at which machine code is decoded and checked, and how the time grows with a shader.

use std::hint::black_box;
use std::time::Duration;

use shadersim::ir3::{Profile, Shader};

use crate::{Result, each_listing};

const SMALL: usize = 500;
/// The kernel's account of CPU time is coarse, so work is repeated for at least this long.
const LEAST_TIME: Duration = Duration::from_millis(100);

/// Shaders are made of many copies of these. `N` becomes the number of the copy.
const SHAPES: [(&str, &str); 6] = [
    ("straight", "rcp r0.x, r1.x\n(ss)(nop3) add.f r2.x, r0.x, r0.x\nmul.f r3.x, r2.x, r2.x\n"),
    (
        "if and else",
        "br p0.x, #aN\nrcp r0.x, r1.x\njump #bN\naN:\n(jp)rcp r0.y, r1.y\nbN:\n(ss)(jp)add.f r2.x, r0.x, r0.y\n",
    ),
    ("loops", "aN:\n(ss)add.f r2.x, r0.x, r0.y\nrcp r0.x, r1.x\nbr p0.x, #aN\n(jp)nop\n"),
    ("early exits", "br p0.y, #last\nbr p0.x, #aN\nrcp r0.x, r1.x\naN:\n(ss)(jp)add.f r2.x, r0.x, r0.y\n"),
    ("continues", "(ss)rcp r0.x, r1.x\nbr p0.x, #first\n(jp)nop\nkill p0.y\nbr p0.y, #last\n"),
    ("hazards", "rcp r0.x, r1.x\nadd.f r2.x, r0.x, r0.x\nmul.f r1.x, r2.x, r2.x\n"),
];

/// CPU time, which other load on the machine leaves nearly alone.
fn thread_time() -> Result<Duration> {
    let account = std::fs::read_to_string("/proc/thread-self/schedstat")?;
    Ok(Duration::from_nanos(account.split(' ').next().unwrap_or_default().parse()?))
}

fn time_to_check(profile: &'static Profile, shaders: &[Vec<u8>]) -> Result<Duration> {
    let (start, mut rounds) = (thread_time()?, 0);
    while thread_time()? - start < LEAST_TIME {
        for code in shaders {
            black_box(Shader::decode(profile, code)?.check()?);
        }
        rounds += 1;
    }
    Ok((thread_time()? - start) / rounds)
}

pub fn measure(gpu: &str, log: &str) -> Result {
    let (profile, mut shaders) = (Profile::find(gpu).ok_or("unknown GPU")?, Vec::new());
    each_listing(gpu, log, |_, logged| {
        shaders.push(logged.shader.encode()?);
        Ok(())
    })?;
    let instructions = shaders.iter().map(Vec::len).sum::<usize>() / 8;
    let rate = instructions as f64 / time_to_check(profile, &shaders)?.as_secs_f64() / 1e6;
    println!("{instructions} instructions: {rate:.2} million a second");

    for (name, part) in SHAPES {
        let time_of = |copies: usize| {
            let body: String = (0..copies).map(|copy| part.replace('N', &copy.to_string())).collect();
            time_to_check(profile, &[Shader::assemble(profile, &format!("first:\n{body}last:\n(jp)end"))?.encode()?])
        };
        let (small, large) = (time_of(SMALL)?, time_of(10 * SMALL)?);
        println!(
            "{name}: {small:.2?} for {SMALL} copies, and {:.1} times that for ten times as many",
            large.div_duration_f64(small)
        );
    }
    Ok(())
}
