//! Loads, stores and atomic operations on variables, buffers and images.
//!
//! A load from out of bounds is undefined. A store there may hit anything, so it loses the
//! invocation.

use super::column::{Column, Mask, Vector};
use super::pack::PACKED;
use super::{Fate, Straying, Wave};
use crate::Stage;
use crate::ir::{
    Address, AtomicOp, AtomicTarget, Index, Precision, Scalar, Storage, Type, ValueId, VariableId,
};
use crate::reference::memory::{Accessor, Word};
use crate::reference::number::{Lane, Real};
use crate::reference::picture::Picture;
use crate::reference::resources::BlockData;

/// How far off a driver may be in a uniform that it computes, such as the inverse of a matrix.
const DRIVER_ERROR: f64 = 1e-6;

impl<'a> Wave<'_, '_, 'a> {
    /// An index for one invocation, unless it is unknown or negative.
    pub(super) fn resolve(&self, index: Index, invocation: usize) -> Option<u32> {
        let dynamic = index
            .dynamic
            .map_or(Some(0), |id| self.value(id)[0].get(invocation).int())?;
        index.constant.checked_add_signed(dynamic)
    }

    fn is_same_for_all(&self, index: Index) -> bool {
        index
            .dynamic
            .is_none_or(|id| matches!(self.value(id)[0], Column::Same(_)))
    }

    /// Gathers a value from each active invocation. `None` is undefined.
    pub(super) fn gather(
        &self,
        active: &Mask,
        value: impl FnMut(usize) -> Option<[Lane; 4]>,
    ) -> Vector {
        gather(self.width(), active, value)
    }

    fn accessor(&self, invocation: usize) -> Option<Accessor> {
        let (group, invocation) = self.identities[invocation]?;
        Some(Accessor {
            group: Some(group),
            invocation: Some(invocation),
            epoch: self.epoch,
        })
    }

    /// Reads `lanes` words for each active invocation, from where `place` says.
    fn read(
        &mut self,
        lanes: u8,
        active: &Mask,
        place: impl Fn(&Self, usize) -> Option<Word>,
    ) -> Vector {
        gather(self.width(), active, |invocation| {
            let word = self.in_bounds(place(self, invocation))?;
            let reader = self.accessor(invocation);
            let mut value = [Lane::Undefined; 4];
            for (lane, index) in value.iter_mut().zip(word.index..).take(lanes.into()) {
                *lane = match reader {
                    Some(reader) => self.context.memory.read(Word { index, ..word }, reader),
                    None => self.context.memory.peek(Word { index, ..word }),
                };
            }
            Some(value)
        })
    }

    /// Writes the lanes in `mask` for each active invocation, where and what `place` says.
    fn write(
        &mut self,
        mask: u8,
        scalar: Scalar,
        active: &Mask,
        place: impl Fn(&Self, usize) -> Option<(Word, [Lane; 4])>,
    ) {
        for invocation in active.iter() {
            let Some(writer) = self.accessor(invocation) else {
                continue;
            };
            let Some((word, value)) = self.in_bounds(place(self, invocation)) else {
                return self.context.memory.spoil();
            };
            for lane in (0..4).filter(|lane| mask >> lane & 1 != 0) {
                // Passing through a float register may flush a subnormal, or change a NaN or the
                // sign of a zero.
                let is_float = scalar == Scalar::Float && !self.context.model.is_nominal;
                let stored = if is_float {
                    value[lane].real().into()
                } else {
                    value[lane]
                };
                self.context.memory.write(
                    Word {
                        index: word.index + lane,
                        ..word
                    },
                    writer,
                    stored,
                    scalar,
                );
            }
        }
    }

    pub(super) fn lanes(&self, id: ValueId, invocation: usize) -> [Lane; 4] {
        self.value(id)
            .each_ref()
            .map(|column| column.get(invocation))
    }

    fn element(&self, variable: VariableId, element: Index, invocation: usize) -> Option<u32> {
        let length = self.plan.shader.variable(variable).length;
        self.in_bounds(
            self.resolve(element, invocation)
                .filter(|&element| element < length),
        )
    }

    /// Notes an access that may be out of bounds.
    fn in_bounds<T>(&self, place: Option<T>) -> Option<T> {
        if place.is_none() {
            self.context.effort.note(Straying::Index);
        }
        place
    }

    fn shared_word(&self, variable: VariableId, element: Index, invocation: usize) -> Option<Word> {
        let index = self
            .plan
            .slot(variable, self.element(variable, element, invocation)?);
        Some(Word {
            area: self.plan.shared?,
            index,
        })
    }

    /// Whether what a variable holds has already been through the format of this precision.
    pub(super) fn is_held_when_stored(&self, variable: VariableId, precision: Precision) -> bool {
        let variable = self.plan.shader.variable(variable);
        variable.storage == Storage::Private && variable.precision <= precision
    }

    pub(super) fn load(&mut self, variable: VariableId, element: Index, active: &Mask) -> Vector {
        let declared = self.plan.shader.variable(variable);
        let table = match declared.storage {
            Storage::Shared => {
                let loaded = self.read(declared.ty.lanes, active, |wave, at| {
                    wave.shared_word(variable, element, at)
                });
                return typed(loaded, declared.ty.scalar, active);
            }
            Storage::Constant(ref table) => Some(&table[..]),
            Storage::Uniform { first_slot } => {
                Some(&self.context.bindings.uniforms[first_slot as usize..])
            }
            _ => None,
        };
        let is_computed = |element: u32| match declared.storage {
            Storage::Uniform { first_slot } => self
                .context
                .bindings
                .computed
                .iter()
                .any(|it| it.contains(&(first_slot + element))),
            _ => false,
        };
        let column = |element: u32, lane: usize| match table {
            _ if lane >= declared.ty.lanes.into() => Column::default(),
            Some(table) if is_computed(element) => {
                let value = f64::from(f32::from_bits(table[element as usize][lane]));
                Column::Same(
                    value
                        .is_finite()
                        .then(|| Real::around(value, DRIVER_ERROR * value.abs().max(1.0)))
                        .into(),
                )
            }
            Some(table) => Column::Same(Lane::Bits(table[element as usize][lane])),
            None => self.variables[self.plan.slot(variable, element) + lane].clone(),
        };
        if self.is_same_for_all(element) {
            let element = self.element(variable, element, 0);
            return element
                .map(|element| std::array::from_fn(|lane| column(element, lane)))
                .unwrap_or_default();
        }
        self.gather(active, |invocation| {
            let element = self.element(variable, element, invocation)?;
            Some(std::array::from_fn(|lane| {
                column(element, lane).get(invocation)
            }))
        })
    }

    pub(super) fn store(
        &mut self,
        variable: VariableId,
        element: Index,
        mask: u8,
        id: ValueId,
        active: &mut Mask,
    ) {
        let declared = self.plan.shader.variable(variable);
        if declared.storage == Storage::Shared {
            let place = |wave: &Self, at| {
                Some((wave.shared_word(variable, element, at)?, wave.lanes(id, at)))
            };
            return self.write(mask, declared.ty.scalar, active, place);
        }
        let lanes = || (0..usize::from(declared.ty.lanes)).filter(|lane| mask >> lane & 1 != 0);
        let mut value = self.value(id).clone();
        if self.plan.shader.value(id).precision > declared.precision {
            for lane in lanes() {
                value[lane] =
                    self.held(&value[lane], declared.precision, declared.ty.scalar, active);
            }
        }
        if self.is_same_for_all(element)
            && let Some(element) = self.element(variable, element, 0)
        {
            let slot = self.plan.slot(variable, element);
            let is_whole = active.count() == self.running;
            for lane in lanes() {
                if is_whole {
                    self.variables[slot + lane] = std::mem::take(&mut value[lane]);
                } else {
                    self.variables[slot + lane].assign(&value[lane], active);
                }
            }
            return;
        }
        let width = self.width();
        for invocation in active.clone().iter() {
            match self
                .element(variable, element, invocation)
                .map(|element| self.plan.slot(variable, element))
            {
                Some(slot) => {
                    for lane in lanes() {
                        self.variables[slot + lane].set(
                            width,
                            invocation,
                            value[lane].get(invocation),
                        );
                    }
                }
                None => self.end(invocation, Fate::Lost, active),
            }
        }
    }

    fn block_data(&self, block: Index, invocation: usize) -> Option<BlockData<'a>> {
        *self
            .context
            .bindings
            .blocks
            .get(self.resolve(block, invocation)? as usize)?
    }

    /// The first of `lanes` words in a storage buffer, if they are all inside it.
    fn buffer_word(&self, address: Address, lanes: u8, invocation: usize) -> Option<Word> {
        let BlockData::Storage(area) = self.block_data(address.block, invocation)? else {
            return None;
        };
        let index = self.resolve(address.offset, invocation)? as usize / 4;
        (index + usize::from(lanes) <= self.context.memory.area(area).len())
            .then_some(Word { area, index })
    }

    pub(super) fn load_buffer(&mut self, address: Address, ty: Type, active: &Mask) -> Vector {
        // An array of blocks is of one kind.
        if !matches!(
            self.block_data(Index::at(address.block.constant), 0),
            Some(BlockData::Uniform(_))
        ) {
            let loaded = self.read(ty.lanes, active, |wave, at| {
                wave.buffer_word(address, ty.lanes, at)
            });
            return typed(loaded, ty.scalar, active);
        }
        let value = |invocation: usize| {
            let BlockData::Uniform(words) = self.block_data(address.block, invocation)? else {
                return None;
            };
            let words = words
                .get(self.resolve(address.offset, invocation)? as usize / 4..)?
                .get(..ty.lanes.into())?;
            Some(std::array::from_fn(|lane| {
                words
                    .get(lane)
                    .map_or(Lane::Undefined, |&bits| Lane::Bits(bits))
            }))
        };
        if self.is_same_for_all(address.block) && self.is_same_for_all(address.offset) {
            self.in_bounds(value(0))
                .unwrap_or_default()
                .map(Column::Same)
        } else {
            self.gather(active, |invocation| self.in_bounds(value(invocation)))
        }
    }

    pub(super) fn store_buffer(&mut self, address: Address, id: ValueId, active: &Mask) {
        let ty = self.plan.shader.value(id).ty;
        let place =
            |wave: &Self, at| Some((wave.buffer_word(address, ty.lanes, at)?, wave.lanes(id, at)));
        self.write((1 << ty.lanes) - 1, ty.scalar, active, place);
    }

    pub(super) fn buffer_size(&self, block: Index, active: &Mask) -> Vector {
        self.gather(active, |invocation| {
            let BlockData::Storage(area) = self.block_data(block, invocation)? else {
                return None;
            };
            Some([Lane::Bits(4 * self.context.memory.area(area).len() as u32); 4])
        })
    }

    fn image(&self, image: Index, invocation: usize) -> Option<&'a Picture> {
        *self
            .context
            .bindings
            .images
            .get(self.resolve(image, invocation)? as usize)?
    }

    /// An integer coordinate as x, y and layer.
    pub(super) fn position(
        &self,
        coordinate: ValueId,
        is_array: bool,
        invocation: usize,
    ) -> Option<[i32; 3]> {
        let count = self.plan.shader.value(coordinate).ty.lanes.into();
        let given = self.lanes(coordinate, invocation);
        let mut position = [0; 3];
        for (axis, lane) in given.into_iter().enumerate().take(count) {
            position[if is_array && axis + 1 == count {
                2
            } else {
                axis
            }] = lane.int()?;
        }
        Some(position)
    }

    fn image_word(&self, image: Index, coordinate: ValueId, invocation: usize) -> Option<Word> {
        let is_array = self
            .context
            .bindings
            .program
            .images
            .get(image.constant as usize)?
            .ty
            .target
            .is_array();
        self.image(image, invocation)?
            .locate(0, self.position(coordinate, is_array, invocation)?)
    }

    pub(super) fn load_image(
        &mut self,
        image: Index,
        coordinate: ValueId,
        active: &Mask,
    ) -> Vector {
        let texels = self.read(4, active, |wave, at| wave.image_word(image, coordinate, at));
        self.gather(active, |invocation| {
            let picture = self.image(image, invocation)?;
            Some(
                texels
                    .each_ref()
                    .map(|channel| picture.decode(channel.get(invocation))),
            )
        })
    }

    pub(super) fn store_image(
        &mut self,
        image: Index,
        coordinate: ValueId,
        id: ValueId,
        active: &Mask,
    ) {
        self.write(
            0b1111,
            self.plan.shader.value(id).ty.scalar,
            active,
            |wave, at| {
                Some((
                    wave.image_word(image, coordinate, at)?,
                    wave.image(image, at)?.encode(wave.lanes(id, at)),
                ))
            },
        );
    }

    pub(super) fn image_size(&self, image: Index, active: &Mask) -> Vector {
        self.gather(active, |invocation| {
            let target = self
                .context
                .bindings
                .program
                .images
                .get(image.constant as usize)?
                .ty
                .target;
            Some(super::texture::size_lanes(
                target,
                self.image(image, invocation)?.size(0)?,
            ))
        })
    }

    pub(super) fn atomic(
        &mut self,
        id: ValueId,
        op: AtomicOp,
        target: AtomicTarget,
        operand: ValueId,
        compare: Option<ValueId>,
        active: &Mask,
    ) -> Vector {
        let scalar = self.plan.shader.value(operand).ty.scalar;
        gather(self.width(), active, |invocation| {
            let accessor = self.accessor(invocation)?;
            let word = match target {
                AtomicTarget::Buffer(address) => self.buffer_word(address, 1, invocation),
                AtomicTarget::Image { image, coordinate } => {
                    self.image_word(image, coordinate, invocation)
                }
                AtomicTarget::Shared {
                    variable,
                    element,
                    lane,
                } => self
                    .shared_word(variable, element, invocation)
                    .map(|word| Word {
                        index: word.index + usize::from(lane),
                        ..word
                    }),
            };
            // A vertex may be shaded more than once, and a tiler does that to primitives too.
            let stage = self.plan.shader.stage;
            let may_repeat = matches!(stage, Stage::Vertex | Stage::Evaluation | Stage::Geometry);
            let Some(word) = self
                .in_bounds(word)
                .filter(|_| !may_repeat || self.context.model.is_nominal)
            else {
                self.context.memory.spoil();
                return None;
            };
            let operands =
                [operand, compare.unwrap_or(operand)].map(|id| self.value(id)[0].get(invocation));
            let old = self
                .plan
                .is_used(id)
                .then(|| self.context.memory.read(word, accessor));
            self.context
                .memory
                .update(word, accessor, op, scalar, operands);
            Some([old?; 4])
        })
    }
}

fn gather(
    width: usize,
    active: &Mask,
    mut value: impl FnMut(usize) -> Option<[Lane; 4]>,
) -> Vector {
    let mut vector = [(); 4].map(|()| Column::undefined(width));
    let mut columns = vector.each_mut().map(|column| column.packs_mut(width));
    for index in active.iter() {
        if let Some(lanes) = value(index) {
            for (packs, lane) in columns.iter_mut().zip(lanes) {
                packs[index / PACKED].set(index % PACKED, lane.into());
            }
        }
    }
    vector
}

/// Words from memory, which may have been written as another type.
fn typed(loaded: Vector, scalar: Scalar, active: &Mask) -> Vector {
    if matches!(scalar, Scalar::Float | Scalar::Bool) {
        return loaded;
    }
    loaded.map(|column| {
        Column::map([&column], active, |[word]| {
            word.bits().map_or(Lane::Undefined, Lane::Bits)
        })
    })
}
