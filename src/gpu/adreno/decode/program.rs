//! Shaders, and the constants and UBOs that packets load for them.

use super::grants::grants;
use super::{Tables, chain, fragment, refuse_fields, register_id, vertex};
use crate::gpu::adreno::state::{Bindings, Compute, Program};
use crate::gpu::adreno::stream::{Bits, Packet, Registers, Source, Walker, join, reg};
use crate::gpu::fields::Use;
use crate::ir3::exec::{Component, Constants, Descriptor, Dispatch, Launch, Prefetch, WaveSize};
use crate::ir3::{Grants, Profile, Shader};
use crate::machine::Memory;
use crate::{Fault, Stage};

/// The stages in the order of their state blocks.
const STAGES: [Stage; 6] = [
    Stage::Vertex,
    Stage::TessControl,
    Stage::TessEval,
    Stage::Geometry,
    Stage::Fragment,
    Stage::Compute,
];
const FIRST_SHADER_BLOCK: u32 = 8;
const CODE_UNIT: usize = 128;
const MOST_CODE_BYTES: usize = Shader::MAX_INSTRUCTIONS * size_of::<u64>();
const PRIVATE_MEMORY_UNIT: u32 = 512;
/// The block in which an a6xx is given push constants.
const SHARED_BLOCK: u32 = 14;

#[derive(Default)]
struct StageLoads {
    constants: Constants,
    uniform_buffers: Vec<[u32; 2]>,
}

/// What `CP_LOAD_STATE6` has put into each stage.
#[derive(Default)]
pub struct Loaded {
    stages: [StageLoads; STAGES.len()],
    /// The shared consts of draws, and those of dispatches.
    shared: [Constants; 2],
}

impl Loaded {
    /// Acts on a `CP_LOAD_STATE6` packet. With `is_fixed` it loads the same for every draw.
    pub fn load(&mut self, packet: &Packet, memory: &Memory, is_fixed: bool) -> Result<(), Fault> {
        const CONSTANTS: u32 = 1;
        const UBOS: u32 = 2;
        const INLINE: u32 = 0;
        const BINDLESS: u32 = 1;
        const AT_ADDRESS: u32 = 2;
        let [control, low, high] = packet.head()?;
        let first = control.bits(0..=13) as usize;
        let kind = control.bits(14..=15);
        let units = control.bits(22..=31) as usize;
        let is_inline = control.bits(16..=17) == INLINE;
        let block = control.bits(18..=21);
        match (block, kind) {
            (SHARED_BLOCK, CONSTANTS | UBOS) if is_inline => {
                let words = &packet.words[3..];
                self.shared[usize::from(kind == UBOS)]
                    .write(first, &words[..units.min(words.len())]);
                return Ok(());
            }
            (SHARED_BLOCK, CONSTANTS | UBOS) => {
                return Err(packet.unsupported("of shared consts from memory"));
            }
            (..FIRST_SHADER_BLOCK | SHARED_BLOCK.., _) if is_inline && units > 0 => {
                return Err(
                    packet.unsupported("that carries descriptors of textures, samplers or images")
                );
            }
            _ => {}
        }
        let block = block.checked_sub(FIRST_SHADER_BLOCK);
        // Other loads only warm a cache with what a base register names anyway.
        let (Some(stage), CONSTANTS | UBOS) = (
            block.and_then(|index| self.stages.get_mut(index as usize)),
            kind,
        ) else {
            return Ok(());
        };
        let count = units * if kind == CONSTANTS { 4 } else { 2 };
        let words = match control.bits(16..=17) {
            INLINE => packet.words[3..].iter().copied().take(count).collect(),
            AT_ADDRESS => memory.read_words(join(low & !3, high), count)?,
            BINDLESS if kind == UBOS => return Ok(()),
            source => return Err(packet.unsupported(format_args!("from source {source}"))),
        };
        if kind == CONSTANTS && is_fixed {
            stage.constants.write_fixed(4 * first, &words);
        } else if kind == CONSTANTS {
            stage.constants.write(4 * first, &words);
        } else {
            let descriptors = words.as_chunks().0;
            stage.uniform_buffers.resize(
                stage.uniform_buffers.len().max(first + descriptors.len()),
                [0; 2],
            );
            stage.uniform_buffers[first..][..descriptors.len()].copy_from_slice(descriptors);
        }
        Ok(())
    }

    pub fn write_vertex_constants(&mut self, first_vec4: usize, words: &[u32]) {
        self.stages[0].constants.write(4 * first_vec4, words);
    }
}

pub(super) fn is_enabled(registers: &Registers, stage: Stage) -> bool {
    registers.get(reg::stage(stage).config).bit(8)
}

/// Every shader that a draw or dispatch binds, with what the static check needs but no resources.
pub fn bound_programs(
    walker: &Walker,
    source: &dyn Source,
    packet: &Packet,
) -> Vec<Result<Program, Fault>> {
    if packet.is_dispatch() {
        return vec![program(&walker.registers, source, Stage::Compute)];
    }
    let stages = STAGES
        .into_iter()
        .filter(|&stage| stage != Stage::Compute && is_enabled(&walker.registers, stage));
    let mut programs: Vec<_> = stages
        .map(|stage| program(&walker.registers, source, stage))
        .collect();
    if has_binning_shader(walker) {
        programs.push(program(&walker.binning_registers, source, Stage::Binning));
    }
    programs.retain(|program| {
        !program
            .as_ref()
            .is_ok_and(|program| program.code.is_empty())
    });
    programs
}

pub(super) fn has_binning_shader(walker: &Walker) -> bool {
    let [binning, rendering] = [&walker.binning_registers, &walker.registers]
        .map(|registers| registers.address(reg::stage(Stage::Vertex).base));
    binning != rendering && binning != 0
}

fn program(registers: &Registers, source: &dyn Source, stage: Stage) -> Result<Program, Fault> {
    let own = reg::stage(stage);
    let control = registers.get(own.control);
    let size = registers.get(own.instruction_size).bits(0..=27) as usize * CODE_UNIT;
    if size > MOST_CODE_BYTES {
        return Err(Fault::unsupported(format!(
            "a shader of more than {MOST_CODE_BYTES} bytes"
        )));
    }
    let is_double = matches!(stage, Stage::Fragment | Stage::Compute) && control.bit(20);
    let launch = Launch {
        wave_size: if is_double {
            WaveSize::Double
        } else {
            WaveSize::Single
        },
        private_bytes: registers.get(own.private_memory).bits(0..=7) * PRIVATE_MEMORY_UNIT,
        finite_halves: registers.get(reg::SP_NC_MODE_CNTL_2).bit(3),
        outputs: outputs(registers, stage),
        prefetches: if stage == Stage::Fragment {
            prefetches(registers)?
        } else {
            Vec::new()
        },
        ..Launch::default()
    };
    Ok(Program {
        stage,
        code: if size == 0 {
            Vec::new()
        } else {
            source.bytes(registers.address(own.base), size)?.to_vec()
        },
        early_preamble: control.bit(own.early_preamble_bit),
        may_demote: stage == Stage::Fragment && registers.are_turnips,
        branch_stack: Some(control.bits(13..=19)),
        grants: grants(registers, stage),
        launch,
        bindings: Bindings::default(),
    })
}

/// A shader with its constants and resources.
pub(super) fn runnable(
    registers: &Registers,
    loaded: &Loaded,
    memory: &Memory,
    stage: Stage,
) -> Result<Program, Fault> {
    let mut program = program(registers, memory, stage)?;
    if program.grants.half_registers.is_some_and(|count| count > 0) {
        return Err(Fault::unsupported(
            "running a shader whose half registers have a file of their own",
        ));
    }
    let loads = &loaded.stages[STAGES
        .iter()
        .position(|&other| other == stage)
        .unwrap_or_default()];
    program.launch.constants.clone_from(&loads.constants);
    if registers.generation() >= 7 {
        let count = if registers.generation() == 7 { 64 } else { 128 };
        let word = |index| registers.get(reg::SP_SHARED_CONSTANT_GFX + index);
        program.launch.push_constants = (0..count).map(word).collect();
    } else if program.grants.shared_consts {
        for (slot, bits) in loaded.shared[usize::from(stage == Stage::Compute)].known() {
            program
                .launch
                .constants
                .write(Grants::FIRST_SHARED_CONST + slot, &[bits]);
        }
    }
    program.bindings =
        Bindings::from_tables(Tables::new(registers, stage, loads.uniform_buffers.clone()));
    for prefetch in program
        .launch
        .prefetches
        .iter_mut()
        .filter(|prefetch| prefetch.destination.half)
    {
        let levels = &program.bindings.texture(memory, prefetch.texture)?.levels;
        prefetch.integer = levels
            .first()
            .is_some_and(|level| level.surface.format.is_integer());
    }
    Ok(program)
}

fn outputs(registers: &Registers, stage: Stage) -> Vec<Component> {
    if stage == Stage::Fragment {
        return fragment::outputs(registers).registers();
    }
    if let Some(chain) = chain::after(registers, stage) {
        return chain.components().collect();
    }
    let linked = vertex::links(registers, stage)
        .into_iter()
        .map(|link| link.register);
    let flags = (stage == Stage::Geometry).then(|| chain::flags_register(registers));
    linked.chain(flags).map(Component::full).collect()
}

fn prefetches(registers: &Registers) -> Result<Vec<Prefetch>, Fault> {
    const SAM: u32 = 1;
    let prefetch = |index| {
        let [command, ids] = [reg::SP_PS_INITIAL_TEX_LOAD, reg::SP_PS_INITIAL_TEX_INDEX]
            .map(|first| registers.get(first + index));
        // From a7xx on, the destination, mask and width are three bits lower.
        let (target, bindless, operation) = if registers.generation() >= 7 {
            (command >> 13, command.bit(25), command.bits(26..=29))
        } else {
            (command >> 16, command.bit(28), command.bits(29..=31))
        };
        let numbers = if registers.generation() >= 7 {
            [command.bits(7..=9), command.bits(10..=12)]
        } else {
            [command.bits(7..=10), command.bits(11..=15)]
        };
        let indices = [ids.bits(0..=15), ids.bits(16..=31)];
        // For a bindless prefetch, the command's own numbers are those of the sets.
        let [sampler, texture] = [0, 1].map(|which| Descriptor {
            set: bindless.then_some(numbers[which] as u8),
            index: if bindless || registers.generation() >= 7 {
                indices[which]
            } else {
                numbers[which]
            },
        });
        if operation != SAM {
            return Err(Fault::unsupported(format!(
                "texture prefetch command {operation}"
            )));
        }
        let destination = Component {
            number: target.bits(0..=5) as u8,
            half: target.bit(10),
        };
        let location = command.bits(0..=6);
        let mask = target.bits(6..=9) as u8;
        Ok(Prefetch {
            location,
            texture,
            sampler,
            destination,
            mask,
            integer: false,
        })
    };
    (0..registers.get(reg::SP_PS_INITIAL_TEX_LOAD_CNTL).bits(0..=2))
        .map(prefetch)
        .collect()
}

/// The dispatch that a `CP_EXEC_CS` or `CP_EXEC_CS_INDIRECT` packet makes.
pub fn compute(
    profile: &Profile,
    registers: &Registers,
    loaded: &Loaded,
    memory: &Memory,
    packet: &Packet,
) -> Result<Compute, Fault> {
    use crate::gpu::adreno::stream::packet::{EXEC_CS, EXEC_CS_INDIRECT};
    let groups = match (packet.opcode, packet.head()?) {
        (EXEC_CS, [_, x, y, z]) => [x, y, z],
        (EXEC_CS_INDIRECT, [_, low, high, _]) => {
            let counts = memory.read_words(join(low, high), 3)?;
            [counts[0], counts[1], counts[2]]
        }
        _ => return Err(Fault::unsupported(packet.name())),
    };
    refuse_fields(registers, Use::Dispatch)?;
    let mut program = runnable(registers, loaded, memory, Stage::Compute)?;
    if !profile.features.double_waves && !registers.get(reg::SP_PS_WAVE_CNTL).bit(0) {
        // Such a chip ignores the compute stage's own bit, and takes the fragment stage's.
        program.launch.wave_size = WaveSize::Single;
    }
    let range = registers.get(reg::SP_CS_NDRANGE_0);
    let ids = registers.get(reg::SP_CS_WIE_CNTL_0);
    let local_kib = match registers.get(reg::SP_CS_CNTL_1).bits(0..=4) {
        0 => 32,
        field => field + 1,
    };
    let grid = Dispatch {
        groups,
        local_size: [2, 12, 22].map(|low| range.bits(low..=low + 9) + 1),
        local_id: register_id(ids.bits(24..=31)),
        group_id: register_id(ids.bits(0..=7)),
        local_bytes: local_kib * 1024,
    };
    // Turnip builds acceleration structures with such dispatches.
    let is_whole = |axis: usize| {
        let invocations = registers.get(reg::SP_CS_NDRANGE_0 + (1 + 2 * axis as u32));
        invocations.is_multiple_of(grid.local_size[axis])
    };
    if !(0..3).all(is_whole) {
        return Err(Fault::unsupported(
            "a dispatch whose last workgroup is smaller",
        ));
    }
    Ok(Compute { program, grid })
}
