//! A bare module of SPIR-V, and a pipeline for each of its entry points.
//!
//! The layout is what the entry point uses. A graphics stage becomes a pipeline library, so that
//! the driver knows nothing of the other stages and must keep all its inputs and outputs. Only the
//! stages between the vertex and the fragment shader cannot stand alone in one, and get partners.

mod interface;
mod layout;
mod module;
mod partner;

use byteorder::{BigEndian, ByteOrder, LittleEndian};
use serde_json::{Value, json};
use shadersim::Stage;
use shadersim_backend::{Ending, Need, ObjectKind, Pipeline};
use spirv::{Capability, ExecutionMode, ExecutionModel, MAGIC_NUMBER, StorageClass};

use self::module::EntryPoint;
pub use self::module::Module;
use super::assembly::Assembly;
use super::encode::Surroundings;
use super::needs::{MESH_SHADER, RAY_TRACING};
use super::recorded::{CAPTURE_STATISTICS, LIBRARY};

const PIPELINE_RENDERING: u32 = 1_000_044_002;
const GRAPHICS_PIPELINE_LIBRARY: u32 = 1_000_320_002;
/// The parts of a pipeline that a library may hold.
const PRE_RASTERIZATION_SHADERS: u32 = 2;
const FRAGMENT_SHADER: u32 = 4;
/// The viewport and the scissor.
const DYNAMIC_STATES: [u32; 2] = [0, 1];
/// The views of a shader that can tell them apart.
const TWO_VIEWS: u32 = 0b11;
const PATCH_SIZE: u32 = 3;

/// Whether a file begins as a module does.
pub fn is_module(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// A module's words, in either byte order, unless the last is cut short.
pub fn words(bytes: &[u8]) -> Option<Vec<u32>> {
    let read = if bytes.starts_with(&MAGIC_NUMBER.to_be_bytes()) {
        BigEndian::read_u32
    } else {
        LittleEndian::read_u32
    };
    let is_whole = bytes.len().is_multiple_of(4);
    is_whole.then(|| bytes.chunks(4).map(read).collect())
}

/// The words of a module, and a name of its own for each entry point.
pub fn open(bytes: &[u8]) -> Result<(Vec<u32>, Vec<String>), Ending> {
    let cut_short = || Ending::Unreadable("this SPIR-V is cut short within a word".to_owned());
    let words = words(bytes).ok_or_else(cut_short)?;
    let module = Module::parse(&words).map_err(Ending::Unreadable)?;
    let mut names = Vec::new();
    for alike in module
        .entry_points
        .chunk_by(|one, other| one.name == other.name)
    {
        names.push(alike[0].name.clone());
        names.extend((2..=alike.len()).map(|turn| format!("{}.{turn}", alike[0].name)));
    }
    Ok((words, names))
}

/// The pipeline for an entry point, counting in the order of their names.
pub fn pipeline(words: &[u32], index: usize) -> Result<Pipeline, Ending> {
    use ExecutionModel::*;
    let module = Module::parse(words).map_err(Ending::Unreadable)?;
    let entry = &module.entry_points[index];
    let mut assembly = Assembly::default();
    let stage = match ExecutionModel::from_u32(entry.model) {
        Some(Vertex) => Stage::Vertex,
        Some(TessellationControl) => Stage::TessControl,
        Some(TessellationEvaluation) => Stage::TessEval,
        Some(Geometry) => Stage::Geometry,
        Some(Fragment) => Stage::Fragment,
        Some(GLCompute) => Stage::Compute,
        Some(Kernel) => return Err(Ending::Unsupported("SPIR-V for OpenCL".to_owned())),
        Some(model) => {
            let is_mesh = matches!(model, TaskNV | MeshNV | TaskEXT | MeshEXT);
            let extension = if is_mesh { MESH_SHADER } else { RAY_TRACING };
            assembly.need(Need::Extension(extension));
            return Ok(assembly.0);
        }
        None => {
            let what = format!("SPIR-V's execution model {}", entry.model);
            return Err(Ending::Unsupported(what));
        }
    };
    for need in interface::needs(&module, entry, stage) {
        assembly.need(need);
    }

    let layout = layout::add(&module, entry, &mut assembly)?;
    let own = stage_json(stage, assembly.add_module(words), &entry.name);
    if stage == Stage::Compute {
        let json = json!({ "flags": CAPTURE_STATISTICS, "stage": own, "layout": layout });
        assembly.add(ObjectKind::ComputePipeline, &json)?;
    } else {
        let mut stages = vec![own];
        for (stage, words) in partners(&module, entry, stage)? {
            stages.push(stage_json(stage, assembly.add_module(&words), "main"));
        }
        let json = library_json(&module, stage, &stages, layout);
        assembly.add(ObjectKind::GraphicsPipeline, &json)?;
    }
    Ok(Pipeline {
        only_stage: Some(stage),
        ..assembly.0
    })
}

fn partners(
    module: &Module<'_>,
    entry: &EntryPoint,
    stage: Stage,
) -> Result<Vec<(Stage, Vec<u32>)>, Ending> {
    let inputs = || interface::slots(module, entry, stage, StorageClass::Input);
    let outputs = || interface::slots(module, entry, stage, StorageClass::Output);
    // Either stage of tessellation may state these, but the two must not disagree.
    let has = |mode| module.has_mode(entry, mode);
    Ok(match stage {
        Stage::Geometry => vec![(Stage::Vertex, partner::vertex(&inputs()?))],
        Stage::TessControl => vec![
            (Stage::Vertex, partner::vertex(&inputs()?)),
            (Stage::TessEval, partner::evaluation(&outputs()?, &has)),
        ],
        Stage::TessEval => {
            let vertices = module.mode(entry, ExecutionMode::OutputVertices);
            let vertices = vertices.and_then(|operands| operands.first().copied());
            let control = partner::control(&inputs()?, vertices.unwrap_or(PATCH_SIZE), &has);
            vec![
                (Stage::Vertex, partner::vertex(&[])),
                (Stage::TessControl, control),
            ]
        }
        _ => Vec::new(),
    })
}

fn stage_json(stage: Stage, module: usize, name: &str) -> Value {
    let bit = match stage {
        Stage::TessControl => 0x02,
        Stage::TessEval => 0x04,
        Stage::Geometry => 0x08,
        Stage::Fragment => 0x10,
        Stage::Compute => 0x20,
        _ => 0x01,
    };
    json!({ "flags": 0, "stage": bit, "module": module, "name": name })
}

fn library_json(module: &Module<'_>, stage: Stage, stages: &[Value], layout: usize) -> Value {
    let has_views = module.has_capability(Capability::MultiView)
        && matches!(stage, Stage::Vertex | Stage::Fragment);
    let rendering = json!({
        "sType": PIPELINE_RENDERING,
        "viewMask": if has_views { TWO_VIEWS } else { 0 },
        "depthAttachmentFormat": 0,
        "stencilAttachmentFormat": 0,
    });
    let part = if stage == Stage::Fragment {
        FRAGMENT_SHADER
    } else {
        PRE_RASTERIZATION_SHADERS
    };
    json!({
        "pNext": [rendering, { "sType": GRAPHICS_PIPELINE_LIBRARY, "flags": part }],
        "flags": LIBRARY | CAPTURE_STATISTICS,
        "stages": stages,
        "tessellationState": { "flags": 0, "patchControlPoints": PATCH_SIZE },
        "viewportState": { "flags": 0, "viewportCount": 1, "scissorCount": 1 },
        "rasterizationState": {
            "flags": 0, "depthClampEnable": 0, "rasterizerDiscardEnable": 0, "polygonMode": 0,
            "cullMode": 0, "frontFace": 0, "depthBiasEnable": 0, "depthBiasConstantFactor": 0,
            "depthBiasClamp": 0, "depthBiasSlopeFactor": 0, "lineWidth": 1,
        },
        "depthStencilState": {
            "flags": 0, "depthTestEnable": 0, "depthWriteEnable": 0, "depthCompareOp": 0,
            "depthBoundsTestEnable": 0, "stencilTestEnable": 0, "minDepthBounds": 0,
            "maxDepthBounds": 1,
        },
        "dynamicState": { "flags": 0, "dynamicState": DYNAMIC_STATES },
        "layout": layout,
        "renderPass": "0",
        "subpass": 0,
    })
}
