//! Rewrites a real shader so that it computes the same by other paths.
//!
//! The compiler must not see through the rewriting, so it hangs on one new uniform. The meaning is
//! kept for any value of that below a thousand, the zero that it starts with included.

use std::path::PathBuf;

use shadersim_glsl::outline::{Node, NodeKind, Outline, Splice};
use shadersim_glsl::{Program, ShaderTest, Stage};
use shadersim_input::{Hints, Input, expand};
use shadersim_judge::{Failure, Result};

use crate::generate::Dice;

const OPAQUE: &str = "shadersim_opaque";
const MAX_MUTATIONS: u32 = 6;
/// The longest statement, in tokens, that is copied.
const MAX_COPIED: usize = 200;

/// The shaders below some paths that the front end can take.
pub fn read_corpus(paths: &[PathBuf]) -> Result<Vec<ShaderTest>> {
    let mut corpus = Vec::new();
    for path in expand(paths, None).own {
        let input = Input::read(path)?;
        if input.is_source()
            && let Ok(source) = input.source(&Hints::default())
            && Program::compile(&source.test).is_ok()
        {
            corpus.push(source.test);
        }
    }
    if corpus.is_empty() && !paths.is_empty() {
        return Err(Failure::Usage(
            "--corpus holds no shader that shadersim can read".to_owned(),
        ));
    }
    Ok(corpus)
}

/// A mutant of a test's shaders, unless the test does not compile or has no statement to rewrite.
pub fn equivalent(test: &ShaderTest, seed: u64) -> Option<ShaderTest> {
    let mut dice = Dice::new(seed, "mutation");
    let outlines = Outline::of(test).ok()?;
    let weigh = |outline: &'_ Outline| if outline.stage == Stage::Vertex { 1 } else { 4 };
    let weighted: Vec<_> = outlines
        .iter()
        .map(|outline| (weigh(outline), outline))
        .collect();
    let outline = (!weighted.is_empty()).then(|| dice.weighted(&weighted))?;

    // A body that stands alone could lose its `else` to a new `if`, so only statements in a block
    // are taken.
    let is_in_block = |node: &&Node| {
        node.kind == NodeKind::Statement
            && matches!(&*outline.tokens[node.tokens.start - 1], ";" | "{" | "}")
    };
    let statements: Vec<_> = outline.nodes.iter().filter(is_in_block).collect();
    if statements.is_empty() || outline.tokens.iter().any(|token| token == OPAQUE) {
        return None;
    }
    let precision = if test.is_es() { "mediump " } else { "" };
    let mut splices = vec![(0..0, words(&format!("uniform {precision}float {OPAQUE} ;")))];
    for _ in 0..=dice.below(MAX_MUTATIONS) {
        let statement = dice.one_of(&statements);
        splices.push(rewritten(outline, statement, &mut dice));
    }
    let mutant = outline.edited(test, &splices);
    Program::compile(&mutant).is_ok().then_some(mutant)
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

/// A condition that goes both ways: between invocations, unless something in the shader needs them
/// to stay together.
fn either_way(outline: &Outline, dice: &mut Dice) -> String {
    let needs_company = |token: &String| {
        ["texture", "shadow", "dFd", "fwidth", "barrier"]
            .iter()
            .any(|name| token.starts_with(name))
    };
    match outline.stage {
        _ if dice.percent(30) || outline.tokens.iter().any(needs_company) => {
            format!("{OPAQUE} > 0.0")
        }
        Stage::Fragment => "fract ( gl_FragCoord . x * 0.25 ) < 0.5".to_owned(),
        Stage::Compute => "gl_LocalInvocationIndex % 3u == 0u".to_owned(),
        _ => format!("{OPAQUE} > 0.0"),
    }
}

fn rewritten(outline: &Outline, statement: &Node, dice: &mut Dice) -> Splice {
    let text = outline.text(statement);
    let body = text.join(" ");
    let never = format!("{OPAQUE} > 1000.0");
    let jumps = text
        .iter()
        .any(|token| matches!(&**token, "break" | "continue"));
    let is_short = text.len() <= MAX_COPIED;
    let source = match dice.below(5) {
        0 if is_short => format!(
            "if ( {} ) {{ {body} }} else {{ {body} }}",
            either_way(outline, dice)
        ),
        1 if !jumps => {
            let head = format!(
                "int shadersim_trip = 0 ; shadersim_trip < ( {never} ? 9 : 1 ) ; shadersim_trip ++"
            );
            format!("for ( {head} ) {{ {body} }}")
        }
        2 if is_short && !jumps => format!("if ( {never} ) {{ {body} }} {body}"),
        3 if outline.stage == Stage::Fragment => format!("if ( {never} ) {{ discard ; }} {body}"),
        _ => match assigned_value(outline, statement) {
            Some((value, ty)) => {
                let source = format!(
                    "{never} ? {ty} ( 0 ) : ( {} )",
                    outline.text(value).join(" ")
                );
                return (value.tokens.clone(), words(&source));
            }
            None => format!("if ( ! ( {never} ) ) {{ {body} }}"),
        },
    };
    (statement.tokens.clone(), words(&source))
}

/// The right-hand side of a statement that is an assignment, and its type.
fn assigned_value<'a>(outline: &'a Outline, statement: &Node) -> Option<(&'a Node, String)> {
    outline
        .nodes
        .iter()
        .filter(|node| statement.contains(node))
        .find_map(|node| {
            let NodeKind::Expression(Some(shape)) = node.kind else {
                return None;
            };
            let is_value = outline.tokens[node.tokens.start - 1] == "="
                && node.tokens.end + 1 == statement.tokens.end;
            is_value.then(|| (node, shape.to_string()))
        })
}
