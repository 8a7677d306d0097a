//! From genes to a script: one command for each uniform, texture and buffer word, and then the draw
//! or dispatch.

use std::collections::BTreeSet;

use shadersim_glsl::ir::Type;
use shadersim_glsl::program::{Block, BlockKind, Shape};
use shadersim_glsl::script::{Command, Size};
use shadersim_glsl::{Error, Program, Script};

use super::placement::Placer;
use super::scene::Scene;
use super::textures::{self, Sampling};
use super::values::{Gene, Thresholds, Values};

/// The length of an array whose size the buffer decides.
const UNSIZED_LENGTH: u32 = 256;
/// A dispatch has at least this many invocations.
const INVOCATIONS: u32 = 64;
const MOST_GROUPS: u32 = 4;
/// Nothing is set beyond this many elements of an array, which bounds the size of a script.
const MOST_ELEMENTS: u32 = 1024;

pub(super) struct Written {
    pub script: Script,
    pub is_in_view: bool,
    /// Of the reference, to place the geometry.
    pub steps: u64,
}

/// Writes the script of one set of genes in one scene.
///
/// The genes go to the uniforms, to the members of blocks, to the images and samplers, and then to
/// the draw.
pub(super) struct Writer<'a> {
    pub program: &'a Program,
    pub scene: Scene,
    pub script: Script,
    thresholds: &'a Thresholds,
    genes: std::slice::Iter<'a, Gene>,
    taken_units: BTreeSet<u32>,
}

impl<'a> Writer<'a> {
    /// How many genes a program's script takes, at most.
    pub fn genes_needed(program: &Program) -> usize {
        let members: usize = program.blocks.iter().map(|block| block.members.len()).sum();
        let opaque = program.samplers.len() + program.images.len();
        program.uniforms.len() + members + opaque + program.attributes.len() + 2
    }

    pub fn new(
        program: &'a Program,
        thresholds: &'a Thresholds,
        genes: &'a [Gene],
        scene: Scene,
    ) -> Self {
        let script = Script::new(Size::new(scene.side, scene.side));
        Self {
            program,
            scene,
            script,
            thresholds,
            genes: genes.iter(),
            taken_units: BTreeSet::new(),
        }
    }

    pub fn write(mut self, placer: &mut Placer) -> Result<Written, Error> {
        self.set_uniforms();
        for block in &self.program.blocks {
            self.fill_block(block);
        }
        self.bind_textures();
        let Some(shader) = &self.program.compute else {
            return self.draw(placer);
        };
        // A shader that is meant for one group races with itself in several.
        let most = if self.next_values().is_plain() {
            MOST_GROUPS
        } else {
            1
        };
        let [rows, layers] = self.scene.groups;
        let columns = INVOCATIONS
            .div_ceil(shader.local_size.iter().product())
            .min(most);
        self.script.push(Command::Compute([columns, rows, layers]));
        Ok(Written {
            script: self.script,
            is_in_view: true,
            steps: 0,
        })
    }

    pub fn next_values(&mut self) -> Values<'a> {
        const SPARE: &Gene = &Gene::new(0, true);
        Values::new(self.genes.next().unwrap_or(SPARE), self.thresholds)
    }

    fn set_uniforms(&mut self) {
        for uniform in self
            .program
            .uniforms
            .iter()
            .filter(|uniform| !uniform.name.starts_with("gl_"))
        {
            self.set_uniform(&uniform.name, uniform.shape, uniform.array_length);
        }
    }

    fn set_uniform(&mut self, name: &str, shape: Shape, length: Option<u32>) {
        let elements = self
            .next_values()
            .elements(shape, length.unwrap_or(1).min(MOST_ELEMENTS));
        for (index, data) in elements.into_iter().enumerate() {
            let name = if length.is_some() {
                format!("{name}[{index}]")
            } else {
                name.to_owned()
            };
            self.script.push(Command::Uniform { name, shape, data });
        }
    }

    fn fill_block(&mut self, block: &Block) {
        if block.kind != BlockKind::Uniform {
            return self.fill_buffer(block);
        }
        let subscript = block
            .name
            .strip_suffix(']')
            .and_then(|name| name.rsplit_once('['));
        if let Some(index) = subscript.and_then(|(_, index)| index.parse().ok()) {
            self.script.push(Command::BlockArrayIndex(index));
        }
        for member in &block.members {
            self.set_uniform(&member.name, member.shape, member.array_length);
        }
        if subscript.is_some() {
            self.script.push(Command::BlockArrayIndex(0));
        }
    }

    fn fill_buffer(&mut self, block: &Block) {
        let kind = block.kind;
        let binding = block.binding;
        let open_ended = block
            .members
            .iter()
            .filter(|member| member.array_length == Some(0));
        let size = open_ended
            .map(|member| member.offset + UNSIZED_LENGTH * member.array_stride)
            .max()
            .unwrap_or(0);
        self.script.push(Command::Buffer {
            kind,
            binding,
            size: size.max(block.size),
        });
        for member in &block.members {
            let length =
                member.array_length.map_or(
                    1,
                    |length| if length == 0 { UNSIZED_LENGTH } else { length },
                );
            let rows = u32::from(member.shape.column.lanes);
            let scalar = member.shape.column.scalar;
            for (element, words) in (0..).zip(
                self.next_values()
                    .elements(member.shape, length.min(MOST_ELEMENTS)),
            ) {
                for (index, bits) in (0..).zip(words).filter(|&(_, bits)| bits != 0) {
                    let column = index / rows;
                    let row = index % rows;
                    let (major, minor) = if member.row_major {
                        (row, column)
                    } else {
                        (column, row)
                    };
                    let offset = member.offset
                        + element * member.array_stride
                        + major * member.matrix_stride
                        + 4 * minor;
                    self.script.push(Command::BufferWord {
                        kind,
                        binding,
                        offset,
                        scalar,
                        bits,
                    });
                }
            }
        }
    }

    pub fn free_unit(&mut self) -> u32 {
        (0..)
            .find(|&unit| self.taken_units.insert(unit))
            .unwrap_or(0)
    }

    fn set_unit(&mut self, name: &str) -> u32 {
        let unit = self.free_unit();
        self.script.push(Command::Uniform {
            name: name.to_owned(),
            shape: Type::INT.into(),
            data: vec![unit],
        });
        unit
    }

    /// Images go first, since there are fewer image units, and GL ES cannot move an image to
    /// another.
    fn bind_textures(&mut self) {
        let es = self.program.version.es;
        for image in &self.program.images {
            let unit = if es {
                image.unit
            } else {
                self.set_unit(&image.name)
            };
            self.taken_units.insert(unit);
            let mut values = self.next_values();
            textures::bind_image(&mut self.script, unit, image, &mut values);
        }
        for sampler in &self.program.samplers {
            let unit = self.set_unit(&sampler.name);
            let mut values = self.next_values();
            let sampling = Sampling {
                ty: sampler.ty,
                es,
                scene: self.scene,
                samplers: self.program.samplers.len(),
            };
            sampling.bind(&mut self.script, unit, &mut values);
        }
    }
}
