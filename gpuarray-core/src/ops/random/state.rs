//! Where a stream stands, and its stored form.

use crate::error::{Result, bail};

/// The start of every stored state. The version follows, as 4 bytes.
const MAGIC: &[u8; 12] = b"gpuarray rng";
const VERSION: u32 = 1;

/// All that decides what a [`Generator`](super::Generator) will draw. It names no device.
///
/// ```
/// use gpuarray::DType;
/// use gpuarray::random::{Generator, State};
/// let cpu = gpuarray::device("cpu")?;
/// let mut rng = Generator::new(cpu, 7);
/// rng.random(3, DType::F32)?;
/// let checkpoint = rng.state().to_bytes();
/// let mut resumed = Generator::from_state(cpu, State::from_bytes(&checkpoint)?);
/// assert_eq!(
///     resumed.random(3, DType::F32)?.to_vec::<f32>()?,
///     rng.random(3, DType::F32)?.to_vec::<f32>()?,
/// );
/// # Ok::<(), gpuarray::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct State {
    pub(super) key: u64,
    pub(super) draws: u64,
    pub(super) children: u64,
}

impl State {
    /// The state with these [`words`](Self::words).
    #[doc(hidden)]
    pub fn from_words([key, draws, children]: [u64; 3]) -> Self {
        Self { key, draws, children }
    }

    /// Philox's key, the number of the next draw, and how many children there have been.
    #[doc(hidden)]
    pub fn words(self) -> [u64; 3] {
        [self.key, self.draws, self.children]
    }

    /// The stored form, which is the same on every system, and which later releases will read.
    pub fn to_bytes(self) -> Vec<u8> {
        let words = self.words().map(u64::to_le_bytes);
        [MAGIC, &VERSION.to_le_bytes()[..], words.as_flattened()].concat()
    }

    /// The state that [`to_bytes`](Self::to_bytes) stored.
    ///
    /// # Errors
    /// [`ErrorKind::Format`](crate::ErrorKind::Format) if the bytes are no state, or are in the
    /// format of a later release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Some((version, words)) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk)
        else {
            bail!(Format, "from_bytes: these are not the bytes of a generator's state");
        };
        match (u32::from_le_bytes(*version), words.as_chunks()) {
            (VERSION, (&[key, draws, children], [])) => {
                Ok(Self::from_words([key, draws, children].map(u64::from_le_bytes)))
            }
            (version, _) if version > VERSION => bail!(
                Format,
                "from_bytes: this state is in format {version}, but gpuarray {} reads only up to \
                 format {VERSION}; upgrade gpuarray",
                env!("CARGO_PKG_VERSION")
            ),
            _ => bail!(Format, "from_bytes: this generator's state is damaged"),
        }
    }
}
