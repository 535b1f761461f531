//! Parameters, which stand in for some small numbers and for some inputs of boxes.

use super::Generator;
use super::labels::{is_binding, is_field};

/// The declarations of the parameters. They use the last copy of the box `make`, so the front end
/// refuses a sample that also connects that copy.
pub const DECLARATIONS: &str = "param <par_two = 2>;\nparam <par_three = 3>;\nbox make7(-> (par_field));\nparam par_field = make7;\n";

impl Generator {
    pub(super) fn small_number(&mut self) -> String {
        match self.rng.u32(..5) {
            2 if self.has_parameters => "par_two".into(),
            3 if self.has_parameters => "par_three".into(),
            number => number.to_string(),
        }
    }

    /// The arguments of a box with this input. A parameter may take the place of one label, which then
    /// leaves the input.
    pub(super) fn arguments(&mut self, input: &mut Vec<String>) -> Vec<String> {
        let mut arguments = input.clone();
        if self.has_parameters && !input.is_empty() && self.chance(50) {
            let at = self.rng.usize(..input.len());
            if !is_binding(&input[at]) {
                arguments[at] =
                    if is_field(&input.remove(at)) { "par_field" } else { "<par_three>" }.into();
                self.note("box: takes a parameter");
            }
        }
        arguments
    }
}
