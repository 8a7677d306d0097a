//! The leaves that come from outside: uniforms, varyings, buffers, built-in variables and textures.

use shadersim_glsl::Stage;

use super::builder::{Builder, Want};
use super::interface::{INPUT_LENGTH, Picture, Role};
use super::recipe::Features;
use super::term::{Bound, Form, Kind, Term};

/// What the scripts give to float uniforms, attributes and buffers.
pub(super) const FLOAT_INPUT: Bound = Bound::new(2.0, -3);
/// What the corners of the window give to a varying, and what interpolation makes of that.
pub(super) const CORNER_INPUT: Bound = Bound::new(1.0, -1);
const INTERPOLATED: Bound = Bound::new(1.0, -5);

impl Builder {
    pub fn input(&mut self, want: Want) -> Term {
        let Form { kind, lanes } = want.form;
        let whole = match kind {
            Kind::Rough => {
                let exact = self.leaf(want.as_kind(Kind::Exact));
                let ([exact], _) = self.fit_operands([exact], |[exact]| exact.plus(Bound::BIT));
                return Term {
                    form: want.form,
                    ..exact.call("fract", Bound::BIT)
                };
            }
            Kind::Int if !self.has_bits() && !self.is_uniform_only => {
                return self.truncated_float(want);
            }
            _ => self.apply(
                kind,
                &[
                    (4, Self::plain_input),
                    (
                        self.weight(Features::UNIFORM_ARRAYS, 3),
                        Self::uniform_element,
                    ),
                    (self.weight(Features::LOADS, 5), Self::buffer_element),
                ],
            ),
        };
        self.resized(&whole, lanes)
    }

    /// One that needs no index.
    pub fn plain_input(&mut self, kind: Kind) -> Term {
        if self.is_uniform_only || self.dice.percent(30) {
            self.plain_uniform(kind)
        } else {
            self.own_input(kind)
        }
    }

    /// One that differs between invocations.
    pub fn own_input(&mut self, kind: Kind) -> Term {
        match (self.recipe.stage, kind) {
            (Stage::Vertex, Kind::Exact) => self.declare_input(Role::Attribute, kind, FLOAT_INPUT),
            (Stage::Fragment, Kind::Exact) if self.dice.percent(15) => {
                let form = kind.lanes(2);
                let is_high = self.has_bits();
                Term {
                    text: "gl_FragCoord.xy".into(),
                    form,
                    bound: Bound::new(8.0, -1),
                    is_high,
                }
                .scaled(-2)
            }
            (Stage::Fragment, Kind::Exact) => self.varying(),
            (_, Kind::Exact) => {
                let word = self.own_input(Kind::Uint);
                let small = self.wrapped(&word, 16);
                small.cast(kind, small.bound).scaled(-3)
            }
            _ if !self.has_bits() => self.truncated_float(Want {
                form: kind.scalar(),
                depth: 0,
            }),
            _ => {
                let factor = self.wide_uniform(Kind::Uint);
                let text = match self.dice.below(3) {
                    0 => self.identity().to_owned(),
                    1 => format!("({} * {factor})", self.identity()),
                    _ => format!("({factor} >> ({} & 15u))", self.identity()),
                };
                let form = if text == self.identity() {
                    Kind::Uint.scalar()
                } else {
                    factor.form
                };
                let word = Term {
                    text,
                    form,
                    ..factor
                };
                if kind == Kind::Uint {
                    word
                } else {
                    word.cast(kind, Bound::WORD)
                }
            }
        }
    }

    /// A `uint` that numbers the invocations from 0.
    pub fn identity(&self) -> &'static str {
        match self.recipe.stage {
            Stage::Fragment => "uint(gl_FragCoord.y * 8.0 + gl_FragCoord.x - 4.5)",
            Stage::Compute => "gl_GlobalInvocationID.x",
            _ => "uint(gl_VertexID)",
        }
    }

    pub fn varying(&mut self) -> Term {
        self.declare_input(Role::Varying, Kind::Exact, INTERPOLATED)
    }

    pub fn plain_uniform(&mut self, kind: Kind) -> Term {
        self.declare_input(Role::Uniform, kind, FLOAT_INPUT)
    }

    /// A uniform integer of 32 bits.
    pub fn wide_uniform(&mut self, kind: Kind) -> Term {
        let wanted = Term {
            text: String::new(),
            form: kind.lanes(self.choose_lanes()),
            bound: Bound::WORD,
            is_high: true,
        };
        self.interface.input(Role::Uniform, wanted, &mut self.dice)
    }

    pub fn matrix(&mut self, size: u8) -> Term {
        let is_high = self.choose_precision();
        let wanted = Term {
            text: String::new(),
            form: Kind::Exact.lanes(size),
            bound: Bound::new(1.0, -1),
            is_high,
        };
        self.interface.input(Role::Matrix, wanted, &mut self.dice)
    }

    /// `bound` is for a float. An integer may be whatever a variable may.
    fn declare_input(&mut self, role: Role, kind: Kind, bound: Bound) -> Term {
        let is_high = self.choose_precision();
        let bound = if kind == Kind::Exact {
            bound
        } else {
            self.capacity(kind, is_high)
        };
        let wanted = Term {
            text: String::new(),
            form: kind.lanes(self.choose_lanes()),
            bound,
            is_high,
        };
        self.interface.input(role, wanted, &mut self.dice)
    }

    fn element_of(&mut self, role: Role, kind: Kind) -> Term {
        let array = self.declare_input(role, kind, FLOAT_INPUT);
        array.then(
            format!("{array}[{}]", self.index(INPUT_LENGTH)),
            array.bound,
        )
    }

    fn uniform_element(&mut self, kind: Kind) -> Term {
        let is_in_block = self.has_bits() && self.dice.percent(50);
        self.element_of(
            if is_in_block {
                Role::BlockArray
            } else {
                Role::UniformArray
            },
            kind,
        )
    }

    fn buffer_element(&mut self, kind: Kind) -> Term {
        self.element_of(Role::BufferArray, kind)
    }

    /// A texel of a texture whose channels are all 0 or 1.
    pub fn exact_texel(&mut self, want: Want) -> Term {
        let bits = u32::from(self.has_bits());
        let has_lod = self.recipe.stage == Stage::Fragment;
        let picture = self.dice.weighted(&[
            (5, Picture::Corners),
            (2, Picture::Levels),
            (bits, Picture::Volume),
            (bits, Picture::Layers),
        ]);
        let (sampler, is_high) = self.sampler(picture);
        let axes = if matches!(picture, Picture::Volume | Picture::Layers) {
            3
        } else {
            2
        };
        let coordinate = self.expression(want.of(Kind::Exact.lanes(axes)));
        let mut coordinate = self.fit(
            coordinate,
            self.capacity(Kind::Exact, false).or(INTERPOLATED),
        );
        if picture == Picture::Layers {
            // No layer lies halfway between two.
            coordinate.text = format!(
                "{coordinate} * vec3(1.0, 1.0, 0.0) + vec3(0.0, 0.0, {})",
                self.index(4)
            );
        }
        // Immediates reach the texture unit by other ways than registers do.
        let has_literals = picture == Picture::Levels && self.has_bits() && self.dice.percent(40);
        if has_literals {
            let x = self.resized(&coordinate, 1);
            coordinate.text = format!("vec2({}, {}.25)", x.bare(), self.dice.below(4));
        }
        let at = coordinate.bare();
        let old = if self.has_bits() { "" } else { "2D" };
        let text = match self.dice.below(10) {
            _ if has_literals => format!("textureLod({sampler}, {at}, {}.0)", self.dice.below(4)),
            _ if picture == Picture::Levels => {
                format!("texture{old}Lod({sampler}, {at}, float({}))", self.index(4))
            }
            0 if has_lod => {
                format!(
                    "texture{old}({sampler}, {at}, {})",
                    self.leaf(want.of(Kind::Exact.scalar())).bare()
                )
            }
            1 if axes == 2 => format!("texture{old}Proj({sampler}, vec3({at}, 2.0))"),
            choice @ 2..=5 if axes == 2 && self.has_bits() => match choice {
                2 => format!(
                    "texelFetch({sampler}, ivec2({}, {}), 0)",
                    self.index(4),
                    self.index(4)
                ),
                3 => format!(
                    "textureOffset({sampler}, {at}, ivec2({}, 1))",
                    self.dice.between(-3, 3)
                ),
                4 => format!("textureGather({sampler}, {at}, {})", self.dice.below(3)),
                _ => format!(
                    "textureGrad({sampler}, {at}, vec2(0.25), {})",
                    self.leaf(want.of(Kind::Exact.lanes(2))).bare()
                ),
            },
            _ => format!("texture{old}({sampler}, {at})"),
        };
        self.resized(
            &Term {
                text,
                form: Kind::Exact.lanes(4),
                bound: Bound::BIT,
                is_high,
            },
            want.form.lanes,
        )
    }

    /// A filtered texel, which changes gently with its coordinate.
    pub fn rough_texel(&mut self, want: Want) -> Term {
        let (sampler, is_high) = self.sampler(Picture::Smooth);
        let coordinate = if self.recipe.stage == Stage::Fragment
            && !self.is_uniform_only
            && self.dice.percent(40)
        {
            let varying = self.varying();
            self.resized(&varying, 2)
        } else {
            self.expression(want.of(Kind::Rough.lanes(2)))
        };
        let text = format!(
            "texture{}({sampler}, {})",
            if self.has_bits() { "" } else { "2D" },
            coordinate.bare()
        );
        self.resized(
            &Term {
                text,
                form: Kind::Rough.lanes(4),
                bound: Bound::BIT,
                is_high,
            },
            want.form.lanes,
        )
    }

    fn sampler(&mut self, picture: Picture) -> (String, bool) {
        let is_high = self.choose_precision();
        self.interface.sampler(picture, is_high, &mut self.dice)
    }
}
