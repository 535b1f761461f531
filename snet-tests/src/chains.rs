//! Networks of any length, whose compile time must grow no faster than they do.

#[derive(Clone, Copy, Debug)]
pub enum Chain {
    GuardedFilters,
    Branches,
    Choices,
}

impl Chain {
    pub const ALL: [Chain; 3] = [Chain::GuardedFilters, Chain::Branches, Chain::Choices];

    pub fn source(self, length: usize) -> String {
        let link = |i: usize| match self {
            Chain::GuardedFilters => format!(
                "[{{<x>}} -> if <x % {} == 0> then {{<x = x / 2 + {i}>}} else {{<x = x * 3 % 9973>}}]",
                i % 7 + 2
            ),
            Chain::Branches => format!("[{{<t{i}>}} -> {{<x = t{i} * 3 + {i}>}}]"),
            Chain::Choices => format!(
                "([{{<a>}} -> {{<b = (a * 3 + {i}) % 9973>}}] | [{{<b>}} -> {{<a = b + {i}>}}])"
            ),
        };
        let operator = if matches!(self, Chain::Branches) { "\n | " } else { "\n .. " };
        let links: Vec<_> = (0..length).map(link).collect();
        format!("net chain connect {};\n", links.join(operator))
    }

    /// Twenty records in the text format, which take different ways.
    pub fn input(self, length: usize) -> String {
        let record = |i: usize| match self {
            Chain::GuardedFilters => format!("{{<x={i}>}}\n"),
            Chain::Branches => format!("{{<t{}={i}>}}\n", i * (length - 1) / 19),
            Chain::Choices => format!("{{<{}={i}>}}\n", ["a", "b"][i % 2]),
        };
        (0..20).map(record).collect()
    }
}
