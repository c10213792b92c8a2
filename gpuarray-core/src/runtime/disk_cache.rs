//! Compiled kernels on disk, so that a second process compiles nothing.
//!
//! An entry is named by the hash of its compiler and source, and starts with a checksum of that
//! name and the binary. The cache is only an optimisation: any failure counts as a miss.
//!
//! Invariant: whoever can write an entry can run code in this process, so only those are loaded
//! that nobody but this user can have written.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use blake3::Hash;

use super::private_files;

const SUFFIX: &str = ".kernel";

pub(super) struct DiskCache {
    folder: PathBuf,
    limit: u64,
    /// How much more may be written before the folder is measured again.
    allowance: u64,
}

pub(super) fn fingerprint(binary_id: &str, source: &str) -> Hash {
    // Another release may call the same compiler differently.
    let compiler = format!("{} {binary_id}", env!("CARGO_PKG_VERSION"));
    blake3::keyed_hash(blake3::hash(compiler.as_bytes()).as_bytes(), source.as_bytes())
}

impl DiskCache {
    /// A cache of about `limit` bytes in a folder within `parent`, which users may share.
    pub fn new(parent: PathBuf, limit: u64) -> Self {
        Self { folder: parent.join(private_files::folder_name()), limit, allowance: 0 }
    }

    fn path(&self, name: Hash) -> PathBuf {
        self.folder.join(format!("{name}{SUFFIX}"))
    }

    fn open(&self, name: Hash) -> io::Result<File> {
        private_files::check_folder(&self.folder)?;
        private_files::open(&self.path(name))
    }

    /// Whether `load` is likely to find it.
    pub fn has(&self, name: Hash) -> bool {
        self.open(name).is_ok()
    }

    pub fn load(&self, name: Hash) -> Option<Vec<u8>> {
        let mut file = self.open(name).ok()?;
        if file.metadata().ok()?.len() > self.limit {
            return None;
        }
        let (mut checksum, mut binary) = ([0; blake3::OUT_LEN], Vec::new());
        file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut binary)).ok()?;
        if blake3::keyed_hash(name.as_bytes(), &binary) != checksum {
            return None;
        }
        // Eviction goes by this time, so entries in use stay.
        let _ = file.set_modified(SystemTime::now());
        Some(binary)
    }

    pub fn store(&mut self, name: Hash, binary: &[u8]) -> io::Result<()> {
        private_files::create_folder(&self.folder)?;
        // Renaming a finished file into place keeps racing processes from seeing half of one.
        // The suffix lets eviction remove what a killed process leaves.
        let mut draft = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.folder)?;
        private_files::restrict(draft.as_file())?;
        draft.write_all(blake3::keyed_hash(name.as_bytes(), binary).as_bytes())?;
        draft.write_all(binary)?;
        draft.persist(self.path(name))?;

        match self.allowance.checked_sub((blake3::OUT_LEN + binary.len()) as u64) {
            Some(left) => self.allowance = left,
            None => self.evict()?,
        }
        Ok(())
    }

    /// Deletes the least recently used entries until an eighth of the limit is free.
    fn evict(&mut self) -> io::Result<()> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let entry = entry.ok()?;
            entry.file_name().to_str()?.strip_suffix(SUFFIX)?;
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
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
