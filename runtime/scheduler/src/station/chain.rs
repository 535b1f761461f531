//! Chains: inlined boxes in a row, which one job takes a strip through.
//!
//! A chain is scheduled as its first station, the *head*. The others get no records of their own.

use std::sync::atomic::AtomicBool;

use snet_ffi::Network;

use super::{JobLimit, Station};

/// A station's place in its chain. Most chains have one station.
pub struct Chain {
    pub head: u32,
    pub next: Option<u32>,
    /// Whether the chain has other stations.
    pub is_linked: bool,
    /// Whether the box's calls have measured short enough for its tight loop.
    pub is_quick: AtomicBool,
}

impl Chain {
    pub fn of_one(station: u32) -> Chain {
        Chain { head: station, next: None, is_linked: false, is_quick: false.into() }
    }
}

impl Station {
    /// The `resumes_at` of a batch for this station that waits in a lane of the chain's head.
    pub fn resumption(&self) -> Option<u32> {
        (self.chain.head != self.index).then_some(self.index)
    }
}

/// Follows the plan's links. A cap needs its box's own lanes, and a state loop runs its body's stations
/// one by one, so those stay unlinked.
pub fn link(stations: &mut [Station], network: &Network) {
    let may_link = |station: &Station| {
        matches!(station.job_limit, JobLimit::Unlimited) && station.loop_head.is_none()
    };
    for index in 0..stations.len() {
        let link = network.code(index as u32).inlined.as_ref().and_then(|code| code.plan.link);
        let Some(next) = link.map(|link| link.next as usize) else { continue };
        // Both passes rely on this order: heads are passed forwards, and ports backwards.
        assert!(next > index, "a link leads to a later station");
        if may_link(&stations[index]) && may_link(&stations[next]) {
            let chain = &mut stations[index].chain;
            (chain.next, chain.is_linked) = (Some(next as u32), true);
            stations[next].chain = Chain { is_linked: true, ..Chain::of_one(chain.head) };
        }
    }
    // A job's results leave by the ports of the last station, wherever the job began.
    for index in (0..stations.len()).rev() {
        if let Some(next) = stations[index].chain.next {
            let next = &stations[next as usize];
            let ports = (next.plan.ports.clone(), next.port_positions.clone());
            (stations[index].plan.ports, stations[index].port_positions) = ports;
        }
    }
}
