//! Which parts of a stream run, and when: conditions, the predicate of draws, and waits.

use super::moves::{read_u64, write_words};
use crate::Fault;
use crate::gpu::adreno::stream::packet::*;
use crate::gpu::adreno::stream::{Bits, Walker, join, reg};
use crate::machine::Memory;

/// The conditions that packets have set.
#[derive(Default)]
pub struct Flow {
    /// A bit for each predicate of `CP_REG_TEST`.
    predicates: u32,
    /// The two switches of conditional rendering. A driver clears the second around its own draws.
    is_conditional: [bool; 2],
    draw_predicate: bool,
}

impl Flow {
    /// Whether conditional rendering holds back draws and dispatches.
    pub fn skips_work(&self) -> bool {
        self.is_conditional == [true; 2] && !self.draw_predicate
    }

    pub fn execute(
        &mut self,
        packet: &Packet,
        walker: &mut Walker,
        memory: &mut Memory,
    ) -> Result<(), Fault> {
        const RENDERING_THREAD: u32 = 0;
        const PREDICATE_IN_MEMORY: u32 = 5;
        match packet.opcode {
            THREAD_CONTROL => walker.is_muted = !packet.head::<1>()?[0].bit(RENDERING_THREAD),
            REG_TEST => self.test_register(packet, walker)?,
            COND_REG_EXEC => {
                if let Some(words) = self.skipped_words(packet, walker)? {
                    walker.skip(words);
                }
            }
            COND_EXEC => {
                let [flag_low, flag_high, low, high, limit, words] = packet.head()?;
                let is_set = memory.read_u32(join(flag_low, flag_high))? != 0;
                if !is_set || memory.read_u32(join(low, high))? >= limit {
                    walker.skip(words);
                }
            }
            DRAW_PRED_ENABLE_GLOBAL => self.is_conditional = [packet.head::<1>()?[0].bit(0); 2],
            DRAW_PRED_ENABLE_LOCAL => self.is_conditional[1] = packet.head::<1>()?[0].bit(0),
            DRAW_PRED_SET => {
                let [control, low, high] = packet.head()?;
                if control.bits(4..=7) != PREDICATE_IN_MEMORY {
                    return Err(packet.unsupported("from anything but memory"));
                }
                self.draw_predicate = (read_u64(memory, join(low, high))? == 0) == control.bit(8);
            }
            WAIT_REG_MEM if !is_ready(packet, memory) => {
                return Err(Fault::Timeout(format!(
                    "{} waits for a value that nothing writes",
                    packet.name()
                )));
            }
            WAIT_REG_MEM => drop(condition_holds(packet, memory)?),
            COND_WRITE5 => {
                let [control, .., low, high] = packet.head::<7>()?;
                if !control.bit(8) {
                    return Err(packet.unsupported("to a register"));
                }
                if condition_holds(packet, memory)? {
                    write_words(memory, join(low, high), &packet.words[7..])?;
                }
            }
            _ => return Err(Fault::unsupported(packet.name())),
        }
        Ok(())
    }

    fn test_register(&mut self, packet: &Packet, walker: &Walker) -> Result<(), Fault> {
        let [control] = packet.head()?;
        let [mask, value] = if control.bit(31) {
            let [_, mask, value] = packet.head()?;
            [mask, value]
        } else {
            let register = walker.registers.get(reg::at(control.bits(0..=17)));
            let is_set = register.bit(control.bits(20..=24));
            [1, u32::from(is_set)].map(|bit| bit << control.bits(26..=30))
        };
        self.predicates = self.predicates & !mask | value & mask;
        Ok(())
    }

    /// The words that `CP_COND_REG_EXEC` guards, if its condition fails.
    fn skipped_words(&self, packet: &Packet, walker: &Walker) -> Result<Option<u32>, Fault> {
        const PREDICATE: u32 = 1;
        const EQUAL_REGISTERS: u32 = 2;
        const PASS: u32 = 3;
        const EQUAL_TO_VALUE: u32 = 4;
        const THREAD: u32 = 5;
        let [control, second] = packet.head()?;
        let register = |word: u32| walker.registers.get(reg::at(word.bits(0..=17)));
        let holds = match control.bits(28..=31) {
            PREDICATE => self.predicates.bit(control.bits(18..=22)),
            EQUAL_REGISTERS => register(control) == register(second),
            PASS => control.bit(if walker.in_gmem_pass() { 26 } else { 27 }),
            EQUAL_TO_VALUE => register(control) == second,
            THREAD => control.bit(26),
            mode => return Err(packet.unsupported(format_args!("of mode {mode}"))),
        };
        let words = packet.words.last().unwrap_or(&second).bits(0..=23);
        Ok((!holds).then_some(words))
    }
}

/// Whether a packet can be executed now. One that waits for a word of memory cannot until that is
/// written.
pub fn is_ready(packet: &Packet, memory: &Memory) -> bool {
    packet.opcode != WAIT_REG_MEM || condition_holds(packet, memory) != Ok(false)
}

/// The comparison with which `CP_WAIT_REG_MEM` and `CP_COND_WRITE5` both open.
fn condition_holds(packet: &Packet, memory: &Memory) -> Result<bool, Fault> {
    const POLL_MEMORY: u32 = 1;
    const POLL_OTHER_THREAD: u32 = 3;
    let [control, low, high, reference, mask] = packet.head()?;
    match control.bits(4..=5) {
        POLL_MEMORY => {}
        POLL_OTHER_THREAD if packet.opcode == WAIT_REG_MEM => return Ok(true),
        _ => return Err(packet.unsupported("on anything but memory")),
    }
    let value = memory.read_u32(join(low, high))? & mask;
    let order = if control.bit(3) {
        (value as i32).cmp(&(reference as i32))
    } else {
        value.cmp(&reference)
    };
    let outcomes = [
        true,
        order.is_lt(),
        order.is_le(),
        order.is_eq(),
        order.is_ne(),
        order.is_ge(),
        order.is_gt(),
    ];
    outcomes
        .get(control.bits(0..=2) as usize)
        .copied()
        .ok_or_else(|| packet.unsupported("with comparison 7"))
}
