//! Assembly text, in the syntax of lima's disassembler.
//!
//! Lima's own text loses information, so this adds to it: `texld.l` for an explicit level,
//! constants with as many digits as they need, `nop`, labels, and the items of
//! [`Overrides`](super::Overrides). Directives carry the [`Interface`](super::Interface) and the
//! [`Inputs`](super::Inputs).

mod directive;
mod operand;
mod parse;
mod print;

pub use parse::parse;
pub use print::listing;
