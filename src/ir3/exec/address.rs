//! Where each lane of a memory instruction goes, and the words that it finds there.
//!
//! An access outside a buffer that a descriptor names reads zero and stores nothing, as under robust
//! buffer access. A bare 64-bit address outside every buffer is a fault.

use byteorder::{ByteOrder, LittleEndian};

use super::host::Descriptor;
use super::lanes::{LaneMask, MAX_LANES, Vector, Word, all_if, has_lane, lanes_of};
use super::machine::Machine;
use super::scratch::Scratch;
use super::source::Reading;
use crate::Fault;
use crate::gpu::Buffer;
use crate::ir3::{AtomicSpace, Flags, Indexing, Opcode, Operand};

const VEC4_BYTES: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Global,
    /// Global memory, within the bounds of a descriptor.
    Buffer,
    Local,
    Private,
}

/// The first byte that each lane accesses.
pub(super) struct Addresses {
    pub space: Space,
    /// The bytes of one component.
    pub bytes: u8,
    first: [u64; MAX_LANES],
    /// In [`Space::Buffer`], where each lane's buffer ends.
    end: [u64; MAX_LANES],
    pub poison: LaneMask,
    /// The lanes that have left local or private memory, or have stored outside their buffer.
    overruns: LaneMask,
}

impl Addresses {
    pub fn new(space: Space, bytes: u8, poison: LaneMask) -> Self {
        Self { space, bytes, first: [0; MAX_LANES], end: [0; MAX_LANES], poison, overruns: 0 }
    }

    pub fn point_into(&mut self, lane: usize, buffer: Buffer, offset: u64) {
        self.first[lane] = buffer.address.saturating_add(offset);
        self.end[lane] = buffer.address.saturating_add(buffer.size);
    }

    /// Equal for two lanes that are sure to load the same.
    pub fn key(&self, lane: usize) -> Option<(u64, u64)> {
        let is_shared = self.space == Space::Buffer && !has_lane(self.poison, lane);
        is_shared.then_some((self.first[lane], self.end[lane]))
    }

    /// `None` beyond the end of the lane's buffer.
    fn of(&self, lane: usize, component: u16) -> Option<u64> {
        let address = self.first[lane].saturating_add(u64::from(component) * u64::from(self.bytes));
        (self.space != Space::Buffer || address.saturating_add(self.bytes.into()) <= self.end[lane]).then_some(address)
    }
}

impl Machine<'_> {
    /// The addresses of an untyped category 6 instruction.
    pub fn addresses(&mut self) -> Result<Addresses, Fault> {
        use Opcode::*;
        let opcode = self.op.instruction.opcode;
        match (opcode, opcode.atomic()) {
            (Ldl | Ldlw | Stl | Stlw, _) | (_, Some((AtomicSpace::Local, _))) => self.scratch_addresses(Space::Local),
            (Ldp | Stp, _) => self.scratch_addresses(Space::Private),
            (Ldc | LdcK, _) => self.uniform_addresses(),
            (LdibB | StibB, _) | (_, Some((AtomicSpace::Buffer, _))) => {
                let descriptors = self.descriptors()?;
                self.storage_addresses(&descriptors)
            }
            _ => self.global_addresses(),
        }
    }

    fn scratch_addresses(&mut self, space: Space) -> Result<Addresses, Fault> {
        let instruction = &self.op.instruction;
        let base = self.fetch(instruction.address(), Reading::Unsigned)?;
        let mut addresses = Addresses::new(space, instruction.ty.bytes().min(4), base.poison);
        addresses.first = base.values.map(|base| base.wrapping_add_signed(instruction.offset).into());
        Ok(addresses)
    }

    fn global_addresses(&mut self) -> Result<Addresses, Fault> {
        let instruction = &self.op.instruction;
        let low = self.fetch(instruction.address(), Reading::Unsigned)?;
        let high = self.fetch(instruction.address().advanced(1), Reading::Unsigned)?;
        let indexed = matches!(instruction.opcode, Opcode::LdgA | Opcode::StgA);
        let index = if indexed { self.fetch(instruction.srcs[3], Reading::Unsigned)? } else { Vector::splat(0) };
        let bytes = instruction.ty.bytes().min(4);
        // a6xx counts the index and its offset in components, a7xx in bytes.
        let unit = if indexed && self.program.profile.generation < 7 { bytes.into() } else { 1 };
        let mut addresses = Addresses::new(Space::Global, bytes, low.poison | high.poison | index.poison);
        for lane in lanes_of(self.executing()) {
            let base = u64::from(high.values[lane]) << 32 | u64::from(low.values[lane]);
            let offset = i64::from(index.values[lane])
                .wrapping_shl(instruction.shift.into())
                .wrapping_add(instruction.offset.into());
            addresses.first[lane] = base.wrapping_add_signed(offset.wrapping_mul(unit));
        }
        Ok(addresses)
    }

    fn uniform_addresses(&mut self) -> Result<Addresses, Fault> {
        let instruction = &self.op.instruction;
        let rows = self.fetch(instruction.address(), Reading::Unsigned)?;
        let skipped = 4 * u64::from(instruction.offset.cast_unsigned());
        let mut addresses = Addresses::new(Space::Buffer, 4, rows.poison);
        for (descriptor, lanes) in self.descriptors()? {
            let buffer = self.host.uniform_buffer(descriptor)?;
            for lane in lanes_of(lanes) {
                addresses.point_into(lane, buffer, u64::from(rows.values[lane]) * VEC4_BYTES + skipped);
            }
        }
        Ok(addresses)
    }

    /// An SSBO is indexed in components of the instruction's type.
    pub fn storage_addresses(&mut self, descriptors: &[(Descriptor, LaneMask)]) -> Result<Addresses, Fault> {
        let instruction = &self.op.instruction;
        let indices = self.fetch(instruction.address(), Reading::Unsigned)?;
        let skipped = if instruction.has(Flags::IMMEDIATE_OFFSET) { instruction.offset } else { 0 };
        let bytes = instruction.ty.bytes().min(4);
        let mut addresses = Addresses::new(Space::Buffer, bytes, indices.poison);
        for &(descriptor, lanes) in descriptors {
            let buffer = self.host.storage_buffer(descriptor)?;
            for lane in lanes_of(lanes) {
                let index = indices.values[lane].wrapping_add_signed(skipped);
                addresses.point_into(lane, buffer, u64::from(index) * u64::from(bytes));
            }
        }
        Ok(addresses)
    }

    /// The executing lanes of a category 6 instruction, split by the descriptor that they use.
    pub fn descriptors(&mut self) -> Result<Vec<(Descriptor, LaneMask)>, Fault> {
        let instruction = &self.op.instruction;
        let indices = self.descriptor_indices(instruction.resource(), instruction.indexing != Indexing::NonUniform)?;
        let set = instruction.descriptor_set;
        Ok(indices.groups(self.executing()).map(|(index, lanes)| (Descriptor { set, index }, lanes)).collect())
    }

    /// With `uniform`, all lanes use the index of the first.
    pub fn descriptor_indices(&mut self, operand: Operand, uniform: bool) -> Result<Vector, Fault> {
        let indices = if uniform {
            let index = self.fetch_uniform(operand)?;
            Vector { poison: all_if(index.poison), ..Vector::splat(index.bits) }
        } else {
            self.fetch(operand, Reading::Unsigned)?
        };
        self.warn_of_poison_choice(indices.poison, "the descriptor's index");
        Ok(indices)
    }

    /// The lanes that may change a memory. Helper lanes have private memory, but no side effects.
    pub fn storing_lanes(&self, space: Space) -> LaneMask {
        if space == Space::Private { self.executing() } else { self.executing() & self.wave.flow.kept() }
    }

    #[inline]
    pub fn load_word(&mut self, addresses: &mut Addresses, lane: usize, component: u16) -> Result<Word, Fault> {
        if has_lane(addresses.poison, lane) {
            return Ok(Word::POISON);
        }
        let Some(address) = addresses.of(lane, component) else { return Ok(Word::known(0)) };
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
        Ok(Word { bits, poison: self.context.poisoned.overlaps(address, size as u64) })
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
        if let Some((scratch, owner)) = self.scratch(addresses.space, lane) {
            match scratch.locate(owner, address, addresses.bytes.into()) {
                Some(spot) => scratch.store(spot, word),
                None => addresses.overruns |= 1 << lane,
            }
            return Ok(());
        }
        let size = usize::from(addresses.bytes);
        self.host.memory().write(address, size)?.copy_from_slice(&word.bits.to_le_bytes()[..size]);
        self.context.poisoned.mark(address, size as u64, word.poison);
        Ok(())
    }

    /// Reports the lanes that have left their memory.
    pub fn finish_access(&mut self, addresses: &Addresses) {
        match addresses.space {
            Space::Local => self.warn_of_overrun(addresses.overruns, "local", self.context.local.size()),
            Space::Private => self.warn_of_overrun(addresses.overruns, "private", self.wave.private.size()),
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
