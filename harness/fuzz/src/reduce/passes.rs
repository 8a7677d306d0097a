//! The edits that the reducer tries. They need not give a valid program, since the front end
//! refuses those cheaply.

use std::collections::HashMap;
use std::iter::once;

use shadersim_glsl::ir::Scalar;
use shadersim_glsl::outline::{Node, NodeKind, Outline, Splice};
use shadersim_glsl::program::Shape;

/// Splices that are made together.
type Edit = Vec<Splice>;
/// For each place in a shader, the edits to try there.
type Sites<'a> = Box<dyn Iterator<Item = Vec<Edit>> + 'a>;
pub(super) type Pass = fn(&Outline) -> Sites<'_>;

pub(super) const PASSES: [Pass; 9] = [
    remove_unused,
    remove_runs,
    unwrap_statements,
    simplify_values,
    remove_statements,
    simplify_operands,
    remove_unused,
    inline_variables,
    remove_decorations,
];

/// The most descendants that are tried in the place of one node.
const MAX_HEIRS: usize = 4;

fn removal(node: &Node) -> Splice {
    (node.tokens.clone(), Vec::new())
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}

fn is_statement(node: &Node) -> bool {
    matches!(
        node.kind,
        NodeKind::Statement | NodeKind::Declaration | NodeKind::Label
    )
}

fn descendants(outline: &Outline, index: usize) -> impl Iterator<Item = &Node> {
    outline.nodes[index + 1..]
        .iter()
        .take_while(move |node| outline.nodes[index].contains(node))
}

/// The place of the one name that a node declares, if it is a variable, a member or a function.
fn declared_name(outline: &Outline, node: &Node) -> Option<usize> {
    let is_declaration = matches!(
        node.kind,
        NodeKind::Declaration | NodeKind::Global | NodeKind::Member
    );
    let text = outline.text(node);
    let after_layout = if text[0] == "layout" {
        text.iter().position(|token| token == ")")? + 1
    } else {
        0
    };
    let end = (after_layout + 1..text.len())
        .find(|&at| matches!(&*text[at], "=" | ";" | "[" | "(" | "," | "{"))?;
    let is_single = !matches!(&*text[end], "," | "{") && !matches!(&*text[end - 1], "main" | "in");
    (is_declaration && is_single && text[0] != "precision").then_some(node.tokens.start + end - 1)
}

/// With an edit, the removal of each declaration that nothing mentions any more.
fn with_unused(outline: &Outline, mut edit: Edit) -> Edit {
    let mut counts = HashMap::<&str, i32>::new();
    let mut is_gone = vec![false; outline.tokens.len()];
    for (range, _) in &edit {
        is_gone[range.clone()].fill(true);
    }
    let kept = outline
        .tokens
        .iter()
        .zip(&is_gone)
        .filter(|(_, is_gone)| !**is_gone)
        .map(|(token, _)| token);
    for token in kept.chain(edit.iter().flat_map(|(_, tokens)| tokens)) {
        *counts.entry(token).or_default() += 1;
    }

    let mut removals = Vec::new();
    for node in outline
        .nodes
        .iter()
        .rev()
        .filter(|node| node.kind != NodeKind::Member)
    {
        let is_unused =
            |name: &usize| !is_gone[*name] && counts.get(&*outline.tokens[*name]) == Some(&1);
        // The next stage may read an output.
        let is_output = outline
            .text(node)
            .iter()
            .take(8)
            .any(|token| matches!(&**token, "out" | "varying"));
        if declared_name(outline, node).filter(is_unused).is_some() && !is_output {
            for at in node
                .tokens
                .clone()
                .filter(|&at| !std::mem::replace(&mut is_gone[at], true))
            {
                counts
                    .entry(&outline.tokens[at])
                    .and_modify(|count| *count -= 1);
            }
            removals.push(removal(node));
        }
    }
    edit.extend(removals);
    edit
}

fn remove_unused(outline: &Outline) -> Sites<'_> {
    let edit = with_unused(outline, Vec::new());
    Box::new(once(if edit.is_empty() {
        Vec::new()
    } else {
        vec![edit]
    }))
}

/// Removes halves, quarters and so on of the statements that declare nothing.
fn remove_runs(outline: &Outline) -> Sites<'_> {
    let is_simple = |node: &&Node| node.kind == NodeKind::Statement && outline.text(node)[0] != "{";
    let statements: Vec<_> = outline.nodes.iter().filter(is_simple).collect();
    let sizes = std::iter::successors(Some(statements.len() / 2), |size| Some(size / 2))
        .take_while(|&size| size > 1);
    let runs: Vec<Edit> = sizes
        .flat_map(|size| statements.chunks(size))
        .map(|run| run.iter().copied().map(removal).collect())
        .collect();
    Box::new(runs.into_iter().map(|run| vec![with_unused(outline, run)]))
}

fn remove_statements(outline: &Outline) -> Sites<'_> {
    let is_removable = |node: &&Node| !matches!(node.kind, NodeKind::Expression(_));
    Box::new(outline.nodes.iter().rev().filter(is_removable).map(|node| {
        let mut edit = removal(node);
        // A statement that is the body of another cannot simply vanish.
        match node
            .tokens
            .start
            .checked_sub(1)
            .map(|before| &*outline.tokens[before])
        {
            Some("else") => edit.0.start -= 1,
            Some(")" | "do") if outline.text(node) == ["{", "}"] => return Vec::new(),
            Some(")" | "do") => edit.1 = words("{ }"),
            _ if outline.text(node)[0] == "precision"
                || outline.text(node).starts_with(&words("void main")) =>
            {
                return Vec::new();
            }
            _ => {}
        }
        vec![with_unused(outline, vec![edit])]
    }))
}

/// Puts a branch, a loop's body or a block's statements in the place of the whole.
fn unwrap_statements(outline: &Outline) -> Sites<'_> {
    let sites =
        (0..outline.nodes.len()).filter(|&index| outline.nodes[index].kind == NodeKind::Statement);
    Box::new(sites.map(|index| {
        let node = &outline.nodes[index];
        let inner = |node: &Node| match outline.text(node) {
            [first, inner @ .., _] if first == "{" => inner.to_vec(),
            whole => whole.to_vec(),
        };
        let replace =
            |tokens: Vec<String>| with_unused(outline, vec![(node.tokens.clone(), tokens)]);
        if outline.text(node)[0] == "{" {
            let stands_alone =
                !matches!(&*outline.tokens[node.tokens.start - 1], ")" | "else" | "do");
            return if stands_alone {
                vec![replace(inner(node))]
            } else {
                Vec::new()
            };
        }
        // The body of a `for` may need its counter.
        let start = match outline.text(node) {
            [first, _, rest @ ..] if first == "for" => rest
                .split_inclusive(|token| token == ";")
                .next()
                .unwrap_or_default(),
            _ => &[],
        };
        let mut end = 0;
        let children = descendants(outline, index).filter(|child| {
            let is_child = is_statement(child) && child.tokens.start >= end;
            end = if is_child { child.tokens.end } else { end };
            is_child
        });
        let bodies = children
            .take(MAX_HEIRS)
            .map(|child| replace([start, &inner(child)].concat()));
        once(replace(Vec::new())).chain(bodies).collect()
    }))
}

/// Simplifies whole right-hand sides, from the last on. That cuts whole chains of statements loose.
fn simplify_values(outline: &Outline) -> Sites<'_> {
    let is_value = |&index: &usize| {
        outline.tokens[..outline.nodes[index].tokens.start]
            .last()
            .is_some_and(|token| token == "=")
    };
    Box::new(
        (0..outline.nodes.len())
            .rev()
            .filter(is_value)
            .map(|index| simpler(outline, index)),
    )
}

fn simplify_operands(outline: &Outline) -> Sites<'_> {
    Box::new((0..outline.nodes.len()).map(|index| simpler(outline, index)))
}

fn constant(shape: Shape) -> Vec<String> {
    let value = match shape.column.scalar {
        Scalar::Bool => "true",
        Scalar::Int => "1",
        Scalar::Uint => "1u",
        Scalar::Float => "0.5",
    };
    if shape.components() == 1 {
        words(value)
    } else {
        words(&format!("{shape} ( {value} )"))
    }
}

/// Whether an expression is safe as any operand.
fn is_primary(tokens: &[String]) -> bool {
    let mut depth = 0;
    tokens.iter().all(|token| {
        depth += i32::from(token == "(" || token == "[") - i32::from(token == ")" || token == "]");
        depth > 0 || token.starts_with(|c: char| c.is_ascii_alphanumeric() || "_.)]".contains(c))
    })
}

/// Tokens to stand for a node, in parentheses if they need them there.
fn in_place_of(outline: &Outline, node: &Node, tokens: &[String]) -> Splice {
    let neighbour = |at: usize| outline.tokens.get(at).map_or("", String::as_str);
    let is_delimited = matches!(
        neighbour(node.tokens.start.wrapping_sub(1)),
        "=" | "(" | "[" | "," | "return"
    ) && matches!(neighbour(node.tokens.end), ";" | ")" | "]" | ",");
    let bare = is_delimited || is_primary(tokens);
    (
        node.tokens.clone(),
        if bare {
            tokens.to_vec()
        } else {
            [&words("("), tokens, &words(")")].concat()
        },
    )
}

/// Replaces an expression by a constant, or by a part of itself that has its type.
fn simpler(outline: &Outline, index: usize) -> Vec<Edit> {
    let node = &outline.nodes[index];
    let NodeKind::Expression(Some(shape)) = node.kind else {
        return Vec::new();
    };
    let text = outline.text(node);
    let constant = constant(shape);
    let is_target = outline
        .tokens
        .get(node.tokens.end)
        .is_some_and(|next| next == "=");
    let is_statement = index > 0
        && outline.nodes[index - 1].kind == NodeKind::Statement
        && outline.nodes[index - 1].tokens == (node.tokens.start..node.tokens.end + 1);
    let is_literal =
        descendants(outline, index)
            .chain([node])
            .all(|part| match outline.text(part) {
                [only] => {
                    !only.starts_with(|c: char| c.is_ascii_alphabetic())
                        || matches!(&**only, "true" | "false")
                }
                _ => true,
            });
    if is_target || is_statement || (is_literal && text.len() <= constant.len()) {
        return Vec::new();
    }
    let mut heirs: Vec<_> = descendants(outline, index)
        .filter(|heir| heir.kind == node.kind)
        .collect();
    // The largest parts that are not within another, and the smallest of those first.
    let all = heirs.clone();
    heirs.retain(|heir| !all.iter().any(|other| other.contains(heir)));
    heirs.sort_by_key(|heir| heir.tokens.len());
    let replacements = once(&constant[..]).chain(
        heirs
            .into_iter()
            .take(MAX_HEIRS)
            .map(|heir| outline.text(heir)),
    );
    replacements
        .map(|tokens| with_unused(outline, vec![in_place_of(outline, node, tokens)]))
        .collect()
}

/// Puts a variable's first value in the place of its one use, or of all its uses if that value is
/// short.
fn inline_variables(outline: &Outline) -> Sites<'_> {
    let declarations = outline
        .nodes
        .iter()
        .rev()
        .filter(|node| node.kind == NodeKind::Declaration);
    Box::new(declarations.map(|node| {
        let Some(name) =
            declared_name(outline, node).filter(|name| outline.tokens[name + 1] == "=")
        else {
            return Vec::new();
        };
        let value = &outline.tokens[name + 2..node.tokens.end - 1];
        let is_use = |other: &&Node| {
            other.tokens.start >= node.tokens.end
                && outline.text(other) == &outline.tokens[name..=name]
        };
        let uses: Edit = outline
            .nodes
            .iter()
            .filter(is_use)
            .map(|other| in_place_of(outline, other, value))
            .collect();
        if uses.len() > 1 && value.len() > 4 {
            Vec::new()
        } else {
            vec![once(removal(node)).chain(uses).collect()]
        }
    }))
}

/// Removes precision qualifiers, and parentheses that group nothing.
fn remove_decorations(outline: &Outline) -> Sites<'_> {
    let tokens = &outline.tokens;
    let is_qualifier = |&at: &usize| {
        matches!(&*tokens[at], "mediump" | "lowp") && (at == 0 || tokens[at - 1] != "precision")
    };
    let qualifiers: Edit = (0..tokens.len())
        .filter(is_qualifier)
        .map(|at| (at..at + 1, Vec::new()))
        .collect();
    let is_wrapped = |node: &&Node| {
        let start = node.tokens.start;
        let end = node.tokens.end;
        let is_called = |token: &str| {
            token != "return" && token.starts_with(|c: char| c.is_ascii_alphabetic() || c == ']')
        };
        let wrapping = Node {
            tokens: start.saturating_sub(1)..end + 1,
            kind: node.kind,
        };
        matches!(node.kind, NodeKind::Expression(_))
            && start >= 2
            && (tokens[start - 1] == "(" && tokens[end] == ")" && !is_called(&tokens[start - 2]))
            && in_place_of(outline, &wrapping, outline.text(node)).1.len() == node.tokens.len()
    };
    let sides =
        |node: &Node| [node.tokens.start - 1, node.tokens.end].map(|at| (at..at + 1, Vec::new()));
    let parentheses: Edit = outline
        .nodes
        .iter()
        .filter(is_wrapped)
        .flat_map(sides)
        .collect();
    let singly = qualifiers
        .clone()
        .into_iter()
        .map(|qualifier| vec![qualifier]);
    Box::new(
        [parentheses, qualifiers]
            .into_iter()
            .chain(singly)
            .map(|edit| {
                if edit.is_empty() {
                    Vec::new()
                } else {
                    vec![edit]
                }
            }),
    )
}
