//! Arrays whose indices or offsets need 64 bits.

use gpuarray::{DType, s};

use crate::support;

#[test]
fn strides_that_span_more_than_31_bits() {
    const STEP: usize = (1 << 28) + 3;
    for device in support::devices().into_iter().filter(|d| d.info().largest_buffer > 10 * STEP) {
        // Only these ten elements are touched, so the rest need no real memory on a host.
        let a = device.empty(10 * STEP, DType::U8).unwrap().index(s![..;STEP]).unwrap();
        a.at(s![...]).set(device.arange(0, 10, 1, DType::U8).unwrap()).unwrap();
        let turned = a.reshape((2, 5)).unwrap().flip(0).unwrap().transpose();
        assert_eq!(turned.to_vec::<u8>().unwrap(), [5, 0, 6, 1, 7, 2, 8, 3, 9, 4]);
        assert_eq!(turned.argmax(..).unwrap().item::<i64>().unwrap(), 8);
    }
}

#[test]
#[ignore = "takes 13 GiB on each device; run with --include-ignored"]
fn more_than_four_billion_elements() -> gpuarray::Result<()> {
    const SIDE: usize = (1 << 16) + 1;
    const N: usize = SIDE * SIDE;
    for device in support::devices() {
        let mut a = device.zeros(N, DType::I8)?;
        a.at(s![N - 3]).set(5)?;
        a += 1;
        assert_eq!(a.index(s![-4..])?.to_vec::<i8>()?, [1, 6, 1, 1]);
        assert_eq!(a.sum(..)?.item::<i64>()?, N as i64 + 5);
        assert_eq!(a.argmax(..)?.item::<i64>()?, N as i64 - 3);

        // The sum wraps, and N is 1 more than a multiple of 256.
        let running = a.cumulative_sum_as(0, DType::I8)?;
        assert_eq!(running.index(s![-4..])?.to_vec::<i8>()?, [-2, 4, 5, 6]);
        drop(running);
        assert_eq!(a.gt(1).nonzero()?[0].to_vec::<i64>()?, [N as i64 - 3]);
        let far = device.from_slice(&[N as i64 - 2, -2, -3])?;
        a.at(s![far]).add(2)?;
        assert_eq!(a.index(s![far])?.to_vec::<i8>()?, [5, 5, 8]);
        a.at(s![far]).sub(2)?;

        let square = a.reshape((SIDE, SIDE))?;
        let side = SIDE as i64;
        assert_eq!(square.sum(0)?.index(s![-4..])?.to_vec::<i64>()?, [side, side + 5, side, side]);
        assert_eq!(square.argmax(1)?.index(s![-2..])?.to_vec::<i64>()?, [0, side - 3]);
        assert_eq!(square.transpose().copy().argmax(..)?.item::<i64>()?, (side - 2) * side - 1);
        let strided = square.index(s![.., 1..])? * 2;
        strided.eval()?;
        assert_eq!(strided.argmax(..)?.item::<i64>()?, side * (side - 1) - 3);

        let positions = device.arange(0, N, 1, DType::U32)?;
        assert_eq!(positions.argmax(..)?.item::<i64>()?, i64::from(u32::MAX));
        drop((positions, a, square, strided));
        device.empty_pool();
    }
    Ok(())
}
