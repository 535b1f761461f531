//! Makes SaC's shared libraries call the [heap](super::heap).
//!
//! Any of them may free an array. They come compiled, and defining `free` for the whole process would work neither
//! in a library nor under valgrind. So their entries in the global offset table are overwritten.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, ptr, slice};

use libc::{Elf64_Phdr, Elf64_Rela, Elf64_Sym, PROT_READ, PROT_WRITE, dl_phdr_info};
use snet_executor::PAGE_BYTES;

use super::heap::{snet_rt_sac_free, snet_rt_sac_malloc, snet_rt_sac_realloc};

const DT_PLTRELSZ: u64 = 2;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_RELA: u64 = 7;
const DT_RELASZ: u64 = 8;
const DT_JMPREL: u64 = 23;
const R_X86_64_GLOB_DAT: u32 = 6;
const R_X86_64_JUMP_SLOT: u32 = 7;

/// The function that takes the place of a symbol in a library. Only generated code allocates through `libsacphmc`,
/// whereas the C code in other libraries may hand its blocks to anyone.
fn replacement(library: &str, symbol: &[u8]) -> Option<*const ()> {
    match symbol {
        b"free" => Some(snet_rt_sac_free as _),
        b"realloc" => Some(snet_rt_sac_realloc as _),
        b"malloc" if library.starts_with("libsacphmc") => Some(snet_rt_sac_malloc as _),
        _ => None,
    }
}

/// Covers the libraries that are loaded. It runs whenever a file with SaC boxes has been.
#[unsafe(no_mangle)]
extern "C" fn snet_rt_sac_redirect() {
    unsafe extern "C" fn visit(info: *mut dl_phdr_info, _: usize, _: *mut c_void) -> c_int {
        // SAFETY: the loader describes an object, which stays loaded during the call.
        let (info, path) = unsafe { (&*info, CStr::from_ptr((*info).dlpi_name).to_string_lossy()) };
        let name = Path::new(&*path).file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with("libsac") || name.ends_with("Mod.so") {
            // SAFETY: as above.
            unsafe { redirect(info, &name) }
                .unwrap_or_else(|error| panic!("cannot prepare {path} for SaC boxes: {error}"));
        }
        0
    }
    static REDIRECTING: Mutex<()> = Mutex::new(());
    let _alone = REDIRECTING.lock().unwrap();
    // SAFETY: the callback has the right type, and takes no data.
    unsafe { libc::dl_iterate_phdr(Some(visit), ptr::null_mut()) };
}

/// # Safety
///
/// `info` must describe a loaded shared library.
unsafe fn redirect(info: &dl_phdr_info, library: &str) -> io::Result<()> {
    let base = info.dlpi_addr as usize;
    // SAFETY: the loader has mapped and checked the headers, the dynamic section and its tables. glibc has also added
    // the base to the tables' addresses.
    unsafe {
        let headers = slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
        let segment = |kind| {
            let header: &Elf64_Phdr = headers.iter().find(|it| it.p_type == kind)?;
            let start = base + header.p_vaddr as usize;
            Some(start..start + header.p_memsz as usize)
        };
        let Some(dynamic) = segment(libc::PT_DYNAMIC) else { return Ok(()) };
        let entries = slice::from_raw_parts(
            ptr::with_exposed_provenance::<[u64; 2]>(dynamic.start),
            dynamic.len() / 16,
        );
        let value = |tag| {
            entries
                .iter()
                .take_while(|it| it[0] != 0)
                .find(|it| it[0] == tag)
                .map(|it| it[1] as usize)
        };
        let Some((symbols, strings)) = value(DT_SYMTAB).zip(value(DT_STRTAB)) else {
            return Ok(());
        };
        let table = |(start, bytes)| {
            Some(slice::from_raw_parts(
                ptr::with_exposed_provenance::<Elf64_Rela>(value(start)?),
                value(bytes)? / size_of::<Elf64_Rela>(),
            ))
        };
        // The loader rounds both ends of this segment down.
        let read_only = segment(libc::PT_GNU_RELRO)
            .map_or(0..0, |it| it.start / PAGE_BYTES..it.end / PAGE_BYTES);
        for relocation in
            [(DT_JMPREL, DT_PLTRELSZ), (DT_RELA, DT_RELASZ)].into_iter().filter_map(table).flatten()
        {
            if !matches!(relocation.r_info as u32, R_X86_64_GLOB_DAT | R_X86_64_JUMP_SLOT) {
                continue;
            }
            let symbol = &*ptr::with_exposed_provenance::<Elf64_Sym>(symbols)
                .add((relocation.r_info >> 32) as usize);
            let name = CStr::from_ptr(ptr::with_exposed_provenance::<c_char>(
                strings + symbol.st_name as usize,
            ));
            if let Some(function) = replacement(library, name.to_bytes()) {
                let slot = base + relocation.r_offset as usize;
                overwrite(slot, function.addr(), read_only.contains(&(slot / PAGE_BYTES)))?;
            }
        }
    }
    Ok(())
}

/// # Safety
///
/// `slot` must be the address of a table's entry, for a function whose place `function` can take.
unsafe fn overwrite(slot: usize, function: usize, is_read_only: bool) -> io::Result<()> {
    let page = ptr::with_exposed_provenance_mut(slot / PAGE_BYTES * PAGE_BYTES);
    // SAFETY: the page holds only data, and stays readable for other threads.
    let protect =
        |access| match is_read_only && unsafe { libc::mprotect(page, PAGE_BYTES, access) } != 0 {
            true => Err(io::Error::last_os_error()),
            false => Ok(()),
        };
    protect(PROT_READ | PROT_WRITE)?;
    // SAFETY: the caller's promise.
    unsafe { AtomicUsize::from_ptr(ptr::with_exposed_provenance_mut(slot)) }
        .store(function, Relaxed);
    protect(PROT_READ)
}
