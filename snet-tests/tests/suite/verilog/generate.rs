//! Draws networks of the hardware subset, as source text.
//!
//! It follows the tags that every record of a stream has, among which is always `<a>`. So most drafts are well
//! typed, and the front end and the interpreter throw out the others.

use std::collections::BTreeSet;

use fastrand::Rng;

type Tags = BTreeSet<String>;
/// A network, and the tags that all its outputs have.
type Typed = (String, Tags);

const POOL: [&str; 6] = ["a", "b", "c", "d", "p", "q"];
pub const EDGES: [i64; 12] =
    [0, 1, -1, 2, 31, 32, 63, -7, i32::MAX as i64, i32::MIN as i64, i64::MAX, i64::MIN];

pub const POISON: i64 = 77;

pub fn is_long(tag: &str) -> bool {
    matches!(tag, "p" | "q")
}

fn listed<'t>(tags: impl IntoIterator<Item = &'t String>) -> String {
    Vec::from_iter(tags.into_iter().map(|tag| format!("<{tag}>"))).join(", ")
}

fn with(tags: &Tags, more: &str) -> Tags {
    tags | &Tags::from([more.to_owned()])
}

/// What surrounds a part of the network.
#[derive(Clone)]
struct Place {
    /// Filters must not drop these.
    kept: Tags,
    allows_state: bool,
    loops: u32,
}

pub struct Generator<'r> {
    rng: &'r mut Rng,
    definitions: String,
    fresh: u32,
    /// Some divisors are zero for a tag with the value [`POISON`].
    may_fault: bool,
}

impl Generator<'_> {
    pub fn source(rng: &mut Rng, name: &str, size: u32, may_fault: bool) -> String {
        let mut this = Generator { rng, definitions: String::new(), fresh: 0, may_fault };
        let (pool, only_a) = (POOL.map(str::to_owned).into(), with(&Tags::new(), "a"));
        let variants = [(); 2].map(|()| with(&this.subset(&pool, 40), "a"));
        let place = Place { kept: only_a, allows_state: true, loops: 0 };
        let (net, _) = this.net(&(&variants[0] & &variants[1]), size, &place);
        let signature = match this.chance(80) {
            true => format!("({{{}}} | {{{}}} -> ...)", listed(&variants[0]), listed(&variants[1])),
            false => String::new(),
        };
        format!(
            "{}\n{}net {name} {signature}\nconnect {net};\n",
            super::DECLARATIONS,
            this.definitions
        )
    }

    fn net(&mut self, tags: &Tags, size: u32, place: &Place) -> Typed {
        if size == 0 {
            return if self.chance(20) { self.call(tags) } else { self.filter(tags, place) };
        }
        match self.rng.u32(..100) {
            0..18 => self.choice(tags, size - 1, place),
            18..24 => self.optional(tags, size - 1, place),
            24..42 if place.loops < 2 => self.star(tags, size - 1, place),
            42..62 if place.allows_state => self.fold(tags, size - 1, place),
            62..69 if place.allows_state => self.cell(tags),
            69..78 if place.allows_state => self.zip(tags),
            78..85 => self.signed(tags, size - 1, place),
            85..88 => {
                let (body, after) =
                    self.net(tags, size - 1, &Place { allows_state: false, ..place.clone() });
                (format!("({body} {} <a>)", self.pick(&["!", "!!"])), after)
            }
            _ => {
                let share = self.rng.u32(..size);
                let (first, between) = self.net(tags, share, place);
                let (second, after) = self.net(&between, size - 1 - share, place);
                (format!("({first}\n  .. {second})"), after)
            }
        }
    }

    fn call(&mut self, tags: &Tags) -> Typed {
        (self.pick(&["twice", "sift", "spread"]).to_owned(), tags.clone())
    }

    fn filter(&mut self, tags: &Tags, place: &Place) -> Typed {
        let pattern = self.readable(tags);
        let (mut cases, mut after) = (Vec::new(), None::<Tags>);
        for left in (0..self.pick(&[1, 1, 2, 2, 3])).rev() {
            let mut outputs = Vec::new();
            for _ in 0..if left > 0 {
                self.pick(&[0, 0, 1, 1, 2])
            } else {
                self.pick(&[1, 1, 1, 1, 2, 3])
            } {
                let set = self.pick(&POOL).to_owned();
                let mut copied = &self.subset(&pattern, 50) | &(&pattern & &place.kept);
                copied.remove(&set);
                let items = copied
                    .iter()
                    .map(|tag| format!("<{tag}>"))
                    .chain([self.assignment(&set, &pattern)]);
                outputs.push(format!("{{{}}}", Vec::from_iter(items).join(", ")));
                let has = with(&(&(tags - &pattern) | &copied), &set);
                after = Some(after.map_or(has.clone(), |after| &after & &has));
            }
            let guard = if left > 0 {
                format!("if <{}> then ", self.condition(&pattern, 1))
            } else {
                String::new()
            };
            cases.push(guard + &outputs.join("; "));
        }
        (format!("[{{{}}} -> {}]", listed(&pattern), cases.join(" else ")), after.unwrap())
    }

    /// A filter that gives each record some of the markers.
    fn scatter(&mut self, tags: &Tags, markers: &[Vec<&String>]) -> String {
        let pattern = with(&self.readable(tags), "a");
        let mut cases = Vec::new();
        for (index, markers) in markers.iter().enumerate() {
            let set = Vec::from_iter(markers.iter().map(|it| self.assignment(it, &pattern)));
            let guard = format!("if <(a >> {index} & 1) == 0> then ");
            cases.push((guard, format!("{{{}, {}}}", listed(&pattern), set.join(", "))));
        }
        let (_, last) = cases.pop().unwrap();
        let cases: String =
            cases.into_iter().map(|(guard, output)| guard + &output + " else ").collect();
        format!("[{{{}}} -> {cases}{last}]", listed(&pattern))
    }

    fn choice(&mut self, tags: &Tags, size: u32, place: &Place) -> Typed {
        let prefix = self.pick(&["m", "m", "#m"]);
        let markers = Vec::from_iter((0..self.pick(&[2, 2, 3])).map(|_| self.fresh_tag(prefix)));
        let scatter = self.scatter(tags, &Vec::from_iter(markers.iter().map(|it| vec![it])));
        let (mut branches, mut after, mut left) = (Vec::new(), None::<Tags>, size);
        for marker in &markers {
            let share = self.rng.u32(left.div_ceil(2)..=left);
            left -= share;
            let (branch, has) = self.net(tags, share, place);
            branches.push(format!("[{{<{marker}>}} -> {{}}] .. {branch}"));
            after = Some(after.map_or(has.clone(), |after| &after & &has));
        }
        let bar = self.pick(&["\n  | ", "\n  || "]);
        (format!("({scatter}\n  .. ({}))", branches.join(bar)), after.unwrap())
    }

    /// A branch for the records that have a further tag.
    fn optional(&mut self, tags: &Tags, size: u32, place: &Place) -> Typed {
        let tag = self.pick(&POOL[1..]);
        let (branch, after) = self.net(&with(tags, tag), size, place);
        let bar = self.pick(&["|", "||"]);
        (format!("([] {bar} [{{<{tag}>}} -> {{<{tag}>}}] .. {branch})"), tags & &after)
    }

    fn star(&mut self, tags: &Tags, size: u32, place: &Place) -> Typed {
        let inside = Place { kept: tags.clone(), allows_state: false, loops: place.loops + 1 };
        let ((body, _), n) = (self.net(tags, size, &inside), self.fresh_tag("n"));
        let step = match self.rng.u32(..5) {
            0 => format!("{{<{n} = {n} - 1>}}; {{<{n} = -{n}>}}"),
            1 => format!("{{<{n} = {n} - 1>}}; {{<{n} = {n} - 2>}}; {{<{n} = {n} / 2>}}"),
            _ => format!("{{<{n} = {n} - 1>}}"),
        };
        let exit = self.pick(&["", "", ", {<a>} if <a % 5 == 0>"]);
        let (star, end) =
            (self.pick(&["*", "**"]), self.pick(&["", "<a = a + N>"]).replace('N', &n));
        let end = if end.is_empty() { "<a>" } else { &end };
        let text = format!(
            "([{{<a>}} -> {{<a>, <{n} = a & 3>}}]\n  .. (({body} .. [{{<{n}>}} -> {step}]) \
             {star} {{<{n}>}} if <{n} <= 0>{exit})\n  .. [{{<a>, <{n}>}} -> {{{end}}}])"
        );
        (text, tags.clone())
    }

    fn fold(&mut self, tags: &Tags, size: u32, place: &Place) -> Typed {
        // The sum may shadow a tag of the input, and filters in the body may write it.
        let (sum, count) = (self.pick(&POOL[1..]).to_owned(), self.fresh_tag("k"));
        let inside = Place { allows_state: false, ..place.clone() };
        let (before, mut has) = match size {
            0 if self.chance(60) => (String::new(), tags.clone()),
            _ => {
                let (net, after) = self.net(tags, size, &inside);
                (net + " .. ", after)
            }
        };
        has.insert(sum.clone());
        let pattern = with(&with(&with(&self.readable(&has), "a"), &sum), &count);
        let (operator, operand) =
            (self.pick(&["+", "^", "* 3 -", "max"]), self.number(&pattern, is_long(&sum), 1));
        let update = format!("{{<{sum} = {sum} {operator} {operand}>, <{count} = {count} + 1>}}");
        let report = format!("{{<a = a + {count}>}}");
        let outputs = match self.rng.u32(..7) {
            0 => format!("{update}; {report}"),
            1 => format!("{report}; {{<{count} = {count} + 2>}}; {update}"),
            2 => format!("if <{}> then {update} else {report}", self.condition(&pattern, 1)),
            3 => format!("if <{}> then else {update}", self.condition(&pattern, 1)),
            _ => update,
        };
        let first = self.pick(&["0", "-5", "a", "lim"]);
        let until = match self.chance(40) {
            true => format!(" until {{<{count}>}} if <{count} >= {}>", self.rng.u32(1..5)),
            false => String::new(),
        };
        let text = format!(
            "((({before}[{{{}}} -> {outputs}]) fold {{<{sum} = {first}>, <{count} = 0>}}{until})\n  \
             .. ([{{<{count}>}} -> {{<a = {count}>}}] || []))",
            listed(&pattern)
        );
        (text, with(&Tags::new(), "a"))
    }

    fn cell(&mut self, tags: &Tags) -> Typed {
        let [x, y] = ["x", "y"].map(|prefix| self.fresh_tag(prefix));
        let scatter = self.scatter(tags, &[vec![&x], vec![&y], vec![&x, &y]]);
        let third = self.pick(&["", "", ", {<a>} if <a < 0>"]);
        let guard = if self.chance(40) { format!(" if <({x} & 3) != 1>") } else { String::new() };
        (format!("({scatter} .. [| {{<{x}>}}{guard}, {{<{y}>}}{third} |])"), tags.clone())
    }

    fn zip(&mut self, tags: &Tags) -> Typed {
        let [x, y, z] = ["x", "y", "z"].map(|prefix| self.fresh_tag(prefix));
        let (markers, joined) = match self.chance(60) {
            true => (vec![vec![&x], vec![&y]], vec![&x, &y]),
            false => (vec![vec![&x, &y], vec![&z], vec![&y, &z], vec![&x]], vec![&x, &y, &z]),
        };
        let (scatter, star) = (self.scatter(tags, &markers), self.pick(&["*", "**"]));
        let mut patterns = Vec::from_iter(joined.iter().map(|tag| format!("{{<{tag}>}}")));
        patterns.extend(self.chance(25).then(|| "{<a>} if <(a & 4) == 0>".to_owned()));
        (
            format!("({scatter} .. ([| {} |] {star} {{{}}}))", patterns.join(", "), listed(joined)),
            tags.clone(),
        )
    }

    /// A net whose signature hides some tags.
    fn signed(&mut self, tags: &Tags, size: u32, place: &Place) -> Typed {
        let visible = with(&self.subset(tags, 40), "a");
        let (body, after) =
            self.net(&visible, size, &Place { kept: &place.kept & &visible, ..place.clone() });
        let name = self.fresh_tag("inner");
        self.definitions +=
            &format!("net {name} ({{{}}} -> ...) connect {body};\n", listed(&visible));
        let returning = if body.contains("fold") { Tags::new() } else { tags - &visible };
        (name, &after | &returning)
    }

    fn assignment(&mut self, tag: &str, pattern: &Tags) -> String {
        let depth = self.rng.u32(1..=2);
        format!("<{tag} = {}>", self.number(pattern, is_long(tag), depth))
    }

    /// An expression of type `int`, or if `long` is set, of type `int` or `long`.
    fn number(&mut self, tags: &Tags, long: bool, depth: u32) -> String {
        if depth == 0 {
            let tag = self.rng.choice(tags).unwrap();
            return match self.rng.u32(..10) {
                0 => format!("({})", self.rng.i32(-9..40)),
                1 if long => self.pick(&["0xFFFFFFFF", "6000000000", "long(-1)"]).to_owned(),
                1 => self.pick(&["lim", "0x80000000", "2147483647"]).to_owned(),
                _ if is_long(tag) && !long => format!("int({tag})"),
                _ if long => format!("long({tag})"),
                _ => tag.clone(),
            };
        }
        let (a, b) = (self.number(tags, long, depth - 1), self.number(tags, long, 0));
        match self.rng.u32(..20) {
            0..3 => format!("({}{a})", self.pick(&["-", "~", "abs "])),
            3 => format!("({} ? {a} : {b})", self.condition(tags, 0)),
            4 => format!("({b} == 0 ? 1 : {a} {} {b})", self.pick(&["/", "%"])),
            5 => format!("({a} {} ({b} | 1))", self.pick(&["/", "%"])),
            6..10 if self.may_fault => {
                let tag = self.rng.choice(tags).unwrap();
                format!("({a} {} (int({tag}) ^ {POISON}))", self.pick(&["/", "%"]))
            }
            _ => {
                let operators = ["+", "+", "-", "*", "min", "max", "<<", ">>", "&", "^", "|"];
                format!("({a} {} {b})", self.pick(&operators))
            }
        }
    }

    fn condition(&mut self, tags: &Tags, depth: u32) -> String {
        match self.rng.u32(..8) {
            0 if depth > 0 => format!("!{}", self.condition(tags, 0)),
            1 | 2 if depth > 0 => {
                let (a, b) = (self.condition(tags, 0), self.condition(tags, 0));
                format!("({a} {} {b})", self.pick(&["&&", "||"]))
            }
            _ => {
                let long = self.chance(30);
                let (a, b) = (self.number(tags, long, depth), self.number(tags, long, 0));
                format!("({a} {} {b})", self.pick(&["<", "<=", ">", ">=", "==", "!="]))
            }
        }
    }

    /// A random subset of the tags that is not empty.
    fn readable(&mut self, tags: &Tags) -> Tags {
        let one = self.rng.choice(tags).unwrap();
        with(&self.subset(tags, 50), one)
    }

    fn fresh_tag(&mut self, prefix: &str) -> String {
        self.fresh += 1;
        format!("{prefix}{}", self.fresh)
    }

    fn subset(&mut self, tags: &Tags, percent: u32) -> Tags {
        tags.iter().filter(|_| self.chance(percent)).cloned().collect()
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }
}
