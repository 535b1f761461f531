//! Text that is written with every record.

const SHORT_BYTES: usize = 48;

/// A short one is copied with its padding, in a few moves, where `memcpy` would take a call.
pub(super) struct Fragment {
    padded: Vec<u8>,
    length: usize,
}

impl Fragment {
    pub fn new(mut text: Vec<u8>) -> Fragment {
        let length = text.len();
        text.resize(length.max(SHORT_BYTES), 0);
        Fragment { padded: text, length }
    }

    #[inline(always)]
    pub fn write(&self, out: &mut Vec<u8>) {
        let end = out.len() + self.length;
        match <&[u8; SHORT_BYTES]>::try_from(&self.padded[..]) {
            Ok(short) => out.extend_from_slice(short),
            Err(_) => out.extend_from_slice(&self.padded),
        }
        out.truncate(end);
    }
}
