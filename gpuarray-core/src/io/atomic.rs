//! Replaces a file all at once, so that a failed or interrupted write leaves the old one whole.

use std::fs::{self, File, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

use crate::error::{Error, Result};
use crate::runtime::interrupts;

/// Linux follows no more symbolic links than this.
const MAX_LINKS: usize = 40;
/// So many bytes can take longer to reach a disk than the caller should wait after an interrupt.
const SLOW_TO_SYNC: u64 = 4 << 20;

/// Has `write` fill a new file beside `path`, then renames that file to `path`.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let target = follow_links(path);
    let mut draft = create_draft(&target).map_err(Error::io)?;
    write(draft.as_file_mut())?;
    // Otherwise a power cut could keep the rename and lose the data.
    let file = draft.as_file().try_clone().map_err(Error::io)?;
    match file.metadata().is_ok_and(|written| written.len() < SLOW_TO_SYNC) {
        true => file.sync_all(),
        false => interrupts::blocking(move || file.sync_all())?,
    }
    .map_err(Error::io)?;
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

/// An empty file in `target`'s folder, with the access that an ordinary write would leave.
fn create_draft(target: &Path) -> io::Result<NamedTempFile> {
    let old = replaceable(target)?;
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    if old.is_some() {
        // Nobody else may open it before it has the old file's permissions.
        options.mode(0o600);
    }
    let folder = target.parent().unwrap_or(target);
    let draft = Builder::new().prefix(".gpuarray-").make_in(folder, |path| options.open(path))?;
    if let Some(old) = old {
        // Only the group's members may do the first, and only root the second.
        #[cfg(unix)]
        let _ = fchown(&draft, None, Some(old.gid())).and(fchown(&draft, Some(old.uid()), None));
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok(draft)
}

/// The old file, if any. A rename could also replace a device, a pipe or a read-only file.
fn replaceable(target: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(target) {
        Ok(metadata) if metadata.is_file() => {
            File::options().write(true).open(target)?;
            Ok(Some(metadata))
        }
        Ok(_) => Err(io::Error::other("it is not a regular file")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}
