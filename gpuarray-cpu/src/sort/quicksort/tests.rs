use gpuarray_core::internal::philox;
use rayon::ThreadPoolBuilder;

use super::{GRAIN, Portable, Wanted, Word, sort, sort_together, sort_with};

/// Each gives a key for a place, from some random bits.
const PATTERNS: [fn(u64, u64) -> u64; 8] = [
    |_, bits| bits,
    |_, _| 0,
    |_, bits| (bits % 2).wrapping_neg(),
    |_, bits| if bits % 8 == 0 { bits } else { 1 << 31 },
    |_, bits| bits >> (bits % 64),
    |place, _| place,
    |place, _| !place,
    |place, _| place % 64,
];

fn keys<K: Word>(length: usize, pattern: fn(u64, u64) -> u64) -> Vec<K> {
    let most = K::max_value().to_u64().unwrap();
    let key = |place| K::from(pattern(place, philox([place, length as u64], 0)[0]) & most).unwrap();
    (0..length as u64).map(key).collect()
}

fn check<K: Word>(keys: &[K], places: Option<&[usize]>) {
    let (wanted, mut expected) = (places.map_or(Wanted::ALL, Wanted::at), keys.to_vec());
    expected.sort_unstable();
    let sorts: [fn(&mut [K], Wanted); 2] =
        [sort, |keys, wanted| sort_with(&Portable, keys, wanted)];
    for sort in sorts {
        let (mut got, mut start) = (keys.to_vec(), 0);
        sort(&mut got, wanted);
        if let Some(places) = places {
            for &place in places.iter().chain([&keys.len()]) {
                got[start..place].sort_unstable();
                start = place + 1;
            }
        }
        assert!(got == expected, "{} keys, at {places:?}", keys.len());
    }
}

fn check_lengths<K: Word>(lengths: impl Iterator<Item = usize>) {
    for length in lengths {
        for keys in PATTERNS.map(|pattern| keys::<K>(length, pattern)) {
            check(&keys, None);
            check(&keys, Some(&[length / 3]));
            check(&keys, Some(&[0, length / 2, length - 1]));
        }
    }
}

#[test]
fn every_short_length_is_sorted_and_partitioned() {
    check_lengths::<u32>((3..300).chain([5000]));
    check_lengths::<u64>((3..160).chain([5000]));
}

#[test]
fn threads_share_a_long_line() {
    let pool = ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.install(|| check_lengths::<u32>([GRAIN + 1].into_iter()));
    pool.install(|| check_lengths::<u64>([3 * GRAIN + 2].into_iter()));
}

#[test]
fn a_partition_has_one_order_for_any_number_of_threads() {
    let [alone, together] = [1, 5].map(|threads| {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mut keys = keys::<u32>(6 * GRAIN, PATTERNS[0]);
        pool.install(|| sort(&mut keys, Wanted::at(&[GRAIN])));
        keys
    });
    assert!(alone == together);
}

#[test]
fn a_sort_that_runs_out_of_depth_is_finished() {
    for depth in 0..3 {
        let mut got = keys::<u64>(2 * GRAIN, PATTERNS[0]);
        let mut expected = got.clone();
        expected.sort_unstable();
        #[cfg(target_arch = "x86_64")]
        if let Some(processor) = super::avx2::Avx2::detected() {
            let mut got = got.clone();
            sort_together(&processor, &mut got, Wanted::ALL, 1, depth);
            assert!(got == expected);
        }
        sort_together(&Portable, &mut got, Wanted::ALL, 1, depth);
        assert!(got == expected);
    }
}
