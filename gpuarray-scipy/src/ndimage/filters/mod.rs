//! Filters: each element of the result comes from a window round that element of the image.

mod correlate;
mod derivatives;
mod dtypes;
mod footprint;
mod gaussian;
mod options;
mod order;
mod uniform;
mod weights;

pub use correlate::{convolve, convolve1d, correlate, correlate1d};
pub use derivatives::{gaussian_gradient_magnitude, gaussian_laplace, laplace, prewitt, sobel};
pub(super) use dtypes::by_parts;
pub use footprint::{Footprint, generate_binary_structure};
pub use gaussian::{Gaussian, gaussian_filter, gaussian_filter1d};
pub use options::FilterOptions;
pub(super) use order::{Extreme, extreme_filter};
pub use order::{
    maximum_filter, maximum_filter1d, median_filter, minimum_filter, minimum_filter1d,
    percentile_filter, rank_filter,
};
pub use uniform::{uniform_filter, uniform_filter1d};
pub use weights::Weights;
