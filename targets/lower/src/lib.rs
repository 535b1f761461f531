//! Cranelift lowering of fused regions, shared by all targets.
