//! The back end for the Mali-400 PP: from the middle's SSA to instructions. There is none for the
//! GP.
//!
//! | Pass | Job |
//! |---|---|
//! | `pp-lower` | Spells out signs and the division of integers |
//! | `pp-select` | Machine operations on variables, as `ir.rs` describes them |
//! | `pp-copies` | Removes moves: texels are read in place, and results written where they are wanted |
//! | `pp-layout` | Removes jumps |
//! | `pp-schedule` | Packs operations into instructions |
//! | `pp-allocate` | Gives variables lanes of the six registers. `prove.rs` then checks the whole of it |
//! | `pp-spill` | If they do not fit: moves some to the stack, and goes back to `pp-schedule` |
//! | `pp-emit` | Makes the instructions |

mod allocate;
mod copies;
mod emit;
mod ir;
mod layout;
mod legalize;
mod lower;
mod print;
mod prove;
mod schedule;
mod select;
mod spill;
mod tables;
#[cfg(test)]
mod tests;
mod validate;

use shadersim::pp::{self, Register};
use shadersim_glsl::Program;
use shadersim_glsl::ir::{Bits, Builtin, Shader, Storage};

use self::allocate::Shortage;
use self::ir::Code;
use self::tables::Tables;
use crate::middle::{self, Port, Target};
use crate::{Error, Switch, Trace};

/// The names of the passes, for `--dump-after`.
pub const PASSES: &[&str] = &[
    "pp-lower",
    "pp-select",
    "pp-copies",
    "pp-layout",
    "pp-schedule",
    "pp-allocate",
    "pp-spill",
    "pp-emit",
];

const TARGET: Target = Target {
    scalar: false,
    flatten_limit: 6,
    unroll_limit: 400,
    select_limit: 4,
};
/// How far the scheduler may move operations up. A narrower window is tried before anything is
/// spilled.
const WINDOWS: [usize; 2] = [8, 2];
/// The most temporaries that a shader may have.
const STACK_LIMIT: u32 = 1024;

/// A compiled fragment shader, and how to feed it. Texture descriptor `i` is the program's sampler
/// `i`.
#[derive(Clone, Debug)]
pub struct Fragment {
    /// The machine code and its interface.
    pub shader: pp::Shader,
    /// For each component of the varyings, four to a vec4: the lane of the shader's input that it
    /// holds.
    pub varyings: Vec<Option<(Port, u8)>>,
    tables: Tables,
}

impl Fragment {
    /// The table of uniforms, from the program's uniform slots.
    pub fn uniforms(&self, slots: &[Bits]) -> Vec<[f32; 4]> {
        self.tables.uniforms(slots)
    }
}

/// The outputs that the PP has.
#[derive(Clone, Copy)]
struct Outputs {
    color: Option<Port>,
    depth: Option<Port>,
}

impl Outputs {
    fn of(program: &Program, shader: &Shader) -> Self {
        let color = program
            .outputs
            .iter()
            .find(|output| output.location == 0)
            .map(|output| output.variable);
        let depth = shader
            .variables()
            .find(|(_, it)| it.storage == Storage::Builtin(Builtin::FragDepth));
        let [color, depth] = [color, depth.map(|(id, _)| id)].map(|id| {
            id.map(|variable| Port {
                variable,
                element: 0,
            })
        });
        Self { color, depth }
    }
}

/// Compiles the fragment shader of a program.
pub fn compile(
    program: &Program,
    shader: &Shader,
    trace: &mut Trace<'_>,
) -> Result<Fragment, Error> {
    if program.version.number > 120 {
        return Err(Error::Lacks(format!(
            "the language of `{}`",
            program.version.directive()
        )));
    }
    let options = trace.options;
    let outputs = Outputs::of(program, shader);
    let wanted = |port| crate::link::wanted_of_fragment(program, shader, port);
    let function = middle::compile(program, shader, &TARGET, &wanted, trace)?;
    let function = lower::lower(&function);
    function.report("pp-lower", trace)?;

    let (mut code, tables) = select::select(&function, program, shader, outputs, options)?;
    code.report("pp-select", trace)?;
    copies::remove_unread(&mut code);
    if options.is_on(Switch::TexPipeline) {
        copies::forward_texels(&mut code);
    }
    copies::coalesce(&mut code, options.is_on(Switch::MovElision));
    code.report("pp-copies", trace)?;
    layout::tidy_branches(&mut code);
    code.report("pp-layout", trace)?;

    let mut machine_code = fit_to_machine(code, trace)?;
    tables.describe(program, &mut machine_code.interface);
    let encodes = machine_code.validate_encoding();
    let verdict = encodes.map_err(|(index, slot)| {
        format!("the {} of instruction {index} has no encoding", slot.name())
    });
    trace.after("pp-emit", &print::Listed(&machine_code), verdict)?;
    Ok(Fragment {
        shader: machine_code,
        varyings: tables.varying_components(shader),
        tables,
    })
}

/// Schedules and allocates, and spills until that succeeds.
fn fit_to_machine(mut original: Code, trace: &mut Trace<'_>) -> Result<pp::Shader, Error> {
    for block in &mut original.blocks {
        for (index, operation) in block.iter_mut().enumerate() {
            operation.original = Some(index);
        }
    }
    let all = Register::GENERAL_COUNT;
    let mut registers = trace
        .options
        .register_limit
        .map_or(all, |limit| limit.clamp(1, all.into()) as u8);
    let mut code = original.clone();
    let mut window = WINDOWS[0];
    loop {
        let schedule = schedule::schedule(&code, window);
        trace.after(
            "pp-schedule",
            &schedule,
            validate::validate_schedule(&schedule),
        )?;
        let shortage = match allocate::allocate(&schedule, registers, original.homes.len()) {
            Ok(allocation) => {
                trace.after(
                    "pp-allocate",
                    &allocation,
                    prove::prove(&original, &allocation),
                )?;
                return Ok(emit::emit(&allocation));
            }
            Err(shortage) => shortage,
        };
        drop(schedule);
        match shortage {
            _ if window > WINDOWS[1] => window = WINDOWS[1],
            Shortage::Spill(victims) => {
                spill::spill(&mut code, &victims);
                check_stack(&code)?;
                code.report("pp-spill", trace)?;
            }
            Shortage::Hopeless if registers < all => registers += 1,
            Shortage::Hopeless if window > 0 => window -= 1,
            Shortage::Hopeless => {
                return Err(Error::unsupported(
                    "an operation that needs more than six registers",
                ));
            }
        }
    }
}

fn check_stack(code: &Code) -> Result<(), Error> {
    match code.stack {
        0..=STACK_LIMIT => Ok(()),
        _ => Err(Error::unsupported(format!(
            "more than {STACK_LIMIT} vec4 of arrays and spills"
        ))),
    }
}

impl Code {
    fn report(&self, pass: &'static str, trace: &mut Trace<'_>) -> Result<(), Error> {
        trace.after(pass, self, validate::validate(self))
    }
}
