//! The compiler's stages, each on the output of the one before.

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use snet_tests::analyse;
use snet_tests::chains::Chain;
use snet_tests::harness::Project;
use snet_tests::workload::Workload;

fn stages(criterion: &mut Criterion) {
    for name in ["filter-chain", "tree-reduce", "det-farm"] {
        measure(criterion, name, &Workload::named(name).project());
    }
    for chain in Chain::ALL {
        measure(criterion, &format!("{chain:?}-100"), &Project::new(&chain.source(100)));
    }
}

fn measure(criterion: &mut Criterion, name: &str, project: &Project) {
    let mut group = criterion.benchmark_group(name);
    let front_end = || analyse(project.network()).expect("the network is well typed");
    group.bench_function("front end", |bencher| bencher.iter(front_end));

    let optimise = |module: &mut _| snet_opt::optimise(module, snet_opt::Target::Native);
    let mut module = front_end();
    group.bench_function("optimiser", |bencher| {
        bencher.iter_batched_ref(|| module.clone(), optimise, BatchSize::SmallInput);
    });

    optimise(&mut module);
    group.bench_function("flow", |bencher| bencher.iter(|| snet_flow::lower(&module)));

    let flow = snet_flow::lower(&module);
    let options = snet_native::Options { native_cpu: false, main: true };
    group.bench_function("code generation", |bencher| {
        bencher.iter(|| snet_native::compile(&flow, &options).expect("the flow compiles"));
    });
}

criterion_group!(benches, stages);
criterion_main!(benches);
