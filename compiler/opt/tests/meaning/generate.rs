//! Random IR over a handful of labels. Nothing is type-checked, so that faults are common.

use fastrand::Rng;
use snet_net::TagType::{self, Double, Int, Long};

const TAGS: [&str; 3] = ["<a>", "<b>", "<c>"];
const FIELDS: [&str; 2] = ["f", "g"];
/// Only filters use these two.
const LONG_TAG: &str = "<l>";
const DOUBLE_TAG: &str = "<d>";
const INTS: [i32; 9] = [0, 0, 1, 1, 2, 3, -1, i32::MIN, i32::MAX];
const LONGS: [i64; 9] = [0, 1, 2, -1, 64, 1 << 32, (1 << 53) + 1, i64::MIN, i64::MAX];
/// Doubles as the `net` dialect spells them.
const DOUBLES: [&str; 9] = ["0.0", "-0.0", "1.0", "-1.0", "0.1", "1e16", "1e300", "inf", "NaN"];
/// Doubles as records spell them.
const INPUT_DOUBLES: [&str; 8] = ["0.0", "-0.0", "1.0", "0.1", "-2.5", "-inf", "nan", "-nan"];

pub struct Generator(pub Rng);

impl Generator {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.0.usize(..items.len())]
    }

    fn several(&mut self, most: usize, mut item: impl FnMut(&mut Self) -> String) -> Vec<String> {
        (0..self.0.usize(1..=most)).map(|_| item(self)).collect()
    }

    /// Draws each tag and field with this probability, and rarely a binding tag.
    fn labels(&mut self, chance: f32) -> Vec<&'static str> {
        let plain = TAGS.into_iter().chain(FIELDS).map(|label| (label, chance));
        plain.chain([("<#k>", 0.03)]).filter(|it| self.0.f32() < it.1).map(|it| it.0).collect()
    }

    fn set(&mut self, chance: f32) -> String {
        format!("{{{}}}", self.labels(chance).join(", "))
    }

    /// The text of a module, and some records that pass its check on input.
    pub fn sample(&mut self) -> (String, Vec<String>) {
        let variant = |it: &mut Self| [it.labels(0.7), vec![LONG_TAG, DOUBLE_TAG]].concat();
        let variants: Vec<_> = (0..self.0.usize(1..3)).map(|_| variant(self)).collect();
        let declared = self.0.u8(..4) > 0;
        let records = (0..10).map(|_| {
            let mut labels = variants[self.0.usize(..variants.len())].clone();
            labels.retain(|label| declared || label.contains('#') || self.0.u8(..6) > 0);
            let extra = self.pick(&[TAGS[0], TAGS[1], FIELDS[0]]);
            labels.extend((!labels.contains(&extra) && self.0.bool()).then_some(extra));
            let item = |label: &&str| match label.strip_suffix('>') {
                Some(tag) if *label == LONG_TAG => format!("{tag}={}>", self.pick(&LONGS)),
                Some(tag) if *label == DOUBLE_TAG => {
                    format!("{tag}={}>", self.pick(&INPUT_DOUBLES))
                }
                Some(tag) => format!("{tag}={}>", self.0.i32(-1..4)),
                None => format!("{label}=(int){}", self.0.u8(..)),
            };
            format!("{{{}}}\n", labels.iter().map(item).collect::<Vec<_>>().join(", "))
        });
        let records = records.collect();
        let inputs: Vec<_> = variants.iter().map(|it| format!("{{{}}}", it.join(", "))).collect();
        let (declared, depth) = (if declared { "declared" } else { "" }, self.0.u32(1..4));
        let head = format!("net t type {LONG_TAG} long type {DOUBLE_TAG} double");
        let mut term = self.term(depth);
        if self.0.u8(..6) == 0 {
            let (wrappings, after) = (self.0.u32(..4), self.any(1));
            term = format!("serial {{ {term} {} {after} }}", self.around_fold(wrappings));
        }
        (format!("{head} input {declared} [{}] {term}", inputs.join(", ")), records)
    }

    /// A fold within so many combinators. None is a feedback, which may not hold one.
    fn around_fold(&mut self, depth: u32) -> String {
        let Some(less) = depth.checked_sub(1) else { return self.fold() };
        let inner = self.around_fold(less);
        match self.0.u8(..7) {
            0..3 => format!(
                "{} {} {inner}",
                self.pick(&["split", "ordered split"]),
                self.pick(&["<a>", "<b>", "f"])
            ),
            3 => format!("hide {{{}}} {inner}", self.pick(&["<a>", "<b>, f", "<c>"])),
            4 => format!(
                "choice [{} -> 0, {{}} -> 1] {{ 0: {inner} 1: {} }}",
                self.set(0.3),
                self.filter()
            ),
            _ => format!("serial {{ {} {inner} {} }}", self.filter(), self.filter()),
        }
    }

    /// A fold whose state is `<c>`.
    fn fold(&mut self) -> String {
        let op = self.pick(&["add", "sub", "xor", "min", "mul"]);
        let body = match self.0.bool() {
            true => format!("filter {{ emit [{{<c> = {op}(<c>@, {})}}] }}", self.number(Int, 1)),
            false => self.filter(),
        };
        let until = if self.0.u8(..4) == 0 { "until {<c>} if gt(<c>, 1)" } else { "" };
        format!("fold from {{ emit [{{<c> = {}}}] }} {until} {body}", self.number(Int, 0))
    }

    fn term(&mut self, depth: u32) -> String {
        let Some(less) = depth.checked_sub(1) else {
            return match self.0.u8(..16) {
                0 => "identity".to_owned(),
                1 => self.cell(),
                2 if self.0.bool() => "observe before t allvalues file log".to_owned(),
                _ => self.filter(),
            };
        };
        match self.0.u8(..22) {
            0..7 => format!("serial {{ {} }}", self.several(4, |it| it.any(less)).join(" ")),
            7..11 => self.choice(less),
            11 | 12 => format!("ordered {}", self.term(depth)),
            13 => format!("split {} {}", self.pick(&TAGS), self.any(less)),
            14 => format!("hide {{{}}} {}", self.pick(&["<a>", "<b>, f", "g"]), self.any(less)),
            15 => format!("star [{}] {}", self.pattern(), self.any(less)),
            16 => format!("feedback [{}] {}", self.pattern(), self.any(less)),
            17 => format!("ordered split {} ordered {}", self.pick(&TAGS), self.choice(less)),
            18 | 19 => {
                let split = self.pick(&["split <a>", "ordered split <a>"]);
                format!("serial {{ {split} {} {split} {} }}", self.keyed(less), self.keyed(less))
            }
            20 => self.state_loop(less),
            _ => format!("star [{{f, <a>}}] {}", self.cell()),
        }
    }

    /// A star in which `<a>` is the state, `<b>` a sample and `<c>` a result, after a filter that
    /// mostly makes such records.
    fn state_loop(&mut self, depth: u32) -> String {
        let record = |it: &mut Self| {
            let value = it.number(Int, 1);
            match it.0.u8(..10) {
                0..3 => format!("{{-<b>, -<c>, <a> = {value}}}"),
                3..6 => format!("{{-<a>, -<c>, <b> = {value}}}"),
                6..9 => format!("{{-<a>, -<b>, <c> = {value}}}"),
                _ => {
                    let mut form = Generator(it.0.fork());
                    it.output(&mut form)
                }
            }
        };
        let [source, step] = [(); 2].map(|()| {
            let [yes, no] = [(); 2].map(|()| self.several(2, record).join(", "));
            format!("filter {{ if {} emit [{yes}] emit [{no}] }}", self.condition(1))
        });
        let before = if self.0.u8(..4) == 0 { self.any(depth) } else { String::new() };
        let exits = self.pick(&["{<c>}", "{<c>}", "{<c>}, {<a>} if gt(<a>, 1)"]);
        let cell = self.pick(&["{<a>}, {<b>}", "{<b>}, {<a>}"]);
        format!(
            "serial {{ {source} star [{exits}] serial {{ cell [{cell}]
               choice [{{<a>, <b>}} -> 1, {{}} -> 0] {{ 0: identity 1: serial {{ {before} {step} }} }}
             }} }}"
        )
    }

    fn any(&mut self, most: u32) -> String {
        let depth = self.0.u32(..=most);
        self.term(depth)
    }

    /// The operand of a split. It often has state, since the optimiser drops a split around a
    /// stateless one.
    fn keyed(&mut self, most: u32) -> String {
        let cell = if self.0.bool() { self.cell() } else { String::new() };
        format!("serial {{ {cell} {} }}", self.any(most))
    }

    fn cell(&mut self) -> String {
        let second = if self.0.bool() { "{<a>}".into() } else { self.pattern() };
        format!("cell {} [{{f}}, {second}]", self.pick(&["", "merges"]))
    }

    fn choice(&mut self, depth: u32) -> String {
        let common = if self.0.u8(..4) == 0 { self.filter() } else { String::new() };
        let branches = self.several(3, |it| format!("serial {{ {} {common} }}", it.any(depth)));
        let mut routes = self.several(3, |it| it.set(0.3));
        routes.extend((self.0.u8(..4) > 0).then(|| "{}".to_owned()));
        let count = branches.len();
        let routes = routes.iter().enumerate().map(|(i, set)| format!("{set} -> {}", i % count));
        let branches = branches.iter().enumerate().map(|(i, branch)| format!("{i}: {branch} "));
        let routes = routes.collect::<Vec<_>>().join(", ");
        format!("choice [{routes}] {{ {} }}", branches.collect::<String>())
    }

    fn pattern(&mut self) -> String {
        let tag = self.pick(&TAGS);
        match self.0.u8(..6) {
            0 => format!("{{{tag}}} if gt({tag}, 1)"),
            1 => format!("{{{tag}}} if gt(div(3, {tag}), 1)"),
            _ => self.set(0.3),
        }
    }

    fn filter(&mut self) -> String {
        // Cases often make the same labels, as if-conversion needs.
        let (form, guards) = (self.0.u64(..), self.pick(&[0, 0, 0, 1, 1, 2]));
        let mut text = String::new();
        for case in 0..=guards {
            if case < guards {
                text += &format!("if {} ", self.condition(2));
            }
            let mut form =
                Generator(if self.0.bool() { Rng::with_seed(form) } else { self.0.fork() });
            let outputs: Vec<_> =
                (0..form.pick(&[0, 1, 1, 1, 1, 1, 1, 2])).map(|_| self.output(&mut form)).collect();
            text += &format!("emit [{}] ", outputs.join(", "));
        }
        format!("filter {{ {text}}}")
    }

    fn output(&mut self, form: &mut Generator) -> String {
        let mut items: Vec<_> = form.labels(0.15).iter().map(|label| format!("-{label}")).collect();
        for label in form.labels(0.3) {
            let value = match (self.0.u8(..4), FIELDS.contains(&label)) {
                (0, _) => format!("{label}@"),
                (_, true) => format!("{}@", form.pick(&FIELDS)),
                (_, false) => self.number(Int, 2),
            };
            items.push(format!("{label} = {value}"));
        }
        for (label, ty) in [(LONG_TAG, Long), (DOUBLE_TAG, Double)] {
            if form.0.u8(..4) == 0 {
                items.push(format!("{label} = {}", self.number(ty, 2)));
            }
        }
        format!("{{{}}}", items.join(", "))
    }

    fn number(&mut self, ty: TagType, depth: u32) -> String {
        let less = depth.saturating_sub(1);
        let operand = |it: &mut Self| it.number(ty, less);
        match self.0.u8(..if depth == 0 { 2 } else { 9 }) {
            0 => match ty {
                Int => self.pick(&INTS).to_string(),
                Long => format!("{}L", self.pick(&LONGS)),
                Double => self.pick(&DOUBLES).to_owned(),
            },
            1 => match ty {
                Int => format!("{}@", self.pick(&TAGS)),
                Long => format!("{LONG_TAG}@"),
                Double => format!("{DOUBLE_TAG}@"),
            },
            2 => {
                let ops = ["neg", "abs", "complement"];
                let op = self.pick(if ty == Double { &ops[..2] } else { &ops });
                format!("{op}({})", operand(self))
            }
            3 => self.select(less, operand),
            4 => {
                let others = Vec::from_iter(TagType::ALL.into_iter().filter(|&other| other != ty));
                let from = self.pick(&others);
                format!("{}({})", ty.name(), self.number(from, less))
            }
            _ => {
                let op = match (ty, self.0.u8(..4)) {
                    (Double, _) => self.pick(&["add", "sub", "mul", "fdiv", "min", "max"]),
                    (_, 0) => self.pick(&["shl", "shr", "and", "xor", "or"]),
                    _ => self.pick(&["add", "sub", "mul", "div", "rem", "min", "max"]),
                };
                format!("{op}({})", self.two(operand))
            }
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let less = depth.saturating_sub(1);
        match self.0.u8(if depth == 0 { 3 } else { 0 }..8) {
            0 => format!("not({})", self.condition(less)),
            1 => self.select(less, |it| it.condition(less)),
            2 => self.pick(&["0", "1"]).to_owned(),
            _ => {
                let test = self.pick(&["lt", "le", "gt", "ge", "eq", "ne"]);
                let ty = self.pick(&[Int, Int, Int, Int, Long, Double]);
                format!("{test}({})", self.two(|it| it.number(ty, less)))
            }
        }
    }

    /// A `select`. Now and then one side tests the same condition again.
    fn select(&mut self, depth: u32, side: impl Fn(&mut Self) -> String) -> String {
        let (condition, sides) = (self.condition(depth), self.two(&side));
        let select = format!("select({condition}, {sides})");
        match self.0.u8(..10) {
            0 => format!("select({condition}, {select}, {})", side(self)),
            1 => format!("select({condition}, {}, {select})", side(self)),
            _ => select,
        }
    }

    /// Two operands, which now and then are the same.
    fn two(&mut self, one: impl Fn(&mut Self) -> String) -> String {
        let first = one(self);
        let second = if self.0.u8(..10) == 0 { first.clone() } else { one(self) };
        format!("{first}, {second}")
    }
}
