//! Writes that overlap what they read, and expressions that outlive a write.

use gpuarray::{Array, Complex, DType, Device, Result, s};

use crate::support;

/// Runs `case` on `[[0, 1, 2], [3, 4, 5], [6, 7, 8]]`, both uploaded and still deferred.
#[track_caller]
fn check(want: [i32; 9], case: impl Fn(Array) -> Result<Array>) {
    for device in support::devices() {
        let ready = || device.from_slice(&[0, 1, 2, 3, 4, 5, 6, 7, 8])?.reshape((3, 3));
        for a in [ready().unwrap(), ready().unwrap() * 1] {
            let got = case(a).unwrap().astype(DType::I32).to_vec::<i32>().unwrap();
            assert_eq!(got, want, "on {device}");
        }
    }
}

fn tens(device: Device) -> Result<Array> {
    device.arange(10, 100, 10, DType::I32)?.reshape((3, 3))
}

#[test]
fn assigning_the_transpose() {
    check([0, 3, 6, 1, 4, 7, 2, 5, 8], |a| a.at(s![...]).set(a.transpose()).map(|()| a));
}

#[test]
fn subtracting_a_row_of_itself() {
    check([0, 0, 0, 3, 3, 3, 6, 6, 6], |mut a| {
        a -= a.index(s![0])?;
        Ok(a)
    });
}

#[test]
fn assigning_through_the_transpose() {
    check([10, 40, 70, 20, 50, 80, 30, 60, 90], |a| {
        a.transpose().at(s![...]).set(tens(a.device())?).map(|()| a)
    });
}

#[test]
fn adding_through_a_reversed_view() {
    check([70, 81, 92, 43, 54, 65, 16, 27, 38], |a| {
        a.at(s![..;-1]).add(tens(a.device())?).map(|()| a)
    });
}

#[test]
fn adding_a_shifted_multiple_of_itself() {
    let want = [0, 1, 2, 3, 6, 9, 12, 15, 18];
    check(want, |a| a.at(s![1..]).add(2 * a.index(s![..-1])?).map(|()| a));
    check(want, |a| a.at(s![1..]).add(&(2 * a.index(s![..-1])?)).map(|()| a));
}

#[test]
fn a_cast_keeps_its_value_after_it_is_added_back() {
    check([0, 1, 2, 3, 4, 5, 6, 7, 8], |a| {
        let mut a = a.astype(DType::F32);
        a.eval()?;
        let t = a.astype(DType::F64);
        a += &t;
        a.eval()?;
        Ok(t)
    });
}

#[test]
fn a_clone_is_left_alone_and_a_view_is_not() {
    check([-1, 0, 1, 2, 3, 4, 5, 6, 7].map(|n| n + 100 * (n + 1)), |mut r| {
        let (clone, view) = (r.clone(), r.view());
        r -= 1;
        Ok(view + 100 * clone)
    });
}

#[test]
fn writes_through_parts_and_reinterpreted_views_reach_the_array() {
    for device in support::devices() {
        let z = device.from_slice(&[Complex::new(1f32, 2.0), Complex::new(3.0, 4.0)]).unwrap() * 2;
        let before = z.real() + 0;
        z.real().at(s![...]).set(z.imag().flip(0).unwrap()).unwrap();
        z.reinterpret(DType::U32).unwrap().at(s![1]).set(1f32.to_bits()).unwrap();
        assert_eq!(
            z.to_vec::<Complex<f32>>().unwrap(),
            [Complex::new(8.0, 1.0), Complex::new(4.0, 8.0)]
        );
        assert_eq!(before.to_vec::<f32>().unwrap(), [2.0, 6.0]);

        let flags = device.from_slice(&[0u8, 1, 2, 255]).unwrap().reinterpret(DType::Bool).unwrap();
        assert_eq!(flags.to_vec::<bool>().unwrap(), [false, true, true, true]);
        assert_eq!(flags.sum(..).unwrap().item::<i64>().unwrap(), 3);
    }
}

#[test]
fn a_transfer_in_chunks_never_mixes_two_states_of_an_array() {
    let (source, target) = (support::cpu(), support::cpu());
    let a = source.zeros(3 << 20, DType::I32).unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| (0..20).try_for_each(|_| a.at(s![..;-1]).add(1)));
        while !writer.is_finished() {
            let moved = a.to_device(target).unwrap();
            assert!(
                moved.index(s![0]).unwrap().eq(moved.index(s![-1]).unwrap()).is_true().unwrap()
            );
        }
        writer.join().unwrap().unwrap();
    });
    assert_eq!(a.min(..).unwrap().item::<i32>().unwrap(), 20);
}
