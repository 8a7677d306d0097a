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
/// crashdec's line for chips that have no model number.
const BEFORE_CHIP_ID: &str = "chip_id=0x";

/// The GPU that `--gpu` gives, or else the file's name, as in `blur.a660.asm`, or else its text. If none of them does,
/// also the words that say what was assumed.
pub fn of_input(input: &Input, option: &GpuOption) -> Result<(Gpu, Option<String>), Unsupported> {
    let in_name = || input.name_parts().find_map(|part| part.parse().ok());
    let head = || String::from_utf8_lossy(&input.content[..input.content.len().min(SEARCHED_SIZE)]);
    let in_text = || matches!(input.kind, Kind::Assembly | Kind::Log(_)).then(|| named_in(&head())).flatten();
    match option.named()?.or_else(in_name).map(Ok).or_else(in_text) {
        Some(gpu) => Ok((gpu?, None)),
        None => option.or_assumed(),
    }
}

fn named_in(text: &str) -> Option<Result<Gpu, Unsupported>> {
    let word_after =
        |before: &str| text.split_once(before)?.1.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next();
    let by_name = || BEFORE_NAME.iter().find_map(|before| word_after(before)?.parse().ok()).map(Ok);
    let by_number = || {
        let number = |before: &&str| word_after(before)?.parse::<u32>().ok().filter(|&number| number > 0);
        BEFORE_NUMBER.iter().find_map(number).map(|number| format!("a{number}").parse())
    };
    let by_chip_id = || {
        let id = u64::from_str_radix(word_after(BEFORE_CHIP_ID)?, 16).ok()?;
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
