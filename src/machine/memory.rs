//! GPU memory: one flat address space, of which a job may touch only its own buffers.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use byteorder::{ByteOrder, LittleEndian};
use memmap2::{MmapMut, MmapOptions, RemapOptions};

use super::trail::Trail;
use crate::Fault;

/// The size of the address space, which is that of the file behind Mesa's drm-shim.
const ADDRESS_SPACE: usize = 1 << 32;
/// Private memory starts with this much, and doubles.
const FIRST_SIZE: usize = 1 << 20;

/// A range of GPU addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Buffer {
    /// The first byte.
    pub address: u64,
    /// The length in bytes.
    pub size: u64,
}

/// The address space, with every access checked against the current buffers.
pub struct Memory {
    bytes: MmapMut,
    /// Sorted by address.
    buffers: Vec<Buffer>,
    /// The one in which the last search has ended. The next mostly does too.
    last_found: AtomicUsize,
    /// The addresses of those that a job must not write, sorted.
    read_only: Vec<u64>,
    /// Present while writes are only being tried out.
    journal: Option<Journal>,
    /// What it maps, if it is shared.
    file: Option<File>,
    /// Present in a fork.
    trail: Option<Trail>,
}

/// The ranges that have been written, in order, and what each held before.
#[derive(Default)]
struct Journal {
    ranges: Vec<Range<usize>>,
    old_bytes: Vec<u8>,
}

impl Memory {
    /// Memory of this process alone, all zero and with no buffers. It grows with them, so that it
    /// works under a cap on the address space, and only touched pages take up room.
    pub fn private() -> io::Result<Self> {
        let bytes = MmapOptions::new()
            .len(FIRST_SIZE)
            .no_reserve_swap()
            .map_anon()?;
        Ok(Self::of(bytes))
    }

    fn of(bytes: MmapMut) -> Self {
        Self {
            bytes,
            buffers: Vec::new(),
            last_found: AtomicUsize::new(0),
            read_only: Vec::new(),
            journal: None,
            file: None,
            trail: None,
        }
    }

    /// The memory of a driver in another process, for which GPU address equals offset in `file`.
    #[allow(unsafe_code)]
    pub fn shared(file: &File) -> io::Result<Self> {
        file.set_len(ADDRESS_SPACE as u64)?;
        // SAFETY: the driver does not shrink the file, and it waits for our reply while a job runs,
        // so the job's buffers hold still. Were it to write anyway, any bytes are valid `u8`s.
        let bytes = unsafe { MmapOptions::new().len(ADDRESS_SPACE).map_mut(file)? };
        Ok(Self {
            file: Some(file.try_clone()?),
            ..Self::of(bytes)
        })
    }

    /// A copy of shared memory for another thread, which costs only the pages that it writes. This
    /// one must not be written while that thread runs.
    #[allow(unsafe_code)]
    pub(crate) fn fork(&self) -> Option<Self> {
        let file = self.file.as_ref().filter(|_| self.journal.is_none())?;
        // SAFETY: as in `shared`.
        let bytes = unsafe {
            MmapOptions::new()
                .len(ADDRESS_SPACE)
                .no_reserve_swap()
                .map_copy(file)
        };
        Some(Self {
            buffers: self.buffers.clone(),
            read_only: self.read_only.clone(),
            trail: Some(Trail::default()),
            ..Self::of(bytes.ok()?)
        })
    }

    /// Whether this fork may have met a byte that another has written.
    pub(crate) fn depends_on(&self, earlier: &Self) -> bool {
        let trails = self.trail.as_ref().zip(earlier.trail.as_ref());
        trails.is_none_or(|(own, earlier)| own.meets_writes_of(earlier))
    }

    /// Takes over what a fork has written.
    pub(crate) fn join(&mut self, fork: &Self) {
        for range in fork.trail.iter().flat_map(Trail::writes) {
            self.bytes[range.clone()].copy_from_slice(&fork.bytes[range]);
        }
    }

    /// Replaces the set of buffers that may be touched. They must not overlap.
    pub fn set_buffers(&mut self, buffers: &[Buffer]) {
        self.buffers.clear();
        self.buffers.extend_from_slice(buffers);
        self.buffers.sort_unstable();
        let end = buffers
            .iter()
            .map(|buffer| buffer.address.saturating_add(buffer.size))
            .max()
            .unwrap_or(0);
        self.grow_to(end.min(ADDRESS_SPACE as u64) as usize);
    }

    /// Replaces the set of buffers that may only be read, each named by its address.
    pub fn set_read_only(&mut self, addresses: impl IntoIterator<Item = u64>) {
        self.read_only = addresses.into_iter().collect();
        self.read_only.sort_unstable();
    }

    /// If that fails, an access beyond the old size says so.
    #[allow(unsafe_code)]
    fn grow_to(&mut self, size: usize) {
        if size > self.bytes.len() {
            // SAFETY: shared memory has its full size from the start, so this mapping has no file
            // whose end it could pass.
            drop(unsafe {
                self.bytes
                    .remap(size.next_power_of_two(), RemapOptions::new().may_move(true))
            });
        }
    }

    /// The buffers that may be touched, in address order.
    pub fn buffers(&self) -> &[Buffer] {
        &self.buffers
    }

    /// The buffer that holds an address.
    #[inline]
    pub fn buffer_at(&self, address: u64) -> Option<Buffer> {
        let starts_below = |buffer: &Buffer| buffer.address <= address;
        let mut last = self.last_found.load(Ordering::Relaxed);
        if !self.buffers.get(last).is_some_and(starts_below)
            || self.buffers.get(last + 1).is_some_and(starts_below)
        {
            last = self.buffers.partition_point(starts_below).checked_sub(1)?;
            self.last_found.store(last, Ordering::Relaxed);
        }
        let buffer = self.buffers[last];
        (address - buffer.address < buffer.size).then_some(buffer)
    }

    /// Borrows bytes that lie within one buffer.
    #[inline]
    pub fn read(&self, address: u64, size: usize) -> Result<&[u8], Fault> {
        let range = self.locate(address, size)?;
        if let Some(trail) = &self.trail
            && let Some(buffer) = self.buffer_at(address)
        {
            trail.note_read(buffer, &range);
        }
        Ok(&self.bytes[range])
    }

    /// Borrows bytes that lie within one buffer, to change them.
    pub fn write(&mut self, address: u64, size: usize) -> Result<&mut [u8], Fault> {
        let range = self.locate(address, size)?;
        let is_read_only = |buffer: Buffer| self.read_only.binary_search(&buffer.address).is_ok();
        if size > 0
            && !self.read_only.is_empty()
            && self.buffer_at(address).is_some_and(is_read_only)
        {
            return Err(Fault::ReadOnly { address, size });
        }
        if let Some(journal) = &mut self.journal {
            journal.ranges.push(range.clone());
            journal
                .old_bytes
                .extend_from_slice(&self.bytes[range.clone()]);
        }
        if let Some(trail) = &mut self.trail {
            trail.note_write(range.clone());
        }
        Ok(&mut self.bytes[range])
    }

    /// Does some work, looks at what it has left and where it has written, and undoes it.
    pub fn try_out<T, U>(
        &mut self,
        work: impl FnOnce(&mut Self) -> T,
        look: impl FnOnce(T, &Self, &[Range<usize>]) -> U,
    ) -> U {
        self.journal = Some(Journal::default());
        let outcome = work(self);
        let Journal { ranges, old_bytes } = self.journal.take().unwrap_or_default();
        let seen = look(outcome, self, &ranges);
        let mut end = old_bytes.len();
        for range in ranges.into_iter().rev() {
            let start = end - range.len();
            self.bytes[range].copy_from_slice(&old_bytes[start..end]);
            end = start;
        }
        seen
    }

    /// Reads one little-endian word.
    pub fn read_u32(&self, address: u64) -> Result<u32, Fault> {
        self.read(address, 4).map(LittleEndian::read_u32)
    }

    /// Reads `count` little-endian words.
    pub fn read_words(&self, address: u64, count: usize) -> Result<Vec<u32>, Fault> {
        let bytes = self.read(address, count.saturating_mul(4))?;
        Ok(bytes.chunks_exact(4).map(LittleEndian::read_u32).collect())
    }

    /// Writes one little-endian word.
    pub fn write_u32(&mut self, address: u64, value: u32) -> Result<(), Fault> {
        LittleEndian::write_u32(self.write(address, 4)?, value);
        Ok(())
    }

    #[inline]
    fn locate(&self, address: u64, size: usize) -> Result<Range<usize>, Fault> {
        if size == 0 {
            return Ok(0..0);
        }
        let end = address
            .checked_add(size as u64)
            .filter(|&end| end <= ADDRESS_SPACE as u64);
        match (self.buffer_at(address), end) {
            (Some(buffer), Some(end)) if end - buffer.address <= buffer.size => {
                match end as usize {
                    end if end <= self.bytes.len() => Ok(address as usize..end),
                    end => Err(Fault::unsupported(format!(
                        "{end} bytes of GPU memory, which this machine does not grant"
                    ))),
                }
            }
            _ => Err(Fault::OutOfBounds { address, size }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn memory() -> Memory {
        let mut memory = Memory::private().unwrap();
        memory.set_buffers(&[
            Buffer {
                address: 0x2000,
                size: 0x1000,
            },
            Buffer {
                address: 0x1000,
                size: 0x1000,
            },
        ]);
        memory
    }

    #[test]
    fn growing_keeps_the_old_bytes_and_adds_zeros() {
        let mut memory = memory();
        memory.write_u32(0x1000, 7).unwrap();
        memory.set_buffers(&[Buffer {
            address: 0x1000,
            size: 64 << 20,
        }]);
        assert_eq!(
            [0x1000, 64 << 20].map(|address| memory.read_u32(address)),
            [Ok(7), Ok(0)]
        );
    }

    #[test]
    fn a_read_only_buffer_refuses_writes_and_its_neighbour_takes_them() {
        let mut memory = memory();
        memory.set_read_only([0x2000]);
        assert_eq!(
            memory.write_u32(0x2004, 1),
            Err(Fault::ReadOnly {
                address: 0x2004,
                size: 4
            })
        );
        assert_eq!(
            (memory.write_u32(0x1ffc, 1), memory.read_u32(0x2004)),
            (Ok(()), Ok(0))
        );
    }

    #[test]
    fn writes_that_are_tried_out_are_seen_and_then_undone() {
        let mut memory = memory();
        memory.write_u32(0x1000, 7).unwrap();
        let write_twice =
            |memory: &mut Memory| memory.write_u32(0x1000, 8).and(memory.write_u32(0x1000, 9));
        assert_eq!(
            memory.try_out(write_twice, |_, memory, ranges| (
                memory.read_u32(0x1000),
                ranges.len()
            )),
            (Ok(9), 2)
        );
        assert_eq!(memory.read_u32(0x1000), Ok(7));
    }

    #[test]
    fn an_access_stays_within_one_buffer() {
        let memory = memory();
        assert_eq!(memory.read_u32(0x1ffc), Ok(0));
        for address in [0xfff, 0x1ffe, 0x3000, u64::MAX] {
            assert_eq!(
                memory.read_u32(address),
                Err(Fault::OutOfBounds { address, size: 4 })
            );
        }
    }
}
