//! Lets small uploads return without waiting for the work queued before them.

/// Larger uploads are not worth copying: the wait is small beside them.
const LARGEST: usize = 1 << 20;
const MOST_HELD: usize = 16 << 20;

/// Copies of host data that queued uploads have yet to read.
#[derive(Debug, Default)]
pub struct Staging {
    copies: Vec<Box<[u8]>>,
    bytes: usize,
}

impl Staging {
    /// A copy of `data` that stays in place until `clear`, or `None` if the upload should wait.
    pub fn hold(&mut self, data: &[u8]) -> Option<&[u8]> {
        if data.len() > LARGEST || self.bytes > MOST_HELD {
            return None;
        }
        self.bytes += data.len().max(256);
        self.copies.push(data.into());
        self.copies.last().map(|copy| &copy[..])
    }

    /// To be called once the queue has been waited for.
    pub fn clear(&mut self) {
        self.copies.clear();
        self.bytes = 0;
    }
}
