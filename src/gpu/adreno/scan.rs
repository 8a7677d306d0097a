//! Finding the shaders in command streams without running them.

use std::collections::HashSet;

use super::decode::bound_programs;
use super::shaders::Identity;
use super::stream::{Source, Walker};
use crate::Fault;
use crate::gpu::meter::STEP_CYCLES;
use crate::ir3::{Profile, Shader};
use crate::machine::Buffer;

/// The work that any capture may take, and the further work for each of its bytes. A unit is a byte
/// of a bound shader. A stream is walked once for each tile, so honest ones need some hundreds for
/// each byte.
const ALLOWANCE: [u64; 2] = [1 << 30, 1 << 10];

/// What one command stream holds.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    /// The shaders that its draws and dispatches bind, except those that the scanner has seen.
    pub shaders: Vec<Shader>,
    /// Each distinct reason for which a part of the stream, or a shader, was passed over.
    pub skipped: Vec<Fault>,
}

/// Walks the command streams of a capture, in order.
///
/// It takes every conditional part of a stream, and ignores packets that it does not know.
pub struct Scanner {
    profile: &'static Profile,
    walker: Walker,
    seen: HashSet<Identity>,
    work_left: u64,
}

impl Scanner {
    /// A scanner for a capture of `size` bytes from an a6xx or later.
    pub fn new(profile: &'static Profile, size: usize) -> Self {
        let work_left = ALLOWANCE[0] + ALLOWANCE[1] * size as u64;
        Self {
            profile,
            walker: Walker::new(profile.generation),
            seen: HashSet::new(),
            work_left,
        }
    }

    /// Walks one stream. Registers keep their values from earlier ones.
    pub fn scan(&mut self, source: &dyn Source, stream: Buffer) -> Scan {
        let mut scan = Scan::default();
        self.walker.start(stream);
        while let Some(packet) = self.walker.next(source).transpose() {
            self.work_left = self.work_left.saturating_sub(STEP_CYCLES);
            if self.work_left == 0 {
                scan.skipped.push(Fault::unsupported(
                    "streams that repeat far more often than a driver's do",
                ));
                break;
            }
            let programs = match packet {
                Ok(packet) if packet.is_draw() || packet.is_dispatch() => {
                    bound_programs(&self.walker, source, &packet)
                }
                Ok(_) => continue,
                Err(fault) => vec![Err(fault)],
            };
            for program in programs {
                let size = program
                    .as_ref()
                    .map_or(0, |program| program.code.len() as u64);
                self.work_left = self.work_left.saturating_sub(size);
                let identity = program.map(|program| Identity::of(&program));
                if identity
                    .as_ref()
                    .is_ok_and(|identity| !self.seen.insert(identity.clone()))
                {
                    continue;
                }
                match identity.and_then(|identity| identity.decode(self.profile)) {
                    Ok(shader) => scan.shaders.push(shader),
                    Err(fault) if !scan.skipped.contains(&fault) => scan.skipped.push(fault),
                    Err(_) => {}
                }
            }
        }
        scan
    }
}
