//! Which GPU an input is for.

use shadersim::ir3::Profile;
use shadersim::{Family, Gpu, Unsupported};

use super::kind::{Input, Kind};
use crate::arguments::GpuOption;

/// The GPU is looked for in this many leading bytes.
const SEARCHED_SIZE: usize = 64 << 10;
/// What precedes a GPU's name: in a listing's comment, and in the heading that `disasm` prints.
const BEFORE_NAME: [&str; 2] = ["; gpu: ", " shader for "];
/// What precedes a model number: in the output of cffdump, in a devcore, as the drm-shim's variable, and in the names
/// of turnip's device and freedreno's renderer.
const BEFORE_NUMBER: [&str; 7] =
    ["gpu_id: ", "\nrevision: ", "FD_GPU_ID=", "Adreno (TM) ", "string: FD", "RENDERER: FD", "RENDERER = FD"];
/// For chips that have no model number: in the output of crashdec, and in that of cffdump.
const BEFORE_CHIP_ID: [&str; 2] = ["chip_id=0x", "chip_id: 0x"];

/// A GPU, with the words that say so if it was assumed.
pub type Choice = (Gpu, Option<String>);

/// The GPU of machine code. It is what `--gpu` gives, or else a part of the file's name between dots, as in
/// `blur.a660.asm`, or else its text, or else any word of its name.
pub fn of_input(input: &Input, option: &GpuOption) -> Result<Choice, Unsupported> {
    of_text(input, &String::from_utf8_lossy(&input.content[..input.content.len().min(SEARCHED_SIZE)]), option)
}

/// The same for a part of its text.
pub fn of_text(input: &Input, text: &str, option: &GpuOption) -> Result<Choice, Unsupported> {
    let between_dots = || input.name_parts().find_map(|part| part.parse().ok());
    let in_text = || matches!(input.kind, Kind::Assembly | Kind::Log(_)).then(|| named_in(text)).flatten();
    let in_word = || input.name_words().find(|word| is_like_a_gpu(word)).map(|word| word.parse());
    match option.named()?.or_else(between_dots).map(Ok).or_else(in_text).or_else(in_word) {
        Some(gpu) => Ok((gpu?, None)),
        None => option.or_assumed(),
    }
}

impl Input {
    /// The last word of the file's name that is a GPU of ours.
    pub fn gpu_in_name(&self) -> Option<Gpu> {
        self.name_words().find_map(|word| word.parse().ok())
    }

    /// From the last to the first.
    fn name_words(&self) -> impl Iterator<Item = String> {
        let name = self.path.path.file_name().unwrap_or_default().to_str().unwrap_or_default();
        name.rsplit(|letter: char| !letter.is_ascii_alphanumeric()).map(str::to_ascii_lowercase)
    }
}

fn is_like_a_gpu(word: &str) -> bool {
    word.parse::<Gpu>().is_ok() || matches!(word.as_bytes(), [b'a', b'2'..=b'8', b'0'..=b'9', b'0'..=b'9'])
}

fn named_in(text: &str) -> Option<Result<Gpu, Unsupported>> {
    let word_after =
        |before: &str| text.split_once(before)?.1.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next();
    let by_name =
        || BEFORE_NAME.iter().filter_map(|before| word_after(before)).find(|word| is_like_a_gpu(word)).map(str::parse);
    let by_number = || {
        let number = |before: &&str| word_after(before)?.parse::<u32>().ok().filter(|&number| number > 0);
        BEFORE_NUMBER.iter().find_map(number).map(|number| format!("a{number}").parse())
    };
    let by_chip_id = || {
        let id = u64::from_str_radix(BEFORE_CHIP_ID.iter().find_map(|before| word_after(before))?, 16).ok()?;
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
            ("---\nrevision: 0 (67.5.20.1)\nGot chip_id=0x43051401\n", Some(Ok("a750"))),
            ("Reading x.rd...\nchip_id: 0x43051401\n", Some(Ok("a750"))),
            ("; FRAG shader for a840\n", Some(Err("the GPU `a840`".to_owned()))),
            ("deviceName = Turnip Adreno (TM) 740\n", Some(Ok("a740"))),
            ("OpenGL renderer string: FD618\n", Some(Ok("a618"))),
            ("gpu_id: 201\n", Some(Err("the GPU `a201`".to_owned()))),
            ("; a shader for testing, as on an Adreno 618\n", None),
        ];
        for (text, gpu) in cases {
            assert_eq!(named_in(text).map(|named| named.map(Gpu::name).map_err(|what| what.0)), gpu, "{text}");
        }
    }
}
