//! The sampler.

use super::cell::{self, Cause, Cell};
use super::fetch::SCRATCH;
use super::pipeline::{Batch, Location};
use super::{Binding, THREADS, Threads, bits_of};
use crate::Fault;
use crate::machine::observer::Direction;
use crate::machine::texture::{Dimensions, Filter, Lookup, rgba8};
use crate::pp::semantics::arithmetic;
use crate::pp::semantics::numbering;
use crate::pp::*;

impl Batch<'_> {
    /// Returns how many passes it needed.
    pub fn sample(
        &mut self,
        sampler: Sampler,
        coordinate: Mask,
        exact: &[[f32; THREADS]; 3],
    ) -> Result<u32, Fault> {
        self.observe_operations(numbering::SAMPLER);
        for lane in coordinate.lanes() {
            self.observe(Direction::Read, Location::Coordinate(lane), self.active);
        }
        if let Some(lane) = sampler.lod.scalar() {
            self.observe(Direction::Read, Location::Register(lane), self.active);
        }
        let missing = self.read(Cause::Input);
        let fixed = self
            .resources
            .textures
            .get(usize::from(sampler.index))
            .filter(|_| sampler.offset.is_none());
        let axes = match fixed
            .and_then(|binding| Some(binding.as_ref()?.as_ref().ok()?.texture.dimensions))
        {
            Some(Dimensions::D1) => 1,
            Some(Dimensions::D2) => 2,
            _ => 3,
        };
        // All four lanes of the texel have the same poison.
        let (results, scratch) = self.core.results.split_at_mut(SCRATCH);
        let poison = &mut scratch[0];
        poison.start();
        for lane in coordinate.lanes().filter(|&lane| lane < axes) {
            poison.inherit(&results[usize::from(lane)], self.active, missing);
        }
        let lods = sampler.lod.scalar().map(|lane| {
            let cell = &self.core.registers[lane.number()];
            poison.inherit(
                cell,
                self.active,
                cell::Origin {
                    cause: Cause::Register(lane),
                    ..missing
                },
            );
            cell.values
        });

        let mut passes = 1;
        for (offset, threads) in self.offsets(sampler.offset) {
            let index = usize::try_from(i32::from(sampler.index) + offset).ok();
            let binding = index.and_then(|index| self.resources.textures.get(index)?.as_ref());
            let texel = &mut self.core.results[..SCRATCH];
            match binding.filter(|_| coordinate != Mask::NONE) {
                None => {
                    for lane in texel.iter_mut() {
                        lane.spoil(missing);
                    }
                }
                Some(binding) => {
                    let binding = binding.as_ref().map_err(Clone::clone)?;
                    if sampler.cube != (binding.texture.dimensions == Dimensions::Cube) {
                        return Err(Fault::unsupported(
                            "a `texld` and a descriptor of which only one says cube map",
                        ));
                    }
                    let request = Request {
                        binding,
                        lod: sampler.lod,
                        coordinates: exact,
                        lods: lods.as_ref(),
                    };
                    passes = passes.max(request.serve(
                        self.resources.memory,
                        threads & self.active,
                        texel,
                    )?);
                }
            }
            for lane in 0..4 {
                let result = usize::from(lane);
                let (texel, poison) = self.core.results.split_at_mut(SCRATCH);
                arithmetic::round_all(&mut texel[result].values);
                texel[result].inherit(&poison[0], self.active, missing);
                self.observe_operation(numbering::SAMPLER.start + result);
                self.write(Register::TEXTURE.lane(lane), result, threads);
            }
        }
        Ok(passes)
    }
}

/// What the threads ask of one texture.
struct Request<'a> {
    binding: &'a Binding,
    lod: Lod,
    coordinates: &'a [[f32; THREADS]; 3],
    /// Each thread's bias or level.
    lods: Option<&'a [f32; THREADS]>,
}

impl Request<'_> {
    /// Fills the four lanes of the texel for some threads, and returns the passes that the slowest
    /// needs.
    fn serve(
        &self,
        memory: &crate::machine::Memory,
        threads: Threads,
        texel: &mut [Cell],
    ) -> Result<u32, Fault> {
        let Binding {
            texture,
            sampler,
            is_depth,
        } = self.binding;
        let at = |thread: usize| self.coordinates.each_ref().map(|axis| axis[thread]);
        let needs_gradients =
            texture.depends_on_lod(sampler) && !matches!(self.lod, Lod::Explicit(_));
        let mut blends_levels = false;
        for lane in texel.iter_mut() {
            lane.start();
        }
        let [s, t, _] = self.coordinates;
        let mut colors = [[0; THREADS]; 4];
        if rgba8::sample(
            memory,
            texture,
            sampler,
            [&bits_of(s), &bits_of(t)],
            &mut colors,
        )
        .is_some()
        {
            for (lane, bits) in texel.iter_mut().zip(&colors) {
                cell::blend(
                    &mut lane.values,
                    &std::array::from_fn(|thread| f32::from_bits(bits[thread])),
                    threads,
                );
            }
            return Ok(1);
        }
        for thread in cell::each(threads) {
            let mut lod = self.lods.map_or(0.0, |lods| lods[thread]);
            if needs_gradients {
                lod += texture.quad_lod(sampler, [0, 1, 2].map(|member| at(thread & !3 | member)));
            }
            blends_levels |= sampler.mipmap == Some(Filter::Linear)
                && texture.level_at(sampler, lod).fract() != 0.0;
            let color = texture.sample(
                memory,
                sampler,
                &Lookup {
                    coordinates: at(thread),
                    lod,
                    ..Lookup::default()
                },
            )?;
            for (lane, bits) in texel.iter_mut().zip(color) {
                lane.values[thread] = f32::from_bits(bits);
            }
        }
        Ok(1 + u32::from(blends_levels || *is_depth || texture.dimensions == Dimensions::D3))
    }
}
