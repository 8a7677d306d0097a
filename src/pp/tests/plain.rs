//! The interpreter's plain twin, and the property that the two agree bit for bit.
//!
//! The twin runs one thread at a time on single numbers. It has no batches, no masks, no tables of
//! results and no rounding of its own: the `half` crate rounds for it.

use std::array;
use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::ops::Range;

use half::f16;
use rand::Rng;

use super::{for_each_seed, generate};
use crate::RunOptions;
use crate::machine::Memory;
use crate::machine::observer::{Access, Invocation, Issue, Observer};
use crate::pp::exec::{
    Attribute, Core, Fragments, Location, Program, Record, Resources, THREADS, Threads, Values,
};
use crate::pp::*;

/// `None` is a value that nothing wrote, or that depends on other threads or on a texture.
type Number = Option<f32>;

const STEP_LIMIT: usize = 100;

fn round(value: f32) -> f32 {
    let half = f16::from_f32(value);
    // Judged before rounding, a value just below the smallest normal one could round up to it.
    let is_subnormal =
        f16::from_f32(value * 1024.0).to_f32().abs() < f16::MIN_POSITIVE.to_f32() * 1024.0;
    if is_subnormal {
        0f32.copysign(value)
    } else {
        half.to_f32()
    }
}

fn reciprocal(a: f32) -> f32 {
    let nearest = f16::from_f32(a.recip() * 4.0);
    let is_too_large = nearest.to_f32().abs() > (a.recip() * 4.0).abs();
    let toward_zero = f16::from_bits(nearest.to_bits() - u16::from(is_too_large));
    // The factor keeps small results clear of fp16's subnormals while they are cut.
    if a.abs() < 1.0 / 8192.0 {
        tiny_reciprocal(a)
    } else {
        round(toward_zero.to_f32() / 4.0)
    }
}

fn tiny_reciprocal(a: f32) -> f32 {
    if a == 0.0 {
        a.recip()
    } else {
        reciprocal(a * 4.0) * 4.0
    }
}

fn evaluate(alu: &Alu, read: impl Fn(usize, u8) -> Number, condition: Number, lane: u8) -> Number {
    let a = || read(0, lane);
    let b = || read(1, lane);
    let wide = || read(0, lane).map(f64::from);
    let exact = match alu.op {
        Op::Mul => a()? * b()? * 2f32.powi(alu.shift.into()),
        Op::Add => a()? + b()?,
        Op::Not => f32::from(a()? == 0.0),
        Op::And => f32::from((a()? != 0.0) & (b()? != 0.0)),
        Op::Or => f32::from((a()? != 0.0) | (b()? != 0.0)),
        Op::Xor => f32::from((a()? != 0.0) ^ (b()? != 0.0)),
        Op::Ne => f32::from(a()?.partial_cmp(&b()?).is_some_and(|order| order.is_ne())),
        Op::Gt => f32::from(a()? > b()?),
        Op::Ge => f32::from(a()? >= b()?),
        Op::Eq => f32::from(a()? == b()?),
        Op::Min | Op::Max if a()? == b()? => a()?,
        Op::Min => a()?.min(b()?),
        Op::Max => a()?.max(b()?),
        Op::Mov => a()?,
        Op::Fract => a()? - a()?.floor(),
        Op::Floor => a()?.floor(),
        Op::Ceil => a()?.ceil(),
        Op::Sum3 => round(read(0, 0)? + read(0, 1)?) + read(0, 2)?,
        Op::Sum4 => (read(0, 0)? + read(0, 1)?) + (read(0, 2)? + read(0, 3)?),
        Op::Sel => read(usize::from(condition? == 0.0), lane)?,
        Op::Rcp => reciprocal(a()?),
        Op::Sqrt => wide()?.sqrt() as f32,
        Op::Rsqrt => wide()?.sqrt().recip() as f32,
        Op::Exp2 => libm::exp2(wide()?) as f32,
        Op::Log2 => libm::log2(wide()?) as f32,
        Op::Sin => libm::sin(wide()?.fract() * TAU) as f32,
        Op::Cos => libm::cos(wide()?.fract() * TAU) as f32,
        _ => return None,
    };
    let result = round(exact);
    Some(match alu.modifier {
        Modifier::None => result,
        Modifier::Saturate if result > 1.0 => 1.0,
        Modifier::Saturate | Modifier::Positive if result > 0.0 => result,
        Modifier::Saturate | Modifier::Positive => 0.0,
        Modifier::Truncate => result.trunc(),
    })
}

#[derive(Clone)]
struct Thread<'a> {
    inputs: &'a Inputs,
    /// Its place in the quad.
    member: usize,
    registers: BTreeMap<Scalar, Number>,
    stack: BTreeMap<i32, Number>,
}

impl Thread<'_> {
    fn get(&self, scalar: Scalar) -> Number {
        *self.registers.get(&scalar)?
    }

    fn read(&self, source: Source, lane: u8) -> Number {
        let value = self
            .get(source.scalar(lane))
            .map(|value| if source.abs { value.abs() } else { value })?;
        Some(if source.neg { -value } else { value })
    }

    fn write(&mut self, dest: Dest, values: [Number; 4]) {
        self.registers.extend(
            dest.scalars()
                .map(|scalar| (scalar, values[usize::from(scalar.lane)])),
        );
    }

    fn component(&self, address: Address, lane: u8) -> Option<i32> {
        let offset = address
            .offset
            .map_or(Some(0.0), |offset| self.get(offset))?
            .clamp(-99.0, 99.0) as i32;
        Some(address.component(lane) + offset * address.width as i32)
    }

    fn varying(&self, source: VaryingSource, lane: u8) -> Number {
        let (VaryingSource::Interpolated(_, projection) | VaryingSource::Register(_, projection)) =
            source
        else {
            return None;
        };
        let read = |lane| match source {
            VaryingSource::Interpolated(address, _) => {
                let component = u16::try_from(self.component(address, lane)?).ok()?;
                Some(
                    self.inputs.varyings.get(&(component / 4))?[self.member]
                        [usize::from(component % 4)],
                )
            }
            VaryingSource::Register(source, _) => self.read(source, lane),
            _ => None,
        };
        Some(round(match projection {
            Projection::DivideByZ => read(lane)? / read(2)?,
            Projection::DivideByW => read(lane)? / read(3)?,
            _ => read(lane)?,
        }))
    }

    fn load(&self, load: Load, lane: u8) -> Number {
        let component = self.component(load.address(), lane)?;
        match (load, u16::try_from(component)) {
            (Load::Uniform(_), Ok(at)) => Some(round(
                self.inputs.uniforms.get(&(at / 4))?[usize::from(at % 4)],
            )),
            (Load::Temporary(_), _) if component >= -4 * i32::from(generate::ROWS) => {
                *self.stack.get(&component)?
            }
            _ => None,
        }
    }

    /// Runs units that work side by side.
    fn compute(&mut self, units: &[(Option<Alu>, Option<Register>)]) {
        let before = self.clone();
        for (alu, product) in units
            .iter()
            .filter_map(|&(alu, product)| Some((alu?, product)))
        {
            let read = |at: usize, lane| before.read(alu.args[at], lane);
            let condition = before.get(Register::SMUL.lane(0));
            let values = array::from_fn(|lane| evaluate(&alu, read, condition, lane as u8));
            self.write(alu.dest, values);
            self.write(product.map_or(Dest::NONE, Dest::from), values);
        }
    }

    /// Everything up to the branch. `None` if it stores to an unknown place.
    fn step(&mut self, instruction: &Instruction) -> Option<()> {
        self.registers
            .retain(|scalar, _| scalar.register.is_general());
        for (register, bits) in [Register::CONST0, Register::CONST1]
            .into_iter()
            .zip(instruction.constants)
        {
            self.write(
                register.into(),
                array::from_fn(|lane| Some(round(f16::from_bits(bits?[lane]).to_f32()))),
            );
        }
        if let Some(Varying { dest, source }) = instruction.varying {
            self.write(
                dest,
                array::from_fn(|lane| self.varying(source, lane as u8)),
            );
        }
        self.write(
            Register::UNIFORM.into(),
            array::from_fn(|lane| self.load(instruction.load?, lane as u8)),
        );
        self.compute(&[
            (instruction.vmul, Some(Register::VMUL)),
            (instruction.smul, Some(Register::SMUL)),
        ]);
        self.compute(&[(instruction.vadd, None), (instruction.sadd, None)]);
        self.compute(&[(instruction.combiner, None)]);
        if let Some(Store::Temporary(address, from)) = instruction.store {
            for lane in 0..address.width as u8 {
                let component = self.component(address, lane)?;
                let value = self.get(from.register.lane(from.lane + lane));
                if component < 0 {
                    self.stack.insert(component, value);
                }
            }
        }
        Some(())
    }

    /// Whether the fragment is kept. `None` if its path depends on an unknown value, or is too
    /// long.
    fn run(&mut self, instructions: &[Instruction]) -> Option<bool> {
        let mut index = 0;
        for _ in 0..STEP_LIMIT {
            let instruction = &instructions[index];
            self.step(instruction)?;
            index = match instruction.branch {
                Some(Branch::Discard) => return Some(false),
                Some(Branch::Jump {
                    condition,
                    args,
                    target: Target::Instruction(target),
                }) if self.is_taken(condition, args)? => target,
                _ if instruction.stop => return Some(true),
                _ => index + 1,
            };
        }
        None
    }

    fn is_taken(&self, condition: Condition, [a, b]: [Scalar; 2]) -> Option<bool> {
        if condition == Condition::Always {
            return Some(true);
        }
        let bit = |order: std::cmp::Ordering| {
            [Condition::Lt, Condition::Eq, Condition::Gt][(order as i8 + 1) as usize]
        };
        Some(
            self.get(a)?
                .partial_cmp(&self.get(b)?)
                .is_some_and(|order| condition as u8 & bit(order) as u8 != 0),
        )
    }
}

/// Quads that each have their own varyings.
struct Quads(Vec<Inputs>);

impl Fragments for Quads {
    fn threads(&self) -> Threads {
        Threads::MAX >> (THREADS - 4 * self.0.len())
    }

    fn covered(&self) -> Threads {
        self.threads()
    }

    fn interpolate(&self, attribute: Attribute, out: &mut Values) -> bool {
        self.0
            .iter()
            .zip(out.chunks_exact_mut(4))
            .all(|(quad, out)| {
                let mut own = [0.0; THREADS];
                let exists = quad.interpolate(attribute, &mut own);
                out.copy_from_slice(&own[..4]);
                exists
            })
    }
}

#[test]
fn batches_compute_what_single_threads_do() {
    let memory = Memory::private().unwrap();
    // One core for all programs, as a device has, so that what one leaves behind meets the next.
    let mut core = Core::new(RunOptions {
        cycle_limit: 500,
        ..RunOptions::default()
    });
    let mut compared = 0;
    for_each_seed(400, |rng| {
        let shader = generate::program(rng);
        let mut quad = || Inputs {
            varyings: generate::inputs(rng).varyings,
            ..shader.inputs.clone()
        };
        let quads = Quads(
            (0..[3, THREADS / 4][shader.instructions.len() % 2])
                .map(|_| quad())
                .collect(),
        );
        let uniforms: Vec<_> = shader.inputs.uniforms.values().copied().map(Some).collect();
        let resources = Resources {
            memory: &memory,
            uniforms: &uniforms,
            textures: &[],
        };
        let Ok(kept) = core.run(
            &Program::new(shader.clone()),
            resources,
            &quads,
            &mut Record::default(),
        ) else {
            return;
        };

        for number in 0..quads.0.len() * 4 {
            let (registers, stack) = Default::default();
            let mut thread = Thread {
                inputs: &quads.0[number / 4],
                member: number % 4,
                registers,
                stack,
            };
            let Some(is_kept) = thread.run(&shader.instructions) else {
                continue;
            };
            assert_eq!(
                kept >> number & 1 != 0,
                is_kept,
                "thread {number} of\n{}",
                shader.listing()
            );
            let known = thread
                .registers
                .iter()
                .filter_map(|(&scalar, &value)| Some((scalar, value?)));
            for (scalar, expected) in
                known.filter(|(scalar, _)| is_kept && scalar.register.is_general())
            {
                let (values, poison) = core.lane(scalar);
                let actual = values[number];
                let is_same =
                    actual.to_bits() == expected.to_bits() || actual.is_nan() && expected.is_nan();
                let is_right = is_same && poison >> number & 1 == 0;
                assert!(
                    is_right,
                    "thread {number} has {scalar} = {actual}, not {expected}, in\n{}",
                    shader.listing()
                );
                compared += 1;
            }
        }
    });
    assert!(compared > 20_000, "only {compared} values were compared");
}

/// It hears nothing, but keeps the core from taking blocks.
struct Deaf;

impl Observer<Location> for Deaf {
    fn launch(&mut self, _: usize, _: &dyn Fn(usize) -> Option<Invocation>) {}
    fn issue(&mut self, _: Issue) {}
    fn attribute_to(&mut self, _: Range<usize>) {}
    fn access(&mut self, _: Access<'_, Location>) {}
}

#[test]
fn blocks_compute_and_count_what_single_instructions_do() {
    let memory = Memory::private().unwrap();
    let options = RunOptions {
        cycle_limit: 4000,
        ..RunOptions::default()
    };
    let mut with_blocks = 0;
    for_each_seed(300, |rng| {
        let mut shader = generate::program(rng);
        for instruction in &mut shader.instructions {
            instruction.branch.take_if(|_| rng.random_ratio(3, 4));
            instruction.store.take_if(|_| rng.random_ratio(3, 4));
        }
        let uniforms: Vec<_> = shader.inputs.uniforms.values().copied().map(Some).collect();
        let resources = Resources {
            memory: &memory,
            uniforms: &uniforms,
            textures: &[],
        };
        let program = Program::new(shader.clone());
        let [mut fast, mut plain] =
            [(); 2].map(|()| (Core::new(options.clone()), Record::default()));
        for batch in 0..14 {
            let count = if batch == 13 { 3 } else { THREADS / 4 };
            // With one quad's inputs for all, a batch often stays together and stays finite.
            let inputs = Inputs {
                varyings: generate::inputs(rng).varyings,
                ..shader.inputs.clone()
            };
            let quads = Quads(vec![inputs; count]);
            let kept = fast.0.run(&program, resources, &quads, &mut fast.1);
            let expected =
                plain
                    .0
                    .run_observed(&program, resources, &quads, &mut plain.1, Some(&mut Deaf));
            assert_eq!(kept, expected, "{}", shader.listing());
            if kept.is_err() {
                return;
            }
            for lane in (0..=Register::SMUL.0)
                .flat_map(|number| [0, 1, 2, 3].map(|lane| Register(number).lane(lane)))
            {
                let [got, expected] = [&fast.0, &plain.0].map(|core| {
                    let (values, poison) = core.lane(lane);
                    (
                        Vec::from_iter(values[..4 * count].iter().map(|it| it.to_bits())),
                        poison & quads.threads(),
                    )
                });
                assert_eq!(got, expected, "{lane} of\n{}", shader.listing());
            }
        }
        assert_eq!(format!("{:?}", fast.1), format!("{:?}", plain.1));
        with_blocks += usize::from(fast.0.has_computed_a_block());
    });
    assert!(with_blocks > 100, "{with_blocks}");
}
