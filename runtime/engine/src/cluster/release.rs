//! Releases the states of folds whenever the whole job has come to rest, with its input closed.
//!
//! Each rank tells all others its first fold that holds states, so all find the same one. If its states may lie
//! on several ranks, they go to rank 0, which puts them in order once the job is at rest again.

use snet_abi::Home;
use snet_record::Batch;
use snet_scheduler::{FoldInstance, Run};

use super::exchange::{Exchange, Item};
use super::export::pointer_in;

#[derive(Default)]
pub struct Release {
    /// The fold whose states are on their way to rank 0.
    gathering: Option<FoldInstance>,
    /// The states of that fold that have arrived.
    pub gathered: Vec<Batch>,
}

impl Release {
    /// Takes the next step: gathers the states of a fold, or releases those that are gathered. All
    /// ranks must call this together. Returns false if no states are left, and the job ends.
    pub fn advance(&mut self, run: &Run, exchange: &mut Exchange) -> bool {
        if let Some(instance) = self.gathering.take() {
            run.release(&instance, std::mem::take(&mut self.gathered), false);
            return true;
        }
        let Some(first) = first_of_all(run, exchange) else {
            return false;
        };
        let (station, states) = (run.release_station(&first), run.take_states(&first));
        if run.plan().stations[station as usize].home == Home::Rank(run.rank()) {
            self.gathered = states;
        } else {
            states.into_iter().for_each(|batch| send(run, exchange, station, batch));
        }
        self.gathering = Some(first);
        true
    }
}

fn send(run: &Run, exchange: &mut Exchange, station: u32, batch: Batch) {
    let pointer = batch.iter().find_map(|state| pointer_in(state).map(str::to_owned));
    match pointer {
        None => exchange.write(0, Item::States { station, batch }),
        Some(name) => run.fail(|| {
            let fold = run.plan().stations.iter().find(|it| it.kind.fold().is_some_and(|it| it.release == station));
            let at = fold.map_or("", |fold| snet_host::words::station(run.plan(), fold).1);
            format!("{at}: the field `{name}` of a state is a pointer, and cannot go to rank 0 to be released")
        }),
    }
}

/// The first fold that holds states on any rank. `None` if there is none, or some rank knows that
/// the states are incomplete.
fn first_of_all(run: &Run, exchange: &mut Exchange) -> Option<FoldInstance> {
    let stars = run
        .plan()
        .stations
        .iter()
        .filter(|it| it.kind.fold().is_some())
        .map(|it| it.stars)
        .max()?;
    // Each rank has a row for the length of its instance, and then its words.
    let width = 2 * stars as usize + 2;
    let mut words = vec![0; 1 + width * exchange.mpi.size() as usize];
    words[0] = u64::from(!run.has_complete_states());
    if let Some(FoldInstance(own)) = run.first_states() {
        let row = &mut words[1 + width * run.rank() as usize..];
        row[0] = own.len() as u64;
        row[1..=own.len()].copy_from_slice(&own);
    }
    let words = exchange.mpi.wait_for_sum(&words);
    let rows = words[1..].chunks(width).filter(|row| row[0] > 0 && words[0] == 0);
    rows.map(|row| FoldInstance(row[1..=row[0] as usize].to_vec())).min()
}
