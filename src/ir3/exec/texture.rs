//! Gathers the sources of a texture instruction, or of a prefetch, into a request for the host.

use super::alu::Workspace;
use super::cost::{Job, Unit};
use super::flight::{Pending, Work};
use super::host::{Descriptor, TextureOp, TextureQuery, TextureRequest};
use super::launch::{Component, Prefetch};
use super::machine::Machine;
use super::record::Wait;
use crate::Fault;
use crate::ir3::Rounding;
use crate::ir3::semantics::arithmetic::Resize;
use crate::ir3::semantics::float;
use crate::ir3::semantics::lanes::{ALL_LANES, LaneMask, Lanes, MAX_LANES, Row, Vector, blend};
use crate::ir3::semantics::source::{Results, Source, masked_components};
use crate::ir3::semantics::texture::{
    Extension, Filtering, Layout, Question, Sample, TextureAccess, TextureBinding,
};

const ZEROS: Lanes = [0; MAX_LANES];

/// The fetched sources of one instruction.
struct Arguments {
    vectors: Vec<Vector>,
    layout: Layout,
}

impl Arguments {
    fn request(&self, filtering: Filtering, binding: &Binding, width: usize) -> TextureRequest<'_> {
        let layout = &self.layout;
        let at = |index: usize| &self.vectors[index].values[..width];
        let per_axis = |first: usize| {
            [0, 1, 2].map(|axis| {
                if axis < layout.axes {
                    at(first + axis)
                } else {
                    &ZEROS[..width]
                }
            })
        };
        let level = layout.level.map(at);
        let op = match (filtering, layout.gradients, level) {
            (_, Some(first), _) => TextureOp::SampleGradients {
                ddx: per_axis(first),
                ddy: per_axis(first + layout.axes),
            },
            (Filtering::AtLevel, _, Some(level)) => TextureOp::SampleLevel(level),
            (Filtering::Unfiltered, ..) => TextureOp::Fetch {
                level,
                sample: layout.sample.map(at),
            },
            (Filtering::LevelOnly, ..) => TextureOp::Level,
            (Filtering::Gather(component), ..) => TextureOp::Gather(component),
            _ => TextureOp::Sample { bias: level },
        };
        TextureRequest {
            op,
            texture: binding.texture,
            sampler: binding.sampler,
            lanes: binding.lanes,
            st: [at(0), at(1)],
            r: (layout.axes == 3).then(|| at(2)),
            layer: layout.layer.map(at),
            reference: layout.reference.map(at),
            offsets: layout.offsets.map(per_axis),
            min_level: layout.min_level.map(at),
        }
    }

    /// A lane's own arguments decide. In divergent flow its neighbours' are undefined, yet Mesa's
    /// output samples there whenever the source does, and without mipmaps that is well defined.
    fn poison(&self) -> LaneMask {
        self.vectors
            .iter()
            .fold(0, |poison, vector| poison | vector.poison)
    }

    fn project(&mut self, projector: usize) {
        let divisors = self.vectors[projector].values;
        for index in (0..self.layout.axes).chain(self.layout.reference) {
            for (value, divisor) in self.vectors[index].values.iter_mut().zip(divisors) {
                *value = float::result(f32::from_bits(*value) / f32::from_bits(divisor));
            }
        }
    }
}

/// The lanes that use one texture and one sampler.
pub(super) struct Binding {
    pub texture: Descriptor,
    sampler: Descriptor,
    pub lanes: LaneMask,
}

impl Machine<'_> {
    pub fn texture(&mut self, access: &TextureAccess) -> Result<(), Fault> {
        match access {
            TextureAccess::WarmUp => Ok(()),
            TextureAccess::Sample(sample) => {
                self.restricted_to(sample.lanes, |machine| machine.sample(sample))
            }
            TextureAccess::Query {
                question,
                argument,
                binding,
                results,
            } => self.query(*question, argument.as_ref(), binding, results),
        }
    }

    fn sample(&mut self, sample: &Sample) -> Result<(), Fault> {
        let arguments = self.arguments(sample)?;
        let mut texels = [ZEROS; 4];
        for (index, binding) in self.bindings(&sample.binding)?.iter().enumerate() {
            let request = arguments.request(sample.filtering, binding, self.wave.width);
            if index == 0 {
                self.host.texture(&request, &mut texels)?;
                continue;
            }
            let mut further = [ZEROS; 4];
            self.host.texture(&request, &mut further)?;
            for (all, some) in texels.iter_mut().zip(&further) {
                blend(all, some, binding.lanes);
            }
        }
        self.commit_components(&sample.results, &texels, arguments.poison());
        Ok(())
    }

    fn arguments(&mut self, sample: &Sample) -> Result<Arguments, Fault> {
        if sample.filtering.differentiates() {
            for coordinate in &sample.arguments[..sample.layout.axes] {
                self.check_helpers_computed(coordinate);
            }
        }
        let mut arguments = Arguments {
            vectors: Vec::with_capacity(sample.arguments.len()),
            layout: sample.layout,
        };
        for source in &sample.arguments {
            arguments.vectors.push(self.fetch(source)?);
        }
        if let Some(projector) = sample.layout.projector {
            arguments.project(projector);
        }
        Ok(arguments)
    }

    /// The executing lanes, split by the texture and the sampler that they use.
    pub fn bindings(&mut self, named: &TextureBinding) -> Result<Vec<Binding>, Fault> {
        let mut texture = Descriptor {
            set: named.set,
            index: named.texture,
        };
        let mut sampler = Descriptor {
            set: named.set,
            index: named.sampler,
        };
        if let Some(extension) = &named.extension {
            let bits = self.fetch_uniform(&extension.source)?.bits;
            sampler.set = Some((bits % (1 << Extension::SET_BITS)) as u8);
            let indexed = if extension.holds_sampler {
                &mut sampler
            } else {
                &mut texture
            };
            indexed.index = bits >> Extension::SET_BITS;
        }
        let executing = self.executing();
        let Some([texture_index, sampler_index]) = &named.indices else {
            let binding = Binding {
                texture,
                sampler,
                lanes: executing,
            };
            return Ok(Vec::from_iter((executing != 0).then_some(binding)));
        };
        let textures = self.descriptor_indices(texture_index, named.is_uniform)?;
        let samplers = self.descriptor_indices(sampler_index, named.is_uniform)?;
        let mut bindings = Vec::new();
        for (index, lanes) in textures.groups(executing) {
            texture.index = index;
            for (index, lanes) in samplers.groups(lanes) {
                sampler.index = index;
                bindings.push(Binding {
                    texture,
                    sampler,
                    lanes,
                });
            }
        }
        Ok(bindings)
    }

    fn query(
        &mut self,
        question: Question,
        argument: Option<&Source>,
        binding: &TextureBinding,
        results: &Results,
    ) -> Result<(), Fault> {
        let argument = self.fetch_or_zero(argument)?;
        let mut answers = [ZEROS; 4];
        for binding in self.bindings(binding)? {
            for (value, lanes) in argument.groups(binding.lanes) {
                let answer = self
                    .host
                    .texture_query(binding.texture, query(question, value))?;
                for (all, component) in answers.iter_mut().zip(answer) {
                    blend(all, &[component; MAX_LANES], lanes);
                }
            }
        }
        self.commit_components(results, &answers, argument.poison);
        Ok(())
    }

    /// Writes those of a vector's components that are asked for. All have the same poison.
    pub fn commit_components(&mut self, results: &Results, vector: &[Lanes], poison: LaneMask) {
        self.commit(results, |_, component| Vector {
            values: vector[usize::from(component)],
            poison,
        });
    }

    /// Starts the fetches that are in flight when a fragment shader begins.
    pub fn prefetch(&mut self, workspace: &mut Workspace) -> Result<(), Fault> {
        for index in 0..self.context.launch.prefetches.len() {
            self.start_prefetch(self.context.launch.prefetches[index], workspace)?;
        }
        self.wave.flight.issue();
        Ok(())
    }

    fn start_prefetch(
        &mut self,
        prefetch: Prefetch,
        workspace: &mut Workspace,
    ) -> Result<(), Fault> {
        let Prefetch {
            location,
            texture,
            sampler,
            destination,
            mask,
            integer,
        } = prefetch;
        let width = self.wave.width;
        let lanes = self.executing();
        let first = self.context.launch.prefetch_ij;
        let [(i, i_poison), (j, j_poison)] =
            [first, first.saturating_add(1)].map(|number| self.wave.input(number));
        let [Row(s), Row(t), _] = &mut *workspace.sources;
        let weights = [&i[..width], &j[..width]];
        let mut poison = i_poison | j_poison | !lanes;
        poison |= self.host.interpolate(location, weights, &mut s[..width])?;
        poison |= self
            .host
            .interpolate(location + 1, weights, &mut t[..width])?;
        let request = TextureRequest {
            op: TextureOp::Sample { bias: None },
            texture,
            sampler,
            lanes,
            st: [&s[..width], &t[..width]],
            r: None,
            layer: None,
            reference: None,
            offsets: None,
            min_level: None,
        };
        let mut texels = [ZEROS; 4];
        self.host.texture(&request, &mut texels)?;
        for k in masked_components(mask) {
            let component = Component {
                number: destination.number.saturating_add(k),
                ..destination
            };
            let cell = component
                .cell()
                .ok_or_else(|| Fault::unsupported("a prefetch to no register"))?;
            let values = &mut texels[usize::from(k)];
            if destination.half && !integer {
                Resize::Narrow(Rounding::Even).apply(values, self.halves());
            }
            self.wave.remember(cell, ALL_LANES);
            self.wave.registers.store(cell, values, ALL_LANES, poison);
            self.wave.flight.start(Pending {
                work: Work::PREFETCH,
                storage: cell.halves(),
                lanes,
                producer: None,
            });
        }
        let components = (u8::BITS - mask.leading_zeros()) as u8;
        let job = Job {
            unit: Unit::Texture,
            result: Some(Wait::Sy),
            components,
            issues: 1,
        };
        self.submit(&job, None);
        Ok(())
    }
}

fn query(question: Question, argument: u32) -> TextureQuery {
    match question {
        Question::Size => TextureQuery::Size(argument),
        Question::Elements => TextureQuery::Elements,
        Question::Info => TextureQuery::Info,
        Question::SamplePosition => TextureQuery::SamplePosition(argument),
        Question::TargetInfo => TextureQuery::TargetInfo,
    }
}
