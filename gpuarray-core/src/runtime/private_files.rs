//! Files and folders that only this user can write.

pub(super) use platform::{check_folder, create_folder, folder_name, open, restrict};

#[cfg(unix)]
mod platform {
    use std::fs::{self, DirBuilder, File, Metadata, Permissions};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
    use std::path::Path;

    const WRITABLE_BY_OTHERS: u32 = 0o022;

    #[allow(unsafe_code)]
    fn user() -> u32 {
        // SAFETY: it takes nothing, and cannot fail.
        unsafe { libc::geteuid() }
    }

    fn check(metadata: Metadata, is_of_kind: fn(&Metadata) -> bool) -> io::Result<()> {
        let is_private = metadata.uid() == user() && metadata.mode() & WRITABLE_BY_OTHERS == 0;
        match is_private && is_of_kind(&metadata) {
            true => Ok(()),
            false => Err(io::ErrorKind::PermissionDenied.into()),
        }
    }

    /// A name that no other user's folder has.
    pub fn folder_name() -> String {
        format!("user-{}", user())
    }

    /// Fails unless `path` is a private folder, and no link to one.
    pub fn check_folder(path: &Path) -> io::Result<()> {
        check(fs::symlink_metadata(path)?, Metadata::is_dir)
    }

    /// Makes a private folder, unless there is one.
    pub fn create_folder(path: &Path) -> io::Result<()> {
        if let Some(parent) = path.parent() {
            DirBuilder::new().mode(0o700).recursive(true).create(parent)?;
        }
        match DirBuilder::new().mode(0o700).create(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => check_folder(path),
            // The umask may have taken the owner's own rights.
            created => {
                created.and_then(|()| fs::set_permissions(path, Permissions::from_mode(0o700)))
            }
        }
    }

    /// Opens a private regular file. What is checked is what was opened, whatever is renamed.
    pub fn open(path: &Path) -> io::Result<File> {
        // Opening a pipe would otherwise wait for a writer.
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let file = File::options().read(true).custom_flags(flags).open(path)?;
        check(file.metadata()?, Metadata::is_file).map(|()| file)
    }

    pub fn restrict(file: &File) -> io::Result<()> {
        file.set_permissions(Permissions::from_mode(0o600))
    }
}

/// A file has the access list of its folder, which in a user's profile is private.
#[cfg(not(unix))]
mod platform {
    use std::fs::{self, File};
    use std::io;
    use std::path::Path;

    pub fn folder_name() -> String {
        "user".into()
    }

    pub fn check_folder(_: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn create_folder(path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }

    pub fn open(path: &Path) -> io::Result<File> {
        File::open(path)
    }

    pub fn restrict(_: &File) -> io::Result<()> {
        Ok(())
    }
}
