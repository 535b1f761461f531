//! The values that a run is given for its parameters, and the messages about them.

use snet_abi::{Kind, LabelKind, LabelPlan, LabelType, Number, ParameterPlan, Plan, Supply};
use snet_formats::{Item, Record, Value};

use crate::words;

/// A value or none for each of a plan's parameters. Those that a box makes have none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameters(Vec<Option<Value>>);

impl Parameters {
    /// Gives each parameter its default value, if it has one.
    pub fn new(plan: &Plan) -> Parameters {
        Parameters(plan.parameters.iter().map(|it| default(plan, it)).collect())
    }

    /// Takes the `NAME=VALUE` of a flag `-p`. A later value replaces an earlier one.
    pub fn set_from_flag(&mut self, plan: &Plan, word: &[u8]) -> Result<(), String> {
        let Some(sign) = word.iter().position(|&byte| byte == b'=') else {
            return Err(format!("`-p` takes NAME=VALUE, not `{}`", String::from_utf8_lossy(word)));
        };
        let position = find(plan, String::from_utf8_lossy(&word[..sign]).trim_matches(['<', '>']))?;
        let (parameter, word) = (&plan.parameters[position], &word[sign + 1..]);
        let value = Value::from_argument(label(plan, parameter).ty, word).map_err(|cause| {
            let advice = if label(plan, parameter).kind == LabelKind::Field
                && word.starts_with(b"@")
            {
                "name a file after `@`, or write the characters like `(char[2])\"@x\"`".to_owned()
            } else {
                format!("write `-p {}`", usage(plan, parameter))
            };
            format!("{}: {cause}; {advice}", subject(plan, parameter))
        })?;
        self.set_at(plan, position, &value)
    }

    pub fn set(&mut self, plan: &Plan, name: &str, value: &Value) -> Result<(), String> {
        self.set_at(plan, find(plan, name)?, value)
    }

    fn set_at(&mut self, plan: &Plan, position: usize, value: &Value) -> Result<(), String> {
        let parameter = &plan.parameters[position];
        let (LabelPlan { kind, ty, .. }, subject) =
            (label(plan, parameter), subject(plan, parameter));
        if *kind != value.kind() {
            let noun = if *kind == LabelKind::Field { "field" } else { "tag" };
            return Err(format!("{subject} is a {noun}; set it as one"));
        }
        let value = if value.has_type(*ty) { Ok(value.clone()) } else { value.converted(*ty) };
        self.0[position] = Some(value.map_err(|problem| format!("{subject} {problem}"))?);
        Ok(())
    }

    /// Fails if a required parameter lacks a value. `advice` gets the name of its label, and its form in a flag.
    pub fn check(&self, plan: &Plan, advice: impl Fn(&str, &str) -> String) -> Result<(), String> {
        let mut all = plan.parameters.iter().zip(&self.0);
        match all.find(|(it, value)| it.supply == Supply::Required && value.is_none()) {
            Some((it, _)) => Err(format!(
                "{} has no value; {}",
                subject(plan, it),
                advice(&label(plan, it).name, &usage(plan, it))
            )),
            None => Ok(()),
        }
    }

    /// Like [`check`](Self::check), after the flags of a command line.
    pub fn check_flags(&self, plan: &Plan) -> Result<(), String> {
        self.check(plan, |_, usage| format!("give it one with `-p {usage}`"))
    }

    /// The values as a record, short enough for a message. `None` if there are none.
    pub fn show(&self, plan: &Plan) -> Option<String> {
        let values = plan.parameters.iter().zip(&self.0);
        let items = Vec::from_iter(values.filter_map(|(it, value)| {
            Some(Item { name: &label(plan, it).name, value: value.as_ref()?.as_ref() })
        }));
        (!items.is_empty()).then(|| words::record(&items, []))
    }

    /// Each value with the position of its parameter.
    pub fn into_values(self) -> impl Iterator<Item = (usize, Value)> {
        self.0.into_iter().enumerate().filter_map(|(position, value)| Some((position, value?)))
    }
}

fn label<'p>(plan: &'p Plan, parameter: &ParameterPlan) -> &'p LabelPlan {
    &plan.labels[parameter.label as usize]
}

fn default(plan: &Plan, parameter: &ParameterPlan) -> Option<Value> {
    match &parameter.supply {
        Supply::Required | Supply::Made(_) => None,
        Supply::Number(bits) => Some(Value::tag(
            LabelKind::Tag,
            Number::from_bits(label(plan, parameter).ty.tag()?, *bits),
        )),
        Supply::Text(text) => Some(Value::string(text)),
    }
}

fn subject(plan: &Plan, parameter: &ParameterPlan) -> String {
    format!(
        "{}: the parameter `{}`",
        words::site(plan, parameter.site),
        words::label(plan, parameter.label)
    )
}

/// How `-p` sets the parameter, as in `level=INT`.
fn usage(plan: &Plan, parameter: &ParameterPlan) -> String {
    let LabelPlan { name, ty, .. } = label(plan, parameter);
    let form = match ty {
        LabelType::Tag(ty) => ty.name().to_owned(),
        LabelType::Field(Some(ty)) if !ty.element.is_char() => {
            ty.element.name().replace(' ', "_") + if ty.is_array { ",..." } else { "" }
        }
        LabelType::Field(_) => "text".to_owned(),
    };
    format!("{name}={}", form.to_uppercase())
}

/// The position of a parameter that may be given a value.
fn find(plan: &Plan, name: &str) -> Result<usize, String> {
    let Some(position) = plan.parameters.iter().position(|it| label(plan, it).name == name) else {
        let settable = plan.parameters.iter().filter(|it| !matches!(it.supply, Supply::Made(_)));
        let names =
            Vec::from_iter(settable.map(|it| format!("`{}`", label(plan, it).name))).join(", ");
        let advice = match &*names {
            "" => format!("it takes none, unless its source declares one like `param {name};`"),
            _ => format!("it takes {names}"),
        };
        return Err(format!("net `{}` has no parameter `{name}`; {advice}", plan.name));
    };
    match &plan.parameters[position] {
        made @ &ParameterPlan { supply: Supply::Made(station), .. } => Err(format!(
            "{} is made by box `{}`; leave it out",
            subject(plan, made),
            maker(plan, station).0
        )),
        _ => Ok(position),
    }
}

/// The name and the place of the box at a maker's station.
pub fn maker(plan: &Plan, station: u32) -> (&str, &str) {
    match &plan.stations[station as usize].kind {
        Kind::Box(call) => (&call.name, words::site(plan, call.site)),
        _ => unreachable!("a maker is a box"),
    }
}

/// The stations of the makers, in the order in which they must run.
pub fn makers(plan: &Plan) -> Vec<u32> {
    let mut stations = Vec::new();
    for parameter in &plan.parameters {
        if let Supply::Made(station) = parameter.supply
            && !stations.contains(&station)
        {
            stations.push(station);
        }
    }
    stations
}

/// The values that a maker has emitted, each with the position of its parameter. `first` is the first
/// of its `count` records.
pub fn made(
    plan: &Plan,
    station: u32,
    first: &Record,
    count: usize,
) -> Result<Vec<(usize, Value)>, String> {
    let own =
        plan.parameters.iter().enumerate().filter(|(_, it)| it.supply == Supply::Made(station));
    let value = |(position, parameter): (usize, &ParameterPlan)| {
        let LabelPlan { name, kind, .. } = label(plan, parameter);
        let value = first.get(name, *kind).filter(|_| count == 1).ok_or_else(|| {
            let ((maker, site), shown) = (self::maker(plan, station), kind.spell(name));
            format!("{site}: box `{maker}` emitted {count} records, but must emit exactly one to make the parameter `{shown}`")
        })?;
        Ok((position, value.to_owned()))
    };
    own.map(value).collect()
}

/// The part of a program's help that lists its parameters. It is empty if there are none.
pub fn help(plan: &Plan) -> String {
    let row = |parameter: &ParameterPlan| {
        let name = &label(plan, parameter).name;
        let flag = format!("-p {}", usage(plan, parameter));
        match (&parameter.supply, default(plan, parameter)) {
            (&Supply::Made(station), _) => {
                (name.clone(), format!("made by box `{}`", maker(plan, station).0))
            }
            (_, None) => (flag, "required".to_owned()),
            (_, Some(value)) => {
                let record = words::record(&[Item { name, value: value.as_ref() }], []);
                let shown =
                    record.split_once('=').map_or("", |it| it.1).trim_end_matches(['>', '}']);
                (flag, format!("default: {shown}"))
            }
        }
    };
    let rows = Vec::from_iter(plan.parameters.iter().map(row));
    let Some(width) = rows.iter().map(|row| row.0.len()).max() else { return String::new() };
    let lines: String =
        rows.iter().map(|(flag, about)| format!("  {flag:width$}  {about}\n")).collect();
    format!("\nParameters:\n{lines}")
}
