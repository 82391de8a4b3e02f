async fn collect() -> u32 {
    let (results, mut inbox) = tokio::sync::mpsc::channel(8);
    for shard in 0..4u32 {
        let results = results.clone();
        tokio::spawn(async move {
            for _ in 0..40 {
                tokio::time::sleep(std::time::Duration::from_millis(300)).await;
            }
            results.send(shard).await
        });
    }
    drop(results);
    let mut total = 0;
    while let Some(count) = inbox.recv().await {
        println!("shard {count}");
        total += count;
    }
    total
}

fn main() {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build().unwrap();
    println!("{}", runtime.block_on(collect()));
}
