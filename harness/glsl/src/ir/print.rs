//! The IR as text, for people. Nothing reads it back.

use std::fmt::{self, Display, Formatter};

use super::{Expression, Index, Precision, Scalar, Shader, Statement, Type, ValueId, VariableId};

const LANE_NAMES: [char; 4] = ['x', 'y', 'z', 'w'];

impl Display for ValueId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl Display for Index {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.dynamic {
            Some(dynamic) => write!(f, "{} + {dynamic}", self.constant),
            None => write!(f, "{}", self.constant),
        }
    }
}

impl Scalar {
    /// One lane as a number that reads back to the same bits, NaN apart.
    pub fn format(self, bits: u32) -> String {
        match self {
            Self::Float => format!("{:?}", f32::from_bits(bits)),
            Self::Int => bits.cast_signed().to_string(),
            Self::Uint | Self::Bool => bits.to_string(),
        }
    }
}

fn qualifier(precision: Precision) -> &'static str {
    if precision == Precision::Medium {
        "mediump "
    } else {
        ""
    }
}

impl Display for Shader {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} shader", self.stage)?;
        for (id, variable) in self.variables() {
            let precision = qualifier(variable.precision);
            let place = self.element(id, Index::at(variable.length));
            writeln!(
                f,
                "  {precision}{} {place}: {:?}",
                variable.ty, variable.storage
            )?;
        }
        self.write_block(f, &self.body, 1)
    }
}

impl Shader {
    fn element(&self, variable: VariableId, element: Index) -> String {
        format!("{}@{}[{element}]", self.variable(variable).name, variable.0)
    }

    fn write_block(&self, f: &mut Formatter<'_>, block: &[Statement], depth: usize) -> fmt::Result {
        let indent = "  ".repeat(depth);
        for statement in block {
            f.write_str(&indent)?;
            let (first, between, second) = match statement {
                Statement::If {
                    condition,
                    accept,
                    reject,
                } => {
                    writeln!(f, "if {condition}")?;
                    (accept, "else", reject)
                }
                Statement::Loop { body, continuing } => {
                    writeln!(f, "loop")?;
                    (body, "continuing", continuing)
                }
                simple => {
                    writeln!(f, "{}", self.simple_statement(simple))?;
                    continue;
                }
            };
            self.write_block(f, first, depth + 1)?;
            if !second.is_empty() {
                writeln!(f, "{indent}{between}")?;
                self.write_block(f, second, depth + 1)?;
            }
        }
        Ok(())
    }

    fn simple_statement(&self, statement: &Statement) -> String {
        match *statement {
            Statement::Let(id, ref expression) => {
                let value = self.value(id);
                format!(
                    "{}{} {id} = {}",
                    qualifier(value.precision),
                    value.ty,
                    self.expression(value.ty, expression)
                )
            }
            Statement::Store {
                variable,
                element,
                mask,
                value,
            } => {
                let lanes: String = (0..4)
                    .filter(|lane| mask >> lane & 1 != 0)
                    .map(|lane| LANE_NAMES[lane])
                    .collect();
                format!("{}.{lanes} = {value}", self.element(variable, element))
            }
            ref other => format!("{other:?}"),
        }
    }

    fn expression(&self, ty: Type, expression: &Expression) -> String {
        let lanes = usize::from(ty.lanes);
        let operands = |name: String| {
            let mut text = name;
            expression.for_each_operand(|operand| text += &format!(" {operand}"));
            text
        };
        match *expression {
            Expression::Constant(bits) => {
                bits.map(|lane| ty.scalar.format(lane))[..lanes].join(" ")
            }
            Expression::Swizzle(source, order) => {
                format!(
                    "{source}.{}",
                    order[..lanes]
                        .iter()
                        .map(|&i| LANE_NAMES[usize::from(i)])
                        .collect::<String>()
                )
            }
            Expression::Load { variable, element } => self.element(variable, element),
            Expression::Compose(_) => operands("Compose".into()),
            Expression::Unary(op, _) => operands(format!("{op:?}")),
            Expression::Binary(op, ..) => operands(format!("{op:?}")),
            Expression::Select { .. } => operands("Select".into()),
            Expression::Mix { .. } => operands("Mix".into()),
            ref other => format!("{other:?}"),
        }
    }
}
