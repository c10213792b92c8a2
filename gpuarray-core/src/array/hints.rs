//! Makes the compiler say what to write for a method of NumPy, ndarray or `f32` that has another
//! name here.
//!
//! rustc ignores the doc aliases of another crate's methods, and offers the nearest spelling, such
//! as `le` for `ln`. So each name is a hidden method whose `impl` needs a trait that nothing has.
//! It can never be called, and a user's own trait may still have a method of that name. The error
//! always shows the trait's name, and mostly its message. `.ci/rust_spellings.py` checks each row,
//! which a private method of the same name would hide.

#![allow(non_camel_case_types, non_snake_case, reason = "the traits' names are read as advice")]
#![allow(clippy::style, reason = "its lints are about the signatures of real methods")]

use super::Array;
use crate::device::Device;

macro_rules! hints {
    ($($advice:ident: $($Type:ident[$($name:ident)+])+ => $message:literal;)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = "gpuarray has another spelling")]
        pub trait $advice {}

        // The `for` defers a bound that is plainly false until a call needs it.
        $(#[doc(hidden)] impl $Type where for<'a> Self: $advice { $(pub fn $name(&self) {})+ })+
    )*};
}

hints! {
    // Properties
    use_size: Array[len is_empty]
        => "use `a.size()` for the number of elements, or `a.shape()[0]` for the first axis";
    use_shape: Array[dim raw_dim dims len_of nrows ncols]
        => "use `a.shape()`, which has the extent of each axis";
    use_flags: Array[is_standard_layout is_contiguous] => "use `a.flags().is_c_contiguous()`";
    use_to_vec: Array[tolist as_slice into_raw_vec into_raw_vec_and_offset iter]
        => "use `a.to_vec::<f32>()?`, which downloads the elements";
    use_item: Array[into_scalar to_scalar] => "use `a.item::<f32>()?`";
    use_to_bytes: Array[tobytes as_bytes] => "use `a.to_bytes()?`";

    // Views and copies
    use_view: Array[view_mut] => "use `a.view()`, since any view can be written";
    use_reshape: Array[to_shape into_shape into_shape_with_order into_shape_clone ravel]
        => "use `a.reshape((2, 3))?`, or `a.reshape(-1)?` for one axis";
    use_transpose: Array[T reversed_axes] => "use `a.transpose()`";
    use_permute_dims: Array[permuted_axes permute] => "use `a.permute_dims([1, 0])?`";
    use_swapaxes: Array[swap_axes] => "use `a.swapaxes(0, 1)?`";
    use_flip: Array[invert_axis] => "use `a.flip(0)?`";
    use_squeeze: Array[remove_axis] => "use `a.squeeze(0)?`";
    use_expand_dims: Array[insert_axis unsqueeze] => "use `a.expand_dims(0)?`";
    use_broadcast_to: Array[broadcast] => "use `a.broadcast_to((2, 3))?`";
    use_sliding_window_view: Array[windows axis_windows]
        => "use `a.sliding_window_view((3, 3), ..)?`";
    use_contiguous: Array[as_standard_layout ascontiguousarray] => "use `a.contiguous(Order::C)`";
    use_astype: Array[to_dtype] => "use `a.astype(DType::F32)`";

    // Indexing
    use_index: Array[slice slice_move slice_axis] => "use `a.index(s![1, ..])?`";
    use_item_at: Array[get] => "use `a.item_at::<f32>([0, 1])?`";
    use_rows: Array[rows_mut] => "use `a.rows()`, since any view can be written";
    use_columns: Array[columns_mut] => "use `a.columns()`, since any view can be written";
    use_axis_iter: Array[outer_iter outer_iter_mut axis_iter_mut] => "use `a.axis_iter(0)?`";
    use_at: Array[assign fill slice_mut index_axis_mut row_mut column_mut get_mut]
        => "use `a.at(s![...]).set(&b)?`, with any index";

    // Elementwise
    use_log: Array[ln] => "use `a.log()`";
    use_log1p: Array[ln_1p] => "use `a.log1p()`";
    use_expm1: Array[exp_m1] => "use `a.expm1()`";
    use_pow: Array[powi powf power] => "use `a.pow(3)`";
    use_square: Array[pow2 sqr] => "use `a.square()`";
    use_reciprocal: Array[recip] => "use `a.reciprocal()`";
    use_sign: Array[signum] => "use `a.sign()`, which gives 0 for 0";
    use_abs: Array[absolute] => "use `a.abs()`";
    use_round: Array[round_ties_even around] => "use `a.round()`";
    use_degrees: Array[to_degrees rad2deg] => "use `a.degrees()`";
    use_radians: Array[to_radians deg2rad] => "use `a.radians()`";
    use_conj: Array[conjugate] => "use `a.conj()`";
    use_acos: Array[arccos] => "use `a.acos()`";
    use_asin: Array[arcsin] => "use `a.asin()`";
    use_atan: Array[arctan] => "use `a.atan()`";
    use_acosh: Array[arccosh] => "use `a.acosh()`";
    use_asinh: Array[arcsinh] => "use `a.asinh()`";
    use_atanh: Array[arctanh] => "use `a.atanh()`";
    use_atan2: Array[arctan2] => "use `a.atan2(&b)`";
    use_isnan: Array[is_nan] => "use `a.isnan()`";
    use_isinf: Array[is_infinite] => "use `a.isinf()`";
    use_isfinite: Array[is_finite] => "use `a.isfinite()`";
    use_signbit: Array[is_sign_negative] => "use `a.signbit()`";
    use_eq: Array[equal] => "use `a.eq(&b)`";
    use_ne: Array[not_equal] => "use `a.ne(&b)`";
    use_lt: Array[less] => "use `a.lt(&b)`";
    use_le: Array[less_equal] => "use `a.le(&b)`";
    use_gt: Array[greater] => "use `a.gt(&b)`";
    use_ge: Array[greater_equal] => "use `a.ge(&b)`";
    use_maximum: Array[relu] => "use `a.maximum(0)`";
    use_clip: Array[clamp] => "use `a.clip(0, 1)`";
    use_select: Array[r#where where_cond] => "use `a.gt(0).select(&a, &b)`";
    use_allclose: Array[abs_diff_eq relative_eq all_close]
        => "use `a.allclose(&b, Tolerance::default())?`";
    use_elementwise_methods: Array[map mapv mapv_into mapv_inplace map_inplace zip_mut_with]
        => "use operators and elementwise methods, as in `(2 * &a).exp()`, or a \
            `kernel::Elementwise`: a device cannot run a closure";

    // Reductions and the rest
    use_sum: Array[sum_axis] => "use `a.sum(0)?`";
    use_prod: Array[product product_axis] => "use `a.prod(..)?`, or `a.prod(0)?` along an axis";
    use_mean: Array[mean_axis] => "use `a.mean(0)?`";
    use_var: Array[var_axis] => "use `a.var(0, 1)?`, with the axis and then ddof";
    use_std: Array[std_axis] => "use `a.std(0, 1)?`, with the axis and then ddof";
    use_max: Array[amax max_axis] => "use `a.max(0)?`";
    use_min: Array[amin min_axis] => "use `a.min(0)?`";
    use_reductions: Array[fold fold_axis map_axis]
        => "use a reduction, as in `a.max(0)?`, or a `kernel::Reduction`: a device cannot run a \
            closure";
    use_cumulative_sum: Array[cumsum accumulate_axis_inplace] => "use `a.cumulative_sum(0)?`";
    use_cumulative_prod: Array[cumprod] => "use `a.cumulative_prod(0)?`";
    use_vector_norm: Array[norm norm_l1 norm_l2] => "use `a.vector_norm(.., 2)?`";
    use_split: Array[split_at] => "use `a.split([2], 0)?`";
    use_top_k: Array[topk] => "use `a.top_k(3, -1)?`";
    use_trapezoid: Array[trapz] => "use `a.trapezoid(1.0, -1)?`";
    use_save_npy: Array[save write_npy] => "use `a.save_npy(\"a.npy\")?`";

    // A device makes arrays.
    use_device_zeros: Array[zeros] => "use `device.zeros((2, 3), DType::F32)?`";
    use_device_ones: Array[ones] => "use `device.ones((2, 3), DType::F32)?`";
    use_device_full: Array[full from_elem] Device[from_elem]
        => "use `device.full((2, 3), 7, DType::F32)?`";
    use_device_arange: Array[arange range] Device[range]
        => "use `device.arange(0, 10, 1, DType::F32)?`";
    use_device_linspace: Array[linspace] => "use `device.linspace(0.0..=1.0, 5, DType::F32)?`";
    use_device_eye: Array[eye] Device[identity] => "use `device.eye(3, 3, 0, DType::F32)?`";
    use_device_from_slice: Array[from_slice] => "use `device.from_slice(&[1, 2])?`";
    use_device_from_nested: Device[array asarray] => "use `device.from_nested([[1, 2], [3, 4]])?`";
    use_from_vec: Array[from_shape_vec] Device[from_shape_vec]
        => "use `device.from_vec(vec![1, 2], (2, 1))?`, with the shape last";
    use_from_fn: Array[from_shape_fn] Device[from_shape_fn]
        => "use `device.from_fn((2, 3), |(i, j)| i + j)?`";
    use_device_load_npy: Array[load_npy read_npy] Device[load read_npy]
        => "use `device.load_npy(\"a.npy\")?`";
    use_generator: Array[random] Device[random rand randn]
        => "use `Generator::new(device, 7).random((2, 3), DType::F32)?`";
}
