//! Reads the members of an archive.
//!
//! Invariant: the memory set aside for a member is at most [`TRUSTED_RATIO`] times the bytes that
//! it has in the file, unless it has first been inflated and found whole.

use std::io::{self, BufReader, Read};

use zip::read::{ArchiveOffset, Config};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::{EXTENSION, in_member};
use crate::error::{During, Error, Result, bail, error};
use crate::io::format::mismatch;
use crate::io::input::{Input, Source, TRUSTED_RATIO, read_failure};
use crate::io::npy::{Header, read_data};
use crate::runtime::interrupts;
use crate::{Array, Device};

/// So many bytes of a member that stays off the device are inflated between two chances to be interrupted.
const INFLATED_AT_ONCE: u64 = 4 << 20;
/// How many names an error lists.
const LISTED_NAMES: usize = 20;

/// An open `.npz` file.
pub struct Archive {
    zip: ZipArchive<BufReader<Box<dyn Source>>>,
    label: String,
    /// The number in `zip` and the name, without its extension, of each entry but the folders.
    members: Vec<(usize, String)>,
}

impl Input {
    /// Reads the directory of a `.npz` file, and none of its members.
    pub fn into_archive(self) -> Result<Archive> {
        let label = self.label.clone();
        Archive::new(self).during(&label)
    }
}

impl Archive {
    fn new(mut input: Input) -> Result<Self> {
        if !input.is_archive() {
            return Err(mismatch(&input.first_bytes, ".npz"));
        }
        let (start, end) = input.measure().map_err(Error::io)?;
        let Input { source, label, .. } = input;
        // Left to detect this, `zip` can miss the directory of NumPy's archives of 2 to 4 GiB.
        let counting_from = |origin| Config { archive_offset: ArchiveOffset::Known(origin) };
        let mut source = BufReader::new(source);
        // Positions count from the start of the file, unless the writer could not tell where it was.
        let is_relative =
            start > 0 && ZipArchive::with_config(counting_from(start), &mut source).is_ok();
        let config = counting_from(if is_relative { start } else { 0 });
        let zip = ZipArchive::with_config(config, source).map_err(zip_failure)?;
        if zip.offset() > start {
            bail!(Format, "it is truncated or damaged: its directory belongs to a later part");
        }
        // Members that shared their bytes could make a small file fill any memory.
        let (mut members, mut claimed) = (Vec::new(), 0u64);
        for number in 0..zip.len() {
            let entry = zip.by_index_data(number).map_err(zip_failure)?;
            let name = entry.name().map_err(zip_failure)?;
            let name = name.strip_suffix(EXTENSION).unwrap_or(&name);
            let bytes = entry.compressed_size();
            claimed = claimed.saturating_add(bytes);
            if claimed.max(entry.header_start().saturating_add(bytes)) > end {
                bail!(
                    Format,
                    "it is damaged: member {name:?} claims more than its {end} bytes hold"
                );
            }
            if !entry.is_dir() {
                members.push((number, name.to_owned()));
            }
        }
        Ok(Self { zip, label, members })
    }

    /// The members' names, without `.npy`, in the file's order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.members.iter().map(|(_, name)| &name[..])
    }

    /// The array `name`, which may end in `.npy` or not.
    pub fn load(&mut self, device: &Device, name: &str) -> Result<Array> {
        let number = self.find(name).during(&self.label)?;
        self.read(device, number).map_err(in_member(name)).during(&self.label)
    }

    /// At most `most` of the bytes of the member `name`, for a reader that knows other dtypes.
    /// Memory is taken only as they are inflated.
    pub fn bytes(&mut self, name: &str, most: u64) -> Result<Vec<u8>> {
        let number = self.find(name).during(&self.label)?;
        let mut read = || {
            let mut rest = self.zip.by_index(number).map_err(zip_failure)?.take(most);
            let mut bytes = Vec::new();
            while (&mut rest)
                .take(INFLATED_AT_ONCE)
                .read_to_end(&mut bytes)
                .map_err(read_failure)?
                > 0
            {
                interrupts::pause()?;
            }
            Ok(bytes)
        };
        read().map_err(in_member(name)).during(&self.label)
    }

    fn find(&self, name: &str) -> Result<usize> {
        let find = |name: &str| self.zip.index_for_name(name);
        find(&format!("{name}{EXTENSION}")).or_else(|| find(name)).ok_or_else(|| self.absent(name))
    }

    pub(super) fn load_all(mut self, device: &Device) -> Result<Vec<(String, Array)>> {
        let members = std::mem::take(&mut self.members);
        let load = |(number, name): (usize, String)| {
            let array = self.read(device, number).map_err(in_member(&name)).during(&self.label)?;
            Ok((name, array))
        };
        members.into_iter().map(load).collect()
    }

    fn absent(&self, name: &str) -> Error {
        let listed: Vec<_> = self.names().take(LISTED_NAMES).collect();
        let others = self.members.len() - listed.len();
        let others = if others > 0 { format!(" and {others} more") } else { String::new() };
        error!(Value, "it has no member {name:?}; it has {listed:?}{others}")
    }

    fn read(&mut self, device: &Device, number: usize) -> Result<Array> {
        let entry = self.zip.by_index_data(number).map_err(zip_failure)?;
        if !matches!(entry.compression(), CompressionMethod::Stored | CompressionMethod::Deflated) {
            bail!(Format, "only stored and deflated members load, and it is neither");
        }
        // Such a member is read twice. It inflates quickly.
        if entry.size() / TRUSTED_RATIO > entry.compressed_size() {
            self.pass(number, |_, bytes, data| {
                device.info().check_fits(bytes)?;
                while io::copy(&mut data.take(INFLATED_AT_ONCE), &mut io::sink())
                    .map_err(read_failure)?
                    > 0
                {
                    interrupts::pause()?;
                }
                Ok(())
            })?;
        }
        self.pass(number, |header, _, data| read_data(device, header, data))
    }

    /// Reads a member to its end. `consume` gets its header, and the size and bytes of its data.
    fn pass<T>(
        &mut self,
        number: usize,
        consume: impl FnOnce(Header, usize, &mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        let entry = self.zip.by_index(number).map_err(zip_failure)?;
        let size = entry.size();
        let mut data = entry.take(size);
        let header = Header::read(&mut data)?;
        let bytes = header.data_bytes(data.limit())?;
        if let extra @ 1.. = data.limit() - bytes as u64 {
            // They would have to be inflated, however many, to reach the checksum.
            bail!(Format, "it has {extra} bytes more than its header says");
        }
        let consumed = consume(header, bytes, &mut data)?;
        if let missing @ 1.. = data.limit() {
            bail!(Format, "it is truncated: it has {missing} bytes less than its header says");
        }
        // A read at the end compares the checksum, and fails if there is more.
        data.into_inner().read(&mut [0]).map_err(read_failure).map(|_| consumed)
    }
}

fn zip_failure(failure: ZipError) -> Error {
    match failure {
        ZipError::Io(error) => read_failure(error),
        ZipError::InvalidArchive(cause) => error!(Format, "it is truncated or damaged: {cause}"),
        other => error!(Format, "{other}"),
    }
}
