//! Constants, uniforms, varyings, arrays and textures.

use shadersim::pp::{self, Op as Alu, Projection, VaryingSource, Width};
use shadersim_glsl::ir::{Builtin, Storage};
use shadersim_glsl::program::Target;

use super::{Selector, as_float, lacks};
use crate::Error;
use crate::middle::{Access, Level, Op, Port, SampleArgs, Src, Value};
use crate::pp::ir::*;

/// A varying is loaded anew if this many operations have passed since it was last read. The load is
/// nearly free, and a register is not.
const REUSE_DISTANCE: usize = 4;

/// Some lanes of a floating value that are in a register.
pub struct Loaded {
    value: Value,
    mask: u8,
    /// All four lanes, of which those in `mask` are written.
    whole: Operand,
    last_read: usize,
}

/// The narrowest load that holds these lanes of a varying, and the first lane that it loads.
fn window(row: i16, mask: u8) -> (pp::Address, u8) {
    let lowest = mask.trailing_zeros() as u8;
    let (width, first) = match mask {
        _ if mask.is_power_of_two() => (Width::One, lowest),
        0b0011 | 0b1100 => (Width::Two, lowest),
        _ => (Width::Four, 0),
    };
    (
        pp::Address {
            index: (row * 4 + i16::from(first)) / width as i16,
            width,
            offset: None,
        },
        first,
    )
}

impl Selector<'_> {
    /// An operand for a value that is in no block.
    pub(super) fn floating(&mut self, src: Src) -> Result<Operand, Error> {
        let node = self.function.node(src.value);
        let mask = src.swizzle().collect::<Lanes>().mask();
        let now = self.block.len();
        self.loaded
            .retain(|loaded| now - loaded.last_read <= REUSE_DISTANCE);
        if let Some(loaded) = self
            .loaded
            .iter_mut()
            .find(|it| it.value == src.value && mask & !it.mask == 0)
        {
            loaded.last_read = now;
            return Ok(loaded.whole.pick(src.swizzle()));
        }
        let in_place = |origin| Operand::new(origin, 0..4);
        let mut whole = match node.op {
            Op::Constant(bits) => in_place(Origin::Constant(pp::constant(
                bits.map(|it| as_float(node.ty.scalar, it)),
            ))),
            Op::Undefined => Operand::number(0.0, 4),
            Op::Uniform(slot) => in_place(Origin::Uniform(Row {
                index: self.tables.uniform(slot..slot + 1, node.ty.scalar)?,
                offset: None,
            })),
            Op::Input(port) => self.load_input(port, mask)?,
            op => return Err(lacks(op)),
        };
        if whole.slice().is_none() && !self.elides_moves && self.uses[src.value.index()] > 1 {
            let read = Operand {
                lanes: Lanes::of_mask(mask),
                ..whole
            };
            whole = self
                .code
                .copy_to_register(&mut self.block, read)
                .variable
                .slice(0..4)
                .into();
        }
        if whole.slice().is_some() {
            self.loaded.push(Loaded {
                value: src.value,
                mask,
                whole,
                last_read: self.block.len(),
            });
        }
        Ok(whole.pick(src.swizzle()))
    }

    fn load_input(&mut self, port: Port, mask: u8) -> Result<Operand, Error> {
        let (source, first) = match self.shader.variable(port.variable).storage {
            Storage::Builtin(Builtin::FragCoord) => (VaryingSource::FragCoord, 0),
            Storage::Builtin(Builtin::PointCoord) => (VaryingSource::PointCoord, 0),
            Storage::Builtin(Builtin::FrontFacing) => (VaryingSource::FrontFacing, 0),
            Storage::Builtin(other) => return Err(lacks(other)),
            _ => {
                let (address, first) = window(self.tables.varying(port)?, mask);
                (
                    VaryingSource::Interpolated(address, Projection::None),
                    first,
                )
            }
        };
        let variable = self.code.new_variable();
        self.emit(Operation::new(
            Kind::Varying(source),
            variable.slice(Lanes::of_mask(mask >> first)),
            &[],
        ));
        if source == VaryingSource::FragCoord && mask & 0b1000 != 0 {
            let w = variable.slice([3]);
            self.emit(Operation::new(Kind::Alu(Alu::Rcp), w, &[w.into()]));
        }
        Ok(variable
            .slice((0..4u8).map(|lane| lane.saturating_sub(first)))
            .into())
    }

    /// The row at `first + index`.
    fn row(&mut self, first: i16, index: Src) -> Result<Row, Error> {
        if let Some(known) = self.function.splat_bits(index) {
            return Ok(Row {
                index: first.wrapping_add(known as i16),
                offset: None,
            });
        }
        let offset = self.operand(index)?;
        Ok(Row {
            index: first,
            offset: Some(self.in_register(offset)),
        })
    }

    pub(super) fn indexed_uniform(
        &mut self,
        value: Value,
        first: u32,
        length: u32,
    ) -> Result<(), Error> {
        let node = self.function.node(value);
        let first = self.tables.uniform(first..first + length, node.ty.scalar)?;
        let origin = Origin::Uniform(self.row(first, node.args[0])?);
        if self.elides_moves {
            self.values[value.index()] = Some(Operand::new(origin, 0..4));
        } else {
            self.fetch(value, origin);
        }
        Ok(())
    }

    fn fetch(&mut self, value: Value, origin: Origin) {
        let dest = self.define(value);
        self.emit(Operation::mov(dest, Operand::new(origin, dest.lanes)));
    }

    /// An index is kept within its array: beyond it lie spilled values, and other threads' stacks.
    fn element(&mut self, array: u32, index: Src) -> Result<Row, Error> {
        let last = self.function.arrays[array as usize].length - 1;
        let end = self.array_ends[array as usize];
        let first = -(end as i16);
        if let Some(known) = self.function.splat_bits(index) {
            return Ok(Row {
                index: first + known.min(last) as i16,
                offset: None,
            });
        }
        let index = Operand {
            abs: true,
            neg: false,
            ..self.operand(index)?
        };
        let offset = self.temporary(Alu::Min, &[index, Operand::number(last as f32, 1)]);
        Ok(Row {
            index: first,
            offset: offset.slice(),
        })
    }

    pub(super) fn load_array(&mut self, value: Value, array: u32) -> Result<(), Error> {
        let row = self.element(array, self.function.node(value).args[0])?;
        self.fetch(value, Origin::Array(row));
        Ok(())
    }

    /// A store writes the whole element, so the lanes that stay are loaded first.
    pub(super) fn store_array(&mut self, value: Value, array: u32, mask: u8) -> Result<(), Error> {
        let args = &self.function.node(value).args;
        let row = self.element(array, args[0])?;
        let whole = self.code.new_variable().slice(0..args[1].lanes());
        let [written, kept] = [mask, !mask].map(|part| Lanes::of_mask(part & whole.lanes.mask()));
        if !kept.is_empty() {
            self.emit(Operation::mov(
                whole.variable.slice(kept),
                Operand::new(Origin::Array(row), kept),
            ));
        }
        self.compose(
            whole.variable.slice(written),
            &self.function.split(args[1].pick(written)),
        )?;
        self.emit(Operation::new(
            Kind::StoreArray(row),
            Variable::ARRAYS.slice([0]),
            &[whole.into()],
        ));
        Ok(())
    }

    pub(super) fn sample(&mut self, value: Value, access: Access) -> Result<(), Error> {
        let args = SampleArgs::of(self.function.node(value));
        let target = self.program.samplers[access.sampler as usize].ty.target;
        if access.compared || access.offset || target.is_array() {
            return Err(Error::Lacks(
                "shadow samplers, texel offsets and array textures".to_owned(),
            ));
        }
        let level = match access.level {
            Level::Implicit => None,
            Level::Bias | Level::Explicit => Some(self.operand(args.level)?),
            other => return Err(lacks(other)),
        };
        let projector = access
            .projected
            .then(|| self.function.lane(args.projector, 0));
        let (coordinate, projection) = self.coordinate(args.coordinate, projector)?;
        let sample = Sample {
            descriptor: self.row(access.sampler as i16, args.index)?,
            coordinate,
            axes: target.dimensions(),
            projection: if target == Target::Cube {
                Projection::Cube
            } else {
                projection
            },
            level: level.map(|level| self.in_register(level)),
            is_bias: access.level == Level::Bias,
        };
        self.fetch(value, Origin::Texel(sample));
        Ok(())
    }

    fn coordinate(
        &mut self,
        coordinate: Src,
        projector: Option<Src>,
    ) -> Result<(Coordinate, Projection), Error> {
        let mut scalars = self.function.split(coordinate);
        if let Some(direct) = self.direct_coordinate(&scalars, projector)? {
            return Ok(direct);
        }
        if let Some(projector) = projector {
            scalars.resize(3, scalars[0]);
            scalars.push(projector);
        }
        let operand = if let Some(whole) = Src::gathered(&scalars) {
            self.operand(whole)?
        } else if projector.is_none() {
            self.operand(coordinate)?
        } else {
            let gathered = self.code.new_variable().slice(0..4);
            self.compose(gathered, &scalars)?;
            gathered.into()
        };
        let projection = projector.map_or(Projection::None, |_| Projection::DivideByW);
        Ok((Coordinate::Variable(self.in_register(operand)), projection))
    }

    /// The way from a varying straight to the sampler, which has no swizzle.
    fn direct_coordinate(
        &mut self,
        scalars: &[Src],
        projector: Option<Src>,
    ) -> Result<Option<(Coordinate, Projection)>, Error> {
        let value = scalars[0].value;
        let Op::Input(port) = self.function.node(value).op else {
            return Ok(None);
        };
        let is_one_varying = self.shader.variable(port.variable).storage == Storage::Input
            && scalars
                .iter()
                .chain(&projector)
                .all(|scalar| scalar.value == value);
        if !self.pipelines_textures || !is_one_varying {
            return Ok(None);
        }
        let lanes: Lanes = scalars.iter().map(|scalar| scalar.lane(0)).collect();
        let (mask, projection) = match projector.map(|projector| projector.lane(0)) {
            None => (lanes.mask(), Projection::None),
            Some(2) => (0xf, Projection::DivideByZ),
            Some(3) => (0xf, Projection::DivideByW),
            Some(_) => return Ok(None),
        };
        let (address, first) = window(self.tables.varying(port)?, mask);
        let is_in_order = (first..)
            .zip(lanes)
            .all(|(expected, lane)| lane == expected);
        Ok(is_in_order.then_some((Coordinate::Varying(address), projection)))
    }
}
