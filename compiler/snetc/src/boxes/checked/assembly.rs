//! Follows the paths through a function in a compiler's assembly text, for x86-64 and RV64.

use std::collections::BTreeMap;

/// Functions that never return. A path that calls one does not count as a way out of the box.
const FAILURES: [&str; 4] = ["abort", "__assert_fail", "__assert_func", "__stack_chk_fail"];

enum Step<'text> {
    Other,
    Jump {
        target: &'text str,
        is_conditional: bool,
    },
    /// The description of a call of `C4SNetOut`.
    Call {
        variant: i32,
        kinds: u128,
    },
    Failure,
    /// A return, or the end of the function's text.
    Exit,
}

pub struct Assembly<'text> {
    steps: Vec<Step<'text>>,
    labels: BTreeMap<&'text str, usize>,
}

impl<'text> Assembly<'text> {
    pub fn parse(text: &'text str) -> Assembly<'text> {
        let (mut steps, mut labels) = (Vec::new(), BTreeMap::new());
        let code = |line: &'text str| line.split('#').next().unwrap_or_default().trim();
        let mut lines = text.lines().map(code);
        while let Some(line) = lines.next() {
            if let Some(label) = line.strip_suffix(':') {
                labels.insert(label, steps.len());
            } else if line.starts_with(".pushsection .snet.calls") || is_clang_description(line) {
                steps.push(description(&mut lines));
            } else {
                steps.push(step(line));
            }
        }
        Assembly { steps, labels }
    }

    /// Whether the function returns, and only after a call whose variant and kinds are `marked`.
    pub fn always_calls(&self, function: &str, marked: impl Fn(i32, u128) -> bool) -> bool {
        self.can_leave(function, &|_, _| false) && !self.can_leave(function, &marked)
    }

    /// Whether some path leaves the function without passing a call for which `stops` holds. A jump
    /// to an unknown place counts as leaving.
    fn can_leave(&self, function: &str, stops: &dyn Fn(i32, u128) -> bool) -> bool {
        let mut seen = vec![false; self.steps.len()];
        let mut pending = vec![self.labels.get(function).copied()];
        while let Some(next) = pending.pop() {
            let Some(at) = next.filter(|&at| at < self.steps.len()) else { return true };
            if std::mem::replace(&mut seen[at], true) {
                continue;
            }
            match self.steps[at] {
                Step::Exit => return true,
                Step::Failure => {}
                Step::Call { variant, kinds } if stops(variant, kinds) => {}
                Step::Call { .. } | Step::Other => pending.push(Some(at + 1)),
                Step::Jump { target, is_conditional } => {
                    pending.push(self.labels.get(target).copied());
                    pending.extend(is_conditional.then_some(Some(at + 1)));
                }
            }
        }
        false
    }
}

/// clang prints its own spelling of the directives in an `asm` statement.
fn is_clang_description(line: &str) -> bool {
    line.strip_prefix(".section").is_some_and(|name| name.trim_start().starts_with(".snet.calls"))
}

/// Takes the `.quad` directives that follow, and the directive that returns to the code.
fn description<'text>(lines: &mut impl Iterator<Item = &'text str>) -> Step<'text> {
    let quads = lines.map_while(|line| line.strip_prefix(".quad"));
    let numbers = quads.flat_map(|words| words.split(',')).skip(3).map(|it| it.trim().parse());
    match numbers.collect::<Result<Vec<i64>, _>>().as_deref() {
        Ok([variant, kinds @ ..]) => {
            Step::Call { variant: *variant as i32, kinds: join_kinds(kinds) }
        }
        _ => Step::Other,
    }
}

/// The kinds of a call's values, from their 32-bit parts, lowest first.
pub fn join_kinds(parts: &[i64]) -> u128 {
    parts.iter().rev().fold(0, |kinds, &part| kinds << 32 | u128::from(part as u32))
}

fn step(line: &str) -> Step<'_> {
    let words = line.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty());
    let mut words = words.skip_while(|word| ["notrack", "bnd", "rep", "repz"].contains(word));
    let (operation, target) = (words.next().unwrap_or_default(), words.last().unwrap_or_default());
    let is_rv64_branch =
        ["beq", "bne", "blt", "ble", "bgt", "bge"].iter().any(|it| operation.starts_with(it));
    match operation {
        "ret" | "retq" | ".size" | ".cfi_endproc" => Step::Exit,
        "call" | "callq" if target.split('@').next().is_some_and(|it| FAILURES.contains(&it)) => {
            Step::Failure
        }
        "jal" | "jalr" => Step::Other,
        "jmp" | "jmpq" | "j" | "jr" | "tail" => Step::Jump { target, is_conditional: false },
        _ if operation.starts_with('j') || is_rv64_branch => {
            Step::Jump { target, is_conditional: true }
        }
        _ => Step::Other,
    }
}
