//! The element of some rank in each window. A window that has a NaN gives NaN.

use gpuarray_core::DType::I64;
use gpuarray_core::internal::BinaryOp::{Maximum, Minimum};
use gpuarray_core::internal::{Function, positions};
use gpuarray_core::{Array, Index, Kind, Operand, Order, Result, checked};

use super::Padded;
use crate::ndimage::cache::cached;

/// A network for more taps than this would take too many registers, and too long to compile.
const LARGEST_NETWORK: usize = 128;
/// How many elements of windows are sorted at a time.
const SLAB: usize = 1 << 23;

impl Padded<'_> {
    /// The element that has `rank` smaller ones among these `taps`.
    pub fn select(&self, taps: &[usize], rank: usize) -> Result<Array> {
        match taps.len() {
            ..=LARGEST_NETWORK => self.select_by_network(taps, rank),
            _ => self.select_by_sorting(taps, rank),
        }
    }

    /// A sorting network, of which the formula keeps only what leads to one output.
    fn select_by_network(&self, taps: &[usize], rank: usize) -> Result<Array> {
        let (dtype, count) = (self.array.dtype(), taps.len());
        let network = cached((dtype, count, rank), move || {
            Function::new(&vec![dtype; count], &[], |scope| {
                let mut wires = scope.arguments.clone();
                for (low, high) in merge_exchanges(wires.len()) {
                    let (a, b) = (wires[low], wires[high]);
                    (wires[low], wires[high]) = (a.binary(Minimum, b), a.binary(Maximum, b));
                }
                vec![wires[rank]]
            })
        });
        self.prepare_for(taps.len())?;
        let views = taps.iter().map(|&tap| self.tap(tap).map(Operand::from));
        let views = views.collect::<Result<Vec<_>>>()?;
        Ok(network.apply((self.array.device(), &self.shape), &views, &[])?.remove(0))
    }

    /// Gathers the windows as rows and sorts those, a slab at a time so that memory is bounded.
    fn select_by_sorting(&self, taps: &[usize], rank: usize) -> Result<Array> {
        let (device, dtype) = (self.array.device(), self.array.dtype());
        let source = self.array.try_copy(Order::C)?;
        source.eval()?;
        let strides = source.strides();
        let offset = |&tap: &usize| -> i64 {
            self.start(tap).iter().zip(strides).map(|(&at, &step)| at as i64 * step as i64).sum()
        };
        let offsets = device.from_slice(&Vec::from_iter(taps.iter().map(offset)))?;
        let corners = positions(device, &self.shape, 0, strides)?.reshape((-1, 1))?;
        let gather = Function::new(&[I64, I64], &[dtype], |scope| {
            vec![scope.load(0, scope.arguments[0] + scope.arguments[1])]
        });
        let (result, rows) = (device.empty(corners.size(), dtype)?, SLAB.div_ceil(taps.len()));
        for first in (0..result.size()).step_by(rows) {
            let slab = [Index::slice(Some(first as isize), Some((first + rows) as isize), 1)];
            let corners = corners.index(&slab)?;
            let (shape, arguments) =
                ([corners.size(), taps.len()], [corners.into(), (&offsets).into()]);
            let sorted =
                gather.apply((device, &shape), &arguments, &[&source])?.remove(0).sort(1)?;
            let mut chosen = sorted.column(rank)?;
            if dtype.kind() == Kind::Float {
                let last = sorted.column(taps.len() - 1)?;
                chosen = checked::select(&checked::isnan(&last)?, &last, chosen)?;
            }
            result.at(&slab).set(chosen)?;
            result.eval()?;
        }
        result.reshape(&self.shape[..])
    }
}

/// The comparators of Batcher's merge exchange sort, for any `count` from 2.
fn merge_exchanges(count: usize) -> Vec<(usize, usize)> {
    let (half, mut pairs) = (count.next_power_of_two() / 2, Vec::new());
    let halvings = |from: usize| std::iter::successors(Some(from), |&n| (n > 1).then_some(n / 2));
    for bit in halvings(half) {
        let merges = halvings(half).take_while(|&span| span > bit).map(|span| (span - bit, bit));
        for (distance, wanted) in [(bit, 0)].into_iter().chain(merges) {
            let lows = (0..count - distance).filter(|low| low & bit == wanted);
            pairs.extend(lows.map(|low| (low, low + distance)));
        }
    }
    pairs
}
