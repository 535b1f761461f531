use snet_box::{Field, Out};

fn divide(out: &mut Out, mut v: Field, by: i32) {
    v.get_mut::<i32>().expect("v holds ints").iter_mut().for_each(|x| *x /= by);
    out.emit(1, (v,));
}

#[expect(clippy::too_many_arguments, reason = "some must travel on the stack")]
fn turn(
    out: &mut Out,
    a: Field,
    b: i32,
    c: Option<Field>,
    d: i32,
    e: i32,
    f: Field,
    g: i32,
    h: Field,
) {
    out.emit(1, (a.clone(), b, c, d, e, f, g, a));
    drop(h);
}

fn kinds(out: &mut Out) {
    let small =
        (Field::new(&[97u8]), Field::new(&[98i8]), Field::new(&[1u16]), Field::new(&[-1i16]));
    let (a, b, c, d) = small;
    let (e, f, g, h) = (
        Field::new(&[1u32]),
        Field::new::<i32>(&[]),
        Field::new(&[u64::MAX]),
        Field::new(&[-1i64]),
    );
    let (i, j, k) = (Field::new(&[0.5f32]), Field::new(&[0.5, 2.0]), Field::new(&[16usize]));
    assert_eq!((j.get(), j.get::<f32>(), j.bytes().len()), (Some(&[0.5, 2.0][..]), None, 16));
    out.emit(1, (a, b, c, d, e, f, g, h, i, j, k));
}

fn misuse(out: &mut Out, v: Field, how: i32) {
    match how {
        0 => out.emit(1, (1, v)),
        1 => out.emit(1, (v,)),
        2 => out.emit(0, (v, 1)),
        4 => out.fail(format_args!("{how} is \"too much\"")),
        _ => std::panic::resume_unwind(Box::new(how)),
    }
}

fn mistyped(out: &mut Out, _n: i32, v: Field) {
    out.emit(1, (v,));
}

snet_box::export!(
    divide(v, by),
    turn(a, b, c, d, e, f, g, h),
    kinds(),
    misuse(v, how),
    mistyped(n, v),
);
