use rayon::prelude::*;
use std::sync::mpsc::{sync_channel, SyncSender};

fn measure(results: &mut SyncSender<u32>, shard: u32) {
    results.send(shard * shard).unwrap();
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(3).build_global().unwrap();
    let (results, inbox) = sync_channel(4);
    (0..64).into_par_iter().for_each_with(results, measure);
    println!("{}", inbox.iter().sum::<u32>());
}
