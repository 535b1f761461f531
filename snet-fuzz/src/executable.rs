//! The simulator's ELF loader and instruction decoder, and the machine on whatever they accept.

use microgrid_sim::{Config, Isolated, Options, Program, simulate};

pub fn check(input: &[u8]) {
    let Ok(program) = Program::load(input) else { return };
    let mut config = Config::default();
    let settings = "cores = 4\nmemory = { heap_mib = 1, stack_kib = 64 }";
    config.apply_toml(settings).expect("the settings are valid");
    let options = Options { max_cycles: Some(20_000), watch: vec!["main".into()] };
    let run = simulate(&program, &config, &options, &mut Isolated).expect("the settings agree");
    if let Err(stop) = run.outcome {
        assert!(!stop.to_string().is_empty());
    }
}
