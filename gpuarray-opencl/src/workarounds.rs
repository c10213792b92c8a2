//! The build options that keep a driver clear of its own faults, where no form of the templates does.
//!
//! `cluda.h` has what the macros do, and `docs/kernels.md` the faults.

/// The options for a platform of this name, with a driver of this version.
pub(crate) fn options(platform: &str, version: &str, is_gpu: bool) -> &'static str {
    let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(|n| n.parse().unwrap_or(0));
    let version: [u32; 2] = std::array::from_fn(|_| numbers.next().unwrap_or(0));
    match platform {
        "rusticl" if version < [26, 1] => " -DGA_FOLDS_CASTS -DGA_LOSES_FIELD_STORES",
        "rusticl" => " -DGA_FOLDS_CASTS",
        // It adds barriers of its own, and in optimised code puts some where only some threads go.
        // Earlier versions abort on an unused local array unless they optimise.
        "Portable Computing Language" if !is_gpu && version >= [7, 0] => " -cl-opt-disable",
        // It cannot run what forced inlining emits.
        "Oclgrind" => " -DGA_CANNOT_INLINE",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::options;

    #[test]
    fn a_workaround_goes_only_to_the_versions_that_need_it() {
        let loses_stores = |version| options("rusticl", version, true).contains("FIELD_STORES");
        assert_eq!(
            ["25.0.7-2+deb13u1", "26.0.3", "26.1.6", "27"].map(loses_stores),
            [true, true, false, false]
        );
        let pocl = |version, is_gpu| options("Portable Computing Language", version, is_gpu);
        assert_eq!([pocl("5.0+debian", false), pocl("7.1", true)], [""; 2]);
        assert_eq!(pocl("7.1", false), " -cl-opt-disable");
    }
}
