//! Places: what a name, a subscript or a field selects before it is read or written.

use std::rc::Rc;

use super::builder::Builder;
use super::layout::Layout;
use super::types::Ty;
use super::value::{Operand, Val};
use crate::error::{Error, Result};
use crate::ir::{
    Address, AtomicTarget, Expression, Index, Precision, Scalar, Statement, Storage, Type,
    Variable, VariableId,
};

const WORD: u32 = 4;

/// Where one leaf of an object is kept.
#[derive(Clone, Copy)]
pub(super) enum Home {
    Variable(VariableId),
    /// From this entry on in the program's table of samplers or of images.
    Table(u32),
}

#[derive(Clone)]
pub(super) enum Root {
    /// `homes[leaf]` is the place's first leaf; `index` counts through all the arrays entered so
    /// far.
    Leaves {
        homes: Rc<[Home]>,
        leaf: usize,
        index: Index,
    },
    /// `lane_stride` is more than a word only in a column of a row-major matrix.
    Buffer {
        address: Address,
        layout: Layout,
        lane_stride: u32,
    },
    /// An array of blocks, from this entry on in the program's table.
    Blocks { first: u32, layout: Layout },
}

/// Some lanes of a vector.
#[derive(Clone)]
struct Lanes<'a> {
    /// The whole vector's type.
    of: Type,
    chosen: Vec<u8>,
    /// A subscript into `chosen` that is not constant.
    subscript: Option<Val<'a>>,
}

#[derive(Clone)]
pub(super) struct Place<'a> {
    pub builder: &'a Builder,
    pub ty: Ty,
    pub qualifier: Option<Precision>,
    pub is_writable: bool,
    /// The name of the variable, while this is all of an array that was declared with no size.
    pub implicitly_sized: Option<Rc<str>>,
    root: Root,
    lanes: Option<Lanes<'a>>,
}

/// A subscript that has been checked against its array.
#[derive(Clone, Copy)]
pub(super) enum Subscript<'a> {
    Constant(u32),
    Dynamic(Val<'a>),
}

impl<'a> Place<'a> {
    pub fn new(builder: &'a Builder, ty: Ty, qualifier: Option<Precision>, root: Root) -> Self {
        Self {
            builder,
            ty,
            qualifier,
            is_writable: true,
            implicitly_sized: None,
            root,
            lanes: None,
        }
    }

    pub fn of_homes(
        builder: &'a Builder,
        ty: Ty,
        qualifier: Option<Precision>,
        homes: Vec<Home>,
    ) -> Self {
        Self::new(
            builder,
            ty,
            qualifier,
            Root::Leaves {
                homes: homes.into(),
                leaf: 0,
                index: Index::at(0),
            },
        )
    }

    /// Makes the variables of a new object.
    pub fn allocate(
        builder: &'a Builder,
        name: &str,
        ty: &Ty,
        qualifier: Option<Precision>,
        storage: &Storage,
    ) -> Result<Self> {
        let mut homes = Vec::new();
        for leaf in ty.leaves() {
            let shape = match leaf.ty {
                Ty::Basic(shape) => shape,
                Ty::Unsupported(name) => {
                    return Err(Error::unsupported(format!("the type `{name}`")));
                }
                other => return Err(Error::invalid(format!("`{name}` cannot hold a {other}"))),
            };
            let precision = leaf
                .field
                .and_then(|field| field.precision)
                .or(qualifier)
                .filter(|_| builder.es);
            homes.push(Home::Variable(builder.variable(Variable {
                name: format!("{name}{}", leaf.path),
                ty: shape.column,
                length: leaf.count * u32::from(shape.columns),
                precision: precision.unwrap_or(Precision::High),
                storage: storage.clone(),
            })));
        }
        Ok(Self::of_homes(builder, ty.clone(), qualifier, homes))
    }

    /// A private copy of a value, at its precision.
    pub fn temporary(builder: &'a Builder, like: &Operand<'a>) -> Result<Self> {
        let qualifier = like.parts.iter().filter_map(|part| part.qualifier()).max();
        Self::allocate(builder, "temporary", &like.ty, qualifier, &Storage::Private)
    }

    /// The variable of each leaf of a whole object.
    pub fn variables(&self) -> Vec<VariableId> {
        let Root::Leaves { homes, .. } = &self.root else {
            return Vec::new();
        };
        homes
            .iter()
            .filter_map(|home| {
                if let Home::Variable(id) = *home {
                    Some(id)
                } else {
                    None
                }
            })
            .collect()
    }

    /// `index * scale + subscript * stride`
    fn advance(&self, index: Index, scale: u32, subscript: Subscript<'a>, stride: u32) -> Index {
        let scaled = |value: Val<'a>, by: u32| {
            if by == 1 {
                value
            } else {
                value * f64::from(by)
            }
        };
        let dynamic = index.dynamic.map(|id| {
            scaled(
                Val {
                    builder: self.builder,
                    id,
                },
                scale,
            )
        });
        let (constant, dynamic) = match subscript {
            Subscript::Constant(at) => (at.saturating_mul(stride), dynamic),
            Subscript::Dynamic(at) => (
                0,
                Some(dynamic.map_or_else(|| scaled(at, stride), |sum| sum + scaled(at, stride))),
            ),
        };
        Index {
            constant: (index.constant * scale).saturating_add(constant),
            dynamic: dynamic.map(|value| value.id),
        }
    }

    /// An element of an array, a column of a matrix, or a lane of a vector.
    pub fn element(&self, subscript: Subscript<'a>) -> Self {
        let Some((ty, length)) = self.ty.elements() else {
            return match subscript {
                Subscript::Constant(lane) => self.swizzle(&[lane as u8]),
                Subscript::Dynamic(lane) => self.dynamic_lane(lane),
            };
        };
        let root = match self.root.clone() {
            Root::Leaves { homes, leaf, index } => Root::Leaves {
                homes,
                leaf,
                index: self.advance(index, length, subscript, 1),
            },
            Root::Blocks { first, layout } => {
                let address = Address {
                    block: self.advance(Index::at(first), 1, subscript, 1),
                    offset: Index::at(0),
                };
                Root::Buffer {
                    address,
                    layout,
                    lane_stride: WORD,
                }
            }
            Root::Buffer {
                address, layout, ..
            } => {
                let (stride, lane_stride) = match self.ty.shape() {
                    Some(matrix) if layout.row_major => (WORD, layout.matrix_stride(matrix)),
                    Some(matrix) => (layout.matrix_stride(matrix), WORD),
                    None => (layout.array_stride(&ty), WORD),
                };
                let offset = self.advance(address.offset, 1, subscript, stride);
                Root::Buffer {
                    address: Address { offset, ..address },
                    layout,
                    lane_stride,
                }
            }
        };
        Self {
            ty,
            root,
            implicitly_sized: None,
            ..self.clone()
        }
    }

    /// Field `number` of a struct.
    pub fn field(&self, number: usize) -> Self {
        let fields = self.ty.fields();
        let mut root = self.root.clone();
        match &mut root {
            Root::Leaves { leaf, .. } => {
                *leaf += fields[..number]
                    .iter()
                    .map(|field| field.ty.leaf_count())
                    .sum::<usize>();
            }
            Root::Buffer {
                address, layout, ..
            } => {
                let offset = layout.offsets(&self.ty).nth(number).unwrap_or(0);
                address.offset.constant = address.offset.constant.saturating_add(offset);
                *layout = layout.within(&fields[number]);
            }
            Root::Blocks { .. } => {}
        }
        let lacks_size = matches!(fields[number].ty, Ty::Array(_, 0));
        Self {
            implicitly_sized: lacks_size
                .then(|| fields[number].sized_as(&self.ty.to_string()).into()),
            ty: fields[number].ty.clone(),
            qualifier: fields[number].precision,
            root,
            ..self.clone()
        }
    }

    fn chosen_lanes(&self) -> Lanes<'a> {
        let of = self.ty.vector().unwrap_or(Type::VEC4);
        self.lanes.clone().unwrap_or_else(|| Lanes {
            of,
            chosen: (0..of.lanes).collect(),
            subscript: None,
        })
    }

    /// Lanes of a vector.
    pub fn swizzle(&self, picked: &[u8]) -> Self {
        let mut lanes = self.chosen_lanes();
        if lanes.subscript.is_none() {
            lanes.chosen = picked
                .iter()
                .map(|&lane| lanes.chosen[usize::from(lane)])
                .collect();
        }
        let repeats = (1..picked.len()).any(|end| picked[..end].contains(&picked[end]));
        let ty = lanes.of.with_lanes(picked.len() as u8).into();
        Self {
            ty,
            lanes: Some(lanes),
            is_writable: self.is_writable && !repeats,
            ..self.clone()
        }
    }

    fn dynamic_lane(&self, subscript: Val<'a>) -> Self {
        let lanes = Lanes {
            subscript: Some(subscript),
            ..self.chosen_lanes()
        };
        let ty = lanes.of.with_lanes(1).into();
        match self.root {
            // Another invocation may own the other lanes, so they must not be written back.
            Root::Buffer {
                address,
                layout,
                lane_stride,
            } if self.lanes.is_none() => {
                let offset = self.advance(
                    address.offset,
                    1,
                    Subscript::Dynamic(subscript),
                    lane_stride,
                );
                Self {
                    ty,
                    root: Root::Buffer {
                        address: Address { offset, ..address },
                        layout,
                        lane_stride,
                    },
                    ..self.clone()
                }
            }
            _ => Self {
                ty,
                lanes: Some(lanes),
                ..self.clone()
            },
        }
    }

    /// The places of its vectors, in order.
    fn vectors(&self, all: &mut Vec<Self>) {
        match (self.ty.elements(), self.ty.fields().len()) {
            (Some((_, length)), _) => {
                for at in 0..length {
                    self.element(Subscript::Constant(at)).vectors(all);
                }
            }
            (None, 0) => all.push(self.clone()),
            (None, fields) => {
                for number in 0..fields {
                    self.field(number).vectors(all);
                }
            }
        }
    }

    fn data_vectors(&self) -> Result<Vec<Self>> {
        if let Ty::Unsupported(name) = self.ty.innermost() {
            return Err(Error::unsupported(format!("the type `{name}`")));
        }
        if !self.ty.is_data() {
            return Err(Error::invalid(format!(
                "a {} cannot be used as a value",
                self.ty
            )));
        }
        let mut all = Vec::new();
        self.vectors(&mut all);
        Ok(all)
    }

    pub fn load(&self) -> Result<Operand<'a>> {
        let parts = self.data_vectors()?.iter().map(Self::load_lanes).collect();
        Ok(Operand {
            ty: self.ty.clone(),
            parts,
        })
    }

    /// Writes a value of the place's own type.
    pub fn store(&self, value: &Operand<'a>) -> Result<()> {
        if !self.is_writable {
            return Err(Error::invalid("this cannot be assigned to"));
        }
        for (place, &part) in self.data_vectors()?.iter().zip(&value.parts) {
            place.store_lanes(part);
        }
        Ok(())
    }

    /// Where the place's first leaf lives, with the index into that.
    fn home(&self) -> Option<(&Home, Index)> {
        match &self.root {
            Root::Leaves { homes, leaf, index } => Some((&homes[*leaf], *index)),
            _ => None,
        }
    }

    fn variable(&self) -> Option<(VariableId, Index)> {
        let (home, index) = self.home()?;
        if let Home::Variable(variable) = *home {
            Some((variable, index))
        } else {
            None
        }
    }

    /// The address of a lane, if the place is in a buffer.
    pub fn address(&self, lane: u8) -> Option<Address> {
        let Root::Buffer {
            mut address,
            lane_stride,
            ..
        } = self.root
        else {
            return None;
        };
        address.offset.constant = address
            .offset
            .constant
            .saturating_add(u32::from(lane) * lane_stride);
        Some(address)
    }

    /// Whether the chosen lanes follow one another in a buffer.
    fn is_contiguous(&self, chosen: &[u8]) -> bool {
        matches!(
            self.root,
            Root::Buffer {
                lane_stride: WORD,
                ..
            }
        ) && chosen.windows(2).all(|pair| pair[0] + 1 == pair[1])
    }

    fn load_chosen(&self, Lanes { of, chosen, .. }: &Lanes<'a>) -> Val<'a> {
        if let Some((variable, element)) = self.variable() {
            return self
                .builder
                .load(variable, element, self.qualifier)
                .swizzle(chosen);
        }
        let stored = if of.scalar == Scalar::Bool {
            Scalar::Uint
        } else {
            of.scalar
        };
        let runs = chosen
            .chunks(if self.is_contiguous(chosen) { 4 } else { 1 })
            .filter_map(|run| {
                let load = Expression::LoadBuffer(self.address(run[0])?);
                Some(self.builder.emit_qualified(
                    Type::new(stored, run.len() as u8),
                    load,
                    self.qualifier,
                ))
            });
        Val::compose(runs).convert(of.scalar)
    }

    fn load_lanes(&self) -> Val<'a> {
        let lanes = self.chosen_lanes();
        let vector = self.load_chosen(&lanes);
        let Some(subscript) = lanes.subscript else {
            return vector;
        };
        let pick = |picked, lane: u8| {
            subscript
                .equals(subscript.like(lane))
                .select(vector.lane(lane), picked)
        };
        (1..vector.lanes())
            .fold(vector.lane(0), pick)
            .widen(self.ty.vector().map_or(1, |ty| ty.lanes))
    }

    fn store_lanes(&self, mut value: Val<'a>) {
        let lanes = self.chosen_lanes();
        let chosen = &lanes.chosen;
        if let Some(subscript) = lanes.subscript {
            // Another invocation may own the other lanes, so they must not be written back.
            if self
                .variable()
                .is_some_and(|(variable, _)| self.builder.is_shared(variable))
            {
                for (number, &lane) in (0u8..).zip(chosen) {
                    let one = Lanes {
                        of: lanes.of,
                        chosen: vec![lane],
                        subscript: None,
                    };
                    let place = Self {
                        lanes: Some(one),
                        ..self.clone()
                    };
                    let (store, ()) = self.builder.block(|| place.store_lanes(value));
                    self.builder.branch(
                        subscript.equals(subscript.like(number)),
                        store,
                        Vec::new(),
                    );
                }
                return;
            }
            let numbers = Val::compose((0..chosen.len() as u8).map(|lane| subscript.like(lane)));
            value = subscript
                .equals(numbers)
                .select(value, self.load_chosen(&lanes));
        }
        if let Some((variable, element)) = self.variable() {
            let source = |lane| chosen.iter().position(|&each| each == lane).unwrap_or(0) as u8;
            let value = value
                .swizzle(&(0..lanes.of.lanes).map(source).collect::<Vec<_>>())
                .id;
            let mask = chosen.iter().fold(0, |mask, lane| mask | 1 << lane);
            return self.builder.push(Statement::Store {
                variable,
                element,
                mask,
                value,
            });
        }
        let value = if lanes.of.scalar == Scalar::Bool {
            value.convert(Scalar::Uint)
        } else {
            value.qualified(self.qualifier)
        };
        let runs: Vec<_> = if self.is_contiguous(chosen) {
            vec![value]
        } else {
            value.scalars().collect()
        };
        for (run, address) in runs
            .iter()
            .zip(chosen.iter().filter_map(|&lane| self.address(lane)))
        {
            self.builder.push(Statement::StoreBuffer {
                address,
                value: run.id,
            });
        }
    }

    /// Gives a `const` its value, and remembers that if it is a constant expression.
    pub fn initialise_constant(&mut self, value: &Operand<'a>) -> Result<()> {
        let are_literals = value.parts.iter().all(|part| part.literal().is_some());
        if !are_literals {
            self.store(value)?;
        }
        self.is_writable = false;
        let Some(known) = value
            .parts
            .iter()
            .map(|part| part.known())
            .collect::<Option<Vec<_>>>()
        else {
            return Ok(());
        };
        let mut contents = vec![Vec::new(); self.ty.leaf_count()];
        // Each leaf's elements come up in order.
        for ((leaf, _), bits) in self.ty.vector_places().into_iter().zip(known) {
            contents[leaf].push(bits);
        }
        for (variable, contents) in self.variables().into_iter().zip(contents) {
            self.builder.fix_contents(variable, contents, are_literals);
        }
        Ok(())
    }

    /// The entry of a sampler or an image in the program's table.
    pub fn table_entry(&self) -> Option<Index> {
        let (home, index) = self.home()?;
        if let Home::Table(first) = *home {
            Some(Index {
                constant: first + index.constant,
                ..index
            })
        } else {
            None
        }
    }

    /// The word that a scalar place is, for an atomic operation.
    pub fn atomic_target(&self) -> Option<AtomicTarget> {
        let lanes = Some(self.chosen_lanes()).filter(|lanes| lanes.subscript.is_none())?;
        let lane = lanes.chosen[0];
        let shared = || {
            self.variable()
                .filter(|&(variable, _)| self.builder.is_shared(variable))
                .map(|(variable, element)| AtomicTarget::Shared {
                    variable,
                    element,
                    lane,
                })
        };
        self.address(lane).map(AtomicTarget::Buffer).or_else(shared)
    }

    /// The length of an array that takes up the rest of a buffer.
    pub fn runtime_length(&self) -> Option<Val<'a>> {
        let (
            Root::Buffer {
                address, layout, ..
            },
            Ty::Array(element, 0),
        ) = (&self.root, &self.ty)
        else {
            return None;
        };
        let size = self.builder.emit_qualified(
            Type::INT,
            Expression::BufferSize {
                block: address.block,
            },
            Some(Precision::High),
        );
        let room = (size - f64::from(address.offset.constant))
            .binary(crate::ir::BinaryOp::Max, size.like(0));
        Some(room / f64::from(layout.array_stride(element)))
    }
}
