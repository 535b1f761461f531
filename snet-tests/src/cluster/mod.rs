//! Programs on the ranks of an MPI job, all on this machine.

mod scatter;

use std::path::Path;

pub use scatter::scatter;
use tempfile::TempDir;

use crate::harness::{Finished, Job, Program, Project, Target, scratch};

/// The ranks that random placements use.
pub const RANKS: u32 = 3;

/// Open MPI's settings that keep it on this machine, and from probing for other networks.
const LOCAL: [&str; 3] =
    ["OMPI_MCA_pml=ob1", "OMPI_MCA_btl_tcp_if_include=lo", "OMPI_MCA_oob_tcp_if_include=lo"];

#[derive(Clone, Copy, Debug)]
pub enum Transport {
    SharedMemory,
    Tcp,
}

impl Transport {
    pub const ALL: [Transport; 2] = [Transport::SharedMemory, Transport::Tcp];

    fn settings(self) -> &'static [&'static str] {
        match self {
            // Containers may forbid one process to read another's memory.
            Transport::SharedMemory => {
                &["OMPI_MCA_btl=self,vader", "OMPI_MCA_btl_vader_single_copy_mechanism=none"]
            }
            Transport::Tcp => &["OMPI_MCA_btl=self,tcp"],
        }
    }
}

pub fn build(project: &Project, flags: &[&str]) -> Program {
    project.build(Target::Native, &[&["-distrib", "mpi"], flags].concat())
}

/// Starts one job at a time.
pub struct Launcher {
    ranks: u32,
    transport: Transport,
    /// Jobs that share a folder for their sessions race to make and remove it.
    folder: TempDir,
}

impl Launcher {
    pub fn new(ranks: u32, transport: Transport) -> Launcher {
        Launcher { ranks, transport, folder: scratch() }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The command with Open MPI's settings, but without `mpirun`.
    pub fn alone(&self, job: &Job) -> Job {
        let sessions = format!("OMPI_MCA_orte_tmpdir_base={}", self.folder().display());
        let settings = Job::new("env").args(LOCAL).args(self.transport.settings()).arg(sessions);
        job.under(settings).in_folder(self.folder())
    }

    pub fn launch(&self, job: &Job) -> Job {
        let flags = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-np"];
        self.alone(&job.under(Job::new("mpirun").args(flags).arg(self.ranks.to_string())))
    }

    /// Like `launch`, with an input file.
    pub fn reading(&self, job: &Job, input: &str) -> Job {
        std::fs::write(self.folder().join("input"), input).expect("the folder is writable");
        self.launch(job).args(["-i", "input"])
    }

    pub fn run(&self, job: &Job, input: &str) -> Finished {
        self.reading(job, input).run("")
    }
}
