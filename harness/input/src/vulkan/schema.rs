//! The layouts of Vulkan's structures, from `structures.txt`, which explains its own form.

use std::collections::HashMap;
use std::sync::LazyLock;

use shadersim_backend::ObjectKind;

/// The place of `pNext`, which follows `sType`.
pub const NEXT: usize = 8;
const POINTER_SIZE: usize = 8;

/// The type of a member.
#[derive(Clone, Debug)]
pub enum Type {
    /// Of this many bytes.
    Integer(usize),
    Float,
    Text,
    Base64,
    Handle(ObjectKind),
    Structure(&'static Structure),
    InPlace(usize, Box<Type>),
    Pointer(Box<Type>),
    Array(Box<Type>),
    /// The length of the array that has the member's name.
    Length,
    /// A stated length, of this many bytes, and the member that must have it.
    Count(usize, &'static str),
}

#[derive(Debug)]
pub struct Member {
    pub name: &'static str,
    pub place: usize,
    pub kind: Type,
}

#[derive(Debug, Default)]
pub struct Structure {
    pub name: &'static str,
    /// Its `sType`, if it has one.
    pub number: Option<u32>,
    /// What a device needs for it.
    pub extension: Option<&'static str>,
    pub members: Vec<Member>,
    pub ignored: Vec<&'static str>,
    pub size: usize,
    alignment: usize,
}

type Structures = HashMap<&'static str, &'static Structure>;

static STRUCTURES: LazyLock<Structures> = LazyLock::new(|| parse(include_str!("structures.txt")));

/// The structure that the file has under this name.
pub fn named(name: &str) -> &'static Structure {
    STRUCTURES[name]
}

/// The structure that has this `sType`.
pub fn numbered(number: u64) -> Option<&'static Structure> {
    let mut all = STRUCTURES.values().copied();
    all.find(|structure| structure.number.map(u64::from) == Some(number))
}

impl Type {
    pub fn size(&self) -> usize {
        match self {
            Self::Integer(size) | Self::Count(size, _) => *size,
            Self::Float | Self::Length => 4,
            Self::Structure(structure) => structure.size,
            Self::InPlace(count, element) => count * element.size(),
            Self::Text | Self::Base64 | Self::Handle(_) | Self::Pointer(_) | Self::Array(_) => {
                POINTER_SIZE
            }
        }
    }

    fn alignment(&self) -> usize {
        match self {
            Self::Structure(structure) => structure.alignment,
            Self::InPlace(_, element) => element.alignment(),
            _ => self.size(),
        }
    }

    fn parse(word: &'static str, known: &Structures) -> Self {
        let inner = |rest| Box::new(Self::parse(rest, known));
        if let Some(rest) = word.strip_prefix('*') {
            return Self::Pointer(inner(rest));
        }
        if let Some((count, rest)) = word.strip_prefix('[').and_then(|it| it.split_once(']')) {
            return match count.parse() {
                Ok(count) => Self::InPlace(count, inner(rest)),
                Err(_) => Self::Array(inner(rest)),
            };
        }
        match word.split_once(':').unwrap_or((word, "")) {
            ("count", of) => Self::Count(4, of),
            ("size", of) => Self::Count(8, of),
            ("u16", _) => Self::Integer(2),
            ("u32", _) => Self::Integer(4),
            ("u64", _) => Self::Integer(8),
            ("f32", _) => Self::Float,
            ("text", _) => Self::Text,
            ("base64", _) => Self::Base64,
            ("@SamplerYcbcrConversion", _) => Self::Handle(ObjectKind::SamplerYcbcrConversion),
            ("@Sampler", _) => Self::Handle(ObjectKind::Sampler),
            ("@DescriptorSetLayout", _) => Self::Handle(ObjectKind::DescriptorSetLayout),
            ("@PipelineLayout", _) => Self::Handle(ObjectKind::PipelineLayout),
            ("@ShaderModule", _) => Self::Handle(ObjectKind::ShaderModule),
            ("@RenderPass", _) => Self::Handle(ObjectKind::RenderPass),
            ("@GraphicsPipeline", _) => Self::Handle(ObjectKind::GraphicsPipeline),
            (name, _) => Self::Structure(known[name]),
        }
    }
}

impl Structure {
    fn of_heading(line: &'static str) -> Self {
        let mut words = line.split(' ');
        let mut structure = Self {
            name: words.next().unwrap_or_default(),
            number: words.next().and_then(|number| number.parse().ok()),
            extension: words.next(),
            ..Self::default()
        };
        if structure.number.is_some() {
            structure.size = NEXT + POINTER_SIZE;
            structure.alignment = POINTER_SIZE;
        }
        structure
    }

    fn add_line(&mut self, line: &'static str, known: &Structures) {
        let mut words = line.split_whitespace();
        let kind = words.next().unwrap_or_default();
        for name in words {
            if kind == "ignored" {
                self.ignored.push(name);
            } else if let Some(array) = kind.strip_prefix('#') {
                self.add(name, Type::Length);
                self.add(name, Type::parse(array, known));
            } else {
                self.add(name, Type::parse(kind, known));
            }
        }
    }

    fn add(&mut self, name: &'static str, kind: Type) {
        let place = self.size.next_multiple_of(kind.alignment());
        self.size = place + kind.size();
        self.alignment = self.alignment.max(kind.alignment());
        self.members.push(Member { name, place, kind });
    }
}

fn parse(text: &'static str) -> Structures {
    let is_entry = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let mut lines = text.lines().filter(is_entry).peekable();
    let mut known = Structures::new();
    while let Some(heading) = lines.next() {
        let mut structure = Structure::of_heading(heading);
        while let Some(line) = lines.next_if(|line| line.starts_with(' ')) {
            structure.add_line(line, &known);
        }
        structure.size = structure.size.next_multiple_of(structure.alignment);
        known.insert(structure.name, Box::leak(Box::new(structure)));
    }
    known
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sizes are those that a C compiler gives for `vulkan_core.h`.
    #[test]
    fn structures_have_the_sizes_that_they_have_in_c() {
        let sizes = [
            ("Sampler", 80),
            ("DescriptorSetLayoutBinding", 24),
            ("SubpassDescription", 72),
            ("SubpassDescription2", 88),
            ("RenderPass2", 80),
            ("SpecializationMapEntry", 16),
            ("ComputePipeline", 96),
            ("PipelineRasterizationLineState", 32),
            ("PipelineSampleLocationsState", 64),
            ("PipelineDepthStencilState", 104),
            ("PipelineColorBlendState", 56),
            ("GraphicsPipeline", 144),
        ];
        for (name, size) in sizes {
            assert_eq!(named(name).size, size, "{name}");
        }
    }
}
