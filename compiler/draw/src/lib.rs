//! Pictures of networks.
//!
//! 1. `streams` finds the variants on each stream of a term, `nets` where the source's nets
//!    are, and `regions` what is fused.
//! 2. `describe` makes of the term a `figure`: a tree of what to show, with the `text` to write.
//! 3. `layout` places it on a `canvas`, which `svg` writes. Networks are series-parallel, so each
//!    combinator only arranges the rectangles of its operands. `dot` leaves placing to Graphviz.
//!
//! All of them recurse over the term, as the compiler's stages do.

mod canvas;
mod describe;
mod dot;
mod figure;
mod layout;
mod nets;
mod profile;
mod regions;
mod sites;
mod streams;
mod svg;
mod text;

pub use describe::{Subject, View, describe};
pub use figure::Figure;
pub use profile::Profile;
pub use svg::escape;

impl Figure {
    /// Rows are folded where they would grow wider than about so many pixels.
    pub fn svg(&self, width: i32) -> String {
        svg::write(&layout::page(self, width))
    }

    pub fn dot(&self) -> String {
        dot::write(self)
    }
}
