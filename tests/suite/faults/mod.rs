//! Calls of the backend that fail, memory that runs out, and interrupts.

mod injection;
mod interrupts;
mod memory;
mod operations;
mod programs;

use gpuarray::{ErrorKind, s};

use crate::rigged::rigged;
use crate::support;

#[test]
fn a_failed_evaluation_keeps_every_array_and_can_be_retried() {
    for id in support::device_ids() {
        let (device, breaker) = rigged(id, |_| {});
        let a = device.from_slice(&[1, 2, 3]).unwrap();
        let b = &a * 2;
        let in_use = device.stats().bytes_in_use();
        breaker.set(true);
        assert_eq!(b.eval().unwrap_err().kind(), ErrorKind::Driver);
        a.at(s![0]).set(9).unwrap();
        assert_eq!(a.eval().unwrap_err().kind(), ErrorKind::Driver);
        assert_eq!(device.stats().bytes_in_use(), in_use);
        breaker.set(false);
        assert_eq!(a.to_vec::<i32>().unwrap(), [9, 2, 3]);
        assert_eq!(b.to_vec::<i32>().unwrap(), [2, 4, 6]);
    }
}

#[test]
fn an_operator_ignores_a_failed_flush() {
    let (device, breaker) = rigged("cpu", |_| {});
    let mut a = device.from_slice(&[0]).unwrap();
    breaker.set(true);
    (0..600).for_each(|_| a += 1);
    assert_eq!(a.item::<i32>().unwrap_err().kind(), ErrorKind::Driver);
    breaker.set(false);
    assert_eq!(a.item::<i32>().unwrap(), 600);
}
