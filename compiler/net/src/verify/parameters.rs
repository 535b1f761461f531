//! The verifier's checks of parameters.

use super::{Verdict, Verifier, length, require};
use crate::{Call, FieldType, Label, LabelKind, LabelSet, Parameter, Supply};

impl Verifier<'_> {
    pub(super) fn parameters(self) -> Verdict {
        let module = self.module;
        for decl in module.boxes.values() {
            let (mut least, taken) = (0, decl.input.iter().flatten().count());
            for (before, &(position, label)) in decl.parameters.iter().enumerate() {
                let fits = (least..=taken + before).contains(&position);
                require(
                    fits,
                    "a box's parameters must have ascending positions among its arguments",
                )?;
                self.parameter(label)?;
                least = position + 1;
            }
        }
        let mut earlier = LabelSet::new();
        for &Parameter { label, supply, site } in &module.parameters {
            self.site(site)?;
            require(self.kind(label)? != LabelKind::BindingTag, "a parameter is a binding tag")?;
            require(!earlier.contains(label), "a parameter is declared twice")?;
            let is_input = module.inputs.iter().any(|input| input.contains(label));
            require(!is_input, "a parameter is a label of the input")?;
            self.supply(label, supply, &earlier)?;
            earlier.insert(label);
        }
        Ok(())
    }

    fn supply(self, label: Label, supply: Supply, earlier: &LabelSet) -> Verdict {
        let ty = self.module.labels.type_of(label);
        let fits = match supply {
            Supply::Required => true,
            Supply::Number(number) => ty.tag() == Some(number.ty()),
            Supply::Text(text) => {
                self.field(label).and(length(text))?;
                ty.declared_field().is_none_or(|ty| ty.includes(FieldType::STRING))
            }
            Supply::Made(call) => return self.call(call).and_then(|()| self.maker(call, earlier)),
        };
        require(fits, "a parameter's default has another type")
    }

    fn maker(self, call: Call, earlier: &LabelSet) -> Verdict {
        let decl = &self.module.boxes[call.callee];
        let made = self.module.parameters.iter().filter(|it| it.supply == Supply::Made(call));
        let made: LabelSet = made.map(|parameter| parameter.label).collect();
        let emits_them =
            matches!(&decl.outputs[..], [only] if made == only.iter().copied().collect());
        require(
            decl.input.is_none() && emits_them,
            "a maker has no input, and emits just its parameters",
        )?;
        let is_ready = decl.parameters.iter().all(|&(_, label)| earlier.contains(label));
        require(is_ready, "a maker takes a later parameter")
    }

    pub(super) fn parameter(self, label: Label) -> Verdict {
        require(self.module.parameter(label).is_some(), "a parameter is not declared")
    }

    pub(super) fn no_maker(self, call: Call) -> Verdict {
        let makes =
            |it: &Parameter| matches!(it.supply, Supply::Made(own) if own.callee == call.callee);
        require(!self.module.parameters.iter().any(makes), "the maker of a parameter is connected")
    }
}
