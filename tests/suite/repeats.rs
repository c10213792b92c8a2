//! A graph that has been seen before runs by its old plan, with new buffers and scalars.

use gpuarray::{Array, Complex, DType, Device, Result, s};

use crate::support::{self, assert_identical, pattern};

type Work = fn(&Array, i32) -> Result<Array>;

/// Checks `work` on four arrays and scalars: as a new graph, as one seen once, and twice as known.
fn repeat(device: Device, work: Work) -> Result<()> {
    for round in 1..5 {
        let input = |device| pattern(device, &[6, 8], DType::F32, round as u64);
        assert_identical(
            &work(&input(device), round)?,
            &work(&input(first_time()), round)?,
            "a repeat",
        );
    }
    Ok(())
}

fn first_time() -> Device {
    support::unfused_cpu()
}

#[test]
fn every_scalar_is_filled_in_wherever_the_plan_has_it() -> Result<()> {
    let works: [Work; 5] = [
        |a, k| Ok((a * k + Complex::new(1.0, f64::from(k))) * (k + 1)),
        |a, k| Ok((a + k).sum(0)? * (2 * k)),
        |a, k| Ok((a - k).matmul(&(a.transpose() * k))? + 3 * k),
        |a, k| Ok(a.roll(k, 1)? * k),
        |a, k| a.at(s![2]).add(k).map(|()| a.view()),
    ];
    support::devices()
        .into_iter()
        .try_for_each(|device| works.iter().try_for_each(|&w| repeat(device, w)))
}

#[test]
fn graphs_that_differ_in_one_detail_have_plans_of_their_own() -> Result<()> {
    let works: [Work; 10] = [
        |a, k| Ok(a.index(s![1])? + k),
        |a, k| Ok(a.index(s![2])? + k),
        |a, k| Ok(a.index(s![2])? - k),
        |a, k| Ok(i64::from(k) - a.index(s![2])?),
        |a, _| a.index(s![..2, ..2])?.sum(0),
        |a, _| a.index(s![..2, ..2])?.sum(1),
        |a, _| a.index(s![..2, ..2])?.max(1),
        |a, _| a.index(s![..2, ..2])?.min(1),
        |a, _| a.index(s![..2, ..2])?.var(1, 0),
        |a, _| a.index(s![..2, ..2])?.var(1, 1),
    ];
    let device = support::cpu();
    works.iter().try_for_each(|&work| repeat(device, work))
}

#[test]
fn a_plan_takes_over_a_buffer_only_if_it_is_spare_this_time_too() -> Result<()> {
    let device = support::cpu();
    let input = || pattern(device, &[8], DType::F32, 1);
    for _ in 0..3 {
        let spare = input() + 1;
        spare.eval()?;
    }
    let (held, read) = (input(), input());
    let (of_held, of_read, reader) = (&held + 1, &read + 1, &read * 1);
    drop(read);
    of_held.eval().and(of_read.eval())?;
    assert_identical(&held, &input(), "the held input");
    assert_identical(&reader, &input(), "the other reader");
    Ok(())
}

#[test]
fn more_graphs_than_are_remembered_stay_right() -> Result<()> {
    let a = support::cpu().zeros(600, DType::I32)?;
    for value in 1..=2 {
        for place in 0..600 {
            (0..3).try_for_each(|_| a.at(s![place]).add(value * place))?;
        }
    }
    assert_eq!(a.to_vec::<i32>()?, Vec::from_iter((0..600).map(|place| 9 * place)));
    Ok(())
}
