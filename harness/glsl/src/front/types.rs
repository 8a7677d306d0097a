//! GLSL's types, and how they flatten into the IR's vectors.

use std::fmt;
use std::rc::Rc;

use glsl_lang::ast::TypeSpecifierNonArrayData as Specifier;

use crate::ir::{Precision, Scalar, Type};
use crate::program::{Interpolation, Shape, Target, TextureType};

/// The most vectors in one object.
pub(super) const MAX_VECTORS: u64 = 1 << 16;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Ty {
    Void,
    Basic(Shape),
    Sampler(TextureType),
    Image(TextureType),
    Counter,
    /// The length is 0 if it is not given.
    Array(Rc<Ty>, u32),
    Struct(Rc<Struct>),
    /// A type that may be declared but not used.
    Unsupported(Rc<str>),
}

#[derive(Debug, PartialEq)]
pub(super) struct Struct {
    pub name: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub name: String,
    pub ty: Ty,
    pub precision: Option<Precision>,
    pub interpolation: Option<Interpolation>,
    pub row_major: Option<bool>,
    pub offset: Option<u32>,
}

impl Field {
    /// The name under which the stages agree on its size, if its block gives it none.
    pub fn sized_as(&self, block: &str) -> String {
        if self.name.starts_with("gl_") {
            self.name.clone()
        } else {
            format!("{block}.{}", self.name)
        }
    }
}

/// Qualifiers are no part of a type's identity.
impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.ty == other.ty
    }
}

/// A part of a type that is no array and no struct, over all the elements of the arrays around it.
pub(super) struct Leaf {
    /// The fields that lead to it: `.light.colour`.
    pub path: String,
    pub ty: Ty,
    /// The product of the lengths of the arrays around it.
    pub count: u32,
    /// The innermost field on the path.
    pub field: Option<Field>,
}

impl From<Type> for Ty {
    fn from(ty: Type) -> Self {
        Self::Basic(ty.into())
    }
}

impl Ty {
    /// The type that a keyword names.
    pub fn of_keyword(keyword: &Specifier) -> Self {
        // The variants are named as the keywords are, apart from case and the `x` of a matrix.
        let name = format!("{keyword:?}").to_lowercase();
        let shape = match name.strip_prefix("mat") {
            Some(sizes) if sizes.len() == 2 => {
                Shape::named(&format!("mat{}x{}", &sizes[..1], &sizes[1..]))
            }
            _ => Shape::named(&name),
        };
        let opaque = |kind: &str| {
            let (prefix, target) = name.split_once(kind)?;
            let scalar = match prefix {
                "i" => Scalar::Int,
                "u" => Scalar::Uint,
                _ => Scalar::Float,
            };
            let shadow = target.ends_with("shadow");
            let target = match target.trim_end_matches("shadow") {
                "1d" => Target::D1,
                "2d" => Target::D2,
                "3d" => Target::D3,
                "cube" => Target::Cube,
                "2drect" => Target::Rectangle,
                "1darray" => Target::D1Array,
                "2darray" => Target::D2Array,
                _ => return None,
            };
            Some(TextureType {
                target,
                scalar,
                shadow,
            })
        };
        match keyword {
            Specifier::Void => Self::Void,
            Specifier::AtomicUInt => Self::Counter,
            _ => (shape.map(Self::Basic))
                .or_else(|| opaque("sampler").map(Self::Sampler))
                .or_else(|| opaque("image").map(Self::Image))
                .unwrap_or_else(|| {
                    let mut spelling = String::new();
                    let state = &mut glsl_lang::transpiler::glsl::FormattingState::default();
                    let node = keyword.clone().into();
                    let shown = glsl_lang::transpiler::glsl::show_type_specifier_non_array(
                        &mut spelling,
                        &node,
                        state,
                    );
                    Self::Unsupported(
                        if shown.is_ok() {
                            spelling
                        } else {
                            name.clone()
                        }
                        .into(),
                    )
                }),
        }
    }

    pub fn shape(&self) -> Option<Shape> {
        if let Self::Basic(shape) = *self {
            Some(shape)
        } else {
            None
        }
    }

    /// The type, if it is a scalar or a vector.
    pub fn vector(&self) -> Option<Type> {
        self.shape()
            .filter(|shape| shape.columns == 1)
            .map(|shape| shape.column)
    }

    /// The type with every array dimension taken off.
    pub fn innermost(&self) -> &Self {
        if let Self::Array(element, _) = self {
            element.innermost()
        } else {
            self
        }
    }

    /// The type and number of the things that a subscript selects, other than lanes.
    pub fn elements(&self) -> Option<(Self, u32)> {
        match self {
            Self::Array(element, length) => Some(((**element).clone(), *length)),
            Self::Basic(shape) if shape.columns > 1 => {
                Some((shape.column.into(), shape.columns.into()))
            }
            _ => None,
        }
    }

    pub fn fields(&self) -> &[Field] {
        if let Self::Struct(definition) = self {
            &definition.fields
        } else {
            &[]
        }
    }

    /// The number of IR vectors in a value of this type. Opaque things, and arrays of no size,
    /// count as one.
    pub fn vectors(&self) -> u64 {
        match self {
            Self::Basic(shape) => shape.columns.into(),
            Self::Array(element, length) => {
                element.vectors().saturating_mul((*length).max(1).into())
            }
            Self::Struct(definition) => definition
                .fields
                .iter()
                .map(|field| field.ty.vectors())
                .sum(),
            _ => 1,
        }
    }

    pub fn leaf_count(&self) -> usize {
        match self.innermost() {
            Self::Struct(definition) => definition
                .fields
                .iter()
                .map(|field| field.ty.leaf_count())
                .sum(),
            _ => 1,
        }
    }

    /// How deeply arrays and structs nest in it.
    pub fn depth(&self) -> usize {
        match self {
            Self::Array(element, _) => element.depth() + 1,
            _ => self
                .fields()
                .iter()
                .map(|field| field.ty.depth() + 1)
                .max()
                .unwrap_or(0),
        }
    }

    /// Whether values of it can be loaded and copied: it has a size, and nothing opaque in it.
    pub fn is_data(&self) -> bool {
        match self {
            Self::Basic(_) => true,
            Self::Array(element, length) => *length > 0 && element.is_data(),
            Self::Struct(definition) => definition.fields.iter().all(|field| field.ty.is_data()),
            _ => false,
        }
    }

    pub fn leaves(&self) -> Vec<Leaf> {
        match self {
            Self::Array(element, length) => element
                .leaves()
                .into_iter()
                .map(|leaf| Leaf {
                    count: leaf.count * (*length).max(1),
                    ..leaf
                })
                .collect(),
            Self::Struct(definition) => (definition.fields.iter())
                .flat_map(|field| field.ty.leaves().into_iter().map(move |leaf| (field, leaf)))
                .map(|(field, leaf)| Leaf {
                    path: format!(".{}{}", field.name, leaf.path),
                    field: leaf.field.or_else(|| Some(field.clone())),
                    ..leaf
                })
                .collect(),
            _ => vec![Leaf {
                path: String::new(),
                ty: self.clone(),
                count: 1,
                field: None,
            }],
        }
    }

    /// For each vector of a value, in order: its leaf, and its element within that leaf.
    pub fn vector_places(&self) -> Vec<(usize, u32)> {
        fn collect(ty: &Ty, mut leaf: usize, index: u32, places: &mut Vec<(usize, u32)>) {
            if let Some((element, length)) = ty.elements() {
                for each in 0..length {
                    collect(&element, leaf, index * length + each, places);
                }
            } else if let Ty::Struct(definition) = ty {
                for field in &definition.fields {
                    collect(&field.ty, leaf, index, places);
                    leaf += field.ty.leaf_count();
                }
            } else {
                places.push((leaf, index));
            }
        }
        let mut places = Vec::new();
        collect(self, 0, 0, &mut places);
        places
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Basic(shape) => shape.fmt(f),
            Self::Sampler(_) => f.write_str("sampler"),
            Self::Image(_) => f.write_str("image"),
            Self::Counter => f.write_str("atomic_uint"),
            Self::Array(element, 0) => write!(f, "{element}[]"),
            Self::Array(element, length) => write!(f, "{element}[{length}]"),
            Self::Struct(definition) => f.write_str(&definition.name),
            Self::Unsupported(name) => f.write_str(name),
        }
    }
}
