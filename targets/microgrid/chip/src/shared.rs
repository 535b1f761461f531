//! Macros that define a type for Rust and for C at once.

/// Defines structs whose members are all 64-bit words, each with its type in C. `W` is whatever
/// stands for a word: the compiler has symbols among them, and the host plain numbers.
macro_rules! shared_structs {
    ($($(#[doc = $doc:literal])* $name:ident = $c_name:literal {
        $($(#[doc = $member_doc:literal])* $member:ident: $c_type:literal,)*
    })*) => {
        $(
            $(#[doc = $doc])*
            #[derive(Clone, Copy, Default)]
            pub struct $name<W> {
                $($(#[doc = $member_doc])* pub $member: W,)*
            }

            impl<W> $name<W> {
                pub const BYTES: usize = 8 * [$($c_type),*].len();

                pub fn words(self) -> Vec<W> {
                    vec![$(self.$member),*]
                }

                pub fn read(mut word: impl FnMut() -> Option<W>) -> Option<Self> {
                    Some($name { $($member: word()?,)* })
                }
            }
        )*

        pub(crate) fn c_structs() -> &'static str {
            concat!($(
                $("/*", $doc, " */\n",)*
                "struct ", $c_name, " {\n",
                $($("  /*", $member_doc, " */\n",)* "  ", $c_type, " ", stringify!($member), ";\n",)*
                "};\n\n",
            )*)
        }
    };
}

/// Defines an enum, with the name that each variant has in C.
macro_rules! shared_enum {
    ($(#[doc = $doc:literal])* $name:ident = $c_name:literal {
        $($(#[doc = $variant_doc:literal])* $variant:ident = $c_variant:literal,)*
    }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[doc = $variant_doc])* $variant,)*
        }

        impl $name {
            pub(crate) const C: &str = concat!("enum ", $c_name, " { ", $($c_variant, ", ",)* "};\n\n");

            pub fn from_number(number: u64) -> Option<$name> {
                [$($name::$variant),*].get(usize::try_from(number).ok()?).copied()
            }
        }
    };
}

pub(crate) use {shared_enum, shared_structs};
