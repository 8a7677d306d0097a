//! The IR as text, for `--dump-after` and the validators' messages.

use std::fmt::{self, Display, Formatter};

use half::f16;
use shadersim::pp::{Modifier, Projection};

use super::allocate::Allocation;
use super::ir::*;
use super::schedule::Schedule;

impl Display for Lanes {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for &lane in self.iter() {
            ['x', 'y', 'z', 'w'][usize::from(lane & 3)].fmt(f)?;
        }
        Ok(())
    }
}

impl Display for Slice {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.variable {
            Variable::ARRAYS => f.write_str("arrays"),
            Variable(number) => write!(f, "v{number}.{}", self.lanes),
        }
    }
}

impl Display for Row {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.offset {
            Some(offset) => write!(f, "[{} + {offset}]", self.index),
            None => write!(f, "[{}]", self.index),
        }
    }
}

impl Display for Sample {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.coordinate {
            Coordinate::Varying(address) => write!(
                f,
                "texture{}(varying {}",
                self.descriptor,
                address.component(0)
            )?,
            Coordinate::Variable(slice) => write!(f, "texture{}({slice}", self.descriptor)?,
        }
        if self.projection != Projection::None {
            write!(f, ", {:?}", self.projection)?;
        }
        if let Some(level) = self.level {
            write!(
                f,
                ", {} {level}",
                if self.is_bias { "bias" } else { "level" }
            )?;
        }
        f.write_str(")")
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let lanes = self.lanes;
        let bar = if self.abs { "|" } else { "" };
        write!(f, "{}{bar}", if self.neg { "-" } else { "" })?;
        match self.origin {
            Origin::Variable(variable) => Slice { variable, lanes }.fmt(f),
            Origin::Constant(bits) => f
                .debug_list()
                .entries(
                    lanes
                        .iter()
                        .map(|&lane| f16::from_bits(bits[usize::from(lane)])),
                )
                .finish(),
            Origin::Uniform(row) => write!(f, "uniform{row}.{lanes}"),
            Origin::Array(row) => write!(f, "temporary{row}.{lanes}"),
            Origin::Texel(sample) => write!(f, "{sample}.{lanes}"),
        }?;
        f.write_str(bar)
    }
}

impl Display for Operation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(dest) = self.dest {
            write!(f, "{dest} = ")?;
        }
        match self.kind {
            Kind::Alu(op) => f.write_str(op.name()),
            Kind::Select(test) => write!(f, "sel.{}", test.name()),
            Kind::Varying(shadersim::pp::VaryingSource::Interpolated(address, _)) => {
                write!(f, "varying {}", address.component(0))
            }
            Kind::Varying(source) => write!(f, "{source:?}"),
            Kind::Spill => f.write_str("spill"),
            Kind::StoreArray(row) => write!(f, "store temporary{row}"),
            Kind::Branch(condition, target) => write!(f, "branch.{condition:?} b{target}"),
            Kind::Discard => f.write_str("discard"),
            Kind::Stop => f.write_str("stop"),
        }?;
        if self.modifier != Modifier::None {
            write!(f, ".{:?}", self.modifier)?;
        }
        for arg in &self.args {
            write!(f, " {arg}")?;
        }
        Ok(())
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (number, home) in self.homes.iter().enumerate() {
            if let Home::Stack(row) = home {
                writeln!(f, "v{number} is temporary {row}")?;
            }
        }
        for (id, block) in self
            .blocks
            .iter()
            .enumerate()
            .filter(|(_, block)| !block.is_empty())
        {
            writeln!(f, "b{id}:")?;
            for operation in block {
                writeln!(f, "    {operation}")?;
            }
        }
        Ok(())
    }
}

impl Display for Schedule<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (id, block) in self
            .blocks
            .iter()
            .enumerate()
            .filter(|(_, block)| !block.is_empty())
        {
            writeln!(f, "b{id}:")?;
            for index in block.clone() {
                writeln!(f, "  {index}:")?;
                for (unit, operation) in &self.bundles[index].operations {
                    writeln!(f, "    {:9}{operation}", unit.name())?;
                }
            }
        }
        Ok(())
    }
}

impl Display for Allocation<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.schedule.fmt(f)?;
        for (number, place) in self.places.iter().enumerate() {
            if let Some(place) = place {
                writeln!(
                    f,
                    "v{number} is {}.{}",
                    place.register,
                    Lanes::from_iter(place.lanes)
                )?;
            }
        }
        Ok(())
    }
}

/// Machine code that is disassembled only if it is printed.
pub struct Listed<'a>(pub &'a shadersim::pp::Shader);

impl Display for Listed<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.listing().fmt(f)
    }
}
