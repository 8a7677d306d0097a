//! The packets that the command processor handles alone.
//!
//! | Module | Job |
//! |---|---|
//! | `flow` | Conditions, predicates and waits. |
//! | `counters` | Events, and the counters that queries read. |
//! | `moves` | Small moves of data between memory and registers. |
//!
//! From a7xx on, a second thread runs ahead to bin. Only the thread that renders is modelled, so
//! what the two tell each other has no effect.

mod counters;
mod flow;
mod moves;

pub use counters::Counters;
pub use flow::{Flow, is_ready};

use self::moves::Scratch;
use super::stream::Walker;
use super::stream::packet::*;
use crate::Fault;
use crate::gpu::meter::Meter;
use crate::machine::Memory;

/// What packets have set, besides registers.
#[derive(Default)]
pub struct Processor {
    pub counters: Counters,
    pub flow: Flow,
    scratch: Scratch,
    /// The most vertices of patches that may be in flight; 0 sets no limit.
    pub subdraw_size: u32,
}

impl Processor {
    pub fn execute(
        &mut self,
        packet: &Packet,
        walker: &mut Walker,
        memory: &mut Memory,
        meter: &mut Meter,
    ) -> Result<(), Fault> {
        meter.spend(packet.words.len() as u64)?;
        let registers = &mut walker.registers;
        match packet.opcode {
            // Everything before has finished, there are no caches, and nothing is binned or
            // preempted.
            NOP
            | WAIT_FOR_IDLE
            | WAIT_FOR_ME
            | WAIT_MEM_WRITES
            | BARRIER
            | CCHE_INVALIDATE
            | SCOPE_CNTL
            | SET_AMBLE
            | SET_PSEUDO_REG
            | SET_VISIBILITY_OVERRIDE
            | SKIP_IB2_ENABLE_GLOBAL
            | SKIP_IB2_ENABLE_LOCAL => Ok(()),
            WAIT_TIMESTAMP | MODIFY_TIMESTAMP | BV_BR_COUNT_OPS | RESOURCE_LIST
                if registers.generation() >= 7 =>
            {
                Ok(())
            }
            SET_SUBDRAW_SIZE => {
                [self.subdraw_size] = packet.head()?;
                Ok(())
            }
            EVENT_WRITE => self.counters.event(packet, registers, memory, meter),
            REG_TO_MEM => self
                .counters
                .store_registers(packet, registers, memory, meter),
            MEM_WRITE | MEMCPY | MEM_TO_MEM | MEM_TO_REG => {
                moves::from_memory(packet, registers, memory, meter)
            }
            REG_RMW | REG_TO_SCRATCH | SCRATCH_TO_REG | SCRATCH_WRITE => {
                self.scratch.execute(packet, registers)
            }
            _ => self.flow.execute(packet, walker, memory),
        }
    }
}
