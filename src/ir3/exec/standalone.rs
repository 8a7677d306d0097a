//! Runs a listing on its own, as Mesa's computerator does on a board: one workgroup, with the
//! buffers and consts that its `@` lines declare.

use super::bench::Bench;
use super::core::Core;
use super::dispatch::local_ids;
use super::host::Descriptor;
use super::host::Host;
use super::launch::{Component, Constants, Dispatch, Launch, Prefetch, WaveSize};
use super::operands::Location;
use super::record::Record;
use crate::ir3::semantics::lanes::{
    LaneMask, Lanes, MAX_LANES, Word, has_lane, lanes_of, leading_lanes, whole_quads,
};
use crate::ir3::semantics::source::masked_components;
use crate::ir3::semantics::texture::TARGET_COMPONENTS;
use crate::ir3::{self, Directives, Kind, Operand, Shader, Variable};
use crate::machine::observer::{Invocation, Observer};
use crate::{Fault, Output, Run, RunOptions, Stage, Value};

/// The bytes of local and of private memory when a listing does not say.
const DEFAULT_SCRATCH: u32 = 32 << 10;

impl Shader {
    /// Runs one workgroup, or one wave of a shader whose stage is not compute.
    pub fn run(&self, options: &RunOptions) -> Run {
        self.run_counted(Core::new(self, options), None).0
    }

    /// The same on a given core, and perhaps observed. It also returns how often each instruction
    /// was issued.
    pub fn run_counted(
        &self,
        mut core: Core,
        observer: Option<&mut dyn Observer<Location>>,
    ) -> (Run, Vec<u64>) {
        let mut outputs = Vec::new();
        let fault = self.run_on(&mut core, observer, &mut outputs).err();
        let Record {
            findings,
            cycles,
            timing,
            issued,
            ..
        } = core.take_record();
        (
            Run {
                outputs,
                findings,
                cycles,
                fault,
                timing,
            },
            issued,
        )
    }

    fn run_on(
        &self,
        core: &mut Core,
        observer: Option<&mut dyn Observer<Location>>,
        outputs: &mut Vec<Output>,
    ) -> Result<(), Fault> {
        let directives = &self.directives;
        let mut bench = Bench::new(directives, observer)?;
        let local_size = directives.local_size.unwrap_or([1; 3]);
        let ids = local_ids(local_size)?;
        let doubles = ids[0].len() > WaveSize::Single.lanes() && self.profile.features.double_waves;
        let wave_size = if doubles {
            WaveSize::Double
        } else {
            WaveSize::Single
        };
        core.begin(launch(directives, &bench, wave_size));
        let is_compute = self.stage.map_or(
            directives.inputs.is_empty()
                && directives.outputs.is_empty()
                && directives.prefetches.is_empty(),
            |stage| stage == Stage::Compute,
        );
        let outcome = if is_compute {
            let (local_id, group_id) = compute_inputs(directives);
            let local_bytes = directives.local_memory.unwrap_or(DEFAULT_SCRATCH);
            core.dispatch(
                &Dispatch {
                    groups: [1; 3],
                    local_size,
                    local_id,
                    group_id,
                    local_bytes,
                },
                &mut bench,
            )
        } else if ids[0].len() > wave_size.lanes() {
            Err(Fault::unsupported(
                "more invocations than one wave has, outside a compute shader",
            ))
        } else {
            self.run_one_wave(core, &mut bench, &ids, outputs)
        };
        for (index, buffer) in bench.buffers.iter().enumerate() {
            let words = bench
                .memory
                .read_words(buffer.address, buffer.size as usize / 4)?;
            let value = |(address, word)| {
                if core.stored_poison(address, 4) {
                    Value::Poison
                } else {
                    Value::Word(word)
                }
            };
            let values = (buffer.address..)
                .step_by(4)
                .zip(words)
                .map(value)
                .collect();
            outputs.push(Output {
                name: format!("buf{index}"),
                values,
            });
        }
        outcome
    }

    /// The invocations of `@localsize` are the lanes. Helper lanes fill a fragment shader's last
    /// quad.
    fn run_one_wave(
        &self,
        core: &mut Core,
        bench: &mut Bench,
        ids: &[Vec<u32>; 3],
        outputs: &mut Vec<Output>,
    ) -> Result<(), Fault> {
        let directives = &self.directives;
        let live = leading_lanes(ids[0].len());
        if let Some(observer) = bench.observer() {
            observer.launch(0, &|lane| {
                (lane < ids[0].len()).then_some(Invocation::Lane(lane))
            });
        }
        let lanes = if self.stage == Some(Stage::Fragment) {
            whole_quads(live)
        } else {
            live
        };
        let wave = core.new_wave(lanes, lanes & !live);
        for (k, component) in directives.inputs.iter().flat_map(components) {
            let value = |lane: usize| {
                if component.half {
                    0
                } else {
                    stand_in_input(k, lane).to_bits()
                }
            };
            wave.set(component, &std::array::from_fn::<_, MAX_LANES, _>(value));
        }
        for (axis, ids) in (0..).zip(ids) {
            if let Some(number) = directives
                .invocation_id
                .and_then(|first| first.advanced(axis).number())
            {
                wave.set(Component::full(number), ids);
            }
        }
        core.run_wave(bench)?;
        outputs.extend(
            directives
                .outputs
                .iter()
                .map(|variable| read_output(core, variable)),
        );
        for target in 0..TARGET_COMPONENTS / 4 {
            let value = |(word, _): (Word, bool)| {
                if word.poison {
                    Value::Poison
                } else {
                    Value::Word(word.bits)
                }
            };
            let values: Vec<_> = (0..4)
                .filter_map(|k| core.aliased_word(target, k))
                .map(value)
                .collect();
            if !values.is_empty() {
                outputs.push(Output {
                    name: format!("rt{target}"),
                    values,
                });
            }
        }
        Ok(())
    }
}

fn launch(directives: &Directives, bench: &Bench, wave_size: WaveSize) -> Launch {
    let mut constants = Constants::default();
    for declared in &directives.constants {
        constants.write(declared.first.into(), &declared.values);
    }
    let declared = directives.buffers.iter().chain(&directives.ubos);
    for (declared, buffer) in declared.zip(bench.buffers.iter().chain(&bench.ubos)) {
        if let Some(slot) = declared.address_const {
            constants.write(
                slot.into(),
                &[buffer.address as u32, (buffer.address >> 32) as u32],
            );
        }
    }
    if let Some(Kind::Const(slot)) = directives.workgroup_count.map(|operand| operand.kind) {
        constants.write(slot.into(), &[1; 3]);
    }
    Launch {
        wave_size,
        constants,
        private_bytes: directives.private_memory.unwrap_or(DEFAULT_SCRATCH),
        push_constants: directives.push_constants.clone(),
        finite_halves: false,
        outputs: directives
            .outputs
            .iter()
            .flat_map(components)
            .map(|(_, component)| component)
            .collect(),
        prefetches: directives.prefetches.iter().filter_map(prefetch).collect(),
        prefetch_ij: 0,
    }
}

/// The registers of the invocation's and the workgroup's id. Mesa's own listings give them as
/// `@in`.
fn compute_inputs(directives: &Directives) -> (Option<u8>, Option<u8>) {
    let input = |shared: bool| {
        let registers = directives.inputs.iter().map(|variable| variable.register);
        registers
            .into_iter()
            .find(|register| matches!(register.kind, Kind::Shared(_)) == shared)
    };
    let number = |declared: Option<Operand>, shared| declared.or_else(|| input(shared))?.number();
    (
        number(directives.invocation_id, false),
        number(directives.workgroup_id, true),
    )
}

fn prefetch(declared: &ir3::Prefetch) -> Option<Prefetch> {
    let descriptor = |index: u16| Descriptor {
        set: declared.bindless.then_some(0),
        index: index.into(),
    };
    Some(Prefetch {
        location: declared.location.into(),
        texture: descriptor(declared.texture),
        sampler: descriptor(declared.sampler),
        destination: Component {
            number: declared.register.number()?,
            half: declared.register.half,
        },
        mask: declared.mask,
        integer: false,
    })
}

fn components(variable: &Variable) -> impl Iterator<Item = (u8, Component)> {
    let Variable { register, mask, .. } = *variable;
    masked_components(mask).filter_map(move |k| {
        Some((
            k,
            Component {
                number: register.advanced(k).number()?,
                half: register.half,
            },
        ))
    })
}

/// All components of the first surviving lane, then those of the next.
fn read_output(core: &mut Core, variable: &Variable) -> Output {
    let mut columns = Vec::new();
    for (_, component) in components(variable) {
        let mut values = [0; MAX_LANES];
        let poison = core.output(component, &mut values);
        core.report_poison(component, poison);
        columns.push((values, poison));
    }
    let value = |lane: usize, (values, poison): &(Lanes, LaneMask)| {
        if has_lane(*poison, lane) {
            Value::Poison
        } else {
            Value::Word(values[lane])
        }
    };
    let values = lanes_of(core.survivors())
        .flat_map(|lane| columns.iter().map(move |column| value(lane, column)));
    Output {
        name: variable.name.clone(),
        values: values.collect(),
    }
}

/// Component `k` of an `@in`: the lane's pixel (x, y, 0, 1), with the quads side by side.
fn stand_in_input(k: u8, lane: usize) -> f32 {
    [lane / 4 * 2 + lane % 2, lane / 2 % 2, 0, 1][usize::from(k)] as f32
}
