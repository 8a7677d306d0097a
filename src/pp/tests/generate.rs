//! Random machine code, and random programs that run.

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::pp::*;

/// How many varyings, uniforms and temporaries a random program has.
pub const ROWS: i16 = 3;

/// Whole instructions of random bits. Some have few bits set, since many fields refuse most values.
pub fn words(rng: &mut ChaCha8Rng) -> Vec<u32> {
    let mut words = Vec::new();
    for _ in 0..rng.random_range(1..5) {
        let sparsity = rng.random_range(1..5);
        let mut word = || (0..sparsity).fold(u32::MAX, |word, _| word & rng.random::<u32>());
        let control = word();
        words.push(control);
        words.extend((1..measure(control).0).map(|_| word()));
    }
    words
}

/// A program whose operations can all be run and encoded. It may break any rule about values, and
/// loop for ever.
pub fn program(rng: &mut ChaCha8Rng) -> Shader {
    let count = rng.random_range(1..10);
    let registers = rng.random_range(2..=Register::GENERAL_COUNT);
    let mut generator = Generator {
        rng,
        registers,
        readable: Vec::new(),
    };
    let written = if generator.rng.random() {
        registers
    } else {
        generator.rng.random_range(0..registers)
    };
    let start = (0..written).map(|number| {
        let source =
            VaryingSource::Interpolated(Address::vec4(i16::from(number) % ROWS), Projection::None);
        Instruction {
            varying: Some(Varying {
                dest: Register(number).into(),
                source,
            }),
            ..Default::default()
        }
    });
    let mut instructions: Vec<_> = start.collect();
    let count = count + instructions.len();
    instructions
        .extend((instructions.len()..count).map(|index| generator.instruction(index, count)));
    instructions.push(Instruction {
        stop: true,
        ..Default::default()
    });

    let depth = generator.maybe(0.3, Generator::general);
    let interface = Interface {
        color: Some(generator.general()),
        depth,
        stack: Some(ROWS as u32),
        ..Default::default()
    };
    Shader {
        inputs: inputs(rng),
        ..Shader::new(instructions, interface)
    }
}

/// Mostly small whole numbers, so that comparisons tie and indices hit. The rest are any fp16 bits.
pub fn number(rng: &mut ChaCha8Rng) -> f32 {
    match rng.random_range(0..10) {
        0 => half::f16::from_bits(rng.random()).to_f32(),
        1..4 => rng.random_range(-4.0..4.0),
        _ => rng.random_range(-1..3) as f32,
    }
}

/// Values for every varying and uniform, and one texture.
pub fn inputs(rng: &mut ChaCha8Rng) -> Inputs {
    let mut vector = || [(); 4].map(|()| number(rng));
    let texture = TextureData {
        width: 2,
        height: 2,
        texels: (0..4).map(|_| vector()).collect(),
    };
    Inputs {
        varyings: (0..ROWS as u16)
            .map(|row| (row, [(); 4].map(|()| vector())))
            .collect(),
        uniforms: (0..ROWS as u16).map(|row| (row, vector())).collect(),
        textures: [(0, texture)].into(),
        ..Inputs::default()
    }
}

struct Generator<'a> {
    rng: &'a mut ChaCha8Rng,
    registers: u8,
    /// The pipeline registers that the instruction has filled so far.
    readable: Vec<Register>,
}

impl Generator<'_> {
    fn maybe<T>(&mut self, chance: f64, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.rng.random_bool(chance).then(|| make(self))
    }

    fn general(&mut self) -> Register {
        Register(self.rng.random_range(0..self.registers))
    }

    fn register(&mut self) -> Register {
        match self.readable.choose(self.rng).copied() {
            Some(register) if self.rng.random() => register,
            _ => self.general(),
        }
    }

    fn scalar(&mut self) -> Scalar {
        self.register().lane(self.rng.random())
    }

    fn source(&mut self, is_scalar: bool) -> Source {
        let vector = Source {
            swizzle: Swizzle(self.rng.random()),
            ..self.register().into()
        };
        let source = if is_scalar {
            self.scalar().into()
        } else {
            vector
        };
        Source {
            abs: self.rng.random_bool(0.2),
            neg: self.rng.random_bool(0.3),
            ..source
        }
    }

    fn dest(&mut self, is_scalar: bool) -> Dest {
        let mask = if is_scalar {
            1 << self.rng.random_range(0..4)
        } else {
            self.rng.random_range(1..16)
        };
        Dest {
            register: self.general(),
            mask: Mask(mask),
        }
    }

    fn address(&mut self, first_row: i16) -> Address {
        let width = *[Width::One, Width::Two, Width::Four]
            .choose(self.rng)
            .unwrap();
        let per_row = 4 / width as i16;
        let index = self
            .rng
            .random_range(first_row * per_row..(first_row + ROWS) * per_row);
        Address {
            index,
            width,
            offset: self.maybe(0.15, |it| it.general().lane(it.rng.random())),
        }
    }

    fn varying(&mut self) -> Varying {
        let projections = [
            Projection::None,
            Projection::None,
            Projection::DivideByZ,
            Projection::DivideByW,
        ];
        let projection = *projections.choose(self.rng).unwrap();
        let source = if self.rng.random_bool(0.7) {
            VaryingSource::Interpolated(self.address(0), projection)
        } else {
            VaryingSource::Register(self.source(false), projection)
        };
        Varying {
            dest: self.dest(false),
            source,
        }
    }

    fn alu(&mut self, unit: Slot, product: Option<Register>) -> Alu {
        let ops: Vec<_> = Op::ALL
            .into_iter()
            .filter(|op| op.runs_on(unit) && op.is_executed())
            .collect();
        let op = *ops.choose(self.rng).unwrap();
        let scales = unit == Slot::Combiner && op == Op::Mul;
        let dest = self.dest(!matches!(unit, Slot::Vmul | Slot::Vadd) && !scales);
        let mut alu = Alu::unary(op, dest, Source::default());
        for position in 0..op.arity() {
            alu.args[position] = self.source(alu.takes_scalar(unit, position));
        }
        match product.filter(|_| self.rng.random()) {
            Some(Register::SMUL) => alu.args[0] = Register::SMUL.lane(0).into(),
            Some(register) => alu.args[0].register = register,
            None => {}
        }
        if scales {
            alu.args[1].abs = false;
            alu.args[1].neg = false;
            return alu;
        }
        alu.modifier = self
            .maybe(0.3, |it| *Modifier::ALL.choose(it.rng).unwrap())
            .unwrap_or_default();
        alu.shift = if op == Op::Mul {
            self.rng.random_range(-4..4)
        } else {
            0
        };
        alu
    }

    fn branch(&mut self, index: usize, count: usize) -> Branch {
        let first = if self.rng.random_bool(0.2) {
            0
        } else {
            index + 1
        };
        let target = self.rng.random_range(first..=count);
        match *Condition::ALL.choose(self.rng).unwrap() {
            Condition::Never => Branch::Discard,
            Condition::Always => Branch::to(target),
            condition => Branch::Jump {
                condition,
                args: [self.scalar(), self.scalar()],
                target: Target::Instruction(target),
            },
        }
    }

    fn instruction(&mut self, index: usize, count: usize) -> Instruction {
        let mut it = Instruction {
            sync: true,
            stop: self.rng.random_bool(0.03),
            ..Default::default()
        };
        self.readable.clear();
        for (slot, register) in [Register::CONST0, Register::CONST1].into_iter().enumerate() {
            it.constants[slot] = self.maybe(0.4, |it| constant([(); 4].map(|()| number(it.rng))));
            self.readable.extend(it.constants[slot].map(|_| register));
        }
        it.varying = self.maybe(0.3, Self::varying);
        let sampler = Sampler {
            index: 0,
            offset: None,
            cube: false,
            lod: Lod::Implicit,
        };
        it.sampler = it.varying.and(self.maybe(0.4, |_| sampler));
        self.readable.extend(it.sampler.map(|_| Register::TEXTURE));
        it.load = self.maybe(0.4, |it| {
            if it.rng.random() {
                Load::Uniform(it.address(0))
            } else {
                Load::Temporary(it.address(-ROWS))
            }
        });
        self.readable.extend(it.load.map(|_| Register::UNIFORM));
        it.vmul = self.maybe(0.5, |generator| generator.alu(Slot::Vmul, None));
        it.smul = self.maybe(0.5, |generator| generator.alu(Slot::Smul, None));
        it.vadd = self.maybe(0.5, |generator| {
            generator.alu(Slot::Vadd, it.vmul.map(|_| Register::VMUL))
        });
        it.sadd = self.maybe(0.5, |generator| {
            generator.alu(Slot::Sadd, it.smul.map(|_| Register::SMUL))
        });
        it.combiner = self.maybe(0.3, |generator| generator.alu(Slot::Combiner, None));
        it.store = self.maybe(0.4, |it| {
            let address = it.address(-ROWS);
            let from = it.scalar();
            Store::Temporary(
                address,
                if address.width == Width::One {
                    from
                } else {
                    from.register.lane(0)
                },
            )
        });
        it.branch = self.maybe(0.3, |generator| generator.branch(index, count));
        it
    }
}
