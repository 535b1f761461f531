//! The input's variants and records.

use super::labels::*;
use super::types::{is_double, is_long};
use super::{Generator, Repertoire};

impl Generator {
    pub(super) fn input_variants(&mut self) -> Flow {
        let plain: Variant = TAGS.into_iter().chain(FIELDS).map(String::from).collect();
        let mut inputs = Flow::new();
        for _ in 0..self.pick([1, 1, 2, 3]) {
            let mut variant = with(&self.subset(&plain, 45), NUMBER);
            variant.extend(self.chance(12).then(|| self.pick(BINDING_TAGS).into()));
            if self.has_types {
                variant.extend(self.wide_inputs());
            }
            inputs.insert(variant);
        }
        inputs
    }

    pub(super) fn input(&mut self, inputs: &Flow) -> Vec<String> {
        // Now and then there are enough records to fill batches, or the stations' usual bounds.
        let count = self.records.unwrap_or_else(|| match self.rng.u32(..100) {
            0..2 if self.repertoire == Repertoire::Native => self.rng.usize(1500..6000),
            0..12 => self.rng.usize(100..700),
            _ => self.rng.usize(4..20),
        });
        (0..count).map(|number| self.record(inputs, number)).collect()
    }

    fn record(&mut self, inputs: &Flow, number: usize) -> String {
        // `<id>` and `x` are labels that no network mentions. The extra tag may be one that it hides.
        let mut labels = with(self.pick(inputs), "<id>");
        labels.extend(self.chance(30).then(|| "x".into()));
        labels.extend(self.chance(10).then(|| self.pick(TAGS).into()));
        let item = |label: String| match &*label {
            "<id>" | NUMBER => format!("<{}={number}>", name(&label)),
            _ if is_field(&label) => format!("{label}={}", self.field()),
            _ if is_long(&label) || is_double(&label) => {
                format!("<{}={}>", name(&label), self.wide_input(&label))
            }
            _ => format!("<{}={}>", name(&label), self.value()),
        };
        format!("{{{}}}\n", labels.into_iter().map(item).collect::<Vec<_>>().join(", "))
    }

    fn value(&mut self) -> i32 {
        if self.chance(4) { self.pick([i32::MIN, i32::MAX, 65536]) } else { self.rng.i32(-2..7) }
    }

    fn field(&mut self) -> String {
        if !self.has_arrays || self.chance(50) {
            return format!("(int){}", self.value());
        }
        let size = if self.chance(3) { 70 } else { self.rng.usize(2..6) };
        let elements: Vec<_> = (0..size).map(|_| self.value().to_string()).collect();
        format!("(int[{size}]){}", elements.join(","))
    }
}
