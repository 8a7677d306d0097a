//! Uniforms that a shader compares with a constant, as in `if (mode > 7.0)`. Chance seldom opens such a branch, so
//! the search sets them on purpose.

use shadersim_glsl::ir::{Expression, Index, Scalar, Statement, Storage, walk};
use shadersim_glsl::script::Command;
use shadersim_glsl::{Program, Script};

/// How far to either side of its constant a float is set.
const MARGIN: f32 = 0.25;

/// One value for one lane of a uniform.
#[derive(PartialEq)]
pub(super) struct Key {
    /// As the script's command names it.
    name: String,
    word: usize,
    bits: u32,
}

impl Key {
    /// The script with this value in place of its own.
    pub fn turned_in(&self, script: &Script) -> Script {
        let mut script = script.clone();
        for step in &mut script.steps {
            if let Command::Uniform { name, data, .. } = &mut step.command
                && *name == self.name
                && let Some(word) = data.get_mut(self.word)
            {
                *word = self.bits;
            }
        }
        script
    }
}

#[derive(Clone, Copy)]
enum Known {
    Constant(u32),
    Uniform { slot: u32, lane: u8 },
}

/// For each such comparison, values on both sides of the constant and at it.
pub(super) fn keys(program: &Program) -> Vec<Key> {
    let mut keys = Vec::new();
    for shader in program.shaders() {
        // Of the first lane of each value.
        let mut known = vec![None; shader.values.len()];
        walk(&shader.body, &mut |statement| {
            let Statement::Let(id, expression) = statement else { return };
            known[id.0 as usize] = match *expression {
                Expression::Constant(bits) => Some(Known::Constant(bits[0])),
                Expression::Load { variable, element: Index { constant, dynamic: None } } => {
                    let Storage::Uniform { first_slot } = shader.variable(variable).storage else { return };
                    Some(Known::Uniform { slot: first_slot + constant, lane: 0 })
                }
                Expression::Swizzle(of, [lane, ..]) => match known[of.0 as usize] {
                    Some(Known::Uniform { slot, lane: 0 }) => Some(Known::Uniform { slot, lane }),
                    _ => None,
                },
                Expression::Binary(op, a, b) if op.is_comparison() => {
                    if let (Some(Known::Uniform { slot, lane }), Some(Known::Constant(bits)))
                    | (Some(Known::Constant(bits)), Some(Known::Uniform { slot, lane })) =
                        (known[a.0 as usize], known[b.0 as usize])
                    {
                        let fresh = keys_around(program, (slot, lane), bits).into_iter().flatten();
                        let fresh: Vec<_> = fresh.filter(|key| !keys.contains(key)).collect();
                        keys.extend(fresh);
                    }
                    None
                }
                _ => None,
            };
        });
    }
    keys
}

fn keys_around(program: &Program, (slot, lane): (u32, u8), bits: u32) -> Option<[Key; 3]> {
    let uniform = program.uniforms.iter().filter(|uniform| uniform.slot <= slot).max_by_key(|uniform| uniform.slot)?;
    let (columns, place) = (u32::from(uniform.shape.columns), slot - uniform.slot);
    let subscript = uniform.array_length.map_or(String::new(), |_| format!("[{}]", place / columns));
    let word = (place % columns) as usize * usize::from(uniform.shape.column.lanes) + usize::from(lane);
    let values = match uniform.shape.column.scalar {
        Scalar::Float => [MARGIN, 0.0, -MARGIN].map(|offset| (f32::from_bits(bits) + offset).to_bits()),
        Scalar::Int | Scalar::Uint => [1, 0, -1].map(|offset| bits.wrapping_add_signed(offset)),
        Scalar::Bool => return None,
    };
    Some(values.map(|bits| Key { name: format!("{}{subscript}", uniform.name), word, bits }))
}
