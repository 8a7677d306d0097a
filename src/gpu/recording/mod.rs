//! Jobs saved with the memory that they ran on, so that they can run again without Mesa.
//!
//! A recording starts from a fresh GPU and zeroed memory. For each job it holds every change that
//! the driver had made to any buffer, whether or not the job read it. It therefore stays whole when
//! a later emulator reads more than this one does. It also holds what the job wrote, which a replay
//! must write again.

#[cfg(test)]
mod damage_tests;
mod format;

use std::io;

use super::Instruments;
use super::{Device, Job, Report};
use crate::machine::{Buffer, Image, Memory};
use crate::{Fault, Gpu, RunOptions};

/// Memory is compared in pieces of this many bytes.
const PIECE_SIZE: usize = 64;

/// Bytes at a GPU address.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Chunk {
    address: u64,
    bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Step {
    buffers: Vec<Buffer>,
    written_by_driver: Vec<Chunk>,
    job: Job,
    written_by_job: Vec<Chunk>,
}

/// The jobs of one run of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recording {
    gpu: Gpu,
    /// What made it, for people to read: the driver and its version.
    origin: String,
    steps: Vec<Step>,
}

/// The first word that a replay left otherwise than the recorded run did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Which job, from 0.
    pub job: usize,
    /// Where the word lies.
    pub address: u64,
    /// What the recorded run left there.
    pub recorded: u32,
    /// What the replay left there.
    pub replayed: u32,
}

/// What happened when a recording ran again.
#[derive(Debug)]
pub struct Replay {
    /// The shaders that ran.
    pub report: Report,
    /// The latest of the largest colour targets.
    pub target: Option<Image>,
    /// Why it stopped early, if it did.
    pub fault: Option<Fault>,
    /// Where its results first differ from the recorded ones.
    pub difference: Option<Difference>,
}

type NamedShader = (String, super::ShaderReport);

impl Recording {
    /// The GPU that the jobs are for.
    pub fn gpu(&self) -> Gpu {
        self.gpu
    }

    /// The driver that made the jobs.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// All that the driver wrote, for a test to damage.
    pub fn inputs_mut(&mut self) -> impl Iterator<Item = &mut [u8]> {
        self.steps
            .iter_mut()
            .flat_map(|step| &mut step.written_by_driver)
            .map(|chunk| &mut chunk.bytes[..])
    }

    /// Every distinct shader that the jobs bind. Only running them tells which those are, so after
    /// a fault some may be missing.
    pub fn shaders(&self) -> io::Result<(Vec<NamedShader>, Option<Fault>)> {
        let Replay { report, fault, .. } = self.replay(&RunOptions::default())?;
        let mut shaders = Vec::new();
        for (index, bound) in report.shaders.into_iter().enumerate() {
            shaders.push((format!("{} {index}", bound.stage.shader_db_name()), bound));
        }
        Ok((shaders, fault))
    }

    /// Runs the jobs on a fresh GPU. Fails only if the address space cannot be mapped.
    pub fn replay(&self, options: &RunOptions) -> io::Result<Replay> {
        self.replay_with(options, Instruments::default())
    }

    /// The same with instruments.
    pub fn replay_with(
        &self,
        options: &RunOptions,
        instruments: Instruments,
    ) -> io::Result<Replay> {
        let mut device = Device::new(self.gpu, options.clone());
        *device.instruments() = instruments;
        let mut memory = Memory::private()?;
        let mut recorded = Memory::private()?;
        let mut difference = None;
        let mut target = None;
        let mut run_jobs = || -> Result<(), Fault> {
            for (job, step) in self.steps.iter().enumerate() {
                memory.set_buffers(&step.buffers);
                recorded.set_buffers(&step.buffers);
                apply(&mut memory, &step.written_by_driver)?;
                device.run(&mut memory, &step.job)?;
                target = Image::latest_of_largest(target.take(), device.last_target(&memory));
                if difference.is_none() {
                    apply(&mut recorded, &step.written_by_driver)?;
                    apply(&mut recorded, &step.written_by_job)?;
                    difference = first_difference(job, &recorded, &memory)?;
                }
            }
            if device.is_waiting() {
                device.run(&mut memory, &Job::RESUME)?;
            }
            Ok(())
        };
        let fault = run_jobs().err();
        Ok(Replay {
            report: device.take_report(),
            target,
            fault,
            difference,
        })
    }
}

/// Makes a [`Recording`] of the jobs that a fresh device runs.
pub struct Recorder {
    recording: Recording,
    /// Memory as a replay of the steps so far would leave it.
    replayed: Memory,
}

impl Recorder {
    /// Starts an empty recording.
    pub fn new(gpu: Gpu, origin: String) -> io::Result<Self> {
        Ok(Self {
            recording: Recording {
                gpu,
                origin,
                steps: Vec::new(),
            },
            replayed: Memory::private()?,
        })
    }

    /// Runs a job and records it, even if it faults.
    pub fn run(
        &mut self,
        device: &mut Device,
        memory: &mut Memory,
        job: &Job,
    ) -> Result<(), Fault> {
        self.replayed.set_buffers(memory.buffers());
        let written_by_driver = self.catch_up(memory)?;
        let outcome = device.run(memory, job);
        let written_by_job = self.catch_up(memory)?;
        let buffers = memory.buffers().to_vec();
        self.recording.steps.push(Step {
            buffers,
            written_by_driver,
            job: job.clone(),
            written_by_job,
        });
        outcome
    }

    /// The recording, unless no job ran.
    pub fn finish(self) -> Option<Recording> {
        (!self.recording.steps.is_empty()).then_some(self.recording)
    }

    fn catch_up(&mut self, memory: &Memory) -> Result<Vec<Chunk>, Fault> {
        let chunks = changes(&self.replayed, memory)?;
        apply(&mut self.replayed, &chunks)?;
        Ok(chunks)
    }
}

fn apply(memory: &mut Memory, chunks: &[Chunk]) -> Result<(), Fault> {
    for Chunk { address, bytes } in chunks {
        memory
            .write(*address, bytes.len())
            .map(|place| place.copy_from_slice(bytes))?;
    }
    Ok(())
}

/// What must be written to `old` to make it `new`. No chunk spans two buffers.
fn changes(old: &Memory, new: &Memory) -> Result<Vec<Chunk>, Fault> {
    let mut chunks: Vec<Chunk> = Vec::new();
    for &Buffer {
        address: start,
        size,
    } in new.buffers()
    {
        let old = old.read(start, size as usize)?;
        let new = new.read(start, size as usize)?;
        let pieces = old
            .chunks(PIECE_SIZE)
            .zip(new.chunks(PIECE_SIZE))
            .zip((start..).step_by(PIECE_SIZE));
        for ((_, bytes), address) in pieces.filter(|((old, new), _)| old != new) {
            match chunks.last_mut() {
                Some(last)
                    if address > start && last.address + last.bytes.len() as u64 == address =>
                {
                    last.bytes.extend_from_slice(bytes);
                }
                _ => chunks.push(Chunk {
                    address,
                    bytes: bytes.to_vec(),
                }),
            }
        }
    }
    Ok(chunks)
}

fn first_difference(
    job: usize,
    recorded: &Memory,
    replayed: &Memory,
) -> Result<Option<Difference>, Fault> {
    let Some(chunk) = changes(recorded, replayed)?.into_iter().next() else {
        return Ok(None);
    };
    let mut address = chunk.address;
    while recorded.read_u32(address)? == replayed.read_u32(address)? {
        address += 4;
    }
    Ok(Some(Difference {
        job,
        address,
        recorded: recorded.read_u32(address)?,
        replayed: replayed.read_u32(address)?,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_stay_within_buffers_and_find_the_first_wrong_word() {
        let buffers = [
            Buffer {
                address: 0x1000,
                size: 0x1000,
            },
            Buffer {
                address: 0x2000,
                size: 0x1000,
            },
        ];
        let [mut old, mut new] = [(); 2].map(|()| Memory::private().unwrap());
        old.set_buffers(&buffers);
        new.set_buffers(&buffers);
        for address in [0x1f88, 0x1ffc, 0x2000] {
            new.write_u32(address, 7).unwrap();
        }
        let difference = Difference {
            job: 3,
            address: 0x1f88,
            recorded: 0,
            replayed: 7,
        };
        assert_eq!(first_difference(3, &old, &new), Ok(Some(difference)));

        let chunks = changes(&old, &new).unwrap();
        let extents: Vec<_> = chunks
            .iter()
            .map(|chunk| (chunk.address, chunk.bytes.len()))
            .collect();
        assert_eq!(extents, [(0x1f80, 128), (0x2000, 64)]);
        apply(&mut old, &chunks).unwrap();
        assert_eq!(first_difference(3, &old, &new), Ok(None));
    }
}
