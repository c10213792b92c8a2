//! Classifies handwritten digits by their five nearest neighbours, on the default device.
//!
//! `cargo run --release --example knn`. `examples/data/README.md` credits the digits.

use gpuarray::{Array, DType, Device, Result, s};

const NEIGHBOURS: isize = 5;
/// The labels of this many rows are known, and those of the others are guessed.
const KNOWN: usize = 1000;
const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data");

/// The commonest label among each query's neighbours. Ties go to the lower index or label.
fn classify(known: &Array, labels: &Array, queries: &Array) -> Result<Array> {
    let distances = (queries.index(s![.., None, ..])? - known).square().sum(-1)?;
    let (_, nearest) = distances.top_k(-NEIGHBOURS, 1)?;
    let digits = known.device().arange(0, 10, 1, DType::I64)?;
    let votes = labels.index(s![nearest])?.index(s![..., None])?.eq(&digits).sum(1)?;
    votes.argmax(1)
}

/// How many of the guesses are right, and how many there are.
pub fn score(device: Device, folder: &str) -> Result<(i64, usize)> {
    let images = device.load_npy(format!("{folder}/digits.npy"))?.astype(DType::F32);
    let labels = device.load_npy(format!("{folder}/digits-labels.npy"))?;
    let (known, queries) = (images.index(s![..KNOWN])?, images.index(s![KNOWN..])?);
    let guesses = classify(&known, &labels.index(s![..KNOWN])?, &queries)?;
    let right = guesses.eq(labels.index(s![KNOWN..])?).sum(..)?;
    Ok((right.item()?, guesses.size()))
}

fn main() -> Result<()> {
    let device = gpuarray::default_device()?;
    println!("device {device:?}");
    let (right, guesses) = score(device, DATA)?;
    println!("{right} of {guesses}");
    Ok(())
}
