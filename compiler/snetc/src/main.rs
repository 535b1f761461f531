//! The command `snetc`.

use std::process::ExitCode;

fn main() -> ExitCode {
    let words = std::env::args_os().collect();
    snetc::main(snetc::Invocation { words, command: std::env::current_exe().ok(), python: None })
        .into()
}
