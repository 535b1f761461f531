//! Reads the header that `sac4c` writes. A comment before each prototype lists the function's instances:
//!
//! ```text
//!  * C declaration of function m::f.
//!  *  ( SNet::SNet, double[3,4], long) -> ( SNet::SNet)
//! extern void m__f3(SACarg **ret1, SACarg *arg1, SACarg *arg2, SACarg *arg3);
//! ```

/// The C function for all instances of a SaC function that have one number of arguments.
#[derive(Default)]
pub struct Wrapper<'a> {
    pub module: &'a str,
    pub function: &'a str,
    pub symbol: &'a str,
    pub instances: Vec<Instance<'a>>,
}

/// Each type is its element type and its shape, which is empty for a scalar.
pub struct Instance<'a> {
    pub parameters: Vec<(&'a str, &'a str)>,
    pub results: Vec<(&'a str, &'a str)>,
}

/// What `sac4c` has written.
pub struct Output {
    pub header: String,
    /// The C source that copies the values of user-defined types.
    pub copier: String,
}

/// `sac4c`'s numbers for a user-defined type and for the type of its elements. An external type has none of those.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct UserType {
    pub number: u32,
    pub elements: Option<u32>,
}

impl Output {
    /// `name` is like `Complex::complex`.
    pub fn user_type(&self, name: &str) -> Option<UserType> {
        let number_after = |text: &str, start: &str| {
            text.split_once(start)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
        };
        let number =
            number_after(&self.header, &format!("#define SACTYPE_{} ", name.replace("::", "_")))?;
        let case = self.copier.split_once(&format!("case {number}:"))?.1.split("break;").next()?;
        Some(UserType { number, elements: number_after(case, "SACARGcopyDataInternal( ") })
    }
}

pub fn read(header: &str) -> Vec<Wrapper<'_>> {
    let (mut all, mut next) = (Vec::new(), Wrapper::default());
    for line in header.lines().map(|line| line.trim_start_matches([' ', '*'])) {
        if let Some(name) = line.strip_prefix("C declaration of function ") {
            (next.module, next.function) =
                name.trim_end_matches('.').split_once("::").unwrap_or_default();
        } else if let Some((parameters, results)) =
            line.split_once("->").filter(|_| line.starts_with('('))
        {
            next.instances
                .push(Instance { parameters: types(parameters), results: types(results) });
        } else if let Some((symbol, _)) =
            line.strip_prefix("extern void ").and_then(|it| it.split_once('('))
        {
            all.push(Wrapper { symbol, ..std::mem::take(&mut next) });
        }
    }
    all
}

/// The commas within a shape have no space behind them.
fn types(list: &str) -> Vec<(&str, &str)> {
    let words = list.trim_matches([' ', '(', ')']).split(", ").filter(|it| !it.is_empty());
    words.map(|it| it.split_at(it.find('[').unwrap_or(it.len()))).collect()
}
