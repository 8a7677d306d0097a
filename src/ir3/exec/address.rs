//! Where each lane of a memory instruction goes, and the words that it finds there.
//!
//! An access outside a buffer that a descriptor names reads zero and stores nothing, as under
//! robust buffer access. A bare 64-bit address outside every buffer is a fault.

use std::ops::Range;

use byteorder::{ByteOrder, LittleEndian};

use super::host::Descriptor;
use super::machine::Machine;
use super::operands::Location;
use super::scratch::Scratch;
use crate::Fault;
use crate::ir3::semantics::lanes::{LaneMask, MAX_LANES, Vector, Word, all_if, has_lane, lanes_of};
use crate::ir3::semantics::memory::{Address, Base, Resource, Space, StorageBuffer};
use crate::ir3::semantics::source::Source;
use crate::machine::Buffer;
use crate::machine::observer::Direction;

const VEC4_BYTES: u64 = 16;

/// The first byte that each lane accesses.
pub(super) struct Addresses {
    pub space: Space,
    /// The bytes of one component.
    pub bytes: u8,
    first: [u64; MAX_LANES],
    /// In [`Space::Buffer`], where each lane's buffer ends.
    end: [u64; MAX_LANES],
    /// And how long that buffer is.
    size: [u32; MAX_LANES],
    pub poison: LaneMask,
    /// The lanes that have left local or private memory, or have stored outside their buffer.
    overruns: LaneMask,
}

impl Addresses {
    pub fn new(space: Space, bytes: u8) -> Self {
        Self {
            space,
            bytes,
            first: [0; MAX_LANES],
            end: [0; MAX_LANES],
            size: [0; MAX_LANES],
            poison: 0,
            overruns: 0,
        }
    }

    pub fn point_into(&mut self, lane: usize, buffer: Buffer, offset: u64) {
        self.first[lane] = buffer.address.saturating_add(offset);
        self.end[lane] = buffer.address.saturating_add(buffer.size);
        self.size[lane] = buffer.size as u32;
    }

    /// The lanes whose first byte lies in a range.
    pub fn lanes_within(&self, range: &Range<u64>) -> LaneMask {
        let is_within = |first| LaneMask::from(range.contains(first));
        self.first
            .iter()
            .rfold(0, |lanes, first| lanes << 1 | is_within(first))
    }

    /// Equal for two lanes that are sure to load the same.
    pub fn key(&self, lane: usize) -> Option<(u64, u64)> {
        let is_shared = self.space == Space::Buffer && !has_lane(self.poison, lane);
        is_shared.then_some((self.first[lane], self.end[lane]))
    }

    /// `None` beyond the end of the lane's buffer.
    fn of(&self, lane: usize, component: u16) -> Option<u64> {
        let address = self.first[lane].saturating_add(u64::from(component) * u64::from(self.bytes));
        (self.space != Space::Buffer || address.saturating_add(self.bytes.into()) <= self.end[lane])
            .then_some(address)
    }
}

impl Machine<'_> {
    /// Works out where each executing lane goes.
    pub fn addresses(&mut self, address: &Address) -> Result<Addresses, Fault> {
        let mut addresses = Addresses::new(address.space(), address.bytes);
        match &address.base {
            Base::Scratch { start, offset, .. } => {
                let start = self.fetch(start)?;
                addresses.poison = start.poison;
                addresses.first = start
                    .values
                    .map(|start| start.wrapping_add_signed(*offset).into());
            }
            Base::Global {
                pointer,
                index,
                shift,
                offset,
                unit,
            } => {
                let low = self.fetch(&pointer[0])?;
                let high = self.fetch(&pointer[1])?;
                let index = self.fetch_or_zero(index.as_ref())?;
                addresses.poison = low.poison | high.poison | index.poison;
                for lane in lanes_of(self.executing()) {
                    let base = u64::from(high.values[lane]) << 32 | u64::from(low.values[lane]);
                    let scaled = i64::from(index.values[lane]).wrapping_shl((*shift).into());
                    let bytes = scaled
                        .wrapping_add((*offset).into())
                        .wrapping_mul((*unit).into());
                    addresses.first[lane] = base.wrapping_add_signed(bytes);
                }
            }
            Base::Uniform {
                buffer,
                row,
                skipped,
            } => {
                let rows = self.fetch(row)?;
                addresses.poison = rows.poison;
                for (descriptor, lanes) in self.descriptors(buffer)? {
                    let buffer = self.host.uniform_buffer(descriptor)?;
                    for lane in lanes_of(lanes) {
                        let offset =
                            u64::from(rows.values[lane]) * VEC4_BYTES + 4 * u64::from(*skipped);
                        addresses.point_into(lane, buffer, offset);
                    }
                }
            }
            Base::Storage {
                buffer,
                index,
                skipped,
                unit,
            } => {
                let descriptors = self.storage_descriptors(buffer)?;
                let indices = self.fetch(index)?;
                addresses.poison = indices.poison;
                for (descriptor, lanes) in descriptors {
                    let buffer = self.host.storage_buffer(descriptor)?;
                    for lane in lanes_of(lanes) {
                        let index = indices.values[lane].wrapping_add_signed(*skipped);
                        addresses.point_into(lane, buffer, u64::from(index) * u64::from(*unit));
                    }
                }
            }
            // A texel is a buffer of up to two words, and outside the image one of none.
            Base::Texel(texel) => {
                let coordinates = self.coordinates(texel)?;
                addresses.poison = coordinates.poison();
                for (descriptor, lanes) in self.descriptors(&texel.image)? {
                    for lane in lanes_of(lanes) {
                        if let Some(address) =
                            self.host.image_address(descriptor, coordinates.of(lane))?
                        {
                            addresses.point_into(lane, Buffer { address, size: 8 }, 0);
                        }
                    }
                }
            }
        }
        Ok(addresses)
    }

    fn storage_descriptors(
        &mut self,
        buffer: &StorageBuffer,
    ) -> Result<Vec<(Descriptor, LaneMask)>, Fault> {
        match buffer {
            StorageBuffer::Direct(resource) => self.descriptors(resource),
            StorageBuffer::AsTexture(binding) => {
                let bindings = self.bindings(binding)?;
                Ok(bindings
                    .iter()
                    .map(|binding| (binding.texture, binding.lanes))
                    .collect())
            }
        }
    }

    /// The executing lanes, split by the descriptor that they use.
    pub fn descriptors(
        &mut self,
        resource: &Resource,
    ) -> Result<Vec<(Descriptor, LaneMask)>, Fault> {
        let indices = self.descriptor_indices(&resource.index, resource.is_uniform)?;
        let groups = indices.groups(self.executing());
        Ok(groups
            .map(|(index, lanes)| {
                (
                    Descriptor {
                        set: resource.set,
                        index,
                    },
                    lanes,
                )
            })
            .collect())
    }

    /// With `uniform`, all lanes use the index of the first.
    pub fn descriptor_indices(&mut self, source: &Source, uniform: bool) -> Result<Vector, Fault> {
        let indices = if uniform {
            let index = self.fetch_uniform(source)?;
            Vector {
                poison: all_if(index.poison),
                ..Vector::splat(index.bits)
            }
        } else {
            self.fetch(source)?
        };
        self.warn_of_poison_choice(indices.poison, "the descriptor's index");
        Ok(indices)
    }

    /// The lanes that may change a memory. Helper lanes have private memory, but no side effects.
    pub fn storing_lanes(&self, space: Space) -> LaneMask {
        if space == Space::Private {
            self.executing()
        } else {
            self.executing() & self.wave.flow.kept()
        }
    }

    /// Tells any observer of one lane's access.
    #[inline(always)]
    pub fn observe_memory(
        &mut self,
        direction: Direction,
        addresses: &Addresses,
        lane: usize,
        component: u16,
        word: Word,
    ) {
        if self.is_observed
            && let Some(address) = addresses.of(lane, component)
        {
            let start = addresses.end[lane].saturating_sub(addresses.size[lane].into());
            let place = Location::Memory {
                space: addresses.space,
                offset: address.saturating_sub(start),
                bytes: addresses.bytes,
            };
            self.observe_word(direction, place, 1 << lane, word);
        }
    }

    #[inline]
    pub fn load_word(
        &mut self,
        addresses: &mut Addresses,
        lane: usize,
        component: u16,
    ) -> Result<Word, Fault> {
        if has_lane(addresses.poison, lane) {
            return Ok(Word::POISON);
        }
        let Some(address) = addresses.of(lane, component) else {
            return Ok(Word::known(0));
        };
        let size = usize::from(addresses.bytes);
        if let Some((scratch, owner)) = self.scratch(addresses.space, lane) {
            let spot = scratch.locate(owner, address, addresses.bytes.into());
            if spot.is_none() {
                addresses.overruns |= 1 << lane;
            }
            return Ok(spot.map_or(Word::POISON, |spot| scratch.load(spot)));
        }
        let bits = match self.host.memory().read(address, size) {
            Ok(bytes) if size == 4 => LittleEndian::read_u32(bytes),
            Ok(bytes) => LittleEndian::read_uint(bytes, size) as u32,
            Err(fault) => match self.host.mapped_word(address) {
                Some(bits) => bits,
                // A helper lane extrapolates its inputs, so its address may be anywhere.
                None if has_lane(self.wave.flow.helpers, lane) => return Ok(Word::POISON),
                None => return Err(fault),
            },
        };
        Ok(Word {
            bits,
            poison: self.context.poisoned.overlaps(address, size as u64),
        })
    }

    #[inline]
    pub fn store_word(
        &mut self,
        addresses: &mut Addresses,
        lane: usize,
        component: u16,
        word: Word,
    ) -> Result<(), Fault> {
        let Some(address) = addresses.of(lane, component) else {
            addresses.overruns |= 1 << lane;
            return Ok(());
        };
        self.observe_memory(Direction::Write, addresses, lane, component, word);
        if let Some((scratch, owner)) = self.scratch(addresses.space, lane) {
            match scratch.locate(owner, address, addresses.bytes.into()) {
                Some(spot) => scratch.store(spot, word),
                None => addresses.overruns |= 1 << lane,
            }
            return Ok(());
        }
        let size = usize::from(addresses.bytes);
        self.host
            .memory()
            .write(address, size)?
            .copy_from_slice(&word.bits.to_le_bytes()[..size]);
        self.context
            .poisoned
            .mark(address, size as u64, word.poison);
        Ok(())
    }

    /// Reports the lanes that have left their memory.
    pub fn finish_access(&mut self, addresses: &Addresses) {
        match addresses.space {
            Space::Local => {
                self.warn_of_overrun(addresses.overruns, "local", self.context.local.size());
            }
            Space::Private => {
                self.warn_of_overrun(addresses.overruns, "private", self.wave.private.size());
            }
            Space::Buffer => self.warn_of_dropped_store(addresses.overruns),
            Space::Global => {}
        }
    }

    /// The memory outside the GPU's address space that a lane reaches, and its owner there.
    #[inline]
    fn scratch(&mut self, space: Space, lane: usize) -> Option<(&mut Scratch, usize)> {
        match space {
            Space::Local => Some((&mut self.context.local, 0)),
            Space::Private => Some((&mut self.wave.private, lane)),
            Space::Global | Space::Buffer => None,
        }
    }
}
