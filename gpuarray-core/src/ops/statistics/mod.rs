//! Statistics that are made of sorts, scatters and products. The plain ones are in `reduce.rs`.

mod covariance;
mod histogram;
mod quantile;

pub use histogram::Bins;
pub use quantile::QuantileMethod;
