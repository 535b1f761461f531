//! Ready/valid handshakes: pipeline registers, and sending several beats for one.

use super::Beat;
use crate::netlist::{Mark, Signal};

pub struct Stream<'n> {
    pub valid: Signal<'n>,
    /// A wire that the consumer assigns.
    pub ready: Signal<'n>,
    pub beat: Beat<'n>,
    /// The beat comes from registers, through little logic.
    is_registered: bool,
}

impl<'n> Stream<'n> {
    pub fn new(valid: Signal<'n>, beat: Beat<'n>) -> Stream<'n> {
        Stream { valid, ready: valid.netlist().declare("ready", 1), beat, is_registered: false }
    }

    /// Whether the beat is taken at the next clock edge.
    pub fn fires(&self) -> Signal<'n> {
        self.valid & self.ready
    }

    pub fn map(self, f: impl FnOnce(Beat<'n>) -> Beat<'n>) -> Stream<'n> {
        Stream { beat: f(self.beat), ..self }
    }

    /// A stream that moves in step with this one.
    pub fn in_step(&self, beat: Beat<'n>) -> Stream<'n> {
        Stream { valid: self.valid, ready: self.ready, beat, is_registered: false }
    }

    /// Offers a beat while `valid` is high, until it is taken, and then not before `done` has been high.
    pub fn once(valid: Signal<'n>, beat: Beat<'n>, done: Signal<'n>) -> (Stream<'n>, Signal<'n>) {
        let sent = valid.netlist().declare("sent", 1);
        let stream = Stream::new(valid & !sent, beat);
        let is_taken = sent | stream.fires();
        sent.update(is_taken & !done, valid.constant(1));
        (stream, is_taken)
    }

    /// Behind a register, unless the pipeline's depth is 0 or it has one already.
    pub fn registered(self, depth: u32) -> Stream<'n> {
        let stages = if self.is_registered { 0 } else { depth.min(1) };
        let (mark, beats) = (self.valid.netlist().mark(), vec![self.beat.clone()]);
        self.pipeline(mark, beats, stages)
    }

    /// Sends the beats in place of this stream's, as [`Stream::expand`] does. The logic that has been made since
    /// the mark is spread over so many stages.
    pub fn pipeline(self, mark: Mark, beats: Vec<Beat<'n>>, stages: u32) -> Stream<'n> {
        if stages == 0 {
            return self.expand(beats);
        }
        let netlist = self.valid.netlist();
        let (mut valid, mut ready, mut enables) = (self.valid, self.ready, Vec::new());
        for _ in 0..stages {
            let (full, next_ready) = (netlist.declare("valid", 1), netlist.declare("ready", 1));
            ready.assign(!full | next_ready);
            full.update(valid, ready);
            enables.push(ready);
            (valid, ready) = (full, next_ready);
        }
        let results = Vec::from_iter(beats.iter().flat_map(Beat::signals));
        let mut retimed = netlist.retime(mark, &results, &enables);
        let beats = Vec::from_iter(beats.iter().map(|beat| beat.map(|it| retimed.result(it))));
        Stream { valid, ready, beat: beats[0].clone(), is_registered: true }.expand(beats)
    }

    /// Sends those of the beats that are not empty, or else one empty one, in place of this stream's. They must
    /// agree in `last`, which only the final one keeps.
    pub fn expand(self, beats: Vec<Beat<'n>>) -> Stream<'n> {
        let netlist = self.valid.netlist();
        let [earlier @ .., final_beat] = &beats[..] else {
            unreachable!("there is a beat to send")
        };
        if earlier.is_empty() {
            return Stream { beat: final_beat.clone(), ..self };
        }
        let sent = Vec::from_iter(earlier.iter().map(|_| netlist.declare("sent", 1)));
        let due =
            Vec::from_iter(earlier.iter().zip(&sent).map(|(it, &sent)| !it.is_empty() & !sent));
        let (mut beat, mut is_final) = (final_beat.clone(), netlist.bit(true));
        let mut any_later = !final_beat.is_empty();
        for (earlier, &due) in earlier.iter().zip(&due).rev() {
            beat = Beat::select(due, earlier, &beat);
            is_final = due.select(!any_later, is_final);
            any_later = any_later | due;
        }
        beat.last = beat.last & is_final;
        let output = Stream { is_registered: self.is_registered, ..Stream::new(self.valid, beat) };
        let mut any_earlier = netlist.bit(false);
        for (sent, due) in sent.into_iter().zip(due) {
            sent.update((sent | !any_earlier) & !is_final, output.fires());
            any_earlier = any_earlier | due;
        }
        self.ready.assign(output.ready & is_final);
        output
    }
}
