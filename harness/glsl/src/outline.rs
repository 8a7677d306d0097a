//! A shader as tokens and the syntax tree over them, for tools that rewrite it.
//!
//! A node is a range of tokens, so an edit is a splice, and whatever the tree does not describe is
//! carried along unchanged. Macros are expanded and comments are gone.

use std::ops::Range;

use crate::program::Shape;
use crate::spacing::Layout;
use crate::{Error, ShaderTest, Stage};

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    /// A declaration or a function at the top level.
    Global,
    /// A declaration in a struct or a block.
    Member,
    /// A statement that declares.
    Declaration,
    /// `case` or `default`.
    Label,
    /// Any other statement.
    Statement,
    /// With its type, if that is a scalar, vector or matrix and `main` reaches it. Its parentheses
    /// are not part of it.
    Expression(Option<Shape>),
}

/// A node of the syntax tree. Its descendants are the nodes within its range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// What it is.
    pub kind: NodeKind,
    /// Into [`Outline::tokens`].
    pub tokens: Range<usize>,
}

impl Node {
    /// Whether it is another node's ancestor.
    pub fn contains(&self, other: &Self) -> bool {
        self != other
            && self.tokens.start <= other.tokens.start
            && other.tokens.end <= self.tokens.end
    }
}

/// One shader of a test. It prints as GLSL, with a statement to a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outline {
    /// Into [`ShaderTest::sections`].
    pub section: usize,
    /// Its stage.
    pub stage: Stage,
    /// Its `#version` and `#extension` lines.
    pub directives: Vec<String>,
    /// Its tokens.
    pub tokens: Vec<String>,
    /// In the order of the text, each before its descendants.
    pub nodes: Vec<Node>,
}

/// Tokens, and what takes their place.
pub type Splice = (Range<usize>, Vec<String>);

impl Outline {
    /// The outline of each shader of a test, which must compile.
    pub fn of(test: &ShaderTest) -> Result<Vec<Self>, Error> {
        crate::front::outlines(test).map_err(|error| error.in_file(&test.name))
    }

    /// The tokens of a node.
    pub fn text(&self, node: &Node) -> &[String] {
        &self.tokens[node.tokens.clone()]
    }

    /// The test with this shader edited. Of two splices that overlap, the one that starts first is
    /// made.
    pub fn edited(&self, test: &ShaderTest, splices: &[Splice]) -> ShaderTest {
        let mut ordered: Vec<_> = splices.iter().collect();
        ordered.sort_by_key(|(range, _)| range.start);
        let mut tokens = Vec::new();
        let mut next = 0;
        for (range, replacement) in ordered {
            if range.start >= next {
                tokens.extend(
                    self.tokens[next..range.start]
                        .iter()
                        .chain(replacement)
                        .map(String::as_str),
                );
                next = range.end;
            }
        }
        tokens.extend(self.tokens[next..].iter().map(String::as_str));
        let mut test = test.clone();
        test.sections[self.section].text =
            format!("{}\n{}\n", self.directives.join("\n"), Layout(&tokens));
        test
    }
}
