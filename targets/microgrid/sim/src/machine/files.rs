//! The host files that the guest has open.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::ffi::OsStrExt;

const EIO: i32 = 5;
const EBADF: i32 = 9;
pub const EACCES: i32 = 13;
const EINVAL: i32 = 22;
/// Up to this one, Linux and picolibc number errors alike.
const ERANGE: i32 = 34;

const O_ACCMODE: u64 = 3;
const O_CREAT: u64 = 0x40;
const O_EXCL: u64 = 0x80;
const O_TRUNC: u64 = 0x200;
const O_APPEND: u64 = 0x400;

/// The standard streams come first, and are the [`Host`](crate::Host)'s.
const FIRST_DESCRIPTOR: u64 = 3;

pub fn error_number(error: &io::Error) -> i64 {
    error.raw_os_error().map_or(EINVAL, |number| if number <= ERANGE { number } else { EIO }).into()
}

#[derive(Default)]
pub struct Files {
    open: Vec<Option<File>>,
}

impl Files {
    fn file(&mut self, descriptor: u64) -> io::Result<&mut File> {
        let entry = self.open.get_mut(descriptor.wrapping_sub(FIRST_DESCRIPTOR) as usize);
        entry.and_then(Option::as_mut).ok_or(io::Error::from_raw_os_error(EBADF))
    }

    pub fn open(&mut self, path: &[u8], flags: u64) -> io::Result<u64> {
        let has = |bits| flags & bits == bits;
        let file = File::options()
            .read(flags & O_ACCMODE != 1)
            .write(flags & O_ACCMODE != 0)
            .append(has(O_APPEND))
            .truncate(has(O_TRUNC))
            .create(has(O_CREAT))
            .create_new(has(O_CREAT | O_EXCL))
            .open(OsStr::from_bytes(path))?;
        let index = self.open.iter().position(Option::is_none).unwrap_or_else(|| {
            self.open.push(None);
            self.open.len() - 1
        });
        self.open[index] = Some(file);
        Ok(index as u64 + FIRST_DESCRIPTOR)
    }

    pub fn close(&mut self, descriptor: u64) -> io::Result<u64> {
        self.file(descriptor)?;
        self.open[(descriptor - FIRST_DESCRIPTOR) as usize] = None;
        Ok(0)
    }

    pub fn read(&mut self, descriptor: u64, buffer: &mut [u8]) -> io::Result<u64> {
        Ok(self.file(descriptor)?.read(buffer)? as u64)
    }

    pub fn write(&mut self, descriptor: u64, bytes: &[u8]) -> io::Result<u64> {
        Ok(self.file(descriptor)?.write(bytes)? as u64)
    }

    pub fn seek(&mut self, descriptor: u64, offset: i64, whence: u64) -> io::Result<u64> {
        self.file(descriptor)?.seek(match whence {
            0 => SeekFrom::Start(offset as u64),
            1 => SeekFrom::Current(offset),
            2 => SeekFrom::End(offset),
            _ => return Err(io::Error::from_raw_os_error(EINVAL)),
        })
    }

    pub fn unlink(path: &[u8]) -> io::Result<u64> {
        std::fs::remove_file(OsStr::from_bytes(path)).map(|()| 0)
    }
}
