//! The pipeline layout that an entry point needs.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use shadersim_backend::{Ending, ObjectKind};
use spirv::{Decoration, Dim, Op, StorageClass};

use super::module::{EntryPoint, Module, Target, Variable};
use crate::vulkan::assembly::Assembly;

/// `VkDescriptorType`.
const SAMPLER: u32 = 0;
const COMBINED_IMAGE_SAMPLER: u32 = 1;
const SAMPLED_IMAGE: u32 = 2;
const STORAGE_IMAGE: u32 = 3;
const UNIFORM_TEXEL_BUFFER: u32 = 4;
const STORAGE_TEXEL_BUFFER: u32 = 5;
const UNIFORM_BUFFER: u32 = 6;
const STORAGE_BUFFER: u32 = 7;
const INPUT_ATTACHMENT: u32 = 10;
const ACCELERATION_STRUCTURE: u32 = 1_000_150_000;
const MUTABLE: u32 = 1_000_351_000;

const MUTABLE_DESCRIPTOR_TYPE: u32 = 1_000_351_002;
const ALL_STAGES: u32 = 0x7fff_ffff;
/// The length of an array of descriptors that the module leaves open.
const OPEN_LENGTH: u32 = 1024;
/// No device has more sets. A driver keeps an entry for each binding up to the highest.
const MAX_SETS: u32 = 32;
const MAX_BINDING: u32 = 1 << 20;
const MAX_DESCRIPTORS: u32 = 1 << 20;
/// How deeply types may nest.
pub const MAX_DEPTH: usize = 64;

/// All that a module declares at one binding.
#[derive(Default)]
struct Binding {
    types: BTreeSet<u32>,
    count: u32,
}

fn for_opengl() -> Ending {
    Ending::Unsupported("SPIR-V for OpenGL; compile it for Vulkan".to_owned())
}

pub fn malformed_type() -> Ending {
    Ending::Unreadable("a variable of this SPIR-V has a malformed type".to_owned())
}

/// Adds the layout and its sets, and returns its index.
pub fn add(
    module: &Module<'_>,
    entry: &EntryPoint,
    assembly: &mut Assembly,
) -> Result<usize, Ending> {
    use StorageClass::*;
    let mut sets: Vec<BTreeMap<u32, Binding>> = Vec::new();
    let mut push_size = 0;
    for variable in module.variables_of(entry) {
        match StorageClass::from_u32(variable.class) {
            Some(UniformConstant | Uniform | StorageBuffer) => bind(module, variable, &mut sets)?,
            Some(PushConstant) => {
                let size = size_of(module, variable.pointee, (variable.id, None), 0);
                push_size = size.ok_or_else(malformed_type)?.max(push_size);
            }
            Some(AtomicCounter) => return Err(for_opengl()),
            _ => {}
        }
    }
    let mut set_layouts = Vec::new();
    for set in &sets {
        set_layouts.push(add_set(set, assembly)?);
    }
    let size = push_size.checked_next_multiple_of(4);
    let range = json!({ "stageFlags": ALL_STAGES, "offset": 0, "size": size });
    let json = json!({
        "flags": 0,
        "setLayouts": set_layouts,
        "pushConstantRanges": Vec::from_iter((push_size > 0).then_some(range)),
    });
    assembly.add(ObjectKind::PipelineLayout, &json)
}

fn bind(
    module: &Module<'_>,
    variable: Variable,
    sets: &mut Vec<BTreeMap<u32, Binding>>,
) -> Result<(), Ending> {
    let (kind, count) = descriptors(module, variable)?;
    let stated = |decoration| module.decoration((variable.id, None), decoration);
    let set = stated(Decoration::DescriptorSet).unwrap_or(0);
    let number = stated(Decoration::Binding).ok_or_else(|| {
        Ending::Unreadable("a resource of this SPIR-V has no Binding decoration".to_owned())
    })?;
    if set >= MAX_SETS || number >= MAX_BINDING || count > MAX_DESCRIPTORS {
        let what = format!("{count} descriptors at binding {number} of set {set}");
        return Err(Ending::Unsupported(what));
    }
    sets.resize_with(sets.len().max(set as usize + 1), BTreeMap::new);
    let binding = sets[set as usize].entry(number).or_default();
    binding.types.insert(kind);
    binding.count = binding.count.max(count);
    Ok(())
}

/// The type of a variable's descriptors, and how many it has.
fn descriptors(module: &Module<'_>, variable: Variable) -> Result<(u32, u32), Ending> {
    let mut id = variable.pointee;
    let mut count = 1u32;
    for _ in 0..MAX_DEPTH {
        let is_storage_block = variable.class == StorageClass::StorageBuffer as u32
            || module
                .decoration((id, None), Decoration::BufferBlock)
                .is_some();
        let kind = match module.type_of(id) {
            (Op::TypeArray | Op::TypeRuntimeArray, &[element, ref length @ ..]) => {
                let length = length.first().and_then(|&length| module.constant(length));
                count = count.saturating_mul(length.unwrap_or(OPEN_LENGTH));
                id = element;
                continue;
            }
            (Op::TypeSampledImage, &[image]) => match module.type_of(image) {
                (Op::TypeImage, &[_, dim, ..]) if dim == Dim::DimBuffer as u32 => {
                    UNIFORM_TEXEL_BUFFER
                }
                _ => COMBINED_IMAGE_SAMPLER,
            },
            (Op::TypeImage, &[_, dim, _, _, _, sampled, ..]) => {
                match (Dim::from_u32(dim), sampled) {
                    (Some(Dim::DimSubpassData), _) => INPUT_ATTACHMENT,
                    (Some(Dim::DimBuffer), 2) => STORAGE_TEXEL_BUFFER,
                    (Some(Dim::DimBuffer), _) => UNIFORM_TEXEL_BUFFER,
                    (_, 2) => STORAGE_IMAGE,
                    _ => SAMPLED_IMAGE,
                }
            }
            (Op::TypeSampler, _) => SAMPLER,
            (Op::TypeAccelerationStructureKHR, _) => ACCELERATION_STRUCTURE,
            (Op::Nop, _) => break,
            _ if variable.class == StorageClass::UniformConstant as u32 => return Err(for_opengl()),
            _ if is_storage_block => STORAGE_BUFFER,
            _ => UNIFORM_BUFFER,
        };
        return Ok((kind, count));
    }
    Err(malformed_type())
}

/// Variables of several types may share a binding: an image with its sampler, or the views of a
/// heap.
fn add_set(set: &BTreeMap<u32, Binding>, assembly: &mut Assembly) -> Result<usize, Ending> {
    let mut bindings = Vec::new();
    let mut mutable = Vec::new();
    for (number, Binding { types, count }) in set {
        let kind = match Vec::from_iter(types.iter().copied())[..] {
            [only] => only,
            [.., ..=SAMPLED_IMAGE] => COMBINED_IMAGE_SAMPLER,
            _ if types.contains(&COMBINED_IMAGE_SAMPLER) || types.contains(&INPUT_ATTACHMENT) => {
                let what = format!("variables of unlike types that share the binding {number}");
                return Err(Ending::Unsupported(what));
            }
            _ => MUTABLE,
        };
        mutable.push(Vec::from_iter(types.iter().filter(|_| kind == MUTABLE)));
        bindings.push(json!({
            "binding": number,
            "descriptorType": kind,
            "descriptorCount": count,
            "stageFlags": ALL_STAGES,
        }));
    }
    let mut json = json!({ "flags": 0, "bindings": bindings });
    if mutable.iter().any(|types| !types.is_empty()) {
        let lists =
            json!({ "sType": MUTABLE_DESCRIPTOR_TYPE, "mutableDescriptorTypeLists": mutable });
        json["pNext"] = json!([lists]);
    }
    assembly.add(ObjectKind::DescriptorSetLayout, &json)
}

/// Where a value in a block ends. `member` has the decorations that lay out a matrix.
fn size_of(module: &Module<'_>, id: u32, member: Target, depth: usize) -> Option<u32> {
    let inner = |id, member| size_of(module, id, member, depth + 1);
    if depth == MAX_DEPTH {
        return None;
    }
    match module.type_of(id) {
        (Op::TypeInt | Op::TypeFloat, &[bits, ..]) => Some(bits / 8),
        (Op::TypePointer, _) => Some(8),
        (Op::TypeVector, &[scalar, count]) => inner(scalar, member)?.checked_mul(count),
        (Op::TypeMatrix, &[column, columns]) => {
            let is_row_major = module.decoration(member, Decoration::RowMajor).is_some();
            let rows = *module.type_of(column).1.get(1)?;
            let stride = module.decoration(member, Decoration::MatrixStride)?;
            stride.checked_mul(if is_row_major { rows } else { columns })
        }
        (Op::TypeArray, &[_, length]) => {
            let stride = module.decoration((id, None), Decoration::ArrayStride)?;
            stride.checked_mul(module.constant(length).unwrap_or(1))
        }
        (Op::TypeStruct, members) => {
            let offset = |index| module.decoration((id, Some(index)), Decoration::Offset);
            let Some(last) = (0..members.len() as u32).max_by_key(|&index| offset(index)) else {
                return Some(0);
            };
            offset(last)?.checked_add(inner(members[last as usize], (id, Some(last)))?)
        }
        _ => None,
    }
}
