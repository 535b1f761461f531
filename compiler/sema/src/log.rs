//! `--log`, which puts observers around the components that it names.

use snet_net::{Destination, Detail, Observer, Side};
use snet_syntax::{Code, Diagnostic, Span};

use crate::expand::Expander;
use crate::network::NodeId;

/// What the user asked to have logged, and whether anything was.
pub struct Request {
    /// A name, `LINE`, `LINE:COLUMN` or `FILE:LINE:COLUMN`.
    pub component: String,
    pub met: bool,
}

impl Request {
    pub fn complaint(&self) -> Option<Diagnostic> {
        let message = format!("`--log {}` fits no component of the top net", self.component);
        let help = "name a box or net, or give the LINE or LINE:COLUMN at which a component starts";
        (!self.met).then(|| Diagnostic::error(Code::Undefined, message).help(help))
    }
}

impl Expander<'_> {
    /// Puts observers around a box, net, filter or synchrocell, if a `--log` flag names it.
    pub fn log_if_asked(&mut self, node: NodeId, name: &str, span: Span) {
        if self.program.logs.is_empty() {
            return;
        }
        let at = self.program.sources.position(span);
        let place = format!("{}:{}", at.line, at.column);
        let whole = format!("{}:{place}", at.path.display());
        let spellings = [name, &at.line.to_string(), &place, &whole];
        let requests = self.program.logs.iter_mut();
        let fitting = requests.filter(|request| spellings.contains(&request.component.as_str()));
        if fitting.map(|request| request.met = true).count() == 0 {
            return;
        }
        for side in Side::ALL {
            let observer = Observer {
                position: name.to_owned(),
                side,
                detail: Detail::AllValues,
                code: None,
                destination: Destination::Log,
                interactive: false,
                site: self.site(span),
            };
            self.nodes[node].observers.push(observer);
        }
    }
}
