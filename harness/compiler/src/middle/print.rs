//! The SSA form as text, for `--dump-after`. Floating values are spelled out where they are used.

use std::fmt::{self, Display, Formatter};

use shadersim_glsl::ir::Scalar;

use super::{Exit, Function, Op, Src, Value};

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl Display for Src {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.value, letters(*self))
    }
}

fn letters(src: Src) -> String {
    src.swizzle()
        .map(|lane| ['x', 'y', 'z', 'w'][usize::from(lane)])
        .collect()
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

impl Function {
    fn operand(&self, src: Src) -> String {
        let node = self.node(src.value);
        match node.op {
            Op::Constant(bits) => {
                let lanes = list(src.swizzle().map(|lane| {
                    match (node.ty.scalar, bits[usize::from(lane)]) {
                        (Scalar::Float, bits) => format!("{:?}", f32::from_bits(bits)),
                        (Scalar::Bool, bits) => (bits != 0).to_string(),
                        (_, bits) => bits.cast_signed().to_string(),
                    }
                }));
                if src.lanes() == 1 {
                    lanes
                } else {
                    format!("({lanes})")
                }
            }
            Op::Undefined => "undefined".to_owned(),
            Op::Uniform(slot) => format!("uniform{slot}.{}", letters(src)),
            Op::Input(port) => format!(
                "input{}[{}].{}",
                port.variable.0,
                port.element,
                letters(src)
            ),
            Op::Const(word) => format!("const{word}"),
            _ if src == self.whole(src.value) => src.value.to_string(),
            _ => src.to_string(),
        }
    }

    fn operands(&self, args: &[Src]) -> String {
        list(args.iter().map(|&arg| self.operand(arg)))
    }

    fn declaration(&self, value: Value) -> String {
        let node = self.node(value);
        format!(
            "{value}: {}{}",
            if node.medium { "mediump " } else { "" },
            node.ty
        )
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (id, block) in self.blocks.iter().enumerate() {
            writeln!(
                f,
                "b{id}({}):",
                list(
                    block
                        .parameters
                        .iter()
                        .map(|&value| self.declaration(value))
                )
            )?;
            for &value in &block.body {
                let node = self.node(value);
                let name = match node.op {
                    Op::Unary(op, _) => format!("{op:?}"),
                    Op::Binary(op, _) => format!("{op:?}"),
                    Op::Output(port) => format!("Output{}[{}]", port.variable.0, port.element),
                    op => format!("{op:?}"),
                };
                let is_atomic = matches!(
                    node.op,
                    Op::ArrayAtomic { .. } | Op::BufferAtomic { .. } | Op::ImageAtomic { .. }
                );
                if node.op.has_effect() && !is_atomic {
                    writeln!(f, "    {name} {}", self.operands(&node.args))?;
                } else {
                    writeln!(
                        f,
                        "    {} = {name} {}",
                        self.declaration(value),
                        self.operands(&node.args)
                    )?;
                }
            }
            match &block.exit {
                Exit::Return => writeln!(f, "    return")?,
                Exit::Jump { target, args } => {
                    writeln!(f, "    jump b{target}({})", self.operands(args))?;
                }
                Exit::Branch {
                    condition,
                    accept,
                    reject,
                } => {
                    writeln!(
                        f,
                        "    branch {} ? b{accept} : b{reject}",
                        self.operand(*condition)
                    )?;
                }
            }
        }
        Ok(())
    }
}
