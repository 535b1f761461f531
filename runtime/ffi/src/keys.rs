//! The key words of a field that a split reads.

use std::hash::Hasher;
use std::sync::OnceLock;

use siphasher::sip128::{Hasher128, SipHasher13};
use snet_data::{Data, Type};
use snet_record::draw_hash_secret;

/// A field of up to this many bytes fits in a key, together with its length and its type.
const SHORT_BYTES: usize = 14;

static SECRET: OnceLock<[u64; 2]> = OnceLock::new();

/// Sets the secret for the keys of long fields, so that all ranks of a job compute the same keys.
/// It must be called before any run starts.
pub fn set_key_secret(secret: [u64; 2]) {
    SECRET.get_or_init(|| secret);
}

/// Short fields are their own keys. For longer ones SipHash is a pseudorandom function, so without the secret
/// no two can be found that share a key more often than once in 2^120 pairs.
fn key_of(field: &Data) -> [u8; 16] {
    let (bytes, ty) = (field.bytes(), field.element_type());
    match field.short_bytes().filter(|_| bytes.len() <= SHORT_BYTES) {
        Some(short) => {
            (short | (bytes.len() as u128) << 112 | (1 + ty as u128) << 120).to_le_bytes()
        }
        None => hash_of(field),
    }
}

#[inline(never)]
fn hash_of(field: &Data) -> [u8; 16] {
    let (bytes, ty) = (field.bytes(), field.element_type());
    let &[first, second] = SECRET.get_or_init(draw_hash_secret);
    let mut hasher = SipHasher13::new_with_keys(first, second);
    match ty {
        Type::LongDouble => field.element_bytes().for_each(|element| hasher.write(element)),
        _ => hasher.write(bytes),
    }
    hasher.write_u8(ty as u8);
    let mut key = hasher.finish128().as_bytes();
    key[15] = u8::MAX;
    key
}

/// See [`Service::KeyWords`](snet_abi::Service::KeyWords).
#[unsafe(no_mangle)]
extern "C" fn snet_rt_key_words(field: Option<&Data>, words: &mut std::mem::MaybeUninit<[u8; 16]>) {
    words.write(field.map_or([0; 16], key_of));
}
