//! The back end for Adreno 6xx and 7xx.
//!
//! | Pass | Job |
//! |---|---|
//! | `expand` | Spells out what the machine has no instruction for |
//! | `preamble` | Moves uniform-only work into a preamble |
//! | `select` | Picks instructions, folding in modifiers, consts and immediates |
//! | `gather` | Forms the vectors that operands need |
//! | `schedule` | Hides latency, within a budget of registers |
//! | `spill` | Keeps values in memory, if the registers do not suffice |
//! | `allocate` | Gives each value a register, and turns arguments into moves |
//! | `postsched` | Schedules again, on registers |
//! | `legalize` | Adds branches, flags and nops |
//!
//! From `select` to `postsched`, the preamble is a piece of `Code` of its own.

mod allocate;
mod cells;
mod code;
mod consts;
mod expand;
mod gather;
mod integer;
mod interface;
mod layout;
mod legalize;
mod liveness;
mod preamble;
mod print;
mod program;
mod schedule;
mod scoreboard;
mod select;
mod spill;
mod stage;
mod validate;

use shadersim::ir3::{Opcode, Profile};
use shadersim_glsl::Program;
use shadersim_glsl::ir::Shader;

use self::allocate::Allocation;
use self::cells::Cells;
use self::code::Code;
pub(crate) use self::consts::Row;
use self::consts::{ConstFile, Slots};
use self::gather::Vector;
pub(crate) use self::interface::{GROUP_ID, Input, Registers, descriptor};
pub use self::program::compile;
use self::spill::Spiller;
pub use self::stage::{Compiled, Stage};
use crate::middle::{self, Port};
use crate::{Error, Switch, Trace};

/// The names of its passes, for `--dump-after`.
pub const PASSES: [&str; 9] = [
    "expand",
    "preamble",
    "select",
    "gather",
    "schedule",
    "spill",
    "allocate",
    "postsched",
    "legalize",
];

const TARGET: middle::Target = middle::Target {
    scalar: true,
    flatten_limit: 24,
    unroll_limit: 2048,
    select_limit: 8,
};

const VEC4_REGISTERS: u32 = 48;
/// The half registers in one of them.
const CELLS_IN_VEC4: usize = 8;
/// The greatest offset in the address of a load or store.
const MAX_OFFSET: u32 = 4095;
const MAX_PRIVATE_BYTES: u32 = 1 << 16;

/// Compiles one shader. `wanted` gives the lanes of each output that anything reads.
fn compile_stage(
    profile: &'static Profile,
    program: &Program,
    shader: &Shader,
    wanted: &dyn Fn(Port) -> u8,
    trace: &mut Trace<'_>,
) -> Result<Stage, Error> {
    let function = middle::compile(program, shader, &TARGET, wanted, trace)?;
    let slots = Slots::new(program, &function.tables);
    let mut function = expand::expand(&function, program, shader, &slots);
    middle::remove_dead_code(&mut function);
    function.report("expand", trace)?;
    let preamble = preamble::hoist(&mut function);
    for part in preamble
        .iter()
        .map(|(preamble, _)| preamble)
        .chain([&function])
    {
        part.report("preamble", trace)?;
    }

    let mut consts = ConstFile::new(preamble.as_ref().map_or(0, |&(_, words)| words));
    let mut passes = Passes {
        profile,
        vec4s: register_limit(profile, shader),
        trace,
    };
    let (main, interface) = select::select(program, shader, &function, &mut consts, Opcode::End)?;
    let mut main = passes.up_to_allocation(main, Cells::default())?;
    let mut preamble = match preamble {
        Some((function, _)) => {
            let (code, _) = select::select(program, shader, &function, &mut consts, Opcode::Shpe)?;
            // The wave that runs the preamble goes on to the main shader.
            Some(passes.up_to_allocation(code, main.1.inputs())?)
        }
        None => None,
    };
    passes.rotate(
        preamble.as_mut().map(|(_, allocation)| allocation),
        &mut main.1,
    );
    let vec4s = preamble
        .iter()
        .chain([&main])
        .map(|(_, allocation)| allocation.vec4s())
        .max()
        .unwrap_or(0);
    let preamble = preamble
        .map(|(ssa, allocation)| passes.on_registers(ssa, allocation))
        .transpose()?;
    let (ssa, allocation) = main;
    let main = passes.on_registers(ssa, allocation)?;

    let code = legalize::legalize(
        &layout::lay_out(preamble.as_ref(), &main, profile, shader.stage),
        profile,
    );
    let private_bytes = main
        .private_bytes
        .max(preamble.map_or(0, |preamble| preamble.private_bytes));
    let parts = stage::Parts {
        code,
        main: &main,
        interface,
        slots,
        consts,
        vec4s,
        private_bytes,
    };
    Stage::new(profile, shader, parts, trace)
}

/// The vec4 registers that a shader may use. All the waves of a work group must be resident at
/// once.
fn register_limit(profile: &Profile, shader: &Shader) -> u32 {
    let occupancy = profile.occupancy;
    let invocations = shader
        .local_size
        .iter()
        .fold(1u32, |product, &size| product.saturating_mul(size));
    let groups = invocations
        .div_ceil(occupancy.wave_lanes * occupancy.wave_granularity)
        .max(1);
    VEC4_REGISTERS.min(occupancy.register_file / groups)
}

/// The passes that the preamble and the main shader each go through.
struct Passes<'a, 't> {
    profile: &'a Profile,
    vec4s: u32,
    trace: &'a mut Trace<'t>,
}

impl Passes<'_, '_> {
    fn is_on(&self, switch: Switch) -> bool {
        self.trace.options.is_on(switch)
    }

    fn up_to_allocation(
        &mut self,
        mut code: Code,
        reserved: Cells,
    ) -> Result<(Code, Allocation), Error> {
        self.trace.after("select", &code, validate::ssa(&code))?;
        let vectors = gather::gather(&mut code);
        self.trace.after("gather", &code, validate::ssa(&code))?;

        let target = self
            .vec4s
            .min(self.trace.options.register_limit.unwrap_or(u32::MAX));
        // With no more registers than this, the most waves can be resident.
        let occupancy = self.profile.occupancy;
        let free = occupancy.register_file * occupancy.wave_granularity / occupancy.max_waves;
        let verdict = schedule::before_allocation(
            &mut code,
            self.profile,
            CELLS_IN_VEC4 * target.min(free) as usize,
        );
        self.trace.after(
            "schedule",
            &code,
            verdict.and_then(|()| validate::ssa(&code)),
        )?;

        let mut allocation = self.spill_until_it_fits(&mut code, vectors, target, reserved)?;
        if self.is_on(Switch::TwoPassRa) {
            allocation.fill_dead_components();
        }
        Ok((code, allocation))
    }

    /// Vectors leave holes, so the live values may have to be fewer than the registers.
    fn spill_until_it_fits(
        &mut self,
        code: &mut Code,
        mut vectors: Vec<Vector>,
        mut target: u32,
        reserved: Cells,
    ) -> Result<Allocation, Error> {
        let mut spiller = Spiller::default();
        loop {
            if spiller.spill(code, CELLS_IN_VEC4 * target as usize) {
                vectors = gather::gather(code);
            }
            self.trace.after("spill", code, validate::ssa(code))?;
            if code.private_bytes > MAX_PRIVATE_BYTES {
                return Err(Error::unsupported(format!(
                    "spilling more than {MAX_PRIVATE_BYTES} bytes"
                )));
            }
            match Allocation::new(code, &vectors, self.vec4s, reserved) {
                Some(allocation) => return Ok(allocation),
                None if target == 0 => {
                    return Err(Error::Lacks(
                        "the registers for so many inputs or outputs".into(),
                    ));
                }
                None => target -= target.div_ceil(8),
            }
        }
    }

    /// With `preamble-reset`, the main shader takes neither its cursor nor its number of registers
    /// from the preamble.
    fn rotate(&self, preamble: Option<&mut Allocation>, main: &mut Allocation) {
        if !self.is_on(Switch::RoundRobin) {
            return;
        }
        let mut vec4s = main.vec4s();
        let mut cursor = main.end_of_inputs();
        if let Some(preamble) = preamble {
            let both = vec4s.max(preamble.vec4s());
            let after_preamble = preamble.rotate(both, cursor);
            if !self.is_on(Switch::PreambleReset) {
                vec4s = both;
                cursor = after_preamble;
            }
        }
        main.rotate(vec4s, cursor);
    }

    fn on_registers(&mut self, ssa: Code, allocation: Allocation) -> Result<Code, Error> {
        let numbers = allocation.numbers();
        let mut code = allocate::rename(&ssa, &numbers);
        self.trace.after(
            "allocate",
            &code,
            allocate::check(&ssa, &code, &numbers, &allocation.liveness.live_in),
        )?;
        if self.is_on(Switch::Postsched) {
            let verdict = schedule::after_allocation(&mut code, self.profile);
            self.trace.after("postsched", &code, verdict)?;
        }
        Ok(code)
    }
}
