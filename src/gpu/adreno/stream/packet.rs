//! Type-7 packets: an opcode and its words.

use crate::Fault;

/// Defines a constant for each opcode, under Mesa's name without its `CP_`.
macro_rules! opcodes {
    ($($name:ident = $value:literal,)*) => {
        $(pub const $name: u8 = $value;)*
        const NAMES: &[(u8, &str)] = &[$(($name, stringify!($name)),)*];
    };
}

opcodes! {
    NOP = 0x10,
    WAIT_MEM_WRITES = 0x12,
    WAIT_FOR_ME = 0x13,
    WAIT_TIMESTAMP = 0x14,
    THREAD_CONTROL = 0x17,
    RESOURCE_LIST = 0x18,
    DRAW_PRED_ENABLE_GLOBAL = 0x19,
    DRAW_PRED_ENABLE_LOCAL = 0x1a,
    BV_BR_COUNT_OPS = 0x1b,
    MODIFY_TIMESTAMP = 0x1c,
    SKIP_IB2_ENABLE_GLOBAL = 0x1d,
    REG_RMW = 0x21,
    SKIP_IB2_ENABLE_LOCAL = 0x23,
    DRAW_AUTO = 0x24,
    WAIT_FOR_IDLE = 0x26,
    DRAW_INDIRECT = 0x28,
    DRAW_INDX_INDIRECT = 0x29,
    DRAW_INDIRECT_MULTI = 0x2a,
    BLIT = 0x2c,
    SET_BIN_DATA5 = 0x2f,
    RUN_OPENCL = 0x31,
    LOAD_STATE6_GEOM = 0x32,
    EXEC_CS = 0x33,
    LOAD_STATE6_FRAG = 0x34,
    SET_SUBDRAW_SIZE = 0x35,
    LOAD_STATE6 = 0x36,
    INDIRECT_BUFFER_PFD = 0x37,
    DRAW_INDX_OFFSET = 0x38,
    REG_TEST = 0x39,
    CCHE_INVALIDATE = 0x3a,
    WAIT_REG_MEM = 0x3c,
    MEM_WRITE = 0x3d,
    REG_TO_MEM = 0x3e,
    INDIRECT_BUFFER = 0x3f,
    EXEC_CS_INDIRECT = 0x41,
    MEM_TO_REG = 0x42,
    SET_DRAW_STATE = 0x43,
    COND_EXEC = 0x44,
    COND_WRITE5 = 0x45,
    EVENT_WRITE = 0x46,
    COND_REG_EXEC = 0x47,
    REG_TO_SCRATCH = 0x4a,
    SCRATCH_WRITE = 0x4c,
    SCRATCH_TO_REG = 0x4d,
    DRAW_PRED_SET = 0x4e,
    SET_AMBLE = 0x55,
    SET_PSEUDO_REG = 0x56,
    INDIRECT_BUFFER_CHAIN = 0x57,
    BARRIER = 0x59,
    CONTEXT_REG_BUNCH = 0x5c,
    NON_CONTEXT_REG_BUNCH = 0x5d,
    SET_MODE = 0x63,
    SET_VISIBILITY_OVERRIDE = 0x64,
    SET_MARKER = 0x65,
    SCOPE_CNTL = 0x6c,
    REG_WRITE = 0x6d,
    MEM_TO_MEM = 0x73,
    MEMCPY = 0x75,
}

/// A type-7 packet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packet {
    pub opcode: u8,
    pub words: Vec<u32>,
}

impl Packet {
    /// The name of its opcode, without `CP_`.
    pub fn mnemonic(&self) -> Option<&'static str> {
        NAMES
            .iter()
            .find(|(opcode, _)| *opcode == self.opcode)
            .map(|&(_, name)| name)
    }

    /// Its name, for messages.
    pub fn name(&self) -> String {
        match self.mnemonic() {
            Some(name) => format!("packet CP_{name}"),
            None => format!("packet {:#04x}", self.opcode),
        }
    }

    /// Its first `N` words, which it must have.
    pub fn head<const N: usize>(&self) -> Result<[u32; N], Fault> {
        let too_short = || {
            Fault::unsupported(format!(
                "{} with {} words, not {N}",
                self.name(),
                self.words.len()
            ))
        };
        self.words.first_chunk().copied().ok_or_else(too_short)
    }

    /// A fault that names it, with the detail that is not modelled.
    pub fn unsupported(&self, detail: impl std::fmt::Display) -> Fault {
        Fault::unsupported(format!("{} {detail}", self.name()))
    }

    pub fn is_draw(&self) -> bool {
        matches!(
            self.opcode,
            DRAW_INDX_OFFSET | DRAW_INDIRECT | DRAW_INDX_INDIRECT | DRAW_INDIRECT_MULTI | DRAW_AUTO
        )
    }

    /// Turnip records its commands before it knows which passes and threads will run them. The GL
    /// driver has no such condition.
    pub fn depends_on_pass_or_thread(&self) -> bool {
        let mode = self.words.first().map(|control| control >> 28);
        self.opcode == COND_REG_EXEC && matches!(mode, Some(3 | 5))
    }

    pub fn is_dispatch(&self) -> bool {
        matches!(self.opcode, EXEC_CS | EXEC_CS_INDIRECT | RUN_OPENCL)
    }
}
