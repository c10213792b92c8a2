//! The integration tests, one module for each topic.
//!
//! They run on the CPU and on every GPU backend that they find. `GPUARRAY_TEST_DEVICES`, such as
//! `cpu,opencl`, names the devices instead, and then a missing one fails the run.

mod aliasing;
mod batches;
mod blas;
mod broadcasts;
mod calculus;
#[cfg(unix)]
mod child;
mod choice;
mod collectives;
mod compile_ahead;
mod creation;
mod deferred;
mod devices;
mod dht;
mod differential;
#[cfg(unix)]
mod disk_cache;
mod display;
mod drivers;
mod dtypes;
mod elementwise;
mod endurance;
mod everyday;
mod examples;
mod extremes;
mod factorisations;
mod families;
mod faults;
mod fft;
mod files;
mod fixture;
mod indexing;
mod interop;
mod kernels;
mod known_answers;
mod large;
mod linalg;
mod matmul;
mod ndarray;
mod nvrtc;
mod outcome;
mod parsers;
mod partial_writes;
mod powers;
mod profile;
mod random;
mod raw_elementwise;
mod raw_kernels;
mod reductions;
mod regrouping;
mod repeats;
mod retention;
mod rigged;
mod sanitizer;
mod scans;
mod search;
mod sets;
mod shared_reductions;
mod small_devices;
mod sorting;
mod spellings;
mod statistics;
mod structure;
mod support;
mod syntax;
mod templates;
mod threads;
mod top_k;
mod transfers;
mod ufuncs;
mod views;
mod without_f64;
