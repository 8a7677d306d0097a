//! Shrinks a script along with its program.

use shadersim_glsl::Program;
use shadersim_glsl::program::BlockKind;
use shadersim_glsl::script::{Command, Script, State};

/// Without the uniforms, attributes and buffers that the program no longer has, which
/// `shader_runner` would refuse.
pub(super) fn pruned(mut script: Script, program: &Program) -> Script {
    if let Ok(mut state) = State::new(program, script.window) {
        let is_bound = |kind: BlockKind, binding| {
            program
                .blocks
                .iter()
                .any(|block| (block.kind, block.binding) == (kind, binding))
        };
        script.steps.retain(|step| match step.command {
            Command::Buffer { kind, binding, .. } | Command::BufferWord { kind, binding, .. } => {
                is_bound(kind, binding)
            }
            Command::Uniform { .. } | Command::BlockArrayIndex(_) => {
                state.apply(&step.command).is_ok()
            }
            _ => true,
        });
    }
    script.vertex_data.retain_columns(|name| {
        program
            .attributes
            .iter()
            .any(|attribute| attribute.name == name)
    });
    script
}

/// Scripts that each lack one group of commands: a texture with its parameters, a buffer's words,
/// or a draw.
pub(super) fn shorter(script: &Script) -> impl Iterator<Item = Script> {
    let commands: Vec<_> = script.commands().collect();
    let groups: Vec<_> = (0..commands.len())
        .filter_map(|first| {
            let run = |belongs: fn(&Command) -> bool| {
                commands[first + 1..]
                    .iter()
                    .take_while(|next| belongs(next))
                    .count()
            };
            let is_word = |command: &Command| matches!(command, Command::BufferWord { .. });
            let others = match commands[first] {
                Command::Texture { .. } => run(|next| {
                    matches!(
                        next,
                        Command::TextureParameter { .. } | Command::Image { .. }
                    )
                }),
                Command::BufferWord { .. } if first == 0 || !is_word(commands[first - 1]) => {
                    run(is_word)
                }
                Command::Draw(_) | Command::Compute(_) | Command::Remark(_) => 0,
                _ => return None,
            };
            Some(first..=first + others)
        })
        .collect();
    groups.into_iter().map(|group| {
        let mut shorter = script.clone();
        shorter.steps.drain(group);
        shorter
    })
}
