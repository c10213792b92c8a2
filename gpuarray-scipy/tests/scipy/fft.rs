//! Cosine and sine transforms.

use gpuarray::DType::F32;
use gpuarray::scipy::fft::{Basis, Norm, Type, dct, dst, idct, idst};
use gpuarray::{ErrorKind, Result};

#[test]
fn orthogonal_transforms_keep_the_norm_and_are_inverted() -> Result<()> {
    for device in crate::devices() {
        let x = device.arange(0, 20, 1, F32)?.sin().reshape((4, 5))?;
        for kind in [Type::I, Type::II, Type::III, Type::IV] {
            let basis = Basis::new(kind).axes(..).norm(Norm::Ortho);
            let (cosines, sines) = (dct(&x, &basis)?, dst(&x, &basis)?);
            for (y, back) in [(&cosines, idct(&cosines, &basis)?), (&sines, idst(&sines, &basis)?)]
            {
                assert!((y.square() - x.square()).sum(..)?.abs().item::<f32>()? < 1e-4, "{kind:?}");
                assert!((back - &x).abs().max(..)?.item::<f32>()? < 1e-5, "{kind:?}");
            }
        }
        let unpaired = Basis::default().lengths(&[2, 2]);
        assert_eq!(dct(&x, &unpaired).unwrap_err().kind(), ErrorKind::Shape);
    }
    Ok(())
}
