//! From genes to a script: one command for each uniform, texture and buffer word, and then the draw or dispatch.

use std::collections::BTreeSet;

use rand::Rng;
use shadersim_glsl::ir::{Scalar, Type};
use shadersim_glsl::program::{Block, BlockKind, Shape, Target};
use shadersim_glsl::reference::{Model, Reference};
use shadersim_glsl::script::{
    Capability, Colour, Column, Command, CompareFunction, Draw, Format, LightParameter, TextureSpec, VertexData,
};
use shadersim_glsl::{Error, Program, Script};

use super::values::{Gene, Thresholds, Values};
use super::{WINDOW, placement, textures};

/// What a pixel holds that no fragment reaches. Each channel is a whole number of 255ths.
const BACKGROUND: Colour = [0.2, 0.4, 0.6, 0.8];
/// The length of an array whose size the buffer decides.
const UNSIZED_LENGTH: u32 = 256;
/// A dispatch has at least this many invocations.
const INVOCATIONS: u32 = 64;
const MOST_GROUPS: u32 = 4;
/// Nothing is set beyond this many elements of an array, which bounds the size of a script.
const MOST_ELEMENTS: u32 = 1024;

/// Placing the geometry runs the vertex shader many times, so one that loops for long is given up on.
const STEPS_PER_VERTEX: u64 = 50_000;

/// Where fragments go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Canvas {
    /// Eight bits to a channel, and a depth buffer.
    Window,
    /// One texture for each output, of 32-bit channels if `is_wide`.
    Textures { is_wide: bool },
}

pub(super) struct Written {
    pub script: Script,
    pub is_in_view: bool,
    /// Of the reference, to place the geometry.
    pub steps: u64,
}

/// Writes the script of one set of genes.
pub(super) struct Writer<'a> {
    program: &'a Program,
    thresholds: &'a Thresholds,
    genes: std::slice::Iter<'a, Gene>,
    script: Script,
    taken_units: BTreeSet<u32>,
}

impl<'a> Writer<'a> {
    /// How many genes a program's script takes, at most.
    pub fn genes_needed(program: &Program) -> usize {
        let members: usize = program.blocks.iter().map(|block| block.members.len()).sum();
        let opaque = program.samplers.len() + program.images.len();
        program.uniforms.len() + members + opaque + program.attributes.len() + 2
    }

    pub fn write(
        program: &'a Program,
        thresholds: &'a Thresholds,
        genes: &'a [Gene],
        canvas: Canvas,
        position_column: &mut Option<usize>,
    ) -> Result<Written, Error> {
        let (script, taken_units) = (Script::new(WINDOW), BTreeSet::new());
        let mut writer = Self { program, thresholds, genes: genes.iter(), script, taken_units };
        writer.set_uniforms();
        program.blocks.iter().for_each(|block| writer.fill_block(block));
        writer.bind_textures();
        let (is_in_view, steps) = match &program.compute {
            Some(shader) => {
                // A shader that is meant for one group races with itself in several.
                let most = if writer.next_values().is_plain() { MOST_GROUPS } else { 1 };
                let groups = INVOCATIONS.div_ceil(shader.local_size.iter().product()).min(most);
                writer.script.push(Command::Compute([groups, 1, 1]));
                (true, 0)
            }
            None => writer.draw(canvas, position_column)?,
        };
        Ok(Written { script: writer.script, is_in_view, steps })
    }

    fn next_values(&mut self) -> Values<'a> {
        Values::new(self.genes.next().copied().unwrap_or(Gene { seed: 0, is_plain: true }), self.thresholds)
    }

    fn set_uniforms(&mut self) {
        for uniform in self.program.uniforms.iter().filter(|uniform| !uniform.name.starts_with("gl_")) {
            self.set_uniform(&uniform.name, uniform.shape, uniform.array_length);
        }
    }

    fn set_uniform(&mut self, name: &str, shape: Shape, length: Option<u32>) {
        let elements = self.next_values().elements(shape, length.unwrap_or(1).min(MOST_ELEMENTS));
        for (index, data) in elements.into_iter().enumerate() {
            let name = if length.is_some() { format!("{name}[{index}]") } else { name.to_owned() };
            self.script.push(Command::Uniform { name, shape, data });
        }
    }

    fn fill_block(&mut self, block: &Block) {
        if block.kind != BlockKind::Uniform {
            return self.fill_buffer(block);
        }
        let subscript = block.name.strip_suffix(']').and_then(|name| name.rsplit_once('['));
        if let Some(index) = subscript.and_then(|(_, index)| index.parse().ok()) {
            self.script.push(Command::BlockArrayIndex(index));
        }
        block.members.iter().for_each(|member| self.set_uniform(&member.name, member.shape, member.array_length));
        if subscript.is_some() {
            self.script.push(Command::BlockArrayIndex(0));
        }
    }

    fn fill_buffer(&mut self, block: &Block) {
        let (kind, binding) = (block.kind, block.binding);
        let open_ended = block.members.iter().filter(|member| member.array_length == Some(0));
        let size = open_ended.map(|member| member.offset + UNSIZED_LENGTH * member.array_stride).max().unwrap_or(0);
        self.script.push(Command::Buffer { kind, binding, size: size.max(block.size) });
        for member in &block.members {
            let length = member.array_length.map_or(1, |length| if length == 0 { UNSIZED_LENGTH } else { length });
            let (rows, scalar) = (u32::from(member.shape.column.lanes), member.shape.column.scalar);
            for (element, words) in (0..).zip(self.next_values().elements(member.shape, length.min(MOST_ELEMENTS))) {
                for (index, bits) in (0..).zip(words).filter(|&(_, bits)| bits != 0) {
                    let (column, row) = (index / rows, index % rows);
                    let (major, minor) = if member.row_major { (row, column) } else { (column, row) };
                    let offset =
                        member.offset + element * member.array_stride + major * member.matrix_stride + 4 * minor;
                    self.script.push(Command::BufferWord { kind, binding, offset, scalar, bits });
                }
            }
        }
    }

    fn free_unit(&mut self) -> u32 {
        (0..).find(|&unit| self.taken_units.insert(unit)).unwrap_or(0)
    }

    fn set_unit(&mut self, name: &str) -> u32 {
        let unit = self.free_unit();
        self.script.push(Command::Uniform { name: name.to_owned(), shape: Type::INT.into(), data: vec![unit] });
        unit
    }

    /// Images go first, since there are fewer image units, and GL ES cannot move an image to another.
    fn bind_textures(&mut self) {
        let es = self.program.version.es;
        for image in &self.program.images {
            let unit = if es { image.unit } else { self.set_unit(&image.name) };
            self.taken_units.insert(unit);
            let mut values = self.next_values();
            textures::bind_image(&mut self.script, unit, image, &mut values);
        }
        for sampler in &self.program.samplers {
            let (unit, mut values) = (self.set_unit(&sampler.name), self.next_values());
            textures::bind_sampled(&mut self.script, unit, sampler.ty, es, &mut values);
        }
    }

    fn has_attribute(&self, name: &str) -> bool {
        self.program.attributes.iter().any(|attribute| attribute.name == name)
    }

    /// Sets what `shader_runner` can of the state behind the `gl_` attributes and uniforms.
    fn set_fixed_function_state(&mut self) {
        let mut values = self.next_values();
        if self.has_attribute("gl_Color") {
            self.script.push(Command::CurrentColour(values.vector()));
        }
        for unit in 0..8 {
            if self.has_attribute(&format!("gl_MultiTexCoord{unit}")) {
                self.script.push(Command::CurrentTexCoord { unit, value: values.vector() });
            }
        }
        for index in 0..8 {
            let subscript = format!("[{index}]");
            let is_of_light =
                |name: &str| name.starts_with("gl_") && name.contains("Light") && name.contains(&subscript);
            if self.program.uniforms.iter().any(|uniform| is_of_light(&uniform.name)) {
                use LightParameter::*;
                for parameter in [Ambient, Diffuse, Specular, Position] {
                    self.script.push(Command::Light { index, parameter, value: values.vector() });
                }
            }
        }
    }

    fn vertex_data(&mut self, vertices: usize) -> VertexData {
        let mut data = VertexData { columns: Vec::new(), rows: vec![Vec::new(); vertices] };
        for attribute in self.program.attributes.iter().filter(|attribute| !attribute.name.starts_with("gl_")) {
            let (ty, mut values) = (attribute.shape.column, self.next_values());
            for element in 0..attribute.array_length.unwrap_or(1) {
                for matrix_column in 0..attribute.shape.columns.into() {
                    data.columns.push(Column { name: attribute.name.clone(), element, matrix_column, ty });
                    data.rows.iter_mut().for_each(|row| row.push([(); 4].map(|()| values.word(ty.scalar))));
                }
            }
        }
        if data.columns.is_empty() { VertexData::default() } else { data }
    }

    /// Returns whether the geometry is in view, and the steps that placing it took.
    fn draw(&mut self, canvas: Canvas, position_column: &mut Option<usize>) -> Result<(bool, u64), Error> {
        self.set_fixed_function_state();
        // Only `draw rect` can feed `gl_Vertex`.
        let is_rectangle = self.has_attribute("gl_Vertex");
        let (mut data, mut values) = (self.vertex_data(if is_rectangle { 4 } else { 3 }), self.next_values());
        let mut reference = Reference::run(self.program, &self.script, Model::NOMINAL)?;
        reference.set_step_limit(STEPS_PER_VERTEX);
        let (draw, is_in_view) = if is_rectangle {
            let rect = placement::place_rectangle(&mut reference, &data);
            let texture = [values.steps(0, 16), values.steps(0, 16), 1.0, 1.0];
            let texture = self.has_attribute("gl_MultiTexCoord0").then_some(texture);
            let draw = Draw::Rect { rect: rect.unwrap_or([-1.0, -1.0, 2.0, 2.0]), texture };
            let is_in_view = placement::is_in_view(&mut reference, &draw, &data);
            (draw, is_in_view)
        } else {
            (
                placement::TRIANGLE,
                placement::place_triangle(&mut reference, &mut data, position_column, values.random.random()),
            )
        };
        let steps = reference.steps();
        self.script.vertex_data = data;
        self.prepare_canvas(canvas);
        self.script.push(Command::Draw(draw));
        Ok((is_in_view, steps))
    }

    fn prepare_canvas(&mut self, canvas: Canvas) {
        let Canvas::Textures { is_wide } = canvas else {
            let commands = [
                Command::Enable(Capability::DepthTest, true),
                Command::DepthFunction(CompareFunction::Always),
                Command::ClearColour(BACKGROUND),
                Command::ClearDepth(1.0),
                Command::Clear,
            ];
            return commands.into_iter().for_each(|command| self.script.push(command));
        };
        let mut units = Vec::new();
        for scalar in attachment_types(self.program) {
            let unit = self.free_unit();
            let format = textures::float_or_integer_format(scalar);
            if scalar == Scalar::Float {
                let format = if is_wide { format } else { Format::Rgba8 };
                let spec = TextureSpec::storage(Target::D2, format, [WINDOW.0, WINDOW.1, 1], 1);
                self.script.push(Command::Texture { unit, spec });
                self.script.push(Command::FramebufferTextures(vec![unit]));
                self.script.push(Command::ClearColour(BACKGROUND));
                self.script.push(Command::Clear);
            } else {
                // `clear` leaves integers undefined.
                self.script.push(Command::Texture { unit, spec: TextureSpec::integers(format, WINDOW.into(), 1, 2) });
            }
            units.push(unit);
        }
        if units.len() > 1 || attachment_types(self.program) != [Scalar::Float] {
            self.script.push(Command::FramebufferTextures(units));
        }
    }
}

/// What each colour attachment must hold.
pub(super) fn attachment_types(program: &Program) -> Vec<Scalar> {
    let mut types = vec![Scalar::Float];
    for (shader, output) in program.fragment.iter().flat_map(|shader| program.outputs.iter().map(move |o| (shader, o)))
    {
        let variable = shader.variable(output.variable);
        let attachments = output.location as usize..(output.location + variable.length) as usize;
        types.resize(types.len().max(attachments.end), Scalar::Float);
        types[attachments].fill(variable.ty.scalar);
    }
    types
}
