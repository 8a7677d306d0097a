//! The ALUs' operations, from `isa/pp/opcodes.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Slot;

/// An ALU operation. The variants are named as lima's mnemonics, in the order of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Op {
    Mul,
    Not,
    And,
    Or,
    Xor,
    Ne,
    Gt,
    Ge,
    Eq,
    Min,
    Max,
    Mov,
    Add,
    Fract,
    Floor,
    Ceil,
    Sum3,
    Sum4,
    Dfdx,
    Dfdy,
    Sel,
    Rcp,
    Sqrt,
    Rsqrt,
    Exp2,
    Log2,
    Sin,
    Cos,
    Atan,
    Atan2,
    AtanPt2,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    name: String,
    args: usize,
    codes: BTreeMap<Slot, u32>,
    executed: Option<bool>,
}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        op: Vec<Row>,
    }
    toml::from_str::<Table>(include_str!("../../isa/pp/opcodes.toml"))
        .expect("the opcode table is well formed")
        .op
});

impl Op {
    /// Every operation.
    pub const ALL: [Self; 31] = {
        use Op::*;
        [
            Mul, Not, And, Or, Xor, Ne, Gt, Ge, Eq, Min, Max, Mov, Add, Fract, Floor, Ceil, Sum3,
            Sum4, Dfdx, Dfdy, Sel, Rcp, Sqrt, Rsqrt, Exp2, Log2, Sin, Cos, Atan, Atan2, AtanPt2,
        ]
    };

    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// Lima's mnemonic.
    pub fn name(self) -> &'static str {
        &self.row().name
    }

    /// How many arguments it takes.
    pub fn arity(self) -> usize {
        self.row().args
    }

    /// Whether the interpreter can run it.
    pub fn is_executed(self) -> bool {
        self.row().executed.unwrap_or(true)
    }

    /// Whether a unit has this operation.
    pub fn runs_on(self, unit: Slot) -> bool {
        self.code(unit).is_some()
            || (unit == Slot::Combiner && matches!(self, Op::Mul | Op::AtanPt2))
    }

    /// How many lanes of its argument it folds into one result, if it is not lane by lane.
    pub fn folded_lanes(self) -> Option<u8> {
        match self {
            Op::Sum3 | Op::AtanPt2 => Some(3),
            Op::Sum4 => Some(4),
            _ => None,
        }
    }

    /// Whether it reads the other fragments of the quad.
    pub fn is_derivative(self) -> bool {
        matches!(self, Op::Dfdx | Op::Dfdy)
    }

    pub(super) fn code(self, unit: Slot) -> Option<u32> {
        self.row().codes.get(&unit).copied()
    }

    pub(super) fn from_code(unit: Slot, code: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|op| op.code(unit) == Some(code))
    }

    pub(super) fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|op| op.name() == name)
    }
}

/// The operations outside the ALUs, and whether the interpreter runs each.
const OTHER_OPCODES: [(&str, bool); 16] = [
    ("load.v", true),
    ("load.v register", true),
    ("load.v cube", true),
    ("load.v normalize", false),
    ("load.v gl_FragCoord", true),
    ("load.v gl_PointCoord", true),
    ("load.v gl_FrontFacing", true),
    ("texld", true),
    ("texld.cube", true),
    ("load.u", true),
    ("load.t", true),
    ("store.t", true),
    ("fb_color", false),
    ("fb_depth", false),
    ("branch", true),
    ("discard", true),
];

/// Every opcode, as [`super::Instruction::opcodes`] names it, and whether the interpreter runs it.
pub fn opcodes() -> impl Iterator<Item = (String, bool)> {
    let alu = Slot::ALUS.into_iter().flat_map(|unit| {
        Op::ALL
            .into_iter()
            .filter(move |op| op.runs_on(unit))
            .map(move |op| (alu_opcode(op, unit), op.is_executed()))
    });
    alu.chain(OTHER_OPCODES.map(|(name, executed)| (name.to_owned(), executed)))
}

pub(super) fn alu_opcode(op: Op, unit: Slot) -> String {
    format!("{}.{}", op.name(), unit.suffix())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_enum_and_the_table_list_the_same_operations() {
        assert_eq!(ROWS.len(), Op::ALL.len());
        for (index, op) in Op::ALL.into_iter().enumerate() {
            assert_eq!(op as usize, index);
            assert_eq!(
                format!("{op:?}").to_lowercase(),
                op.name().to_lowercase().replace('_', "")
            );
        }
    }
}
