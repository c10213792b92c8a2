//! Memory that is handed out or taken in through raw pointers.

use std::ptr;
use std::sync::Arc;

use gpuarray::{Array, DType, Device, ErrorKind, fft, s};

use crate::rigged::rigged;
use crate::support::{self, assert_identical, pattern};

fn sharing_devices() -> impl Iterator<Item = Device> {
    support::devices().into_iter().filter(|device| device.info().backend != "opencl")
}

/// The memory of `array` as an array of `device`, which keeps `also` alive as long as it.
fn alias_keeping(device: Device, array: &Array, also: impl Send + 'static) -> Array {
    let (first, owner) = (array.data_ptr().unwrap(), (array.view(), also));
    let (shape, strides, dtype) = (array.shape(), array.strides(), array.dtype());
    // SAFETY: the owner keeps the elements alive, and the tests order the two devices.
    let alias = unsafe {
        match array.flags().is_writable() {
            true => device.from_raw_parts_mut(first, shape, strides, dtype, owner),
            false => device.from_raw_parts(first, shape, strides, dtype, owner),
        }
    };
    alias.unwrap()
}

/// The memory of `array` as an array of `device`, which is the same hardware.
pub fn alias_on(device: Device, array: &Array) -> Array {
    alias_keeping(device, array, ())
}

/// Makes the later work of `second` wait for the work that `first` has queued.
pub fn order(first: Device, second: Device) {
    if let Some(stream) = second.cuda_stream() {
        // SAFETY: a device's stream is never destroyed, and both are on one GPU.
        unsafe { first.make_stream_wait(stream) }.unwrap();
    }
}

#[test]
fn an_exported_array_keeps_its_address_and_its_readers_their_values() {
    for device in sharing_devices() {
        let outsider = support::private(&device.info().id, support::settings());
        let mut a = device.from_slice(&[1, 2, 3]).unwrap() + 1;
        let (whole, total) = (&a * 10, a.sum(..).unwrap());
        let (address, outside) = (a.data_ptr().unwrap(), alias_on(outsider, &a));
        let copy = a.copy();
        a += 100;
        order(device, outsider);
        assert_eq!(outside.to_vec::<i32>().unwrap(), [102, 103, 104]);
        outside.at(s![...]).set(0).unwrap();
        order(outsider, device);

        assert_eq!(a.data_ptr().unwrap(), address);
        assert_eq!(a.to_vec::<i32>().unwrap(), [0; 3]);
        assert_eq!(whole.to_vec::<i32>().unwrap(), [20, 30, 40]);
        assert_eq!(copy.to_vec::<i32>().unwrap(), [2, 3, 4]);
        assert_eq!(total.item::<i64>().unwrap(), 9);
    }
}

#[test]
fn imports_of_one_memory_overlap_as_views_do() {
    for device in sharing_devices() {
        let make = || pattern(device, &[5000], DType::I32, 1);
        let (want, a) = (make(), make());
        let parts = |a: &Array| [a.index(s![4..]).unwrap(), a.index(s![..-4]).unwrap()];
        let [late, early] = parts(&a).map(|part| alias_on(device, &part));
        assert!(late.may_share_memory(&early) && late.may_share_memory(&a));
        assert!(!early.may_share_memory(&a.index(s![-4..]).unwrap()));

        let reversed = device.arange(4995, -1, -1, DType::I64).unwrap();
        for [late, early] in [[late, early], parts(&want)] {
            late.at(s![...]).add(&early).unwrap();
            late.at(s![&reversed]).add(&early).unwrap();
        }
        assert_identical(&a, &want, "shifted writes");
    }
}

#[test]
fn memory_aligned_only_to_its_elements_works_in_packs_and_libraries() {
    for device in sharing_devices() {
        for (dtype, skipped) in [(DType::U8, 1), (DType::U8, 8), (DType::F16, 3), (DType::F32, 1)] {
            let make = || pattern(device, &[(1 << 15) + 16], dtype, 2);
            let square = |a: &Array| {
                a.index(s![skipped..skipped + (1 << 15)]).unwrap().reshape((128, 256)).unwrap()
            };
            let (want, a) = (make(), make());
            let (mut plain, mut imported) = (square(&want), alias_on(device, &square(&a)));
            if dtype == DType::F32 {
                let product = |a: &Array| a.matmul(&a.transpose()).unwrap();
                assert_identical(&product(&imported), &product(&plain), "matmul");
                let spectrum = |a: &Array| fft::rfft(a, -1).unwrap();
                assert_identical(&spectrum(&imported), &spectrum(&plain), "rfft");
            }
            plain += 1;
            imported += 1;
            assert_identical(&a, &want, "the elements and their neighbours");
        }
    }
}

#[test]
fn the_owner_is_dropped_after_the_last_view_and_outside_the_lock() {
    struct UsesDevice(Device);
    impl Drop for UsesDevice {
        fn drop(&mut self) {
            self.0.synchronize().unwrap();
        }
    }
    for device in sharing_devices() {
        let (token, target) = (Arc::new(()), device.zeros(4, DType::F32).unwrap());
        let source = device.ones((2, 4), DType::F32).unwrap();
        let row = alias_keeping(device, &source, (token.clone(), UsesDevice(device))).index(s![1]);
        device.synchronize().unwrap();
        assert_eq!(Arc::strong_count(&token), 2);
        target.at(s![...]).set(row.unwrap()).unwrap();
        device.synchronize().unwrap();
        assert_eq!(Arc::strong_count(&token), 1);
        assert_eq!(target.to_vec::<f32>().unwrap(), [1.0; 4]);
    }
}

#[test]
fn a_failed_read_of_shared_memory_is_never_tried_on_later_contents() {
    let (device, breaker) = rigged("cpu", |_| ());
    let (a, b) = (device.from_slice(&[1, 2]).unwrap(), device.from_slice(&[5, 6]).unwrap());
    a.data_ptr().unwrap();
    breaker.set(true);
    let lost = &a + 1;
    assert_eq!(b.at(s![...]).set(&a).unwrap_err().kind(), ErrorKind::Driver);
    breaker.set(false);
    assert_eq!(b.to_vec::<i32>().unwrap(), [5, 6]);
    for reader in [lost.view(), lost.copy(), &lost * 2, lost.sum_as(.., DType::I32).unwrap()] {
        let error = reader.to_vec::<i32>().unwrap_err();
        assert!(error.to_string().contains("shared memory: the test broke"), "{error}");
    }
    lost.at(s![...]).set(&b).unwrap();
    assert_eq!(lost.to_vec::<i32>().unwrap(), [5, 6]);
}

#[test]
fn raw_parts_are_checked_as_far_as_they_can_be() {
    let (cpu, mut data) = (support::cpu(), [1i32, 2, 3, 4]);
    let first = data.as_mut_ptr();
    let import = |first: *mut i32, shape: &[usize], strides: &[isize]| {
        // SAFETY: each case is refused, is empty, or lies within `data`, which outlives it.
        unsafe { cpu.from_raw_parts_mut(first.cast(), shape, strides, DType::I32, ()) }
    };
    let kind = |result: gpuarray::Result<Array>| result.unwrap_err().kind();
    assert_eq!(kind(import(first, &[2, 2], &[1])), ErrorKind::Shape);
    assert_eq!(kind(import(ptr::null_mut(), &[1], &[1])), ErrorKind::Value);
    assert_eq!(kind(import(first.wrapping_byte_add(2), &[1], &[1])), ErrorKind::Value);
    assert_eq!(kind(import(first, &[3], &[isize::MAX / 4])), ErrorKind::Value);
    assert_eq!(kind(import(first, &[2], &[isize::MIN / 8])), ErrorKind::Value);
    assert!(import(ptr::null_mut(), &[0, 3], &[3, 1]).unwrap().data_ptr().unwrap().is_null());

    let backwards = import(first.wrapping_add(3), &[2, 1], &[-2, isize::MAX]).unwrap();
    assert!(backwards.flags().is_writable());
    assert_eq!(backwards.to_vec::<i32>().unwrap(), [4, 2]);
    let windows = import(first, &[3, 2], &[1, 1]).unwrap();
    assert_eq!(windows.to_vec::<i32>().unwrap(), [1, 2, 2, 3, 3, 4]);
    assert_eq!(windows.at(s![...]).add(1).unwrap_err().kind(), ErrorKind::ReadOnly);
}

#[test]
fn a_device_refuses_what_it_cannot_share() {
    for device in support::devices() {
        let (backend, on_host) = (device.info().backend.as_str(), [0u8; 4]);
        // SAFETY: the array is never used.
        let imported =
            unsafe { device.from_raw_parts(on_host.as_ptr().cast(), &[4], &[1], DType::U8, ()) };
        // SAFETY: null is CUDA's default stream.
        let waited = unsafe { device.wait_for_stream(ptr::null_mut()) };
        let exported = device.from_slice(&on_host).unwrap().data_ptr();
        let kinds = [imported.err(), waited.err(), exported.err()].map(|e| e.map(|e| e.kind()));
        let want = match backend {
            "cuda" => [Some(ErrorKind::Value), None, None],
            "cpu" => [None, Some(ErrorKind::Unsupported), None],
            _ => [Some(ErrorKind::Unsupported); 3],
        };
        assert_eq!(kinds, want, "{device}");
    }
}
