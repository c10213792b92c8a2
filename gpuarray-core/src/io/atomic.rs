//! Replaces a file all at once, so that a failed or interrupted write leaves the old one whole.

use std::fs::{self, File, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// Linux follows no more symbolic links than this.
const MAX_LINKS: usize = 40;

/// Has `write` fill a new file beside `path`, then renames that file to `path`.
pub(super) fn replace(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let target = follow_links(path);
    let mut draft = create_draft(&target).map_err(Error::io)?;
    write(draft.as_file_mut())?;
    // Otherwise a power cut could keep the rename and lose the data.
    draft.as_file().sync_all().map_err(Error::io)?;
    draft.persist(&target).map_err(|failure| Error::io(failure.error))?;
    Ok(())
}

/// A rename would replace a link, where an ordinary write reaches the file that it names.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(destination) = fs::read_link(&path) else { break };
        path.pop();
        path.push(destination);
    }
    path
}

/// An empty file in `target`'s folder, with the permissions that an ordinary write would leave.
fn create_draft(target: &Path) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    let mut builder = tempfile::Builder::new();
    builder.prefix(".gpuarray-");
    match existing_permissions(target)? {
        Some(permissions) => {
            let draft = builder.tempfile_in(folder)?;
            draft.as_file().set_permissions(permissions)?;
            Ok(draft)
        }
        None => builder.make_in(folder, |path| File::create_new(path)),
    }
}

/// Fails for what a rename could replace but should not: a device, a pipe, a read-only file.
fn existing_permissions(target: &Path) -> io::Result<Option<Permissions>> {
    match fs::metadata(target) {
        Ok(metadata) if metadata.is_file() => {
            File::options().write(true).open(target)?;
            Ok(Some(metadata.permissions()))
        }
        Ok(_) => Err(io::Error::other("it is not a regular file")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}
