//! Trains a small network on handwritten digits, saves and reloads its weights, and blurs a mosaic
//! of the digits with a kernel of its own.
//!
//! `cargo run --release --example network --features safetensors`. `examples/data/README.md` credits
//! the digits.

use std::path::Path;

use gpuarray::kernel::{Elementwise, Parameter};
use gpuarray::prelude::*;
use gpuarray::{DType::F32, PadMode, Result, save_safetensors};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data");
const TRAINING_ROWS: usize = 1500;
const HIDDEN: usize = 32;
const EPOCHS: usize = 10;
const BATCH: usize = 50;
const RATE: f64 = 0.5;

/// 64 pixels in, one hidden layer of rectified units, and a score for each of 10 digits out.
pub struct Network {
    w1: Array,
    b1: Array,
    w2: Array,
    b2: Array,
}

impl Network {
    /// The hidden layer and the scores, for each row of `x`.
    fn forward(&self, x: &Array) -> Result<(Array, Array)> {
        let hidden = (x.matmul(&self.w1)? + &self.b1).maximum(0);
        let scores = hidden.matmul(&self.w2)? + &self.b2;
        Ok((hidden, scores))
    }
}

/// Fits a network by gradient descent on the cross-entropy, a batch at a time.
pub fn train(device: Device, images: &Array, labels: &Array, seed: u64) -> Result<Network> {
    let mut rng = Generator::new(device, seed);
    let mut net = Network {
        w1: rng.normal(0, 0.2, (64, HIDDEN), F32)?,
        b1: device.zeros(HIDDEN, F32)?,
        w2: rng.normal(0, 0.2, (HIDDEN, 10), F32)?,
        b2: device.zeros(10, F32)?,
    };
    let one_hot = device.eye(10, 10, 0, F32)?.index(s![labels])?;
    for _ in 0..EPOCHS {
        for rows in rng.permutation(labels.size())?.axis_chunks_iter(0, BATCH)? {
            let (x, wanted) = (images.index(s![rows])?, one_hot.index(s![rows])?);
            let (hidden, scores) = net.forward(&x)?;
            // Taking away the greatest score keeps `exp` from overflowing.
            let odds = (&scores - scores.max(Axes::keep(1))?).exp();
            let d_scores = (&odds / odds.sum(Axes::keep(1))? - wanted) / rows.size();
            let d_hidden = d_scores.matmul(&net.w2.t())? * hidden.gt(0);
            net.w2 -= RATE * hidden.t().matmul(&d_scores)?;
            net.b2 -= RATE * d_scores.sum(0)?;
            net.w1 -= RATE * x.t().matmul(&d_hidden)?;
            net.b1 -= RATE * d_hidden.sum(0)?;
        }
    }
    Ok(net)
}

/// The share of `images` whose highest score is for the right digit.
pub fn accuracy(net: &Network, images: &Array, labels: &Array) -> Result<f64> {
    let (_, scores) = net.forward(images)?;
    scores.argmax(1)?.eq(labels).mean(..)?.item()
}

/// Saves the weights at `path`, and panics unless they load again unchanged.
pub fn save_and_check(device: Device, net: &Network, path: &Path) -> Result<()> {
    let weights = [("w1", &net.w1), ("b1", &net.b1), ("w2", &net.w2), ("b2", &net.b2)];
    save_safetensors(path, weights)?;
    let loaded = device.load_safetensors(path)?;
    for (name, saved) in weights {
        assert_close!(loaded[name], saved, rtol = 0, atol = 0, "{name} changed");
    }
    Ok(())
}

/// The first `side * side` digits, as one square image.
pub fn mosaic(images: &Array, side: usize) -> Result<Array> {
    let tiles = images.index(s![..side * side])?.reshape((side, side, 8, 8))?;
    tiles.permute_dims([0, 2, 1, 3])?.reshape((8 * side, 8 * side))
}

/// Blurs `image` with a kernel, and panics unless array operations give the same.
pub fn blur_and_check(device: Device, image: &Array) -> Result<Array> {
    let taps = device.from_slice(&[1f32, 4.0, 6.0, 4.0, 1.0])? / 16;
    let weights = taps.outer(&taps)?;
    // Clamping repeats the edge, and proves to the library that every index is in range.
    let kernel = Elementwise::new(
        [Parameter::output("y", F32), Parameter::input("x", F32), Parameter::input("w", F32)],
        "for (int r = 0; r < 5; r++)
             for (int c = 0; c < 5; c++)
                 y += w[r][c] * x[clamp(coords[0] + r - 2, 0, shape[0] - 1)]
                                 [clamp(coords[1] + c - 2, 0, shape[1] - 1)];",
    )?;
    let blurred = image.zeros_like()?;
    kernel.call((&blurred, image, &weights))?;

    let windows = image.pad(&[(2, 2)], PadMode::Edge)?.sliding_window_view((5, 5), ..)?;
    assert_close!(blurred, (windows * weights).sum([2, 3])?);
    Ok(blurred)
}

fn main() -> Result<()> {
    let device = default_device()?;
    // Cast first, since bytes over a number would be f64.
    let images = device.load_npy(format!("{DATA}/digits.npy"))?.astype(F32) / 16;
    let labels = device.load_npy(format!("{DATA}/digits-labels.npy"))?;

    let (seen, unseen) = (s![..TRAINING_ROWS], s![TRAINING_ROWS..]);
    let net = train(device, &images.index(&seen)?, &labels.index(&seen)?, 7)?;
    let share = accuracy(&net, &images.index(&unseen)?, &labels.index(&unseen)?)?;
    println!("{:.1}% of the held-out digits are right", 100.0 * share);

    let path = std::env::temp_dir().join("gpuarray-digits.safetensors");
    save_and_check(device, &net, &path)?;
    println!("the weights in {} load unchanged", path.display());

    let blurred = blur_and_check(device, &mosaic(&images, 16)?)?;
    println!("both blurs of the {:?} mosaic agree", blurred.shape());
    Ok(())
}
