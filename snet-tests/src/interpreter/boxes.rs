//! Calls real C boxes. Fields are copied in and out, so the interpreter's records stay values.

use std::ffi::{CStr, CString, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use snet_net::{BoxDecl, Interface, Label, Labels, Site, TagType};

use super::Fault;
use crate::harness::{c_compiler, scratch, succeed};
use crate::record::{Field, Record, Value};

/// The most arguments that a box may take after its handle.
const MAX_ARGUMENTS: usize = 15;

/// Box sources, loaded together with the interpreter's C4SNet. They stay loaded for good.
pub struct Boxes {
    library: *mut c_void,
}

// SAFETY: the handle only goes to `dlsym`, which any thread may call.
unsafe impl Send for Boxes {}
// SAFETY: as above.
unsafe impl Sync for Boxes {}

/// `struct cdata` of `c4snet.c`.
#[repr(C)]
struct CData {
    c_type: c_int,
    array: c_int,
    references: usize,
    length: usize,
    bytes: *const u8,
}

impl CData {
    fn value(&self) -> Value {
        // SAFETY: `c4snet.c` allocates at least `length` zeroed bytes for every field.
        let bytes = unsafe { std::slice::from_raw_parts(self.bytes, self.length) }.to_vec();
        Value::Field(Field { c_type: self.c_type, array: self.array != 0, bytes })
    }
}

/// Begins with `struct handle` of `c4snet.c`.
#[repr(C)]
struct Handle<'m> {
    begin: extern "C" fn(&mut Handle<'m>, c_int) -> c_int,
    tag: extern "C" fn(&mut Handle<'m>, i64) -> c_int,
    field: extern "C" fn(&mut Handle<'m>, Option<&CData>) -> c_int,
    fail: extern "C" fn(&mut Handle<'m>),
    /// The fields that a raw box has pointers into, and then a null pointer.
    lent: [*const CData; MAX_ARGUMENTS + 1],
    decl: &'m BoxDecl,
    labels: &'m Labels,
    /// The labels that the newest output still lacks.
    wanted: &'m [Label],
    emitted: Emitted,
}

/// The labels and values of each `C4SNetOut`, with the call's faults among them.
pub type Emitted = Vec<Result<Record, CallFault>>;

pub enum CallFault {
    WrongVariant,
    /// A call of `C4SNetFail`.
    Failure,
}

impl CallFault {
    pub fn at(&self, site: Site) -> Fault {
        match self {
            CallFault::WrongVariant => Fault::WrongVariant(site),
            CallFault::Failure => Fault::BoxFailed(site),
        }
    }
}

impl<'m> Handle<'m> {
    extern "C" fn begin(&mut self, variant: c_int) -> c_int {
        let index = usize::try_from(variant).ok().and_then(|variant| variant.checked_sub(1));
        let labels = index.and_then(|index| self.decl.outputs.get(index));
        self.wanted = labels.map_or(&[], |labels| labels);
        self.emitted.push(labels.map(|_| Record::default()).ok_or(CallFault::WrongVariant));
        self.next_kind()
    }

    /// Takes the value of a tag. A double is passed as its bits.
    extern "C" fn tag(&mut self, value: i64) -> c_int {
        self.set(if self.next_kind() == c_int::from(b'd') {
            Value::Double(value as u64)
        } else {
            Value::Tag(value)
        })
    }

    extern "C" fn field(&mut self, data: Option<&CData>) -> c_int {
        self.set(data.expect("the interpreter takes no NULL field").value())
    }

    extern "C" fn fail(&mut self) {
        self.emitted.push(Err(CallFault::Failure));
    }

    fn set(&mut self, value: Value) -> c_int {
        if let (Some(Ok(record)), Some(&label)) =
            (self.emitted.last_mut(), self.wanted.split_off_first())
        {
            record.0.insert(self.labels[label].clone(), value);
        }
        self.next_kind()
    }

    /// Tells `c4snet.c` which type of argument to read next, as a letter, or 0 if the output is
    /// complete.
    fn next_kind(&self) -> c_int {
        let letter = |&label: &Label| match self.labels.type_of(label).tag() {
            None => b'f',
            Some(TagType::Int) => b'i',
            Some(TagType::Long) => b'l',
            Some(TagType::Double) => b'd',
        };
        self.wanted.first().map_or(0, letter).into()
    }
}

impl Boxes {
    pub fn load(sources: &[PathBuf]) -> Boxes {
        let (oracle, folder) = (crate::path("c/oracle"), scratch());
        let library = folder.path().join("boxes.so");
        let mut cc = c_compiler();
        // -Bsymbolic, because a box may be named like a function of libc.
        cc.args(["-shared", "-fPIC", "-Wl,-Bsymbolic", "-I"]).arg(&oracle);
        succeed(cc.arg(oracle.join("c4snet.c")).args(sources).arg("-lm").arg("-o").arg(&library));
        let name = CString::new(library.as_os_str().as_bytes()).expect("a path has no NUL");
        // SAFETY: the name is a C string, and the library is the tests' own code.
        let library = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) };
        assert!(!library.is_null(), "cannot load the boxes of {sources:?}");
        Boxes { library }
    }

    fn symbol(&self, name: &CStr) -> *mut c_void {
        // SAFETY: the library is open and the name is a C string.
        let address = unsafe { libc::dlsym(self.library, name.as_ptr()) };
        assert!(!address.is_null(), "no source defines {name:?}");
        address
    }

    /// Copies a field into C memory. The caller owns the one reference.
    fn copy(&self, field: &Field) -> *const CData {
        let Field { c_type, array, ref bytes } = *field;
        let (length, bytes) = (bytes.len(), bytes.as_ptr());
        let data = CData { c_type, array: array.into(), references: 1, length, bytes };
        // SAFETY: `c4snet.c` defines the function with this type, and it only reads its argument.
        unsafe {
            let copy: extern "C" fn(&CData) -> *const CData =
                std::mem::transmute(self.symbol(c"C4SNetDeepCopy"));
            copy(&data)
        }
    }

    /// Calls a box on a record that has all the labels of its input. Returns what it emits, and its
    /// field arguments as it has left them.
    pub(super) fn call(
        &self,
        decl: &BoxDecl,
        labels: &super::Constants,
        record: &Record,
    ) -> (Emitted, Record) {
        let mut copies = Vec::new();
        let (mut arguments, mut lent) = ([0; MAX_ARGUMENTS], [std::ptr::null(); _]);
        let mut unused = lent.iter_mut();
        let mut doubles = [0.0; 8];
        let (mut free_words, mut free_doubles) = (arguments.iter_mut(), doubles.iter_mut());
        for label in decl.arguments() {
            let value = record.0.get(&labels[label]).unwrap_or_else(|| labels.parameter(label));
            let word = match (value, decl.interface) {
                (&Value::Double(bits), _) => {
                    *free_doubles.next().expect("each double has a register") =
                        f64::from_bits(bits);
                    continue;
                }
                (Value::Tag(value), _) => *value as usize,
                (Value::Field(field), Interface::C4SNet | Interface::Sac) => {
                    let copy = self.copy(field);
                    // SAFETY: nothing else refers to the copy. The box gets one reference, and this keeps one.
                    unsafe { (*copy.cast_mut()).references = 2 };
                    copies.push((label, copy));
                    copy as usize
                }
                (Value::Field(field), Interface::Raw) => {
                    let copy = self.copy(field);
                    *unused.next().expect("there is a place for each argument") = copy;
                    copies.push((label, copy));
                    // SAFETY: the copy lives until the end of this function.
                    unsafe { (*copy).bytes as usize }
                }
            };
            *free_words.next().expect("there is a place for each argument") = word;
        }
        let [p, q, r, s, t, u, v, w] = doubles;
        let (begin, tag, field) = (Handle::begin, Handle::tag, Handle::field);
        let mut handle = Handle {
            begin,
            tag,
            field,
            fail: Handle::fail,
            lent,
            decl,
            labels,
            wanted: &[],
            emitted: vec![],
        };
        let function = self.symbol(&CString::new(&*decl.name).expect("a name has no NUL"));
        let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o] = arguments;
        // SAFETY: in the System V ABI an integer or a pointer takes one word and a double a
        // register of its own, variadic or not. The caller removes the arguments, so a box with
        // fewer parameters ignores the others.
        unsafe {
            let function: unsafe extern "C" fn(*mut Handle<'_>, ...) =
                std::mem::transmute(function);
            function(
                &mut handle,
                a,
                b,
                c,
                d,
                e,
                f,
                g,
                h,
                i,
                j,
                k,
                l,
                m,
                n,
                o,
                p,
                q,
                r,
                s,
                t,
                u,
                v,
                w,
            );
        }
        let mut fields = Record::default();
        for (label, field) in copies {
            // SAFETY: one reference to each copy is still ours, and `c4snet.c` defines the function with this type.
            unsafe {
                fields.0.insert(labels[label].clone(), (*field).value());
                let free: extern "C" fn(*const CData) =
                    std::mem::transmute(self.symbol(c"C4SNetFree"));
                free(field);
            }
        }
        (handle.emitted, fields)
    }
}
