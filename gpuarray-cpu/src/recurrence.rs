//! The linear recurrence task. Threads share the lines, and each takes its samples in turn.

use bytemuck::cast_slice;
use gpuarray_core::internal::Recurrence;

use crate::machine::{Machine, Scratch};
use crate::memory::Memory;
use crate::team::Team;
use crate::tile::{LANES, Tile};

/// So many strided lines are loaded together, to use the whole of each cache line.
const NEIGHBOURS: usize = 8;

pub(crate) fn run(task: &Recurrence, buffers: &[&Memory], team: Team) {
    let (shapes, order) = ([&task.shape, &task.state_shape], task.state_shape[1]);
    let [[load, first], [store, last]] = [&task.loads, &task.stores]
        .map(|stages| [0, 1].map(|at| Machine::for_stage(&stages[at], shapes[at], buffers)));
    let is_strided = task.loads[0].operands().any(|operand| operand.inner_axis() == Some(0));
    let length = task.shape[1].min(LANES);
    let limits = [(LANES / length).max(if is_strided { NEIGHBOURS } else { 1 }), length];
    team.for_each_tile((&task.shape, &limits, 0..1), |lines, scratch: &mut Scratch| {
        let mut ends: Tile = lines.clone();
        ends.extents[1] = order;
        let mut states: Vec<f64> =
            cast_slice(first.run(&ends, |_| &[], &mut scratch.combine)[0]).into();
        let mut samples = Vec::new();
        lines.for_each_piece(&limits, 1..2, |tile| {
            samples.clear();
            samples.extend_from_slice(cast_slice(load.run(tile, |_| &[], &mut scratch.load)[0]));
            for (samples, state) in
                samples.chunks_mut(tile.extents[1]).zip(states.chunks_mut(order))
            {
                filter(&task.filters, state, samples);
            }
            store.run(tile, |_| cast_slice(&samples), &mut scratch.store);
        });
        last.run(&ends, |_| cast_slice(&states), &mut scratch.combine);
    });
}

/// Replaces each of the `samples` by the output of the last filter.
fn filter(mut filters: &[Vec<[f64; 2]>], mut state: &mut [f64], samples: &mut [f64]) {
    while let Some(lags) = filters.first() {
        // Each sample waits for the one before, so two filters take no longer than one.
        let count = if lags.len() == 3 && filters.get(1).is_some_and(|next| next.len() == 3) {
            2
        } else {
            1
        };
        let own = state.split_off_mut(..count * (lags.len() - 1)).expect("each has a state");
        match (count, lags.len() - 1) {
            (2, _) => in_registers::<2, 2>(filters, own, samples),
            (_, 2) => in_registers::<1, 2>(filters, own, samples),
            (_, 1) => in_registers::<1, 1>(filters, own, samples),
            _ => samples.iter_mut().for_each(|x| *x = step(lags, own, *x)),
        }
        filters = &filters[count..];
    }
}

fn in_registers<const COUNT: usize, const ORDER: usize>(
    filters: &[Vec<[f64; 2]>],
    state: &mut [f64],
    samples: &mut [f64],
) {
    let mut held = [[0.0; ORDER]; COUNT];
    held.as_flattened_mut().copy_from_slice(state);
    let lags: [_; COUNT] = std::array::from_fn(|at| &filters[at][..=ORDER]);
    for x in samples {
        *x = lags.iter().zip(&mut held).fold(*x, |x, (lags, state)| step(lags, state, x));
    }
    state.copy_from_slice(held.as_flattened());
}

#[inline(always)]
fn step(lags: &[[f64; 2]], state: &mut [f64], x: f64) -> f64 {
    let (y, last) = (state[0] + lags[0][0] * x, state.len() - 1);
    for lag in 0..last {
        state[lag] = state[lag + 1] + x * lags[lag + 1][0] - y * lags[lag + 1][1];
    }
    state[last] = x * lags[last + 1][0] - y * lags[last + 1][1];
    y
}
