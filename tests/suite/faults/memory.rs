//! Memory that runs out, on a device or on the host.

use gpuarray::{Array, DType, ErrorKind, Result, s};

use crate::rigged::rigged;
use crate::support;

#[test]
fn a_lack_of_memory_first_evaluates_what_keeps_large_buffers_alive() {
    const QUARTER: usize = 1 << 16;
    let (device, _) = rigged("cpu", |info| info.total_memory = 4 * 4 * QUARTER + 4096);
    let large = || device.from_slice(&vec![1f32; QUARTER]);
    let sums: Vec<_> = (0..4).map(|_| large().unwrap().sum(..).unwrap()).collect();
    let kept: Vec<_> = (0..4).map(|_| large().unwrap()).collect();
    assert!(sums.iter().all(|sum| sum.item::<f32>().unwrap() == QUARTER as f32));

    let doubled = &kept[0] * 2;
    let error = doubled.eval().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert!(error.to_string().contains("cpu has no room for 262144 more bytes"), "{error}");
    drop(kept);
    assert_eq!(doubled.to_vec::<f32>().unwrap(), vec![2.0; QUARTER]);
}

#[test]
fn an_array_beyond_the_device_is_refused_and_the_device_goes_on() {
    for device in support::devices() {
        let error = device.zeros(1u64 << 50, DType::F32).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        let a = device.from_slice(&[1f32]).unwrap();
        let huge = a.broadcast_to(1u64 << 50).unwrap() + 1;
        assert_eq!(huge.eval().unwrap_err().kind(), ErrorKind::OutOfMemory);
        assert_eq!(huge.to_vec::<f32>().unwrap_err().kind(), ErrorKind::OutOfMemory);
        drop(huge);
        assert_eq!((a + 1).item::<f32>().unwrap(), 2.0);
    }
}

#[test]
#[ignore = "fills the GPU's memory"]
fn a_full_gpu_goes_on_once_some_is_freed() -> Result<()> {
    for device in support::compiling_devices().into_iter().filter(|device| device.info().is_gpu) {
        let (mut held, mut length) = (Vec::<Array>::new(), device.info().total_memory / 64);
        // Ever smaller arrays leave the driver no room for a kernel or a library either.
        while length > 1 << 14 {
            let filled = device.full(length, held.len() as u32, DType::U32)?;
            match filled.eval() {
                Ok(()) => held.push(filled),
                Err(error) if error.kind() == ErrorKind::OutOfMemory => length /= 2,
                Err(error) => panic!("{error} on {device}"),
            }
        }
        assert!(device.stats().bytes_in_use() > device.info().total_memory / 10 * 9);
        let few = held[1].index(s![..64])?.astype(DType::F32).reshape((8, 8))?;
        let work: [&dyn Fn() -> Result<Array>; 4] = [
            &|| held[1].sort(0)?.max(..),
            &|| held[1].cumulative_max(0)?.min(..),
            &|| Ok(few.matmul(&few)?.mean(..)? / 8),
            &|| Ok(gpuarray::fft::fft(&few, 0)?.real().max(..)? / 8),
        ];
        let result = |work: &dyn Fn() -> Result<Array>| work()?.astype(DType::F32).item::<f32>();
        assert!(result(work[0]).is_err());
        for outcome in work.map(result) {
            let is_sound = outcome.as_ref().map_err(gpuarray::Error::kind);
            assert!(matches!(is_sound, Ok(1.0) | Err(ErrorKind::OutOfMemory)), "{outcome:?}");
        }
        // Other arrays take the place of those in the middle, which frees their buffers.
        for array in &held[2..8] {
            array.at(s![...]).set(1)?;
        }
        assert_eq!(work.map(|work| result(work).unwrap()), [1.0; 4]);
        for (number, array) in held.iter().enumerate().skip(8) {
            assert!(array.eq(number as u32).all(..)?.is_true()?, "array {number} on {device}");
        }
        drop((held, few));
        device.empty_pool();
    }
    Ok(())
}

/// The room grows until each operation fits, so that each of its large blocks is refused in turn.
#[cfg(target_os = "linux")]
#[test]
fn running_out_of_host_memory_is_an_error() -> Result<()> {
    use gpuarray::fft;

    use crate::child;

    type Operation<'a> = &'a dyn Fn() -> Result<f64>;
    const LENGTH: usize = 1 << 20;
    if child::folder().is_none() {
        for workers in [2, 48] {
            child::assert_passes(child::start_with_workers(".".as_ref(), workers));
        }
        return Ok(());
    }
    let cpu = support::cpu();
    let x = cpu.arange(LENGTH - 1, -1, -1, DType::F64)?;
    let last = (LENGTH - 1) as f64;
    let prime = x.index(s![..65_537])?.ge(0).astype(DType::F64);
    let operations: [(&str, Operation, f64); 8] = [
        ("starting the workers", &|| x.eval().and_then(|()| x.index(s![0])?.item()), last),
        ("download", &|| Ok((&x + 1).to_vec::<f64>()?[0]), last + 1.0),
        ("sort", &|| x.sort(0)?.index(s![-1])?.item(), last),
        ("top-k", &|| x.top_k_values(LENGTH as isize / 4, 0)?.max(..)?.item(), last),
        ("scan", &|| x.cumulative_max(0)?.index(s![-1])?.item(), last),
        ("mask", &|| x.index(s![x.ge(0)])?.max(..)?.item(), last),
        ("transform", &|| fft::fft(&prime, 0)?.real().round().max(..)?.item(), 65_537.0),
        (
            "product",
            &|| {
                let ones = prime.index(s![..65_536])?.reshape((-1, 64))?;
                ones.matmul(&ones.transpose())?.index(s![3, 5])?.item()
            },
            64.0,
        ),
    ];
    let mut refusals = 0;
    for (name, operation, answer) in operations {
        // Measured once, or what the allocator keeps of an attempt would add to the next one's room.
        cpu.empty_pool();
        let held = child::memory("VmData");
        let attempt = |room: usize| {
            cpu.empty_pool();
            child::limit_data(held + (room << 20));
            match operation() {
                Err(error) if error.kind() == ErrorKind::OutOfMemory => false,
                outcome => outcome.map(|got| assert_eq!(got, answer, "{name}")).is_ok(),
            }
        };
        // Each worker's arena may come to keep blocks of its own.
        let needed = (2..4000).step_by(3).position(attempt);
        refusals += needed.unwrap_or_else(|| panic!("{name} never fitted"));
    }
    // What the allocator has kept may serve an operation at once.
    assert!(refusals > 20, "{refusals}");
    Ok(())
}
