//! Text that is written with every record.

const SHORT_BYTES: usize = 48;

/// A short fragment is padded to a constant size, so that it is copied in a few moves and not by a
/// call of `memcpy`.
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
