//! Global variables and blocks: what connects a shader to the other shaders and to GL.

use std::rc::Rc;

use glsl_lang::ast;

use super::layout::Layout;
use super::lower::{Lowerer, Symbol};
use super::place::{Place, Root};
use super::qualifier::{Class, Qualifiers};
use super::types::Ty;
use super::value::Operand;
use crate::error::{Error, Result};
use crate::ir::{Address, Builtin, Index, Storage, VariableId};
use crate::program::{BlockKind, Interpolation, Shape};
use crate::shader_test::Stage;

/// A global as it is declared.
pub(super) struct Global {
    /// The name by which it links: for a block, the block's.
    pub name: String,
    pub ty: Ty,
    pub qualifiers: Qualifiers,
    pub is_block: bool,
    /// Grows with each declaration.
    pub order: usize,
}

/// A leaf of an input or output that is in use.
pub(super) struct Port {
    pub variable: VariableId,
    pub global: Rc<Global>,
    pub shape: Shape,
    pub interpolation: Option<Interpolation>,
}

fn builtin_named(name: &str, stage: Stage) -> Option<Builtin> {
    Some(match name.strip_prefix("gl_")? {
        "VertexID" => Builtin::VertexId,
        "InstanceID" | "InstanceIDARB" => Builtin::InstanceId,
        "Position" => Builtin::Position,
        "PointSize" => Builtin::PointSize,
        "ClipVertex" => Builtin::ClipVertex,
        "ClipDistance" if stage == Stage::Vertex => Builtin::ClipDistance,
        "FragCoord" => Builtin::FragCoord,
        "FrontFacing" => Builtin::FrontFacing,
        "PointCoord" => Builtin::PointCoord,
        "FragDepth" | "FragDepthEXT" => Builtin::FragDepth,
        "NumWorkGroups" => Builtin::NumWorkGroups,
        "WorkGroupID" => Builtin::WorkGroupId,
        "LocalInvocationID" => Builtin::LocalInvocationId,
        "GlobalInvocationID" => Builtin::GlobalInvocationId,
        "LocalInvocationIndex" => Builtin::LocalInvocationIndex,
        _ => return None,
    })
}

impl<'a> Lowerer<'a> {
    fn new_global(
        &mut self,
        name: &str,
        ty: Ty,
        qualifiers: &Qualifiers,
        is_block: bool,
    ) -> Rc<Global> {
        if self.stage == Stage::Vertex && qualifiers.class == Class::Out {
            self.interface
                .vertex_outputs
                .insert(name.to_owned(), ty.clone());
        }
        let order = self
            .top_levels
            .iter()
            .map(|top_level| top_level.symbols.len())
            .sum();
        Rc::new(Global {
            name: name.to_owned(),
            ty,
            qualifiers: qualifiers.clone(),
            is_block,
            order,
        })
    }

    pub fn declare_global(
        &mut self,
        name: &str,
        ty: Ty,
        qualifiers: &Qualifiers,
        value: Option<Operand<'a>>,
    ) -> Result<()> {
        if *ty.innermost() == Ty::Counter {
            let (block, offset) = self.interface.add_counters(name, &ty, &qualifiers.layouts);
            let address = Address {
                block: Index::at(block),
                offset: Index::at(offset),
            };
            let root = Root::Buffer {
                address,
                layout: Layout {
                    std430: true,
                    row_major: false,
                },
                lane_stride: 4,
            };
            return self.define(
                name,
                Symbol::Place(Place::new(self.builder, ty, None, root)),
            );
        }
        if name == "gl_FragCoord" {
            self.stage_layouts.extend(&qualifiers.layouts);
        }
        let global = self.new_global(name, ty, qualifiers, false);
        match (value, qualifiers.class) {
            (None, _) => {}
            (Some(value), Class::Plain) => self.place_of(&global)?.store(&value)?,
            (Some(value), Class::Uniform) => {
                let known = value
                    .parts
                    .iter()
                    .map(|part| part.known())
                    .collect::<Option<_>>();
                let known = known.ok_or_else(|| {
                    Error::invalid(format!("the value of `{name}` is not constant"))
                })?;
                self.interface.initialisers.insert(name.to_owned(), known);
                // Mesa keeps such a uniform active, so a script may set it.
                self.place_of(&global)?;
            }
            (Some(_), _) => {
                return Err(Error::invalid(format!(
                    "`{name}` cannot have an initialiser"
                )));
            }
        }
        self.define(name, Symbol::Global(global, None))
    }

    /// The place of a global, made when it is first needed so that the interface holds only what is
    /// used.
    pub fn place_of(&mut self, global: &Rc<Global>) -> Result<Place<'a>> {
        let Global {
            name,
            ty,
            qualifiers,
            ..
        } = &**global;
        if let Some(place) = self.placed.get(name) {
            if place.ty != *ty && place.implicitly_sized.is_none() && !matches!(ty, Ty::Array(_, 0))
            {
                return Err(Error::invalid(format!(
                    "`{name}` is a {ty} here and a {} elsewhere",
                    place.ty
                )));
            }
            return Ok(place.clone());
        }
        let storage = match (qualifiers.class, builtin_named(name, self.stage)) {
            (_, Some(builtin)) => Some(Storage::Builtin(builtin)),
            (Class::Plain, _) => Some(Storage::Private),
            (Class::In, _) => Some(Storage::Input),
            (Class::Out, _) => Some(Storage::Output),
            (Class::Shared, _) => Some(Storage::Shared),
            (Class::Uniform, _) => None,
            (Class::InOut, _) => return Err(Error::unsupported("framebuffer fetch")),
            (Class::Buffer, _) => {
                return Err(Error::invalid(format!(
                    "`{name}` is outside any buffer block"
                )));
            }
        };
        let mut place = match &storage {
            Some(storage) => {
                Place::allocate(self.builder, name, ty, qualifiers.precision, storage)?
            }
            None => Place::of_homes(
                self.builder,
                ty.clone(),
                qualifiers.precision,
                self.interface.uniform(global, self.builder)?,
            ),
        };
        if matches!(storage, Some(Storage::Input | Storage::Output)) {
            for (variable, leaf) in place.variables().into_iter().zip(ty.leaves()) {
                let interpolation = leaf
                    .field
                    .and_then(|field| field.interpolation)
                    .or(qualifiers.interpolation);
                let port = leaf.ty.shape().map(|shape| Port {
                    variable,
                    global: global.clone(),
                    shape,
                    interpolation,
                });
                self.ports.extend(port);
            }
        }
        place.is_writable = !matches!(qualifiers.class, Class::In | Class::Uniform);
        place.implicitly_sized = matches!(ty, Ty::Array(_, 0)).then(|| name.as_str().into());
        self.placed.insert(name.clone(), place.clone());
        Ok(place)
    }

    pub fn declare_block(&mut self, block: &'a ast::Block) -> Result<()> {
        let name = block.name.as_str();
        let qualifiers = self.qualifiers(Some(&block.qualifier))?;
        let members = self.struct_type(name, &block.fields)?;
        if name == "gl_PerVertex" {
            // The prelude has declared its members, and this may give their sizes.
            for field in members.fields() {
                _ = self
                    .interface
                    .apply_implicit_size(&field.name, field.ty.clone());
            }
            return Ok(());
        }
        let instance = block.identifier.as_ref();
        let ty = self.arrayed(
            members.clone(),
            instance.and_then(|instance| instance.array_spec.as_ref()),
        )?;
        let whole = match qualifiers.class {
            Class::Uniform | Class::Buffer => {
                Symbol::Place(self.buffer_block(name, ty, &qualifiers, instance.is_some())?)
            }
            Class::In | Class::Out => {
                Symbol::Global(self.new_global(name, ty, &qualifiers, true), None)
            }
            _ => {
                return Err(Error::invalid(format!(
                    "the block `{name}` is not `in`, `out`, `uniform` or `buffer`"
                )));
            }
        };
        if let Some(instance) = instance {
            return self.define(instance.ident.as_str(), whole);
        }
        for (number, field) in members.fields().iter().enumerate() {
            let member = match &whole {
                Symbol::Place(place) => Symbol::Place(place.field(number)),
                Symbol::Global(global, _) => Symbol::Global(global.clone(), Some(number)),
                Symbol::Type(_) => continue,
            };
            self.define(&field.name, member)?;
        }
        Ok(())
    }

    fn buffer_block(
        &mut self,
        name: &str,
        ty: Ty,
        qualifiers: &Qualifiers,
        has_instance: bool,
    ) -> Result<Place<'a>> {
        let is_storage = qualifiers.class == Class::Buffer;
        let mut layouts =
            self.top_levels[self.unit].block_defaults[usize::from(is_storage)].clone();
        layouts.extend(&qualifiers.layouts);
        let layout = Layout {
            std430: !layouts.has("std140"),
            row_major: layouts.has("row_major"),
        };
        let kind = if is_storage {
            BlockKind::Storage
        } else {
            BlockKind::Uniform
        };
        let first = self.interface.add_blocks(
            name,
            &ty,
            kind,
            layout,
            layouts.get("binding"),
            has_instance,
        )?;
        let root = match ty {
            Ty::Array(..) => Root::Blocks { first, layout },
            _ => Root::Buffer {
                address: Address {
                    block: Index::at(first),
                    offset: Index::at(0),
                },
                layout,
                lane_stride: 4,
            },
        };
        let mut place = Place::new(self.builder, ty, None, root);
        place.is_writable = is_storage;
        Ok(place)
    }
}
