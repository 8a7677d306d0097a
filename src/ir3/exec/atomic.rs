//! Atomics on 32-bit words. Lanes take their turns in rising order.

use super::address::{Addresses, Space};
use super::lanes::{ALL_LANES, POISON_BITS, Vector, Word, lanes_of};
use super::machine::Machine;
use super::source::Reading;
use crate::Fault;
use crate::gpu::Buffer;
use crate::ir3::{AtomicOp, AtomicSpace, Flags, Type};

impl Machine<'_> {
    pub fn atomic(&mut self, space: AtomicSpace, operation: AtomicOp) -> Result<(), Fault> {
        let instruction = &self.op.instruction;
        let moves_bits = matches!(operation, AtomicOp::Xchg | AtomicOp::Cmpxchg);
        if !(matches!(instruction.ty, Type::U32 | Type::S32) || instruction.ty == Type::F32 && moves_bits) {
            return Err(Fault::unsupported(format!("`{}` on anything but a 32-bit integer", instruction.opcode)));
        }
        let is_image = space == AtomicSpace::Buffer && instruction.has(Flags::TYPED);
        let mut addresses = if is_image { self.texel_addresses()? } else { self.addresses()? };
        self.warn_of_poison_choice(addresses.poison, "the address");
        // The first component of atomic.b's data only receives the result.
        let source = instruction.data().advanced(u8::from(space == AtomicSpace::Buffer));
        let data = self.fetch(source, Reading::Unsigned)?;
        let expected = match operation {
            AtomicOp::Cmpxchg => self.fetch(source.advanced(1), Reading::Unsigned)?,
            _ => Vector::splat(0),
        };
        if space != AtomicSpace::Local {
            self.warn_of_poison_store(data.poison | expected.poison, source);
        }
        let lanes = self.storing_lanes(addresses.space);
        let mut results = Vector { poison: ALL_LANES ^ lanes, ..Vector::splat(POISON_BITS) };
        for lane in lanes_of(lanes) {
            let old = self.load_word(&mut addresses, lane, 0)?;
            let (data, expected) = (data.get(lane), expected.get(lane));
            let bits = apply(operation, instruction.ty.is_signed(), old.bits, data.bits, expected.bits);
            let poison = data.poison || expected.poison || old.poison && operation != AtomicOp::Xchg;
            self.store_word(&mut addresses, lane, 0, Word { bits, poison })?;
            results.set(lane, old);
        }
        self.finish_access(&addresses);
        self.commit(instruction.dst, results)
    }

    /// A texel is a buffer of one word; outside the image, of none.
    fn texel_addresses(&mut self) -> Result<Addresses, Fault> {
        let coordinates = self.coordinates()?;
        let mut addresses = Addresses::new(Space::Buffer, 4, coordinates.poison());
        for (descriptor, lanes) in self.descriptors()? {
            for lane in lanes_of(lanes) {
                if let Some(address) = self.host.image_address(descriptor, coordinates.of(lane))? {
                    addresses.point_into(lane, Buffer { address, size: 4 }, 0);
                }
            }
        }
        Ok(addresses)
    }
}

fn apply(operation: AtomicOp, signed: bool, old: u32, data: u32, expected: u32) -> u32 {
    let data_is_lower = if signed { data.cast_signed() < old.cast_signed() } else { data < old };
    let takes_data = |condition: bool| if condition { data } else { old };
    match operation {
        AtomicOp::Add => old.wrapping_add(data),
        AtomicOp::Sub => old.wrapping_sub(data),
        AtomicOp::Inc | AtomicOp::Dec => unreachable!("these are refused when the program is prepared"),
        AtomicOp::Xchg => data,
        AtomicOp::Cmpxchg => takes_data(old == expected),
        AtomicOp::Min => takes_data(data_is_lower),
        AtomicOp::Max => takes_data(!data_is_lower),
        AtomicOp::And => old & data,
        AtomicOp::Or => old | data,
        AtomicOp::Xor => old ^ data,
    }
}
