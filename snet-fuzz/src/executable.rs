//! The simulator's ELF loader and instruction decoder, and the machine on whatever they accept.

use microgrid_sim::{Config, Host, Options, Program, Stream, simulate};

/// A damaged program may make any system call, so it gets no files and no streams.
struct Isolated;

impl Host for Isolated {
    fn print(&mut self, _: Stream, _: &[u8]) -> std::io::Result<()> {
        Ok(())
    }

    fn grants_files(&self) -> bool {
        false
    }
}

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
