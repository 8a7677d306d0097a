//! The std140 and std430 layouts of blocks.

use super::types::{Field, Ty};
use crate::program::{Member, Shape};

const WORD: u32 = 4;
const VEC4: u32 = 16;

/// The rules in force at some depth of a block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Layout {
    pub std430: bool,
    pub row_major: bool,
}

impl Layout {
    pub fn within(self, field: &Field) -> Self {
        Self {
            row_major: field.row_major.unwrap_or(self.row_major),
            ..self
        }
    }

    /// std140 aligns arrays and structs as `vec4`.
    fn aggregate(self, alignment: u32) -> u32 {
        if self.std430 {
            alignment
        } else {
            alignment.max(VEC4)
        }
    }

    /// Bytes between the columns of a matrix, or between its rows if it is row-major.
    pub fn matrix_stride(self, shape: Shape) -> u32 {
        self.aggregate(
            WORD * u32::from(if self.row_major {
                shape.columns
            } else {
                shape.column.lanes
            })
            .next_power_of_two(),
        )
    }

    /// Bytes between the elements of an array of `element`.
    pub fn array_stride(self, element: &Ty) -> u32 {
        self.size(element)
            .next_multiple_of(self.aggregate(self.alignment(element)))
    }

    fn alignment(self, ty: &Ty) -> u32 {
        match *ty {
            Ty::Basic(shape) if shape.columns > 1 => self.matrix_stride(shape),
            Ty::Basic(shape) => WORD * u32::from(shape.column.lanes).next_power_of_two(),
            Ty::Array(ref element, _) => self.aggregate(self.alignment(element)),
            Ty::Struct(_) => {
                let fields = ty
                    .fields()
                    .iter()
                    .map(|field| self.within(field).alignment(&field.ty));
                self.aggregate(fields.max().unwrap_or(WORD))
            }
            _ => WORD,
        }
    }

    pub fn size(self, ty: &Ty) -> u32 {
        match *ty {
            Ty::Basic(shape) if shape.columns > 1 => {
                self.matrix_stride(shape)
                    * u32::from(if self.row_major {
                        shape.column.lanes
                    } else {
                        shape.columns
                    })
            }
            Ty::Basic(shape) => WORD * u32::from(shape.column.lanes),
            Ty::Array(ref element, length) => self.array_stride(element) * length.max(1),
            Ty::Struct(_) => {
                let ends = self
                    .offsets(ty)
                    .zip(ty.fields())
                    .map(|(at, field)| at + self.within(field).size(&field.ty));
                ends.max().unwrap_or(0).next_multiple_of(self.alignment(ty))
            }
            _ => WORD,
        }
    }

    /// The offset of each field of a struct.
    pub fn offsets(self, ty: &Ty) -> impl Iterator<Item = u32> {
        ty.fields().iter().scan(0, move |end: &mut u32, field| {
            let layout = self.within(field);
            let offset = field
                .offset
                .unwrap_or(*end)
                .next_multiple_of(layout.alignment(&field.ty));
            *end = offset + layout.size(&field.ty);
            Some(offset)
        })
    }

    /// Lists the members that GL sees in an object called `name`.
    pub fn members(self, name: &str, ty: &Ty, offset: u32, members: &mut Vec<Member>) {
        let mut member = |shape: Shape, array_length, array_stride| {
            let is_matrix = shape.columns > 1;
            let matrix_stride = if is_matrix {
                self.matrix_stride(shape)
            } else {
                0
            };
            let name = name.to_owned();
            let row_major = is_matrix && self.row_major;
            members.push(Member {
                name,
                shape,
                array_length,
                offset,
                array_stride,
                matrix_stride,
                row_major,
            });
        };
        match *ty {
            Ty::Basic(shape) => member(shape, None, 0),
            Ty::Array(ref element, length) => match (element.shape(), self.array_stride(element)) {
                (Some(shape), stride) => member(shape, Some(length), stride),
                (None, stride) => {
                    for index in 0..length.max(1) {
                        self.members(
                            &format!("{name}[{index}]"),
                            element,
                            offset + index * stride,
                            members,
                        );
                    }
                }
            },
            _ => {
                for (at, field) in self.offsets(ty).zip(ty.fields()) {
                    let name = if name.is_empty() {
                        field.name.clone()
                    } else {
                        format!("{name}.{}", field.name)
                    };
                    self.within(field)
                        .members(&name, &field.ty, offset + at, members);
                }
            }
        }
    }
}
