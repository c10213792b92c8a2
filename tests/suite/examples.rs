//! The examples give the results that NumPy and scikit-learn give.

use gpuarray::{Array, DType, Result, fft};

use crate::fixture::{self, list};
use crate::{outcome, support};

#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/cluda_triu.rs"]
mod cluda_triu;
#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/kmeans.rs"]
mod kmeans;
#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/knn.rs"]
mod knn;
#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/pca.rs"]
mod pca;
#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/split_step.rs"]
mod split_step;

#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/float2half.rs"]
mod float2half;
#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/kprop.rs"]
mod kprop;
#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/network.rs"]
mod network;

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/data");
const DIGITS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/data/digits.npy");

#[test]
fn cluda_triu_equals_the_built_in_triu() -> Result<()> {
    for device in support::compiling_devices() {
        let (ours, built_in) = cluda_triu::both_ways(device)?;
        support::assert_identical(&ours, &built_in, "the example");
        assert_eq!(ours.to_vec::<f32>()?[..7], [11.0, 12.0, 13.0, 14.0, 15.0, 0.0, 20.0]);

        let [got, want] =
            [device, support::cpu()].map(|on| support::pattern(on, &[40, 50], DType::F32, 1));
        let view = |whole: &Array| whole.transpose().index(gpuarray::s![3..;2, ..;-1]);
        cluda_triu::triu_in_place(&view(&got)?)?;
        view(&want)?.triu_in_place(0)?;
        support::assert_identical(&got, &want, "the matrix around a strided view");
    }
    Ok(())
}

#[test]
fn kmeans_clusters_the_digits_without_storing_the_differences() {
    for device in support::devices().into_iter().filter(|device| !support::is_simulator(device)) {
        let points = device.load_npy(DIGITS).unwrap().astype(DType::F32);
        let found = kmeans::kmeans(&points).unwrap();
        assert!((found.inertia - 1_167_859.4).abs() < 0.1, "{} on {device}", found.inertia);
        assert_eq!(found.sizes, [179, 120, 89, 178, 163, 370, 181, 199, 164, 154]);
        assert_eq!(found.passes, 14);
        let differences = 1797 * 10 * 64 * 4;
        assert!(device.stats().peak_bytes() < differences / 4, "{:?}", device.stats());
    }
}

#[test]
fn knn_classifies_the_digits() {
    for device in support::devices().into_iter().filter(|device| !support::is_simulator(device)) {
        assert_eq!(knn::score(device, DATA).unwrap(), (763, 797), "on {device}");
    }
}

#[test]
fn split_step_keeps_the_soliton() {
    for device in support::devices_and_templates() {
        // One step needs only two of the kernels.
        let is_slow = support::is_simulator(&device) || support::is_slow_to_compile(&device);
        let duration = if is_slow { 0.01 } else { split_step::DURATION };
        let error = split_step::max_error(device, duration).unwrap();
        assert!(error < 1e-3, "{error} on {device}");
    }
}

#[test]
fn float2half_rounds_to_nearest() {
    for device in support::devices() {
        let rounded = float2half::float2half(device, &[1.444, 2.555, 7.999]).unwrap();
        assert_eq!(rounded, [1.4443359375, 2.5546875, 8.0], "on {device}");
    }
}

#[test]
fn kprop_matches_numpy_and_adds_no_launch_to_our_own_fft() -> Result<()> {
    let fixture = fixture::load("kprop");
    let (dt, first_without_libraries) =
        (fixture["dt"].as_f64().unwrap(), support::device_ids().len());
    for (number, device) in support::devices_and_templates().into_iter().enumerate() {
        let launches = |result: Array| -> Result<_> {
            let before = device.stats().launches();
            result.eval().map(|()| device.stats().launches() - before)
        };
        for (case, exp) in list(&fixture["cases"]).iter().flat_map(|c| [(c, false), (c, true)]) {
            let load = |name: &str| -> Result<Array> {
                let parts = list(&case[name]["parts"]).iter().map(|x| x.as_f64().unwrap() as f32);
                let array = device.from_slice(&parts.collect::<Vec<_>>())?;
                array
                    .reinterpret(DType::ComplexF32)?
                    .reshape(outcome::integers(&case[name]["shape"]))
            };
            let (state, ksquared, rates) =
                (load("state")?, load("ksquared")?.real(), load("coefficients")?);
            let (step, output) = (kprop::fft_and_step(ksquared.ndim(), exp)?, state.empty_like()?);
            step.call((&output, &ksquared, &rates, dt, &state))?;
            let connected = launches(output.view())?;

            let want = load(if exp { "exp" } else { "plain" })?;
            let error: f32 = ((output - &want).abs().max(..)? / want.abs().max(..)?).item()?;
            assert!(error < 1e-6, "{error} on {device}");
            if device.info().backend == "opencl" || number >= first_without_libraries {
                let space: Vec<_> = (2..state.ndim()).collect();
                assert!(
                    connected <= launches(fft::fft(&state, space)?)?,
                    "{connected} on {device}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn pca_explains_what_scikit_learn_does() -> Result<()> {
    for device in support::devices().into_iter().filter(|device| !support::is_simulator(device)) {
        let (coordinates, shares) = pca::pca(&device.load_npy(DIGITS)?.astype(DType::F32))?;
        assert_eq!(format!("{shares:.4?}"), "[0.1489, 0.1362, 0.1179]", "on {device}");
        let variances = coordinates.var(0, 1)?.to_vec::<f32>()?;
        assert_eq!(format!("{variances:.0?}"), "[179, 164, 142]", "on {device}");
    }
    Ok(())
}

#[test]
fn the_network_learns_the_digits_and_its_weights_and_blur_check_out() -> Result<()> {
    for device in support::devices().into_iter().filter(|device| !support::is_simulator(device)) {
        let images = device.load_npy(DIGITS)?.astype(DType::F32) / 16;
        let labels = device.load_npy(format!("{DATA}/digits-labels.npy"))?;
        let (seen, unseen) = (gpuarray::s![..500], gpuarray::s![500..]);
        let net = network::train(device, &images.index(&seen)?, &labels.index(&seen)?, 7)?;
        let share = network::accuracy(&net, &images.index(&unseen)?, &labels.index(&unseen)?)?;
        assert!(share > 0.8, "{share} on {device}");
        network::save_and_check(device, &net, &tempfile::tempdir().unwrap().path().join("net"))?;
        assert_eq!(
            network::blur_and_check(device, &network::mosaic(&images, 3)?)?.shape(),
            [24, 24]
        );
    }
    Ok(())
}
