//! The matrix functions.

use super::Arguments;
use crate::front::value::{Operand, Val};
use crate::ir::Scalar;

pub(super) fn call<'a>(name: &str, arguments: &Arguments<'_, 'a>) -> Option<Operand<'a>> {
    let matrix = |index: usize| {
        let value = arguments.all[index].value.as_ref()?;
        value
            .ty
            .shape()
            .filter(|shape| shape.columns > 1)
            .map(|_| &value.parts[..])
    };
    let square = || matrix(0).filter(|columns| columns.len() == usize::from(columns[0].lanes()));
    let floats = |index| {
        arguments.typed(
            index,
            arguments.vector(index)?.ty().with_scalar(Scalar::Float),
        )
    };
    let columns = match (name, arguments.all) {
        ("matrixCompMult", [a, b]) if a.ty == b.ty => matrix(0)?
            .iter()
            .zip(matrix(1)?)
            .map(|(&a, &b)| a * b)
            .collect(),
        ("outerProduct", [_, _]) => {
            let column = floats(0).filter(|c| c.lanes() > 1)?;
            let row = floats(1).filter(|r| r.lanes() > 1)?;
            row.scalars().map(|scale| column * scale).collect()
        }
        ("transpose", [_]) => {
            let columns = matrix(0)?;
            (0..columns[0].lanes())
                .map(|row| Val::compose(columns.iter().map(|column| column.lane(row))))
                .collect()
        }
        ("determinant", [_]) => vec![determinant(&entries(square()?))],
        ("inverse", [_]) => {
            let entries = entries(square()?);
            let size = entries.len();
            let determinant = determinant(&entries);
            let column = |column| {
                Val::compose((0..size).map(|row| cofactor(&entries, row, column))) / determinant
            };
            (0..size).map(column).collect()
        }
        _ => return None,
    };
    Some(Operand::from_columns(columns))
}

/// The scalars of a matrix, by column and then by row.
fn entries<'a>(columns: &[Val<'a>]) -> Vec<Vec<Val<'a>>> {
    columns
        .iter()
        .map(|column| column.scalars().collect())
        .collect()
}

fn without<T: Clone>(items: &[T], index: usize) -> Vec<T> {
    [&items[..index], &items[index + 1..]].concat()
}

fn cofactor<'a>(entries: &[Vec<Val<'a>>], column: usize, row: usize) -> Val<'a> {
    let minor: Vec<_> = without(entries, column)
        .iter()
        .map(|column| without(column, row))
        .collect();
    if (column + row).is_multiple_of(2) {
        determinant(&minor)
    } else {
        -determinant(&minor)
    }
}

fn determinant<'a>(entries: &[Vec<Val<'a>>]) -> Val<'a> {
    let term = |row| entries[0][row] * cofactor(entries, 0, row);
    if entries.len() == 1 {
        entries[0][0]
    } else {
        (1..entries.len()).fold(term(0), |sum, row| sum + term(row))
    }
}
