//! Finds a kernel: among those loaded, else in the disk cache, else from the compiler.

use std::fs;

use super::Runtime;
use crate::backend::{Backend, Compiled, Vocabulary};
use crate::error::{Error, Result};
use crate::kernels::Key;
use crate::runtime::disk_cache::fingerprint;
use crate::runtime::loaded::KernelId;
use crate::runtime::{RawSource, exits, waiting};

impl<B: Backend> Runtime<B> {
    pub(super) fn source_of(&self, key: &Key, is_spilled: bool) -> String {
        let vocabulary = if key.is_raw() { Vocabulary::Whole } else { Vocabulary::Templates };
        self.backend.prelude(vocabulary).to_owned() + &key.source(is_spilled)
    }

    pub(super) fn load(&mut self, key: &Key, is_spilled: bool) -> Result<KernelId> {
        if let Some(id) = self.kernels.find(key) {
            return Ok(id);
        }
        let source = self.source_of(key, is_spilled);
        let kernel = self.compiling(|runtime| runtime.build(&source, key.entry()))?;
        let info = self.backend.inspect(&kernel)?;
        self.kernels.insert(key.clone(), (kernel, info), || self.backend.synchronize())
    }

    pub(super) fn load_raw(&mut self, source: &RawSource) -> Result<KernelId> {
        waiting::announce();
        if let Some(id) = self.raw_kernels.find(&source.id) {
            return Ok(id);
        }
        let prelude = source.vocabulary.map_or("", |words| self.backend.prelude(words)).to_owned();
        let text = prelude + &source.text;
        let kernel = self.compiling(|runtime| runtime.build(&text, &source.entry))?;
        if let Some(recorder) = &mut self.recorder {
            recorder.add_name(&source.entry);
        }
        let info = self.backend.inspect(&kernel)?;
        self.raw_kernels.insert(source.id, (kernel, info), || self.backend.synchronize())
    }

    /// Loads the kernel from the disk cache, or else compiles it.
    fn build(&mut self, source: &str, entry: &str) -> Result<B::Kernel> {
        let name = fingerprint(&self.info.binary_id, source);
        if let Some(folder) = &self.dump_dir {
            let path = folder.join(format!("{entry}-{}.c", &name.to_hex()[..12]));
            let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, source));
            written.map_err(|e| {
                Error::io(e).during(format_args!("GPUARRAY_DUMP: {}", path.display()))
            })?;
        }
        if let Some(binary) = self.disk_cache.as_ref().and_then(|cache| cache.load(name)) {
            // SAFETY: the checksum shows that `compile` made this binary under this `binary_id`.
            #[allow(unsafe_code)]
            if let Ok(kernel) = unsafe { self.backend.load(&binary, entry) } {
                self.stats.cache_loads += 1;
                return Ok(kernel);
            }
        }
        let (kernel, binary) = match self.compile_queue.as_ref().and_then(|q| q.take(name)) {
            Some(Compiled::Kernel(kernel, binary)) => (kernel, binary),
            Some(Compiled::Binary(binary)) => {
                // SAFETY: this backend's compiler has just made the binary.
                #[allow(unsafe_code)]
                let kernel = unsafe { self.backend.load(&binary, entry) }?;
                (kernel, Some(binary))
            }
            None => self.backend.compile(source, entry)?,
        };
        self.stats.compiles += 1;
        exits::stay_ahead();
        if let (Some(cache), Some(binary)) = (&mut self.disk_cache, binary) {
            // A full or read-only folder only costs the next process a compile.
            let _ = cache.store(name, &binary);
        }
        Ok(kernel)
    }
}
