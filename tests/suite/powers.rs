//! Powers whose exponent is compiled in, against the host's `powf`.

use gpuarray::DType;

use crate::support;

const EXPONENTS: [f64; 11] = [-4.0, -3.0, -2.5, -2.0, -1.5, -0.5, 1.5, 2.5, 3.0, 3.5, 4.0];

#[test]
fn small_powers_keep_their_special_values_and_stay_within_4_ulp() {
    let formats = [
        (DType::F32, 24, f32::MIN_EXP, f32::MAX_EXP),
        (DType::F64, 53, f64::MIN_EXP, f64::MAX_EXP),
    ];
    for device in support::devices() {
        for (dtype, digits, least, greatest) in formats {
            if support::is_slow_to_compile(&device) && dtype == DType::F64 {
                continue;
            }
            let count =
                if device.info().is_gpu && !support::is_simulator(&device) { 50_000 } else { 300 };
            let step = f64::from(greatest - least + digits) / f64::from(count);
            let spread =
                (0..count).map(|i| (f64::from(least - digits) + step * f64::from(i)).exp2());
            let special = [0.0, -0.0, 1.0, -1.0, -2.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
            let rounded = |x: f64| if dtype == DType::F32 { f64::from(x as f32) } else { x };
            let bases: Vec<f64> = spread.chain(special).map(rounded).collect();
            let x = device.from_slice(&bases).unwrap().astype(dtype);
            let tried =
                if support::is_slow_to_compile(&device) { 3..5 } else { 0..EXPONENTS.len() };
            for &exponent in &EXPONENTS[tried] {
                let power = x.pow(exponent);
                assert_eq!(power.dtype(), dtype);
                let got = power.astype(DType::F64).to_vec::<f64>().unwrap();
                for (base, got) in bases.iter().zip(got) {
                    let want = rounded(base.powf(exponent));
                    let binade = want.abs().log2().floor().max(f64::from(least - 1));
                    let ulp = (binade + f64::from(1 - digits)).exp2();
                    let is_close = want.is_finite()
                        && (got - want).abs() <= 4.0 * ulp
                        && got.is_sign_negative() == want.is_sign_negative();
                    assert!(
                        is_close || support::identical(got.into(), want.into()),
                        "{base:e} ** {exponent} in {dtype} on {device} is {got:e}, not {want:e}"
                    );
                }
            }
        }
    }
}
