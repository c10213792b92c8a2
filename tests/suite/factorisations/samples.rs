//! Awkward matrices, the sizes that each device takes, and how results are judged.

use gpuarray::DType::{ComplexF32, ComplexF64, F32, F64};
use gpuarray::linalg::{self, Basis, MatrixNorm};
use gpuarray::{Array, Complex, DType, Device, Kind, Result, s, stack};

use crate::support::{self, is_simulator, is_slow_to_compile, shared_cpu};

const DTYPES: [DType; 4] = [ComplexF64, F64, ComplexF32, F32];
/// The most that an error may be, in units of the order, the epsilon and the matrix's norm.
const RATIO: f64 = 20.0;

/// One size and dtype on one device.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub device: Device,
    pub dtype: DType,
    pub extents: [usize; 2],
}

/// Each device with each shape. The dtypes take turns, and the CPU takes a real and a complex one. A slow driver
/// takes only the first three shapes, of which the simulator takes two.
pub fn cases(shapes: &[[usize; 2]]) -> Vec<Case> {
    let mut cases = Vec::new();
    for device in support::devices_and_templates() {
        let (most, dtypes) = match device.info() {
            _ if support::is_long_search() => (usize::MAX, 4),
            _ if is_simulator(&device) => (2, 1),
            _ if is_slow_to_compile(&device) => (3, 1),
            _ if support::is_sanitized() => (4, 1),
            info => (usize::MAX, if info.backend == "cpu" { 2 } else { 1 }),
        };
        let is_reopened = cases.iter().any(|it: &Case| it.device.info().id == device.info().id);
        for (number, &extents) in shapes.iter().take(most).enumerate() {
            // No library takes a small matrix, so a device's second opening would only repeat the first.
            if is_reopened && extents[0].min(extents[1]) <= 48 {
                continue;
            }
            let dtype = |k: usize| device.info().inferred(DTYPES[(number + k) % 4]);
            cases.extend((0..dtypes).map(|k| Case { device, dtype: dtype(k), extents }));
        }
    }
    cases
}

/// Squares in registers, in local memory and beyond it, and then on both sides of each threshold.
pub fn squares() -> Vec<Case> {
    cases(&[3, 9, 66, 33, 1, 2, 4, 5, 16, 17, 32, 48, 49, 64, 65, 97, 130].map(|n| [n; 2]))
}

pub fn adjoint(a: &Array) -> Array {
    a.conj().swapaxes(-1, -2).unwrap()
}

/// On the CPU, in double precision.
pub fn exact(a: &Array) -> Array {
    a.to_device(shared_cpu()).unwrap().astype(ComplexF64)
}

pub fn norm(a: &Array) -> Array {
    linalg::matrix_norm(a, MatrixNorm::One).unwrap()
}

pub fn eye(rows: usize, columns: usize) -> Array {
    shared_cpu().eye(rows, columns, 0, F64).unwrap()
}

impl Case {
    pub fn is_single(&self) -> bool {
        matches!(self.dtype, F32 | ComplexF32)
    }

    pub fn epsilon(&self) -> f64 {
        if self.is_single() { f32::EPSILON.into() } else { f64::EPSILON }
    }

    /// On the CPU, and complex if the case is.
    pub fn noise(&self, shape: &[usize], seed: u64) -> Array {
        // Twelve bits of a hash, which a debug build makes far faster than a generator's draws.
        let number = |i: u64| {
            let mixed = (i + (seed << 40)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 52) as f64 / 1365.0 - 1.5
        };
        let size = shape.iter().product::<usize>() as u64;
        let part = |first| Vec::from_iter((first..first + size).map(number));
        let [re, im] = [1, 1 + size]
            .map(|first| shared_cpu().from_slice(&part(first)).unwrap().reshape(shape).unwrap());
        if self.dtype.kind() == Kind::Complex { re + im * Complex::<f64>::I } else { re }
    }

    /// Matrices that are far from singular.
    pub fn regular(&self) -> Result<Array> {
        let [m, n] = self.extents;
        let steps = shared_cpu().arange(0, m.min(n), 1, F64)?;
        let graded = (&steps * (self.epsilon().ln() / 3.0 / m.min(n) as f64)).exp();
        let spectra =
            [graded, steps.ones_like()?, steps % 2 + 1].map(|s| self.with_spectrum(&s).unwrap());
        stack(&[&self.noise(&[m, n], 1), &spectra[0], &spectra[1], &spectra[2], &eye(m, n)], 0)
    }

    /// Those, and singular, graded and extreme ones.
    pub fn awkward(&self) -> Result<Array> {
        let ([m, n], cpu) = (self.extents, shared_cpu());
        let falling = |count: usize, to: f64| {
            Ok::<_, gpuarray::Error>(cpu.linspace(0.0..=to.ln(), count, F64)?.exp())
        };
        let (noise, tiny) = (self.noise(&[m, n], 2), self.epsilon().powi(2));
        let (twins, holed) = (noise.copy(), noise.copy());
        twins.at(s![.., 1 % n]).set(twins.index(s![.., 0])?)?;
        holed.at(s![.., n / 2]).set(0)?;
        let extreme = if self.is_single() { 1e30 } else { 1e250 };
        let mut all = self.regular()?.unstack(0)?;
        all.extend([
            self.with_spectrum(&falling(m.min(n), self.epsilon())?)?,
            self.with_spectrum(&(cpu.arange(1, m.min(n) + 1, 1, F64)? % 2))?,
            cpu.ones((m, n), F64)?,
            cpu.zeros((m, n), F64)?,
            cpu.eye(m, n, 1, F64)?,
            &noise * falling(n, tiny)?,
            &noise * falling(m, tiny)?.expand_dims(1)?,
            &noise * extreme,
            &noise / extreme,
            twins,
            holed,
        ]);
        stack(&all, 0)
    }

    fn with_spectrum(&self, values: &Array) -> Result<Array> {
        let basis =
            |rows, seed| linalg::qr(&self.noise(&[rows, values.size()], seed), Basis::Reduced);
        (basis(self.extents[0], 3)?.0 * values).matmul(&adjoint(&basis(self.extents[1], 4)?.0))
    }

    pub fn upload(&self, a: &Array) -> Array {
        a.astype(self.dtype).to_device(self.device).unwrap()
    }

    /// Calls `check` with the stack on the device. Large matrices take other paths when they are few,
    /// so those go in pairs too.
    pub fn for_stack(&self, a: &Array, check: impl Fn(&Array) -> Result<()>) -> Result<()> {
        let a = self.upload(a);
        check(&a)?;
        if self.extents[0].min(self.extents[1]) > 48 && self.device.info().backend != "cpu" {
            let is_brief = support::is_sanitized() || is_slow_to_compile(&self.device);
            let step = if is_brief { 6 } else { 2 };
            (0..a.shape()[0] - 1).step_by(step).try_for_each(|k| check(&a.index(s![k..k + 2])?))?;
        }
        Ok(())
    }

    /// Asserts that each matrix of `error` is small beside its `size`.
    #[track_caller]
    pub fn assert_small(&self, what: &str, error: Array, size: &Array) {
        let unit = self.extents[0].max(self.extents[1]) as f64 * self.epsilon();
        let ratios =
            (norm(&error) / (size * unit).maximum(f64::MIN_POSITIVE)).to_vec::<f64>().unwrap();
        assert!(ratios.iter().all(|&ratio| ratio < RATIO), "{what} in {self:?}: {ratios:.1?}");
    }

    #[track_caller]
    pub fn assert_orthonormal(&self, what: &str, q: &Array) {
        let width = q.shape()[q.ndim() - 1];
        self.assert_small(
            what,
            adjoint(q).matmul(q).unwrap() - eye(width, width),
            &norm(&eye(1, 1)),
        );
    }
}
