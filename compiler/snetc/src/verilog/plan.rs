//! Describes a network to the code that reads and writes records for every target.

use snet_abi::{Home, Kind, LabelPlan, ParameterPlan, Plan, StationPlan, Supply};
use snet_net::{Label, Module};

/// The whole circuit counts as one station, through which inherited labels reach the output.
pub fn of(module: &Module) -> Plan {
    let labels = module.labels.table().iter().map(|(label, data)| LabelPlan {
        name: data.name.clone(),
        kind: data.kind,
        ty: module.labels.type_of(label),
        is_internal: false,
    });
    let parameters = module.parameters.iter().map(|parameter| ParameterPlan {
        label: parameter.label.0,
        site: parameter.site.0,
        supply: match parameter.supply {
            snet_net::Supply::Number(default) => Supply::Number(default.bits()),
            _ => Supply::Required,
        },
    });
    let circuit = StationPlan {
        kind: Kind::Output,
        layout: 0,
        stars: 0,
        splits: 0,
        split_tags: Vec::new(),
        site: None,
        home: Home::Rank(0),
        reorder_buffers: Vec::new(),
        run: None,
        run_tiles: None,
        ports: Vec::new(),
    };
    let number = |label: Label| label.0;
    Plan {
        name: module.name.clone(),
        labels: labels.collect(),
        sites: module.sites.values().map(ToString::to_string).collect(),
        layouts: Vec::new(),
        common: 0,
        stations: vec![circuit],
        inputs: module.inputs.iter().map(|input| input.iter().map(number).collect()).collect(),
        declared: module.declared,
        parameters: parameters.collect(),
        from: module.streams.from,
        to: module.streams.to,
        columns: module.streams.columns.iter().copied().map(number).collect(),
        dynamic_boxes: Vec::new(),
    }
}
