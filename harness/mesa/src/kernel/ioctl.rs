//! An ioctl as the bridge sends it, and its reply.

use std::io::{self, Read};

use byteorder::{ByteOrder, LittleEndian, ReadBytesExt};
use rustix::io::Errno;
use shadersim::Fault;

/// Far above any real submit. It keeps a driver that has corrupted itself from exhausting our
/// memory.
const MAX_PART_SIZE: u32 = 16 << 20;

/// What becomes of an ioctl whose process waits for us.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Outcome {
    #[default]
    Succeeds,
    Fails(Errno),
    /// The shim, which has not been asked yet, gives the answer.
    AskTheShim,
}

/// One forwarded ioctl.
#[derive(Default)]
pub(crate) struct Ioctl {
    pub(crate) number: u32,
    /// The descriptor that it was made on. Each has its own buffer handles.
    pub(crate) device: u32,
    /// Whether the driver waits for `outcome` and `argument` to be sent back.
    pub(crate) wants_reply: bool,
    pub(crate) argument: Vec<u8>,
    /// The arrays that the argument points at, in the order of the table in `c/bridge.c`.
    pub(crate) arrays: [Vec<u8>; 3],
    pub(crate) outcome: Outcome,
}

impl Ioctl {
    pub(crate) fn read(bridge: &mut impl Read) -> io::Result<Self> {
        let mut header = [0; 7];
        bridge.read_u32_into::<LittleEndian>(&mut header)?;
        let [number, device, wants_reply, sizes @ ..] = header;
        let mut part = |size: u32| {
            if size > MAX_PART_SIZE {
                return Err(io::ErrorKind::InvalidData.into());
            }
            let mut bytes = vec![0; size as usize];
            bridge.read_exact(&mut bytes).map(|()| bytes)
        };
        Ok(Self {
            number,
            device,
            wants_reply: wants_reply != 0,
            argument: part(sizes[0])?,
            arrays: [part(sizes[1])?, part(sizes[2])?, part(sizes[3])?],
            outcome: Outcome::Succeeds,
        })
    }

    /// The bytes that the waiting process reads.
    pub(crate) fn reply(&self) -> Vec<u8> {
        let error = match self.outcome {
            Outcome::Succeeds => 0,
            Outcome::Fails(errno) => errno.raw_os_error(),
            Outcome::AskTheShim => -1,
        };
        [&error.to_le_bytes()[..], &self.argument].concat()
    }

    pub(super) fn word(&self, offset: usize) -> Result<u32, Fault> {
        word_at(&self.argument, offset)
    }

    pub(super) fn double_word(&self, offset: usize) -> Result<u64, Fault> {
        double_word_at(&self.argument, offset)
    }

    pub(super) fn answer(&mut self, offset: usize, bytes: &[u8]) -> Result<(), Fault> {
        self.argument
            .get_mut(offset..offset + bytes.len())
            .ok_or_else(malformed)?
            .copy_from_slice(bytes);
        Ok(())
    }

    /// One that has these words.
    #[cfg(test)]
    pub(super) fn of_words(number: u32, argument: &[u32], arrays: &[&[u32]]) -> Self {
        let bytes = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect();
        Self {
            number,
            device: 5,
            wants_reply: true,
            argument: bytes(argument),
            arrays: std::array::from_fn(|index| bytes(arrays.get(index).unwrap_or(&&[][..]))),
            outcome: Outcome::Succeeds,
        }
    }
}

pub(super) fn word_at(bytes: &[u8], offset: usize) -> Result<u32, Fault> {
    bytes
        .get(offset..offset + 4)
        .map(LittleEndian::read_u32)
        .ok_or_else(malformed)
}

pub(super) fn double_word_at(bytes: &[u8], offset: usize) -> Result<u64, Fault> {
    Ok(u64::from(word_at(bytes, offset)?) | u64::from(word_at(bytes, offset + 4)?) << 32)
}

pub(crate) fn malformed() -> Fault {
    Fault::unsupported("the driver made a malformed ioctl")
}
