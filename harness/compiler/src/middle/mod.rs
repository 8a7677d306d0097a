//! The middle end, which both back ends share: from the typed IR to an optimised SSA [`Function`].
//!
//! | Pass | Job |
//! |---|---|
//! | `lower` | Variables become SSA values, loops with a known trip count are unrolled, built-ins are spelled out |
//! | `simplify` | Constant folding, algebra, common subexpressions, decided branches, straight-line blocks |
//! | `dce` | Dead values, parameters and lanes |
//! | `flatten` | If-conversion |
//!
//! The front end has already inlined every call. Folding and value numbering happen in the
//! [`Builder`], so every pass that makes code gets them.

mod builder;
mod dce;
mod dominance;
mod flatten;
mod fold;
mod function;
mod lower;
mod op;
mod print;
mod simplify;
mod validate;

pub use builder::Builder;
pub use dce::{live_lanes, remove_dead_code};
pub(crate) use dominance::Dominance;
pub use function::{Array, Block, BlockId, Exit, Function, Node, Src, Value};
pub use op::{Access, Level, Op, Port, SampleArgs};
use shadersim_glsl::ir::Shader;
use shadersim_glsl::{Program, Stage};
pub use simplify::{rewrite, simplify};

use crate::{Error, Trace};

/// The names of the middle's passes, for `--dump-after`.
pub const PASSES: [&str; 4] = ["lower", "simplify", "dce", "flatten"];

/// A bound on the rounds of optimisation. Each round that changes nothing ends them sooner.
const MAX_ROUNDS: usize = 8;

/// What the middle needs to know of a machine.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Whether arithmetic and block parameters have one lane each. Loads and samples stay vectors
    /// either way.
    pub scalar: bool,
    /// An `if` runs both sides and selects, if that takes at most this many operations.
    pub flatten_limit: u32,
    /// The most operations that a loop may unroll to.
    pub unroll_limit: usize,
    /// A private array of at most this many elements stays in registers when its index is unknown,
    /// at the price of a select for each element. A longer one goes to memory.
    pub select_limit: u32,
}

/// Lowers and optimises one shader of `program`. `wanted` gives the lanes of each output that
/// anything reads.
pub fn compile(
    program: &Program,
    shader: &Shader,
    target: &Target,
    wanted: &dyn Fn(Port) -> u8,
    trace: &mut Trace<'_>,
) -> Result<Function, Error> {
    trace.subject = match shader.stage {
        Stage::Vertex => "vertex shader",
        Stage::Fragment => "fragment shader",
        _ => "compute shader",
    };
    let mut function = lower::lower(program, shader, target, wanted)?;
    function.report("lower", trace)?;
    for _ in 0..MAX_ROUNDS {
        remove_dead_code(&mut function);
        function.report("dce", trace)?;
        let size = function.size();
        function = simplify(&function);
        function.report("simplify", trace)?;
        let flattened = flatten::flatten(&mut function, target.flatten_limit);
        function.report("flatten", trace)?;
        if !flattened && function.size() == size {
            break;
        }
    }
    remove_dead_code(&mut function);
    function.report("dce", trace)?;
    Ok(function)
}

impl Function {
    /// Validates the function that `pass` has made, and dumps it if asked to.
    pub fn report(&self, pass: &'static str, trace: &mut Trace<'_>) -> Result<(), Error> {
        trace.after(pass, self, validate::validate(self))
    }
}
