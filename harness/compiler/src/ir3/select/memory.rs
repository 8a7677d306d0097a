//! Category 6, and indexed consts: uniform blocks, arrays in memory, buffers and images.

use shadersim::ir3::{AtomicSpace, Flags, Indexing, Instruction, Kind, Opcode, Operand, Type};
use shadersim_glsl::ir::{AtomicOp, BinaryOp, Scalar};

use super::Selector;
use super::operand::{Form, Source};
use super::texture::{Vector, texel_type};
use crate::Error;
use crate::ir3::code::{Instr, Part, Reg};
use crate::ir3::expand::{ROW_SHIFT, WORD_SHIFT};
use crate::ir3::interface::descriptor;
use crate::ir3::{MAX_OFFSET, MAX_PRIVATE_BYTES};
use crate::middle::{Node, Op, Src, Value};

/// The offsets that `c<a0.x + k>` can hold.
const RELATIVE_OFFSETS: std::ops::Range<i32> = -512..512;

fn access(opcode: Opcode, count: usize) -> Instr {
    Instr::new(Instruction {
        count: count as u16,
        ..Instruction::new(opcode)
    })
}

/// An access to a buffer, or with `texel` to an image.
fn resource_access(opcode: Opcode, count: usize, address: Vector, texel: Option<Scalar>) -> Instr {
    let mut instr = access(opcode, count);
    instr.machine.dimensions = address.len() as u8;
    if let Some(scalar) = texel {
        instr.machine.flags = Flags::TYPED;
        instr.machine.ty = texel_type(scalar, Form::Full);
    }
    instr.reading(0, address)
}

fn atomic_opcode(op: AtomicOp, space: AtomicSpace) -> Opcode {
    use Opcode::*;
    let (local, buffer) = match op {
        AtomicOp::Add => (AtomicAdd, AtomicBAdd),
        AtomicOp::Min => (AtomicMin, AtomicBMin),
        AtomicOp::Max => (AtomicMax, AtomicBMax),
        AtomicOp::And => (AtomicAnd, AtomicBAnd),
        AtomicOp::Or => (AtomicOr, AtomicBOr),
        AtomicOp::Xor => (AtomicXor, AtomicBXor),
        AtomicOp::Exchange => (AtomicXchg, AtomicBXchg),
        AtomicOp::CompareExchange => (AtomicCmpxchg, AtomicBCmpxchg),
    };
    if space == AtomicSpace::Local {
        local
    } else {
        buffer
    }
}

impl Selector<'_> {
    pub(super) fn lay_out_arrays(&mut self) -> Result<(), Error> {
        for array in &self.function.arrays {
            let end = if array.shared {
                &mut self.interface.shared_bytes
            } else {
                &mut self.code.private_bytes
            };
            self.array_starts.push(*end);
            *end = end.saturating_add(array.length.saturating_mul(4 * u32::from(array.ty.lanes)));
        }
        if self.code.private_bytes > MAX_PRIVATE_BYTES {
            return Err(Error::unsupported(format!(
                "arrays of more than {MAX_PRIVATE_BYTES} bytes"
            )));
        }
        Ok(())
    }

    pub(super) fn memory(&mut self, value: Value, node: &Node) {
        let args = &node.args;
        // A load ends with the last lane that is needed.
        let count = (u8::BITS - self.live[value.index()].leading_zeros()) as usize;
        let image = |image| descriptor::image(self.program, image);
        let (instr, count) = match node.op {
            Op::IndexedUniform { first, length } => {
                return self.indexed_uniform(value, first, length, count);
            }
            Op::LoadUniformBlock { block, offset } => {
                let mut instr =
                    access(Opcode::Ldc, count).reading(0, self.scaled_down(args[1], ROW_SHIFT));
                instr.machine.offset = offset.cast_signed() / 4;
                (self.name_resource(instr, block, args[0]), count)
            }
            Op::LoadArray(array) => {
                let opcode = if self.function.arrays[array as usize].shared {
                    Opcode::Ldl
                } else {
                    Opcode::Ldp
                };
                (
                    self.array_access(access(opcode, count), array, args[0], 0),
                    count,
                )
            }
            Op::StoreArray { array, mask } => {
                return self.store_array(array, mask, args[0], args[1]);
            }
            Op::ArrayAtomic { op, array, lane } => {
                let mut instr = access(atomic_opcode(op, AtomicSpace::Local), 1);
                instr.machine.dimensions = 1;
                instr.machine.ty = texel_type(node.ty.scalar, Form::Full);
                let instr = instr.reading(1, self.atomic_data(op, args[1], args[2]));
                (self.array_access(instr, array, args[0], lane), 1)
            }
            Op::LoadBuffer { block, .. } => {
                let instr = resource_access(
                    Opcode::LdibB,
                    count,
                    self.scaled_down(args[1], WORD_SHIFT),
                    None,
                );
                (self.name_resource(instr, block, args[0]), count)
            }
            Op::LoadImage(number) => {
                let first = image(number);
                let address = self.vector(args[1]);
                let instr = resource_access(Opcode::LdibB, count, address, Some(node.ty.scalar));
                (self.name_resource(instr, first, args[0]), count)
            }
            Op::StoreBuffer { block, .. } => {
                let address = self.scaled_down(args[1], WORD_SHIFT);
                (self.store(block, node, address, None), 0)
            }
            Op::StoreImage(number) => {
                let first = image(number);
                let scalar = self.program.images[number as usize].ty.scalar;
                let address = self.vector(args[1]);
                (self.store(first, node, address, Some(scalar)), 0)
            }
            Op::BufferAtomic { op, block, .. } => {
                let address = self.scaled_down(args[1], WORD_SHIFT);
                return self.resource_atomic(value, op, block, address, false);
            }
            Op::ImageAtomic { op, image: number } => {
                let first = image(number);
                let address = self.vector(args[1]);
                return self.resource_atomic(value, op, first, address, true);
            }
            Op::ImageSize(number) => return self.size(value, image(number), false),
            Op::BufferSize(block) => return self.size(value, block, true),
            Op::StoreConst(word) => {
                let mut instr =
                    access(Opcode::Stc, 1).reading(1, [self.register(args[0], Form::Full)]);
                instr.machine.dst = Operand::constant(word as u16);
                (instr, 0)
            }
            _ => return,
        };
        self.load_into(value, instr, count);
    }

    /// Appends an instruction that gives the first lanes of a value.
    fn load_into(&mut self, value: Value, mut instr: Instr, count: usize) {
        for lane in 0..count {
            let reg = self.code.fresh(false);
            self.results[value.index()][lane] = Some((reg, Form::Full));
            instr = instr.writing(reg);
        }
        self.push(instr);
    }

    /// An address in bytes as a number of words or rows. Expansion has made it by a shift, unless
    /// it is constant.
    fn scaled_down(&mut self, bytes: Src, shift: u32) -> Vector {
        let source = match (
            self.function.splat_bits(bytes),
            self.with_constant(BinaryOp::ShiftLeft, bytes),
        ) {
            (Some(bits), _) => Source::Number(bits >> shift),
            (_, Some((units, count))) if count == shift => self.integer(units),
            _ => {
                let bytes = self.integer(bytes);
                self.compute(Opcode::ShrB, [bytes, Source::Number(shift)])
            }
        };
        Vector::from_elem(self.in_register(source, Form::Full), 1)
    }

    fn plus(&mut self, source: Source, bits: u32) -> Reg {
        let sum = match source {
            Source::Number(number) => Source::Number(number.wrapping_add(bits)),
            _ if bits == 0 => source,
            _ => self.compute(Opcode::AddU, [source, Source::Number(bits)]),
        };
        self.in_register(sum, Form::Full)
    }

    fn name_resource(&mut self, instr: Instr, first: u32, index: Src) -> Instr {
        let index = self.integer(index);
        self.name_descriptor(instr, first, index)
    }

    fn name_descriptor(&mut self, mut instr: Instr, first: u32, index: Source) -> Instr {
        match index {
            Source::Number(index) if first.wrapping_add(index) <= u8::MAX.into() => {
                instr.machine.srcs[2] = Operand::immediate(first.wrapping_add(index));
                instr
            }
            _ => {
                instr.machine.indexing = Indexing::NonUniform;
                instr.reading(2, [self.plus(index, first)])
            }
        }
    }

    /// Loads from a slot that the const file has no room for.
    fn slot_access(&mut self, first: u32, element: Source, count: usize) -> Instr {
        let instr = access(Opcode::Ldc, count).reading(0, [self.plus(element, first)]);
        self.name_descriptor(instr, descriptor::slots(self.program), Source::Number(0))
    }

    pub(super) fn load_slot(&mut self, slot: u32, lane: u8) -> Reg {
        let mut instr = self.slot_access(slot, Source::Number(0), 1);
        instr.machine.offset = lane.into();
        self.define(instr, Form::Full)
    }

    fn indexed_uniform(&mut self, value: Value, first: u32, length: u32, count: usize) {
        let element = self.function.node(value).args[0];
        let Some(place) = self.consts.slots(first, length) else {
            let element = self.integer(element);
            let instr = self.slot_access(first, element, count);
            return self.load_into(value, instr, count);
        };
        let (index, added) = self.split_offset(element);
        let offset = u32::from(place).wrapping_add(added.wrapping_mul(4));
        let base = if RELATIVE_OFFSETS.contains(&offset.cast_signed()) {
            0
        } else {
            offset & !0xff
        };
        self.set_address(index, base);
        for lane in (0..4)
            .filter(|lane| self.live[value.index()] >> lane & 1 != 0)
            .collect::<Vec<usize>>()
        {
            let reg = self.code.fresh(false);
            self.push(Instr::fill(
                reg,
                Operand::new(Kind::RelativeConst(
                    offset.wrapping_sub(base) as i16 + lane as i16,
                )),
            ));
            self.results[value.index()][lane] = Some((reg, Form::Full));
        }
    }

    /// Makes `a0.x` hold `4 * index + base`.
    fn set_address(&mut self, index: Src, base: u32) {
        if self.address.replace((index, base)) == Some((index, base)) {
            return;
        }
        let index = self.integer(index);
        let index = Source::Reg(self.plus(index, (base.cast_signed() / 4).cast_unsigned()));
        let words = self.integer_alu(Opcode::ShlB, Form::Full, [index, Source::Number(2)]);
        let mut mova =
            Instr::conversion(Type::S16, Type::S16).reading(0, [self.define(words, Form::Flag)]);
        mova.machine.dst = Operand::A0;
        self.push(mova);
    }

    /// Gives an access the address of one lane of an element.
    fn array_access(&mut self, mut instr: Instr, array: u32, element: Src, lane: u8) -> Instr {
        let stride = 4 * u32::from(self.function.arrays[array as usize].ty.lanes);
        let (scaled, added) = match self.function.splat_bits(element) {
            Some(known) => (Source::Number(0), known),
            None => {
                let (index, added) = self.split_offset(element);
                let index = self.integer(index);
                (
                    self.compute(Opcode::MulS24, [index, Source::Number(stride)]),
                    added,
                )
            }
        };
        let offset = added
            .wrapping_mul(stride)
            .wrapping_add(self.array_starts[array as usize] + 4 * u32::from(lane));
        let held = if offset <= MAX_OFFSET && instr.machine.opcode.atomic().is_none() {
            offset
        } else {
            0
        };
        instr.machine.offset = held.cast_signed();
        instr.reading(0, [self.plus(scaled, offset - held)])
    }

    /// One store for each run of lanes.
    fn store_array(&mut self, array: u32, mut mask: u8, element: Src, value: Src) {
        let opcode = if self.function.arrays[array as usize].shared {
            Opcode::Stl
        } else {
            Opcode::Stp
        };
        mask &= (1 << value.lanes()) - 1;
        while mask != 0 {
            let first = mask.trailing_zeros() as u8;
            let end = first + (mask >> first).trailing_ones() as u8;
            let instr = access(opcode, usize::from(end - first))
                .reading(1, self.vector(value.pick(first..end)));
            let instr = self.array_access(instr, array, element, first);
            self.push(instr);
            mask &= u8::MAX << end;
        }
    }

    fn store(&mut self, first: u32, node: &Node, address: Vector, texel: Option<Scalar>) -> Instr {
        let data = self.vector(node.args[2]);
        let instr = resource_access(Opcode::StibB, data.len(), address, texel).reading(1, data);
        self.name_resource(instr, first, node.args[0])
    }

    fn atomic_data(&mut self, op: AtomicOp, operand: Src, compare: Src) -> Vector {
        let compare = (op == AtomicOp::CompareExchange).then_some(compare);
        [operand]
            .into_iter()
            .chain(compare)
            .map(|src| self.own_register(src, Form::Full))
            .collect()
    }

    /// The result comes in the register before the data.
    fn resource_atomic(
        &mut self,
        value: Value,
        op: AtomicOp,
        first: u32,
        address: Vector,
        is_image: bool,
    ) {
        let node = self.function.node(value);
        let opcode = atomic_opcode(op, AtomicSpace::Buffer);
        let mut instr = resource_access(opcode, 1, address, is_image.then_some(node.ty.scalar));
        instr.machine.ty = if node.ty.scalar == Scalar::Int {
            Type::S32
        } else {
            Type::U32
        };
        let data = self.atomic_data(op, node.args[2], node.args[3]);
        let reg = self.code.fresh(false);
        instr
            .uses
            .extend(data.into_iter().zip(1..).map(|(reg, component)| Part {
                reg,
                operand: 1,
                component,
            }));
        instr.defs.push(Part {
            reg,
            operand: 1,
            component: 0,
        });
        self.results[value.index()][0] = Some((reg, Form::Full));
        let instr = self.name_resource(instr, first, node.args[0]);
        self.push(instr);
    }

    /// `resinfo` always writes three components, and counts a buffer in words.
    fn size(&mut self, value: Value, first: u32, is_buffer: bool) {
        let node = self.function.node(value);
        let mut instr = access(Opcode::ResinfoB, 1);
        instr.machine.dimensions = node.ty.lanes;
        let instr = self.name_resource(instr, first, node.args[0]);
        self.load_into(value, instr, 3);
        if let Some((words, _)) = self.results[value.index()][0].filter(|_| is_buffer) {
            let bytes = self.compute(
                Opcode::ShlB,
                [Source::Reg(words), Source::Number(WORD_SHIFT)],
            );
            self.results[value.index()][0] =
                Some((self.in_register(bytes, Form::Full), Form::Full));
        }
    }
}
