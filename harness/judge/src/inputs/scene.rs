//! How a program is drawn, and what must be drawn before all of it has been seen.
//!
//! One triangle shows a program's colours, but not its point size, nor what it does for a back
//! face. Each such input or output is a [`Feature`], and a pass needs a conclusive trial in a scene
//! that has it.

use std::fmt;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shadersim::{Family, Gpu};
use shadersim_backend::Abilities;
use shadersim_glsl::Program;
use shadersim_glsl::ir::{Builtin, Scalar, Shader, Statement, walk};
use shadersim_glsl::program::Topology;

use super::drawing::attachment_types;
use super::pieces::Pieces;
use super::uses::Uses;
use super::{SIDE, fixed_function, textures};

/// Where fragments go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Canvas {
    /// Eight bits to a channel, and a depth buffer.
    Window,
    /// One texture for each output, of 32-bit channels if `is_wide`.
    Textures { is_wide: bool },
}

/// The canvases that the trials take in turn. Floats show more than bytes, but only the window has
/// a depth.
pub(super) fn canvases(program: &Program, gpu: Gpu) -> Vec<Canvas> {
    let types = attachment_types(program);
    // `shader_runner` can probe floats only under desktop GL.
    let is_wide = !program.version.es;
    let textures = Canvas::Textures { is_wide };
    match &types[..] {
        _ if gpu.family() == Family::Mali || program.compute.is_some() => vec![Canvas::Window],
        [Scalar::Float] if !is_wide => vec![Canvas::Window],
        [Scalar::Float, ..] => vec![textures, Canvas::Window, textures],
        _ => vec![textures],
    }
}

#[derive(Clone, Copy)]
pub(super) struct Scene {
    /// The width and height of the window.
    pub side: u32,
    pub canvas: Canvas,
    /// Whether the script must be one that piglit's `shader_runner` can run.
    pub is_portable: bool,
    /// Whether textures that are drawn to have the window's depth buffer.
    pub borrows_depth: bool,
    pub has_mipmaps: bool,
    /// Whether no texture is filtered, which keeps a program that branches on its texels exact.
    pub is_sharp: bool,
    /// Absent if the genes decide.
    pub is_back_face: Option<bool>,
    /// Whether it draws points that have a size.
    pub is_point: bool,
    pub instances: u32,
    /// The primitives or patches of each instance.
    pub primitives: u32,
    pub first_vertex: u32,
    /// The planes that clip, as a mask.
    pub clip_planes: u8,
    pub is_two_sided: bool,
    /// Whether the pixels show the second colour in place of the first.
    pub blends: bool,
    /// The work groups in y and in z.
    pub groups: [u32; 2],
}

impl Scene {
    /// One instance of one triangle, or one row of work groups.
    pub fn plain(canvas: Canvas) -> Self {
        Self {
            side: SIDE,
            canvas,
            is_portable: true,
            borrows_depth: false,
            has_mipmaps: false,
            is_sharp: false,
            is_back_face: None,
            is_point: false,
            instances: 1,
            primitives: 1,
            first_vertex: 0,
            clip_planes: 0,
            is_two_sided: false,
            blends: false,
            groups: [1, 1],
        }
    }

    /// Changes it so that it has a feature.
    pub fn add(&mut self, feature: Feature, random: &mut ChaCha8Rng) {
        match feature {
            Feature::Levels => self.has_mipmaps = true,
            Feature::Face { is_back } => self.is_back_face = Some(is_back),
            Feature::Instances => self.instances = random.random_range(2..=4),
            Feature::Primitives => self.primitives = random.random_range(2..=4),
            Feature::FixedFunction => self.is_portable = false,
            Feature::Groups { axis } => self.groups[axis - 1] = random.random_range(2..=3),
            Feature::ClipPlane { planes, .. } => self.clip_planes = planes,
            Feature::Point => {
                self.is_point = true;
                self.is_portable = false;
                self.side = 2 * SIDE;
            }
            Feature::BackColour => {
                self.is_two_sided = true;
                self.is_back_face = Some(true);
            }
            Feature::SecondColour => {
                self.blends = true;
                self.is_portable = false;
                self.canvas = Canvas::Window;
                self.instances = 1;
                self.primitives = 1;
            }
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        match feature {
            Feature::Levels => self.has_mipmaps,
            Feature::Face { is_back } => !self.is_point && self.is_back_face == Some(is_back),
            Feature::Instances => self.instances > 1,
            Feature::Primitives => self.primitives > 1,
            Feature::FixedFunction => !self.is_portable,
            Feature::Groups { axis } => self.groups[axis - 1] > 1,
            Feature::ClipPlane { plane, .. } => self.clip_planes >> plane & 1 != 0,
            Feature::Point => self.is_point,
            Feature::BackColour => self.is_two_sided && self.has(Feature::Face { is_back: true }),
            Feature::SecondColour => self.blends,
        }
    }
}

/// An input that a plain scene leaves constant, or an output that it does not show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Feature {
    Levels,
    Face {
        is_back: bool,
    },
    Instances,
    /// Several of them. Each stage must find the inputs of each in their own place.
    Primitives,
    /// The attributes and uniforms that only commands of our own can set.
    FixedFunction,
    Groups {
        axis: usize,
    },
    /// `planes` are those that are switched on with it. Each new mask makes a driver compile again.
    ClipPlane {
        plane: u8,
        planes: u8,
    },
    Point,
    BackColour,
    SecondColour,
}

impl Feature {
    /// Whether it takes the place of the usual picture, or of much of it.
    fn is_special(self) -> bool {
        matches!(
            self,
            Self::ClipPlane { .. } | Self::Point | Self::SecondColour
        )
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Levels => f.write_str("the levels of its textures"),
            Self::Face { is_back } => write!(f, "gl_FrontFacing = {}", !is_back),
            Self::Instances => f.write_str("gl_InstanceID"),
            Self::Primitives => f.write_str("several primitives"),
            Self::FixedFunction => f.write_str("its gl_ attributes and uniforms"),
            Self::Groups { axis } => write!(f, "work groups in {}", ["x", "y", "z"][*axis]),
            Self::ClipPlane { plane, .. } => write!(f, "clip distance {plane}"),
            Self::Point => f.write_str("gl_PointSize or gl_PointCoord"),
            Self::BackColour => f.write_str("gl_BackColor"),
            Self::SecondColour => f.write_str("the second blend colour"),
        }
    }
}

/// What a geometry shader writes that changes nothing in a script's one layer and one viewport.
fn unseen_outputs(shader: &Shader) -> Vec<String> {
    let builtins = [Builtin::Layer, Builtin::ViewportIndex];
    let written = builtins.into_iter().filter_map(|it| shader.builtin(it));
    let mut unseen = Vec::from_iter(written.map(|it| shader.variable(it).name.clone()));
    let mut has_streams = false;
    walk(&shader.body, &mut |statement| {
        has_streams |= matches!(statement, Statement::EmitVertex { stream: 1.. });
    });
    if has_streams {
        unseen.push("the vertex streams other than 0".to_owned());
    }
    unseen
}

/// The scenes that one program needs.
pub(super) struct Staging {
    pub features: Vec<Feature>,
    /// The inputs and outputs that no scene can drive or read.
    pub beyond_reach: Vec<String>,
    canvases: Vec<Canvas>,
    /// Whether the window cannot take the program's outputs, so that a depth is seen only beside
    /// textures.
    needs_textures: bool,
    has_vertex_id: bool,
}

impl Staging {
    pub fn of(program: &Program, uses: &Uses, gpu: Gpu, abilities: Abilities) -> Self {
        let has = |shader: &Option<Shader>, builtin| {
            shader
                .as_ref()
                .is_some_and(|it| it.builtin(builtin).is_some())
        };
        let mut canvases = canvases(program, gpu);
        let needs_textures =
            canvases[0] != Canvas::Window && attachment_types(program) != [Scalar::Float];
        if needs_textures {
            canvases.truncate(1);
        } else if program.outputs.is_empty() {
            canvases = vec![Canvas::Window];
        }
        let mut staging = Self {
            features: Vec::new(),
            beyond_reach: fixed_function::unsettable(program)
                .chain(textures::unfillable(program))
                .collect(),
            canvases,
            needs_textures,
            has_vertex_id: has(&program.vertex, Builtin::VertexId),
        };
        staging.need(
            Feature::Levels,
            uses.chooses_levels && program.samplers.iter().any(textures::can_have_levels),
            true,
        );
        staging.need(
            Feature::Instances,
            has(&program.vertex, Builtin::InstanceId),
            true,
        );
        staging.need(
            Feature::FixedFunction,
            fixed_function::needs_own_commands(program),
            true,
        );
        staging.need(Feature::Primitives, Pieces::suit(program), true);
        for is_back in [false, true] {
            staging.need(
                Feature::Face { is_back },
                has(&program.fragment, Builtin::FrontFacing),
                true,
            );
        }
        for axis in [1, 2] {
            staging.need(Feature::Groups { axis }, uses.group_axes[axis], true);
        }
        let has_back_colour = program
            .varyings
            .iter()
            .any(|varying| varying.back_output.is_some());
        staging.need(
            Feature::BackColour,
            has_back_colour,
            abilities.has_fixed_function,
        );
        staging.need(
            Feature::SecondColour,
            program.second_colour.is_some(),
            abilities.has_fixed_function,
        );
        if program.has_advanced_blending && abilities.has_fixed_function {
            staging
                .beyond_reach
                .push("the advanced blend equations".to_owned());
        }
        let last = program.last_before_fragments();
        let may_be_points = program.makes().is_none_or(|it| it == Topology::Points);
        if has(&program.fragment, Builtin::PointCoord) {
            staging.need(Feature::Point, may_be_points, program.version.es);
        } else {
            let has_size = last.is_some_and(|it| it.builtin(Builtin::PointSize).is_some());
            staging.need(Feature::Point, may_be_points && has_size, true);
        }
        if let Some(last) = last {
            staging.need_clip_planes(last, abilities);
            staging.beyond_reach.extend(unseen_outputs(last));
        }
        staging
    }

    fn need(&mut self, feature: Feature, is_used: bool, is_possible: bool) {
        match (is_used, is_possible) {
            (true, true) => self.features.push(feature),
            (true, false) => self.beyond_reach.push(feature.to_string()),
            (false, _) => {}
        }
    }

    fn need_clip_planes(&mut self, vertex: &Shader, abilities: Abilities) {
        if let Some(distances) = vertex.builtin(Builtin::ClipDistance) {
            let count = vertex.variable(distances).length.min(u8::BITS) as u8;
            let planes = u8::MAX >> (8 - count);
            self.features
                .extend((0..count).map(|plane| Feature::ClipPlane { plane, planes }));
        } else if vertex.builtin(Builtin::ClipVertex).is_some() {
            if abilities.has_fixed_function {
                self.features.push(Feature::ClipPlane {
                    plane: 0,
                    planes: 1,
                });
            } else {
                self.beyond_reach.push("gl_ClipVertex".to_owned());
            }
        }
    }

    /// A scene with no feature but those that chance gives it. `turn` counts the scenes that have
    /// been run. With a `model` it has the same kind of textures and state, so that the same genes
    /// mean the same.
    pub fn scene(
        &self,
        turn: usize,
        side: u32,
        model: Option<Scene>,
        random: &mut ChaCha8Rng,
    ) -> Scene {
        let mut scene = Scene {
            side,
            ..Scene::plain(self.canvases[turn % self.canvases.len()])
        };
        scene.is_back_face = Some(random.random());
        scene.is_portable = random.random_ratio(1, 5);
        scene.has_mipmaps = random.random_ratio(1, 6);
        scene.is_sharp = random.random_ratio(1, 3);
        if self.has_vertex_id && random.random() {
            scene.first_vertex = random.random_range(1..=6);
        }
        for &feature in &self.features {
            let is_decided = matches!(feature, Feature::Face { .. } | Feature::FixedFunction);
            if !feature.is_special() && !is_decided && random.random() {
                scene.add(feature, random);
            }
        }
        if let Some(Scene {
            is_portable,
            has_mipmaps,
            is_sharp,
            is_back_face,
            ..
        }) = model
        {
            scene = Scene {
                is_portable,
                has_mipmaps,
                is_sharp,
                is_back_face,
                ..scene
            };
        }
        scene
    }

    /// A plain scene for each feature that changes the state around the shaders.
    pub fn special_scenes(&self) -> impl Iterator<Item = Scene> {
        let changes_state = |feature: &&Feature| match feature {
            Feature::ClipPlane { plane, .. } => *plane == 0,
            _ => feature.is_special() || **feature == Feature::BackColour,
        };
        self.features.iter().filter(changes_state).map(|&feature| {
            let mut scene = Scene::plain(self.canvases[0]);
            scene.add(feature, &mut ChaCha8Rng::seed_from_u64(0));
            self.complete(scene)
        })
    }

    /// Settles what follows from the rest of a scene.
    pub fn complete(&self, scene: Scene) -> Scene {
        Scene {
            borrows_depth: self.needs_textures
                && !scene.is_portable
                && scene.canvas != Canvas::Window,
            ..scene
        }
    }

    /// Now and then, one of the features that [`Self::scene`] never gives.
    pub fn special(&self, random: &mut ChaCha8Rng) -> Option<Feature> {
        let special: Vec<_> = self
            .features
            .iter()
            .copied()
            .filter(|feature| feature.is_special())
            .collect();
        special
            .choose(random)
            .copied()
            .filter(|_| random.random_ratio(1, 5))
    }
}
