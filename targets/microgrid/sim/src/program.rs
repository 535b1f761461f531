//! Loading an ELF executable.

use crate::isa::{Op, decode};
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, Sym};
use object::{FileKind, LittleEndian as LE};
use std::fmt;

/// The first page stays unmapped, so that null pointers fault.
const LOWEST_ADDRESS: u64 = 0x1000;
/// Code of the `medany` model reaches no further.
const HIGHEST_ADDRESS: u64 = 1 << 31;
const MAX_CODE: u64 = 64 << 20;
const MAX_TLS: u64 = 16 << 20;
const MAX_TLS_ALIGNMENT: u64 = 4096;

/// A statically linked RV64 executable, decoded and ready for any number of runs.
pub struct Program {
    pub(crate) entry: u64,
    pub(crate) global_pointer: u64,
    pub(crate) segments: Vec<Segment>,
    pub(crate) tls: Segment,
    pub(crate) code_start: u64,
    pub(crate) code: Vec<Op>,
    /// Indexed by [`Op::function`]. The first stands for code without a symbol.
    pub(crate) functions: Vec<Function>,
}

#[derive(Default)]
pub(crate) struct Segment {
    pub start: u64,
    pub size: u64,
    /// The first bytes; the others are zero.
    pub data: Vec<u8>,
    pub flags: u32,
}

impl Segment {
    pub fn end(&self) -> u64 {
        self.start + self.size
    }

    pub fn is_writable(&self) -> bool {
        self.flags & elf::PF_W != 0
    }
}

pub(crate) struct Function {
    pub name: String,
    /// Other symbols for the same code.
    pub aliases: Vec<String>,
}

/// Why a file is not a program for the chip.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError(String);

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "not a MicroGrid program: {}", self.0)
    }
}

impl std::error::Error for LoadError {}

impl From<object::Error> for LoadError {
    fn from(error: object::Error) -> Self {
        LoadError(format!("the ELF file is damaged ({error})"))
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), LoadError> {
    if holds { Ok(()) } else { Err(LoadError(otherwise.to_owned())) }
}

impl Program {
    pub fn load(file: &[u8]) -> Result<Program, LoadError> {
        require(FileKind::parse(file) == Ok(FileKind::Elf64), "it is not a 64-bit ELF file")?;
        let header = FileHeader64::<LE>::parse(file)?;
        header.endian()?;
        require(header.e_machine(LE) != elf::EM_X86_64, "it is built for x86-64")?;
        require(header.e_machine(LE) == elf::EM_RISCV, "it is not built for RISC-V")?;
        require(header.e_type(LE) == elf::ET_EXEC, "it is not a statically linked executable")?;
        require(
            header.e_flags(LE) & elf::EF_RISCV_RVC == 0,
            "it has compressed instructions; build all of it with -march=rv64imafd",
        )?;

        let (segments, tls) = segments(header, file)?;
        let (code_start, code) = decode_code(&segments)?;
        let functions = vec![Function { name: "(no symbol)".into(), aliases: vec![] }];
        let entry = header.e_entry(LE);
        let mut program =
            Program { entry, global_pointer: 0, segments, tls, code_start, code, functions };
        require(program.op(entry).is_some(), "its entry point is not in its code")?;
        program.read_symbols(header, file)?;
        Ok(program)
    }

    /// The instruction at an address, if that is code.
    #[inline]
    pub(crate) fn op(&self, pc: u64) -> Option<&Op> {
        // The rotation turns a misaligned address into a huge index.
        self.code.get(pc.wrapping_sub(self.code_start).rotate_right(2) as usize)
    }

    #[inline]
    pub(crate) fn function_at(&self, pc: u64) -> u32 {
        self.op(pc).map_or(0, |op| op.function)
    }

    pub(crate) fn function_name(&self, pc: u64) -> &str {
        &self.functions[self.function_at(pc) as usize].name
    }

    fn read_symbols(&mut self, header: &FileHeader64<LE>, file: &[u8]) -> Result<(), LoadError> {
        let symbols = header.sections(LE, file)?.symbols(LE, file, elf::SHT_SYMTAB)?;
        let mut found = Vec::new();
        for symbol in symbols.iter() {
            let name = String::from_utf8_lossy(symbols.symbol_name(LE, symbol)?);
            let start = symbol.st_value(LE);
            if name == "__global_pointer$" {
                self.global_pointer = start;
            } else if symbol.st_type() == elf::STT_FUNC && self.op(start).is_some() {
                found.push((start, name.into_owned(), symbol.st_size(LE)));
            }
        }
        // Of several names for one function, the shortest is usually the public one.
        found.sort_by(|a, b| (a.0, a.1.len(), &a.1).cmp(&(b.0, b.1.len(), &b.1)));
        let mut groups = found.chunk_by(|a, b| a.0 == b.0).peekable();
        while let Some(group) = groups.next() {
            let (start, name, size) = group[0].clone();
            let room = groups.peek().map_or(u64::MAX, |next| next[0].0 - start);
            let size = if size == 0 { room } else { size.min(room) };
            let ops = &mut self.code[(start - self.code_start) as usize / 4..];
            for (index, op) in ops.iter_mut().take((size / 4) as usize).enumerate() {
                (op.function, op.is_entry) = (self.functions.len() as u32, index == 0);
            }
            let aliases = group[1..].iter().map(|(_, name, _)| name.clone()).collect();
            self.functions.push(Function { name, aliases });
        }
        Ok(())
    }
}

/// The loadable segments in address order, and the template of thread-local storage.
fn segments(header: &FileHeader64<LE>, file: &[u8]) -> Result<(Vec<Segment>, Segment), LoadError> {
    let (mut loaded, mut tls) = (Vec::<Segment>::new(), Segment::default());
    for entry in header.program_headers(LE, file)? {
        let kind = entry.p_type(LE);
        require(kind != elf::PT_INTERP, "it is dynamically linked")?;
        let (start, size) = (entry.p_vaddr(LE), entry.p_memsz(LE));
        if size == 0 || (kind != elf::PT_LOAD && kind != elf::PT_TLS) {
            continue;
        }
        let data = entry.data(LE, file).ok().filter(|data| data.len() as u64 <= size);
        let data = data.ok_or_else(|| LoadError("a segment is cut short or damaged".into()))?;
        let segment = Segment { start, size, data: data.to_vec(), flags: entry.p_flags(LE) };
        if kind == elf::PT_TLS {
            require(
                size <= MAX_TLS && entry.p_align(LE) <= MAX_TLS_ALIGNMENT,
                "its thread-local data exceeds 16 MiB or is aligned to more than 4 KiB",
            )?;
            tls = segment;
            continue;
        }
        require(
            start >= LOWEST_ADDRESS && start.saturating_add(size) <= HIGHEST_ADDRESS,
            "a segment lies outside the addresses from 4 KiB to 2 GiB",
        )?;
        if let Some(last) = loaded.last() {
            require(last.end() <= start, "its segments overlap or are out of order")?;
            require(
                segment.is_writable() || !last.is_writable(),
                "a read-only segment follows a writable one",
            )?;
        }
        loaded.push(segment);
    }
    Ok((loaded, tls))
}

fn decode_code(segments: &[Segment]) -> Result<(u64, Vec<Op>), LoadError> {
    let mut executable = segments.iter().filter(|segment| segment.flags & elf::PF_X != 0);
    let (Some(text), None) = (executable.next(), executable.next()) else {
        return Err(LoadError("it must have exactly one executable segment".into()));
    };
    require(!text.is_writable(), "its code is writable")?;
    require(text.start % 4 == 0, "its code is misaligned")?;
    require(text.size <= MAX_CODE, "its code exceeds 64 MiB")?;
    let words = text.data.as_chunks().0.iter();
    Ok((text.start, words.map(|&word| decode(u32::from_le_bytes(word))).collect()))
}
