//! Tables of the C functions that we call in NVIDIA's libraries.

/// Declares a struct of C functions, with `find` to look them up in a library.
macro_rules! functions {
    ($table:ident { $($field:ident = $symbol:ident($($name:ident: $type:ty),*) -> $result:ty;)* }) => {
        #[derive(Debug)]
        pub(crate) struct $table {
            $(pub $field: unsafe extern "C" fn($($name: $type),*) -> $result,)*
        }

        impl $table {
            /// # Safety
            /// The library's functions of these names have these types.
            unsafe fn find(library: &'static libloading::Library) -> Result<Self, libloading::Error> {
                let address = |name: &str| $crate::functions::address(library, name);
                // SAFETY: the caller vouches for the types.
                Ok(unsafe {
                    Self { $($field: std::mem::transmute::<*const (), unsafe extern "C" fn($($type),*) -> $result>(
                        address(stringify!($symbol))?,
                    ),)* }
                })
            }
        }
    };
}
pub(crate) use functions;

pub(crate) fn address(
    library: &libloading::Library,
    name: &str,
) -> Result<*const (), libloading::Error> {
    // SAFETY: any symbol has an address.
    unsafe { library.get::<*const ()>(name.as_bytes()) }.map(|symbol| *symbol)
}
