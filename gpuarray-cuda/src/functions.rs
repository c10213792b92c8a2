//! Tables of functions from the libraries that we load without cudarc.

/// Declares a struct of C functions, with `find` to look them up in a library.
macro_rules! functions {
    ($table:ident { $($field:ident = $symbol:ident($($name:ident: $type:ty),*) -> $result:ty;)* }) => {
        #[derive(Debug)]
        pub(crate) struct $table {
            $(pub $field: unsafe extern "C" fn($($name: $type),*) -> $result,)*
        }

        impl $table {
            /// Keeps `library` loaded for good, if it has them all.
            ///
            /// # Safety
            /// The library's functions of these names have these types.
            unsafe fn find(library: libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: the caller vouches for the types, and the library is never unloaded.
                let table = unsafe {
                    Self { $($field: *library.get(stringify!($symbol).as_bytes())?,)* }
                };
                std::mem::forget(library);
                Ok(table)
            }
        }
    };
}
pub(crate) use functions;
