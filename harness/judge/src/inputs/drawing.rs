//! The end of a seeded script: the vertices, the framebuffer and the draw.

use rand::Rng;
use shadersim_glsl::ir::Scalar;
use shadersim_glsl::program::Target;
use shadersim_glsl::reference::{Model, Reference};
use shadersim_glsl::script::{
    Capability, Colour, Column, Command, CompareFunction, Draw, Format, Primitive, TextureSpec,
    VertexData,
};
use shadersim_glsl::{Error, Program};

use super::fixed_function::{self, has_attribute};
use super::pieces::Pieces;
use super::placement::{self, Figure, Placer};
use super::scene::Canvas;
use super::script::{Writer, Written};
use super::textures;

/// What a pixel holds that no fragment reaches. Each channel is a whole number of 255ths.
const BACKGROUND: Colour = [0.2, 0.4, 0.6, 0.8];
/// Placing the geometry runs the vertex shader many times, so one that loops for long is given up
/// on.
const STEPS_PER_VERTEX: u64 = 50_000;

impl Writer<'_> {
    pub(super) fn draw(mut self, placer: &mut Placer) -> Result<Written, Error> {
        let scene = self.scene;
        let mut values = self.next_values();
        fixed_function::set_state(&mut self.script, self.program, scene, &mut values);
        let pieces = Pieces::suit(self.program)
            .then(|| Pieces::new(self.program, scene, &mut values.random));
        // In `shader_runner` only `draw rect` can feed `gl_Vertex`, and that draws no pieces.
        let has_vertex = has_attribute(self.program, "gl_Vertex");
        self.scene.is_portable &= !has_vertex || pieces.is_none();
        let is_rectangle = self.scene.is_portable && has_vertex;
        let mut data = self.vertex_data(match &pieces {
            Some(pieces) => pieces.rows(),
            None if is_rectangle => 4,
            None => scene.first_vertex + 3,
        });
        for setting in pieces.iter().flat_map(|pieces| &pieces.settings) {
            self.script.push(setting.clone());
        }
        let mut values = self.next_values();

        let mut reference = Reference::new(&placer.slice.program, &self.script, Model::NOMINAL)?;
        for command in self
            .script
            .commands()
            .filter(|command| placer.slice.reads_textures || !is_about_textures(command))
        {
            reference.execute(command)?;
        }
        let mut placed_by = None;
        reference.set_step_limit(STEPS_PER_VERTEX);
        let (draw, is_in_view) = if let Some(pieces) = pieces {
            placed_by = pieces.place(&mut reference, &mut data, placer);
            (pieces.draw(), pieces.are_in_view(&mut reference, &data))
        } else if is_rectangle {
            let [x, y, width, height] =
                placement::place_rectangle(&mut reference, &data).unwrap_or([-1.0, -1.0, 2.0, 2.0]);
            let rect = if scene.is_back_face == Some(true) {
                [x + width, y, -width, height]
            } else {
                [x, y, width, height]
            };
            let texture = [values.steps(0, 16), values.steps(0, 16), 1.0, 1.0];
            let draw = Draw::Rect {
                rect,
                texture: has_attribute(self.program, "gl_MultiTexCoord0").then_some(texture),
            };
            let is_in_view = placement::is_in_view(&mut reference, &draw, &data);
            (draw, is_in_view)
        } else {
            let figure = Figure {
                primitive: if scene.is_point {
                    Primitive::Points
                } else {
                    Primitive::Triangles
                },
                is_clockwise: scene.is_back_face.unwrap_or_else(|| values.random.random()),
                first: scene.first_vertex,
                instances: scene.instances,
            };
            placed_by = figure.place(&mut reference, &mut data, placer);
            // Some shaders make their own corners from `gl_VertexID`.
            (
                figure.draw(),
                placed_by.is_some() || placement::is_in_view(&mut reference, &figure.draw(), &data),
            )
        };
        let steps = reference.steps();
        placer.attribute = placed_by.or(placer.attribute.take());

        self.script.vertex_data = data;
        self.prepare_canvas();
        self.enable_features();
        self.script.push(Command::Draw(draw));
        Ok(Written {
            script: self.script,
            is_in_view,
            steps,
        })
    }

    fn vertex_data(&mut self, vertices: u32) -> VertexData {
        let mut data = VertexData {
            columns: Vec::new(),
            rows: vec![Vec::new(); vertices as usize],
        };
        // The built-in ones come last, so that each other attribute has the same gene in every
        // scene.
        let (built_in, own): (Vec<_>, Vec<_>) = self
            .program
            .attributes
            .iter()
            .partition(|it| it.name.starts_with("gl_"));
        let is_portable = self.scene.is_portable;
        for attribute in own
            .into_iter()
            .chain(built_in.into_iter().filter(|_| !is_portable))
        {
            let mut ty = attribute.shape.column;
            if attribute.name == "gl_SecondaryColor" {
                ty.lanes = 3;
            }
            let mut values = self.next_values();
            for element in 0..attribute.array_length.unwrap_or(1) {
                for matrix_column in 0..attribute.shape.columns.into() {
                    data.columns.push(Column {
                        name: attribute.name.clone(),
                        element,
                        matrix_column,
                        ty,
                    });
                    for row in &mut data.rows {
                        row.push([(); 4].map(|()| values.word(ty.scalar)));
                    }
                }
            }
        }
        if data.columns.is_empty() {
            VertexData::default()
        } else {
            data
        }
    }

    fn enable_features(&mut self) {
        let scene = self.scene;
        let planes = (0..)
            .zip(Capability::CLIP_PLANES)
            .map(|(plane, capability)| (capability, scene.clip_planes >> plane & 1 != 0));
        let others = [
            (
                Capability::ProgramPointSize,
                scene.is_point && !self.program.version.es,
            ),
            (Capability::WindowDepth, scene.borrows_depth),
            (Capability::TwoSide, scene.is_two_sided),
            (Capability::SecondColour, scene.blends),
        ];
        for (capability, is_on) in planes.chain(others) {
            if is_on {
                self.script.push(Command::Enable(capability, true));
            }
        }
    }

    fn prepare_canvas(&mut self) {
        if self.scene.canvas == Canvas::Window || self.scene.borrows_depth {
            self.script
                .push(Command::Enable(Capability::DepthTest, true));
            self.script
                .push(Command::DepthFunction(CompareFunction::Always));
            self.script.push(Command::ClearColour(if self.scene.blends {
                [1.0; 4]
            } else {
                BACKGROUND
            }));
            self.script.push(Command::ClearDepth(1.0));
            self.script.push(Command::Clear);
        }
        let Canvas::Textures { is_wide } = self.scene.canvas else {
            return;
        };
        let side = self.scene.side;
        let mut units = Vec::new();
        for scalar in attachment_types(self.program) {
            let unit = self.free_unit();
            let format = textures::float_or_integer_format(scalar);
            if scalar == Scalar::Float {
                let format = if is_wide { format } else { Format::Rgba8 };
                let spec = TextureSpec::storage(Target::D2, format, [side, side, 1], 1);
                self.script.push(Command::Texture { unit, spec });
                self.script.push(Command::FramebufferTextures(vec![unit]));
                self.script.push(Command::ClearColour(BACKGROUND));
                self.script.push(Command::Clear);
            } else {
                // `clear` leaves integers undefined.
                self.script.push(Command::Texture {
                    unit,
                    spec: TextureSpec::integers(format, [side, side], 1, 2),
                });
            }
            units.push(unit);
        }
        if units.len() > 1 || attachment_types(self.program) != [Scalar::Float] {
            self.script.push(Command::FramebufferTextures(units));
        }
    }
}

fn is_about_textures(command: &Command) -> bool {
    use Command::*;
    matches!(
        command,
        Texture { .. } | TextureParameter { .. } | Image { .. } | FramebufferSlice { .. } | Clear
    )
}

/// What each colour attachment must hold.
pub(super) fn attachment_types(program: &Program) -> Vec<Scalar> {
    let mut types = vec![Scalar::Float];
    let Some(shader) = &program.fragment else {
        return types;
    };
    for output in &program.outputs {
        let variable = shader.variable(output.variable);
        let attachments = output.location as usize..(output.location + variable.length) as usize;
        types.resize(types.len().max(attachments.end), Scalar::Float);
        types[attachments].fill(variable.ty.scalar);
    }
    types
}
