//! The texture functions. A name is read as a row of parts: `texture` `2D` `Proj` `Lod` `Offset`
//! `EXT`.

use super::Arguments;
use crate::front::types::Ty;
use crate::front::value::Val;
use crate::ir::{Expression, Index, Lod, Precision, Sample, Scalar, Type};
use crate::program::{Target, TextureType};
use crate::shader_test::Stage;

/// Reads the parts of a name in order.
struct Name<'n>(&'n str);

impl Name<'_> {
    fn take(&mut self, part: &str) -> bool {
        self.0
            .strip_prefix(part)
            .map(|rest| self.0 = rest)
            .is_some()
    }

    /// Skips the target, which old names spell out and the sampler's type gives anyway.
    fn skip_target(&mut self) {
        for part in ["1D", "2D", "3D", "Cube", "Rect", "Array"] {
            self.take(part);
        }
    }

    fn is_finished(&self) -> bool {
        ["", "ARB", "EXT", "OES"].contains(&self.0)
    }
}

/// A call whose first argument is a sampler.
struct Access<'c, 'a> {
    arguments: &'c Arguments<'c, 'a>,
    ty: TextureType,
    sampler: Index,
    precision: Option<Precision>,
    /// The number of arguments read so far.
    read: usize,
}

/// The lanes of `textureSize` and `imageSize`.
pub(super) fn size_lanes(target: Target) -> u8 {
    if target == Target::Cube {
        2
    } else {
        coordinate_lanes(target)
    }
}

pub(super) fn coordinate_lanes(target: Target) -> u8 {
    target.dimensions() + u8::from(target.is_array())
}

pub(super) fn call<'a>(name: &str, arguments: &Arguments<'_, 'a>) -> Option<Val<'a>> {
    let place = arguments.all.first()?.place.as_ref()?;
    let Ty::Sampler(ty) = place.ty else {
        return None;
    };
    let mut access = Access {
        arguments,
        ty,
        sampler: place.table_entry()?,
        precision: place.qualifier,
        read: 1,
    };
    let mut name = Name(name);
    let result = if name.take("textureSize") {
        name.skip_target();
        let level = if ty.target == Target::Rectangle {
            None
        } else {
            Some(access.next(Type::INT)?.id)
        };
        access.query(
            size_lanes(ty.target),
            Expression::TextureSize {
                sampler: access.sampler,
                level,
            },
        )
    } else if name.take("textureQueryLevels") {
        access.query(
            1,
            Expression::TextureLevels {
                sampler: access.sampler,
            },
        )
    } else if name.take("textureGather") {
        access.gather(name.take("Offset"))?
    } else if name.take("texelFetch") {
        name.skip_target();
        access.fetch(name.take("Offset"))?
    } else {
        access.filtered(&mut name)?
    };
    (name.is_finished() && !access.has_more()).then_some(result)
}

impl<'a> Access<'_, 'a> {
    fn has_more(&self) -> bool {
        self.read < self.arguments.all.len()
    }

    fn next(&mut self, ty: Type) -> Option<Val<'a>> {
        self.read += 1;
        self.arguments.typed(self.read - 1, ty)
    }

    /// The next argument, which has one lane per dimension.
    fn next_spatial(&mut self, scalar: Scalar) -> Option<Val<'a>> {
        self.next(Type::new(scalar, self.ty.target.dimensions()))
    }

    fn query(&self, lanes: u8, expression: Expression) -> Val<'a> {
        self.arguments.lowerer.builder.emit_qualified(
            Type::INT.with_lanes(lanes),
            expression,
            Some(Precision::High),
        )
    }

    fn plain(&self, coordinate: Val<'a>, lod: Lod) -> Sample {
        Sample {
            sampler: self.sampler,
            coordinate: coordinate.id,
            projector: None,
            compare: None,
            offset: None,
            lod,
        }
    }

    fn emit(&self, sample: Sample, lanes: u8) -> Val<'a> {
        let ty = Type::new(self.ty.scalar, lanes);
        self.arguments.lowerer.builder.emit_qualified(
            ty,
            Expression::Sample(Box::new(sample)),
            self.precision,
        )
    }

    fn fetch(&mut self, has_offset: bool) -> Option<Val<'a>> {
        let coordinate = self.next(Type::INT.with_lanes(coordinate_lanes(self.ty.target)))?;
        let level = if self.ty.target == Target::Rectangle {
            coordinate.like(0)
        } else {
            self.next(Type::INT)?
        };
        let offset = if has_offset {
            Some(self.next_spatial(Scalar::Int)?.id)
        } else {
            None
        };
        let is_possible = !self.ty.shadow && self.ty.target != Target::Cube;
        is_possible.then(|| {
            self.emit(
                Sample {
                    offset,
                    ..self.plain(coordinate, Lod::Fetch(level.id))
                },
                4,
            )
        })
    }

    fn gather(&mut self, has_offset: bool) -> Option<Val<'a>> {
        let coordinate = self.next(Type::FLOAT.with_lanes(coordinate_lanes(self.ty.target)))?;
        let compare = if self.ty.shadow {
            Some(self.next(Type::FLOAT)?.id)
        } else {
            None
        };
        let offset = if has_offset {
            Some(self.next_spatial(Scalar::Int)?.id)
        } else {
            None
        };
        let component = if self.has_more() {
            self.next(Type::INT)?.known()?[0]
        } else {
            0
        };
        let is_possible =
            component < 4 && size_lanes(self.ty.target) - u8::from(self.ty.target.is_array()) == 2;
        is_possible.then(|| {
            self.emit(
                Sample {
                    compare,
                    offset,
                    ..self.plain(coordinate, Lod::Gather(component as u8))
                },
                4,
            )
        })
    }

    fn filtered(&mut self, name: &mut Name) -> Option<Val<'a>> {
        let is_old_shadow = name.take("shadow");
        if !is_old_shadow && !name.take("texture") {
            return None;
        }
        name.skip_target();
        let [projects, has_level, has_gradient, has_offset] =
            ["Proj", "Lod", "Grad", "Offset"].map(|part| name.take(part));

        let lanes = coordinate_lanes(self.ty.target);
        // The reference value is never before the third lane.
        let compare_lane = self.ty.shadow.then_some(lanes.max(2));
        let needed = compare_lane.map_or(lanes, |lane| lane + 1) + u8::from(projects);
        let given = self.arguments.vector(self.read)?.lanes();
        let all = self
            .next(Type::FLOAT.with_lanes(given))
            .filter(|_| given == needed || (projects && given == 4 && needed < 4))?;

        let is_fragment = self.arguments.lowerer.stage == Stage::Fragment;
        let mut lod = match (has_level, has_gradient) {
            (true, _) => Lod::Explicit(self.next(Type::FLOAT)?.id),
            (_, true) => Lod::Gradient(
                self.next_spatial(Scalar::Float)?.id,
                self.next_spatial(Scalar::Float)?.id,
            ),
            _ if is_fragment => Lod::Implicit,
            _ => Lod::Explicit(all.like(0).id),
        };
        let offset = if has_offset {
            Some(self.next_spatial(Scalar::Int)?.id)
        } else {
            None
        };
        if lod == Lod::Implicit && self.has_more() {
            lod = Lod::Bias(self.next(Type::FLOAT)?.id);
        }
        let projector = projects.then(|| all.lane(given - 1).id);
        let compare = compare_lane.map(|lane| all.lane(lane).id);
        let gives_scalar = self.ty.shadow && (!is_old_shadow || self.arguments.lowerer.builder.es);
        let sample = Sample {
            projector,
            compare,
            offset,
            ..self.plain(all.first(lanes), lod)
        };
        Some(self.emit(sample, if gives_scalar { 1 } else { 4 }))
    }
}
