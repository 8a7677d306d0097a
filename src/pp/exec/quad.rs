//! Running one quad on the inputs that a program's directives give.

use std::collections::BTreeMap;

use super::{
    Attribute, Binding, Core, Fragments, Location, Program, Record, Resources, Threads, Values,
    each_thread,
};
use crate::machine::format::{Format, Numeric, Select};
use crate::machine::observer::{Invocation, Observer};
use crate::machine::surface::{Layout, Surface};
use crate::machine::texture::{Dimensions, Level, Sampler, Texture};
use crate::machine::{Buffer, Memory};
use crate::pp::{Inputs, Shader, TextureData};
use crate::{Fault, Output, Run, RunOptions, Value};

const QUAD: Threads = 0b1111;
const TEXEL_FORMAT: Format = Format::new([32; 4], Numeric::Float);

/// Runs the four fragments. Each output holds the values of those that were not discarded, one
/// fragment after another, and the last output, `kept`, says which those are.
pub fn run_quad(
    shader: &Shader,
    options: &RunOptions,
    observer: Option<&mut dyn Observer<Location>>,
) -> (Run, Record) {
    let mut core = Core::new(options.clone());
    let mut record = Record::default();
    let mut run = Run::default();
    match execute(shader, &mut core, &mut record, observer) {
        Ok(kept) => run.outputs = outputs(shader, &core, kept),
        Err(fault) => run.fault = Some(fault),
    }
    match shader.check() {
        Ok(of_check) => run.findings = record.findings(&of_check),
        Err(unsupported) => {
            run.findings = record.findings(&[]);
            run.fault = run.fault.or(Some(unsupported.into()));
        }
    }
    run.cycles = record.cycles();
    run.timing = record.timing();
    (run, record)
}

fn execute(
    shader: &Shader,
    core: &mut Core,
    record: &mut Record,
    mut observer: Option<&mut dyn Observer<Location>>,
) -> Result<Threads, Fault> {
    if let Some(observer) = &mut observer {
        observer.launch(0, &|lane| (lane < 4).then_some(Invocation::Lane(lane)));
    }
    let mut memory = Memory::private()
        .map_err(|error| Fault::unsupported(format!("mapping GPU memory: {error}")))?;
    let size = shader
        .inputs
        .textures
        .values()
        .map(|it| (it.texels.len() * TEXEL_FORMAT.size()) as u64)
        .sum();
    memory.set_buffers(&[Buffer { address: 0, size }]);
    let mut next_address = 0;
    let textures = by_index(&shader.inputs.textures, |data| {
        upload(data, &mut memory, &mut next_address)
    });
    let uniforms = by_index(&shader.inputs.uniforms, |&value| value);
    let resources = Resources {
        memory: &memory,
        uniforms: &uniforms,
        textures: &textures,
    };
    core.run_observed(
        &Program::new(shader.clone()),
        resources,
        &shader.inputs,
        record,
        observer,
    )
}

fn by_index<T, U>(items: &BTreeMap<u16, T>, mut convert: impl FnMut(&T) -> U) -> Vec<Option<U>> {
    let Some(&last) = items.keys().next_back() else {
        return Vec::new();
    };
    (0..=last)
        .map(|index| items.get(&index).map(&mut convert))
        .collect()
}

fn upload(
    data: &TextureData,
    memory: &mut Memory,
    next_address: &mut u64,
) -> Result<Binding, Fault> {
    let &TextureData {
        width,
        height,
        ref texels,
    } = data;
    let bytes: Vec<u8> = texels
        .iter()
        .flatten()
        .flat_map(|value| value.to_le_bytes())
        .collect();
    let address = std::mem::replace(next_address, *next_address + bytes.len() as u64);
    memory.write(address, bytes.len())?.copy_from_slice(&bytes);

    let pitch = width * TEXEL_FORMAT.size() as u32;
    let surface = Surface {
        address,
        width,
        height,
        pitch,
        layout: Layout::Linear,
        format: TEXEL_FORMAT,
    };
    let layer_pitch = u64::from(pitch) * u64::from(height);
    let layers = (bytes.len() as u64 / layer_pitch.max(1)) as u32;
    let dimensions = if layers > 1 {
        Dimensions::Cube
    } else {
        Dimensions::D2
    };
    let texture = Texture {
        dimensions,
        levels: vec![Level {
            surface,
            layers,
            layer_pitch,
        }],
        swizzle: Select::IDENTITY,
    };
    Ok(Binding {
        texture,
        sampler: Sampler::default(),
        is_depth: false,
    })
}

fn outputs(shader: &Shader, core: &Core, kept: Threads) -> Vec<Output> {
    let results = shader.interface.outputs().map(|output| {
        let values = each_thread(kept).flat_map(|thread| {
            (0..output.lanes).map(move |lane| match core.lane(output.register.lane(lane)) {
                (_, poison) if poison >> thread & 1 != 0 => Value::Poison,
                (values, _) => Value::Float(values[thread]),
            })
        });
        Output {
            name: output.name.to_owned(),
            values: values.collect(),
        }
    });
    let flags = each_thread(QUAD)
        .map(|thread| Value::Word((kept >> thread & 1) as u32))
        .collect();
    results
        .chain([Output {
            name: "kept".to_owned(),
            values: flags,
        }])
        .collect()
}

impl Fragments for Inputs {
    fn threads(&self) -> Threads {
        QUAD
    }

    fn covered(&self) -> Threads {
        QUAD
    }

    fn interpolate(&self, attribute: Attribute, out: &mut Values) -> bool {
        let (quad, lane) = match attribute {
            Attribute::Varying(component) => (
                u16::try_from(component / 4)
                    .ok()
                    .and_then(|row| self.varyings.get(&row).copied()),
                component % 4,
            ),
            Attribute::FragCoord(lane) => (self.frag_coord, lane.into()),
            Attribute::PointCoord(lane) => (self.point_coord, lane.into()),
            Attribute::FrontFacing => (Some([[f32::from(!self.back_facing); 4]; 4]), 0),
        };
        quad.inspect(|quad| out[..4].copy_from_slice(&quad.map(|fragment| fragment[lane])))
            .is_some()
    }
}
