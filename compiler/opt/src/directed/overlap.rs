//! The records that would fill several slots of a synchrocell.

use snet_net::{Cell, Labels, Shape};

/// The records that have the labels of two of the cell's patterns.
pub(super) fn fitting_two(shape: &Shape, cell: &Cell, labels: &Labels) -> Shape {
    let mut both = Shape::default();
    for (index, first) in cell.patterns.iter().enumerate() {
        let fitting = shape.matching(&first.labels, labels);
        for second in &cell.patterns[..index] {
            both.absorb(&fitting.matching(&second.labels, labels));
        }
    }
    both
}
