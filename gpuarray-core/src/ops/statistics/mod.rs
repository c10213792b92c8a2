//! Statistics that are made of sorts, scatters, products and several reductions. The plain ones are
//! in `reduce.rs`.

mod average;
mod bin_rules;
mod covariance;
mod edges;
mod histogram;
mod lines;
mod method;
mod moments;
mod quantile;
mod skipping_nan;
mod weighted;

pub use bin_rules::BinRule;
pub use edges::Bins;
pub use histogram::{histogramdd, histogramdd_density};
pub use method::QuantileMethod;
pub use moments::Moments;
pub use quantile::Quantiles;
