//! The limits that `-c` puts on the calls under way in each box.

use std::collections::BTreeMap;

use snet_abi::{Kind, Plan};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Concurrency {
    pub default: Option<u32>,
    pub by_name: BTreeMap<String, u32>,
}

impl Concurrency {
    /// `D` after a number asks for outputs in order, which they always are.
    pub fn parse(spec: &str, plan: &Plan) -> Result<Concurrency, String> {
        let mut limits = Concurrency::default();
        for part in spec.split_whitespace() {
            let (calls, names) =
                part.split_once(':').map_or((part, None), |(calls, names)| (calls, Some(names)));
            let calls =
                calls.strip_suffix('D').unwrap_or(calls).parse().ok().filter(|&calls| calls > 0);
            let calls = calls
                .ok_or_else(|| format!("`-c` takes limits such as \"16 3:f,g\", not `{part}`"))?;
            for name in names.into_iter().flat_map(|names| names.split(',')) {
                let is_it = |kind: &Kind| matches!(kind, Kind::Box(call) if call.name == name);
                if !plan.stations.iter().any(|station| is_it(&station.kind)) {
                    return Err(format!("`-c` names `{name}`, which is no box of this network"));
                }
                limits.by_name.insert(name.to_owned(), calls);
            }
            if names.is_none() {
                limits.default = Some(calls);
            }
        }
        Ok(limits)
    }

    pub fn of(&self, name: &str) -> Option<u32> {
        self.by_name.get(name).copied().or(self.default)
    }
}
