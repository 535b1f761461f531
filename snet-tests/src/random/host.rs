//! The runs that `c/random/host.c` is asked for, and its report of each.

use std::fmt;
use std::str::FromStr;

/// The ways in which a network is built: a name, snetc's flags, and whether snetc gets the boxes' source.
pub const LEVELS: [(&str, &[&str], bool); 3] =
    [("-O0", &["-O0"], false), ("default", &[], false), ("inlined", &[], true)];

const WORKERS: [usize; 3] = [1, 2, 5];
/// How often a run is repeated when a failure is to be seen again.
const RETRIES: usize = 12;

/// How one run of a native network is set up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setup {
    /// An index into [`LEVELS`].
    pub level: usize,
    pub workers: usize,
    /// The value of `SNET_STRESS`. With an odd one, the host also pauses and pulls between pushes.
    /// With bit 1 set, it asks the run to keep going after a fault.
    pub stress: Option<u32>,
}

impl Setup {
    /// Each level on each number of workers, without stress and with a stress seed of its own.
    pub fn all(seed: u64) -> Vec<Setup> {
        let (mut rng, mut setups) = (fastrand::Rng::with_seed(seed), Vec::new());
        for level in 0..LEVELS.len() {
            for workers in WORKERS {
                let stresses = [None, Some(stress_seed(&mut rng))];
                setups.extend(stresses.map(|stress| Setup { level, workers, stress }));
            }
        }
        setups
    }

    /// This setup several times, and as often with other stress seeds, as a race may not recur.
    pub fn retries(self) -> Vec<Setup> {
        let mut rng = fastrand::Rng::with_seed(self.stress.unwrap_or(0).into());
        let other = |_| Setup { stress: Some(stress_seed(&mut rng)), ..self };
        (0..RETRIES / 2).map(other).flat_map(|other| [self, other]).collect()
    }

    pub(super) fn arguments(self) -> [String; 2] {
        [self.workers.to_string(), self.stress.map_or("-".into(), |seed| seed.to_string())]
    }
}

fn stress_seed(rng: &mut fastrand::Rng) -> u32 {
    rng.u32(1..1 << 31)
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (level, ..) = LEVELS[self.level];
        write!(f, "level={level} workers={}", self.workers)?;
        self.stress.map_or(Ok(()), |seed| write!(f, " SNET_STRESS={seed}"))
    }
}

impl FromStr for Setup {
    type Err = String;

    fn from_str(text: &str) -> Result<Setup, String> {
        let value = |key| text.split_whitespace().find_map(|word| word.strip_prefix(key));
        let parse = || {
            let name = value("level=")?;
            let level = LEVELS.iter().position(|level| level.0 == name)?;
            let stress = value("SNET_STRESS=").map(str::parse).transpose().ok()?;
            Some(Setup { level, workers: value("workers=")?.parse().ok()?, stress })
        };
        parse().ok_or_else(|| format!("not the setup of a run: {text}"))
    }
}

/// What one run did.
pub struct Report<'a> {
    /// Records in the text format.
    pub output: &'a str,
    /// How many pushes succeeded. They were the first.
    pub accepted: usize,
    pub fault: Option<&'a str>,
    /// The lines of the errors file, if the run was asked to keep going.
    pub errors: Option<&'a str>,
    /// The observers' file.
    pub observed: &'a str,
}

/// The host prints a double as `$` and its bits. This spells each as the text format does.
pub(super) fn spell_doubles(text: &str) -> String {
    let mut pieces = text.split("=$");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        match piece.get(..16).and_then(|it| u64::from_str_radix(it, 16).ok()) {
            Some(bits) => text + "=" + &crate::record::show_double(bits) + &piece[16..],
            None => text + "=$" + piece,
        }
    })
}

impl<'a> Report<'a> {
    /// Takes the first report off the host's output. `None` if that run did not end.
    pub(super) fn take(text: &mut &'a str) -> Option<Report<'a>> {
        let (output, rest) = text.split_once("--- accepted\n")?;
        let (accepted, rest) = rest.split_once("\n--- fault\n")?;
        let (fault, rest) = rest.split_once("\n--- observed\n")?;
        let (observed, rest) = rest.split_once("--- end\n")?;
        *text = rest;
        let kept = fault.split_once("\n--- errors");
        let (fault, errors) =
            kept.map_or((fault, None), |(it, errors)| (it, Some(errors.trim_start())));
        let fault = (!fault.is_empty()).then_some(fault);
        Some(Report { output, accepted: accepted.parse().ok()?, fault, errors, observed })
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--- output for {} records\n{:.2000}", self.accepted, self.output)?;
        self.errors.map_or(Ok(()), |errors| write!(f, "\n--- errors\n{errors:.2000}"))?;
        self.fault.map_or(Ok(()), |fault| write!(f, "\n--- fault\n{fault}"))
    }
}
