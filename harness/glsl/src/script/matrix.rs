//! The 4x4 matrices of GL's fixed-function state.

use std::array::from_fn;

/// By column.
pub(super) type Matrix = [[f32; 4]; 4];

pub(super) const IDENTITY: Matrix = [
    [1.0, 0.0, 0.0, 0.0],
    [0.0, 1.0, 0.0, 0.0],
    [0.0, 0.0, 1.0, 0.0],
    [0.0, 0.0, 0.0, 1.0],
];

pub(super) fn transposed(matrix: Matrix) -> Matrix {
    from_fn(|column| matrix.map(|other| other[column]))
}

pub(super) fn product(left: Matrix, right: Matrix) -> Matrix {
    right.map(|column| from_fn(|row| (0..4).fold(0.0, |sum, k| sum + left[k][row] * column[k])))
}

/// By cofactors, in double precision.
pub(super) fn inverse(matrix: Matrix) -> Matrix {
    let cofactor = |column: usize, row: usize| {
        let at = |c: usize, r: usize| {
            f64::from(matrix[c + usize::from(c >= column)][r + usize::from(r >= row)])
        };
        let term = |r: usize| {
            at(0, r)
                * (at(1, (r + 1) % 3) * at(2, (r + 2) % 3)
                    - at(1, (r + 2) % 3) * at(2, (r + 1) % 3))
        };
        (term(0) + term(1) + term(2))
            * if (column + row).is_multiple_of(2) {
                1.0
            } else {
                -1.0
            }
    };
    let determinant: f64 = (0..4)
        .map(|row| f64::from(matrix[0][row]) * cofactor(0, row))
        .sum();
    // Adding zero turns a negative zero into a positive one.
    from_fn(|column| from_fn(|row| (cofactor(row, column) / determinant) as f32 + 0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_matrix_times_its_inverse_is_the_identity() {
        let matrix = [
            [2.0, 1.0, 0.0, 0.0],
            [0.0, 1.0, 3.0, 0.0],
            [0.0, 0.0, 0.0, 4.0],
            [1.0, 0.0, -1.0, 0.5],
        ];
        assert_eq!(product(matrix, inverse(matrix)), IDENTITY);
        assert_eq!(transposed(matrix)[0], [2.0, 0.0, 0.0, 1.0]);
    }
}
