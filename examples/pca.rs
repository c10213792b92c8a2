//! Finds the principal components of handwritten digits, on the default device.
//!
//! `cargo run --release --example pca`. `examples/data/README.md` credits the digits.

use gpuarray::linalg::{self, Basis};
use gpuarray::{Array, DType, Result, s};

const COMPONENTS: usize = 3;
const DIGITS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/digits.npy");

/// Each image's coordinates along the first components, and the share of the variance that each explains.
pub fn pca(images: &Array) -> Result<(Array, Vec<f32>)> {
    let centred = images - images.mean(0)?;
    let (_, values, components) = linalg::svd(&centred, Basis::Reduced)?;
    let coordinates = centred.matmul(&components.index(s![..COMPONENTS])?.transpose())?;
    let shares = values.square() / values.square().sum(..)?;
    Ok((coordinates, shares.index(s![..COMPONENTS])?.to_vec()?))
}

fn main() -> Result<()> {
    let device = gpuarray::default_device()?;
    println!("device {device:?}");
    let (coordinates, shares) = pca(&device.load_npy(DIGITS)?.astype(DType::F32))?;
    println!("coordinates of shape {:?}", coordinates.shape());
    println!("explained variance ratios {shares:.4?}");
    Ok(())
}
