//! The examples give the results that NumPy and scikit-learn give.

use gpuarray::DType;

use crate::support;

#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/kmeans.rs"]
mod kmeans;
#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/knn.rs"]
mod knn;
#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/split_step.rs"]
mod split_step;

const DIGITS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/digits.npy");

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
        assert_eq!(knn::score(device).unwrap(), (763, 797), "on {device}");
    }
}

#[test]
fn split_step_keeps_the_soliton() {
    for device in support::devices_and_templates() {
        let duration = if support::is_simulator(&device) { 0.01 } else { split_step::DURATION };
        let error = split_step::max_error(device, duration).unwrap();
        assert!(error < 1e-3, "{error} on {device}");
    }
}
