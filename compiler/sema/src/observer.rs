//! The observers that metadata puts around boxes and nets.

use snet_net::{Destination, Detail, Observer, Side};
use snet_syntax::{Code, Diagnostic, Span};

use crate::expand::Expander;
use crate::metadata::Keys;
use crate::network::NodeId;
use crate::scope::Definition;

impl Expander<'_> {
    /// Gives one use of a definition its observers.
    pub fn observe(&mut self, node: NodeId, def: &Definition, span: Span) {
        if let Some(enabled) = switch(&def.keys, "observer")
            && let Err(diagnostic) = self.add_observers(node, def, span, enabled)
        {
            self.report(diagnostic);
        }
    }

    fn add_observers(
        &mut self,
        node: NodeId,
        Definition { name, keys, .. }: &Definition,
        span: Span,
        enabled: Span,
    ) -> Result<(), Diagnostic> {
        let sides =
            [("both", &Side::ALL[..]), ("before", &[Side::Before]), ("after", &[Side::After])];
        let sides = one_of(keys, "observer_type", sides)?;
        let detail = one_of(keys, "observer_data", Detail::ALL.map(|it| (it.name(), it)))?;
        let destination = destination(keys, enabled)?;
        for &side in sides {
            let observer = Observer {
                position: name.text.clone(),
                side,
                detail,
                code: keys.get("observer_code").map(|code| code.0.clone()),
                destination: destination.clone(),
                interactive: switch(keys, "observer_interactive").is_some(),
                site: self.site(span),
            };
            self.nodes[node].observers.push(observer);
            self.size += 1;
        }
        Ok(())
    }
}

/// Where a key that needs no value is set, unless it is set to `false`.
fn switch(keys: &Keys, key: &str) -> Option<Span> {
    keys.get(key).filter(|(value, _)| value.trim() != "false").map(|&(_, span)| span)
}

/// The first option is the default.
fn one_of<T: Copy>(keys: &Keys, key: &str, options: [(&str, T); 3]) -> Result<T, Diagnostic> {
    let Some((value, span)) = keys.get(key) else { return Ok(options[0].1) };
    options.iter().find(|option| option.0 == value.trim()).map(|option| option.1).ok_or_else(|| {
        let [a, b, c] = options.map(|option| option.0);
        Diagnostic::error(Code::Metadata, format!("`{value}` is not a value of `{key}`"))
            .at(*span, "")
            .help(format!("write `{a}`, `{b}` or `{c}`"))
    })
}

fn destination(keys: &Keys, enabled: Span) -> Result<Destination, Diagnostic> {
    if let Some((path, _)) = keys.get("observer_file") {
        return Ok(Destination::File(path.clone()));
    }
    let Some((port, span)) = keys.get("observer_port") else {
        return Err(Diagnostic::warning(Code::Metadata, "the observer has nowhere to report")
            .at(enabled, "it is left out")
            .help("add the key `observer_file` or `observer_port`"));
    };
    let port = port.trim().parse().ok().filter(|&port| port > 0).ok_or_else(|| {
        Diagnostic::error(Code::Metadata, format!("`{port}` is not a port"))
            .at(*span, "")
            .help("write a number from 1 to 65535")
    })?;
    let address = keys.get("observer_address").map_or("localhost", |address| address.0.trim());
    Ok(Destination::Tcp { address: address.to_owned(), port })
}
