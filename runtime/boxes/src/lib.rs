//! S-Net boxes in safe Rust.
//!
//! A box is a function that takes an [`Out`], and then its labels in their written order. For
//! `box halve((v, <n>) -> (v, <n>) | (v))`:
//!
//! ```
//! use snet_box::{Field, Out};
//!
//! fn halve(out: &mut Out, mut v: Field, n: i32) {
//!     v.get_mut::<f64>().expect("v holds doubles").iter_mut().for_each(|x| *x /= 2.0);
//!     if n > 1 { out.emit(1, (v, n - 1)) } else { out.emit(2, (v,)) }
//! }
//! snet_box::export!(halve(v, n));
//! ```
//!
//! Build the crate as a `staticlib` and give the archive to `snetc`. [`Out::fail`] makes a call a
//! fault. So does a panic, and so do values that disagree with the box's signature.

mod call;
mod field;
mod panics;
mod passed;
mod runtime;
mod values;

pub use call::Out;
pub use field::{Element, Field};
pub use values::{Value, Values};

#[doc(hidden)]
pub use {call::call, runtime::Vector, runtime::Word};

/// Makes functions into the boxes of the same names: `export!(f(a, b), g())`.
///
/// The parentheses have a name for each parameter after the [`Out`].
#[macro_export]
macro_rules! export {
    ($($name:ident($($label:ident),* $(,)?)),+ $(,)?) => {$(
        const _: () = {
            #[unsafe(export_name = stringify!($name))]
            unsafe extern "C" fn snet_box_entry(
                handle: *mut ::core::ffi::c_void,
                snet_box_double_0: $crate::Vector, snet_box_double_1: $crate::Vector,
                snet_box_double_2: $crate::Vector, snet_box_double_3: $crate::Vector,
                snet_box_double_4: $crate::Vector, snet_box_double_5: $crate::Vector,
                snet_box_double_6: $crate::Vector, snet_box_double_7: $crate::Vector,
                $($label: $crate::Word),*
            ) -> *mut ::core::ffi::c_void {
                let body = |out: &mut $crate::Out, ($($label,)*)| self::$name(out, $($label),*);
                let doubles = [
                    snet_box_double_0, snet_box_double_1, snet_box_double_2, snet_box_double_3,
                    snet_box_double_4, snet_box_double_5, snet_box_double_6, snet_box_double_7,
                ];
                // SAFETY: only the runtime calls a box.
                unsafe { $crate::call(handle, (&[$($label),*], &doubles), body) };
                handle
            }
        };
    )+};
}
