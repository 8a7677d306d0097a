//! What a device must have for a create-info.
//!
//! Archives are recorded on other GPUs. A driver takes it on trust that a pipeline stays within its
//! abilities, so one that does not would crash it, and that would be no bug of the compiler's.
//! SPIR-V's capabilities are not here, since Mesa does check those.

use serde_json::Value;
use shadersim_backend::{Ending, Need};

use super::schema::Structure;

pub const MESH_SHADER: &str = "VK_EXT_mesh_shader";
pub const RAY_TRACING: &str = "VK_KHR_ray_tracing_pipeline";

/// Bits of a pipeline's flags.
const DESCRIPTOR_BUFFER: u64 = 1 << 29;
const DESCRIPTOR_HEAP: u64 = 1 << 36;

/// Those of one structure, without the ones that it points to. Its members have the right types.
pub fn of(structure: &Structure, json: &Value) -> Result<Vec<Need>, Ending> {
    let number = |value: &Value| value.as_u64().unwrap_or(0) as u32;
    let member = |name: &str| number(&json[name]);
    let list = |name: &str| json[name].as_array().into_iter().flatten().map(number);
    let image = |format| (format != 0).then_some(Need::ImageFormat(format));

    let mut needs = Vec::from_iter(structure.extension.map(Need::Extension));
    match structure.name {
        "DescriptorSetLayoutBinding" => needs.extend(descriptor_type(member("descriptorType"))?),
        "MutableDescriptorTypeList" => {
            for kind in list("descriptorTypes") {
                needs.extend(descriptor_type(kind)?);
            }
        }
        "PushConstantRange" => {
            let end = member("offset").saturating_add(member("size"));
            needs.push(Need::PushConstants(end));
        }
        "PipelineLayout" => needs.push(Need::DescriptorSets(list("setLayouts").count() as u32)),
        "AttachmentDescription" | "AttachmentDescription2" | "SamplerYcbcrConversion" => {
            needs.extend(image(member("format")));
        }
        "PipelineRendering" => {
            let others = ["depthAttachmentFormat", "stencilAttachmentFormat"].map(member);
            let formats = list("colorAttachmentFormats").chain(others);
            needs.extend(formats.filter_map(image));
        }
        "VertexInputAttributeDescription" => needs.push(Need::VertexFormat(member("format"))),
        "PipelineShaderStage" => needs.extend(stage(member("stage"))?),
        "PipelineShaderStageRequiredSubgroupSize" => {
            needs.push(Need::SubgroupSize(member("requiredSubgroupSize")));
        }
        "PipelineDynamicState" => {
            for state in list("dynamicState") {
                needs.extend(dynamic_state(state)?);
            }
        }
        "GraphicsPipeline" | "ComputePipeline" | "PipelineCreateFlags2" => {
            let flags = json["flags"].as_u64().unwrap_or(0);
            if flags & DESCRIPTOR_BUFFER != 0 {
                needs.push(Need::Extension("VK_EXT_descriptor_buffer"));
            }
            if flags & DESCRIPTOR_HEAP != 0 {
                needs.push(Need::Extension("VK_EXT_descriptor_heap"));
            }
        }
        _ => {}
    }
    Ok(needs)
}

fn stage(bit: u32) -> Result<Option<Need>, Ending> {
    match bit {
        0x01 | 0x10 | 0x20 => Ok(None),
        0x02 | 0x04 => Ok(Some(Need::Tessellation)),
        0x08 => Ok(Some(Need::Geometry)),
        0x40 | 0x80 => Ok(Some(Need::Extension(MESH_SHADER))),
        _ => Err(Ending::Unsupported(format!("the shader stage {bit:#x}"))),
    }
}

fn descriptor_type(kind: u32) -> Result<Option<Need>, Ending> {
    let extension = match kind {
        0..=10 => return Ok(None),
        1_000_138_000 => "VK_EXT_inline_uniform_block",
        1_000_150_000 => "VK_KHR_acceleration_structure",
        1_000_165_000 => "VK_NV_ray_tracing",
        1_000_351_000 => "VK_EXT_mutable_descriptor_type",
        1_000_440_000 | 1_000_440_001 => "VK_QCOM_image_processing",
        _ => return Err(Ending::Unsupported(format!("the descriptor type {kind}"))),
    };
    Ok(Some(Need::Extension(extension)))
}

fn dynamic_state(state: u32) -> Result<Option<Need>, Ending> {
    let extension = match state {
        0..=8 => return Ok(None),
        1_000_099_000..=1_000_099_002 => "VK_EXT_discard_rectangles",
        1_000_143_000 => "VK_EXT_sample_locations",
        1_000_226_000 => "VK_KHR_fragment_shading_rate",
        1_000_259_000 => "VK_EXT_line_rasterization",
        1_000_267_000..=1_000_267_011 => "VK_EXT_extended_dynamic_state",
        1_000_352_000 => "VK_EXT_vertex_input_dynamic_state",
        1_000_377_000..=1_000_377_004 => "VK_EXT_extended_dynamic_state2",
        1_000_381_000 => "VK_EXT_color_write_enable",
        1_000_455_002..=1_000_455_022 => "VK_EXT_extended_dynamic_state3",
        1_000_524_000 => "VK_EXT_attachment_feedback_loop_dynamic_state",
        1_000_582_000 => "VK_EXT_depth_clamp_control",
        _ => return Err(Ending::Unsupported(format!("the dynamic state {state}"))),
    };
    Ok(Some(Need::Extension(extension)))
}
