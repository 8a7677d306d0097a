//! The part of a program's interface that its stages share: uniforms, samplers, images and blocks.

use std::collections::HashMap;

use super::builder::Builder;
use super::global::Global;
use super::layout::Layout;
use super::place::Home;
use super::qualifier::Layouts;
use super::types::Ty;
use crate::error::{Error, Result};
use crate::ir::{Bits, Precision, Storage, Type, Variable};
use crate::program::{Block, BlockKind, Member, TextureUniform, Uniform};
use crate::shader_test::Stage;

/// The most elements in an array of blocks.
const MAX_BLOCKS: u32 = 64;

/// A uniform that has been given room.
struct Allocated {
    ty: Ty,
    /// For each leaf, its first slot or table entry.
    firsts: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Interface {
    pub uniforms: Vec<Uniform>,
    pub blocks: Vec<Block>,
    pub samplers: Vec<TextureUniform>,
    pub images: Vec<TextureUniform>,
    /// The initial vectors of uniforms, by name.
    pub initialisers: HashMap<String, Vec<Bits>>,
    /// The type, for one vertex, of every output that each stage declares.
    pub outputs: HashMap<(Stage, String), Ty>,
    /// The length needed by each array that is declared with none. A first pass finds these, and a
    /// second uses them.
    pub implicit_sizes: HashMap<String, u32>,
    is_second_pass: bool,
    allocated: HashMap<String, Allocated>,
    slot_count: u32,
    /// Where the next atomic counter of each binding goes.
    counter_offsets: HashMap<u32, u32>,
}

impl Interface {
    /// An empty interface for a second pass, if the first has found the size of some array.
    pub fn for_second_pass(&self) -> Option<Self> {
        let is_needed = !self.is_second_pass && self.implicit_sizes.values().any(|&size| size > 0);
        is_needed.then(|| Self {
            implicit_sizes: self.implicit_sizes.clone(),
            is_second_pass: true,
            ..Self::default()
        })
    }

    /// Notes the declaration of `name`, and gives its type with any size that is known for it.
    pub fn apply_implicit_size(&mut self, name: &str, ty: Ty) -> Ty {
        match ty {
            Ty::Array(element, 0) => {
                let size = *self.implicit_sizes.entry(name.to_owned()).or_default();
                Ty::Array(element, if self.is_second_pass { size } else { 0 })
            }
            Ty::Array(_, length) => {
                self.require_size(name, length);
                ty
            }
            _ => ty,
        }
    }

    pub fn require_size(&mut self, name: &str, length: u32) {
        if let Some(size) = self.implicit_sizes.get_mut(name) {
            *size = length.max(*size);
        }
    }

    /// The homes, in one stage, of the leaves of a uniform.
    pub fn uniform(&mut self, global: &Global, builder: &Builder) -> Result<Vec<Home>> {
        let Global {
            name,
            ty,
            qualifiers,
            ..
        } = global;
        if !self.allocated.contains_key(name) {
            self.allocate(global)?;
        }
        let allocated = &self.allocated[name];
        if allocated.ty != *ty && (self.is_second_pass || !self.implicit_sizes.contains_key(name)) {
            return Err(Error::invalid(format!(
                "the uniform `{name}` is a {ty} here and a {} elsewhere",
                allocated.ty
            )));
        }
        let mut homes = Vec::new();
        for (leaf, &first) in ty.leaves().into_iter().zip(&allocated.firsts) {
            let Some(shape) = leaf.ty.shape() else {
                homes.push(Home::Table(first));
                continue;
            };
            let precision = leaf
                .field
                .and_then(|field| field.precision)
                .or(qualifiers.precision);
            let precision = precision.filter(|_| builder.es).unwrap_or(Precision::High);
            let length = leaf.count * u32::from(shape.columns);
            let name = format!("{name}{}", leaf.path);
            let storage = Storage::Uniform { first_slot: first };
            homes.push(Home::Variable(builder.variable(Variable {
                name,
                ty: shape.column,
                length,
                precision,
                storage,
            })));
        }
        if homes.len() != ty.leaf_count() {
            return Err(Error::invalid(format!(
                "the uniform `{name}` has another type elsewhere"
            )));
        }
        Ok(homes)
    }

    fn allocate(&mut self, global: &Global) -> Result<()> {
        let mut firsts = Vec::new();
        for leaf in global.ty.leaves() {
            let (table, ty) = match leaf.ty {
                Ty::Basic(shape) => {
                    firsts.push(self.slot_count);
                    self.slot_count += leaf.count * u32::from(shape.columns);
                    continue;
                }
                Ty::Sampler(ty) => (&mut self.samplers, ty),
                Ty::Image(ty) => (&mut self.images, ty),
                other => return Err(Error::unsupported(format!("the type `{other}`"))),
            };
            firsts.push(table.len() as u32);
            let layouts = &global.qualifiers.layouts;
            table.extend((0..leaf.count).map(|element| {
                let unit = layouts
                    .get("binding")
                    .map_or(0, |binding| binding + element);
                TextureUniform {
                    name: String::new(),
                    ty,
                    unit,
                    format: layouts.image_format(),
                }
            }));
        }
        self.name_parts(global.name.clone(), &global.ty, &firsts, 0);
        let allocated = Allocated {
            ty: global.ty.clone(),
            firsts,
        };
        self.allocated.insert(global.name.clone(), allocated);
        Ok(())
    }

    /// Lists the parts of a uniform under their GL names. `index` counts through the arrays around
    /// `ty`.
    fn name_parts(&mut self, name: String, ty: &Ty, mut firsts: &[u32], index: u32) {
        let basic = match ty {
            Ty::Array(element, length) => {
                element.shape().map(|shape| (shape, Some((*length).max(1))))
            }
            _ => ty.shape().map(|shape| (shape, None)),
        };
        if let Some((shape, array_length)) = basic {
            let slot = firsts[0] + index * array_length.unwrap_or(1) * u32::from(shape.columns);
            return self.uniforms.push(Uniform {
                name,
                shape,
                array_length,
                slot,
            });
        }
        match ty {
            Ty::Sampler(_) => self.samplers[(firsts[0] + index) as usize].name = name,
            Ty::Image(_) => self.images[(firsts[0] + index) as usize].name = name,
            Ty::Array(element, length) => {
                for each in 0..*length {
                    self.name_parts(
                        format!("{name}[{each}]"),
                        element,
                        firsts,
                        index * length + each,
                    );
                }
            }
            _ => {
                for field in ty.fields() {
                    self.name_parts(format!("{name}.{}", field.name), &field.ty, firsts, index);
                    firsts = &firsts[field.ty.leaf_count()..];
                }
            }
        }
    }

    /// The storage of the uniforms, with their initialisers in place.
    pub fn initial_slots(&self) -> Vec<Bits> {
        let mut slots = vec![[0; 4]; self.slot_count as usize];
        for (name, vectors) in &self.initialisers {
            let Some(Allocated { ty, firsts, .. }) = self.allocated.get(name) else {
                continue;
            };
            for ((leaf, element), &bits) in ty.vector_places().into_iter().zip(vectors) {
                slots[(firsts[leaf] + element) as usize] = bits;
            }
        }
        slots
    }

    /// Adds a block, or an array of them, unless another shader has. Gives its first entry.
    pub fn add_blocks(
        &mut self,
        name: &str,
        ty: &Ty,
        kind: BlockKind,
        layout: Layout,
        binding: Option<u32>,
        has_instance: bool,
    ) -> Result<u32> {
        let (fields, names) = match ty {
            Ty::Array(element, length @ 1..=MAX_BLOCKS) if matches!(**element, Ty::Struct(_)) => (
                &**element,
                (0..*length)
                    .map(|index| format!("{name}[{index}]"))
                    .collect(),
            ),
            Ty::Array(..) => return Err(Error::unsupported("an array of blocks of this shape")),
            _ => (ty, vec![name.to_owned()]),
        };
        if let Some(leaf) = fields
            .leaves()
            .into_iter()
            .find(|leaf| leaf.ty.shape().is_none())
        {
            return Err(Error::unsupported(format!(
                "the type `{}` in a block",
                leaf.ty
            )));
        }
        let size = layout
            .size(fields)
            .next_multiple_of(if kind == BlockKind::Uniform { 16 } else { 4 });
        if let Some(first) = self
            .blocks
            .iter()
            .position(|block| block.kind == kind && block.name == names[0])
        {
            let matches =
                |(block, name): (&Block, &String)| block.name == *name && block.size == size;
            if self.blocks[first..]
                .iter()
                .zip(&names)
                .filter(|&pair| matches(pair))
                .count()
                != names.len()
            {
                return Err(Error::invalid(format!(
                    "the block `{name}` is declared differently elsewhere"
                )));
            }
            return Ok(first as u32);
        }
        let mut members = Vec::new();
        layout.members(
            if has_instance { name } else { "" },
            fields,
            0,
            &mut members,
        );
        let first = self.blocks.len() as u32;
        for (index, name) in (0..).zip(names) {
            let binding = binding.map_or(0, |binding| binding + index);
            self.blocks.push(Block {
                name,
                kind,
                binding,
                size,
                members: members.clone(),
            });
        }
        Ok(first)
    }

    /// Adds an atomic counter, or an array of them. Gives its block and offset.
    pub fn add_counters(&mut self, name: &str, ty: &Ty, layouts: &Layouts) -> (u32, u32) {
        let kind = BlockKind::AtomicCounters;
        let binding = layouts.get("binding").unwrap_or(0);
        let found = self
            .blocks
            .iter()
            .position(|block| block.kind == kind && block.binding == binding);
        let index = found.unwrap_or_else(|| {
            self.blocks.push(Block {
                name: format!("counters{binding}"),
                kind,
                binding,
                size: 0,
                members: Vec::new(),
            });
            self.blocks.len() - 1
        });
        let block = &mut self.blocks[index];
        if let Some(member) = block.members.iter().find(|member| member.name == name) {
            return (index as u32, member.offset);
        }
        let next = self.counter_offsets.entry(binding).or_default();
        let offset = layouts.get("offset").unwrap_or(*next);
        let count = ty.vectors() as u32;
        *next = offset.saturating_add(4 * count);
        block.size = block.size.max(*next);
        block.members.push(Member {
            name: name.to_owned(),
            shape: Type::UINT.into(),
            array_length: ty.elements().map(|_| count),
            offset,
            array_stride: 4,
            matrix_stride: 0,
            row_major: false,
        });
        (index as u32, offset)
    }
}
