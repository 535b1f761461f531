//! The speeds that the MicroGrid's runtime is meant to reach, and how each is measured.

use std::fmt;

use tempfile::TempDir;

use crate::harness::{Job, Program, Target, c_compiler, scratch, succeed};
use crate::read;
use crate::workload::Workload;

/// The loop of chip-farm's `crunch`, as the cross compiler emits it.
const INSTRUCTIONS_A_TURN: u64 = 9;
const KEYS: u32 = 300;

/// A workload with all of its input but the size, which counts jobs, inputs or turns.
#[derive(Clone, Copy)]
pub enum Work {
    ChipFarm { turns: u32, skew: u32 },
    BoxStar,
    RunningState,
    KeyedState,
    LoneLoop,
    BoxPipeline,
}

impl Work {
    fn workload(self) -> &'static str {
        match self {
            Work::ChipFarm { .. } => "chip-farm",
            Work::BoxStar => "box-star",
            Work::RunningState => "running-state",
            Work::KeyedState => "keyed-state",
            Work::LoneLoop => "lone-loop",
            Work::BoxPipeline => "box-pipeline",
        }
    }

    /// The input's tags, in the order of the sequential program's arguments.
    fn tags(self, size: u32) -> Vec<(&'static str, u32)> {
        match self {
            Work::ChipFarm { turns, skew } => {
                vec![("jobs", size), ("turns", turns), ("skew", skew)]
            }
            Work::BoxStar => vec![("n", size)],
            Work::RunningState => vec![("n", size), ("keep", 500)],
            Work::KeyedState => vec![("keys", KEYS), ("each", size / KEYS), ("keep", 30)],
            Work::LoneLoop => vec![("n", size), ("seed", 7)],
            Work::BoxPipeline => vec![("n", size), ("keep", 1)],
        }
    }

    /// Every size is a multiple of this.
    fn grain(self) -> u32 {
        if matches!(self, Work::KeyedState) { KEYS } else { 1 }
    }

    /// The instructions of the jobs themselves, which are known only for chip-farm.
    fn own_instructions(self, size: u32) -> u64 {
        let Work::ChipFarm { turns, skew } = self else { panic!("{self} has no speed-up") };
        let weight = |job: u32| if job.wrapping_mul(0x9e37_79b1) >> 26 == 0 { skew } else { 1 };
        let weights: u64 = (0..size).map(|job| u64::from(weight(job))).sum();
        INSTRUCTIONS_A_TURN * u64::from(turns) * weights
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.workload())?;
        match self {
            Work::ChipFarm { turns, skew: 1 } => write!(f, ", {turns} turns"),
            Work::ChipFarm { turns, skew } => write!(f, ", {turns} turns, skew {skew}"),
            Work::KeyedState => write!(f, ", {KEYS} keys"),
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Sizes {
    /// One run, with its start and end.
    Whole(u32),
    /// The difference between two runs, in which the start and end cancel.
    Between(u32, u32),
}

impl fmt::Display for Sizes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Sizes::Whole(size) => write!(f, "{size}"),
            Sizes::Between(small, large) => write!(f, "{small} to {large}"),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Figure {
    /// For each job, input or turn. The target is the most.
    Cycles,
    /// The jobs' own instructions over the cycles. The target is the least.
    SpeedUp,
}

impl Figure {
    pub fn meets(self, target: u32, measured: f64) -> bool {
        match self {
            Figure::Cycles => measured <= f64::from(target),
            Figure::SpeedUp => measured >= f64::from(target),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Row {
    pub name: &'static str,
    pub work: Work,
    pub sizes: Sizes,
    pub figure: Figure,
    /// The cores, and the target on so many.
    pub targets: &'static [(usize, u32)],
}

pub static ROWS: [Row; 11] = {
    use Figure::{Cycles, SpeedUp};
    use Sizes::{Between, Whole};
    use Work::{BoxPipeline, BoxStar, KeyedState, LoneLoop, RunningState};

    const fn row(
        name: &'static str,
        work: Work,
        sizes: Sizes,
        figure: Figure,
        targets: &'static [(usize, u32)],
    ) -> Row {
        Row { name, work, sizes, figure, targets }
    }
    const fn farm(turns: u32, skew: u32) -> Work {
        Work::ChipFarm { turns, skew }
    }
    [
        row("tiny", farm(11, 1), Between(40_000, 120_000), Cycles, &[(64, 25)]),
        row("fine", farm(111, 1), Between(30_000, 70_000), SpeedUp, &[(64, 40)]),
        row("coarse", farm(11_111, 1), Whole(2048), SpeedUp, &[(64, 58), (256, 200)]),
        row("wide", farm(11_111, 1), Whole(8000), SpeedUp, &[(1024, 650)]),
        row("fine-skewed", farm(300, 32), Between(10_000, 30_000), SpeedUp, &[(64, 30)]),
        row("coarse-skewed", farm(7500, 32), Whole(8192), SpeedUp, &[(64, 44)]),
        row("box-star", BoxStar, Between(5000, 25_000), Cycles, &[(1, 100), (64, 100)]),
        row("running-state", RunningState, Between(5000, 15_000), Cycles, &[(1, 400), (64, 400)]),
        row("keyed-state", KeyedState, Between(6000, 18_000), Cycles, &[(1, 400), (64, 200)]),
        row("lone-loop", LoneLoop, Between(500, 1500), Cycles, &[(1, 2800), (64, 2800)]),
        row("box-pipeline", BoxPipeline, Between(3000, 9000), Cycles, &[(1, 2800), (64, 350)]),
    ]
};

impl Row {
    pub fn named(name: &str) -> Row {
        *ROWS.iter().find(|row| row.name == name).unwrap_or_else(|| panic!("no row {name}"))
    }

    /// The sizes stay positive and distinct, however small the factor is.
    pub fn scaled(self, factor: f64) -> Row {
        let grain = self.work.grain();
        let scale = |size: u32| {
            let grains = (f64::from(size / grain) * factor).round() as u32;
            grains.max(1).checked_mul(grain).filter(|&size| i32::try_from(size).is_ok())
        };
        let scale = |size| scale(size).expect("the size fits a tag");
        let sizes = match self.sizes {
            Sizes::Whole(size) => Sizes::Whole(scale(size)),
            Sizes::Between(small, large) => {
                Sizes::Between(scale(small), scale(large).max(scale(small) + grain))
            }
        };
        Row { sizes, ..self }
    }

    pub fn build(self) -> Trial {
        let (workload, folder) = (Workload::named(self.work.workload()), scratch());
        let sequential = folder.path().join("sequential");
        succeed(c_compiler().arg(workload.file("sequential.c")).arg("-o").arg(sequential));
        Trial { row: self, program: workload.project().build(Target::MicroGrid, &[]), folder }
    }
}

/// A row's network, and the sequential program that checks it.
pub struct Trial {
    row: Row,
    program: Program,
    folder: TempDir,
}

impl Trial {
    /// The row's figure. Panics if an output is wrong.
    pub fn measure(&self, cores: usize) -> f64 {
        let (small, large) = match self.row.sizes {
            Sizes::Whole(size) => (0, size),
            Sizes::Between(small, large) => (small, large),
        };
        let before = if small == 0 { 0.0 } else { self.cycles(cores, small) };
        let cycles = self.cycles(cores, large) - before;
        let own = |size| self.row.work.own_instructions(size);
        match self.row.figure {
            Figure::Cycles => cycles / f64::from(large - small),
            Figure::SpeedUp => (own(large) - own(small)) as f64 / cycles,
        }
    }

    fn cycles(&self, cores: usize, size: u32) -> f64 {
        let [sequential, stats] =
            ["sequential", "stats.json"].map(|name| self.folder.path().join(name));
        let tags = self.row.work.tags(size);
        let sequential = Job::new(sequential).args(tags.iter().map(|(_, value)| value.to_string()));
        let expected = sequential.run("").succeeded().stdout;

        let tags = Vec::from_iter(tags.iter().map(|(label, value)| format!("<{label}={value}>")));
        let job = self.program.on(cores).args(["--set", "sim.check_fences=false", "--stats"]);
        let run = job.arg(&stats).run(&format!("{{{}}}", tags.join(", ")));
        run.succeeded().wrote_in_any_order(&expected);
        let stats: serde_json::Value = serde_json::from_str(&read(&stats)).expect("it is JSON");
        stats["cycles"].as_f64().expect("the statistics have the cycles")
    }
}
