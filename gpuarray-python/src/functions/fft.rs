//! Fourier transforms.

use gpuarray::fft::{self as transforms, Norm};
use gpuarray::{Array, Result};

use crate::convert::{ArrayLike, Ints, Over, TypeOrDefault, worded};
use crate::device::Place;

worded!(Scaling(Norm): "backward" => Norm::Backward, "ortho" => Norm::Ortho, "forward" => Norm::Forward);
worded!(Transform(fn(&Array, transforms::Over) -> Result<Array>):
    "fft" => transforms::fft, "ifft" => transforms::ifft,
    "rfft" => transforms::rfft, "irfft" => transforms::irfft,
    "hfft" => transforms::hfft, "ihfft" => transforms::ihfft,
);

functions! {
    fourier(kind: Transform, x: ArrayLike, lengths: Option<Ints>, axes: Over, norm: Scaling) => {
        let over = transforms::Over::axes(axes.0).norm(norm.0);
        kind.0(&x, lengths.into_iter().fold(over, transforms::Over::lengths))
    };
    fftshift(x: ArrayLike, axes: Over) => transforms::fftshift(&x, axes.0);
    ifftshift(x: ArrayLike, axes: Over) => transforms::ifftshift(&x, axes.0);
    fftfreq(n: usize, spacing: f64, dtype: TypeOrDefault, device: Place)
        => transforms::fftfreq(device.0, n, spacing, dtype.on(device.0));
    rfftfreq(n: usize, spacing: f64, dtype: TypeOrDefault, device: Place)
        => transforms::rfftfreq(device.0, n, spacing, dtype.on(device.0));
}
