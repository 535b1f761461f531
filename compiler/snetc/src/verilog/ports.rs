//! Finds the mistakes in the ports of the user's modules among Verilator's messages about the design.
//!
//! Verilator only warns of a wrong width or direction, and then simulates with wrong numbers.

use snet_net::Module;
use snet_verilog::{BoxPort, Design};

use crate::report::{Error, Result};

/// The name under which Verilator reads the design.
pub const FILE: &str = "net.v";

pub fn check(module: &Module, design: &Design, messages: &str) -> Result<()> {
    let lines = Vec::from_iter(design.text.lines());
    let mistake = |message| {
        let (line, complaint) = connection(&lines, message)?;
        let name = lines[line].trim_start().strip_prefix('.')?.split_once('(')?.0;
        let instance = lines[..line].iter().rev().find_map(|it| it.strip_prefix("  \\"))?;
        let decl = module.boxes.values().find(|it| instance.split(' ').next() == Some(&it.name))?;
        let ports = design.boxes.get(&decl.name)?;
        let port = ports.iter().find(|port| port.name == name)?;
        Some(format!(
            "{}: the module of box `{}` {complaint} `{name}`, which must be `{}`\nhelp: its ports are {}",
            module.sites[decl.site],
            decl.name,
            port.declaration(),
            Vec::from_iter(ports.iter().map(BoxPort::declaration)).join(", ")
        ))
    };
    messages.lines().find_map(mistake).map_or(Ok(()), |message| Err(Error::Failed(message)))
}

/// The index of the line that may connect the port that a message is about, and what is wrong with that port.
fn connection(lines: &[&str], message: &str) -> Option<(usize, &'static str)> {
    let (kind, rest) = message.strip_prefix('%')?.split_once(": ")?;
    let number = rest.strip_prefix(FILE)?.split(':').nth(1)?.parse::<usize>().ok()?;
    let line = number.checked_sub(1).filter(|&it| it < lines.len())?;
    let wrong_direction = "has the wrong direction for the port";
    match kind.split_once('-')?.1 {
        "PINNOTFOUND" => Some((line, "lacks the port")),
        "ASSIGNIN" | "PORTSHORT" => Some((line, wrong_direction)),
        "UNDRIVEN" => {
            let wire = format!("({})", lines[line].strip_suffix(';')?.rsplit(' ').next()?);
            let connects = |it: &&str| it.trim_start().starts_with('.') && it.contains(&wire);
            Some((lines.iter().position(connects)?, wrong_direction))
        }
        code if code.starts_with("WIDTH") => Some((line, "has the wrong width for the port")),
        _ => None,
    }
}
