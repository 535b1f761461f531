//! A merge makes one stream, which everything behind it sees in one order.

use crate::support::{each_parallel_run, network};

#[test]
fn a_join_pairs_the_halves_that_a_filter_made_at_the_head_of_a_feedback() {
    let project = network(
        r"net rounds ({<n>, <left>} -> {<wrong>}) connect (
              [{<n>, <left>} -> {<n>, <left>}; {<n>, <half>}]
           .. ([{<left>} -> {<left>}] .. copy | [{<half>} -> {}] .. copy .. [{<n>} -> {<m=n>}])
           .. [| {<n>, <left>}, {<m>} |] * {<n>, <left>, <m>}
           .. [{<n>, <left>, <m>} -> if <n != m> then {<wrong=n>}
                                     else if <left > 0> then {<n>, <left=left-1>} else ]
          ) \ {<n>, <left>};
          net top ({<count>} -> {<wrong>}) connect count .. [{<n>} -> {<n>, <left=3>}] .. rounds;",
    );
    each_parallel_run(&project, |job| {
        job.run("{<count=200000>}").succeeded().wrote("");
    });
}

#[test]
fn the_outputs_of_a_filter_behind_a_choice_stay_adjacent() {
    let project = network(
        "net top ({<count>} -> {<n>}) connect count
         .. [{<n>} -> if <n % 2 == 0> then {<n>, <even>} else {<n>}]
         .. ([{<even>, <n>} -> {<n>}] .. copy | copy)
         .. [{<n>} -> {<n>}; {<n>}; {<n>}];",
    );
    each_parallel_run(&project, |job| {
        let output = job.run("{<count=100000>}").succeeded().stdout;
        let records: Vec<_> = output.lines().collect();
        assert_eq!(records.len(), 300_000);
        let parted = records.chunks(3).find(|three| three.iter().any(|it| *it != three[0]));
        assert_eq!(parted, None, "{job}");
    });
}
