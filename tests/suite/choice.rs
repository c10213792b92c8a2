//! The generator's samples and shuffles. Its stream is not NumPy's, so these check frequencies.

use gpuarray::DType::{F32, I32};
use gpuarray::random::Generator;
use gpuarray::{Array, Result, s};

use crate::outcome::{Mismatches, refusals};
use crate::support::{self, assert_identical, is_slow_to_compile};

/// Checks that each outcome came within five standard deviations of as often as it should.
#[track_caller]
fn assert_frequencies(outcomes: &[i64], probabilities: &[f64]) {
    for (outcome, p) in (0..).zip(probabilities) {
        let count = outcomes.iter().filter(|&&other| other == outcome).count() as f64;
        let mean = p * outcomes.len() as f64;
        assert!((count - mean).abs() <= 5.0 * (mean * (1.0 - p)).sqrt(), "{count} of {outcome}");
    }
}

#[test]
fn samples_with_replacement_follow_their_probabilities() -> Result<()> {
    let (cpu, p) = (support::cpu(), [0.0, 0.1, 0.0, 0.6, 0.3, 0.0]);
    let mut rng = Generator::new(cpu, 1);
    let weighted = rng.choice_indices(6, (100, 200), true, Some(&cpu.from_slice(&p)?))?;
    assert_eq!(weighted.shape(), [100, 200]);
    assert_frequencies(&weighted.to_vec()?, &p);
    assert_frequencies(&rng.choice_indices(4, 20_000, true, None)?.to_vec()?, &[0.25; 4]);
    Ok(())
}

#[test]
fn samples_without_replacement_choose_one_at_a_time_among_the_rest() -> Result<()> {
    let cpu = support::cpu();
    let mut rng = Generator::new(cpu, 2);
    // With probabilities, then on both sides of the ratio from which repeats are dropped.
    for p in [vec![0.7, 0.0, 0.2, 0.1], vec![1.0 / 31.0; 31], vec![1.0 / 32.0; 32]] {
        let given = (p.len() == 4).then(|| cpu.from_slice(&p)).transpose()?;
        let mut draw = || rng.choice_indices(p.len(), 2, false, given.as_ref())?.to_vec::<i64>();
        let pairs = (0..600).map(|_| draw()).collect::<Result<Vec<_>>>()?;
        assert!(pairs.iter().all(|pair| pair[0] != pair[1]));
        let after_another = |second: usize| {
            let firsts = (0..p.len()).filter(|&first| first != second);
            firsts.map(|first| p[first] * p[second] / (1.0 - p[first])).sum()
        };
        let [firsts, seconds] = [0, 1].map(|k| Vec::from_iter(pairs.iter().map(|pair| pair[k])));
        assert_frequencies(&firsts, &p);
        assert_frequencies(&seconds, &Vec::from_iter((0..p.len()).map(after_another)));
    }
    let few = rng.choice_indices(1 << 50, 1000, false, None)?;
    assert_eq!(few.unique_values()?.size(), 1000);
    Ok(())
}

#[test]
fn choice_puts_its_shape_in_place_of_the_axis() -> Result<()> {
    let cpu = support::cpu();
    let (a, mut rng) = (cpu.arange(0, 30, 1, I32)?.reshape((2, 5, 3))?, Generator::new(cpu, 3));
    for replace in [true, false] {
        let indices = rng.clone().choice_indices(5, (2, 2), replace, None)?;
        let sample = rng.choice(&a, (2, 2), -2, replace, None)?;
        assert_identical(&sample, &a.index(s![.., indices])?, "choice");
        assert_eq!(rng.choice(&a, (), 0, replace, None)?.shape(), [5, 3]);
        assert_eq!(rng.choice(&a.index(s![..0])?, 0, 0, replace, None)?.shape(), [0, 5, 3]);
    }
    Ok(())
}

#[test]
fn shuffle_permutes_a_view_in_place() -> Result<()> {
    for device in support::devices().into_iter().filter(|device| !is_slow_to_compile(device)) {
        let mut rng = Generator::new(device, 4);
        for (index, axis) in [(s![.., ..], 0), (s![1.., ..;-2], 1)] {
            let a = device.arange(0, 600, 1, I32)?.reshape((20, 30))?;
            a.eval()?;
            let (want, view) = (a.copy(), a.index(&index)?);
            let order = rng.clone().permutation(view.shape()[axis])?;
            want.at(&index).set(view.take(order, axis as isize, Default::default())?)?;
            want.eval()?;
            rng.shuffle(&view, axis as isize)?;
            assert_identical(&a, &want, "shuffle");
        }
    }
    Ok(())
}

#[test]
fn every_device_chooses_as_the_cpu_does() -> Result<()> {
    let samples = |device| -> Result<Vec<Array>> {
        let mut rng = Generator::new(device, 5);
        let p = device.from_slice(&[0.125, 0.0, 0.5, 0.375])?;
        let cases = [(4, 50, true, Some(&p)), (4, 3, false, Some(&p)), (999, 40, false, None)];
        cases.into_iter().map(|(n, k, replace, p)| rng.choice_indices(n, k, replace, p)).collect()
    };
    for device in support::compiling_devices().into_iter().filter(|d| !is_slow_to_compile(d)) {
        for (got, want) in samples(device)?.iter().zip(samples(support::cpu())?) {
            assert_identical(got, &want, "choice_indices");
        }
    }
    Ok(())
}

#[test]
fn a_refused_call_leaves_the_stream_where_it_was() -> Result<()> {
    let (cpu, mut mismatches) = (support::cpu(), Mismatches::default());
    let (mut rng, a) = (Generator::new(cpu, 6), cpu.ones(2, F32)?);
    let read_only = a.broadcast_to((3, 2))?;
    let mut choose = |count, p: &[f64]| rng.choice(&a, count, 0, false, Some(&cpu.from_slice(p)?));
    refusals! { mismatches;
        choose(1, &[1.0]) => Shape ["choice", "(1,)", "2 choices"];
        choose(1, &[1.5, -0.5]) => Value ["choice", "negative"];
        choose(1, &[1.0, f64::NAN]) => Value ["choice", "NaN"];
        choose(1, &[0.5, 0.25]) => Value ["choice", "-0.25"];
        choose(2, &[1.0, 0.0]) => Value ["choice", "2 without replacement from 1"];
        rng.choice(&a, 3, 0, false, None) => Value ["choice", "3 without replacement from 2"];
        rng.choice(&a, 1, 1, true, None) => Axis ["choice", "axis 1"];
        rng.choice_indices(0, 1, true, None) => Value ["choice_indices", "from 0"];
        rng.shuffle(&read_only, 0) => ReadOnly ["shuffle"];
    }
    mismatches.assert_none();
    assert_identical(&rng.random(4, F32)?, &Generator::new(cpu, 6).random(4, F32)?, "the stream");
    Ok(())
}

#[test]
fn permuted_gives_each_line_its_own_order() -> Result<()> {
    for device in support::devices() {
        let mut rng = Generator::new(device, 4);
        let columns = device.from_slice(&[0i64, 1, 2])?.reshape((3, 1))?.broadcast_to((3, 600))?;
        let mixed = rng.permuted(&columns, 0)?;
        assert_identical(&mixed.sort(0)?, &columns, "the columns' elements");
        assert_frequencies(&mixed.index(s![0])?.to_vec()?, &[1.0 / 3.0; 3]);
        assert!(rng.permuted(&columns, 2).is_err());
    }
    Ok(())
}
