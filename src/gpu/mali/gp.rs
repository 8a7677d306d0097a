//! The GP, the vertex processor: scalar fp32, one vertex at a time.
//!
//! It is here to feed the PP, and is not itself under test: no rule is checked, and a stored
//! register can be read at once. The hardware computes a transcendental function in several steps
//! whose values are unknown. Here the complex unit does all of it, and the other steps pass their
//! operand on.

use super::bits::Words;
use crate::Fault;
use crate::machine::Memory;

const INSTRUCTION_SIZE: usize = 16;
const INSTRUCTION_LIMIT: usize = 512;
/// There are this many attributes, registers and outputs.
pub const VECTORS: usize = 16;
pub type Vectors = [[f32; 4]; VECTORS];

// The operand numbers. P1 and P2 mark results from one and two instructions back.
const PORT0: usize = 0;
const PORT1: usize = 4;
const UNIFORM: usize = 12;
/// Both adders, then both multipliers.
const P1_ARITHMETIC: usize = 16;
const P1_PASS: usize = 20;
/// As the second operand of an add or a multiply, this is the identity instead.
const P1_COMPLEX: usize = 22;
const P2_PASS: usize = 23;
const P2_ARITHMETIC: usize = 24;
const P1_PORT0: usize = 28;

/// As the source of a store: nothing is stored.
const NO_STORE: usize = 7;
const NO_LOAD_OFFSET: u32 = 7;

#[derive(Clone, Copy, PartialEq)]
enum MultiplierOp {
    Multiply,
    /// A step of a transcendental function.
    Step,
    Select,
}

#[derive(Clone, Copy, PartialEq)]
enum AdderOp {
    Add,
    Floor,
    Sign,
    GreaterEqual,
    Less,
    Min,
    Max,
}

/// Writes two lanes of a register or an output.
struct Store {
    sources: [usize; 2],
    index: usize,
    is_output: bool,
}

#[derive(Clone, Copy)]
struct Multiplier {
    factors: [usize; 2],
    negate: bool,
}

#[derive(Clone, Copy)]
struct Addend {
    operand: usize,
    negate: bool,
}

struct Instruction {
    multiplier_op: MultiplierOp,
    multipliers: [Multiplier; 2],
    adder_op: AdderOp,
    adders: [[Addend; 2]; 2],
    complex_function: fn(f32) -> f32,
    complex_operand: usize,
    pass: usize,
    port0: usize,
    port0_is_attribute: bool,
    port1: usize,
    uniform: usize,
    stores: [Store; 2],
    /// Taken if the pass unit's value is not zero.
    branch: Option<usize>,
}

/// A vertex shader.
pub struct Program(Vec<Instruction>);

impl Instruction {
    fn decode(words: Words<4>) -> Result<Self, Fault> {
        let field = |bit, width| words.field(0, bit, width) as usize;
        let flag = |bit| words.flag(0, bit);
        let unknown = |what: &str, code| Fault::unsupported(format!("the GP {what} {code}"));
        if flag(67) || flag(68) || words.field(0, 55, 3) != NO_LOAD_OFFSET {
            return Err(Fault::unsupported("GP temporaries and address registers"));
        }
        let multiplier_op = match field(100, 3) {
            0 => MultiplierOp::Multiply,
            1 | 3 => MultiplierOp::Step,
            4 => MultiplierOp::Select,
            code => return Err(unknown("multiplier operation", code)),
        };
        let adder_op = match field(83, 3) {
            0 => AdderOp::Add,
            1 => AdderOp::Floor,
            2 => AdderOp::Sign,
            4 => AdderOp::GreaterEqual,
            5 => AdderOp::Less,
            6 => AdderOp::Min,
            7 => AdderOp::Max,
            code => return Err(unknown("adder operation", code)),
        };
        let function: fn(f32) -> f32 = match field(86, 4) {
            0 | 9 => |x| x,
            2 => libm::exp2f,
            3 => libm::log2f,
            4 => |x| f64::from(x).sqrt().recip() as f32,
            5 => f32::recip,
            code => return Err(unknown("complex operation", code)),
        };
        // A plain move, and the steps before exp2 and after log2.
        if !matches!(field(103, 3), 2 | 4 | 5) {
            return Err(unknown("pass operation", field(103, 3)));
        }
        Ok(Self {
            multiplier_op,
            multipliers: [0, 1].map(|unit| Multiplier {
                factors: [0, 1].map(|arg| field(10 * unit + 5 * arg, 5)),
                negate: flag(20 + unit),
            }),
            adder_op,
            adders: [0, 1].map(|unit| {
                [0, 1].map(|arg| Addend {
                    operand: field(22 + 10 * unit + 5 * arg, 5),
                    negate: flag(42 + 2 * unit + arg),
                })
            }),
            complex_function: function,
            complex_operand: field(106, 5),
            pass: field(111, 5),
            port0: field(58, 4),
            port0_is_attribute: flag(62),
            port1: field(63, 4),
            uniform: field(46, 9),
            stores: [0, 1].map(|unit| Store {
                sources: [0, 1].map(|lane| field(71 + 6 * unit + 3 * lane, 3)),
                index: field(90 + 5 * unit, 4),
                is_output: flag(94 + 5 * unit),
            }),
            branch: flag(69).then(|| field(120, 8) + if flag(70) { 0 } else { 256 }),
        })
    }

    fn multiply(&self, operands: &[f32; 32]) -> [f32; 2] {
        let [a, b] = self.multipliers[0].factors;
        let c = self.multipliers[1].factors[0];
        match self.multiplier_op {
            MultiplierOp::Select => [operands[if operands[b] != 0.0 { c } else { a }]; 2],
            // Only the first multiplier takes part in the step before the complex unit.
            MultiplierOp::Step => [operands[a], product(self.multipliers[1], operands)],
            MultiplierOp::Multiply => self
                .multipliers
                .map(|multiplier| product(multiplier, operands)),
        }
    }

    fn add(&self, operands: &[f32; 32]) -> [f32; 2] {
        self.adders.map(|args| {
            let [a, b] = args.map(|Addend { operand, negate }| {
                if negate {
                    -operands[operand]
                } else {
                    operands[operand]
                }
            });
            match self.adder_op {
                AdderOp::Add if args[1].operand == P1_COMPLEX => a,
                AdderOp::Add => a + b,
                AdderOp::Floor => a.floor(),
                AdderOp::Sign => f32::from(a > 0.0) - f32::from(a < 0.0),
                AdderOp::GreaterEqual => f32::from(a >= b),
                AdderOp::Less => f32::from(a < b),
                AdderOp::Min if b < a || a.is_nan() => b,
                AdderOp::Max if b > a || a.is_nan() => b,
                AdderOp::Min | AdderOp::Max => a,
            }
        })
    }
}

fn product(multiplier: Multiplier, operands: &[f32; 32]) -> f32 {
    let Multiplier {
        factors: [a, b],
        negate,
    } = multiplier;
    let product = if b == P1_COMPLEX {
        operands[a]
    } else {
        operands[a] * operands[b]
    };
    if negate { -product } else { product }
}

impl Program {
    pub fn read(memory: &Memory, address: u32, size: usize) -> Result<Self, Fault> {
        let count = size / INSTRUCTION_SIZE;
        if count > INSTRUCTION_LIMIT {
            return Err(Fault::unsupported(format!(
                "a GP program of {count} instructions"
            )));
        }
        let addresses =
            (0..count).map(|index| address.wrapping_add((index * INSTRUCTION_SIZE) as u32));
        addresses
            .map(|at| Instruction::decode(Words::read(memory, at)?))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// One more than the last attribute that it reads.
    pub fn attribute_count(&self) -> usize {
        self.0
            .iter()
            .filter(|it| it.port0_is_attribute)
            .map(|it| it.port0 + 1)
            .max()
            .unwrap_or(0)
    }

    /// Shades one vertex. What nothing wrote reads as zero.
    pub fn run(
        &self,
        attributes: &Vectors,
        uniforms: &[[f32; 4]],
        cycle_limit: u64,
    ) -> Result<(Vectors, u64), Fault> {
        let (mut registers, mut outputs): (Vectors, Vectors) = Default::default();
        let mut operands = [0.0; 32];
        let mut next = 0;
        for cycles in 0..=cycle_limit {
            let Some(instruction) = self.0.get(next) else {
                return Ok((outputs, cycles));
            };
            operands.copy_within(PORT0..PORT0 + 4, P1_PORT0);
            let port0 = if instruction.port0_is_attribute {
                attributes
            } else {
                &registers
            };
            operands[PORT0..][..4].copy_from_slice(&port0[instruction.port0]);
            operands[PORT1..][..4].copy_from_slice(&registers[instruction.port1]);
            operands[UNIFORM..][..4]
                .copy_from_slice(uniforms.get(instruction.uniform).unwrap_or(&[0.0; 4]));

            let [add0, add1] = instruction.add(&operands);
            let [mul0, mul1] = instruction.multiply(&operands);
            let pass = operands[instruction.pass];
            let complex = (instruction.complex_function)(operands[instruction.complex_operand]);
            // In the order of a store's source numbers.
            let results = [add0, add1, mul0, mul1, pass, 0.0, complex];
            for (store, first_lane) in instruction.stores.iter().zip([0, 2]) {
                let target = if store.is_output {
                    &mut outputs
                } else {
                    &mut registers
                };
                for (lane, source) in (first_lane..)
                    .zip(store.sources)
                    .filter(|&(_, source)| source != NO_STORE)
                {
                    target[store.index][lane] = results[source];
                }
            }

            operands.copy_within(P1_ARITHMETIC..P1_ARITHMETIC + 4, P2_ARITHMETIC);
            operands[P1_ARITHMETIC..][..4].copy_from_slice(&results[..4]);
            operands[P2_PASS] = operands[P1_PASS];
            operands[P1_PASS] = pass;
            operands[P1_COMPLEX] = complex;
            next = instruction
                .branch
                .filter(|_| pass != 0.0)
                .unwrap_or(next + 1);
        }
        Err(Fault::Timeout(format!(
            "a GP vertex is still running after {cycle_limit} cycles"
        )))
    }
}
