//! Times allocating and freeing small fields by the batch, beside plain `malloc`.
//!
//! `cargo run --release -p snet-data --example allocation_speed`

use std::hint::black_box;
use std::sync::mpsc::sync_channel;
use std::thread;
use std::time::Instant;

use snet_data::Field;

const BATCH: usize = 256;
const BATCHES: usize = 20_000;

fn report<T: Send>(name: &str, make: impl Fn() -> T) {
    let batch = || (0..BATCH).map(|_| make()).collect::<Vec<_>>();
    let each = |start: Instant| start.elapsed().as_secs_f64() * 1e9 / (BATCH * BATCHES) as f64;

    let start = Instant::now();
    thread::scope(|scope| {
        let (sender, receiver) = sync_channel(16);
        scope.spawn(|| receiver.into_iter().for_each(drop));
        (0..BATCHES).for_each(|_| sender.send(batch()).unwrap());
        drop(sender);
    });
    let across = each(start);

    let start = Instant::now();
    (0..BATCHES).for_each(|_| drop(black_box(batch())));
    println!("{name}: {:.1} ns on one thread, {across:.1} ns freed on another", each(start));
}

fn main() {
    report("field", || Field::array(black_box(&[1u32; 8])));
    report("malloc", || Box::new(*black_box(&[1u32; 12])));
}
