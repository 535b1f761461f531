//! The text of the `net` and `flow` dialects. Whatever parses must be valid IR for the next stages.

use snet_net::Error;
use snet_opt::Target;

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    match snet_net::parse(&text) {
        Ok(mut module) => {
            assert_eq!(snet_net::verify(&module), Ok(()));
            let printed = module.to_string();
            assert_eq!(snet_net::parse(&printed).map(|it| it.to_string()), Ok(printed));
            assert_eq!(snet_flow::verify(&snet_flow::lower(&module)), Ok(()));
            snet_opt::optimise(&mut module, Target::Native);
            assert_eq!(snet_net::verify(&module), Ok(()));
        }
        Err(error) => assert_has_position(&error),
    }
    match snet_flow::parse(&text) {
        Ok(flow) => {
            assert_eq!(snet_flow::verify(&flow), Ok(()));
            let printed = flow.to_string();
            assert_eq!(snet_flow::parse(&printed).map(|it| it.to_string()), Ok(printed));
        }
        Err(error) => assert_has_position(&error),
    }
}

fn assert_has_position(error: &Error) {
    assert!(error.position.is_some(), "{error}");
}
