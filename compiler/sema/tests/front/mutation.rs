//! Damaged programs give a valid module or an error, and never a panic.

use snet_sema::Options;

use crate::{analyse_file, folder, summary};

const SEEDS: [&str; 4] = [
    r#"<metadata> <default> <interface value="C4SNet"/> </default> <net name="top"> <k> é </k> </net> </metadata>
type t = {a} | {<n>} ; typesig s = t -> ... , -> ... ; box i ( -> (<n>) ) ;
net top ( s ) { box f ( (a) -> (<n>) | (b) ) { <<< C | int x; >>> } }
connect ( i | f | [] ) .. ( [{<n>} -> if <n % 2 == 0 || n < 0> then {<n=-n>} else ] || [] ) ;"#,
    r"net top { net join ( {a} | {b} -> {a,b} ) connect [| {a} , {b} |] * {a,b} ; } /* é */
connect ( join ! <k> .. [{a,b,<k>} -> {a,<k=k-1>} ; {b,<k>}] ) \ {<k>} if <k > 0> .. [] @ 1 ;",
    r"net step connect [{<n>} -> {<n=n/2>} ; {<#t>}] ; // halves
net top connect ( ( step | [{<#t>} -> {<z>}] ) ** {<z>} , {<n>} if <n < 1> ) !! <k> | [{a} -> {b=a}] ;",
    r"net each [ body ; <k> ; {a} ; int n ] ( {a,<k>} -> ... ) { net set connect [{<k>} -> {<k=n>}] ; }
connect ( set .. body @ n ) ! <k> ; net top connect each [ each [ [] ; <k> ; {b} ; 1 ] ; <k> ; {b} ; 2 * 3 ] ;",
];

fn mutate(random: &mut fastrand::Rng) -> Vec<u8> {
    let words = |seed: &'static str| Vec::from_iter(seed.split(' '));
    let mut source = words(SEEDS[random.usize(..SEEDS.len())]);
    for _ in 0..random.usize(1..3) {
        let donor = words(SEEDS[random.usize(..SEEDS.len())]);
        let at = random.usize(..source.len());
        let first = source[at].chars().next();
        // Swapping in a word of the same kind often keeps the syntax, and so gets to the types.
        let alike = Vec::from_iter(donor.iter().filter(|word| word.chars().next() == first));
        match (random.u8(..6), random.choice(alike)) {
            (0, _) => drop(source.remove(at)),
            (1, _) | (_, None) => source.insert(at, donor[random.usize(..donor.len())]),
            (_, Some(word)) => source[at] = word,
        }
    }
    let mut bytes = source.join(" ").into_bytes();
    let at = random.usize(..bytes.len());
    match random.u8(..8) {
        0 => bytes.truncate(at),
        1 => bytes[at] = random.u8(..),
        _ => {}
    }
    if random.u8(..40) == 0 {
        bytes.splice(0..0, *b"#define n (n)\n#undef n\n");
    }
    bytes
}

#[test]
fn mutants_never_panic() {
    let folder = folder(&[]);
    let path = folder.path().join("top.snet");
    let (mut accepted, mut mistyped) = (0, 0);
    let count = crate::mutations::count(2000);
    for seed in 0..count {
        std::fs::write(&path, mutate(&mut fastrand::Rng::with_seed(seed))).unwrap();
        let analysis = analyse_file(&path, &Options::default());
        let found = summary(&analysis);
        assert_eq!(analysis.render(seed % 2 == 0).is_empty(), found.is_empty());
        mistyped += usize::from(found.iter().any(|line| line.contains("[mismatch]")));
        if let Some(module) = &analysis.module {
            snet_net::verify(module).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            accepted += 1;
        }
    }
    assert!(accepted > 200 && mistyped > 20, "{accepted} accepted, {mistyped} mistyped");
}
