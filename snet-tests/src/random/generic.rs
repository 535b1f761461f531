//! Rewrites a network so that some of its parts are uses of generic nets, with the same meaning.

use super::tree::Net;

/// Of the filters, synchrocells and combinators, in percent.
const SHARE: u32 = 30;

/// The generic nets, as a heading and a body each, and the network that uses them. `print` spells a
/// topology that needs no definitions.
pub fn rewrite(net: &Net, seed: u64, print: fn(&Net) -> String) -> (Vec<(String, String)>, Net) {
    let mut rewriter = Rewriter { rng: fastrand::Rng::with_seed(seed), print, nets: Vec::new() };
    let mut net = net.clone();
    net.visit(&mut |part| rewriter.consider(part));
    let named = |(number, (formals, body))| (format!("generic{number}[{formals}]"), body);
    (rewriter.nets.into_iter().enumerate().map(named).collect(), net)
}

struct Rewriter {
    rng: fastrand::Rng,
    print: fn(&Net) -> String,
    /// The declared arguments and the body of each generic net.
    nets: Vec<(String, String)>,
}

impl Rewriter {
    fn consider(&mut self, part: &mut Net) {
        if self.rng.u32(..100) >= SHARE {
            return;
        }
        let mut shell = part.clone();
        let operands: &mut [Net] = match &mut shell {
            Net::Leaf(_) | Net::Filter(..) => &mut [],
            Net::Infix(_, operands) => operands,
            Net::Postfix(operand, _) => std::slice::from_mut(operand),
            _ => return,
        };
        let (mut formals, mut arguments) = (Vec::new(), Vec::new());
        for (index, operand) in operands.iter_mut().enumerate() {
            formals.push(format!("part{index}"));
            arguments.push(std::mem::replace(operand, Net::Leaf(format!("part{index}"))));
        }
        let mut body = (self.print)(&shell);
        for extract in [extract_tag, extract_field, extract_constant] {
            if let Some((formal, argument)) = extract(&mut body) {
                formals.push(formal.to_owned());
                arguments.push(Net::Leaf(argument));
            }
        }
        if formals.is_empty() {
            return;
        }
        // Parts of the same shape share a net, which is then often used in its own argument.
        let net = (formals.join("; "), body);
        let number = self.nets.iter().position(|known| *known == net).unwrap_or_else(|| {
            self.nets.push(net);
            self.nets.len() - 1
        });
        *part = Net::Generic(format!("generic{number}"), arguments);
    }
}

/// The names and numbers of a text, with their offsets. A binding tag's name includes the `#`.
fn words(text: &str) -> impl DoubleEndedIterator<Item = (usize, &str)> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_#".contains(c));
    let offset = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    words.filter(|word| !word.is_empty()).map(move |word| (offset(word), word))
}

fn rename(body: &mut String, old: &str, new: &str) {
    let places: Vec<_> = words(body).rev().filter(|word| word.1 == old).map(|it| it.0).collect();
    places.into_iter().for_each(|at| body.replace_range(at..at + old.len(), new));
}

/// Each of these makes one thing in a body an argument, and gives its declaration and its value.
type Extracted = Option<(&'static str, String)>;

fn extract_tag(body: &mut String) -> Extracted {
    let is_tag =
        |word: &str| word.starts_with(char::is_alphabetic) && body.contains(&format!("<{word}>"));
    let tag = words(body).find(|word| is_tag(word.1))?.1.to_owned();
    rename(body, &tag, "any_tag");
    Some(("<any_tag>", format!("<{tag}>")))
}

/// No tag is named like a field.
fn extract_field(body: &mut String) -> Extracted {
    let field = words(body).find(|word| ["f", "g", "h"].contains(&word.1))?.1.to_owned();
    rename(body, &field, "any_field");
    Some(("{any_field}", format!("{{{field}}}")))
}

fn extract_constant(body: &mut String) -> Extracted {
    let is_integer = |&(at, word): &(usize, &str)| {
        word.parse::<i32>().is_ok()
            && body[..at].ends_with([' ', '(', '='])
            && !body[at + word.len()..].starts_with('.')
    };
    let (at, number) = words(body).find(is_integer).map(|(at, word)| (at, word.to_owned()))?;
    body.replace_range(at..at + number.len(), "any_number");
    Some(("int any_number", number))
}
