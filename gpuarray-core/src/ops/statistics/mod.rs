//! Statistics that are made of sorts, scatters, products and several reductions. The plain ones are
//! in `reduce.rs`.

// In the order in which rustdoc shows their methods.
mod quantile;
mod average;
mod covariance;
mod histogram;
mod bin_rules;
mod moments;
mod skipping_nan;
mod weighted;

mod edges;
mod lines;
mod method;

pub use bin_rules::BinRule;
pub use edges::Bins;
pub use histogram::{histogramdd, histogramdd_density};
pub use method::QuantileMethod;
pub use moments::Moments;
pub use quantile::Quantiles;
