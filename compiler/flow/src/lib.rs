//! The flow dialect: S-Net networks as graphs of stations and fused regions.
