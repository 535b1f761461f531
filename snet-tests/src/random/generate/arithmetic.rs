//! Networks with enough arithmetic for the compiler to do it on vectors.

use super::Generator;
use super::labels::Variant;

const INPUT: &str = "{<a>, <b>, <c>, <n>}";
const RECORDS: usize = 150;

impl Generator {
    /// Returns the source of a network and an input. The network is one large filter or, if it
    /// `loops`, a star around one. With `has_types` it also computes on bits, and with longs and
    /// doubles, which no kernel takes.
    pub fn arithmetic(&mut self, loops: bool, has_types: bool) -> (String, String) {
        self.has_types = has_types;
        let tags = Variant::from(["<a>", "<b>", "<c>", "<n>"].map(String::from));
        let mut sum = |divides_by_tags| {
            self.divides_by_tags = divides_by_tags;
            [(); 5].map(|()| self.integer(&tags, 3)).join(" + ")
        };
        // A division by a tag can fault, so it stays out of the vector kernel. A star gets a kernel
        // only if the values that it carries to its next stage have no such division.
        let [d, e, c, a, b] = [true, true, !loops, false, false].map(&mut sum);
        let [first, second, third] = [(); 3].map(|()| self.condition(&tags, 2));
        let cases = match (loops, self.chance(50)) {
            (false, true) => format!("{{<a={a}>, <b={b}>, <c={c}>}}"),
            (false, false) => format!(
                "if <({a} + {b}) % 3 != ({c}) % 2> then {{<a={a}>, <d={d}>}}
                 else if <{first}> then else {{<b={b}>}}; {{<e={e}>}}"
            ),
            (true, _) => format!(
                "if <n <= 0> then {{<a>, <b>, <c>, <out>}}
                 else if <{first}> then {{<a={a}>, <b>, <c={c}>, <n=n-1>}}
                 else if <n % 16 == 0 && {second}> then {{<out={d}>}}
                 else {{<a>, <b={b}>, <c>, <n=n-1>}}"
            ),
        };
        let exits = format!(" ** {{<out>}}, {INPUT} if <n % 8 == 1 && {third}>");
        let star = if loops { &exits } else { "" };
        let tags =
            super::PARAMETERS.lines().take_while(|line| self.has_parameters && line.contains('<'));
        let parameters: String = tags.collect();
        let source =
            format!("{parameters}net top ({INPUT} -> ...) connect [{INPUT} -> {cases}]{star};");
        let record = |id| {
            let [a, b, c] = [(); 3].map(|()| self.edge_value());
            format!("{{<a={a}>, <b={b}>, <c={c}>, <n={}>, <id={id}>}}\n", self.rng.u32(..20))
        };
        (source, (0..RECORDS).map(record).collect())
    }

    fn edge_value(&mut self) -> i32 {
        match self.rng.u8(..3) {
            0 => self.pick([i32::MIN, i32::MIN + 1, i32::MAX, -1_000_003, 1_000_003, -641]),
            1 => self.rng.i32(-9..10),
            _ => self.rng.i32(..),
        }
    }
}
