//! Loads and stores: global, local and private memory, UBOs, SSBOs and images.

use super::address::{Addresses, Space};
use super::lanes::{LaneMask, MAX_LANES, Vector, blend, lanes_of};
use super::machine::Machine;
use super::source::Reading;
use super::texture::masked_components;
use crate::Fault;
use crate::ir3::{Flags, Opcode, Type};

/// The integer coordinates of an image access.
pub(super) struct Coordinates([Vector; 3]);

impl Coordinates {
    pub fn of(&self, lane: usize) -> [u32; 3] {
        self.0.each_ref().map(|axis| axis.values[lane])
    }

    pub fn poison(&self) -> LaneMask {
        self.0.iter().fold(0, |poison, axis| poison | axis.poison)
    }
}

impl Machine<'_> {
    pub fn memory(&mut self) -> Result<(), Fault> {
        use Opcode::*;
        let instruction = &self.op.instruction;
        match instruction.opcode {
            ResinfoB => self.image_size(),
            LdibB if instruction.has(Flags::TYPED) => self.load_image(),
            StibB if instruction.has(Flags::TYPED) => self.store_image(),
            Stg | StgA | Stl | Stlw | Stp | StibB => self.store(),
            _ => {
                let addresses = self.addresses()?;
                self.load(addresses, self.components())
            }
        }
    }

    /// The components that a category 6 instruction moves.
    pub fn components(&self) -> std::ops::Range<u8> {
        0..u8::try_from(self.op.instruction.count).unwrap_or(u8::MAX)
    }

    /// `isam.v` reads consecutive components of an SSBO.
    pub fn load_buffer_through_texture(&mut self) -> Result<(), Fault> {
        let descriptors: Vec<_> = self.bindings()?.iter().map(|binding| (binding.texture, binding.lanes)).collect();
        let addresses = self.storage_addresses(&descriptors)?;
        self.load(addresses, masked_components(self.op.instruction.mask))
    }

    fn load(&mut self, mut addresses: Addresses, components: impl Iterator<Item = u8>) -> Result<(), Fault> {
        for k in components {
            let mut result = Vector::splat(0);
            // Neighbours often agree on the address, and always do for a uniform.
            let mut last = None;
            for lane in lanes_of(self.executing()) {
                let key = addresses.key(lane);
                let word = match last {
                    Some((last_key, word)) if key.is_some() && key == last_key => word,
                    _ => self.load_word(&mut addresses, lane, k.into())?,
                };
                last = Some((key, word));
                result.set(lane, word);
            }
            self.commit(self.op.instruction.dst.advanced(k), result)?;
        }
        self.finish_access(&addresses);
        Ok(())
    }

    fn store(&mut self) -> Result<(), Fault> {
        let mut addresses = self.addresses()?;
        self.warn_of_poison_choice(addresses.poison, "the address");
        for k in self.components() {
            let source = self.op.instruction.data().advanced(k);
            let data = self.fetch(source, Reading::Unsigned)?;
            // Local and private memory keep their poison, so it is reported if it ever gets further.
            if matches!(addresses.space, Space::Global | Space::Buffer) {
                self.warn_of_poison_store(data.poison, source);
            }
            for lane in lanes_of(self.storing_lanes(addresses.space)) {
                self.store_word(&mut addresses, lane, k.into(), data.get(lane))?;
            }
        }
        self.finish_access(&addresses);
        Ok(())
    }

    pub fn coordinates(&mut self) -> Result<Coordinates, Fault> {
        let instruction = &self.op.instruction;
        let mut axes = [0; 3].map(Vector::splat);
        for (k, axis) in (0..instruction.dimensions).zip(&mut axes) {
            *axis = self.fetch(instruction.address().advanced(k), Reading::Unsigned)?;
        }
        Ok(Coordinates(axes))
    }

    fn load_image(&mut self) -> Result<(), Fault> {
        let coordinates = self.coordinates()?;
        let mut texels = [0; 4].map(|zero| Vector { poison: coordinates.poison(), ..Vector::splat(zero) });
        for (descriptor, lanes) in self.descriptors()? {
            for lane in lanes_of(lanes) {
                let texel = self.host.image_load(descriptor, coordinates.of(lane))?;
                texels.iter_mut().zip(texel).for_each(|(component, value)| component.values[lane] = value);
            }
        }
        self.components().zip(texels).try_for_each(|(k, component)| self.commit_typed(k, component))
    }

    fn store_image(&mut self) -> Result<(), Fault> {
        let instruction = &self.op.instruction;
        let coordinates = self.coordinates()?;
        self.warn_of_poison_choice(coordinates.poison(), "the address");
        let reading = if instruction.ty == Type::U8 { Reading::Unsigned } else { Reading::of(instruction.ty) };
        let mut texels = [0; 4].map(Vector::splat);
        for (k, component) in self.components().zip(&mut texels) {
            let source = instruction.data().advanced(k);
            *component = self.fetch(source, reading)?;
            self.warn_of_poison_store(component.poison, source);
        }
        for (descriptor, lanes) in self.descriptors()? {
            for lane in lanes_of(lanes & self.storing_lanes(Space::Buffer)) {
                let texel = texels.each_ref().map(|component| component.values[lane]);
                self.host.image_store(descriptor, coordinates.of(lane), texel)?;
            }
        }
        Ok(())
    }

    /// `resinfo` has no write mask: it always writes three components.
    fn image_size(&mut self) -> Result<(), Fault> {
        let mut sizes = [0; 3].map(Vector::splat);
        for (descriptor, lanes) in self.descriptors()? {
            for (axis, size) in sizes.iter_mut().zip(self.host.image_size(descriptor)?) {
                blend(&mut axis.values, &[size; MAX_LANES], lanes);
            }
        }
        (0..).zip(sizes).try_for_each(|(k, size)| self.commit(self.op.instruction.dst.advanced(k), size))
    }
}
