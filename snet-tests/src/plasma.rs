//! Builds the plasma example and its sequential twin, and compares their results.

use std::collections::BTreeMap;

use tempfile::TempDir;

use crate::harness::{Job, Program, Project, Target, c_compiler, scratch, succeed};

/// What different orders of summation may cost, relative to a value.
const ROUNDING: f64 = 1e-8;

/// The example's page explains these.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub particles: u32,
    pub nodes: u32,
    pub cells: u32,
    pub crowd: u32,
    pub steps: u32,
    pub every: u32,
    pub dump: bool,
    pub length: f64,
    pub drift: f64,
}

impl Setup {
    pub fn record(&self) -> String {
        let Setup { particles, nodes, cells, crowd, steps, every, dump, length, drift } = *self;
        format!(
            "{{<particles={particles}>, <nodes={nodes}>, <cells={cells}>, <crowd={crowd}>, \
             <steps={steps}>, <every={every}>, <dump={}>, length={length}, drift={drift}}}",
            u8::from(dump)
        )
    }

    /// The input of `ranks.snet`.
    pub fn record_for_ranks(&self, ranks: u32) -> String {
        self.record().replace('}', &format!(", <ranks={ranks}>}}"))
    }
}

pub struct Plasma {
    pub network: Program,
    folder: TempDir,
}

impl Plasma {
    pub fn build(target: Target, flags: &[&str]) -> Plasma {
        Plasma::build_from("plasma.snet", target, flags)
    }

    pub fn build_from(network: &str, target: Target, flags: &[&str]) -> Plasma {
        let (example, folder) = (crate::example("plasma"), scratch());
        let mut cc = c_compiler();
        cc.arg(example.join("sequential.c")).args(["-lm", "-o"]);
        succeed(cc.arg(folder.path().join("sequential")));
        let sources = [network, "boxes.c", "balancer.c"].map(|name| example.join(name));
        let flags = [&["--dialect=classic"], flags].concat();
        Plasma { network: Project::of_files(sources).build(target, &flags), folder }
    }

    pub fn sequential(&self, setup: &Setup) -> Job {
        let counts = [setup.particles, setup.nodes, setup.crowd, setup.steps, setup.dump.into()];
        let job = Job::new(self.folder.path().join("sequential"));
        job.args(counts.map(|n| n.to_string()))
            .args([setup.length, setup.drift].map(|x| x.to_string()))
    }
}

pub struct Step {
    pub t: f64,
    pub particles: f64,
    /// Of ions and electrons together, on the grid.
    pub charge: f64,
    pub energy: f64,
}

#[derive(Default)]
pub struct Results {
    pub steps: Vec<Step>,
    /// Position and velocity, in ascending order of the position.
    pub particles: Vec<[f64; 2]>,
    /// How many were opened, moved and closed.
    pub windows: [u32; 3],
}

impl Results {
    pub fn parse(output: &str) -> Results {
        let mut results = Results::default();
        for line in output.replace("(double)", "").replace(['{', '}', '<', '>'], "").lines() {
            let items = line.split(", ").filter_map(|item| item.split_once('='));
            let values: BTreeMap<_, f64> =
                items.map(|(k, v)| (k, v.parse().expect(line))).collect();
            if values.contains_key("x") {
                results.particles.push([values["x"], values["v"]]);
            } else if values.contains_key("opened") {
                for (count, label) in results.windows.iter_mut().zip(["opened", "moved", "closed"])
                {
                    *count += values[label] as u32;
                }
            } else {
                let [t, particles, charge, energy] =
                    ["t", "particles", "charge", "energy"].map(|label| values[label]);
                results.steps.push(Step { t, particles, charge, energy });
            }
        }
        results.steps.sort_by(|a, b| a.t.total_cmp(&b.t));
        results.particles.sort_by(|a, b| a[0].total_cmp(&b[0]));
        results
    }

    /// Particles and charge must be conserved, and all else must be as expected.
    pub fn judge(&self, setup: &Setup, expected: &Results) -> Result<(), String> {
        let listed = if setup.dump { setup.particles } else { 0 };
        let sizes =
            |results: &Results| [results.steps.len() as u32, results.particles.len() as u32];
        if [sizes(self), sizes(expected)] != [[setup.steps, listed]; 2] {
            return Err(format!("there are {:?} steps and particles", sizes(self)));
        }
        let all = f64::from(setup.particles);
        for (&Step { t, particles, charge, energy }, right) in
            self.steps.iter().zip(&expected.steps)
        {
            let conserved = particles == all && charge.abs() < 1e-12 * all;
            // Where the field passes through zero, its error is not small beside it.
            let agrees = (energy - right.energy).abs() < ROUNDING * right.energy + 1e-14;
            if !(t == right.t && conserved && agrees) {
                let found = format!("{particles} particles, charge {charge}, energy {energy}");
                return Err(format!("step {t} has {found}; the energy should be {}", right.energy));
            }
        }
        // Particles that all but coincide may have changed places.
        let mut unmatched = self.particles.clone();
        for right in &expected.particles {
            let same = |found: &[f64; 2]| (0..2).all(|n| (found[n] - right[n]).abs() < ROUNDING);
            let at = unmatched.iter().position(same).ok_or(format!("no particle at {right:?}"))?;
            unmatched.remove(at);
        }
        Ok(())
    }
}
