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

#[expect(clippy::too_many_arguments, reason = "a double must travel on the stack")]
fn wide(
    out: &mut Out,
    x1: f64,
    k: i64,
    x2: f64,
    x3: f64,
    n: i32,
    x4: f64,
    x5: f64,
    x6: f64,
    x7: f64,
    x8: f64,
    big: i64,
    x9: f64,
) {
    out.emit(1, (x9 / 2.0, big - 1, x8, x7, x6, x5, x4, n - 1, x3, x2, k * 2, -x1));
}

fn confuse(out: &mut Out, x: f64, k: i64) {
    out.emit(1, (x, k as f64));
}

fn misread(out: &mut Out, x: i64) {
    out.emit(1, (x as f64,));
}

snet_box::export!(
    divide(v, by),
    turn(a, b, c, d, e, f, g, h),
    kinds(),
    misuse(v, how),
    mistyped(n, v),
    wide(x1, k, x2, x3, n, x4, x5, x6, x7, x8, big, x9),
    confuse(x, k),
    misread(x),
);
