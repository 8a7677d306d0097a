//! Which GPU an input is for.

use std::str::FromStr;

use shadersim::ir3::Profile;
use shadersim::{Family, Gpu, Unsupported};
use shadersim_glsl::ShaderTest;

use super::kind::{Input, Kind};
use crate::header;

/// The GPU that is assumed when nothing names one.
const DEFAULT_GPU: &str = "a630";

/// Chips of these families that Mesa drives and shadersim does not model.
const UNSUPPORTED_GPUS: [&str; 6] = ["a200", "a201", "a220", "a225", "a825", "mali450"];

/// The GPU is looked for in this many leading bytes.
const SEARCHED_SIZE: usize = 64 << 10;
/// What precedes a GPU's name: in a listing's comment, and in the heading that `disasm` prints.
const BEFORE_NAME: [&str; 2] = ["; gpu: ", " shader for "];
/// What precedes a model number: in the output of cffdump, in a devcore, as the drm-shim's
/// variable, and in the names of turnip's device and freedreno's renderer.
const BEFORE_NUMBER: [&str; 7] = [
    "gpu_id: ",
    "\nrevision: ",
    "FD_GPU_ID=",
    "Adreno (TM) ",
    "string: FD",
    "RENDERER: FD",
    "RENDERER = FD",
];
/// For chips that have no model number: in the output of crashdec, and in that of cffdump.
const BEFORE_CHIP_ID: [&str; 2] = ["chip_id=0x", "chip_id: 0x"];

/// The GPU that the user or a file has named, if any. It may be one that shadersim does not model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GpuRequest(Option<String>);

/// The GPU that an input is taken to be for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The GPU.
    pub gpu: Gpu,
    /// Says so, if nothing named it.
    pub assumed: Option<String>,
}

impl From<Gpu> for Choice {
    fn from(gpu: Gpu) -> Self {
        Self { gpu, assumed: None }
    }
}

/// A chip that exists is at worst unsupported. Any other name is a mistake, which must not pass for
/// that.
impl FromStr for GpuRequest {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let name = name.to_ascii_lowercase();
        if name.parse::<Gpu>().is_ok() || UNSUPPORTED_GPUS.contains(&name.as_str()) {
            return Ok(Self(Some(name)));
        }
        Err(format!(
            "expected one of {}",
            Vec::from_iter(Gpu::all().map(Gpu::name)).join(", ")
        ))
    }
}

impl GpuRequest {
    /// The same, or if it names no GPU, the one that a source's header or file name gives.
    pub(crate) fn or_stated_by(&self, input: &Input, test: &ShaderTest) -> Self {
        let in_header = header::field(test, "gpu").filter(|_| header::starts(&test.preface));
        Self(self.0.as_deref().or(in_header).map(str::to_owned)).or_named_by(input)
    }

    /// The same, or if it names no GPU, the one that a file's name gives.
    pub(crate) fn or_named_by(&self, input: &Input) -> Self {
        let in_name = input
            .name_words()
            .find_map(|word| word.parse().ok())
            .map(Gpu::name);
        Self(self.0.as_deref().or(in_name).map(str::to_owned))
    }

    /// The GPU that is named.
    pub fn named(&self) -> Result<Option<Gpu>, Unsupported> {
        self.0.as_deref().map(str::parse).transpose()
    }

    /// The GPU that is named, or else the default one.
    pub fn or_assumed(&self) -> Result<Choice, Unsupported> {
        if let Some(gpu) = self.named()? {
            return Ok(gpu.into());
        }
        let assumed = format!("the GPU is {DEFAULT_GPU} (say otherwise with --gpu)");
        Ok(Choice {
            gpu: DEFAULT_GPU.parse()?,
            assumed: Some(assumed),
        })
    }
}

/// The GPU of machine code. It is what `--gpu` gives, or else a part of the file's name between
/// dots, as in `blur.a660.asm`, or else its text, or else any word of its name.
pub fn of_input(input: &Input, request: &GpuRequest) -> Result<Choice, Unsupported> {
    of_text(input, &input.content.head(SEARCHED_SIZE), request)
}

/// The same for a part of its text.
pub fn of_text(input: &Input, text: &str, request: &GpuRequest) -> Result<Choice, Unsupported> {
    let between_dots = || input.name_parts().find_map(|part| part.parse().ok());
    let in_text = || {
        matches!(input.kind, Kind::Assembly | Kind::Log(_))
            .then(|| named_in(text))
            .flatten()
    };
    let in_word = || {
        input
            .name_words()
            .find(|word| is_like_a_gpu(word))
            .map(|word| word.parse())
    };
    match request
        .named()?
        .or_else(between_dots)
        .map(Ok)
        .or_else(in_text)
        .or_else(in_word)
    {
        Some(gpu) => Ok(gpu?.into()),
        None => request.or_assumed(),
    }
}

impl Input {
    /// From the last to the first.
    fn name_words(&self) -> impl Iterator<Item = String> {
        let name = self
            .path
            .path
            .file_name()
            .unwrap_or_default()
            .to_str()
            .unwrap_or_default();
        name.rsplit(|letter: char| !letter.is_ascii_alphanumeric())
            .map(str::to_ascii_lowercase)
    }
}

fn is_like_a_gpu(word: &str) -> bool {
    word.parse::<Gpu>().is_ok()
        || matches!(
            word.as_bytes(),
            [b'a', b'2'..=b'8', b'0'..=b'9', b'0'..=b'9']
        )
}

fn named_in(text: &str) -> Option<Result<Gpu, Unsupported>> {
    let word_after = |before: &str| {
        text.split_once(before)?
            .1
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
            .next()
    };
    let by_name = || {
        BEFORE_NAME
            .iter()
            .filter_map(|before| word_after(before))
            .find(|word| is_like_a_gpu(word))
            .map(str::parse)
    };
    let by_number = || {
        let number = |before: &&str| {
            word_after(before)?
                .parse::<u32>()
                .ok()
                .filter(|&number| number > 0)
        };
        BEFORE_NUMBER
            .iter()
            .find_map(number)
            .map(|number| format!("a{number}").parse())
    };
    let by_chip_id = || {
        let id = u64::from_str_radix(
            BEFORE_CHIP_ID
                .iter()
                .find_map(|before| word_after(before))?,
            16,
        )
        .ok()?;
        let gpu = Profile::by_chip_id(id).map(|profile| Family::Adreno(profile).into());
        Some(gpu.ok_or_else(|| Unsupported(format!("the chip {id:#x}"))))
    };
    by_name().or_else(by_number).or_else(by_chip_id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_names_the_gpu_in_its_own_way() {
        let cases = [
            ("; gpu: a660\nend", Some(Ok("a660"))),
            ("Reading x.rd...\ngpu_id: 540\n", Some(Ok("a540"))),
            (
                "---\nrevision: 0 (67.5.20.1)\nGot chip_id=0x43051401\n",
                Some(Ok("a750")),
            ),
            ("Reading x.rd...\nchip_id: 0x43051401\n", Some(Ok("a750"))),
            ("; FRAG shader for a840\n", Some(Ok("a840"))),
            (
                "; FRAG shader for a825\n",
                Some(Err("the GPU `a825`".to_owned())),
            ),
            ("deviceName = Turnip Adreno (TM) 740\n", Some(Ok("a740"))),
            ("OpenGL renderer string: FD618\n", Some(Ok("a618"))),
            ("gpu_id: 201\n", Some(Err("the GPU `a201`".to_owned()))),
            ("; a shader for testing, as on an Adreno 618\n", None),
        ];
        for (text, gpu) in cases {
            assert_eq!(
                named_in(text).map(|named| named.map(Gpu::name).map_err(|what| what.0)),
                gpu,
                "{text}"
            );
        }
    }
}
