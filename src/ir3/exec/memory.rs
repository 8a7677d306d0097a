//! Loads and stores: global, local and private memory, UBOs, SSBOs and images.

use super::machine::Machine;
use crate::Fault;
use crate::ir3::semantics::lanes::{LaneMask, MAX_LANES, Vector, blend, lanes_of, update};
use crate::ir3::semantics::memory::{Address, MemoryAccess, Resource, Space, Texel};
use crate::ir3::semantics::source::{Results, Source, masked_components};
use crate::machine::observer::Direction;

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
    pub fn memory(&mut self, access: &MemoryAccess) -> Result<(), Fault> {
        match access {
            MemoryAccess::Load { address, results } => self.load(address, results),
            MemoryAccess::Store { address, data } => self.store(address, data),
            MemoryAccess::Atomic(atomic) => self.atomic(atomic),
            MemoryAccess::LoadTexel { texel, results } => self.load_texel(texel, results),
            MemoryAccess::StoreTexel { texel, data } => self.store_texel(texel, data),
            MemoryAccess::ImageSize { image, results } => self.image_size(image, results),
            MemoryAccess::FillConsts(fill) => self.fill_consts(fill),
        }
    }

    fn load(&mut self, address: &Address, results: &Results) -> Result<(), Fault> {
        let mut addresses = self.addresses(address)?;
        for (number, destination) in results.destinations.iter().enumerate() {
            self.observe_operation(number);
            let component = destination.component.into();
            let mut result = Vector::splat(0);
            // Neighbours often agree on the address, and always do for a uniform.
            let mut last = None;
            for lane in lanes_of(self.executing()) {
                let key = addresses.key(lane);
                let word = match last {
                    Some((last_key, word)) if key.is_some() && key == last_key => word,
                    _ => self.load_word(&mut addresses, lane, component)?,
                };
                last = Some((key, word));
                result.set(lane, word);
            }
            if self.is_observed {
                for lane in lanes_of(self.executing()) {
                    self.observe_memory(
                        Direction::Read,
                        &addresses,
                        lane,
                        component,
                        result.get(lane),
                    );
                }
            }
            self.commit_to(destination.target, 0, result);
        }
        self.finish_access(&addresses);
        Ok(())
    }

    fn store(&mut self, address: &Address, data: &[Source]) -> Result<(), Fault> {
        let mut addresses = self.addresses(address)?;
        self.warn_of_poison_choice(addresses.poison, "the address");
        for (component, source) in (0..).zip(data) {
            self.observe_operation(component.into());
            let values = self.fetch(source)?;
            if addresses.space != Space::Private {
                self.let_poison_out(values.poison & self.executing());
            }
            // Local and private memory keep their poison, so it is reported if it ever gets
            // further.
            if values.poison != 0 && matches!(addresses.space, Space::Global | Space::Buffer) {
                let handed_on = addresses.lanes_within(&self.context.poisoned.handed_on);
                self.warn_of_poison_store(values.poison & !handed_on, source.name);
            }
            for lane in lanes_of(self.storing_lanes(addresses.space)) {
                self.store_word(&mut addresses, lane, component, values.get(lane))?;
            }
        }
        self.finish_access(&addresses);
        Ok(())
    }

    pub fn coordinates(&mut self, texel: &Texel) -> Result<Coordinates, Fault> {
        let mut axes = [0; 3].map(Vector::splat);
        for (axis, source) in axes.iter_mut().zip(&texel.coordinates) {
            *axis = self.fetch(source)?;
        }
        update(&mut axes[0].values, |x| {
            x.wrapping_add_signed(texel.skipped)
        });
        Ok(Coordinates(axes))
    }

    fn load_texel(&mut self, texel: &Texel, results: &Results) -> Result<(), Fault> {
        let coordinates = self.coordinates(texel)?;
        let mut components = [[0; MAX_LANES]; 4];
        for (descriptor, lanes) in self.descriptors(&texel.image)? {
            for lane in lanes_of(lanes) {
                let loaded = self.host.image_load(descriptor, coordinates.of(lane))?;
                for (component, value) in components.iter_mut().zip(loaded) {
                    component[lane] = value;
                }
            }
        }
        self.commit_components(results, &components, coordinates.poison());
        Ok(())
    }

    fn store_texel(&mut self, texel: &Texel, data: &[Source]) -> Result<(), Fault> {
        let coordinates = self.coordinates(texel)?;
        self.warn_of_poison_choice(coordinates.poison(), "the address");
        let descriptors = self.descriptors(&texel.image)?;
        let mut held = 0;
        for &(descriptor, _) in &descriptors {
            held |= self.host.image_components(descriptor)?;
        }
        let mut components = [0; 4].map(Vector::splat);
        for index in masked_components(held).map(usize::from) {
            if let Some(source) = data.get(index) {
                components[index] = self.fetch(source)?;
                self.warn_of_poison_store(components[index].poison, source.name);
            }
        }
        for (descriptor, lanes) in descriptors {
            for lane in lanes_of(lanes & self.storing_lanes(Space::Buffer)) {
                let stored = components
                    .each_ref()
                    .map(|component| component.values[lane]);
                self.host
                    .image_store(descriptor, coordinates.of(lane), stored)?;
            }
        }
        Ok(())
    }

    fn image_size(&mut self, image: &Resource, results: &Results) -> Result<(), Fault> {
        let mut sizes = [[0; MAX_LANES]; 3];
        for (descriptor, lanes) in self.descriptors(image)? {
            for (axis, size) in sizes.iter_mut().zip(self.host.image_size(descriptor)?) {
                blend(axis, &[size; MAX_LANES], lanes);
            }
        }
        self.commit_components(results, &sizes, 0);
        Ok(())
    }
}
