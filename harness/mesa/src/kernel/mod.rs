//! The kernel driver's side of the ioctls that the bridge forwards: which buffers exist, what a
//! submit holds, and which fences have been signalled.
//!
//! The offsets are those of `drm.h`, `msm_drm.h` and `lima_drm.h`.

mod ioctl;
mod sync;

use std::collections::{HashMap, HashSet};

use byteorder::{ByteOrder, LittleEndian};
use rustix::io::Errno;
use shadersim::gpu::Job;
use shadersim::ir3::Profile;
use shadersim::machine::Buffer;
use shadersim::{Family, Fault, Gpu};

pub(crate) use self::ioctl::{Ioctl, malformed};
use self::ioctl::{Outcome, word_at};
use self::sync::SyncObjects;

const GEM_CLOSE: u32 = 0x09;
const GET_PARAM: u32 = 0x40;
const LIMA_GEM_CREATE: u32 = 0x41;
const LIMA_GEM_INFO: u32 = 0x42;
const LIMA_SUBMIT: u32 = 0x43;
const MSM_SET_PARAM: u32 = 0x41;
const MSM_GEM_NEW: u32 = 0x42;
const MSM_GEM_INFO: u32 = 0x43;
const MSM_SUBMIT: u32 = 0x46;
/// No ioctl: the bridge names something that the program needs and that is not emulated.
const LACKS: u32 = 0x110;

const LIMA_PARAM_GPU_ID: u32 = 0;
const LIMA_PARAM_PP_COUNT: u32 = 1;
const LIMA_MALI400: u64 = 1;
const LIMA_PIPE_GP: u32 = 0;
const MSM_PARAM_GPU_ID: u32 = 1;
const MSM_PARAM_CHIP_ID: u32 = 3;
/// Given either of these, turnip would choose addresses that are no offsets in the memory file.
const MSM_PARAM_VA_START: u32 = 0x0e;
const MSM_PARAM_EN_VM_BIND: u32 = 0x16;
/// Those about the layout of UBWC and about sparse resources, of which the shim complains.
const MSM_PARAMS_UNKNOWN: [u32; 4] = [0x10, 0x12, 0x13, 0x15];
const MSM_INFO_ADDRESS: u32 = 1;
const MSM_BO_GPU_READONLY: u32 = 2;
const MSM_FENCE_IS_GIVEN: u32 = 0x0200_0000;
const MSM_BUFFER_SIZE: usize = 16;
const MSM_COMMAND_SIZE: usize = 32;
/// The types of command that are run: a stream, and one that restores a context.
const MSM_COMMANDS_RUN: [u32; 2] = [1, 3];

const PAGE_SIZE: u64 = 4096;

/// The chip that the drm-shim is told to be. It knows only these, so for any other we correct its
/// answers.
pub(crate) fn shim_model(profile: &Profile) -> u32 {
    const KNOWN: [u32; 17] = [
        305, 307, 320, 330, 420, 430, 510, 530, 540, 618, 630, 660, 730, 740, 750, 810, 830,
    ];
    let of_generation = KNOWN
        .into_iter()
        .rfind(|model| model / 100 <= profile.generation.into());
    if KNOWN.contains(&profile.gpu_id) {
        profile.gpu_id
    } else {
        of_generation.unwrap_or(KNOWN[0])
    }
}

/// The name by which the bridge knows the layout of a submit.
pub(crate) fn name(gpu: Gpu) -> &'static str {
    if gpu.family() == Family::Mali {
        "lima"
    } else {
        "msm"
    }
}

/// What the kernel would know of one process.
pub(crate) struct Kernel {
    family: Family,
    /// By device and handle. The address is 0 until the driver has asked for it.
    buffers: HashMap<(u32, u32), Buffer>,
    /// Those of them that the GPU may not write.
    read_only: HashSet<(u32, u32)>,
    last_fence: u32,
    sync_objects: SyncObjects,
}

impl Kernel {
    pub(crate) fn new(gpu: Gpu) -> Self {
        Self {
            family: gpu.family(),
            buffers: HashMap::new(),
            read_only: HashSet::new(),
            last_fence: 0,
            sync_objects: SyncObjects::default(),
        }
    }

    /// Every buffer that is mapped for the GPU. A real one can reach them all, not only those that
    /// a submit lists.
    pub(crate) fn buffers(&self) -> Vec<Buffer> {
        self.buffers
            .values()
            .copied()
            .filter(|buffer| buffer.address != 0)
            .collect()
    }

    /// The addresses of those that are mapped for reading only.
    pub(crate) fn read_only(&self) -> impl Iterator<Item = u64> {
        self.read_only
            .iter()
            .filter_map(|key| Some(self.buffers.get(key)?.address))
    }

    /// The buffer that an ioctl is about to free, if its process waits until that is done.
    pub(crate) fn freed_by(&self, ioctl: &Ioctl) -> Option<Buffer> {
        let handle = ioctl
            .word(0)
            .ok()
            .filter(|_| ioctl.number == GEM_CLOSE && ioctl.wants_reply)?;
        self.buffers
            .get(&(ioctl.device, handle))
            .copied()
            .filter(|buffer| buffer.address != 0)
    }

    /// The oldest unfinished job has ended, in whatever way.
    pub(crate) fn finish_job(&mut self) {
        self.sync_objects.finish_job();
    }

    /// Takes note of an ioctl and gives or corrects its answer. Returns the job if it is a submit.
    pub(crate) fn serve(&mut self, ioctl: &mut Ioctl) -> Result<Option<Job>, Fault> {
        match (self.family, ioctl.number) {
            (_, LACKS) => {
                return Err(Fault::unsupported(String::from_utf8_lossy(
                    &ioctl.arrays[0],
                )));
            }
            (_, number) if SyncObjects::serves(number) => self.sync_objects.serve(ioctl)?,
            (_, GEM_CLOSE) => drop(self.buffers.remove(&(ioctl.device, ioctl.word(0)?))),

            (Family::Adreno(profile), GET_PARAM | MSM_SET_PARAM) => {
                answer_parameter(profile, ioctl)?;
            }
            (Family::Adreno(_), MSM_GEM_NEW) => {
                let handle = ioctl.word(12)?;
                self.create(ioctl.device, handle, ioctl.double_word(0)?);
                if ioctl.word(8)? & MSM_BO_GPU_READONLY != 0 {
                    self.read_only.insert((ioctl.device, handle));
                }
            }
            (Family::Adreno(_), MSM_GEM_INFO) if ioctl.word(4)? == MSM_INFO_ADDRESS => {
                self.place(ioctl.device, ioctl.word(0)?, ioctl.double_word(8)?);
            }
            (Family::Adreno(_), MSM_SUBMIT) => return self.submit_streams(ioctl).map(Some),

            // The shim claims a Mali-450 with six fragment processors.
            (Family::Mali, GET_PARAM) => match ioctl.word(0)? {
                LIMA_PARAM_GPU_ID => ioctl.answer(8, &LIMA_MALI400.to_le_bytes())?,
                LIMA_PARAM_PP_COUNT => ioctl.answer(8, &1u64.to_le_bytes())?,
                _ => ioctl.outcome = Outcome::AskTheShim,
            },
            (Family::Mali, LIMA_GEM_CREATE) => {
                self.create(ioctl.device, ioctl.word(8)?, ioctl.word(0)?.into());
            }
            (Family::Mali, LIMA_GEM_INFO) => {
                self.place(ioctl.device, ioctl.word(0)?, ioctl.word(4)?.into());
            }
            (Family::Mali, LIMA_SUBMIT) => {
                let frame = ioctl.arrays[0]
                    .chunks_exact(4)
                    .map(LittleEndian::read_u32)
                    .collect();
                return Ok(Some(if ioctl.word(4)? == LIMA_PIPE_GP {
                    Job::MaliGp(frame)
                } else {
                    Job::MaliPp(frame)
                }));
            }
            _ => {}
        }
        Ok(None)
    }

    fn create(&mut self, device: u32, handle: u32, size: u64) {
        let size = size.checked_next_multiple_of(PAGE_SIZE).unwrap_or(0);
        self.buffers
            .insert((device, handle), Buffer { address: 0, size });
        self.read_only.remove(&(device, handle));
    }

    fn place(&mut self, device: u32, handle: u32, address: u64) {
        // A device that is closed frees its buffers without an ioctl for each.
        if let Some(Buffer { size, .. }) = self.buffers.remove(&(device, handle)) {
            let end = address.saturating_add(size);
            self.buffers.retain(|_, old| {
                old.address >= end || old.address.saturating_add(old.size) <= address
            });
            self.buffers
                .insert((device, handle), Buffer { address, size });
        }
    }

    fn submit_streams(&mut self, ioctl: &mut Ioctl) -> Result<Job, Fault> {
        if ioctl.word(0)? & MSM_FENCE_IS_GIVEN == 0 {
            self.last_fence = self.last_fence.wrapping_add(1);
            ioctl.answer(4, &self.last_fence.to_le_bytes())?;
        }
        let [listed_buffers, commands, signals] = &ioctl.arrays;
        let streams = commands.chunks_exact(MSM_COMMAND_SIZE).map(|command| {
            let kind = word_at(command, 0)?;
            if !MSM_COMMANDS_RUN.contains(&kind) {
                return Err(Fault::unsupported(format!(
                    "a submit's command of type {kind}"
                )));
            }
            let index = word_at(command, 4)?;
            let offset = word_at(command, 8)?;
            let size = word_at(command, 12)?;
            let handle = word_at(listed_buffers, index as usize * MSM_BUFFER_SIZE + 4)?;
            // An unknown buffer becomes address 0, which the emulator reports as out of bounds.
            let base = self
                .buffers
                .get(&(ioctl.device, handle))
                .map_or(0, |buffer| buffer.address);
            Ok(Buffer {
                address: base.saturating_add(offset.into()),
                size: size.into(),
            })
        });
        let streams = streams.collect::<Result<_, _>>();
        self.sync_objects.submit(signals)?;
        streams.map(Job::Adreno).inspect_err(|_| self.finish_job())
    }
}

fn answer_parameter(profile: &Profile, ioctl: &mut Ioctl) -> Result<(), Fault> {
    let is_other_chip = shim_model(profile) != profile.gpu_id;
    ioctl.outcome = match ioctl.word(4)? {
        MSM_PARAM_GPU_ID if is_other_chip => {
            return ioctl.answer(8, &u64::from(profile.gpu_id).to_le_bytes());
        }
        MSM_PARAM_CHIP_ID if is_other_chip => {
            return ioctl.answer(8, &profile.chip_id().to_le_bytes());
        }
        MSM_PARAM_VA_START | MSM_PARAM_EN_VM_BIND => Outcome::Fails(Errno::INVAL),
        parameter if MSM_PARAMS_UNKNOWN.contains(&parameter) => Outcome::Fails(Errno::INVAL),
        _ => Outcome::AskTheShim,
    };
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ioctl(number: u32, argument: &[u32], arrays: [&[u32]; 2]) -> Ioctl {
        Ioctl::of_words(number, argument, &arrays)
    }

    #[test]
    fn a_submit_names_streams_in_live_buffers() {
        let mut kernel = Kernel::new("a630".parse().unwrap());
        kernel
            .serve(&mut ioctl(MSM_GEM_NEW, &[100, 0, 0, 7], [&[], &[]]))
            .unwrap();
        kernel
            .serve(&mut ioctl(
                MSM_GEM_INFO,
                &[7, MSM_INFO_ADDRESS, 0x8000, 0],
                [&[], &[]],
            ))
            .unwrap();
        assert_eq!(
            kernel.buffers(),
            [Buffer {
                address: 0x8000,
                size: 4096
            }]
        );

        let mut submit = ioctl(
            MSM_SUBMIT,
            &[0, 0],
            [&[0, 7, 0, 0], &[1, 0, 0x40, 24, 0, 0, 0, 0]],
        );
        let job = kernel.serve(&mut submit).unwrap();
        assert_eq!(
            (job, submit.word(4).unwrap()),
            (
                Some(Job::Adreno(vec![Buffer {
                    address: 0x8040,
                    size: 24
                }])),
                1
            )
        );

        kernel
            .serve(&mut ioctl(GEM_CLOSE, &[7], [&[], &[]]))
            .unwrap();
        assert_eq!(kernel.buffers(), []);
        assert!(
            kernel
                .serve(&mut ioctl(MSM_SUBMIT, &[0], [&[], &[]]))
                .is_err()
        );
    }

    #[test]
    fn a_buffer_is_read_only_until_its_handle_is_used_again() {
        let mut kernel = Kernel::new("a630".parse().unwrap());
        for (flags, read_only) in [(MSM_BO_GPU_READONLY, &[0x8000][..]), (0, &[])] {
            kernel
                .serve(&mut ioctl(MSM_GEM_NEW, &[100, 0, flags, 7], [&[], &[]]))
                .unwrap();
            kernel
                .serve(&mut ioctl(
                    MSM_GEM_INFO,
                    &[7, MSM_INFO_ADDRESS, 0x8000, 0],
                    [&[], &[]],
                ))
                .unwrap();
            assert_eq!(kernel.read_only().collect::<Vec<_>>(), read_only);
        }
    }

    #[test]
    fn a_chip_that_the_shim_lacks_is_answered_for() {
        let mut query = ioctl(GET_PARAM, &[0x10, MSM_PARAM_GPU_ID, 660, 0], [&[], &[]]);
        Kernel::new("a650".parse().unwrap())
            .serve(&mut query)
            .unwrap();
        assert_eq!(query.double_word(8).unwrap(), 650);
    }
}
