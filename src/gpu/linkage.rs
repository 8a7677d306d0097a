//! The state that joins a shader to its draw: which registers hold its inputs and outputs, and what
//! its consts hold.
//!
//! With the same code and the same linkage, two compilers have made the same shader. Nothing in it
//! depends on an address.

use std::fmt::{self, Debug};
use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};

use super::adreno::state::{
    Chain, Compute, Draw, FragmentStage, Geometry, Link, Program, Tessellation,
};
use crate::ir3::exec::{Component, WaveSize};
use crate::ir3::semantics::cell::Cell;
use crate::ir3::semantics::source::masked_components;
use crate::ir3::{Directives, Instruction, Kind, Modifiers, Operand};
use crate::storage::Storage;
use crate::{BoundShader, Stage, pp};

/// What a result of a shader is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Port {
    Colour {
        target: u8,
        channel: u8,
    },
    Depth,
    /// A vertex's value in this location.
    Varying(u8),
    /// Any other, by its place among the outputs.
    Other(usize),
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Colour { target, channel } => {
                let channel = ["red", "green", "blue", "alpha"][usize::from(channel % 4)];
                write!(f, "the {channel} of colour {target}")
            }
            Self::Depth => f.write_str("the depth"),
            Self::Varying(location) => write!(f, "output location {location}"),
            Self::Other(number) => write!(f, "output {number}"),
        }
    }
}

/// The state around one shader, as the first of the draws had it that took the most outputs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Linkage {
    /// Whether it is a draw's or a dispatch's. If not, it is what the shader's directives say.
    pub is_bound: bool,
    /// Each place that holds a value at entry, with a number that stands for that value whichever
    /// register the compiler chose for it.
    pub inputs: Vec<(Storage, u64)>,
    /// The consts that hold the same in every draw, with their bits, by slot.
    pub fixed_consts: Vec<(usize, u32)>,
    /// The consts that are loaded, but that the code does not name. What they hold does not
    /// count, since a driver pads what it loads with whatever its memory holds.
    pub idle_consts: Vec<usize>,
    /// In the order in which an observer hears of them.
    pub outputs: Vec<(Storage, Port)>,
    /// The colour components that `alias.rt` supplies.
    pub aliased: Vec<Port>,
    /// The private memory of each lane.
    pub private_bytes: Option<u32>,
    /// Whether its waves have twice the lanes.
    pub has_double_waves: bool,
    /// A digest of all else that the compiler decides. It names no register.
    pub rest: u64,
    /// A digest of the vertex code that feeds a PP shader, which is no shader of a report.
    pub vertex_code: u64,
}

pub(super) fn digest(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// For state that holds floats, and so has no `Hash`.
pub(super) fn digest_of_text(value: impl Debug) -> u64 {
    digest(format!("{value:?}"))
}

impl Linkage {
    /// As much as a shader's own directives say.
    pub fn stated_by(shader: &BoundShader) -> Self {
        match shader {
            BoundShader::Ir3(shader) => Self::of_directives(&shader.directives),
            BoundShader::Pp(shader) => Self::of_interface(&shader.interface),
        }
    }

    /// The same for an Adreno.
    pub fn of_directives(directives: &Directives) -> Self {
        let mut linkage = Self::default();
        for input in &directives.inputs {
            linkage.add_vector(input.register, input.mask, &input.name);
        }
        let ids = [
            ("@invocationid", directives.invocation_id),
            ("@wgid", directives.workgroup_id),
        ];
        for (name, first) in ids {
            if let Some(first) = first {
                linkage.add_vector(first, 0b111, name);
            }
        }
        for fetch in &directives.prefetches {
            let name = (fetch.location, fetch.texture, fetch.sampler, fetch.bindless);
            linkage.add_vector(fetch.register, fetch.mask, name);
        }
        for constants in &directives.constants {
            for (slot, bits) in (usize::from(constants.first)..).zip(constants.values) {
                linkage.add_const(slot, bits);
            }
        }
        for output in &directives.outputs {
            let registers = masked_components(output.mask).map(|k| output.register.advanced(k));
            for cell in registers.filter_map(Cell::of) {
                let port = Port::Other(linkage.outputs.len());
                linkage.outputs.push((Storage::Cell(cell), port));
            }
        }
        linkage
    }

    /// The same for the PP.
    pub fn of_interface(interface: &pp::Interface) -> Self {
        let mut linkage = Self::default();
        for (target, output) in (0..).zip(interface.outputs()) {
            for channel in 0..output.lanes {
                let port = if output.lanes == 1 {
                    Port::Depth
                } else {
                    Port::Colour { target, channel }
                };
                linkage
                    .outputs
                    .push((Storage::Lane(output.register.lane(channel)), port));
            }
        }
        linkage
    }

    /// That of one of a draw's shaders.
    pub(super) fn of_stage(draw: &Draw, stage: Stage) -> Self {
        match (stage, &draw.tessellation, &draw.geometry, &draw.fragment) {
            (Stage::TessControl, Some(stages), ..) => Self::of_control_stage(stages),
            (Stage::TessEval, Some(stages), ..) => Self::of_evaluation_stage(draw, stages),
            (Stage::Geometry, _, Some(stage), _) => Self::of_geometry_stage(draw, stage),
            (Stage::Fragment, .., Some(stage)) => Self::of_fragment_stage(stage),
            _ => Self::of_vertex_stage(draw),
        }
    }

    fn of_control_stage(stages: &Tessellation) -> Self {
        let mut linkage = Self::of_program(&stages.control, std::iter::empty());
        linkage.name_addresses(&stages.control, stages);
        linkage.add_chain(Some(stages.chain));
        linkage.add_rest(stages.output_vertices);
        linkage
    }

    fn of_evaluation_stage(draw: &Draw, stages: &Tessellation) -> Self {
        let mut linkage = Self::before_rasteriser(draw, &stages.evaluation, &stages.links);
        linkage.name_addresses(&stages.evaluation, stages);
        linkage.add_system_values(&stages.inputs, 0b1);
        linkage.add_chain(draw.geometry.as_ref().map(|stage| stage.chain));
        linkage.add_rest(stages.tessellator);
        linkage
    }

    fn of_geometry_stage(draw: &Draw, stage: &Geometry) -> Self {
        let mut linkage = Self::before_rasteriser(draw, &stage.program, &stage.links);
        linkage.add_chain(Some(stage.chain));
        linkage.add_rest((stage.vertices, stage.invocations, stage.topology));
        linkage
    }

    fn of_vertex_stage(draw: &Draw) -> Self {
        let stage = &draw.vertex;
        let mut linkage = Self::before_rasteriser(draw, &stage.program, &stage.links);
        linkage.add_chain(draw.vertex_chain());
        for (number, attribute) in stage.attributes.iter().enumerate() {
            let name = digest_of_text((number, attribute.format, attribute.as_float));
            linkage.add_vector(Operand::register(attribute.register), attribute.mask, name);
        }
        linkage.add_system_values(&[stage.vertex_id, stage.instance_id, stage.view_id], 0b1);
        linkage
    }

    /// A shader whose `links`, if it has any, feed the rasteriser.
    fn before_rasteriser(draw: &Draw, program: &Program, links: &[Link]) -> Self {
        let ports = links.iter().map(|link| Port::Varying(link.location));
        let mut linkage = Self::of_program(program, ports);
        let raster = &draw.raster;
        let captures = Vec::from_iter(draw.stream_out.iter().map(|buffer| &buffer.captures));
        linkage.add_rest((
            raster.position,
            raster.point_size,
            raster.view_index,
            raster.layer_index,
        ));
        linkage.add_rest((&raster.clip_distances, &raster.cull_distances, captures));
        linkage
    }

    fn of_fragment_stage(stage: &FragmentStage) -> Self {
        let mut linkage = Self::of_program(&stage.program, stage.outputs.ports());
        let inputs = &stage.inputs;
        for &register in &inputs.weights {
            linkage.add_vector(Operand::register(register), 0b11, "weights");
        }
        for &register in &inputs.linear_weights {
            linkage.add_vector(Operand::register(register), 0b11, "linear weights");
        }
        let coordinates = [inputs.coord_xy, inputs.coord_zw];
        let pairs = [inputs.centroid_weights, inputs.sample_weights, coordinates];
        linkage.add_system_values(pairs.as_flattened(), 0b11);
        linkage.add_system_values(&[inputs.inverse_w, inputs.sample_mask], 0b1);
        for (name, register) in [("face", inputs.face), ("sample", inputs.sample_id)] {
            if let Some(register) = register {
                linkage.add_vector(Operand::register(register).with_half(true), 0b1, name);
            }
        }

        // A prefetch lands after the inputs, and may overwrite one.
        for fetch in &stage.program.launch.prefetches {
            let name = digest_of_text((fetch.location, fetch.texture, fetch.sampler));
            linkage.add_vector(fetch.destination.operand(), fetch.mask, name);
        }

        let outputs = &stage.outputs;
        for (target, color) in (0..).zip(&outputs.colors) {
            let channels = masked_components(color.map_or(0, |color| color.aliased));
            let ports = channels.map(|channel| Port::Colour { target, channel });
            linkage.aliased.extend(ports);
        }
        let others = [outputs.sample_mask, outputs.stencil_reference].map(|it| it.is_some());
        let tests_early = stage.depth_stencil.map(|tests| tests.early);
        let masks = Vec::from_iter(stage.targets.iter().map(|target| target.write_mask));
        linkage.add_rest((stage.helpers, &stage.varyings, tests_early, masks));
        linkage.add_rest((outputs.dual_source, others));
        linkage
    }

    pub(super) fn of_compute(compute: &Compute) -> Self {
        let mut linkage = Self::of_program(&compute.program, std::iter::empty());
        linkage.add_system_values(&[compute.grid.local_id, compute.grid.group_id], 0b111);
        linkage.add_rest((compute.grid.local_size, compute.grid.local_bytes));
        linkage
    }

    fn of_program(program: &Program, mut ports: impl Iterator<Item = Port>) -> Self {
        let launch = &program.launch;
        let mut linkage = Self {
            is_bound: true,
            private_bytes: Some(launch.private_bytes),
            has_double_waves: launch.wave_size == WaveSize::Double,
            ..Self::default()
        };
        for (slot, bits) in launch.constants.known() {
            linkage.add_const(slot, bits);
            if launch.constants.is_fixed(slot) {
                linkage.fixed_consts.push((slot, bits));
            }
        }

        for cell in launch.outputs.iter().copied().filter_map(Component::cell) {
            let port = ports.next().unwrap_or(Port::Other(linkage.outputs.len()));
            linkage.outputs.push((Storage::Cell(cell), port));
        }
        linkage.add_rest(launch.finite_halves);
        linkage
    }

    /// The same without some outputs that nobody may rely on.
    #[must_use]
    pub fn without_outputs(&self, ports: &[Port]) -> Self {
        let mut linkage = self.clone();
        linkage.outputs.retain(|(_, port)| !ports.contains(port));
        linkage.aliased.retain(|port| !ports.contains(port));
        linkage
    }

    /// Sets aside the consts that the code does not name. Of an array that is indexed, it names the
    /// first element.
    pub(super) fn without_idle_consts(mut self, code: &[Instruction]) -> Self {
        let mut named = FxHashSet::default();
        for instruction in code {
            for source in instruction.srcs {
                let first = match source.kind {
                    Kind::Const(slot) => usize::from(slot),
                    Kind::RelativeConst(offset @ 0..) => offset.unsigned_abs().into(),
                    _ => continue,
                };
                let repeats = if source.has(Modifiers::REPEAT) {
                    instruction.repeat
                } else {
                    0
                };
                named.extend(first..=first + usize::from(repeats));
            }
        }
        self.inputs.retain(|&(place, _)| match place {
            Storage::Const(slot) if !named.contains(&slot) => {
                self.idle_consts.push(slot);
                false
            }
            _ => true,
        });
        // Fixed consts are padded too, and only an index can reach those that are not named.
        let is_indexed = |it: &Instruction| {
            it.sources()
                .any(|it| matches!(it.kind, Kind::RelativeConst(_)))
        };
        if !code.iter().any(is_indexed) {
            self.fixed_consts.retain(|(slot, _)| named.contains(slot));
        }
        self
    }

    fn add_vector(&mut self, first: Operand, mask: u8, name: impl Hash) {
        for component in masked_components(mask) {
            if let Some(cell) = Cell::of(first.advanced(component)) {
                self.inputs
                    .push((Storage::Cell(cell), digest((&name, component))));
            }
        }
    }

    /// Names the consts that point into the buffers of tessellation by their offsets there.
    fn name_addresses(&mut self, program: &Program, stages: &Tessellation) {
        let known = Vec::from_iter(program.launch.constants.known());
        for (&(slot, low), &(_, high)) in known.iter().zip(known.iter().skip(1)) {
            let address = u64::from(high) << 32 | u64::from(low);
            if stages.buffers().contains(&address)
                && let Some((_, name)) = self
                    .inputs
                    .iter_mut()
                    .find(|(place, _)| *place == Storage::Const(slot))
            {
                *name = digest((slot, "tessellation", address - stages.factors));
            }
        }
    }

    fn add_chain(&mut self, chain: Option<Chain>) {
        for (number, register) in chain
            .unwrap_or_default()
            .registers()
            .into_iter()
            .enumerate()
        {
            if let Some(register) = register {
                self.add_vector(Operand::register(register), 0b1, ("chain", number));
            }
        }
    }

    /// Each is known by its place in the list, and by its size.
    fn add_system_values(&mut self, registers: &[Option<u8>], mask: u8) {
        for (number, &register) in registers.iter().enumerate() {
            if let Some(register) = register {
                self.add_vector(Operand::register(register), mask, (number, mask));
            }
        }
    }

    /// Two uniforms may hold the same bits by chance, so the slot is part of the name.
    fn add_const(&mut self, slot: usize, bits: u32) {
        self.inputs
            .push((Storage::Const(slot), digest((slot, bits))));
    }

    pub(super) fn add_rest(&mut self, state: impl Debug) {
        self.rest = digest_of_text((self.rest, state));
    }
}
