//! Category 5: gathers an instruction's sources into a request for the host.
//!
//! The first source holds the coordinates, then any reference, layer and projector, then the sample
//! or, from the fifth component on, the gradients. The second holds offsets, level and lowest level.

use super::arithmetic::Resize;
use super::cost::{Job, Unit};
use super::flight::{Pending, Work};
use super::host::{Descriptor, TextureOp, TextureQuery, TextureRequest};
use super::lanes::{ALL_LANES, LaneMask, Lanes, MAX_LANES, QUAD_LEADERS, Vector, blend};
use super::launch::{Component, Prefetch};
use super::machine::Machine;
use super::record::Wait;
use super::source::Reading;
use crate::Fault;
use crate::ir3::{Flags, Indexing, Kind, Opcode, Operand, Rounding, Type};

/// Gradients start at this component of the first source, unless the coordinates need more.
const FIRST_GRADIENT: u8 = 4;
/// In a bindless access, `a1.x` holds the sampler's set in this many bits, and an index above them.
const SET_BITS: u32 = 3;
const ZEROS: Lanes = [0; MAX_LANES];

/// Where each argument lies among the fetched ones.
#[derive(Default)]
struct Layout {
    axes: usize,
    reference: Option<usize>,
    layer: Option<usize>,
    sample: Option<usize>,
    gradients: Option<usize>,
    offsets: Option<usize>,
    level: Option<usize>,
    min_level: Option<usize>,
}

/// The fetched sources of one instruction.
#[derive(Default)]
struct Arguments {
    vectors: Vec<Vector>,
    layout: Layout,
}

impl Arguments {
    fn request(&self, opcode: Opcode, binding: &Binding, width: usize) -> TextureRequest<'_> {
        let layout = &self.layout;
        let at = |index: usize| &self.vectors[index].values[..width];
        let per_axis =
            |first: usize| [0, 1, 2].map(|axis| if axis < layout.axes { at(first + axis) } else { &ZEROS[..width] });
        let level = layout.level.map(at);
        let op = match (opcode, layout.gradients, level) {
            (_, Some(first), _) => {
                TextureOp::SampleGradients { ddx: per_axis(first), ddy: per_axis(first + layout.axes) }
            }
            (Opcode::Saml, _, Some(level)) => TextureOp::SampleLevel(level),
            (Opcode::Isam | Opcode::Isaml | Opcode::Isamm, ..) => {
                TextureOp::Fetch { level, sample: layout.sample.map(at) }
            }
            (Opcode::Getlod, ..) => TextureOp::Level,
            (Opcode::Gather4r, ..) => TextureOp::Gather(0),
            (Opcode::Gather4g, ..) => TextureOp::Gather(1),
            (Opcode::Gather4b, ..) => TextureOp::Gather(2),
            (Opcode::Gather4a, ..) => TextureOp::Gather(3),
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
        self.vectors.iter().fold(0, |poison, vector| poison | vector.poison)
    }

    fn project(&mut self, projector: usize) {
        let divisors = self.vectors[projector].values;
        for index in (0..self.layout.axes).chain(self.layout.reference) {
            for (value, divisor) in self.vectors[index].values.iter_mut().zip(divisors) {
                *value = super::float::result(f32::from_bits(*value) / f32::from_bits(divisor));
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
    pub fn texture(&mut self) -> Result<(), Fault> {
        let instruction = &self.op.instruction;
        match instruction.opcode {
            _ if matches!(instruction.dst.kind, Kind::Null(_)) => Ok(()),
            Opcode::Isam if instruction.has(Flags::VECTOR) => self.load_buffer_through_texture(),
            // Each of the four does one lane of every quad.
            Opcode::Samgp0 => self.restricted_to(QUAD_LEADERS, Self::sample),
            Opcode::Samgp1 => self.restricted_to(QUAD_LEADERS << 1, Self::sample),
            Opcode::Samgp2 => self.restricted_to(QUAD_LEADERS << 2, Self::sample),
            Opcode::Samgp3 => self.restricted_to(QUAD_LEADERS << 3, Self::sample),
            _ => self.sample(),
        }
    }

    fn sample(&mut self) -> Result<(), Fault> {
        let arguments = self.arguments()?;
        let mut texels = [ZEROS; 4];
        for (index, binding) in self.bindings()?.iter().enumerate() {
            let request = arguments.request(self.op.instruction.opcode, binding, self.wave.width);
            if index == 0 {
                self.host.texture(&request, &mut texels)?;
                continue;
            }
            let mut further = [ZEROS; 4];
            self.host.texture(&request, &mut further)?;
            texels.iter_mut().zip(&further).for_each(|(all, some)| blend(all, some, binding.lanes));
        }
        self.commit_texels(&texels, arguments.poison())
    }

    fn arguments(&mut self) -> Result<Arguments, Fault> {
        use Opcode::*;
        let instruction = &self.op.instruction;
        let (first, second, opcode) = (instruction.address(), instruction.data(), instruction.opcode);
        let reading = if matches!(opcode, Isam | Isaml | Isamm) { Reading::Signed } else { Reading::Float };
        let axes = if instruction.has(Flags::THREE_D) { 3 } else { 2 };
        if matches!(opcode, Sam | Samb | Getlod) {
            (0..axes).for_each(|axis| self.check_helpers_computed(first.advanced(axis)));
        }
        let mut vectors = Vec::with_capacity(4);
        // Fetches `count` components if `present`, and returns the index of the first.
        let mut take = |present: bool, source: Operand, next: &mut u8, count: u8, reading: Reading| {
            let start = present.then_some(vectors.len());
            for _ in 0..if present { count } else { 0 } {
                vectors.push(self.fetch(source.advanced(*next), reading)?);
                *next += 1;
            }
            Ok::<_, Fault>(start)
        };
        let mut layout = Layout { axes: axes.into(), ..Layout::default() };
        let next = &mut 0;
        take(true, first, next, axes, reading)?;
        layout.reference = take(instruction.has(Flags::SHADOW), first, next, 1, reading)?;
        layout.layer = take(instruction.has(Flags::ARRAY), first, next, 1, reading)?;
        let projector = take(instruction.has(Flags::PROJECT), first, next, 1, reading)?;
        layout.sample = take(opcode == Isamm, first, next, 1, reading)?;
        let has_gradients = matches!(opcode, Samgq | Samgp0 | Samgp1 | Samgp2 | Samgp3);
        layout.gradients = take(has_gradients, first, &mut FIRST_GRADIENT.max(*next), 2 * axes, reading)?;
        let next = &mut 0;
        layout.offsets = take(instruction.has(Flags::OFFSETS), second, next, axes, Reading::Signed)?;
        layout.level = take(matches!(opcode, Samb | Saml | Isaml), second, next, 1, reading)?;
        layout.min_level = take(instruction.has(Flags::CLAMP), second, next, 1, Reading::Float)?;
        let mut arguments = Arguments { vectors, layout };
        if let Some(projector) = projector {
            arguments.project(projector);
        }
        Ok(arguments)
    }

    /// The executing lanes, split by the texture and the sampler that they use.
    pub fn bindings(&mut self) -> Result<Vec<Binding>, Fault> {
        let instruction = &self.op.instruction;
        let (texture_set, mut sampler_set) = (instruction.descriptor_set, instruction.descriptor_set);
        let mut immediates = [instruction.texture, instruction.sampler].map(u32::from);
        if instruction.has(Flags::A1) {
            let a1 = self.fetch_uniform(Operand::A1)?.bits;
            sampler_set = Some((a1 % (1 << SET_BITS)) as u8);
            // a6xx takes the texture's index from a1.x, a7xx the sampler's.
            immediates[usize::from(self.program.profile.generation >= 7)] = a1 >> SET_BITS;
        }
        let binding = |texture, sampler, lanes| Binding {
            texture: Descriptor { set: texture_set, index: texture },
            sampler: Descriptor { set: sampler_set, index: sampler },
            lanes,
        };
        let (executing, resource) = (self.executing(), instruction.resource());
        if resource.is_none() {
            return Ok(Vec::from_iter((executing != 0).then(|| binding(immediates[0], immediates[1], executing))));
        }
        let uniform = instruction.indexing != Indexing::NonUniform;
        let textures = self.descriptor_indices(resource, uniform)?;
        let samplers = self.descriptor_indices(resource.advanced(1), uniform)?;
        let by_sampler =
            |(texture, lanes)| samplers.groups(lanes).map(move |(sampler, lanes)| binding(texture, sampler, lanes));
        Ok(textures.groups(executing).flat_map(by_sampler).collect())
    }

    pub fn texture_query(&mut self) -> Result<(), Fault> {
        let instruction = &self.op.instruction;
        let argument = match instruction.opcode {
            Opcode::Getsize | Opcode::Rgetpos => self.fetch(instruction.address(), Reading::Unsigned)?,
            _ => Vector::splat(0),
        };
        let mut answers = [ZEROS; 4];
        for binding in self.bindings()? {
            for (value, lanes) in argument.groups(binding.lanes) {
                let answer = self.host.texture_query(binding.texture, query(instruction.opcode, value))?;
                for (all, component) in answers.iter_mut().zip(answer) {
                    blend(all, &[component; MAX_LANES], lanes);
                }
            }
        }
        self.commit_texels(&answers, argument.poison)
    }

    fn commit_texels(&mut self, texels: &[Lanes; 4], poison: LaneMask) -> Result<(), Fault> {
        let instruction = &self.op.instruction;
        masked_components(instruction.mask)
            .try_for_each(|k| self.commit_typed(k, Vector { values: texels[usize::from(k)], poison }))
    }

    /// Writes component `k` of a result that was computed at 32 bits.
    pub fn commit_typed(&mut self, k: u8, mut result: Vector) -> Result<(), Fault> {
        let instruction = &self.op.instruction;
        if instruction.ty == Type::F16 && instruction.dst.half {
            Resize::Narrow(Rounding::Even).apply(&mut result.values, self.context.launch.finite_halves);
        }
        self.commit(instruction.dst.advanced(k), result)
    }

    /// Starts the fetches that are in flight when a fragment shader begins.
    pub fn prefetch(&mut self) -> Result<(), Fault> {
        for index in 0..self.context.launch.prefetches.len() {
            self.start_prefetch(self.context.launch.prefetches[index])?;
        }
        self.wave.flight.issue();
        Ok(())
    }

    fn start_prefetch(&mut self, prefetch: Prefetch) -> Result<(), Fault> {
        let Prefetch { location, texture, sampler, destination, mask, integer } = prefetch;
        let (width, lanes, first) = (self.wave.width, self.executing(), self.context.launch.prefetch_ij);
        let [i, j] = [first, first.saturating_add(1)].map(|number| self.wave.input(Component::full(number)));
        let vectors = vec![self.interpolate_at(location, [&i, &j])?, self.interpolate_at(location + 1, [&i, &j])?];
        let arguments = Arguments { vectors, layout: Layout { axes: 2, ..Layout::default() } };
        let mut texels = [ZEROS; 4];
        self.host.texture(&arguments.request(Opcode::Sam, &Binding { texture, sampler, lanes }, width), &mut texels)?;
        for k in masked_components(mask) {
            let component = Component { number: destination.number.saturating_add(k), ..destination };
            let cell = component.cell().ok_or_else(|| Fault::unsupported("a prefetch to no register"))?;
            let values = &mut texels[usize::from(k)];
            if destination.half && !integer {
                Resize::Narrow(Rounding::Even).apply(values, self.context.launch.finite_halves);
            }
            self.wave.remember(cell, ALL_LANES);
            self.wave.registers.store(cell, values, ALL_LANES, arguments.poison() | !lanes);
            self.wave.flight.start(Pending { work: Work::PREFETCH, storage: cell.halves(), lanes, producer: None });
        }
        let components = (u8::BITS - mask.leading_zeros()) as u8;
        let job = Job { unit: Unit::Texture, result: Some(Wait::Sy), components, issues: 1 };
        self.submit(&job, None);
        Ok(())
    }
}

fn query(opcode: Opcode, argument: u32) -> TextureQuery {
    match opcode {
        Opcode::Getsize => TextureQuery::Size(argument),
        Opcode::Getbuf => TextureQuery::Elements,
        Opcode::Getinfo => TextureQuery::Info,
        Opcode::Rgetpos => TextureQuery::SamplePosition(argument),
        _ => TextureQuery::TargetInfo,
    }
}

/// The components that a write mask names.
pub(super) fn masked_components(mask: u8) -> impl Iterator<Item = u8> {
    (0..4).filter(move |component| mask >> component & 1 != 0)
}
