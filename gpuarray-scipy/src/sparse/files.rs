//! SciPy's `.npz` files of sparse matrices.

use std::path::Path;

use gpuarray_core::internal::{During, Input, write_npz};
use gpuarray_core::{DType, Device, Result};

use super::{Format, SparseMatrix};

const FORMATS: [Format; 3] = [Format::Csr, Format::Csc, Format::Coo];
/// The member that names the format is read only this far.
const MAX_NAME_BYTES: u64 = 1024;

/// Writes a file that `scipy.sparse.load_npz` reads as a sparse array. It is replaced atomically.
pub fn save_npz(path: impl AsRef<Path>, matrix: &SparseMatrix) -> Result<()> {
    save(path.as_ref(), matrix, false)
}

/// [`save_npz`] with each member deflated, which is SciPy's default.
pub fn save_npz_compressed(path: impl AsRef<Path>, matrix: &SparseMatrix) -> Result<()> {
    save(path.as_ref(), matrix, true)
}

/// The CSR, CSC or COO matrix in a file from `scipy.sparse.save_npz`. Its indices are checked.
///
/// # Errors
/// If the file cannot be read, has another format, or does not hold a valid matrix.
pub fn load_npz(device: Device, path: impl AsRef<Path>) -> Result<SparseMatrix> {
    load(device, path.as_ref())
}

fn index_names(format: Format) -> [&'static str; 2] {
    if format == Format::Coo { ["row", "col"] } else { ["indices", "indptr"] }
}

fn save(path: &Path, matrix: &SparseMatrix, is_compressed: bool) -> Result<()> {
    let (device, format) = (matrix.device(), matrix.format());
    // A `.npy` file of one string, which no array can hold. Its header is padded to 128 bytes.
    let header = "{'descr': '|S3', 'fortran_order': False, 'shape': (), }";
    let text = format!("{header:117}\n{}", format.name());
    let name = [b"\x93NUMPY\x01\x00\x76\x00", text.as_bytes()].concat();
    let ([first_name, second_name], [first, second]) =
        (index_names(format), matrix.index_arrays()?);
    let members = [
        (first_name.into(), first.into()),
        (second_name.into(), second.into()),
        ("format".into(), name.into()),
        ("shape".into(), device.from_slice(&matrix.shape().map(|it| it as i64))?.into()),
        ("data".into(), matrix.data.view().into()),
        ("_is_array".into(), device.ones((), DType::Bool)?.into()),
    ];
    write_npz(path, &members, is_compressed)
}

fn load(device: Device, path: &Path) -> Result<SparseMatrix> {
    let mut archive = Input::open("load_npz", path)?.into_archive()?;
    // The name ends its member. As Unicode it has zeros between its letters.
    let mut name = archive.bytes("format", MAX_NAME_BYTES)?;
    name.retain(|&byte| byte != 0);
    let is_named = |format: &Format| name.ends_with(format!("\n{}", format.name()).as_bytes());
    let Some(format) = FORMATS.into_iter().find(is_named) else {
        bail!(
            Format,
            "load_npz: {} is not CSR, CSC or COO; save it as one of those",
            path.display()
        );
    };
    let mut member = |name| archive.load(&device, name);
    let shape = match member("shape")?.to_vec::<i64>()?[..] {
        [rows, columns] if rows.min(columns) >= 0 => [rows as usize, columns as usize],
        ref shape => bail!(
            Format,
            "load_npz: {} has the shape {shape:?}, which is no matrix's",
            path.display()
        ),
    };
    let [first, second] = index_names(format);
    let make = match format {
        Format::Csr => SparseMatrix::from_csr,
        Format::Csc => SparseMatrix::from_csc,
        Format::Coo => SparseMatrix::from_coo,
    };
    make(&member("data")?, &member(first)?, &member(second)?, shape).during("load_npz")
}
