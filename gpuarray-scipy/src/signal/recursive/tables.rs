//! What the host works out once for a system, a dtype and a length.

use std::sync::{Arc, Mutex};

use gpuarray_core::{Complex, DType};

use super::system::{Power, Section, System};
use super::wide::{Limbs, Wide};
use crate::lines::is_complex;

/// Samples in a block. Each costs so many products, and joining blocks costs the less for more.
const BLOCK: usize = 64;
/// The highest order whose tables are small, and are kept.
pub(super) const LOW_ORDER: usize = 64;
const KEPT_TABLES: usize = 16;

/// One level of the tree that joins blocks, each of whose nodes joins `radix` of the level below.
#[derive(Clone, Copy)]
pub(super) struct Level {
    pub radix: usize,
    /// Where its powers start. Those for `radix` nodes down to none lie side by side, in C order.
    pub offset: usize,
}

pub(super) struct Tables {
    pub block: usize,
    /// Three matrices in C order, which multiply from the right: from a block's samples to its
    /// outputs, from its first state to its outputs, and from its samples to its last state.
    pub matrices: [Vec<Complex<f64>>; 3],
    pub levels: Vec<Level>,
    /// The level that crosses the last block, however short that is.
    pub last: Level,
    /// Real matrices, each of whose entries is the sum of a pair. A complex state counts as its parts.
    pub powers: Vec<Complex<f64>>,
    /// A factor for each entry, if any is too large to be held without one.
    pub factors: Option<Vec<f64>>,
}

impl Tables {
    pub fn cached(system: System, dtype: DType, length: usize) -> Arc<Self> {
        type Entry = (Vec<Section>, DType, usize, Arc<Tables>);
        static KEPT: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
        // Never waiting for the lock keeps a forked child safe.
        let matches = |it: &&Entry| (&*it.0, it.1, it.2) == (system.0, dtype, length);
        let found = KEPT.try_lock().ok().and_then(|all| Some(all.iter().find(matches)?.3.clone()));
        found.unwrap_or_else(|| {
            let tables = Arc::new(Self::new(system, dtype, length));
            if let (Ok(mut all), ..=LOW_ORDER) = (KEPT.try_lock(), system.order()) {
                all.truncate(KEPT_TABLES - 1);
                all.insert(0, (system.0.into(), dtype, length, tables.clone()));
            }
            tables
        })
    }

    fn new(system: System, dtype: DType, length: usize) -> Self {
        let is_single = matches!(dtype, DType::F32 | DType::ComplexF32);
        let largest = if is_single { f32::MAX.into() } else { f64::MAX };
        let mut block = BLOCK.max(system.order().next_power_of_two()).min(length);
        let mut matrices = block_matrices(system, block);
        // An infinite entry would make NaN of a zero.
        while block > 1 && !matrices.iter().flatten().all(|it| it.l1_norm() <= largest) {
            block /= 2;
            matrices = block_matrices(system, block);
        }

        let mut powers = Powers { is_single, is_complex: is_complex(dtype), ..Powers::default() };
        let (mut count, mut levels) = (length.div_ceil(block), Vec::new());
        let (identity, mut one_node) = (system.power(0), system.power(block));
        let last = powers.push(&[system.power(length - (count - 1) * block), identity.clone()]);
        while count > 1 {
            // A node's work grows with its radix, and the first level has the most nodes.
            let radix = if levels.is_empty() { 4 } else { 8 };
            let radix = if system.order() > LOW_ORDER { 2 } else { count.min(radix) };
            let mut falling = vec![one_node.clone(), identity.clone()];
            for _ in 1..radix {
                falling.insert(0, system.product(&falling[0], &one_node));
            }
            levels.push(powers.push(&falling));
            (count, one_node) = (count.div_ceil(radix), falling.swap_remove(0));
        }
        let factors = powers.factors.iter().any(|&it| it != 1.0).then_some(powers.factors);
        Self { block, matrices, levels, last, powers: powers.pairs, factors }
    }
}

fn block_matrices(system: System, block: usize) -> [Vec<Complex<f64>>; 3] {
    let delayed = |response: &[Complex<f64>], rows: usize| {
        let entry = |row, at: usize| at.checked_sub(row).map_or(0.0.into(), |lag| response[lag]);
        (0..rows * block).map(|at| entry(at / block, at % block)).collect::<Vec<_>>()
    };
    let (mut state, mut response, mut states) = (vec![Wide::ZERO; system.order()], vec![], vec![]);
    for at in 0..block {
        response
            .push(system.step(&mut state, if at == 0 { Wide::ONE } else { Wide::ZERO }).rounded());
        states.push(Vec::from_iter(state.iter().map(Wide::rounded)));
    }
    states.reverse();
    let (mut from_state, mut first) = (Vec::new(), 0);
    for section in system.0 {
        let mut state = system.unit_state(first);
        let decay =
            Vec::from_iter((0..block).map(|_| system.step(&mut state, Wide::ZERO).rounded()));
        from_state.extend(delayed(&decay, section.order()));
        first += section.order();
    }
    [delayed(&response, block), from_state, states.concat()]
}

#[derive(Default)]
struct Powers {
    is_single: bool,
    is_complex: bool,
    pairs: Vec<Complex<f64>>,
    factors: Vec<f64>,
}

impl Powers {
    fn push(&mut self, falling: &[Power]) -> Level {
        let level = Level { radix: falling.len() - 1, offset: self.pairs.len() };
        let parts = if self.is_complex { 2 } else { 1 };
        for row in 0..falling[0].columns.len() * parts {
            for power in falling {
                for column in &power.columns {
                    let Wide { re, im } = column[row / parts];
                    let entries = if row % parts == 0 { [re, im.map(|it| -it)] } else { [im, re] };
                    entries[..parts].iter().for_each(|it| self.push_entry(it, power.exponent));
                }
            }
        }
        level
    }

    /// An entry with its factor has twice the dtype's range. Beyond that it saturates, and any state
    /// but zero overflows, as it should.
    fn push_entry(&mut self, limbs: &Limbs, exponent: i64) {
        let top = if self.is_single { f32::MAX_EXP } else { f64::MAX_EXP } - 2;
        let (mut high, mut low, mut factor) = (limbs[0], limbs[1], 1.0);
        if high != 0.0 && high.is_finite() && (exponent > 0 || high.abs() > 2f64.powi(top)) {
            let own = high.abs().log2().floor() as i32;
            let total =
                (i64::from(own).saturating_add(exponent)).min(2 * i64::from(top) + 1) as i32;
            let shift = total.min(top) - own;
            let scaled =
                |it: f64| (0..3).fold(it, |it, k| it * 2f64.powi((shift + k).div_euclid(3)));
            (high, low, factor) = (scaled(high), scaled(low), 2f64.powi((total - top).max(0)));
        }
        let rounded = if self.is_single { f64::from(high as f32) } else { high };
        self.pairs.push(Complex::new(rounded, (high - rounded) + low));
        self.factors.push(factor);
    }
}
