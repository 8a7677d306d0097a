//! The back end's form as text, for `--dump-after`.

use std::fmt::{self, Display, Formatter};

use shadersim::ir3::{Kind, Operand};

use super::code::{Code, DESTINATION, Exit, Instr, Reg};

impl Code {
    fn name(&self, reg: Reg) -> String {
        if self.is_allocated {
            Operand::new(Kind::Gpr(reg.number as u8))
                .with_half(reg.half)
                .to_string()
        } else {
            format!("{}%{}", if reg.half { "h" } else { "" }, reg.number)
        }
    }

    /// An instruction as text, with the components of an operand joined by colons.
    pub fn describe(&self, instr: &Instr) -> String {
        let operand = |number: u8, fixed: Operand| {
            let parts = instr.parts().filter(|part| part.operand == number);
            let names: Vec<_> = parts.map(|part| self.name(part.reg)).collect();
            let marks: String = fixed
                .modifiers
                .iter_names()
                .map(|(name, _)| format!("({name})"))
                .collect();
            let name = if names.is_empty() {
                fixed.to_string()
            } else {
                names.join(":")
            };
            (!name.is_empty()).then(|| marks.to_lowercase() + &name)
        };
        let machine = &instr.machine;
        let count = instr
            .parts()
            .filter(|part| part.operand != DESTINATION)
            .map(|part| part.operand + 1)
            .max();
        let sources = (0..count.unwrap_or(0).max(4)).filter_map(|number| {
            operand(
                number,
                machine
                    .srcs
                    .get(usize::from(number))
                    .copied()
                    .unwrap_or_default(),
            )
        });
        let operands: Vec<_> = operand(DESTINATION, machine.dst)
            .into_iter()
            .chain(sources)
            .collect();
        format!(
            "{} {}",
            if instr.is_entry() {
                "entry"
            } else {
                machine.name()
            },
            operands.join(", ")
        )
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let list = |regs: &mut dyn Iterator<Item = Option<Reg>>| {
            regs.map(|reg| reg.map_or("undefined".to_owned(), |reg| self.name(reg)))
                .collect::<Vec<_>>()
                .join(", ")
        };
        for (id, block) in self.blocks.iter().enumerate() {
            writeln!(
                f,
                "b{id}({}):",
                list(&mut block.parameters.iter().copied().map(Some))
            )?;
            for instr in &block.body {
                writeln!(f, "    {}", self.describe(instr).trim_end())?;
            }
            match &block.exit {
                Exit::Stop => {}
                Exit::Jump { target, args } => {
                    writeln!(f, "    jump b{target}({})", list(&mut args.iter().copied()))?;
                }
                Exit::Branch { accept, reject } => {
                    writeln!(f, "    branch p0.x ? b{accept} : b{reject}")?;
                }
            }
        }
        Ok(())
    }
}
