//! Compiled kernels on disk, so that a second process compiles nothing.
//!
//! An entry is named by the hash of its compiler and source, and starts with a checksum of that
//! name and the binary. The cache is only an optimisation: any failure counts as a miss.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use blake3::Hash;

const EXTENSION: &str = "kernel";

pub(super) struct DiskCache {
    folder: PathBuf,
    limit: u64,
    /// How much more may be written before the folder is measured again.
    allowance: u64,
}

pub(super) fn fingerprint(binary_id: &str, source: &str) -> Hash {
    blake3::keyed_hash(blake3::hash(binary_id.as_bytes()).as_bytes(), source.as_bytes())
}

impl DiskCache {
    pub fn new(folder: PathBuf, limit: u64) -> Self {
        Self { folder, limit, allowance: 0 }
    }

    fn path(&self, name: Hash) -> PathBuf {
        self.folder.join(format!("{name}.{EXTENSION}"))
    }

    /// Whether `load` is likely to find it.
    pub fn has(&self, name: Hash) -> bool {
        self.path(name).exists()
    }

    pub fn load(&self, name: Hash) -> Option<Vec<u8>> {
        let path = self.path(name);
        let entry = fs::read(&path).ok()?;
        let (checksum, binary) = entry.split_first_chunk()?;
        if blake3::keyed_hash(name.as_bytes(), binary) != *checksum {
            return None;
        }
        // Eviction goes by this time, so entries in use stay.
        let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(binary.to_vec())
    }

    pub fn store(&mut self, name: Hash, binary: &[u8]) -> io::Result<()> {
        let mut folder = fs::DirBuilder::new();
        // Whoever can write here can run code in this process.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder)?;

        // Renaming a finished file into place keeps racing processes from seeing half of one.
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(blake3::keyed_hash(name.as_bytes(), binary).as_bytes())?;
        file.write_all(binary)?;
        file.persist(self.path(name))?;

        match self.allowance.checked_sub((blake3::OUT_LEN + binary.len()) as u64) {
            Some(left) => self.allowance = left,
            None => self.evict()?,
        }
        Ok(())
    }

    /// Deletes the least recently used entries until an eighth of the limit is free.
    fn evict(&mut self) -> io::Result<()> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let path = entry.ok()?.path();
            let metadata = path.metadata().ok()?;
            (path.extension()? == EXTENSION).then_some((
                metadata.modified().ok()?,
                metadata.len(),
                path,
            ))
        };
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?.filter_map(describe).collect();
        entries.sort_unstable();
        self.allowance = self.limit / 8;
        let mut kept = 0;
        for (_, bytes, path) in entries.into_iter().rev() {
            kept += bytes;
            if kept > self.limit - self.allowance {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}
