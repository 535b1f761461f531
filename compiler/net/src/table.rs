//! Typed ids and the vectors that they index, which are those of `cranelift-entity`.

#[doc(hidden)]
pub use cranelift_entity::entity_impl;
pub use cranelift_entity::{EntityRef as Id, PrimaryMap as Table};

/// Declares a type that implements [`Id`].
#[macro_export]
macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        $crate::entity_impl!($name);
    };
}
