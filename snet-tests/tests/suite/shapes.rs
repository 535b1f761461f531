//! Arrays of several dimensions in boxes, on every target.

use snet_tests::cluster::{self, Launcher, RANKS, Transport};
use snet_tests::harness::{Project, Target};

const NETWORK: &str = "net top {
  box turn((a) -> (a, old, <rank>)) { <<< C |
  void *turn(void *hnd, c4snet_data_t *a) {
    size_t rows = C4SNetExtent(a, 0), columns = C4SNetExtent(a, 1);
    void *data;
    c4snet_data_t *turned = C4SNetAllocShaped(CTYPE_short, 2, (size_t[]){columns, rows}, &data);
    for (size_t at = 0; at < rows * columns; at++)
        ((short *)data)[at % columns * rows + at / columns] = ((short *)C4SNetGetData(a))[at];
    C4SNetOut(hnd, 1, turned, C4SNetDeepCopy(a), (int)C4SNetRank(a));
    C4SNetFree(a);
    return hnd;
  }
  >>> }
} connect turn;";

const INPUT: &str =
    "{a=(short[2][3])1,2,3,4,5,6, z=(int[1][1][1])7}\n{a=(short[1])1}\n{a=(short)1}";
const OUTPUT: &str =
    "{a=(short[3][2])1,4,2,5,3,6, old=(short[2][3])1,2,3,4,5,6, <rank=2>, z=(int[1][1][1])7}
{a=(short[1][1])1, old=(short[1])1, <rank=1>}
{a=(short[1][1])1, old=(short)1, <rank=0>}";

#[test]
fn a_shape_survives_boxes_copies_and_other_ranks() {
    for (target, flags) in
        [(Target::Native, &[][..]), (Target::Native, &["--check-boxes"]), (Target::MicroGrid, &[])]
    {
        Project::new(NETWORK).build(target, flags).on(2).run(INPUT).succeeded().wrote(OUTPUT);
    }
    let placed =
        cluster::build(&Project::new(&NETWORK.replace("connect turn", "connect turn @ 1")), &[]);
    Launcher::new(RANKS, Transport::ALL[0])
        .launch(&placed.on(2))
        .run(INPUT)
        .succeeded()
        .wrote(OUTPUT);
}
