//! Prints a sample as the slides would: with their operators, and each definition after its use.

use super::tree::{Net, Sample};

pub fn source(sample: &Sample, name: &str) -> String {
    let (generic, net) = sample.as_printed(|net| print(net, &mut Vec::new()));
    let define = |(heading, body)| format!("{heading} = {body}\n");
    let mut definitions: Vec<_> = generic.into_iter().map(define).collect();
    let topology = print(&net, &mut definitions);
    let top = match &sample.declared {
        Some(inputs) => format!("net {name}{} connect", sample.net.signature(inputs)),
        None => format!("{name} ="),
    };
    // The top net is the last.
    let definitions: String = definitions.into_iter().rev().collect();
    format!("{}{definitions}{}{top} {topology}\n", crate::CLASSIC_MARK, sample.declarations())
}

/// Returns the topology, and appends the definitions that it needs.
fn print(net: &Net, definitions: &mut Vec<String>) -> String {
    match net {
        Net::Leaf(text) => match text.strip_prefix("[| ").and_then(|it| it.strip_suffix(" |]")) {
            Some(patterns) => format!("sync{{{}}}", patterns.replace("}, {", "}{")),
            None => text.clone(),
        },
        Net::Filter(pattern, cases) => {
            let cases: Vec<_> = cases.iter().map(|case| rename_fields(&case.print())).collect();
            format!("[{} → {}]", pattern.replace(',', ""), cases.join(" else "))
        }
        Net::Call { name, .. } if is_defined(name, definitions) => name.clone(),
        Net::Call { name, signature, keys } => {
            let signature = signature.replace('(', "{").replace(')', "}");
            definitions.push(match definitions.len() % 2 {
                0 => format!("{name} : {}\n", signature.replace("->", "→")),
                _ => format!("box {name}({signature});\n"),
            });
            definitions.extend(Net::metadata("box", name, keys));
            name.clone()
        }
        Net::Infix(operator, operands) => {
            let operands: Vec<_> = operands.iter().map(|net| print(net, definitions)).collect();
            format!("({})", operands.join(&format!("\n  {} ", twin(operator))))
        }
        Net::Postfix(operand, text) => {
            let (operator, rest) = text.split_once(' ').expect("an operator has an argument");
            let operand = print(operand, definitions);
            match (operator, rest.strip_prefix("{<").and_then(|it| it.strip_suffix(">}"))) {
                ("*" | "**", Some(tag)) if !tag.contains('<') => {
                    format!("({operand} {} <{tag}>)", twin(operator))
                }
                ("*" | "**", _) => format!("({operand} {} ({rest}))", twin(operator)),
                _ => format!("({operand} {} {rest})", twin(operator)),
            }
        }
        Net::Seeded(body, seed) => {
            format!("({} fold {})", print(body, definitions), print(seed, definitions))
        }
        Net::Generic(name, arguments) => {
            let arguments: Vec<_> = arguments.iter().map(|net| print(net, definitions)).collect();
            format!("{name}[{}]", arguments.join("; "))
        }
        Net::Signed(body, inputs) => {
            let topology = print(body, definitions);
            let name = format!("inner{}", definitions.len());
            definitions.push(format!("net {name}{} connect {topology}\n", body.signature(inputs)));
            name
        }
        Net::Observed(body, keys) => {
            let topology = print(body, definitions);
            let name = format!("inner{}", definitions.len());
            definitions.push(format!("{name} = {topology}\n"));
            definitions.extend(Net::metadata("net", &name, keys));
            name
        }
    }
}

fn is_defined(name: &str, definitions: &[String]) -> bool {
    let heads = [format!("{name} :"), format!("box {name}(")];
    definitions.iter().any(|definition| heads.iter().any(|head| definition.starts_with(head)))
}

/// The classic operator that means the same as a standard one.
fn twin(operator: &str) -> &str {
    match operator {
        "|" => "||",
        "||" => "|",
        "*" => "**",
        "**" => "*",
        "!" => "!!",
        "!!" => "!",
        "!@" => "!!@",
        other => other,
    }
}

/// No tag is named like a field.
fn rename_fields(text: &str) -> String {
    ["f", "g", "h"]
        .iter()
        .fold(text.to_owned(), |text, f| text.replace(&format!("{f}="), &format!("{f}<-")))
}
