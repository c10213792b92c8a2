//! Cosine and sine transforms.

use gpuarray::scipy::fft::{self, Basis, Type};
use gpuarray::{Array, Result};

use crate::convert::{ArrayLike, worded};
use crate::functions::fft::Scaling;

worded!(Transform(fn(&Array, &Basis) -> Result<Array>):
    "dct" => fft::dct, "idct" => fft::idct, "dst" => fft::dst, "idst" => fft::idst,
);
worded!(Numeral(Type): "1" => Type::I, "2" => Type::II, "3" => Type::III, "4" => Type::IV);

functions! {
    fft_real_to_real(
        name: Transform, x: ArrayLike, kind: Numeral, lengths: Vec<usize>, axes: Vec<usize>,
        norm: Scaling, orthogonalize: Option<bool>
    ) => {
        let basis = Basis::new(kind.0).axes(axes).lengths(&lengths).norm(norm.0);
        name.0(&x, &orthogonalize.into_iter().fold(basis, Basis::orthogonalize))
    };
    fft_next_fast_len(target: usize, is_real: bool)
        => if is_real { fft::next_fast_real_len(target) } else { fft::next_fast_len(target) };
}
